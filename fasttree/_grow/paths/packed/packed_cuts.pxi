# The best cut of one column, from the packed sums on the left of each cut.

cdef struct PackedCuts:
    intp column
    double peak  # the highest estimate: negative if the column has no split, and infinite if it is unknown
    const Word* lefts  # (words, room): all the rows up to each rank
    intp n, room  # `n` ranks are of known values
    NodeRanks ranks
    double* gains  # the estimates that led to the peak, or NULL


cdef inline bint has_rows(const Scan* scan, const PackedCuts* cuts, intp rank) noexcept nogil:
    cdef const Word* lefts = cuts.lefts + rank
    for word in range(scan.packing.n_words):
        if lefts[word * cuts.room] != (lefts[word * cuts.room - 1] if rank else 0):
            return True
    return False


cdef inline void unpack_rank(Scan* scan, const PackedCuts* cuts, intp rank, double* stats) noexcept nogil:
    """The rows of that rank alone. It uses `scan.lost`."""
    own, lefts = <Word*>scan.lost, cuts.lefts + rank
    for word in range(scan.packing.n_words):
        own[word] = lefts[word * cuts.room] - (lefts[word * cuts.room - 1] if rank else 0)
    unpack(scan.node, &scan.packing, own, 1, stats)


cdef inline double estimate_column(
    Scan* scan, const Gauge* gauge, const PackedCuts* cuts, bint adds_missing, double* gains
) except? -2 nogil:
    """Return the peak, with any missing values on the right unless they are to be added on the left."""
    cdef const Word* lefts = cuts.lefts
    room, trend = cuts.room, trend_of(scan.plan, cuts.column)
    if adds_missing:
        moved = <Word*>reserve(&scan.scratch.with_missing, scan.packing.n_words * room * sizeof(Word))
        for word in range(scan.packing.n_words):
            missing = lefts[word * room + cuts.n] - lefts[word * room + cuts.n - 1]
            for rank in range(room):
                moved[word * room + rank] = lefts[word * room + rank] + missing if rank < cuts.n else 0
        lefts = moved
    cdef double peak = estimate_packed(gauge, Lefts(lefts, cuts.n, room), gains)
    if trend and peak >= 0:
        apply_trend(gauge, trend, lefts, (cuts.n + 3) & -4, gains)
        return peak_of(gains, (cuts.n + 3) & -4)
    return peak


cdef inline int try_packed_cuts(Scan* scan, const void* argument) except -1 nogil:
    """Only exact sums are scored."""
    cuts, value = <const PackedCuts*>argument, scan.plan.table.codings[scan.column].value
    cdef double bar = max(scan.best_gain - scan.wide_error, 0.0), peak = cuts.peak
    cdef double* gains = cuts.gains
    if gains == NULL:
        gains = <double*>reserve(&scan.scratch.own_gains, 3 * cuts.room * sizeof(double))
        gauge = make_gauge(scan, scan.total)
        peak = estimate_column(scan, &gauge, cuts, scan.missing_side == 0, gains)
    if not scan.trend:
        bar = max(bar, peak - 2 * scan.wide_error)
    for rank in range(cuts.n - 1 if peak >= bar else 0):
        if gains[rank] < bar or not has_rows(scan, cuts, rank):
            continue
        above = rank_above(scan, cuts, rank)
        if above == cuts.n:
            break
        unpack(scan.node, &scan.packing, cuts.lefts + rank, cuts.room, scan.left)
        if scan.missing_side == 0:
            add(scan.left, scan.missing, scan.width)
        scan.bin = code_of_rank(&cuts.ranks, rank)
        try_cut(scan, at_value(value[scan.bin]), at_value(value[code_of_rank(&cuts.ranks, above)]))
        if scan.best_gain > peak + scan.tolerance / 2:
            break
        bar = max(bar, scan.best_gain - scan.wide_error)
    return try_known_against_missing(scan)


cdef inline intp rank_above(const Scan* scan, const PackedCuts* cuts, intp rank) noexcept nogil:
    rank += 1
    while rank < cuts.n and not has_rows(scan, cuts, rank):
        rank += 1
    return rank


cdef int score_packed_column(Scan* scan, const PackedCuts* cuts) except -1 nogil:
    cdef intp width = scan.width
    cdef bint has_missing = has_rows(scan, cuts, cuts.n)
    if has_missing:
        unpack_rank(scan, cuts, cuts.n, scan.spare)
    start_binned_column(scan, cuts.column, scan.spare if has_missing else NULL)
    scan.total[ROWS] = scan.total[WEIGHT]
    if not scan.plan.n_levels[cuts.column]:
        return try_missing_sides(scan, try_packed_cuts, cuts)
    cdef double* stats = <double*>reserve(&scan.scratch.unpacked, cuts.n * width * sizeof(double))
    for rank in range(cuts.n):
        unpack_rank(scan, cuts, rank, stats + rank * width)
    cdef Bins bins = Bins(stats, cuts.n, cuts.ranks, NULL)
    return search_binned_levels(scan, &bins)


cdef bint take_clear_cut(Scan* scan, const PackedCuts* columns, intp n, intp top, double bar) except -1 nogil:
    """A cut that alone reaches the bar needs no score, unless its true gain or sums are of further use."""
    cuts, value = &columns[top], scan.plan.table.codings[columns[top].column].value
    cdef int64_t first = INT64_MAX, last = 0, n_rivals = 0
    if scan.packing.is_exact or cuts.gains == NULL or scan.plan.max_leaves or bar < least_gain(scan):
        return False
    bar = max(bar, 0.0)
    for i in range(n):
        n_rivals += columns[i].peak >= bar
    for rank in range((cuts.n + 3) & -4):
        first = min(first, rank if cuts.gains[rank] >= bar else INT64_MAX)
        last = max(last, rank if cuts.gains[rank] >= bar else 0)
    cdef intp above = rank_above(scan, cuts, first)  # the ranks before it repeat the first's estimate
    if n_rivals > 1 or last >= above:
        return False
    start_binned_column(scan, cuts.column, NULL)
    unpack(scan.node, &scan.packing, cuts.lefts + first, cuts.room, scan.left)
    scan.bin = code_of_rank(&cuts.ranks, first)
    accept(scan, cuts.peak, CUT)
    scan.best.below = at_value(value[scan.bin])
    scan.best.above = at_value(value[code_of_rank(&cuts.ranks, above)])
    return True
