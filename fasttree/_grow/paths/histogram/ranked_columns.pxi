# Searching ranked columns, from the node's histogram or from bins that are summed for the purpose.

cdef int try_ranked_cuts(Scan* scan, const void* bins) except -1 nogil:
    start_left(scan)
    sweep_steps(scan, Steps((<const Bins*>bins).n, NULL, <const Bins*>bins), NULL)
    return try_known_against_missing(scan)


cdef bint search_bins(Scan* scan, intp column, const double* stats, NodeRanks ranks) except -1 nogil:
    """`stats` has a bin for each rank. False means that the column is constant in the node."""
    node, coding = scan.node, &scan.plan.table.codings[column]
    while not stats[ROWS]:  # only ranks that run on can lack rows
        stats, ranks.first_code, ranks.n = stats + node.width, ranks.first_code + 1, ranks.n - 1
    if stats[ROWS] == node.rows.n:
        return False
    cdef bint has_last = code_of_rank(&ranks, ranks.n - 1) == coding.n_bins - 1
    cdef Bins bins = Bins(stats, ranks.n - has_last, ranks, coding.value)
    start_binned_column(scan, column, stats + bins.n * node.width if has_last else NULL)
    while not stats[(bins.n - 1) * node.width + ROWS]:
        bins.n -= 1
    if node.plan.n_levels[column]:
        search_binned_levels(scan, &bins)
    else:
        search_numbers(scan, try_ranked_cuts, &bins, Steps(bins.n, NULL, &bins))
    scan.space.paths |= HISTOGRAM
    check_interrupts(scan.space, ranks.n * node.width)
    end_column(scan)
    return True


cdef double* sum_by_place(Scan* scan, const uint16_t* places, intp n_places) except NULL nogil:
    """Where the bins are few, rows take turns among four copies, so that no addition waits for the last."""
    cdef const Node* node = scan.node
    cdef intp n = node.rows.n, width = node.width, size = n_places * width, turns = 3 if size <= n else 0
    bins = <double*>aligned(zeroed(&scan.scratch.node_bins, (turns + 1) * size * sizeof(double) + CACHE_LINE))
    cdef double own[4]
    if scan.terms == NULL and is_scalar(node):
        scan.terms = terms = <double*>aligned(reserve(&scan.scratch.terms, n * sizeof(own) + CACHE_LINE))
        for row in range(n):
            spell_out_row(node, row, terms + 4 * row)
    terms = scan.terms
    for row in range(n if terms != NULL else 0):
        copy(own, terms + 4 * row, 4)
        add(bins + (row & turns) * size + 4 * <intp>places[row], own, 4)
    for row in range(n if terms == NULL else 0):
        add_row(node, bins + (row & turns) * size + width * places[row], row, NULL)
    add_bins(bins, bins + size, turns, size)
    settle_bins(scan, bins, n_places)
    check_interrupts(scan.space, 4 * n * node.plan.n_outputs)
    return bins


cdef bint search_ranked_column(Scan* scan, intp column) except -1 nogil:
    """False means that the column is constant in the node."""
    cdef const Node* node = scan.node
    cdef NodeRanks ranks = NodeRanks(node.plan.table.codings[column].n_bins, 0, NULL)
    cdef Ordering ordering
    if is_in_histogram(node, column):
        return search_bins(scan, column, bins_of(node, column), ranks)
    cdef uint16_t* places = <uint16_t*>reserve(&scan.scratch.node_places, 4 * node.rows.n)
    rank_in_node(scan.space, node, column, places, places + node.rows.n, &ranks)
    if ranks.n > 1 and suits_bins(node, ranks.n):
        search_bins(scan, column, sum_by_place(scan, places, ranks.n), ranks)
    elif ranks.n > 1:
        order_by_ranks(scan.space, node, column, places, &ranks, &ordering)
        search_ordering(scan, &ordering)
    return ranks.n > 1


cdef int search_ranked_columns(Scan* scan, int32_t* columns, intp n, bint counts) except -1 nogil:
    """Search the ranked ones of some columns, unless packed or counted. Put -1 for each that is constant."""
    cdef const Node* node = scan.node
    for i in range(n):
        column = columns[i]
        if column < 0 or not is_ranked(&node.plan.table, column) or counts and is_counted(node, column):
            continue
        if scan.packs > 0 and can_pack_column(node, &scan.packing, column):
            continue
        if could_win(scan, column, INFINITY) and not search_ranked_column(scan, column):
            columns[i] = -1
