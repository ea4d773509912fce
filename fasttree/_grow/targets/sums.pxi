# Label statistics, and adding rows to them.
#
# They are flat and additive: rows, weight, and then each class's weight, or each output's spread and sum
# about the node's centre. Under Poisson a spread counts the positive targets instead, since a branch needs
# one; only a node's own statistics hold its deviance there.

cdef enum:
    ROWS = 0
    WEIGHT = 1
    CLASSES = 2
    SPREAD = 2
    SUM = 3
    FEW_TERMS = 64  # their rounding errors are within any tolerance
    OUTPUT_STRETCH = 64


cpdef inline intp width_of(intp n_classes, intp n_outputs) noexcept nogil:
    return CLASSES + (n_classes or 2 * n_outputs)


cdef inline Word power_between(double a, double b) noexcept nogil:
    """What to add to the bits of `b`, to bring it near `a` by a power of two. Both are positive."""
    return raw_bits(a) - raw_bits(b) + (1ULL << 51) & 0xFFF0000000000000ULL


cdef inline double log_of_power(Word power) noexcept nogil:
    return M_LN2 * (as_float(power + (1ULL << 63) >> 52) - 2048)


cdef inline double deviance(double offset, double centre) noexcept nogil:
    """Half the Poisson deviance of `centre + offset` from `centre`, by a series in which nothing cancels."""
    cdef double own = max(centre + offset, 1e-300), rest = 0
    cdef Word power = power_between(own, centre)
    cdef double near = from_bits(raw_bits(centre) + power)
    cdef double t = (own - near if near != centre else offset) / (own + near), square = t * t
    for term in range(10):
        rest = square * (rest + 2.0 / (21 - 2 * term))
    cdef double far = own * (2 * t + log_of_power(power)) - offset
    return own * (t * rest) + (far if near != centre else offset * t)


cdef double sum_deviances(const Node* node, intp output) noexcept nogil:
    """A block at a time, in a loop of its own that the compiler vectorises."""
    cdef double terms[FEW_TERMS]
    cdef double centre = node.centre[output], total = 0
    for block in range((node.rows.n + FEW_TERMS - 1) // FEW_TERMS):
        first, n = block * FEW_TERMS, min(node.rows.n - block * FEW_TERMS, FEW_TERMS)
        for i in range((n + 3) & -4):
            terms[i] = node.rows.targets[(first + min(i, n - 1)) * node.plan.n_outputs + output] - centre
        for i in range((n + 3) & -4):
            terms[i] = deviance(terms[i], centre)
        for i in range(n):
            total += weight_of(node, first + i) * terms[i]
    return total


cdef inline void add_term(double* sums, double* lost, intp slot, double term) noexcept nogil:
    """Given `lost`, note there what rounding takes: equal light weights all round the same way."""
    cdef double before = sums[slot], after = before + term
    sums[slot] = after
    if lost != NULL:
        lost[slot] += (term - (after - before)) + (before - (after - (after - before)))


cdef inline void add_row(const Node* node, double* stats, intp row, double* lost) noexcept nogil:
    cdef intp n_outputs = node.plan.n_outputs
    targets, centre, weight = node.rows.targets + row * n_outputs, node.centre, weight_of(node, row)
    stats[ROWS] += 1
    add_term(stats, lost, WEIGHT, weight)
    if node.plan.n_classes:
        add_term(stats, lost, CLASSES + <intp>targets[0], weight)  # apart, as the loop is seldom needed
        for output in range(1, n_outputs):
            add_term(stats, lost, CLASSES + <intp>targets[output], weight)
    elif node.plan.criterion.needs_positive_means:
        for output in range(n_outputs):
            stats[SPREAD + 2 * output] += targets[output] > 0
            add_term(stats, lost, SUM + 2 * output, weight * (targets[output] - centre[output]))
    else:
        for output in range(n_outputs):
            offset = targets[output] - centre[output]
            add_term(stats, lost, SPREAD + 2 * output, weight * (offset * offset))
            add_term(stats, lost, SUM + 2 * output, weight * offset)


cdef inline bint counts_rows(const Node* node) noexcept nogil:
    return node.plan.n_classes and node.plan.n_outputs == 1 and node.rows.weights == NULL


cdef inline bint is_scalar(const Node* node) noexcept nogil:
    """Whether the target is one number a row: one output, of regression or of two classes."""
    return node.width == 4 and node.plan.n_outputs == 1


# Four slots is the usual width. Naming it lets the compiler do without a loop.

cdef inline void clear(double* stats, intp width) noexcept nogil:
    if width == 4:
        stats[0] = stats[1] = stats[2] = stats[3] = 0
    else:
        memset(stats, 0, width * sizeof(double))


cdef inline void combine(double* out, const double* a, double sign, const double* b, intp n) noexcept nogil:
    if n == 4:
        for i in range(4):
            out[i] = a[i] + sign * b[i]
    else:
        for i in range(n):
            out[i] = a[i] + sign * b[i]


cdef inline void add(double* stats, const double* other, intp width) noexcept nogil:
    combine(stats, stats, 1, other, width)


cdef inline void copy(double* stats, const double* other, intp width) noexcept nogil:
    if width == 4:
        stats[0], stats[1], stats[2], stats[3] = other[0], other[1], other[2], other[3]
    else:
        memcpy(stats, other, width * sizeof(double))


cdef inline intp slot_step(const Node* node) noexcept nogil:
    """The slots that hold sums of targets are `range(1 + step, width, step)`."""
    return 1 if node.plan.n_classes else 2


cdef inline double dot(const Node* node, const double* stats, const double* other) noexcept nogil:
    """Over the slots that hold sums of targets."""
    cdef intp step = slot_step(node), slot = 1 + step
    cdef double total = 0
    while slot < node.width:
        total += stats[slot] * other[slot]
        slot += step
    return total


cdef inline void tally_outputs(
    const Node* node, double* stats, const Entry* entries, intp first, intp end, intp done
) noexcept nogil:
    """The spreads and sums of the next stretch of outputs. Apart, they make vectors."""
    cdef double[OUTPUT_STRETCH] sums, spreads
    cdef intp n_outputs = node.plan.n_outputs, n = min(n_outputs - done, OUTPUT_STRETCH)
    for output in range((n + 3) & -4):
        sums[output] = spreads[output] = 0
    for i in range(first, end):
        row = row_of(entries[i]) if entries != NULL else i
        for output in range(n):
            offset = node.rows.targets[row * n_outputs + done + output] - node.centre[done + output]
            sums[output] += weight_of(node, row) * offset
            spreads[output] += weight_of(node, row) * (offset * offset)
    for output in range(n):
        stats[SPREAD + 2 * (done + output)] += spreads[output]
        stats[SUM + 2 * (done + output)] += sums[output]


cdef inline void tally_plainly(
    const Node* node, double* stats, const Entry* entries, intp first, intp end
) noexcept nogil:
    """What `add_row` would add, with the sums that every row adds to in registers."""
    cdef const double* targets = node.rows.targets
    cdef double weights = 0, spread = 0, total = 0, centre = node.centre[0], own
    cdef intp n_outputs = node.plan.n_outputs, n_classes = node.plan.n_classes
    cdef bint counts_positives = node.plan.criterion.needs_positive_means
    if is_scalar(node):
        for i in range(first, end):
            row = row_of(entries[i]) if entries != NULL else i
            weight, offset = weight_of(node, row), targets[row] - centre
            weights, total = weights + weight, total + weight * offset
            own = weight * (1 - offset if n_classes else offset * offset)
            spread += <double>(targets[row] > 0) if counts_positives else own
        stats[SPREAD], stats[SUM] = stats[SPREAD] + spread, stats[SUM] + total
    elif counts_positives:
        for i in range(first, end):
            add_row(node, stats, row_of(entries[i]) if entries != NULL else i, NULL)
        return
    else:
        for i in range(first, end):
            row = row_of(entries[i]) if entries != NULL else i
            weight = weight_of(node, row)
            weights += weight
            if n_outputs == 1:
                stats[CLASSES + <intp>targets[row]] += weight
            for output in range(n_outputs if n_classes and n_outputs > 1 else 0):
                stats[CLASSES + <intp>targets[row * n_outputs + output]] += weight
        for stretch in range(0 if n_classes else (n_outputs + OUTPUT_STRETCH - 1) // OUTPUT_STRETCH):
            tally_outputs(node, stats, entries, first, end, stretch * OUTPUT_STRETCH)
    stats[ROWS], stats[WEIGHT] = stats[ROWS] + (end - first), stats[WEIGHT] + weights


cdef void tally(const Node* node, double* stats, const Entry* entries, intp n, double* lost) noexcept nogil:
    """Add the rows of `n` entries, or the node's first `n` rows. `lost` is scratch, two sets wide."""
    cdef intp width = node.width, size = max(<intp>FEW_TERMS, width // 4)
    if n <= size or has_exact_sums(node):
        tally_plainly(node, stats, entries, 0, n)
        return
    clear(lost, width)
    for block in range((n + size - 1) // size):  # only the sums of a few rows are compensated
        clear(lost + width, width)
        tally_plainly(node, lost + width, entries, block * size, min((block + 1) * size, n))
        for slot in range(width):
            add_term(stats, lost, slot, lost[width + slot])
    add(stats, lost, width)


cdef inline void spell_out_row(const Node* node, intp row, double* terms) noexcept nogil:
    """What `add_row` would add, where the target is a scalar."""
    cdef double weight = weight_of(node, row), offset = node.rows.targets[row] - node.centre[0]
    cdef double spread = weight * (1 - offset if node.plan.n_classes else offset * offset)
    if node.plan.criterion.needs_positive_means:
        spread = node.rows.targets[row] > 0
    terms[ROWS], terms[WEIGHT], terms[SPREAD], terms[SUM] = 1, weight, spread, weight * offset


cdef inline void add_bins(double* stats, const double* bins, intp n, intp width) noexcept nogil:
    cdef double sums[4]
    if width == 4:  # in registers
        copy(sums, stats, 4)
        for i in range(n):
            add(sums, bins + 4 * i, 4)
        copy(stats, sums, 4)
    else:
        for i in range(n):
            add(stats, bins + width * i, width)
