# The random cut of one column of numbers. It needs only the extremes, and then the sums on one side.

cdef enum:
    FEWEST_ROWS_BY_CODE = 48  # with fewer, finding the threshold's code costs more than codes save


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


cdef inline bint goes_by_code(const Node* node, intp column) noexcept nogil:
    return node.rows.n >= FEWEST_ROWS_BY_CODE and node.plan.table.codings[column].kind == RANKED


cdef inline intp last_code_up_to(const double* value, intp first, intp end, double threshold) noexcept nogil:
    cdef intp n = end - first
    while n > 1:
        first += (n >> 1) * (value[first + (n >> 1)] <= threshold)
        n -= n >> 1
    return first


cdef inline Word count_two_classes(
    const uint16_t* codes, const uint16_t* labels, intp n, uint16_t cut, uint16_t first
) noexcept nogil:
    """The rows of an even class and of the next, as two fields."""
    cdef uint16_t n_both = 0, n_second = 0, is_wanted
    for row in range(n):
        is_wanted = -<uint16_t>(codes[row] <= cut) & -<uint16_t>(<uint16_t>(labels[row] & 0xFFFE) == first)
        n_both, n_second = n_both - is_wanted, n_second + (labels[row] & is_wanted & 1)
    return (<Word>n_second << 16) + n_both - n_second


cdef inline const uint16_t* narrow_labels(Scan* scan) except NULL nogil:
    cdef const double* targets = scan.node.rows.targets
    cdef uint16_t* labels = <uint16_t*>reserve(&scan.space.scratch.random.labels, 2 * scan.node.rows.n)
    for row in range(scan.node.rows.n if not scan.has_labels else 0):
        labels[row] = <uint16_t><int32_t>targets[row]
    scan.has_labels = True
    return labels


cdef inline int count_up_to(
    Scan* scan, const uint16_t* codes, uint16_t last, Word* left, intp room
) except -1 nogil:
    """What `sum_up_to` finds for unweighted classes, in narrower vectors."""
    cdef const uint16_t* labels = narrow_labels(scan)
    cdef Word counts = 0
    for pair in range((scan.node.width - CLASSES + 1) >> 1):
        counts = count_two_classes(codes, labels, scan.node.rows.n, last, <uint16_t>(2 * pair))
        left[(pair >> 1) * room] = left[(pair >> 1) * room] + (counts << 32) if pair & 1 else counts
    if not scan.packing.class_bits:
        left[0] = (counts >> 16 << scan.packing.shift) + (counts >> 16) + <uint16_t>counts


cdef inline int sum_up_to(Scan* scan, const Key* keys, Key last, Word* left, intp room) except -1 nogil:
    cdef intp n = scan.node.rows.n
    if Key is uint16_t:
        if counts_rows(scan.node) and n < 1 << 16 and scan.packing.class_bits < 32:
            return count_up_to(scan, keys, last, left, room)
    cdef const Word* values = packing_of(scan).values
    for word in range(scan.packing.n_words):
        total = 0
        for row in range(n):
            total += values[word * n + row] & -<Word>(keys[row] <= last)
        left[word * room] = total


cdef inline int add_draw(Scan* scan, Draws* draws, RandomCut cut, bint has_missing) except -1 nogil:
    """Its left side is in the next place. With missing values, the known ones are two places further on.

    They then make three cuts, in the order in which ties are won.
    """
    cdef Word* left = draws.lefts + draws.n
    if has_missing and scan.packing.is_exact:
        packing_of(scan)  # for its total
    for word in range(scan.packing.n_words if has_missing else 0):
        left[1] = left[0] + scan.packing.total[word] - left[2]
        if isnan(cut.threshold):
            left[0] = left[1] = 0
        left += draws.room
    cut.missing_side = 1 if has_missing else MISSING
    draws.cuts[draws.n] = cut
    if has_missing:
        draws.cuts[draws.n + 1] = RandomCut(cut.threshold, cut.column, cut.code, 0, cut.keys)
        draws.cuts[draws.n + 2] = RandomCut(NAN, cut.column, -1, 1, NULL)
    draws.n += 3 if has_missing else 1


cdef int tally_side(Scan* scan, const Key* keys, Key cut, bint is_left, double* stats) except -1 nogil:
    cdef intp n = 0
    cdef Entry* entries = <Entry*>reserve(&scan.space.scratch.random.rows, scan.node.rows.n * sizeof(Entry))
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
    return try_known_against_missing(scan)


cdef inline bint sum_random_cut(
    Scan* scan, Draws* draws, RandomCut cut, const Key* keys, Key last_left, Key highest, bint has_missing
) except -1 nogil:
    if draws.lefts != NULL and not (has_missing and scan.node.plan.missing != LEARNED):
        sum_up_to(scan, keys, last_left, draws.lefts + draws.n, draws.room)
        if has_missing:
            sum_up_to(scan, keys, highest, draws.lefts + draws.n + 2, draws.room)
        add_draw(scan, draws, cut, has_missing)
        return True
    tally_side(scan, keys, last_left, True, scan.start)
    if has_missing:
        tally_side(scan, keys, highest, False, scan.spare)
    start_binned_column(scan, cut.column, scan.spare if has_missing else NULL)
    try_missing_sides(scan, try_random_cut, &cut)
    return True


cdef struct Extremes:  # of the known values
    double low, high
    bint has_missing


cdef inline Extremes gather_extremes(const Node* node, intp column, double* values) noexcept nogil:
    cdef const Table* table = &node.plan.table
    cdef const Coding* coding = &table.codings[column]
    cdef const int32_t* ids = node.rows.ids
    cdef const double* of_code = coding.value
    cdef Codes codes = codes_for(table, coding, node.rows.n)
    cdef intp low = coding.n_bins - 1, high = 0
    cdef Extremes extremes = Extremes(INFINITY, -INFINITY, False)
    if coding.kind == RANKED:
        for row in range(node.rows.n):
            code = code_of(codes, ids[row])
            values[row], low, high = of_code[code], min(low, code), max(high, code)
        if high < coding.n_bins - 1:
            return Extremes(of_code[low], of_code[high], False)
    else:
        gather(table, column, ids, node.rows.n, values)
    for row in range(node.rows.n):
        extremes.low, extremes.high = min(extremes.low, values[row]), max(extremes.high, values[row])
        extremes.has_missing |= values[row] != values[row]
    return extremes


cdef inline RandomCut cut_between(
    const Node* node, intp column, intp low, intp high, void* keys
) noexcept nogil:
    """Two codes."""
    cdef const double* value = node.plan.table.codings[column].value
    cdef double threshold = draw_threshold(node, column, value[low], value[high]) if low < high else NAN
    return RandomCut(threshold, column, last_code_up_to(value, low, high, threshold), MISSING, keys)


# Each of these returns False if the column is constant in the node.

cdef inline bint cut_by_code(Scan* scan, Draws* draws, intp column, uint16_t* codes) except -1 nogil:
    cdef const Node* node = scan.node
    cdef uint16_t missing_code = <uint16_t>(node.plan.table.codings[column].n_bins - 1)
    cdef uint16_t low = missing_code, high = 0, top = 0
    gather_codes(&node.plan.table, column, node.rows.ids, node.rows.n, codes)
    for row in range(node.rows.n):
        low, top = min(low, codes[row]), max(top, codes[row])
        high = max(high, <uint16_t>(codes[row] & -<uint16_t>(codes[row] != missing_code)))
    if low == top:
        return False
    cdef RandomCut cut = cut_between(node, column, low, high, codes)
    return sum_random_cut(scan, draws, cut, codes, <uint16_t>cut.code, high, top != high)


cdef inline bint cut_by_value(Scan* scan, Draws* draws, intp column, double* values) except -1 nogil:
    cdef Extremes own = gather_extremes(scan.node, column, values)
    if own.low > own.high or own.low == own.high and not own.has_missing:
        return False
    cdef double threshold = (
        draw_threshold(scan.node, column, own.low, own.high) if own.low < own.high else NAN
    )
    cdef RandomCut cut = RandomCut(threshold, column, -1, MISSING, values)
    return sum_random_cut(scan, draws, cut, values, threshold, own.high, own.has_missing)


cdef inline intp first_to_reach(const Word* sums, intp n, Word mask, Word weight) noexcept nogil:
    cdef intp first = 0
    while n > 1:
        first += (n >> 1) * (sums[first + (n >> 1) - 1] & mask < weight)
        n -= n >> 1
    return first


cdef inline bint cut_by_sums(Scan* scan, Draws* draws, intp column, const Word* sums) except -1 nogil:
    """From the column's packed sums, which are one word each."""
    cdef intp n = scan.node.plan.table.codings[column].n_bins
    cdef Word mask = ~0ULL if scan.packing.class_bits else (1ULL << scan.packing.shift) - 1
    if n < 2 or not sums[n - 2] & mask:
        return False
    cdef intp low = first_to_reach(sums, n, mask, 1)
    cdef intp high = first_to_reach(sums, n, mask, sums[n - 2] & mask)
    cdef bint has_missing = sums[n - 1] != sums[n - 2]
    if low == high and not has_missing:
        return False
    cdef RandomCut cut = cut_between(scan.node, column, low, high, NULL)
    draws.lefts[draws.n], draws.lefts[draws.n + 2] = sums[cut.code], sums[high]
    add_draw(scan, draws, cut, has_missing)
    return True


cdef inline bint draw_cut(Scan* scan, Draws* draws, intp column, void* keys) except -1 nogil:
    check_interrupts(scan.space, scan.node.rows.n * scan.node.plan.n_outputs)
    if goes_by_code(scan.node, column):
        return cut_by_code(scan, draws, column, <uint16_t*>keys)
    return cut_by_value(scan, draws, column, <double*>keys)


cdef inline int cut_by_list(Scan* scan, Draws* draws, const Ordering* ordering) except -1 nogil:
    """Of a sparse column. The zeros' side takes what the entries leave of the total."""
    cdef const Node* node = scan.node
    cdef const Packing* packing = packing_of(scan)
    cdef const Entry* entries = ordering.entries
    cdef const double* value = (
        node.plan.table.sparse.sorted_values + node.plan.table.sparse.start[ordering.column]
    )
    cdef intp n = ordering.n_known
    cdef double low = value[key_of(entries[0]) >> 1] if n else 0
    cdef double high = value[key_of(entries[n - 1]) >> 1] if n else 0
    if ordering.n_zeros:
        low, high = min(low, 0.0), max(high, 0.0)
    cdef double threshold = draw_threshold(node, ordering.column, low, high) if low < high else NAN
    for word in range(packing.n_words):
        values, below, above, known = packing.values + word * node.rows.n, 0, 0, packing.total[word]
        for i in range(n):
            below += values[row_of(entries[i])] & -<Word>(value[key_of(entries[i]) >> 1] <= threshold)
            above += values[row_of(entries[i])] & -<Word>(not value[key_of(entries[i]) >> 1] <= threshold)
        for i in range(n, n + ordering.n_missing):
            known -= values[row_of(entries[i])]
        draws.lefts[word * draws.room + draws.n] = known - above if threshold >= 0 else below
        draws.lefts[word * draws.room + draws.n + 2] = known
    check_interrupts(scan.space, (n + 8) * packing.n_words)
    return add_draw(
        scan, draws, RandomCut(threshold, ordering.column, -1, MISSING, NULL), ordering.n_missing > 0
    )


cdef inline void find_values_beside(
    const double* values, intp n, double threshold, double* below, double* above
) noexcept nogil:
    cdef int64_t highest = INT64_MIN, least = INT64_MAX
    for row in range(n):  # by bits, since the compiler would make branches of floats
        key = signed_ordinal(raw_bits(values[row]))
        highest = max(highest, key if values[row] <= threshold else INT64_MIN)
        least = min(least, key if values[row] > threshold else INT64_MAX)
    below[0], above[0] = from_bits(signed_ordinal(highest)) + 0.0, from_bits(signed_ordinal(least)) + 0.0
