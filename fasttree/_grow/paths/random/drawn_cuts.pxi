# The random cut of one dense column of numbers. It needs only the extremes, and then the sums on one side.

cdef enum:
    FEWEST_ROWS_BY_CODE = 48  # with fewer, finding the threshold's code costs more than codes save


ctypedef fused Key:  # a row's code or its value. Either way, a missing one is not at most any known one
    uint16_t
    double


cdef struct RandomCut:
    double threshold  # NaN if the known values are all equal
    Py_ssize_t column
    Py_ssize_t code  # the last on its left, if it goes by code
    Word* left  # the packed sums of its known rows, `room` apart; NULL has it scored at once
    Py_ssize_t room
    void* keys  # room for its rows' codes or values
    const Word* sums  # its column's packed sums, which then take the place of those; or NULL


cdef enum Outcome:
    IS_CONSTANT, IS_SCORED, IS_PACKED


cdef inline bint goes_by_code(const Node* node, Py_ssize_t column) noexcept nogil:
    return node.rows.n >= FEWEST_ROWS_BY_CODE and node.plan.table.codings[column].kind == RANKED


cdef inline Py_ssize_t last_code_up_to(
    const double* value, Py_ssize_t first, Py_ssize_t end, double threshold
) noexcept nogil:
    cdef Py_ssize_t n = end - first
    while n > 1:
        first += (n >> 1) * (value[first + (n >> 1)] <= threshold)
        n -= n >> 1
    return first


cdef inline Word sum_up_to(
    const Key* keys, Py_ssize_t n, Key cut, Packing packing, Py_ssize_t word
) noexcept nogil:
    cdef Word total = 0
    cdef uint8_t own = <uint8_t>word
    cdef Py_ssize_t row
    if packing.n_words == 1:
        for row in range(n):
            total += packing.values[row] & -<Word>(keys[row] <= cut)
    else:
        for row in range(n):
            total += packing.values[row] & -<Word>((keys[row] <= cut) & (packing.words[row] == own))
    return total


cdef inline Word count_two_classes(
    const uint16_t* codes, const uint16_t* labels, Py_ssize_t n, uint16_t cut, uint16_t first
) noexcept nogil:
    """The rows of an even class and of the next, as two fields."""
    cdef uint16_t n_both = 0, n_second = 0, is_wanted
    cdef Py_ssize_t row
    for row in range(n):
        is_wanted = -<uint16_t>(codes[row] <= cut) & -<uint16_t>(<uint16_t>(labels[row] & 0xFFFE) == first)
        n_both, n_second = n_both - is_wanted, n_second + (labels[row] & is_wanted & 1)
    return (<Word>n_second << CLASS_BITS) + n_both - n_second


cdef inline const uint16_t* narrow_labels(Scan* scan) except NULL nogil:
    cdef const double* targets = scan.node.rows.targets
    cdef uint16_t* labels = <uint16_t*>reserve(&scan.space.scratch.drawn_labels, 2 * scan.node.rows.n)
    cdef Py_ssize_t row
    for row in range(scan.node.rows.n if not scan.has_labels else 0):
        labels[row] = <uint16_t><int32_t>targets[row]
    scan.has_labels = True
    return labels


cdef int count_up_to(Scan* scan, const RandomCut* cut, const uint16_t* codes, uint16_t last) except -1 nogil:
    """What `sum_up_to` finds for unweighted classes, in narrower vectors."""
    cdef const uint16_t* labels = narrow_labels(scan)
    cdef Py_ssize_t pair
    cdef Word counts = 0
    for pair in range((scan.node.width - CLASSES + 1) >> 1):
        counts = count_two_classes(codes, labels, scan.node.rows.n, last, <uint16_t>(2 * pair))
        cut.left[(pair >> 1) * cut.room] |= counts << 2 * CLASS_BITS * (pair & 1)
    if scan.node.width == 4:
        cut.left[0] = (counts >> CLASS_BITS << COUNT_SHIFT) + (counts >> CLASS_BITS) + <uint16_t>counts
    return IS_PACKED


cdef int tally_side(Scan* scan, const Key* keys, Key cut, bint is_left, double* stats) except -1 nogil:
    cdef Py_ssize_t n = 0, row
    cdef Entry* entries = <Entry*>reserve(&scan.space.scratch.drawn_rows, scan.node.rows.n * sizeof(Entry))
    for row in range(scan.node.rows.n):
        entries[n] = row
        n += (keys[row] <= cut) == is_left
    clear(stats, scan.node.width)
    tally(scan.node, stats, entries, n, scan.lost)
    return 0


cdef inline int try_random_cut(Scan* scan, const void* argument) except -1 nogil:
    """The known rows on the left are in `scan.start`."""
    cdef const RandomCut* cut = <const RandomCut*>argument
    if not isnan(cut.threshold):
        combine(scan.left, scan.start, scan.missing_side == 0, scan.missing, scan.node.width)
        scan.drawn, scan.bin = cut.threshold, cut.code
        try_cut(scan, at_value(NAN), at_value(NAN))
    return try_known_against_missing(scan)


cdef inline int sum_random_cut(
    Scan* scan, const RandomCut* cut, const Key* keys, Key last_left, Key highest, bint has_missing
) except -1 nogil:
    cdef Py_ssize_t word
    if cut.left != NULL and not has_missing:
        if Key is uint16_t:
            if counts_rows(scan.node) and scan.node.rows.n < 1 << CLASS_BITS:
                return count_up_to(scan, cut, keys, last_left)
        packing_of(scan)
        for word in range(scan.packing.n_words):
            cut.left[word * cut.room] = sum_up_to(keys, scan.node.rows.n, last_left, scan.packing, word)
        return IS_PACKED
    tally_side(scan, keys, last_left, True, scan.start)
    if has_missing:
        tally_side(scan, keys, highest, False, scan.spare)
    start_binned_column(scan, cut.column, scan.spare if has_missing else NULL)
    try_missing_sides(scan, try_random_cut, cut)
    return IS_SCORED


cdef inline int cut_by_code(Scan* scan, RandomCut* cut, uint16_t* codes) except -1 nogil:
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[cut.column]
    cdef uint16_t missing_code = <uint16_t>(coding.n_bins - 1), low = missing_code, high = 0, top = 0
    cdef Py_ssize_t row
    gather_codes(&node.plan.table, cut.column, node.rows.ids, node.rows.n, codes)
    for row in range(node.rows.n):
        low, top = min(low, codes[row]), max(top, codes[row])
        high = max(high, <uint16_t>(codes[row] & -<uint16_t>(codes[row] != missing_code)))
    if low == top:
        return IS_CONSTANT
    if low < high:
        cut.threshold = draw_threshold(node, cut.column, coding.value[low], coding.value[high])
    cut.code = last_code_up_to(coding.value, low, high, cut.threshold)
    return sum_random_cut(scan, cut, codes, <uint16_t>cut.code, high, top != high)


cdef struct Extremes:  # of the known values
    double low, high
    bint has_missing


cdef inline Extremes gather_extremes(const Node* node, Py_ssize_t column, double* values) noexcept nogil:
    cdef const Table* table = &node.plan.table
    cdef const Coding* coding = &table.codings[column]
    cdef const int32_t* ids = node.rows.ids
    cdef const double* of_code = coding.value
    cdef Codes codes = codes_for(table, coding, node.rows.n)
    cdef Py_ssize_t low = coding.n_bins - 1, high = 0, code, row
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


cdef inline int cut_by_value(Scan* scan, RandomCut* cut, double* values) except -1 nogil:
    cdef Extremes extremes = gather_extremes(scan.node, cut.column, values)
    cut.code = -1
    if extremes.low < extremes.high:
        cut.threshold = draw_threshold(scan.node, cut.column, extremes.low, extremes.high)
    elif extremes.low > extremes.high or not extremes.has_missing:
        return IS_CONSTANT
    return sum_random_cut(scan, cut, values, cut.threshold, extremes.high, extremes.has_missing)


cdef inline Py_ssize_t first_to_reach(const Word* sums, Py_ssize_t n, Word weight) noexcept nogil:
    """The first code whose packed sum of a scalar has so much weight."""
    cdef Py_ssize_t first = 0
    while n > 1:
        first += (n >> 1) * (sums[first + (n >> 1) - 1] % (1 << COUNT_SHIFT) < weight)
        n -= n >> 1
    return first


cdef inline int cut_by_sums(Scan* scan, RandomCut* cut) noexcept nogil:
    cdef const Coding* coding = &scan.node.plan.table.codings[cut.column]
    cdef Py_ssize_t low = first_to_reach(cut.sums, coding.n_bins, 1)
    cdef Py_ssize_t high = first_to_reach(cut.sums, coding.n_bins, <Word><int64_t>scan.node.stats[WEIGHT])
    if low == high:
        return IS_CONSTANT
    cut.threshold = draw_threshold(scan.node, cut.column, coding.value[low], coding.value[high])
    cut.code = last_code_up_to(coding.value, low, high, cut.threshold)
    cut.left[0] = cut.sums[cut.code]
    return IS_PACKED


cdef inline int draw_cut(Scan* scan, RandomCut* cut) except -1 nogil:
    """Return its `Outcome`."""
    if cut.sums != NULL:
        return cut_by_sums(scan, cut)
    check_interrupts(scan.space, scan.node.rows.n * scan.node.plan.n_outputs)
    if goes_by_code(scan.node, cut.column):
        return cut_by_code(scan, cut, <uint16_t*>cut.keys)
    return cut_by_value(scan, cut, <double*>cut.keys)


cdef inline void find_values_beside(
    const double* values, Py_ssize_t n, double threshold, double* below, double* above
) noexcept nogil:
    cdef int64_t highest = INT64_MIN, least = INT64_MAX, key
    cdef Py_ssize_t row
    for row in range(n):  # by bits, since the compiler would make branches of floats
        key = signed_ordinal(raw_bits(values[row]))
        highest = max(highest, key if values[row] <= threshold else INT64_MIN)
        least = min(least, key if values[row] > threshold else INT64_MAX)
    below[0], above[0] = from_bits(signed_ordinal(highest)) + 0.0, from_bits(signed_ordinal(least)) + 0.0
