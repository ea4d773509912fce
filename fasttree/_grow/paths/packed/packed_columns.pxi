# Searching columns by packed sums. Each gets a peak, and as a rule only the highest is then scored.

cdef int close_up_sums(Scan* scan, PackedCuts* cuts, Word* sums, uint16_t* codes) except -1 nogil:
    """Sum a ranked column of far more codes than the node has rows."""
    cdef Packing packing = packing_of(scan)[0]
    cdef intp n = scan.node.rows.n
    cdef uint16_t* places = <uint16_t*>reserve(&scan.scratch.packed_places, n * sizeof(uint16_t))
    rank_in_node(scan.space, scan.node, cuts.column, places, codes, &cuts.ranks)
    cdef intp room = room_for(cuts.ranks.n)
    cdef bint has_last = code_of_rank(&cuts.ranks, cuts.ranks.n - 1) == cuts.n
    cuts.lefts, cuts.n, cuts.room = sums, cuts.ranks.n - has_last, room
    memset(sums, 0, room * packing.n_words * sizeof(Word))
    for row in range(n if packing.own_words != NULL else 0):
        sums[packing.own_words[row] * room + places[row]] += packing.own_values[row]
    for word in range(packing.n_words):
        for row in range(n if packing.own_words == NULL else 0):
            sums[word * room + places[row]] += packing.values[word * n + row]
        accumulate(sums + word * room, room)
    return check_interrupts(scan.space, 4 * n * packing.n_words)


cdef bint is_constant_column(const Scan* scan, const PackedCuts* cuts) noexcept nogil:
    """Whether the first rank that has rows has them all."""
    cdef const Word* lefts = cuts.lefts
    cdef intp first = 0
    while not has_rows(scan, cuts, first):
        first += 1
    for word in range(scan.packing.n_words):
        if lefts[word * cuts.room + first] != lefts[word * cuts.room + cuts.room - 1]:
            return False
    return True


cdef inline double find_peak(Scan* scan, Gauge* gauge, PackedCuts* cuts, double* gains) except? -2 nogil:
    cuts.gains = NULL
    if cuts.n == 0:
        return -1
    cdef bint has_missing = has_rows(scan, cuts, cuts.n)
    if not is_cut_in_order(scan.plan, cuts.column) or has_missing and scan.plan.missing != LEARNED:
        return -1 if is_constant_column(scan, cuts) else INFINITY
    cdef double peak = estimate_column(scan, gauge, cuts, False, gains)
    if has_missing:
        return max(peak, estimate_column(scan, gauge, cuts, True, gains))
    cuts.gains = gains
    return peak


cdef inline bint is_surely_allowed(const Scan* scan, intp column) noexcept nogil:
    """Whether each cut of a column that has an estimate is a split that the search would take."""
    cdef bint ignores_limit = scan.plan.min_rows_leaf > 1 and scan.node.rows.weights != NULL
    cdef bint is_number = not (scan.plan.n_levels[column] or trend_of(scan.plan, column))
    return is_number and allows_all_estimated(scan) and not ignores_limit


cdef inline int search_exactly(Scan* scan, const PackedCuts* cuts) except -1 nogil:
    if not is_ranked(&scan.plan.table, cuts.column):
        return search_sorted_column(scan, cuts.column)
    if scores_from_words(scan.node, &scan.packing):
        return score_packed_column(scan, cuts)
    return search_ranked_column(scan, cuts.column)


cdef int search_by_peaks(Scan* scan, PackedCuts* columns, intp n, intp top, bint are_all) except -1 nogil:
    """Only the top column still has its estimates. `are_all` says that there are no other columns."""
    cdef double peak = columns[top].peak if top >= 0 else 0
    cdef double error = packing_error(scan.node, &scan.packing, peak) + scan.tolerance / 2
    cdef double bar = peak - 2 * (error + scan.wide_error)
    scan.space.paths |= PACKED
    if top >= 0 and is_surely_allowed(scan, columns[top].column):
        if are_all and take_clear_cut(scan, columns, n, top, bar):
            return 0
        scan.lower_bound = max(scan.lower_bound, bar)
    if top >= 0 and could_win(scan, columns[top].column, peak + error):
        search_exactly(scan, &columns[top])
    bar = scan.best.gain - scan.best.tolerance - 2 * error if scan.best.column >= 0 else 0
    for i in range(n):
        peak = columns[i].peak
        if peak >= bar and i != top and could_win(scan, columns[i].column, peak + error):
            columns[i].gains = NULL
            search_exactly(scan, &columns[i])


cdef int search_packed_columns(Scan* scan, int32_t* columns, intp n) except -1 nogil:
    """Search those of some columns that are ranked and can be packed. Put -1 for each that has no split."""
    node, table, scratch = scan.node, &scan.plan.table, scan.scratch
    cdef intp n_words = scan.packing.n_words, n_found = 0, top = -1, column
    cdef const Word* sums = packed_sums_of(scan, columns, n)
    cdef PackedCuts* found = <PackedCuts*>reserve(&scratch.peaks, n * sizeof(PackedCuts))
    cdef uint16_t* codes = <uint16_t*>reserve(&scratch.codes, size_of_sums(node, 1) // 4)
    cdef double* gains = <double*>reserve(&scratch.gains, 6 * table.most_room * sizeof(double))
    top_gains, top_peak = gains + 3 * table.most_room, -1.0
    cdef bint are_all = columns == node.columns and scan.lower_bound == -DBL_MAX and scan.best.column < 0
    cdef Gauge gauge = make_gauge(scan, node.stats)
    for i in range(n):
        column, cuts = columns[i], &found[n_found]
        if not can_pack_column(node, &scan.packing, column):
            are_all = False
            continue
        n_codes, place = table.codings[column].n_bins, place_of_sums(node, column, i)
        cuts.column, cuts.lefts = column, sums + place * n_words
        cuts.n, cuts.room, cuts.ranks = n_codes - 1, room_for(n_codes), NodeRanks(n_codes, 0, NULL)
        if not has_few_codes(node, column, node.rows.n):
            close_up_sums(scan, cuts, <Word*>scratch.sums.data + place * n_words, codes + place)
        cuts.peak = find_peak(scan, &gauge, cuts, gains)
        if top_peak + scan.tolerance < cuts.peak < INFINITY and cuts.peak >= 0:
            top, top_peak, gains, top_gains = n_found, cuts.peak, top_gains, gains
        if cuts.peak < 0 and (cuts.n == 0 or is_constant_column(scan, cuts)):
            columns[i] = -1
        n_found += cuts.peak >= 0
        check_interrupts(scan.space, cuts.room * n_words)
    return search_by_peaks(scan, found, n_found, top, are_all) if n_found else 0
