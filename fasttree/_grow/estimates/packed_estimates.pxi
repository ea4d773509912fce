# Estimating the gains of many cuts at once, from the packed sums on their left.
#
# An estimate is the gain, to within `packing_error`, or -1 for a cut that the limits surely refuse. No loop
# has a branch, so that the compiler makes vectors of the cuts.

cdef struct Gauge:  # what turns one node's packed sums into estimates
    const Node* node
    const Packing* packing
    const double* total  # in units and quanta, as are the next
    double whole
    double least_product  # of the weights of two sides that are large enough
    double factor  # from those to a gain
    bint is_scalar  # whether a cut is one word, under squared error or Gini
    Field field  # these are for that case
    double mean


cdef struct Lefts:  # the sums on the left of `n` cuts
    const Word* words  # (words, room)
    intp n, room


cdef inline const Packing* packing_of(Scan* scan) except NULL nogil:
    """With the node's rows packed."""
    if scan.packing.values == NULL:
        pack_rows(scan.space, scan.node, &scan.packing)
    return &scan.packing


cdef inline const Word* words_of(Scan* scan) except NULL nogil:
    """All the words of each row, even where it adds to only one."""
    cdef Packing packing = packing_of(scan)[0]
    cdef Word* values = <Word*>packing.values
    cdef intp n = scan.node.rows.n
    for word in range(packing.n_words if packing.own_words != NULL else 0):
        for row in range(n):
            values[word * n + row] = packing.own_values[row] & -<Word>(packing.own_words[row] == <Word>word)
    return values


cdef inline Gauge make_gauge(const Scan* scan, const double* total) noexcept nogil:
    """Exact sums may be estimated for `scan.total`, as well as for the node's own statistics."""
    node, packing = scan.node, &scan.packing
    cdef double least = least_whole_side(scan), factor = packing.quantum
    if not packing.is_exact:
        unpack(node, packing, packing.total, 1, scan.packed_total)
        total = scan.packed_total
    if packing.unit != 1:
        least = max(scan.min_weight / packing.unit - node.rows.n, 1.0)
    if node.plan.criterion.is_quadratic and not packing.class_bits:
        factor *= total[WEIGHT] * (packing.quantum / packing.unit) * (2 if node.plan.n_classes else 1)
    cdef double product = least * (total[WEIGHT] - least) if 2 * least <= total[WEIGHT] else INFINITY
    cdef bint is_scalar = node.plan.criterion.is_quadratic and packing.n_words == 1 and not packing.class_bits
    mean, field = total[SUM] / total[WEIGHT], sum_field(packing, 0)
    return Gauge(node, packing, total, total[WEIGHT], product, factor, is_scalar, field, mean)


cdef inline bint allows_all_estimated(const Scan* scan) noexcept nogil:
    """Whether a cut that has an estimate surely meets the limits on weight and on Poisson's means."""
    cdef bint may_be_light = scan.plan.min_weight_leaf > 0 and scan.packing.unit != 1
    return not (may_be_light or scan.plan.criterion.needs_positive_means and scan.packing.least_sum < 0)


cdef inline double peak_of(const double* gains, intp n) noexcept nogil:
    cdef int64_t peak = -1  # floats that are not negative have the order of their bits
    for i in range(n):
        peak = max(peak, <int64_t>raw_bits(gains[i]))
    return from_bits(peak) if peak >= 0 else -1


cdef inline double log_ratio(double a, double b) noexcept nogil:
    """log(a / b), by a short series."""
    cdef Word power = power_between(a, b)
    cdef double near = from_bits(raw_bits(b) + power), t = (a - near) / (a + near), square = t * t
    cdef double series = 2 + square * (2 / 3. + square * (2 / 5. + square * (2 / 7. + square * (2 / 9.))))
    return t * series + log_of_power(power)


cdef inline double divergence(double own, double expected) noexcept nogil:
    """One side's part in the gain under Poisson or entropy."""
    return own * log_ratio(max(own, 1e-30), expected)


cdef inline void add_squares_of_classes(
    const Word* lefts, intp n, const double* totals, int bits, int n_fields, bint is_first, double* sums
) noexcept nogil:
    """Add a word's classes to each cut's squares on either side, and to its weight on the left."""
    cdef double total[4]
    for field in range(n_fields):
        total[field] = totals[field]
    for i in range(n):
        left_squares = -0.0 if is_first else sums[i]
        weight = -0.0 if is_first else sums[n + i]
        right_squares = -0.0 if is_first else sums[2 * n + i]
        for field in range(n_fields):
            left = field_of(lefts[i], bits * field, bits)
            weight, left_squares = weight + left, left_squares + left * left
            right_squares += (total[field] - left) * (total[field] - left)
        sums[i], sums[n + i], sums[2 * n + i] = left_squares, weight, right_squares


# Each of these leaves `n` gains in `sums`, and after them the cuts' weights on the left.

cdef void estimate_gini(const Gauge* gauge, Lefts cuts, double* sums) noexcept nogil:
    lefts, n, room, totals = cuts.words, cuts.n & -4, cuts.room, gauge.total + CLASSES
    cdef intp n_left = gauge.node.width - CLASSES
    cdef int bits = gauge.packing.class_bits, n_fields = 4 if bits == 16 else 2
    cdef double whole = gauge.whole, base = sum_of_squares(gauge.node, gauge.total)
    per_output, is_first = 1.0 / gauge.node.plan.n_outputs, True
    while n_left > 0:
        if is_first and bits == 32:  # constants, for the compiler to fold
            add_squares_of_classes(lefts, n, totals, 32, 2, True, sums)
        elif is_first and n_left == 3:
            add_squares_of_classes(lefts, n, totals, 16, 3, True, sums)
        elif is_first and n_left > 3:
            add_squares_of_classes(lefts, n, totals, 16, 4, True, sums)
        elif n_left == 1:
            add_squares_of_classes(lefts, n, totals, bits, 1, False, sums)
        elif n_left == 2 or bits == 32:
            add_squares_of_classes(lefts, n, totals, bits, 2, False, sums)
        elif n_left == 3:
            add_squares_of_classes(lefts, n, totals, 16, 3, False, sums)
        else:
            add_squares_of_classes(lefts, n, totals, 16, 4, False, sums)
        lefts, totals, n_left, is_first = lefts + room, totals + n_fields, n_left - n_fields, False
    for i in range(n if per_output < 1 else 0):
        sums[n + i] = as_float(as_word(sums[n + i] * per_output))
    for i in range(n):
        left = sums[n + i]
        sums[i] = (sums[i] * (whole - left) + sums[2 * n + i] * left) / (left * (whole - left)) - base


cdef inline void add_information(
    const double* n_log_n, const double* lefts, intp n, double total, double factor, double* sums
) noexcept nogil:
    """Add what parting a total does to its n log n."""
    cdef intp whole = <intp>total
    cdef double base = n_log_n[whole] if n_log_n != NULL else 0
    for i in range(n if n_log_n != NULL else 0):
        left = min(<intp>as_word(lefts[i]), whole)  # past the last cut, it may hold missing values too
        sums[i] += factor * (n_log_n[left] + n_log_n[whole - left] - base)
    for i in range(n if n_log_n == NULL else 0):
        sums[i] += factor * M_LOG2E * (divergence(lefts[i], total) + divergence(total - lefts[i], total))


cdef void estimate_entropy(const Gauge* gauge, Lefts cuts, double* sums) noexcept nogil:
    plan, n, bits = gauge.node.plan, cuts.n & -4, gauge.packing.class_bits
    cdef const double* n_log_n = plan.n_log_n if gauge.packing.is_exact else NULL
    memset(sums, 0, 2 * n * sizeof(double))
    for label in range(gauge.node.width - CLASSES):
        if gauge.total[CLASSES + label]:
            words = cuts.words + (label * bits >> 6) * cuts.room
            for i in range(n):
                sums[2 * n + i] = field_of(words[i], label * bits & 63, bits)
                sums[n + i] += sums[2 * n + i]
            add_information(n_log_n, sums + 2 * n, n, gauge.total[CLASSES + label], 1, sums)
    for i in range(n if plan.n_outputs > 1 else 0):
        sums[n + i] /= plan.n_outputs
    add_information(n_log_n, sums + n, n, gauge.whole, -plan.n_outputs, sums)


cdef void estimate_outputs(const Gauge* gauge, Lefts cuts, double* sums) noexcept nogil:
    """Poisson, or the squared error of several outputs."""
    packing, n, shift = gauge.packing, cuts.n & -4, gauge.packing.shift
    cdef bint is_quadratic = gauge.node.plan.criterion.is_quadratic
    cdef double whole = gauge.whole, least = packing.least_sum
    for i in range(n):
        sums[i], sums[n + i] = 0, field_of(cuts.words[i], 0, shift)
    for output in range(gauge.node.plan.n_outputs):
        field, mean = sum_field(packing, output), gauge.total[SUM + 2 * output] / whole
        words = cuts.words + field.word * cuts.room
        if is_quadratic:
            for i in range(n):
                left = sum_in_field(field, words[i]) - sums[n + i] * mean
                sums[i] += left * left
            continue
        centre = packing.centre[output] * packing.unit / packing.quantum
        mean = max(mean + centre, 1e-30)
        total = mean * whole
        for i in range(n):
            left = sum_in_field(field, words[i]) + sums[n + i] * centre
            right = total - left
            sums[i] += (
                divergence(left, sums[n + i] * mean) + divergence(right, (whole - sums[n + i]) * mean)
                - (0 if min(left, right) > least else INFINITY)
            )
    for i in range(n if is_quadratic else 0):
        sums[i] /= sums[n + i] * (whole - sums[n + i])


cdef double estimate_in_passes(const Gauge* gauge, Lefts cuts, double* gains) noexcept nogil:
    whole, factor, least, n = gauge.whole, gauge.factor, gauge.least_product, cuts.n & -4
    cdef bint is_allowed
    if not gauge.packing.class_bits:
        estimate_outputs(gauge, cuts, gains)
    elif gauge.node.plan.criterion.is_quadratic:
        estimate_gini(gauge, cuts, gains)
    else:
        estimate_entropy(gauge, cuts, gains)
    for i in range(n):
        gain = factor * gains[i] if gains[i] > 0 else 0.0
        is_allowed = (gains[n + i] * (whole - gains[n + i]) >= least) & (gains[i] > -INFINITY)
        gains[i] = gain if is_allowed else -1.0
    return peak_of(gains, n)


cdef inline double estimate_packed(const Gauge* gauge, Lefts cuts, double* gains) noexcept nogil:
    """Return the peak of the cuts, rounded up to whole vectors. `gains` has room for three times as many."""
    lefts, n = cuts.words, (cuts.n + 3) & -4
    if not gauge.is_scalar:
        return estimate_in_passes(gauge, Lefts(lefts, n, cuts.room), gains)
    cdef Gauge own = gauge[0]
    cdef int64_t peak = -1
    own.field.mask = ~0ULL  # a constant, for the compiler to fold
    for i in range(n):
        left = field_of(lefts[i], 0, own.field.first_bit)
        lead, product = sum_in_field(own.field, lefts[i]) - left * own.mean, left * (own.whole - left)
        gain = own.factor * lead * lead / product
        gains[i] = gain = gain if product >= own.least_product else -1.0
        peak = max(peak, <int64_t>raw_bits(gain))
    return from_bits(peak) if peak >= 0 else -1


cdef void apply_trend(const Gauge* gauge, int trend, const Word* lefts, intp n, double* gains) noexcept nogil:
    """Refuse the cuts that surely break a monotonic constraint."""
    if not trend:
        return
    node, packing, field, shift = gauge.node, gauge.packing, gauge.field, gauge.packing.shift
    cdef double whole = gauge.whole, total = gauge.total[SUM], centre = packing.centre[0]
    cdef double scale = packing.quantum / packing.unit, is_class = packing.class_bits > 0
    cdef double error = 0 if node.plan.n_classes else packing.quantum
    error += 4 * packing.widest * packing.unit if packing.unit != 1 else 0
    error = error / packing.lightest + 1e-13 * fabs(centre) + 2 * error_of_means(node)
    for i in range(n):
        own = sum_in_field(field, lefts[i])
        weight = field_of(lefts[i], 0, shift) + is_class * own
        left, right = centre + scale * own / weight, centre + scale * (total - own) / (whole - weight)
        gains[i] = gains[i] if follows(node, trend, left, right, error) else -1.0
