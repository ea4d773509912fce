# A node's rows in the order of one column: from its list, from its ranks, or sorted afresh.

cdef inline Ordering make_ordering(const Node* node, Segment list) noexcept nogil:
    cdef intp n = list.length, n_zeros = node.rows.n - n
    cdef bint has_missing = n and key_of(list.entries[n - 1]) == MISSING_KEY
    cdef intp known = count_below(list.entries, n, MISSING_KEY) if has_missing else n
    cdef uint32_t zero_key = node.plan.table.sparse.zero_key[list.column] if n_zeros else 0
    cdef intp n_negative = count_below(list.entries, n, zero_key) if zero_key else 0
    return Ordering(list.column, list.entries, known, n - known, n_zeros, n_negative, zero_key, list.has_ties)


cdef int order_by_ranks(
    Workspace* space, const Node* node, intp column, const uint16_t* places, NodeRanks* ranks, Ordering* out
) except -1 nogil:
    """A counting sort. As with a sorted category, the keys are the codes."""
    cdef intp n = node.rows.n, total = 0, missing_code = node.plan.table.codings[column].n_bins - 1
    cdef Entry* entries = <Entry*>reserve(&space.scratch.ordering, n * sizeof(Entry))
    cdef Entry* next_of = <Entry*>zeroed(&space.scratch.rank_places, ranks.n * sizeof(Entry))  # key and place
    for i in range(n):
        next_of[places[i]] += 1
    for i in range(ranks.n):
        key = MISSING_KEY if code_of_rank(ranks, i) == missing_code else code_of_rank(ranks, i)
        next_of[i], total = make_entry(key, total), total + next_of[i]
    for i in range(n):
        entry = next_of[places[i]]
        next_of[places[i]], entries[row_of(entry)] = entry + 1, make_entry(key_of(entry), i)
    out[0] = make_ordering(node, Segment(entries, <int32_t>column, <int32_t>n, True))
    check_interrupts(space, 4 * n)


cdef bint order_column(Workspace* space, const Node* node, intp column, Ordering* ordering) except -1 nogil:
    """The result lasts until the next call. False means that the column is constant, and there is none."""
    cdef intp n = node.rows.n
    cdef Segment list = Segment(NULL, <int32_t>column, <int32_t>n, True)
    cdef void* room = reserve(&space.scratch.column_values, (n + 1) * sizeof(Entry))
    cdef NodeRanks ranks
    if is_ranked(&node.plan.table, column):
        rank_in_node(space, node, column, <uint16_t*>room, <uint16_t*>room + n, &ranks)
        if ranks.n > 1:
            order_by_ranks(space, node, column, <uint16_t*>room, &ranks, ordering)
        return ranks.n > 1
    if node.lists.segments != NULL:
        list = find_list(node, column)
        check_interrupts(space, list.length + 8)
    elif node.plan.table.views == NULL:
        list.entries, list.length = <Entry*>room, <int32_t>pick_entries(space, node, column, <Entry*>room)
    else:
        list.entries = entries = <Entry*>reserve(&space.scratch.ordering, n * sizeof(Entry))
        gather(&node.plan.table, column, node.rows.ids, n, <double*>room)
        list.has_ties = sort_column(space, node.plan, column, entries, n, <double*>room)
    if list.length:
        ordering[0] = make_ordering(node, list)
    return list.length > 0


cdef int list_zeros(Workspace* space, const Node* node, Ordering* ordering) except -1 nogil:
    """Put a sparse column's zeros into its list, for the rarer searches that need every row there."""
    if ordering.n_zeros == 0:
        return 0
    cdef intp n = ordering.n_known + ordering.n_missing, n_negative = ordering.n_negative, end = n_negative
    cdef uint8_t* is_listed = <uint8_t*>zeroed(&space.scratch.is_listed, node.rows.n)
    cdef Entry* entries = <Entry*>reserve(&space.scratch.ordering, (node.rows.n + 1) * sizeof(Entry))
    for i in range(n):
        is_listed[row_of(ordering.entries[i])] = True
    memcpy(entries, ordering.entries, n_negative * sizeof(Entry))
    for row in range(node.rows.n):
        entries[end] = make_entry(ordering.zero_key, row)
        end += not is_listed[row]
    memcpy(entries + end, ordering.entries + n_negative, (n - n_negative) * sizeof(Entry))
    ordering[0] = make_ordering(node, Segment(entries, <int32_t>ordering.column, <int32_t>node.rows.n, True))
    return check_interrupts(space, node.rows.n)


cdef inline bint prepare_order(Workspace* space, Node* node) except -1 nogil:
    """Give the node its lists, or note where its rows are in a sparse table. False if it must sort afresh."""
    table, n = &node.plan.table, node.plan.table.n_unranked * node.rows.n
    if table.views == NULL and draws_columns(node.plan) and has_few_entries(node):
        drop_absent_columns(space, node)
    if node.lists.segments != NULL:
        return True
    if not keeps_lists(node):
        if table.views != NULL:
            return False
        places = table_places(space, table)
        for row in range(node.rows.n):
            places[node.rows.ids[row]] = <uint32_t>row
        for i in range(node.n_columns):
            prefetch(table.sparse.entries + table.sparse.start[node.columns[i]])
    elif table.views == NULL:
        make_sparse_lists(space, node)
    else:
        make_room_for_lists(node, table.n_unranked, n)
        run_task(space, fill_lists, node, table.n_unranked, 16 * n)
    return True


cdef inline intp count_listed_columns(const Node* node) noexcept nogil:
    """Those to search in order: the drawn ones, or else all that have lists."""
    return node.n_columns if draws_columns(node.plan) else node.lists.n_segments


cdef inline bint order_listed(Workspace* space, const Node* node, intp i, Ordering* ordering) except -1 nogil:
    """False if that one is ranked, or constant."""
    if draws_columns(node.plan):
        column = node.columns[i]
        return not is_ranked(&node.plan.table, column) and order_column(space, node, column, ordering)
    ordering[0] = make_ordering(node, node.lists.segments[i])
    return True
