# Choosing a node's split: which columns to search, and by which path.

cdef int search_unranked_columns(Scan* scan) except -1 nogil:
    node, table = scan.node, &scan.plan.table
    cdef bint has_bins = table.has_binned_columns and node.histogram.bins != NULL
    cdef bint are_bins_done = has_bins and search_mixed_bins(scan)
    if not are_bins_done:
        if table.has_binned_columns:
            drop_histogram(node)
            node.histogram.is_wanted = False
        if prepare_order(scan.space, node):
            if suits_prefilter(node) or not is_packed(scan):
                return search_lists(scan)
            return search_packed_lists(scan)
    for column in node.columns[:node.n_columns]:
        if not (is_ranked(table, column) or are_bins_done and table.codings[column].kind == BINNED):
            search_sorted_column(scan, column)


cdef inline int search_columns(Scan* scan) except -1 nogil:
    """Search the node's columns, and drop those that turn out to be constant."""
    node, plan = scan.node, scan.plan
    if plan.table.codings == NULL:
        return search_unranked_columns(scan)
    if node.is_plain:
        drop_histogram(node)
        for i in range(node.n_columns):
            search_sorted_column(scan, node.columns[i])
        return 0
    if plan.paths & RANDOM:
        return search_random_cuts(scan)
    node.histogram.is_wanted = suits_histogram(node, node.rows.n, node.depth)
    if scan.detail == SEARCH and can_count_levels(node) and counts_all_columns(node):
        node.histogram.is_wanted = False
    if node.histogram.is_wanted and node.histogram.bins == NULL:
        make_histogram(scan.space, node)
    for column in node.columns[:node.n_columns if node.histogram.bins != NULL else 0]:
        if is_in_histogram(node, column):
            settle_bins(scan, bins_of(node, column), plan.table.codings[column].n_bins)
    cdef bint is_all_summed = node.histogram.bins != NULL and plan.table.n_histogram_columns == plan.n_columns
    if plan.table.n_sums and not is_all_summed and is_packed(scan):
        search_packed_columns(scan, node.columns, node.n_columns)
    cdef bint counts = scan.detail == SEARCH and can_count_levels(node)
    if counts:
        search_level_counts(scan, node.columns, node.n_columns)
    search_ranked_columns(scan, node.columns, node.n_columns, counts)
    node.n_columns = close_up(node.columns, node.n_columns)
    return search_unranked_columns(scan) if plan.table.n_unranked else 0


cdef inline uint64_t bits_of_columns(const Node* node) noexcept nogil:
    cdef uint64_t bits = 0
    for i in range(node.n_columns):
        bits |= column_bit(node.columns[i])
    return bits


cdef int search_varying_columns(Scan* scan) except -1 nogil:
    """Search the node's columns, and note those that turn out to be constant."""
    cdef Node* node = scan.node
    cdef uint64_t before = bits_of_columns(node) if draws_columns(node.plan) else 0
    search_columns(scan)
    node.constant_columns |= before & ~bits_of_columns(node) if before else 0


cdef int search_until_found(Scan* scan) except -1 nogil:
    """Try the columns one by one, in that order. The first nearly always serves, and spares the sort."""
    cdef intp n = list_fallbacks(scan.space, scan.node), first = 0
    node, order = scan.node, <Entry*>scan.scratch.fallbacks.data
    cdef bint is_dense = node.plan.table.codings != NULL
    drop_histogram(node)
    node.histogram.is_wanted = False
    for i in range(n):
        first = i if order[i] < order[first] else first
    order[0], order[first] = order[first], order[0]
    for i in range(n):
        if i == 1:
            sort_64(order, n, NULL)
        if i and order[i] == order[i - 1] or is_dense and has_one_value(node, row_of(order[i])):
            continue
        node.columns[0], node.n_columns = <int32_t>row_of(order[i]), 1
        search_columns(scan)
        if scan.best.column >= 0:
            break


cdef int list_candidates(Scan* scan, Candidates* found) except -1 nogil:
    """Each column's best split."""
    cdef Buffer* candidates = &scan.scratch.candidates
    scan.lists_candidates, candidates.used = True, 0
    search_columns(scan)
    cdef intp n = candidates.used // sizeof(Candidate)
    cdef Entry* order = <Entry*>reserve(&scan.scratch.candidate_order, n * sizeof(Entry))
    cdef bint is_in_order = True
    found[0], scan.lists_candidates = Candidates(<Candidate*>candidates.data, n, order), False
    for i in range(n):
        order[i] = make_entry(found.all[i].column, i)
        is_in_order &= i == 0 or order[i - 1] < order[i]
    return 0 if is_in_order else sort_64(order, n, NULL)


cdef inline int choose(Workspace* space, Node* node, Scan* scan) except -1 nogil:
    """Leave the node's split in `scan.best`, whose column is -1 if it has none."""
    cdef const Plan* plan = node.plan
    cdef Candidates found
    start_scan(space, node, SEARCH, scan)
    if plan.choice != GAIN:
        list_candidates(scan, &found)
        choose_by_ratio(scan, found)
        return 0
    if draws_columns(plan):
        draw_columns(space, node)
    if node.n_columns or not draws_columns(plan):
        search_varying_columns(scan)
    if draws_columns(plan) and scan.best.column < 0:
        search_until_found(scan)
