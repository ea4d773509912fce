# A node's sorted lists, one for each column that has no ranks.

cdef inline bint sort_column(
    Workspace* space, const Plan* plan, Py_ssize_t column, Entry* entries, Py_ssize_t n, const double* values
) except -1 nogil:
    check_interrupts(space, n)
    if plan.n_levels[column]:
        return sort_levels(space, entries, n, values, plan.n_levels[column])
    return sort_values(space, entries, n, values)


cdef inline const Segment* find_list(const Node* node, Py_ssize_t column) noexcept nogil:
    """NULL means that the column is constant in the node."""
    cdef const Segment* segment = node.lists.segments
    cdef Py_ssize_t n = node.lists.n_segments, half
    while n > 1:
        half = n // 2
        segment += half if segment[half].column <= column else 0
        n -= half
    return segment if n and segment.column == column else NULL


cdef inline int make_room_for_lists(Node* node, Py_ssize_t n_segments, Py_ssize_t n_entries) except -1 nogil:
    # One spare entry takes the write that a branch-free filter makes past its end.
    cdef size_t head = n_segments * sizeof(Segment)
    cdef Segment* segments = <Segment*>allocate(head + (n_entries + 1) * sizeof(Entry))
    node.lists = SortedLists(segments, <Entry*>(<char*>segments + head), n_segments, n_entries)
    return 0


cdef inline void prefetch_rows(const Node* node, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Call for the values of their first and last lists, between which the others usually lie."""
    cdef const Table* table = &node.plan.table
    cdef ColumnView low = table.views[table.unranked[0]]
    cdef ColumnView high = table.views[table.unranked[table.n_unranked - 1]]
    cdef Py_ssize_t row
    for row in range(first, min(end, node.rows.n)):
        prefetch(low.data + node.rows.ids[row] * low.stride)
        prefetch(high.data + node.rows.ids[row] * high.stride)


cdef int fill_lists(Workspace* space, const void* details, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
    cdef const Node* node = <const Node*>details
    cdef const Table* table = &node.plan.table
    cdef Py_ssize_t n = node.rows.n, block = 0, n_ahead = GATHER_ROWS // max(end - first, 1) + 1, ahead, i
    cdef double* values
    cdef Entry* entries
    cdef bint has_ties
    cdef double* spare = <double*>reserve(&space.scratch.list_values, n * sizeof(double))
    cdef double* next_list = <double*>node.lists.entries + n
    while block < n:  # a column's values wait in the place of the next list
        for i in range(first, end):
            ahead = block + GATHER_ROWS + (i - first) * n_ahead
            prefetch_rows(node, ahead, ahead + n_ahead)
            values = (next_list + i * n if i + 1 < end else spare) + block
            gather(table, table.unranked[i], node.rows.ids + block, min(GATHER_ROWS, n - block), values)
        block += GATHER_ROWS
        check_interrupts(space, GATHER_ROWS * (end - first))
    for i in range(first, end):
        entries, values = node.lists.entries + i * n, next_list + i * n if i + 1 < end else spare
        has_ties = sort_column(space, node.plan, table.unranked[i], entries, n, values)
        node.lists.segments[i] = Segment(entries, table.unranked[i], <int32_t>n, has_ties)
    return 0


cdef inline Py_ssize_t count_entries(const Node* node) noexcept nogil:
    """Those of a sparse table that lie in the node's rows."""
    cdef const int64_t* start = node.plan.table.sparse.row_start
    cdef Py_ssize_t n = 0, row
    for row in range(node.rows.n):
        n += start[node.rows.ids[row] + 1] - start[node.rows.ids[row]]
    return n


cdef int make_sparse_lists(Workspace* space, Node* node) except -1 nogil:
    """The places of the rows' entries follow the order of the columns, and within each that of the values."""
    cdef const Sparse* sparse = &node.plan.table.sparse
    cdef Py_ssize_t n = count_entries(node), n_segments = 0, row, i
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
            node.lists.segments[n_segments], n_segments = (
                Segment(entries + i, column, 0, True), n_segments + 1
            )
        node.lists.segments[n_segments - 1].length += 1
        entries[i] = make_entry(key_of(sparse.entries[key_of(entries[i])]), row_of(entries[i]))
    node.lists.n_segments = n_segments
    return check_interrupts(space, 8 * n)


cdef int drop_absent_columns(Workspace* space, Node* node) except -1 nogil:
    """Most columns that are drawn from a very sparse table have no entry in a node of few rows."""
    cdef const Sparse* sparse = &node.plan.table.sparse
    cdef uint8_t* marks = <uint8_t*>lasting(&space.scratch.column_marks, node.plan.n_columns)
    cdef Py_ssize_t n = 0, row, i
    for i in range(node.n_columns):
        marks[node.columns[i]] = False
    for row in range(node.rows.n):
        for i in range(sparse.row_start[node.rows.ids[row]], sparse.row_start[node.rows.ids[row] + 1]):
            marks[sparse.columns[i]] = True
    for i in range(node.n_columns):
        node.columns[n], n = node.columns[i], n + marks[node.columns[i]]
    node.n_columns = n
    return 0


cdef inline bint prepare_order(Workspace* space, Node* node) except -1 nogil:
    """Give the node its lists, or note where its rows are in a sparse table. False if it must sort afresh."""
    cdef const Table* table = &node.plan.table
    cdef Py_ssize_t n = table.n_unranked * node.rows.n, row
    cdef uint32_t* places
    if table.views == NULL and draws_columns(node.plan) and has_few_entries(node):
        drop_absent_columns(space, node)
    if node.lists.segments != NULL:
        return True
    if not keeps_lists(node):
        places = table_places(space, table) if table.views == NULL else NULL
        for row in range(node.rows.n if places != NULL else 0):
            places[node.rows.ids[row]] = <uint32_t>row
        for row in range(node.n_columns if places != NULL else 0):
            prefetch(table.sparse.entries + table.sparse.start[node.columns[row]])
        return places != NULL
    if table.views == NULL:
        make_sparse_lists(space, node)
    else:
        make_room_for_lists(node, table.n_unranked, n)
        run_task(space, is_shared(space, node, 16 * n), fill_lists, node, sizeof(Node), table.n_unranked)
    return True


cdef inline uint32_t* table_places(Workspace* space, const Table* table) except NULL nogil:
    """Each row's number in the node. Those of other rows are stale, and the node's ids tell them apart."""
    return <uint32_t*>lasting(&space.scratch.table_places, table.n_rows * sizeof(uint32_t))
