# A node's search by random cuts: one for each column, of which as a rule only the best is scored.

cdef enum:
    MOST_KEPT_KEYS = 1 << 17  # over all of a node's columns; with more, the winner's are read again


cdef struct Beside:  # the ordinals of the values next to a threshold; floats would compile to branches
    int64_t below, above


cdef inline Beside close_in(Beside beside, double value, double threshold) noexcept nogil:
    cdef int64_t key = signed_ordinal(raw_bits(value))
    return Beside(
        max(beside.below, key if value <= threshold else INT64_MIN),
        min(beside.above, key if value > threshold else INT64_MAX),
    )


cdef inline double value_at(int64_t key) noexcept nogil:
    return from_bits(signed_ordinal(key)) + 0.0


cdef inline int start_draws(Scan* scan, intp n_columns, Draws* draws) except -1 nogil:
    cdef RandomScratch* scratch = &scan.space.scratch.random
    draws.n, draws.n_bits, draws.room = 0, TURN_BITS, room_for(3 * n_columns + 3)
    draws.cuts = <RandomCut*>reserve(&scratch.cuts, draws.room * sizeof(RandomCut))
    if is_packed(scan):
        draws.lefts = <Word*>reserve(&scratch.sums, (scan.packing.n_words + 3) * draws.room * sizeof(Word))
    scan.space.paths |= RANDOM | PACKED * scan.packs


cdef inline int start_cells(Scan* scan, Draws* draws) except -1 nogil:
    cdef Rows rows = scan.node.rows
    cdef uint16_t* cells = <uint16_t*>reserve(&scan.space.scratch.random.cells, rows.n * sizeof(uint16_t))
    cdef bint counts = counts_rows(scan.node) and rows.n < 1 << 16 and scan.packing.class_bits < 32
    for row in range(rows.n):
        cells[row] = <uint16_t><int32_t>rows.targets[row] if counts else <uint16_t>row
    draws.cells, draws.counts = cells, counts


cdef inline double estimate_draws(Scan* scan, Draws* draws, double* gains) except? -2 nogil:
    """Return the peak."""
    cdef const int8_t* trends = scan.node.plan.monotonic
    if draws.n_bits > TURN_BITS:
        sum_cells(scan, draws)
    for i in range(draws.n):
        for word in range(scan.packing.n_words if draws.cuts[i].missing_side == 0 else 0):
            left = draws.lefts + word * draws.room + i - 1
            left[1] = left[0] + packing_of(scan).total[word] - left[2]
            if isnan(draws.cuts[i].threshold):
                left[0] = left[1] = 0
    for word in range(scan.packing.n_words):
        memset(draws.lefts + word * draws.room + draws.n, 0, 3 * sizeof(Word))
    cdef PackedEstimator estimator = make_packed_estimator(scan, scan.node.stats)
    cdef double peak = estimate_packed(&estimator, draws.lefts, draws.n, draws.room, gains)
    for i in range(draws.n if trends != NULL else 0):
        apply_trend(&estimator, trends[draws.cuts[i].column], draws.lefts + i, 1, gains + i)
    return peak if trends == NULL else peak_of(gains, draws.n)


cdef inline int score_column(Scan* scan, intp column, void* keys) except -1 nogil:
    return draw_cut(scan, NULL, column, keys) if keys != NULL else search_sorted_column(scan, column)


cdef inline int score_draws(Scan* scan, Draws* draws, void* keys) except -1 nogil:
    """`keys` is room for a dense column's, or NULL for sparse ones."""
    cdef const RandomCut* cuts = draws.cuts
    cdef double* gains = <double*>draws.lefts + scan.packing.n_words * draws.room
    cdef double peak = estimate_draws(scan, draws, gains)
    if peak < 0:
        return 0
    cdef double error = packing_error(scan.node, &scan.packing, peak) + scan.tolerance / 2
    cdef double bar = peak - 2 * (error + scan.wide_error)
    cdef intp n_rivals = 0, top = 0
    for i in range(draws.n):
        n_rivals, top = n_rivals + (gains[i] >= max(bar, 0.0)), i if gains[i] == peak else top
    cdef intp last = cuts[top].column
    if n_rivals == 1 and keys != NULL and may_skip_score(scan, last, bar):
        take_estimated_cut(scan, last, draws.lefts + top, draws.room, peak, cuts[top].missing_side)
        scan.best.drawn, scan.best.bin = cuts[top].threshold, cuts[top].code
        scan.best.below = scan.best.above = at_value(INFINITY)
        return 0
    score_column(scan, last, keys)
    for i in range(draws.n):
        if gains[i] >= 0 and cuts[i].column != last and cuts[i].column != cuts[top].column:
            if could_win(scan, cuts[i].column, gains[i] + error):
                last = cuts[i].column
                score_column(scan, last, keys)


cdef inline void find_neighbours(Scan* scan, void* keys, bint has_keys) noexcept nogil:
    """The values on either side of the winning threshold."""
    cdef const Node* node = scan.node
    cdef Candidate* best = &scan.best
    cdef uint16_t* codes = <uint16_t*>keys
    cdef uint16_t cut = <uint16_t>best.bin, to_below = MAX_CODES - 1, to_above = MAX_CODES - 1
    cdef Beside beside = Beside(INT64_MIN, INT64_MAX)
    if best.bin < 0:
        if not has_keys:
            gather(&node.plan.table, best.column, node.rows.ids, node.rows.n, <double*>keys)
        for row in range(node.rows.n):
            beside = close_in(beside, (<double*>keys)[row], best.drawn)
        best.below, best.above = at_value(value_at(beside.below)), at_value(value_at(beside.above))
        return
    if not has_keys:
        gather_codes(&node.plan.table, best.column, node.rows.ids, node.rows.n, codes)
    scan.space.gathered_for, scan.space.gathered = node.record, codes
    for row in range(node.rows.n):  # a distance on the wrong side wraps round, and is the greater
        to_below = min(to_below, <uint16_t>(cut - codes[row]))
        to_above = min(to_above, <uint16_t>(codes[row] - cut - 1))
    cdef const double* value = node.plan.table.codings[best.column].value
    best.below, best.above = at_value(value[cut - to_below]), at_value(value[cut + 1 + to_above])


cdef int search_random_cuts(Scan* scan) except -1 nogil:
    """Search the node's dense columns, and drop the constant numbers."""
    cdef Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef intp n = node.n_columns, size = node.rows.n * sizeof(double)
    cdef intp step = size if n * node.rows.n <= MOST_KEPT_KEYS else 0
    cdef char* keys = <char*>reserve(&scan.space.scratch.random.keys, size + n * step)
    cdef void* winners_keys = keys
    cdef bint varies
    cdef Draws draws
    scan.space.gathered_for = NULL
    start_draws(scan, n, &draws)
    if scan.packs:
        start_cells(scan, &draws)
    cdef const Word* sums = packed_sums_of(scan, node.columns, n) if cuts_by_sums(scan) else NULL
    for i in range(n):
        column, varies = node.columns[i], True
        if plan.n_levels[column]:
            search_exactly(scan, column)
        elif sums != NULL and is_packed_in_full(node, &scan.packing, column, node.rows.n):
            varies = cut_by_sums(scan, &draws, column, sums + place_of_sums(node, column, i))
        else:
            varies = draw_cut(scan, &draws if scan.packs else NULL, column, keys + (i + 1) * step)
        node.columns[i] = column if varies else -1
    node.n_columns = close_up(node.columns, n)
    if draws.n:
        score_draws(scan, &draws, keys)
    if scan.best.column < 0 or isnan(scan.best.drawn):
        return 0
    for i in range(draws.n):
        if draws.cuts[i].column == scan.best.column and draws.cuts[i].keys != NULL:
            winners_keys = draws.cuts[i].keys
    find_neighbours(scan, winners_keys, winners_keys != keys)


cdef inline bint cuts_by_sums(const Scan* scan) noexcept nogil:
    """Where the node has sums by code, or would pass them on, a cut needs no look at its rows."""
    return scan.packs and scan.node.plan.missing == LEARNED and scan.packing.n_words == 1 and (
        scan.node.packed_sums != NULL or keeps_packed_sums(scan.node)
    )


cdef int search_random_lists(Scan* scan) except -1 nogil:
    """The same for sparse columns, whose sums are packed."""
    cdef intp n = count_listed_columns(scan.node)
    cdef Ordering ordering
    cdef Draws draws
    start_draws(scan, n, &draws)
    words_of(scan)
    for i in range(n):
        if not order_listed_column(scan.space, scan.node, i, &ordering):
            continue
        if ordering.n_missing and scan.node.plan.missing != LEARNED:
            search_ordering(scan, &ordering)
        elif ordering.n_missing < scan.node.rows.n:
            cut_by_list(scan, &draws, &ordering)
    return score_draws(scan, &draws, NULL) if draws.n else 0
