# A node's search by random cuts: one for each column, of which as a rule only the best is scored.

cdef enum:
    MOST_KEPT_KEYS = 1 << 17  # over all of a node's columns; with more, the winner's are read again


cdef inline bint suits_random_cuts(const Plan* plan) noexcept nogil:
    return plan.paths & RANDOM


cdef inline int score_packed_cuts(Scan* scan, RandomCut* cuts, Py_ssize_t n) except -1 nogil:
    """Sums in fixed point settle only a clear win."""
    cdef const Node* node = scan.node
    cdef PackedEstimator estimator = make_packed_estimator(scan, node.stats)
    cdef double* gains = <double*>reserve(&scan.space.scratch.drawn_gains, 3 * cuts.room * sizeof(double))
    cdef double peak = estimate_packed(&estimator, cuts.left, n, cuts.room, NULL, gains), level = 0
    cdef double error = scan.tolerance / 2 + packing_error(node, &scan.packing, max(peak, 0.0))
    cdef Py_ssize_t n_rivals = 0, i
    if node.plan.criterion.is_quadratic and node.plan.monotonic == NULL:
        level = max(peak - 2 * (scan.slack + error), 0.0)
    for i in range(n):
        n_rivals += gains[i] >= level
    cdef bint is_clear = n_rivals == 1 and not node.plan.needs_gains and node.plan.monotonic == NULL and (
        scan.best.column < 0 or scan.best.gain < level
    )
    for i in range(n):
        if gains[i] < level or not could_win(scan, cuts[i].column, gains[i] + error):
            continue
        if node.plan.n_classes or is_clear:
            start_packed_column(scan, cuts[i].column, NULL)
            unpack(node, &scan.packing, cuts[i].left, cuts.room, scan.start)
            try_random_cut(scan, &cuts[i])
        else:
            cuts[i].left = cuts[i].sums = NULL
            draw_cut(scan, &cuts[i])
    return 0


cdef inline void find_neighbours(Scan* scan, const RandomCut* winner, bint has_keys) noexcept nogil:
    """The values on either side of the winning threshold."""
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[winner.column]
    cdef uint16_t* codes = <uint16_t*>winner.keys
    cdef uint16_t cut = <uint16_t>scan.best.bin, to_below = MAX_CODES - 1, to_above = MAX_CODES - 1
    cdef Py_ssize_t row
    scan.best.below = scan.best.above = at_value(0)
    if scan.best.bin < 0:
        if not has_keys:
            gather(&node.plan.table, winner.column, node.rows.ids, node.rows.n, <double*>winner.keys)
        find_values_beside(
            <double*>winner.keys, node.rows.n, scan.best.drawn, &scan.best.below.value, &scan.best.above.value
        )
        return
    if not has_keys:
        gather_codes(&node.plan.table, winner.column, node.rows.ids, node.rows.n, codes)
    scan.space.gathered_for, scan.space.gathered = node.record, codes
    for row in range(node.rows.n):  # a distance on the wrong side wraps round, and is the greater
        to_below = min(to_below, <uint16_t>(cut - codes[row]))
        to_above = min(to_above, <uint16_t>(codes[row] - cut - 1))
    scan.best.below.value = coding.value[cut - to_below]
    scan.best.above.value = coding.value[cut + 1 + to_above]


cdef inline const Word* sums_without_missing(
    const Scan* scan, const Word* sums, Py_ssize_t column
) noexcept nogil:
    if sums == NULL or not is_packed_in_full(scan.node, column, scan.node.rows.n):
        return NULL
    cdef const Coding* coding = &scan.node.plan.table.codings[column]
    sums += coding.first_sum
    return sums if coding.n_bins > 1 and sums[coding.n_bins - 1] == sums[coding.n_bins - 2] else NULL


cdef int search_random_cuts(Scan* scan) except -1 nogil:
    """Search the node's columns, and drop the constant numbers."""
    cdef Node* node = scan.node
    cdef Scratch* scratch = &scan.space.scratch
    cdef Py_ssize_t n = node.n_columns, room = room_for(n), size = node.rows.n * sizeof(double)
    cdef bint keeps_keys = n * node.rows.n <= MOST_KEPT_KEYS
    cdef char* keys = <char*>reserve(&scratch.drawn_keys, (n + 1 if keeps_keys else 1) * size)
    cdef RandomCut* cuts = <RandomCut*>reserve(&scratch.drawn_cuts, (n + 1) * sizeof(RandomCut))
    cdef RandomCut winner = RandomCut(NAN, -1, -1, NULL, 0, keys, NULL)
    cdef const Word* sums = NULL
    cdef Word* lefts = NULL
    cdef Py_ssize_t n_packed = 0, i
    cdef int32_t column
    cdef int outcome
    scan.space.gathered_for = NULL
    if scan.packs:
        if node.width == 4 and (node.packed_sums != NULL or keeps_packed_sums(node)):
            sums = packed_sums_of(scan, node.columns, n)
        lefts = <Word*>zeroed(&scratch.drawn_sums, scan.packing.n_words * room * sizeof(Word))
    scan.space.paths |= RANDOM | PACKED * scan.packs
    for i in range(n):
        column = node.columns[i]
        if node.plan.n_levels[column]:
            search_one_by_one(scan, &column, 1)
            continue
        cuts[n_packed] = RandomCut(
            NAN, column, -1, NULL, room, keys + (n_packed + 1) * size * keeps_keys,
            sums_without_missing(scan, sums, column),
        )
        if scan.packs:
            cuts[n_packed].left = lefts + n_packed
        outcome = draw_cut(scan, &cuts[n_packed])
        n_packed += outcome == IS_PACKED
        node.columns[i] = -1 if outcome == IS_CONSTANT else column
    node.n_columns = close_up(node.columns, n)
    if n_packed:
        score_packed_cuts(scan, cuts, n_packed)
    if scan.best.column < 0 or isnan(scan.best.drawn):
        return 0
    winner.column = scan.best.column
    for i in range(n_packed):
        if cuts[i].column == winner.column and cuts[i].sums == NULL:
            winner.keys = cuts[i].keys
    find_neighbours(scan, &winner, winner.keys != keys)
    return 0
