# A node's entries in a sparse table: as lists of its own, or picked from the table's for each drawn column.

cdef inline intp count_entries(const Node* node) noexcept nogil:
    """Those of a sparse table that lie in the node's rows."""
    cdef const int64_t* start = node.plan.table.sparse.row_start
    cdef intp n = 0
    for row in range(node.rows.n):
        n += start[node.rows.ids[row] + 1] - start[node.rows.ids[row]]
    return n


cdef inline double listed_value(const Node* node, intp column, Entry entry) noexcept nogil:
    """Half a sparse entry's key is the place of its value, which spares a search for its row."""
    if node.plan.table.views != NULL or not key_of(entry) & 1:
        return value_of(node, column, row_of(entry))
    return node.plan.table.sparse.sorted_values[node.plan.table.sparse.start[column] + key_of(entry) // 2]


cdef int make_sparse_lists(Workspace* space, Node* node) except -1 nogil:
    """The places of the rows' entries follow the order of the columns, and within each that of the values."""
    cdef const Sparse* sparse = &node.plan.table.sparse
    cdef intp n = count_entries(node), n_segments = 0
    cdef int32_t column = -1
    make_room_for_lists(node, min(n, node.plan.n_columns), n)
    cdef Entry* entries = node.lists.entries
    n = 0
    for row in range(node.rows.n):
        for i in range(sparse.row_start[node.rows.ids[row]], sparse.row_start[node.rows.ids[row] + 1]):
            entries[n], n = make_entry(sparse.places[i], row), n + 1
    sort_64(entries, n, NULL)
    for i in range(n):
        if sparse.column_at[key_of(entries[i])] != column:
            column = sparse.column_at[key_of(entries[i])]
            node.lists.segments[n_segments] = Segment(entries + i, column, 0, True)
            n_segments += 1
        node.lists.segments[n_segments - 1].length += 1
        entries[i] = make_entry(key_of(sparse.entries[key_of(entries[i])]), row_of(entries[i]))
    node.lists.n_segments = n_segments
    return check_interrupts(space, 8 * n)


cdef int drop_absent_columns(Workspace* space, Node* node) except -1 nogil:
    """Most columns that are drawn from a very sparse table have no entry in a node of few rows."""
    cdef const Sparse* sparse = &node.plan.table.sparse
    cdef uint8_t* marks = <uint8_t*>lasting(&space.scratch.marks, node.plan.n_columns)
    cdef intp n = 0
    for i in range(node.n_columns):
        marks[node.columns[i]] = False
    for row in range(node.rows.n):
        for i in range(sparse.row_start[node.rows.ids[row]], sparse.row_start[node.rows.ids[row] + 1]):
            marks[sparse.columns[i]] = True
    for i in range(node.n_columns):
        node.columns[n], n = node.columns[i], n + marks[node.columns[i]]
    node.n_columns = n


cdef inline uint32_t* table_places(Workspace* space, const Table* table) except NULL nogil:
    """Each row's number in the node. Those of other rows are stale, and the node's ids tell them apart."""
    return <uint32_t*>lasting(&space.scratch.table_places, table.n_rows * sizeof(uint32_t))


cdef inline intp pick_entries(Workspace* space, const Node* node, intp column, Entry* out) except -1 nogil:
    """Pick the node's rows from the table's own list, once `prepare_order` has noted them."""
    cdef const Sparse* sparse = &node.plan.table.sparse
    cdef const Entry* all_entries = sparse.entries + sparse.start[column]
    cdef intp length = sparse.start[column + 1] - sparse.start[column], n = 0, last = node.rows.n - 1
    cdef const uint32_t* places = table_places(space, &node.plan.table)
    for i in range(length):
        row = min(<intp>places[row_of(all_entries[i])], last)
        out[n] = make_entry(key_of(all_entries[i]), row)
        n += node.rows.ids[row] == row_of(all_entries[i])
    check_interrupts(space, length + 8)
    return n
