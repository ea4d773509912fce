# The best cut of a ranked column, from the packed sums on the left of each cut.

cdef struct PackedCuts:
    Py_ssize_t column
    const Word* lefts  # (words, room): all the rows up to each rank
    Py_ssize_t n, room  # `n` ranks are of known values
    NodeRanks ranks
    double peak  # no split of the column is estimated to gain more
    double* gains  # the estimates that led to it, or NULL


cdef inline bint find_missing(const Scan* scan, const PackedCuts* cuts, Word* missing) noexcept nogil:
    """False if there are none."""
    cdef const Word* last = cuts.lefts + cuts.n
    cdef Word any_missing = 0
    cdef Py_ssize_t word
    for word in range(scan.packing.n_words):
        missing[word] = last[0] - (last - 1)[0]
        any_missing, last = any_missing | missing[word], last + cuts.room
    return any_missing != 0


cdef inline bint has_rows(const Scan* scan, const PackedCuts* cuts, Py_ssize_t rank) noexcept nogil:
    cdef const Word* lefts = cuts.lefts + rank
    cdef Py_ssize_t word
    for word in range(scan.packing.n_words):
        if lefts[word * cuts.room] != (lefts[word * cuts.room - 1] if rank else 0):
            return True
    return False


cdef inline void start_packed_column(Scan* scan, Py_ssize_t column, const double* missing) noexcept nogil:
    start_binned_column(scan, column, missing)
    scan.total[ROWS] = scan.total[WEIGHT]
    if not scan.node.plan.n_classes:  # or the right side of a cut would not mirror the left
        scan.total[SUM] = sum_in_word(&scan.packing, scan.packing.scale.total)
        scan.base = proxy(scan.node, scan.total)


cdef inline int try_packed_cuts(Scan* scan, const void* argument) except -1 nogil:
    cdef const PackedCuts* cuts = <const PackedCuts*>argument
    cdef const double* value = scan.node.plan.table.codings[cuts.column].value
    cdef double level = max(scan.best_gain - scan.slack, 0.0), peak = cuts.peak
    cdef double* gains = cuts.gains
    cdef PackedEstimator estimator
    cdef Word missing[MOST_WORDS]
    cdef Py_ssize_t above, rank
    if gains == NULL:
        gains = <double*>reserve(&scan.space.scratch.own_gains, 3 * cuts.room * sizeof(double))
        estimator = make_packed_estimator(scan, scan.total)
        find_missing(scan, cuts, missing)
        peak = estimate_packed(
            &estimator, cuts.lefts, cuts.n, cuts.room, &missing[0] if scan.missing_side == 0 else NULL, gains
        )
    if scan.node.plan.criterion.is_quadratic and not scan.trend:
        level = max(level, peak - 2 * scan.slack)
    for rank in range(cuts.n - 1 if peak >= level else 0):
        if gains[rank] < level or not has_rows(scan, cuts, rank):
            continue
        above = rank + 1
        while above < cuts.n and not has_rows(scan, cuts, above):
            above += 1
        if above == cuts.n:
            break
        unpack(scan.node, &scan.packing, cuts.lefts + rank, cuts.room, scan.left)
        if scan.missing_side == 0:
            add(scan.left, scan.missing, scan.node.width)
        scan.bin = code_of_rank(&cuts.ranks, rank)
        try_cut(scan, at_value(value[scan.bin]), at_value(value[code_of_rank(&cuts.ranks, above)]))
        if scan.best_gain > peak + scan.tolerance / 2:
            break
        level = max(level, scan.best_gain - scan.slack)
    return try_known_against_missing(scan)
