# The random cut of one column of numbers. It needs only the extremes, and then the sums on one side.
#
# Several sides are summed in one pass. A row's *cell* has a bit for each, and the rows are summed by cell.

cdef enum:
    TURN_BITS = 2  # rows take turns in these, so that few wait for the one before
    MOST_CELL_BITS = 9


ctypedef fused Key:  # a row's code or its value. Either way, a missing one is not at most any known one
    uint16_t
    double


cdef struct RandomCut:
    double threshold  # NaN if it parts the known values from the missing ones
    intp column
    intp code  # the last on its left, if it goes by code
    int missing_side
    void* keys  # its rows' codes or values, or NULL


cdef struct Draws:  # the cuts that wait for their estimates
    RandomCut* cuts
    Word* lefts  # (words, room); NULL has each cut scored at once
    intp n, room
    bint counts  # then each row's cell is its class
    uint16_t* cells
    int n_bits
    intp places[MOST_CELL_BITS]  # among the lefts, of the side that each bit stands for


cdef int sum_cells(Scan* scan, Draws* draws) except -1 nogil:
    cdef const Packing* packing = packing_of(scan)
    cdef intp n_cells = 1 << draws.n_bits
    cdef Word* sums = <Word*>zeroed(&scan.space.scratch.random.cell_sums, n_cells * packing.n_words * 8)
    sum_by_place(packing, draws.cells, scan.node.rows.n, sums, n_cells)
    for word in range(packing.n_words):
        for bit in reversed(range(TURN_BITS, draws.n_bits)):  # the upper half has it, and is folded down
            total = <Word>0
            for i in range(<intp>1 << bit):
                total += sums[(1 << bit) + i]
                sums[i] += sums[(1 << bit) + i]
            draws.lefts[word * draws.room + draws.places[bit]] = total
        sums += n_cells
    draws.n_bits = TURN_BITS


cdef inline void count_side(Scan* scan, Draws* draws, const Key* keys, Key last, intp place) noexcept nogil:
    """Unweighted classes are faster counted in vectors, two at a time."""
    cdef const uint16_t* labels = draws.cells
    cdef const Packing* packing = &scan.packing
    cdef uint16_t n_both, n_second, first, is_wanted
    for pair in range((scan.node.width - CLASSES + 1) >> 1):
        n_both, n_second, first = 0, 0, <uint16_t>(2 * pair)
        for row in range(scan.node.rows.n):
            is_wanted = -<uint16_t>(keys[row] <= last) & -<uint16_t>(<uint16_t>(labels[row] & -2) == first)
            n_both, n_second = n_both - is_wanted, n_second + (labels[row] & is_wanted & 1)
        word = draws.lefts + (pair >> 1) * draws.room + place
        counts = (<Word>n_second << packing.shift) + n_both - (n_second if packing.class_bits else 0)
        word[0] = word[0] + (counts << 32) if pair & 1 else counts


cdef inline int queue_side(Scan* scan, Draws* draws, const Key* keys, Key last, intp place) except -1 nogil:
    cdef uint16_t* cells = draws.cells
    cdef uint16_t bit = 1 << draws.n_bits
    if draws.counts:
        count_side(scan, draws, keys, last, place)
        return 0
    for row in range(scan.node.rows.n):
        cells[row] = cells[row] & bit - 1 | bit & -<uint16_t>(keys[row] <= last)
    draws.places[draws.n_bits], draws.n_bits = place, draws.n_bits + 1
    if draws.n_bits == MOST_CELL_BITS or 4 * bit > scan.node.rows.n:
        sum_cells(scan, draws)


cdef inline void add_draw(Draws* draws, RandomCut cut, bint has_missing) noexcept nogil:
    """Its left side is in the next place. With missing values, the known ones are two places further on.

    They then make three cuts, in the order in which ties are won.
    """
    draws.cuts[draws.n] = cut
    if has_missing:
        draws.cuts[draws.n].missing_side = 1
        draws.cuts[draws.n + 1] = RandomCut(cut.threshold, cut.column, cut.code, 0, cut.keys)
        draws.cuts[draws.n + 2] = RandomCut(NAN, cut.column, -1, 1, NULL)
    draws.n += 3 if has_missing else 1


cdef int tally_side(Scan* scan, const Key* keys, Key cut, bint is_left, double* stats) except -1 nogil:
    cdef Entry* entries = <Entry*>reserve(&scan.space.scratch.random.rows, scan.node.rows.n * sizeof(Entry))
    cdef intp n = 0
    for row in range(scan.node.rows.n):
        entries[n] = row
        n += (keys[row] <= cut) == is_left
    clear(stats, scan.node.width)
    tally(scan.node, stats, entries, n, scan.lost)


cdef inline int try_random_cut(Scan* scan, const void* argument) except -1 nogil:
    """The known rows on the left are in `scan.start`."""
    cdef const RandomCut* cut = <const RandomCut*>argument
    if not isnan(cut.threshold):
        combine(scan.left, scan.start, scan.missing_side == 0, scan.missing, scan.node.width)
        scan.drawn, scan.bin = cut.threshold, cut.code
        try_cut(scan, at_value(NAN), at_value(NAN))
    try_known_against_missing(scan)


cdef inline int sum_random_cut(
    Scan* scan, Draws* draws, RandomCut cut, const Key* keys, Key last_left, Key highest, bint has_missing
) except -1 nogil:
    if draws != NULL and not (has_missing and scan.node.plan.missing != LEARNED):
        queue_side(scan, draws, keys, last_left, draws.n)
        if has_missing:
            queue_side(scan, draws, keys, highest, draws.n + 2)
        add_draw(draws, cut, has_missing)
    else:
        tally_side(scan, keys, last_left, True, scan.start)
        if has_missing:
            tally_side(scan, keys, highest, False, scan.spare)
        start_binned_column(scan, cut.column, scan.spare if has_missing else NULL)
        try_missing_sides(scan, try_random_cut, &cut)


cdef inline RandomCut cut_between(const Node* node, intp column, double low, double high) noexcept nogil:
    cdef double threshold = draw_threshold(node, column, low, high) if low < high else NAN
    return RandomCut(threshold, column, -1, MISSING, NULL)


cdef inline RandomCut cut_between_codes(const Node* node, intp column, intp low, intp high) noexcept nogil:
    cdef const double* value = node.plan.table.codings[column].value
    cdef RandomCut cut = cut_between(node, column, value[low], value[high])
    cdef intp n = high - low
    while n > 1:
        low += (n >> 1) * (value[low + (n >> 1)] <= cut.threshold)
        n -= n >> 1
    cut.code = low
    return cut


# Each of these returns False if the column is constant in the node. Without `draws`, the cut is scored.

cdef inline bint cut_by_code(Scan* scan, Draws* draws, intp column, uint16_t* codes) except -1 nogil:
    cdef const Node* node = scan.node
    cdef uint16_t missing_code = <uint16_t>(node.plan.table.codings[column].n_bins - 1)
    cdef uint16_t low = missing_code, high = 0, top = 0
    gather_codes(&node.plan.table, column, node.rows.ids, node.rows.n, codes)
    for row in range(node.rows.n):
        low, top = min(low, codes[row]), max(top, codes[row])
        high = max(high, <uint16_t>(codes[row] & -<uint16_t>(codes[row] != missing_code)))
    if low < top:
        cut = cut_between_codes(node, column, low, high)
        cut.keys = codes
        sum_random_cut(scan, draws, cut, codes, <uint16_t>cut.code, high, top != high)
    return low < top


cdef inline bint cut_by_value(Scan* scan, Draws* draws, intp column, double* values) except -1 nogil:
    cdef const Node* node = scan.node
    cdef double low = INFINITY, high = -INFINITY
    cdef bint has_missing = False
    gather(&node.plan.table, column, node.rows.ids, node.rows.n, values)
    for value in values[:node.rows.n]:
        low, high, has_missing = min(low, value), max(high, value), has_missing | (value != value)
    if not (low < high or low == high and has_missing):
        return False
    cdef RandomCut cut = cut_between(node, column, low, high)
    cut.keys = values
    sum_random_cut(scan, draws, cut, values, cut.threshold, high, has_missing)
    return True


cdef inline bint draw_cut(Scan* scan, Draws* draws, intp column, void* keys) except -1 nogil:
    check_interrupts(scan.space, scan.node.rows.n * scan.node.plan.n_outputs)
    if is_ranked(&scan.node.plan.table, column):
        return cut_by_code(scan, draws, column, <uint16_t*>keys)
    return cut_by_value(scan, draws, column, <double*>keys)


cdef inline intp first_to_reach(const Word* sums, intp n, Word mask, Word weight) noexcept nogil:
    cdef intp first = 0
    while n > 1:
        first += (n >> 1) * (sums[first + (n >> 1) - 1] & mask < weight)
        n -= n >> 1
    return first


cdef inline bint cut_by_sums(Scan* scan, Draws* draws, intp column, const Word* sums) noexcept nogil:
    """From the column's packed sums, which are one word each."""
    cdef intp n = scan.node.plan.table.codings[column].n_bins
    cdef Word mask = ~0ULL if scan.packing.class_bits else (1ULL << scan.packing.shift) - 1
    if n < 2 or not sums[n - 2] & mask:
        return False
    cdef intp low = first_to_reach(sums, n, mask, 1), high = first_to_reach(sums, n, mask, sums[n - 2] & mask)
    cdef bint has_missing = sums[n - 1] != sums[n - 2]
    if low < high or has_missing:
        cut = cut_between_codes(scan.node, column, low, high)
        draws.lefts[draws.n], draws.lefts[draws.n + 2] = sums[cut.code], sums[high]
        add_draw(draws, cut, has_missing)
    return low < high or has_missing


cdef inline int cut_by_list(Scan* scan, Draws* draws, const Ordering* ordering) except -1 nogil:
    """Of a sparse column. The zeros' side takes what the entries leave of the total."""
    cdef const Sparse* sparse = &scan.node.plan.table.sparse
    cdef const double* value = sparse.sorted_values + sparse.start[ordering.column]
    cdef const Entry* entries = ordering.entries
    cdef intp n = ordering.n_known
    cdef double low = value[key_of(entries[0]) >> 1] if n else 0
    cdef double high = value[key_of(entries[n - 1]) >> 1] if n else 0
    cdef Word below, above
    if ordering.n_zeros:
        low, high = min(low, 0.0), max(high, 0.0)
    cdef RandomCut cut = cut_between(scan.node, ordering.column, low, high)
    for word in range(scan.packing.n_words):
        values, known = scan.packing.values + word * scan.node.rows.n, scan.packing.total[word]
        below = above = 0
        for i in range(n):
            is_below = -<Word>(value[key_of(entries[i]) >> 1] <= cut.threshold)
            below += values[row_of(entries[i])] & is_below
            above += values[row_of(entries[i])] & ~is_below
        for i in range(n, n + ordering.n_missing):
            known -= values[row_of(entries[i])]
        draws.lefts[word * draws.room + draws.n] = known - above if cut.threshold >= 0 else below
        draws.lefts[word * draws.room + draws.n + 2] = known
    add_draw(draws, cut, ordering.n_missing > 0)
    check_interrupts(scan.space, (n + 8) * scan.packing.n_words)
