# A node's search by random cuts: one for each column, between its extremes.

cdef enum:
    MOST_KEPT_KEYS = 1 << 17  # over all of a node's columns; with more, the winner's are read again


cdef struct Beside:  # the ordinals of the values next to a threshold; floats would compile to branches
    int64_t below, above


cdef inline Beside close_in(Beside beside, double value, double threshold) noexcept nogil:
    cdef int64_t key = signed_ordinal(raw_bits(value))
    below, above = key if value <= threshold else INT64_MIN, key if value > threshold else INT64_MAX
    return Beside(max(beside.below, below), min(beside.above, above))


cdef inline double value_at(int64_t key) noexcept nogil:
    return from_bits(signed_ordinal(key)) + 0.0


# Each of these returns False if the column is constant in the node.

cdef inline bint cut_by_code(Scan* scan, Draws* draws, intp column, uint16_t* codes) except -1 nogil:
    node, coding = scan.node, &scan.plan.table.codings[column]
    cdef uint16_t missing_code = <uint16_t>(coding.n_bins - 1), low = missing_code, high = 0, top = 0
    gather_codes(&node.plan.table, column, node.rows.ids, node.rows.n, codes)
    for row in range(node.rows.n):
        low, top = min(low, codes[row]), max(top, codes[row])
        high = max(high, <uint16_t>(codes[row] & -<uint16_t>(codes[row] != missing_code)))
    if low == top:
        return False
    cdef double threshold = draw_threshold(node, column, coding.value[low], coding.value[high])
    cdef RandomCut cut = RandomCut(threshold if low < high else NAN, column, low, codes, NULL, NULL)
    cdef intp n = high - low
    while n > 1:
        cut.code += (n >> 1) * (coding.value[cut.code + (n >> 1)] <= threshold)
        n -= n >> 1
    add_draw(scan, draws, cut, <uint16_t>cut.code, high, top != high)
    return True


cdef inline bint cut_by_value(Scan* scan, Draws* draws, intp column, double* values) except -1 nogil:
    cdef const Node* node = scan.node
    cdef double low = INFINITY, high = -INFINITY
    cdef bint has_missing = False
    gather(&node.plan.table, column, node.rows.ids, node.rows.n, values)
    for value in values[:node.rows.n]:
        low, high, has_missing = min(low, value), max(high, value), has_missing | (value != value)
    if not (low < high or low == high and has_missing):
        return False
    cdef double threshold = draw_threshold(node, column, low, high) if low < high else NAN
    add_draw(scan, draws, RandomCut(threshold, column, -1, values, NULL, NULL), threshold, high, has_missing)
    return True


cdef inline void find_neighbours(Scan* scan, void* keys, bint has_keys) noexcept nogil:
    """The values on either side of the winning threshold."""
    node, best, codes = scan.node, &scan.best, <uint16_t*>keys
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
    cdef intp n = node.n_columns, size = node.rows.n * sizeof(double)
    cdef intp step = size if n * node.rows.n <= MOST_KEPT_KEYS else 0
    cdef char* keys = <char*>reserve(&scan.scratch.keys, size + n * step)
    cdef bint varies
    cdef Draws draws
    scan.space.gathered_for, scan.space.paths = NULL, scan.space.paths | RANDOM
    start_draws(scan, &draws)
    for i in range(n):
        column, varies = node.columns[i], True
        if node.plan.n_levels[column] and is_ranked(&node.plan.table, column):
            search_ranked_column(scan, column)
        elif node.plan.n_levels[column]:
            search_sorted_column(scan, column)
        elif is_ranked(&node.plan.table, column):
            varies = cut_by_code(scan, &draws, column, <uint16_t*>(keys + i * step))
        else:
            varies = cut_by_value(scan, &draws, column, <double*>(keys + i * step))
        node.columns[i] = column if varies else -1
        check_interrupts(scan.space, node.rows.n * node.plan.n_outputs)
    node.n_columns = close_up(node.columns, n)
    if draws.n:
        score_draws(scan, &draws)
    if scan.best.column >= 0 and not isnan(scan.best.drawn):
        find_neighbours(scan, draws.best_keys, step > 0)
