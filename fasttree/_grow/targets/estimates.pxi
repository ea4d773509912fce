# Estimating the gains of many cuts at once, from the packed sums on their left.
#
# An estimate is the gain but for rounding, or the ceiling on it that `gain_per_square` gives. It is -1 where
# a side is too small. No loop has a branch, so that the compiler makes vectors of the cuts.

cdef struct PackedEstimator:
    double whole
    double least_product  # of the weights of two sides that are large enough
    int shift
    double mean, factor  # of a scalar, in quanta
    Py_ssize_t n_classes  # if there are more than two
    const double* totals
    double base


cdef inline const Packing* packing_of(Scan* scan) except NULL nogil:
    if scan.packing.values == NULL:
        pack_rows(scan.space, scan.node, &scan.packing)
    return &scan.packing


cdef inline PackedEstimator make_packed_estimator(const Scan* scan, const double* total) noexcept nogil:
    """For the node's own statistics, or for `scan.total`."""
    cdef const Node* node = scan.node
    cdef double whole = total[WEIGHT], least = least_side(scan), quantum = scan.packing.scale.quantum
    cdef int64_t field = <int64_t>scan.packing.scale.total >> scan.packing.shift
    cdef double quanta = total[SUM] if node.plan.n_classes else field
    cdef double product = least * (whole - least) if 2 * least <= whole else INFINITY
    if node.width > 4:
        return PackedEstimator(
            whole, product, 0, 0, 0, node.width - CLASSES, total + CLASSES, proxy(node, total)
        )
    return PackedEstimator(
        whole, product, scan.packing.shift, quanta / whole,
        whole * gain_per_square(node, total) * quantum * quantum, 0, NULL, 0,
    )


cdef inline double estimate_scalar(PackedEstimator estimator, Word word) noexcept nogil:
    cdef Word bias = 1ULL << 62  # keeps the sum's field positive
    cdef double left = as_float(word & (1ULL << estimator.shift) - 1)
    cdef double lead = as_float((word + bias) >> estimator.shift) - as_float(bias >> estimator.shift)
    cdef double product = left * (estimator.whole - left)
    lead -= left * estimator.mean
    cdef double gain = estimator.factor * lead * lead / product
    return gain if product >= estimator.least_product else -1.0


cdef inline void add_word(
    const Word* lefts, Py_ssize_t n, Word start, const double* totals, int n_fields, bint is_first,
    double* sums,
) noexcept nogil:
    """Add a word's classes to each cut's weight on the left, and to the squares on either side."""
    cdef double total[CLASSES_A_WORD]
    cdef double weight, left_squares, right_squares, left
    cdef Py_ssize_t i
    cdef int field
    for field in range(n_fields):
        total[field] = totals[field]
    for i in range(n):
        weight = -0.0 if is_first else sums[i]
        left_squares = -0.0 if is_first else sums[n + i]
        right_squares = -0.0 if is_first else sums[2 * n + i]
        for field in range(n_fields):
            left = class_field(start + lefts[i], field)
            weight, left_squares = weight + left, left_squares + left * left
            right_squares += (total[field] - left) * (total[field] - left)
        sums[i], sums[n + i], sums[2 * n + i] = weight, left_squares, right_squares


cdef void sum_classes(
    const PackedEstimator* estimator, const Word* lefts, Py_ssize_t n, Py_ssize_t room, const Word* start,
    double* sums,
) noexcept nogil:
    cdef const double* totals = estimator.totals
    cdef Py_ssize_t n_left = estimator.n_classes, word = 0
    cdef Word first
    n &= -4
    while n_left > 0:
        first = start[word] if start != NULL else 0
        if word == 0 and n_left == 3:  # constants, for the compiler to fold
            add_word(lefts, n, first, totals, 3, True, sums)
        elif word == 0:
            add_word(lefts, n, first, totals, 4, True, sums)
        elif n_left == 1:
            add_word(lefts, n, first, totals, 1, False, sums)
        elif n_left == 2:
            add_word(lefts, n, first, totals, 2, False, sums)
        elif n_left == 3:
            add_word(lefts, n, first, totals, 3, False, sums)
        else:
            add_word(lefts, n, first, totals, 4, False, sums)
        lefts, totals, n_left, word = lefts + room, totals + CLASSES_A_WORD, n_left - CLASSES_A_WORD, word + 1


cdef inline double estimate_packed(
    const PackedEstimator* estimator, const Word* lefts, Py_ssize_t n, Py_ssize_t room, const Word* start,
    double* gains,
) noexcept nogil:
    """Estimate `n` cuts, rounded up to whole vectors, and return the peak.

    `lefts` is (words, room). Any words in `start` are on the left too. `gains` has room for three times `n`.
    """
    cdef PackedEstimator own = estimator[0]
    cdef Word first = start[0] if start != NULL else 0
    cdef int64_t peak = -1  # floats that are not negative have the order of their bits
    cdef double left, right, gain
    cdef Py_ssize_t i
    n = (n + 3) & -4
    if not own.n_classes:
        for i in range(n):
            gains[i] = gain = estimate_scalar(own, first + lefts[i])
            peak = max(peak, <int64_t>raw_bits(gain))
    else:
        sum_classes(estimator, lefts, n, room, start, gains)
        for i in range(n):
            left, right = gains[i], own.whole - gains[i]
            gain = max((gains[n + i] * right + gains[2 * n + i] * left) / (left * right) - own.base, 0.0)
            gains[i] = gain = gain if left * right >= own.least_product else -1.0
            peak = max(peak, <int64_t>raw_bits(gain))
    return from_bits(peak) if peak >= 0 else -1
