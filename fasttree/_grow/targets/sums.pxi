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

cdef enum:
    FEW_TERMS = 8  # their rounding errors are within any tolerance
    BATCH = 4  # columns that are summed row by row, so that no add waits for the last one to the same code


cpdef inline Py_ssize_t width_of(Py_ssize_t n_classes, Py_ssize_t n_outputs) noexcept nogil:
    return CLASSES + (n_classes or 2 * n_outputs)


cdef inline double deviance(double offset, double centre) noexcept nogil:
    """Half the Poisson deviance of `centre + offset` from `centre`."""
    cdef double u = offset / centre
    if fabs(u) < 0.01:  # the closed form would cancel
        return offset * u * (1 / 2. - u * (1 / 6. - u * (1 / 12. - u * (1 / 20. - u * (1 / 30. - u / 42)))))
    return (centre + offset) * log1p(u) - offset if u > -1 else centre


cdef inline double row_deviance(const Node* node, Py_ssize_t row, Py_ssize_t output) noexcept nogil:
    cdef double target = node.rows.targets[row * node.plan.n_outputs + output], centre = node.centre[output]
    return weight_of(node, row) * deviance(target - centre, centre)


cdef inline void add_term(double* sums, double* lost, Py_ssize_t slot, double term) noexcept nogil:
    """Given `lost`, note there what rounding takes: equal light weights all round the same way."""
    cdef double before = sums[slot], after = before + term
    sums[slot] = after
    if lost != NULL:
        lost[slot] += (term - (after - before)) + (before - (after - (after - before)))


cdef inline void add_row(const Node* node, double* stats, Py_ssize_t row, double* lost) noexcept nogil:
    cdef const Plan* plan = node.plan
    cdef const double* targets = node.rows.targets + row * plan.n_outputs
    cdef double weight = weight_of(node, row), offset, spread
    cdef bint is_poisson = plan.criterion.formula == POISSON
    cdef Py_ssize_t output
    stats[ROWS] += 1
    add_term(stats, lost, WEIGHT, weight)
    for output in range(plan.n_outputs):
        if plan.n_classes:
            add_term(stats, lost, CLASSES + <Py_ssize_t>targets[output], weight)
        else:
            offset = targets[output] - node.centre[output]
            spread = <double>(targets[output] > 0) if is_poisson else weight * (offset * offset)
            add_term(stats, lost, SUM + 2 * output, weight * offset)
            add_term(stats, lost, SPREAD + 2 * output, spread)


cdef inline bint counts_rows(const Node* node) noexcept nogil:
    return node.plan.n_classes and node.plan.n_outputs == 1 and node.rows.weights == NULL


cdef inline bint is_scalar(const Node* node) noexcept nogil:
    """Whether the target is one number a row: one output, of regression or of two classes."""
    return node.width == 4 and node.plan.n_outputs == 1


# Four slots is the usual width. Naming it lets the compiler do without a loop.

cdef inline void clear(double* stats, Py_ssize_t width) noexcept nogil:
    if width == 4:
        stats[0] = stats[1] = stats[2] = stats[3] = 0
    else:
        memset(stats, 0, width * sizeof(double))


cdef inline void combine(
    double* result, const double* stats, double sign, const double* other, Py_ssize_t width
) noexcept nogil:
    """result = stats + sign * other"""
    cdef Py_ssize_t i
    if width == 4:
        for i in range(4):
            result[i] = stats[i] + sign * other[i]
    else:
        for i in range(width):
            result[i] = stats[i] + sign * other[i]


cdef inline void add(double* stats, const double* other, Py_ssize_t width) noexcept nogil:
    combine(stats, stats, 1, other, width)


cdef inline void copy(double* stats, const double* other, Py_ssize_t width) noexcept nogil:
    if width == 4:
        stats[0], stats[1], stats[2], stats[3] = other[0], other[1], other[2], other[3]
    else:
        memcpy(stats, other, width * sizeof(double))


cdef inline bint is_plain_scalar(const Node* node) noexcept nogil:
    return is_scalar(node) and node.plan.criterion.formula != POISSON


cdef inline void spell_out_scalar(
    double* terms, double weight, double offset, bint two_classes
) noexcept nogil:
    """What `add_row` adds for a plain scalar."""
    terms[ROWS], terms[WEIGHT], terms[SUM] = 1, weight, weight * offset
    terms[SPREAD] = weight * (1 - offset if two_classes else offset * offset)


cdef inline void tally_scalars(
    const Node* node, double* stats, const Entry* entries, Py_ssize_t n, const double* weights,
    bint compensates,
) noexcept nogil:
    """The sums of `add_row`, kept in registers."""
    cdef double sums[4]
    cdef double errors[4]
    cdef double terms[4]
    cdef double* lost = &errors[0] if compensates else NULL
    cdef double weight, centre = node.centre[0]
    cdef bint two_classes = node.plan.n_classes > 0
    cdef Py_ssize_t i, row, slot
    clear(sums, 4)
    clear(errors, 4)
    for i in range(n):
        row = row_of(entries[i]) if entries != NULL else i
        weight = weights[row] if weights != NULL else 1
        spell_out_scalar(terms, weight, node.rows.targets[row] - centre, two_classes)
        for slot in range(WEIGHT, 4):
            add_term(sums, lost, slot, terms[slot])
    stats[ROWS] += n
    for slot in range(WEIGHT, 4):
        stats[slot] += sums[slot] + errors[slot] if compensates else sums[slot]


cdef inline void tally_counts(Rows rows, double* stats, const Entry* entries, Py_ssize_t n) noexcept nogil:
    """The same for one output of more classes, where the sums are exact."""
    cdef double total = 0, weight
    cdef Py_ssize_t i, row
    for i in range(n):
        row = row_of(entries[i]) if entries != NULL else i
        weight = rows.weights[row] if rows.weights != NULL else 1
        stats[CLASSES + <Py_ssize_t>rows.targets[row]] += weight
        total += weight
    stats[ROWS] += n
    stats[WEIGHT] += total


cdef inline void tally(
    const Node* node, double* stats, const Entry* entries, Py_ssize_t n, double* lost
) noexcept nogil:
    """Add the rows of `n` entries, or the node's first `n` rows if `entries` is NULL. `lost` is scratch."""
    cdef bint is_plain = node.rows.weights == NULL or node.plan.sums_plainly and has_whole_weights(node)
    cdef Py_ssize_t i
    if is_plain_scalar(node):
        if node.rows.weights == NULL:  # a constant, for the compiler to fold
            tally_scalars(node, stats, entries, n, NULL, False)
        elif is_plain:
            tally_scalars(node, stats, entries, n, node.rows.weights, False)
        else:
            tally_scalars(node, stats, entries, n, node.rows.weights, True)
        return
    if is_plain and node.plan.n_classes and node.plan.n_outputs == 1:
        tally_counts(node.rows, stats, entries, n)
        return
    if is_plain or n <= FEW_TERMS:
        lost = NULL
    if lost != NULL:
        clear(lost, node.width)
    for i in range(n):
        add_row(node, stats, row_of(entries[i]) if entries != NULL else i, lost)
    if lost != NULL:
        add(stats, lost, node.width)


cdef inline void add_rows_to_bins(
    const Node* node, double* bins, const int32_t* codes, const int32_t* rows, Py_ssize_t n
) noexcept nogil:
    """Add each row to the bin that its code names."""
    cdef Node own = node[0]  # a copy, which no store to a bin can change
    cdef bint two_classes = own.plan.n_classes > 0
    cdef double terms[4]
    cdef Py_ssize_t i
    cdef double centre = own.centre[0]
    if is_plain_scalar(node):
        for i in range(n):
            spell_out_scalar(terms, weight_of(&own, rows[i]), own.rows.targets[rows[i]] - centre, two_classes)
            add(bins + 4 * codes[i], terms, 4)
    else:
        for i in range(n):
            add_row(node, bins + own.width * codes[i], rows[i], NULL)


cdef inline void spell_out_rows(
    const Node* node, Py_ssize_t first, Py_ssize_t end, double* terms
) noexcept nogil:
    """Each row's own statistics, where they are four numbers."""
    cdef Rows rows = node.rows
    cdef double centre = node.centre[0], weight
    cdef bint is_plain = is_plain_scalar(node), two_classes = node.plan.n_classes > 0
    cdef Py_ssize_t row
    for row in range(first, end):
        if is_plain:
            weight = rows.weights[row] if rows.weights != NULL else 1.0
            spell_out_scalar(terms, weight, rows.targets[row] - centre, two_classes)
        else:
            clear(terms, 4)
            add_row(node, terms, row, NULL)
        terms += 4


cdef inline void add_bins(double* stats, const double* bins, Py_ssize_t n, Py_ssize_t width) noexcept nogil:
    cdef double sums[4]
    cdef Py_ssize_t i
    if width == 4:  # in registers
        copy(sums, stats, 4)
        for i in range(n):
            add(sums, bins + 4 * i, 4)
        copy(stats, sums, 4)
    else:
        for i in range(n):
            add(stats, bins + width * i, width)
