# The random cuts of a small node. Its columns' values lie side by side, so that several make one vector.
#
# A cut's place is its column's among those, times 4, plus its way: 0 with any missing values on the right,
# 1 with them on the left, or 2 with them alone on the right.

cdef enum:
    STRIP = 8  # columns


cdef struct Strip:
    double values[SET_ROWS][STRIP]  # by the first bit of each row
    double thresholds[STRIP]
    int64_t columns[STRIP]


cdef inline int add_to_strips(Subtree* tree, intp column) except -1 nogil:
    """Read a column for the node in hand, and for those below unless they draw their own."""
    plan, strip = tree.scan.plan, &tree.strips[<size_t>tree.n_numbers // STRIP]
    cdef intp lane = <size_t>tree.n_numbers % STRIP
    cdef Coding coding = plan.table.codings[column]
    cdef ColumnView view = plan.table.views[column]
    cdef RowSet rest = tree.rows & tree.firsts
    if plan.n_levels[column]:
        return NEEDS_SEARCH
    while rest:
        member, rest = lowest_bit(rest), rest & (rest - 1)
        row, lanes = tree.ids[member], &strip.values[member][0]
        lanes[lane] = coding.value[code_of(coding.by_row, row)] if coding.kind == RANKED else cell(&view, row)
    strip.columns[lane], tree.n_numbers = column, tree.n_numbers + 1
    return IS_LISTED


cdef inline void list_strip(const Subtree* tree, intp first, intp n, CutList* cuts) noexcept nogil:
    node, strip = tree.scan.node, &tree.strips[<size_t>first // STRIP]
    cdef double[STRIP] low, high
    cdef RowSet[STRIP] left, missing
    cdef RowSet rest = tree.rows & tree.firsts
    cdef intp width = (n + 3) & 12, end = cuts.end  # one vector or two
    cdef bint varies
    for i in range(n):  # well before they are read as vectors
        strip.thresholds[i] = as_fraction(scramble(~node.seed, strip.columns[i]))
    for i in range(STRIP):
        low[i], high[i], left[i], missing[i] = INFINITY, -INFINITY, 0, 0
    while rest:
        values, rest = &strip.values[lowest_bit(rest)][0], rest & (rest - 1)
        for i in range(width):
            low[i] = values[i] if values[i] < low[i] else low[i]
            high[i] = values[i] if values[i] > high[i] else high[i]
    for i in range(width):
        strip.thresholds[i] = threshold_at(strip.thresholds[i], low[i], high[i])
    rest = tree.rows & tree.firsts
    while rest:
        values, bits = &strip.values[lowest_bit(rest)][0], tree.copies[lowest_bit(rest)]
        rest &= rest - 1
        for i in range(width):
            left[i] |= bits & -<RowSet>(values[i] <= strip.thresholds[i])
            missing[i] |= bits & -<RowSet>(values[i] != values[i])
    for i in range(n):
        tag, varies = make_tag(node.plan, strip.columns[i], 4 * (first + i)), low[i] < high[i]
        tree.lefts[end], tree.tags[end], end = left[i], tag, end + varies
        if missing[i]:
            tree.lefts[end], tree.tags[end], end = left[i] | missing[i], tag + 1, end + varies
            tree.lefts[end], tree.tags[end] = tree.rows ^ missing[i], tag + 2
            end += missing[i] != tree.rows
        else:
            node.constant_columns |= column_bit(strip.columns[i]) * (not varies)
    cuts.end = end


cdef inline int list_random_cuts(Subtree* tree, CutList* cuts) except -1 nogil:
    make_room_for_cuts(tree, 3 * tree.n_numbers)
    for strip in range((tree.n_numbers + STRIP - 1) // STRIP):
        list_strip(tree, strip * STRIP, min(tree.n_numbers - strip * STRIP, STRIP), cuts)


cdef inline void make_random_cut(Subtree* tree, const SmallCut* cut, Test* test) noexcept nogil:
    cdef const Strip* strip = &tree.strips[<size_t>cut.place // (4 * STRIP)]
    cdef intp lane = <size_t>cut.place // 4 % STRIP, way = cut.place & 3
    cdef RowSet rest = tree.rows & tree.firsts
    cdef Beside beside = Beside(INT64_MIN, INT64_MAX)
    cdef bint has_missing = False
    while rest:
        value, rest = strip.values[lowest_bit(rest)][lane], rest & (rest - 1)
        beside = close_in(beside, value, strip.thresholds[lane])
        has_missing |= value != value
    tree.scan.node.split.missing_side = way != 1 if has_missing else MISSING
    test[0] = Test(INFINITY, INFINITY, INFINITY, 1, NULL, 0, <int32_t>cut.column, CUT, False)
    if way != 2:
        test.threshold = strip.thresholds[lane]
        test.below, test.above = value_at(beside.below), value_at(beside.above)
