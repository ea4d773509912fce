# Drawing the columns that a node searches, and the order in which it tries the rest if those have no split.

cdef inline int draw_columns(Workspace* space, Node* node) except -1 nogil:
    """Shuffle `max_features` columns to the front, and then undo it, so that a draw costs only its size."""
    cdef intp n = node.plan.n_columns, n_drawn = node.plan.max_features, n_kept = 0
    cdef int32_t* swaps = <int32_t*>reserve(&space.scratch.swaps, n_drawn * sizeof(int32_t))
    if not space.scratch.shuffled.used:
        columns = <int32_t*>append(&space.scratch.shuffled, n * sizeof(int32_t))
        for i in range(n):
            columns[i] = <int32_t>i
    columns = <int32_t*>space.scratch.shuffled.data
    for i in range(n_drawn):
        swaps[i] = <int32_t>(i + ((scramble(node.seed + 2, i) >> 32) * (n - i) >> 32))
        column, columns[swaps[i]] = columns[swaps[i]], columns[i]
        node.columns[n_kept] = column
        n_kept += not node.constant_columns & column_bit(column)
    for i in range(n_drawn):
        columns[swaps[i]] = swaps[i]
    node.n_columns = n_kept


cdef inline bint has_one_value(Node* node, intp column) noexcept nogil:
    if node.constant_columns & column_bit(column):
        return True
    cdef double first = value_of(node, column, 0)
    for row in range(1, node.rows.n):
        if value_of(node, column, row) != first:
            return False
    node.constant_columns |= column_bit(column)
    return True


cdef inline Entry fallback_entry(const Node* node, intp column) noexcept nogil:
    """A column's place in a random order, for when no drawn column has a split."""
    return make_entry(scramble(node.seed + 1, column) >> 32, column)


cdef intp first_fallback(Node* node) noexcept nogil:
    """The first dense column in that order that varies, or -1."""
    cdef Entry first = ~0ULL
    for column in range(node.plan.n_columns):
        entry = fallback_entry(node, column) | -<Entry>(node.constant_columns & column_bit(column) != 0)
        if entry < first and not has_one_value(node, column):
            first = entry
    return row_of(first) if ~first else -1


cdef intp list_fallbacks(Workspace* space, const Node* node) except -1 nogil:
    """Of a sparse table, only the columns that have a list or an entry in the node. Some may repeat."""
    sparse, lists = &node.plan.table.sparse, node.lists.segments
    cdef bint is_dense = node.plan.table.codings != NULL, by_row = not is_dense and lists == NULL
    n = node.plan.n_columns if is_dense else count_entries(node) if by_row else node.lists.n_segments
    cdef Entry* order = <Entry*>reserve(&space.scratch.fallbacks, n * sizeof(Entry))
    for i in range(0 if by_row else n):
        order[i] = fallback_entry(node, i if is_dense else lists[i].column)
    for row in range(node.rows.n if by_row else 0):
        for i in range(sparse.row_start[node.rows.ids[row]], sparse.row_start[node.rows.ids[row] + 1]):
            order[0], order = fallback_entry(node, sparse.columns[i]), order + 1
    return n
