# The random cuts of a small node. Where no columns are drawn, their values lie in a block, by row, so that
# many columns make one vector.

cdef enum:
    STRIP = 32  # columns; the block is (strips, rows, columns)


cdef intp fill_block(Subtree* tree, int32_t* columns, intp n) except -1 nogil:
    """Read the numbers among some columns, for the top node. Keep the categories, and return how many."""
    cdef const Node* node = tree.scan.node
    cdef Scratch* scratch = &tree.scan.space.scratch
    cdef size_t size = (node.plan.n_columns + STRIP) * SET_ROWS * sizeof(double)
    cdef double* block = <double*>lasting(&scratch.small.block, size)
    cdef int32_t* numbers = <int32_t*>reserve(&scratch.small.numbers, n * sizeof(int32_t))
    cdef intp n_numbers = 0, n_others = 0
    cdef double values[SET_ROWS]
    cdef bint has_missing = False
    for i in range(n):
        if node.plan.n_levels[columns[i]]:
            columns[n_others], n_others = columns[i], n_others + 1
            continue
        gather(&node.plan.table, columns[i], node.rows.ids, node.rows.n, values)
        own = block + n_numbers // STRIP * STRIP * SET_ROWS + n_numbers % STRIP
        for row in range(node.rows.n):
            own[lowest_bit(tree.bits[row]) * STRIP] = values[row]
            has_missing |= values[row] != values[row]
        numbers[n_numbers], n_numbers = columns[i], n_numbers + 1
    tree.block, tree.numbers, tree.n_numbers, tree.has_missing = block, numbers, n_numbers, has_missing
    check_interrupts(tree.scan.space, n * node.rows.n)
    return n_others


cdef inline void list_random_cut(
    const Subtree* tree, intp column, bint varies, RowSet left, RowSet missing, CutList* cuts
) noexcept nogil:
    """Its place is 0, or 1 with the missing values on the left, or 2 with them alone on the right."""
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.lefts.data
    cdef int64_t* tags = <int64_t*>tree.scan.space.scratch.small.tags.data
    cdef int64_t tag = make_tag(tree.scan.node.plan, column, 0)
    cdef intp end = cuts.end
    lefts[end], tags[end] = left, tag
    end += varies
    if missing:
        lefts[end], tags[end] = left | missing, tag + 1
        end += varies
        lefts[end], tags[end] = tree.rows ^ missing, tag + 2
        end += missing != tree.rows
    cuts.end = end


cdef inline void list_strip(const Subtree* tree, intp first, intp n, CutList* cuts) noexcept nogil:
    cdef double low[STRIP]
    cdef double high[STRIP]
    cdef double cut[STRIP + 4]
    cdef RowSet left[STRIP]
    cdef RowSet missing[STRIP]
    cdef RowSet rest = tree.rows & tree.firsts
    cdef intp width = (n + 3) & -4
    cdef const double* block = tree.block + first * SET_ROWS
    cdef CutList own = cuts[0]
    for i in range(n):  # well before they are read as vectors
        cut[i] = as_fraction(scramble(~tree.scan.node.seed, tree.numbers[first + i]))
    cut[n] = cut[n + 1] = cut[n + 2] = 0
    for i in range(width):
        low[i], high[i] = INFINITY, -INFINITY
    while rest:
        values, rest = block + lowest_bit(rest) * STRIP, rest & (rest - 1)
        for i in range(width):
            low[i] = values[i] if values[i] < low[i] else low[i]
            high[i] = values[i] if values[i] > high[i] else high[i]
    for i in range(width):
        cut[i], left[i], missing[i] = threshold_at(cut[i], low[i], high[i]), 0, 0
    rest = tree.rows & tree.firsts
    while rest:
        values, bits = block + lowest_bit(rest) * STRIP, tree.copies[lowest_bit(rest)]
        rest &= rest - 1
        for i in range(width):
            left[i] |= bits & -<RowSet>(values[i] <= cut[i])
        for i in range(width if tree.has_missing else 0):
            missing[i] |= bits & -<RowSet>(values[i] != values[i])
    for i in range(n):
        list_random_cut(tree, tree.numbers[first + i], low[i] < high[i], left[i], missing[i], &own)
    cuts.end = own.end


cdef inline int list_block(const Subtree* tree, CutList* cuts) except -1 nogil:
    cdef intp first = 0
    make_room_for_cuts(tree.scan.space, 3 * tree.n_numbers)
    while first < tree.n_numbers:
        list_strip(tree, first, min(tree.n_numbers - first, STRIP), cuts)
        first += STRIP


cdef inline int add_random_cut(Subtree* tree, intp column, CutList* cuts) except -1 nogil:
    """Of a drawn column. Return its `Outcome`."""
    cdef const Node* node = tree.scan.node
    cdef double values[SET_ROWS]
    cdef RowSet left = 0, missing = 0
    if node.plan.n_levels[column]:
        return NEEDS_SEARCH
    cdef Extremes extremes = gather_extremes(node, column, values)
    if extremes.low >= extremes.high and not extremes.has_missing:
        return IS_CONSTANT
    cdef double threshold = draw_threshold(node, column, extremes.low, extremes.high)
    for row in range(node.rows.n):
        left |= tree.bits[row] & -<RowSet>(values[row] <= threshold)
    for row in range(node.rows.n if extremes.has_missing else 0):
        missing |= tree.bits[row] & -<RowSet>(values[row] != values[row])
    list_random_cut(tree, column, extremes.low < extremes.high, left, missing, cuts)
    return IS_LISTED


cdef inline void make_random_cut(Subtree* tree, const SmallCut* cut, Test* test) noexcept nogil:
    cdef Node* node = tree.scan.node
    cdef double values[SET_ROWS]
    need_rows(tree)
    cdef Extremes extremes = gather_extremes(node, cut.column, values)
    node.split.missing_side = cut.place != 1 if extremes.has_missing else MISSING
    test[0] = Test(INFINITY, INFINITY, INFINITY, 1, NULL, 0, <int32_t>cut.column, CUT, False)
    if cut.place != 2:
        test.threshold = draw_threshold(node, cut.column, extremes.low, extremes.high)
        find_values_beside(values, node.rows.n, test.threshold, &test.below, &test.above)
