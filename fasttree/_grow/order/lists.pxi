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


cdef inline Segment find_list(const Node* node, intp column) noexcept nogil:
    """It is empty if the column is constant in the node."""
    segment, n = node.lists.segments, node.lists.n_segments
    while n > 1:
        half = n // 2
        segment += half if segment[half].column <= column else 0
        n -= half
    return segment[0] if n and segment.column == column else Segment(NULL, 0, 0, False)


cdef inline int make_room_for_lists(Node* node, intp n_segments, intp n_entries) except -1 nogil:
    # One spare entry takes the write that a branch-free filter makes past its end.
    cdef size_t head = n_segments * sizeof(Segment)
    cdef Segment* segments = <Segment*>allocate(head + (n_entries + 1) * sizeof(Entry))
    node.lists = SortedLists(segments, <Entry*>(<char*>segments + head), n_segments, n_entries)


cdef int fill_lists(Workspace* space, const Node* node, intp first, intp end) except -1 nogil:
    table, n = &node.plan.table, node.rows.n
    cdef double* spare = <double*>reserve(&space.scratch.list_values, n * sizeof(double))
    cdef double* next_list = <double*>node.lists.entries + n
    for block in range((n + GATHER_ROWS - 1) // GATHER_ROWS):  # values wait in the place of the next list
        row, size = block * GATHER_ROWS, min(GATHER_ROWS, n - block * GATHER_ROWS)
        for i in range(first, end):
            values = next_list + i * n if i + 1 < end else spare
            gather(table, table.unranked[i], node.rows.ids + row, size, values + row)
        check_interrupts(space, GATHER_ROWS * (end - first))
    for i in range(first, end):
        entries, values = node.lists.entries + i * n, next_list + i * n if i + 1 < end else spare
        has_ties = sort_column(space, node.plan, table.unranked[i], entries, n, values)
        node.lists.segments[i] = Segment(entries, table.unranked[i], <int32_t>n, has_ties)
