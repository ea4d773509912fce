# A node's sorted lists, one for each column that has no ranks.

cdef inline bint sort_column(
    Workspace* space, const Plan* plan, intp column, Entry* entries, intp n, const double* values
) except -1 nogil:
    """As `sort_values` does, but a category's keys are its levels."""
    if not plan.n_levels[column]:
        return sort_values(space, entries, n, values)
    for i in range(n):
        entries[i] = make_entry(MISSING_KEY if isnan(values[i]) else <uint32_t>values[i], i)
    sort_64(entries, n, NULL)
    check_interrupts(space, 4 * n)
    return True


cdef inline const Segment* find_list(const Node* node, intp column) noexcept nogil:
    """NULL means that the column is constant in the node."""
    cdef const Segment* segment = node.lists.segments
    cdef intp n = node.lists.n_segments
    while n > 1:
        half = n // 2
        segment += half if segment[half].column <= column else 0
        n -= half
    return segment if n and segment.column == column else NULL


cdef inline int make_room_for_lists(Node* node, intp n_segments, intp n_entries) except -1 nogil:
    # One spare entry takes the write that a branch-free filter makes past its end.
    cdef size_t head = n_segments * sizeof(Segment)
    cdef Segment* segments = <Segment*>allocate(head + (n_entries + 1) * sizeof(Entry))
    node.lists = SortedLists(segments, <Entry*>(<char*>segments + head), n_segments, n_entries)


cdef int fill_lists(Workspace* space, const Node* node, intp first, intp end) except -1 nogil:
    cdef const Table* table = &node.plan.table
    cdef intp n = node.rows.n, block = 0
    cdef double* spare = <double*>reserve(&space.scratch.list_values, n * sizeof(double))
    cdef double* next_list = <double*>node.lists.entries + n
    while block < n:  # a column's values wait in the place of the next list
        for i in range(first, end):
            values = (next_list + i * n if i + 1 < end else spare) + block
            gather(table, table.unranked[i], node.rows.ids + block, min(GATHER_ROWS, n - block), values)
        block += GATHER_ROWS
        check_interrupts(space, GATHER_ROWS * (end - first))
    for i in range(first, end):
        entries, values = node.lists.entries + i * n, next_list + i * n if i + 1 < end else spare
        has_ties = sort_column(space, node.plan, table.unranked[i], entries, n, values)
        node.lists.segments[i] = Segment(entries, table.unranked[i], <int32_t>n, has_ties)
