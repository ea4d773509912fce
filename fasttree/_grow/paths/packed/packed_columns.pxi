# Searching ranked columns by packed sums. Each gets a peak, and as a rule only the highest is then scored.

cdef int close_up_sums(Scan* scan, PackedCuts* cuts, Word* sums, uint16_t* codes) except -1 nogil:
    """Sum a column of far more codes than the node has rows."""
    cdef Packing packing = packing_of(scan)[0]
    cdef Py_ssize_t n = scan.node.rows.n, row, word
    cdef uint16_t* places = <uint16_t*>reserve(&scan.space.scratch.packed_places, n * sizeof(uint16_t))
    rank_in_node(scan.space, scan.node, cuts.column, places, codes, &cuts.ranks)
    cdef Py_ssize_t room = room_for(cuts.ranks.n)
    cdef bint has_last = code_of_rank(&cuts.ranks, cuts.ranks.n - 1) == cuts.n
    cuts.lefts, cuts.n, cuts.room = sums, cuts.ranks.n - has_last, room
    memset(sums, 0, room * packing.n_words * sizeof(Word))
    if packing.n_words == 1:
        for row in range(n):
            sums[places[row]] += packing.values[row]
    else:
        for row in range(n):
            sums[packing.words[row] * room + places[row]] += packing.values[row]
    for word in range(packing.n_words):
        accumulate(sums + word * room, room)
    return check_interrupts(scan.space, 4 * n)


cdef bint is_constant_column(const Scan* scan, const PackedCuts* cuts) noexcept nogil:
    """Whether the first rank that has rows has them all."""
    cdef const Word* lefts = cuts.lefts
    cdef Py_ssize_t first = 0, word
    while not has_rows(scan, cuts, first):
        first += 1
    for word in range(scan.packing.n_words):
        if lefts[word * cuts.room + first] != lefts[word * cuts.room + cuts.room - 1]:
            return False
    return True


cdef inline double find_peak(
    const Scan* scan, const PackedEstimator* estimator, PackedCuts* cuts, double* gains
) noexcept nogil:
    """It is negative if the column has no split here, and so none below. It is infinite if unknown."""
    cdef const Plan* plan = scan.node.plan
    cdef Word missing[MOST_WORDS]
    if cuts.n == 0:
        return -1
    cdef bint has_missing = find_missing(scan, cuts, missing)
    if not is_cut_in_order(plan, cuts.column) or has_missing and plan.missing != LEARNED:
        return -1 if is_constant_column(scan, cuts) else INFINITY
    cdef double peak = estimate_packed(estimator, cuts.lefts, cuts.n, cuts.room, NULL, gains)
    if has_missing:
        return max(peak, estimate_packed(estimator, cuts.lefts, cuts.n, cuts.room, missing, gains))
    cuts.gains = gains
    return peak


cdef int search_packed_levels(Scan* scan, const PackedCuts* cuts) except -1 nogil:
    cdef Py_ssize_t width = scan.node.width, word, rank
    cdef double* stats = <double*>reserve(&scan.space.scratch.unpacked, cuts.n * width * sizeof(double))
    cdef Word own[MOST_WORDS]
    cdef const Word* lefts
    for rank in range(cuts.n):
        for word in range(scan.packing.n_words):
            lefts = cuts.lefts + word * cuts.room + rank
            own[word] = lefts[0] - ((lefts - 1)[0] if rank else 0)
        unpack(scan.node, &scan.packing, own, 1, stats + rank * width)
    cdef Bins bins = Bins(stats, cuts.n, cuts.ranks, NULL)
    return search_binned_levels(scan, &bins)


cdef int search_packed_column(Scan* scan, const PackedCuts* cuts) except -1 nogil:
    cdef Word missing[MOST_WORDS]
    cdef bint has_missing = find_missing(scan, cuts, missing)
    if has_missing:
        unpack(scan.node, &scan.packing, missing, 1, scan.spare)
    start_packed_column(scan, cuts.column, scan.spare if has_missing else NULL)
    if scan.node.plan.n_levels[cuts.column]:
        return search_packed_levels(scan, cuts)
    return try_missing_sides(scan, try_packed_cuts, cuts)


cdef int search_by_peaks(Scan* scan, PackedCuts* columns, Py_ssize_t n, Py_ssize_t top) except -1 nogil:
    """The estimates of all but the top column have been overwritten."""
    cdef Py_ssize_t i
    if top >= 0 and could_win(scan, columns[top].column, columns[top].peak + scan.tolerance / 2):
        search_packed_column(scan, &columns[top])
    cdef double level = scan.best.gain - scan.best.margin - scan.tolerance if scan.best.column >= 0 else 0
    for i in range(n):
        if columns[i].peak >= level and i != top:
            if could_win(scan, columns[i].column, columns[i].peak + scan.tolerance / 2):
                columns[i].gains = NULL
                search_packed_column(scan, &columns[i])
    return 0


cdef inline bint has_one_top_cut(const PackedCuts* cuts, double level) noexcept nogil:
    cdef Word in_all = ~0ULL, in_any = 0, reaches
    cdef Py_ssize_t rank
    for rank in range((cuts.n + 3) & -4):
        reaches = -<Word>(cuts.gains[rank] >= level)
        in_all, in_any = in_all & (cuts.lefts[rank] | ~reaches), in_any | cuts.lefts[rank] & reaches
    return in_all == in_any


cdef Py_ssize_t shortlist_by_peaks(
    Scan* scan, PackedCuts* columns, Py_ssize_t n, Py_ssize_t top, bint are_all
) except -1 nogil:
    """Sums in fixed point settle only a clear win. Else keep the columns that may win, and count them."""
    cdef PackedCuts best = columns[max(top, 0)]
    cdef double peak = best.peak if top >= 0 else 0
    cdef double error = packing_error(scan.node, &scan.packing, peak), level = peak - 2 * (error + scan.slack)
    cdef Py_ssize_t n_kept = 0, i
    for i in range(n):
        if columns[i].peak >= level:
            columns[n_kept], n_kept = columns[i], n_kept + 1
    cdef bint is_alone = are_all and n_kept == 1 and top >= 0
    if is_alone and best.gains != NULL and has_one_top_cut(&best, max(level, 0.0)):
        return search_packed_column(scan, &best)
    if top >= 0:
        scan.lower_bound = max(scan.lower_bound, level)
    return n_kept


cdef inline const Word* packed_sums_of(Scan* scan, const int32_t* columns, Py_ssize_t n) except NULL nogil:
    """Those that the node was left, or else new ones of some columns."""
    cdef Node* node = scan.node
    cdef size_t size = size_of_sums(node, scan.packing.n_words)
    cdef Word* sums = <Word*>reserve(&scan.space.scratch.packed_sums, size)
    if node.packed_sums != NULL:
        return node.packed_sums
    node.scale = packing_of(scan).scale
    if columns == node.columns and keeps_packed_sums(node):
        sums = node.packed_sums = <Word*>allocate(size)
    sum_packed(scan.space, node, &scan.packing, columns, n, node.rows.n, sums)
    return sums


cdef Py_ssize_t search_packed_columns(
    Scan* scan, int32_t* columns, Py_ssize_t n, PackedCuts* found
) except -1 nogil:
    """Search those of some columns that can be packed. Put -1 for each that has no split.

    Return how many must be searched again, with exact sums. They are left in `found`.
    """
    cdef Node* node = scan.node
    cdef const Table* table = &node.plan.table
    cdef Scratch* scratch = &scan.space.scratch
    cdef Py_ssize_t n_words = scan.packing.n_words, n_found = 0, top = -1, column, n_codes, place, i
    cdef const Word* sums = packed_sums_of(scan, columns, n)
    cdef uint16_t* codes = <uint16_t*>reserve(&scratch.packed_codes, size_of_sums(node, 1) // 4)
    cdef double* gains = <double*>reserve(&scratch.packed_gains, 6 * table.most_room * sizeof(double))
    cdef double* top_gains = gains + 3 * table.most_room
    cdef PackedCuts* cuts
    cdef double top_peak = -1
    cdef bint are_all = columns == node.columns and not node.plan.needs_gains and scan.lower_bound == -DBL_MAX
    cdef PackedEstimator estimator = make_packed_estimator(scan, node.stats)
    for i in range(n):
        column, cuts = columns[i], &found[n_found]
        if not can_pack_column(node, column):
            are_all = False
            continue
        n_codes, place = table.codings[column].n_bins, place_of_sums(node, column, i)
        cuts.column, cuts.lefts, cuts.gains = column, sums + place * n_words, NULL
        cuts.n, cuts.room, cuts.ranks = n_codes - 1, room_for(n_codes), NodeRanks(n_codes, 0, NULL)
        if not has_few_codes(node, column, node.rows.n):
            close_up_sums(scan, cuts, <Word*>scratch.packed_sums.data + place * n_words, codes + place)
        cuts.peak = find_peak(scan, &estimator, cuts, gains)
        if top_peak + scan.tolerance < cuts.peak < INFINITY and cuts.peak >= 0:
            top, top_peak, gains, top_gains = n_found, cuts.peak, top_gains, gains
        columns[i] = <int32_t>column if cuts.peak >= 0 else -1
        n_found += cuts.peak >= 0
        check_interrupts(scan.space, cuts.room)
    if not n_found:
        return 0
    scan.space.paths |= PACKED
    if node.plan.n_classes:
        return search_by_peaks(scan, found, n_found, top)
    return shortlist_by_peaks(scan, found, n_found, top, are_all and scan.best.column < 0)
