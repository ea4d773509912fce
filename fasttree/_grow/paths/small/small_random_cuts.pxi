# The random cuts of a small node. The values lie in a block, by row, so that many columns make one vector.

cdef enum:
    STRIP = 32  # columns; the block is (strips, rows, columns)


cdef inline Py_ssize_t place_in_block(Py_ssize_t member, Py_ssize_t i) noexcept nogil:
    return (<size_t>i // STRIP * SET_ROWS + member) * STRIP + <size_t>i % STRIP


cdef inline double* block_of(const Subtree* tree) noexcept nogil:
    return <double*>aligned(tree.scan.space.scratch.small_draws.data)


cdef inline Py_ssize_t fill_block(Subtree* tree, int32_t* columns, Py_ssize_t n) except -1 nogil:
    """Read the numbers among some columns, for the rows in hand. Keep the categories, and return how many."""
    cdef const Table* table = &tree.scan.node.plan.table
    cdef Scratch* scratch = &tree.scan.space.scratch
    cdef size_t size = (tree.scan.node.plan.max_features + STRIP) * (SET_ROWS + 2) * sizeof(double)
    cdef double* block = <double*>lasting(&scratch.small_draws, size)
    cdef int32_t* numbers = <int32_t*>reserve(&scratch.small_numbers, (n + 4) * sizeof(int32_t))
    cdef Py_ssize_t n_numbers = 0, n_others = 0, member, row, i
    cdef RowSet rest
    cdef const Coding* coding
    cdef const double* of_code
    cdef double* own
    cdef ColumnView view
    cdef Codes codes
    cdef double value
    cdef bint has_missing = False
    for i in range(n):
        if tree.scan.node.plan.n_levels[columns[i]]:
            columns[n_others], n_others = columns[i], n_others + 1
            continue
        coding, rest, own = (
            &table.codings[columns[i]], tree.rows & tree.firsts, block + place_in_block(0, n_numbers)
        )
        codes, view = codes_for(table, coding, tree.scan.node.rows.n), table.views[columns[i]]
        of_code = coding.value if coding.kind == RANKED else NULL
        while rest:
            member, rest = lowest_bit(rest), rest & (rest - 1)
            row = tree.ids[member]
            value = of_code[code_of(codes, row)] if of_code != NULL else cell(&view, row)
            own[member * STRIP], has_missing = value, has_missing | (value != value)
        numbers[n_numbers], n_numbers = columns[i], n_numbers + 1
    tree.numbers, tree.n_numbers, tree.has_missing = numbers, n_numbers, has_missing
    check_interrupts(tree.scan.space, n * tree.scan.node.rows.n)
    return n_others


cdef inline void list_strip(
    const Subtree* tree, Py_ssize_t first, Py_ssize_t n, double* thresholds, CutList* cuts
) noexcept nogil:
    """A cut's place is four times its column's, plus 1 if missing values go left, or 2 if alone right."""
    cdef Node* node = tree.scan.node
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small_lefts.data
    cdef int64_t* labels = <int64_t*>tree.scan.space.scratch.small_labels.data
    cdef double low[STRIP]
    cdef double high[STRIP]
    cdef double cut[STRIP + 4]
    cdef RowSet left[STRIP]
    cdef RowSet missing[STRIP]
    cdef RowSet rest = tree.rows & tree.firsts, bits
    cdef Py_ssize_t width = (n + 3) & -4, end = cuts.end, i
    cdef const double* block = block_of(tree) + first * SET_ROWS
    cdef const double* values
    cdef uint64_t constant = 0
    cdef int64_t label
    for i in range(n):  # well before they are read as vectors
        cut[i] = as_fraction(scramble(~node.seed, tree.numbers[first + i]))
    cut[n] = cut[n + 1] = cut[n + 2] = 0
    for i in range(width):
        low[i], high[i] = INFINITY, -INFINITY
    while rest:
        values, rest = block + lowest_bit(rest) * STRIP, rest & (rest - 1)
        for i in range(width):
            low[i] = values[i] if values[i] < low[i] else low[i]
            high[i] = values[i] if values[i] > high[i] else high[i]
    for i in range(width):
        thresholds[first + i] = cut[i] = threshold_at(cut[i], low[i], high[i])
        left[i] = missing[i] = 0
    rest = tree.rows & tree.firsts
    while rest:
        values, bits, rest = (
            block + lowest_bit(rest) * STRIP, tree.copies[lowest_bit(rest)], rest & (rest - 1)
        )
        for i in range(width):
            left[i] |= bits & -<RowSet>(values[i] <= cut[i])
        for i in range(width if tree.has_missing else 0):
            missing[i] |= bits & -<RowSet>(values[i] != values[i])
    for i in range(n):
        label = make_label(node.plan, tree.numbers[first + i], 4 * (first + i))
        lefts[end], labels[end] = left[i], label
        end += low[i] < high[i]
        constant |= column_bit(tree.numbers[first + i]) * ((low[i] == high[i]) & (missing[i] == 0))
        if tree.has_missing:
            lefts[end], labels[end] = left[i] | missing[i], label + 1
            end += (low[i] < high[i]) & (missing[i] != 0)
            lefts[end], labels[end] = tree.rows ^ missing[i], label + 2
            end += missing[i] - 1 < tree.rows - 1
    cuts.end, node.constant_columns = end, node.constant_columns | constant


cdef inline int list_random_cuts(const Subtree* tree, CutList* cuts) except -1 nogil:
    cdef Workspace* space = tree.scan.space
    cdef double* thresholds = <double*>reserve(
        &space.scratch.small_thresholds, (tree.n_numbers + 4) * sizeof(double)
    )
    cdef Py_ssize_t first = 0
    make_room_for_cuts(space, 3 * tree.n_numbers)
    cuts[0] = CutList(0, 0)
    while first < tree.n_numbers:
        list_strip(tree, first, min(tree.n_numbers - first, STRIP), thresholds, cuts)
        first += STRIP
    return 0


cdef inline int make_random_cut(const Subtree* tree, const SmallCut* cut, Test* test) except -1 nogil:
    cdef const double* values = block_of(tree) + place_in_block(0, cut.place >> 2)
    cdef double threshold = (<double*>tree.scan.space.scratch.small_thresholds.data)[cut.place >> 2]
    cdef RowSet rest = tree.rows & tree.firsts
    cdef double own[SET_ROWS]
    cdef Py_ssize_t n = tree.scan.node.rows.n, row
    cdef bint has_missing = False
    for row in range(n):
        own[row], rest = values[lowest_bit(rest) * STRIP], rest & (rest - 1)
        has_missing |= own[row] != own[row]
    tree.scan.node.split.missing_side = cut.place & 3 != 1 if has_missing else MISSING
    if cut.place & 3 == 2:
        test[0] = make_cut(cut.column, INFINITY, INFINITY)
    else:
        test[0] = Test(threshold, 0, 0, 1, NULL, 0, <int32_t>cut.column, CUT, False)
        find_values_beside(own, n, threshold, &test.below, &test.above)
    return 0
