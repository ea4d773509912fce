# A node's search by random cuts: one for each column, of which as a rule only the best is scored.

cdef enum:
    MOST_KEPT_KEYS = 1 << 17  # over all of a node's columns; with more, the winner's are read again


cdef inline int start_draws(Scan* scan, intp n_columns, Draws* draws) except -1 nogil:
    cdef Scratch* scratch = &scan.space.scratch
    cdef intp room = room_for(3 * n_columns + 3)
    draws[0] = Draws(<RandomCut*>reserve(&scratch.random.cuts, room * sizeof(RandomCut)), NULL, 0, room)
    if is_packed(scan):
        draws.lefts = <Word*>reserve(&scratch.random.sums, scan.packing.n_words * room * sizeof(Word))
    scan.space.paths |= RANDOM | PACKED * scan.packs


cdef inline int score_column(Scan* scan, intp column, void* keys) except -1 nogil:
    cdef Draws at_once = Draws(NULL, NULL, 0, 0)
    return draw_cut(scan, &at_once, column, keys) if keys != NULL else search_sorted_column(scan, column)


cdef inline int score_draws(Scan* scan, const Draws* draws, void* keys) except -1 nogil:
    """`keys` is room for a dense column's, or NULL for sparse ones."""
    cdef const Node* node = scan.node
    cdef const RandomCut* cuts = draws.cuts
    cdef PackedEstimator estimator = make_packed_estimator(scan, node.stats)
    cdef double* gains = <double*>reserve(&scan.space.scratch.random.gains, 3 * draws.room * sizeof(double))
    cdef intp n = draws.n, n_rivals = 0, top = 0
    for word in range(scan.packing.n_words):
        memset(draws.lefts + word * draws.room + n, 0, 3 * sizeof(Word))
    cdef double peak = estimate_packed(&estimator, draws.lefts, n, draws.room, gains)
    if node.plan.monotonic != NULL:
        for i in range(n):
            if node.plan.monotonic[cuts[i].column]:
                apply_trend(&estimator, node.plan.monotonic[cuts[i].column], draws.lefts + i, 1, gains + i)
        peak = peak_of(gains, n)
    if peak < 0:
        return 0
    cdef double error = packing_error(node, &scan.packing, peak) + scan.tolerance / 2
    cdef double bar = peak - 2 * (error + scan.wide_error)
    for i in range(n):
        n_rivals, top = n_rivals + (gains[i] >= max(bar, 0.0)), i if gains[i] == peak else top
    last = cuts[top].column
    if n_rivals == 1 and keys != NULL and is_surely_allowed(scan, last) and may_skip_score(scan, bar) and (
        scan.best.column < 0 or scan.best.gain < bar
    ):
        take_estimated_cut(scan, last, draws.lefts + top, draws.room, peak, cuts[top].missing_side)
        scan.best.drawn, scan.best.bin = cuts[top].threshold, cuts[top].code
        scan.best.below = scan.best.above = at_value(INFINITY)
        return 0
    score_column(scan, last, keys)
    for i in range(n):
        if gains[i] >= 0 and cuts[i].column != last and cuts[i].column != cuts[top].column:
            if could_win(scan, cuts[i].column, gains[i] + error):
                last = cuts[i].column
                score_column(scan, last, keys)


cdef inline void find_neighbours(Scan* scan, intp column, void* keys, bint has_keys) noexcept nogil:
    """The values on either side of the winning threshold."""
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[column]
    cdef uint16_t* codes = <uint16_t*>keys
    cdef uint16_t cut = <uint16_t>scan.best.bin, to_below = MAX_CODES - 1, to_above = MAX_CODES - 1
    scan.best.below = scan.best.above = at_value(0)
    if scan.best.bin < 0:
        if not has_keys:
            gather(&node.plan.table, column, node.rows.ids, node.rows.n, <double*>keys)
        find_values_beside(
            <double*>keys, node.rows.n, scan.best.drawn, &scan.best.below.value, &scan.best.above.value
        )
        return
    if not has_keys:
        gather_codes(&node.plan.table, column, node.rows.ids, node.rows.n, codes)
    scan.space.gathered_for, scan.space.gathered = node.record, codes
    for row in range(node.rows.n):  # a distance on the wrong side wraps round, and is the greater
        to_below = min(to_below, <uint16_t>(cut - codes[row]))
        to_above = min(to_above, <uint16_t>(codes[row] - cut - 1))
    scan.best.below.value = coding.value[cut - to_below]
    scan.best.above.value = coding.value[cut + 1 + to_above]


cdef int search_random_cuts(Scan* scan) except -1 nogil:
    """Search the node's dense columns, and drop the constant numbers."""
    cdef Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef intp n = node.n_columns, size = node.rows.n * sizeof(double)
    cdef bint keeps_keys = n * node.rows.n <= MOST_KEPT_KEYS
    cdef char* keys = <char*>reserve(&scan.space.scratch.random.keys, (n + 1 if keeps_keys else 1) * size)
    cdef void* winners_keys = keys
    cdef const Word* sums = NULL
    cdef Draws draws
    scan.space.gathered_for = NULL
    start_draws(scan, n, &draws)
    if scan.packs and plan.missing == LEARNED and scan.packing.n_words == 1:
        if node.packed_sums != NULL or keeps_packed_sums(node):
            sums = packed_sums_of(scan, node.columns, n)
    for i in range(n):
        column, varies = node.columns[i], True
        if plan.n_levels[column] and is_ranked(&plan.table, column):
            search_ranked_column(scan, column)
        elif plan.n_levels[column]:
            search_sorted_column(scan, column)
        elif sums != NULL and is_packed_in_full(node, &scan.packing, column, node.rows.n):
            varies = cut_by_sums(scan, &draws, column, sums + place_of_sums(node, column, i))
        else:
            varies = draw_cut(scan, &draws, column, keys + (i + 1) * size * keeps_keys)
        node.columns[i] = column if varies else -1
    node.n_columns = close_up(node.columns, n)
    if draws.n:
        score_draws(scan, &draws, keys)
    if scan.best.column < 0 or isnan(scan.best.drawn):
        return 0
    for i in range(draws.n):
        if draws.cuts[i].column == scan.best.column and draws.cuts[i].keys != NULL:
            winners_keys = draws.cuts[i].keys
    find_neighbours(scan, scan.best.column, winners_keys, winners_keys != keys)


cdef int search_random_lists(Scan* scan) except -1 nogil:
    """The same for sparse columns, whose sums are packed."""
    cdef intp n = count_listed_columns(scan.node)
    cdef Ordering ordering
    cdef Draws draws
    start_draws(scan, n, &draws)
    for i in range(n):
        if not order_listed_column(scan.space, scan.node, i, &ordering):
            continue
        if ordering.n_missing and scan.node.plan.missing != LEARNED:
            search_ordering(scan, &ordering)
        elif ordering.n_missing < scan.node.rows.n:
            cut_by_list(scan, &draws, &ordering)
    return score_draws(scan, &draws, NULL) if draws.n else 0
