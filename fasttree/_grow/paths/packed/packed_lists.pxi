# Searching sorted lists by packed sums. Short lists are estimated many at a time.

cdef enum:
    FEWEST_CUTS_AT_ONCE = 512


cdef inline intp sum_along(
    const Entry* entries, intp n, bint has_ties, const Word* values, Word total, Word* sums
) noexcept nogil:
    """Sum the rows up to each value of a sorted list, and return the number of values."""
    cdef intp n_values = 0
    for i in range(n - 1):
        sums[n_values] = total = total + values[row_of(entries[i])]
        n_values += not has_ties or can_cut(entries, i)
    if n:
        sums[n_values] = total + values[row_of(entries[n - 1])]
    return n_values + (n > 0)


cdef inline intp sum_list(const Scan* scan, const Ordering* ordering, Word* sums, intp room) noexcept nogil:
    """The left of each cut, and then again with any missing values. Return how many that makes."""
    cdef intp length = ordering.n_known + ordering.n_missing, first = ordering.n_negative, n = 0
    entries, values = ordering.entries, scan.packing.values
    for word in range(scan.packing.n_words):
        total = scan.packing.total[word]
        if ordering.n_zeros:  # which take what the entries leave of the total
            n, rest = sum_along(entries, first, True, values, 0, sums), total
            for i in range(first, length):
                rest -= values[row_of(entries[i])]
            sums[n] = rest
            n += 1 + sum_along(entries + first, length - first, True, values, rest, sums + n + 1)
        elif ordering.has_ties:  # constants, for the compiler to fold
            n = sum_along(entries, length, True, values, 0, sums)
        else:
            n = sum_along(entries, length, False, values, 0, sums)
        for i in range(n - 2 if ordering.n_missing else 0):
            sums[n - 1 + i] = sums[i] + total - sums[n - 2]
        sums, values = sums + room, values + scan.node.rows.n
    return n - 1 + (max(n - 2, 0) if ordering.n_missing else 0)


cdef struct ListPeaks:
    PackedCuts* found  # those from `n_settled` on wait for their peaks
    intp n_found, n_settled, top
    Word* sums  # (words, room)
    intp n_cuts, room
    double bar  # below which no column can win


cdef int settle_peaks(Scan* scan, const Gauge* gauge, ListPeaks* lists) except -1 nogil:
    cdef double* gains = <double*>reserve(&scan.scratch.gains, 3 * lists.room * sizeof(double))
    cdef intp first = 0
    for word in range(scan.packing.n_words):
        memset(lists.sums + word * lists.room + lists.n_cuts, 0, 3 * sizeof(Word))
    cdef double peak = estimate_packed(gauge, Lefts(lists.sums, lists.n_cuts, lists.room), gains)
    for i in range(lists.n_settled, lists.n_found if peak >= lists.bar else 0):
        cuts, column, n = &lists.found[lists.n_settled], lists.found[i].column, lists.found[i].n
        apply_trend(gauge, trend_of(scan.plan, column), lists.sums + first, n, gains + first)
        cuts.column, cuts.n, cuts.peak, first = column, n, peak_of(gains + first, n), first + n
        to_beat = lists.found[lists.top].peak + scan.tolerance if lists.top >= 0 else -1
        if cuts.peak > to_beat and cuts.peak >= lists.bar:
            lists.top = lists.n_settled
            if is_surely_allowed(scan, column):
                error = packing_error(scan.node, &scan.packing, peak) + scan.wide_error
                lists.bar = max(cuts.peak - 2 * error, 0.0)
        lists.n_settled += cuts.peak >= lists.bar
    check_interrupts(scan.space, 4 * lists.n_cuts * scan.packing.n_words)
    lists.n_found, lists.n_cuts = lists.n_settled, 0


cdef int search_packed_lists(Scan* scan) except -1 nogil:
    """Search the columns that are not ranked, where their order is at hand."""
    node, room = scan.node, room_for(FEWEST_CUTS_AT_ONCE + 2 * scan.node.rows.n + 4)
    cdef intp n = count_listed_columns(node)
    found = <PackedCuts*>reserve(&scan.scratch.peaks, n * sizeof(PackedCuts))
    sums = <Word*>reserve(&scan.scratch.list_sums, scan.packing.n_words * room * sizeof(Word))
    cdef ListPeaks lists = ListPeaks(found, 0, 0, -1, sums, 0, room, 0)
    cdef Gauge gauge = make_gauge(scan, node.stats)
    cdef Ordering ordering
    words_of(scan)
    for i in range(n):
        if not order_listed(scan.space, node, i, &ordering):
            continue
        if node.plan.n_levels[ordering.column] or ordering.n_missing and node.plan.missing != LEARNED:
            if could_win(scan, ordering.column, INFINITY):
                search_ordering(scan, &ordering)
            continue
        cuts, lists.n_found = &lists.found[lists.n_found], lists.n_found + 1
        cuts.column, cuts.n = ordering.column, sum_list(scan, &ordering, lists.sums + lists.n_cuts, room)
        lists.n_cuts += cuts.n
        if lists.n_cuts >= FEWEST_CUTS_AT_ONCE:
            settle_peaks(scan, &gauge, &lists)
    settle_peaks(scan, &gauge, &lists)
    return search_by_peaks(scan, lists.found, lists.n_found, lists.top, False) if lists.n_found else 0
