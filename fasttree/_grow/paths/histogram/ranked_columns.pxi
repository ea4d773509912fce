# Searching ranked columns, from the node's histogram or from bins that are summed for the purpose.

cdef int search_bins(Scan* scan, intp column, const double* stats, NodeRanks ranks) except -1 nogil:
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[column]
    cdef bint has_last = code_of_rank(&ranks, ranks.n - 1) == coding.n_bins - 1
    cdef Bins bins = Bins(stats, ranks.n - has_last, ranks, coding.value)
    start_binned_column(scan, column, stats + bins.n * node.width if has_last else NULL)
    if node.plan.n_levels[column]:
        search_binned_levels(scan, &bins)
    elif node.plan.choice == RELEASE8:
        ask_for_cases(scan)
        try_cuts_with_penalty(scan, try_ranked_cuts, &bins, count_ranked_cuts(scan, &bins))
    else:
        try_missing_sides(scan, try_ranked_cuts, &bins)
    check_interrupts(scan.space, ranks.n * node.width)
    return end_column(scan)


cdef inline bint search_histogram_column(Scan* scan, intp column) except -1 nogil:
    """False means that the column is constant in the node."""
    cdef const Node* node = scan.node
    cdef const double* stats = bins_of(node, column)
    cdef intp first = 0
    while not stats[first * node.width + ROWS]:
        first += 1
    if stats[first * node.width + ROWS] == node.rows.n:
        return False
    scan.space.paths |= HISTOGRAM
    search_bins(
        scan, column, stats + first * node.width,
        NodeRanks(node.plan.table.codings[column].n_bins - first, first, NULL),
    )
    return True


cdef struct ColumnBatch:
    intp n
    intp columns[BATCH]
    NodeRanks ranks[BATCH]
    const uint16_t* places[BATCH]
    double* bins[BATCH]


cdef inline void sum_batch(const Node* node, ColumnBatch batch, intp n, const double* terms) noexcept nogil:
    cdef intp width = node.width
    cdef double own[4]
    if terms != NULL:
        for row in range(node.rows.n):
            copy(own, terms + 4 * row, 4)
            for i in range(n):
                add(batch.bins[i] + 4 * batch.places[i][row], own, 4)
    elif node.plan.n_classes and node.plan.n_outputs == 1:
        for row in range(node.rows.n):
            weight, slot = weight_of(node, row), CLASSES + <intp>node.rows.targets[row]
            for i in range(n):
                stats = batch.bins[i] + width * batch.places[i][row]
                stats[ROWS], stats[WEIGHT] = stats[ROWS] + 1, stats[WEIGHT] + weight
                stats[slot] += weight
    else:
        for row in range(node.rows.n):
            for i in range(n):
                add_row(node, batch.bins[i] + width * batch.places[i][row], row, NULL)


cdef int search_batch(Scan* scan, ColumnBatch* batch) except -1 nogil:
    cdef const Node* node = scan.node
    cdef Scratch* scratch = &scan.space.scratch
    cdef intp n_slots = 0
    cdef const double* terms = terms_of(scan) if is_scalar(node) else NULL
    for i in range(batch.n):
        n_slots += batch.ranks[i].n * node.width
    batch.bins[0] = <double*>aligned(
        zeroed(&scratch.histogram.node_bins, n_slots * sizeof(double) + CACHE_LINE)
    )
    for i in range(1, batch.n):
        batch.bins[i] = batch.bins[i - 1] + batch.ranks[i - 1].n * node.width
    if batch.n == 4:  # constants, for the compiler to unroll
        sum_batch(node, batch[0], 4, terms)
    elif batch.n == 3:
        sum_batch(node, batch[0], 3, terms)
    elif batch.n == 2:
        sum_batch(node, batch[0], 2, terms)
    else:
        sum_batch(node, batch[0], 1, terms)
    scan.space.paths |= HISTOGRAM
    for i in range(batch.n):
        search_bins(scan, batch.columns[i], batch.bins[i], batch.ranks[i])
    batch.n = 0
    return check_interrupts(scan.space, 4 * BATCH * node.rows.n * node.plan.n_outputs)


cdef inline bint queue_column(Scan* scan, ColumnBatch* batch, intp column) except -1 nogil:
    """False means that the column is constant in the node."""
    cdef const Node* node = scan.node
    cdef intp n = node.rows.n
    cdef uint16_t* places = <uint16_t*>reserve(&scan.space.scratch.histogram.node_places, 4 * BATCH * n)
    cdef NodeRanks* ranks = &batch.ranks[batch.n]
    cdef Ordering ordering
    places += 2 * batch.n * n
    rank_in_node(scan.space, node, column, places, places + n, ranks)
    if ranks.n == 1:
        return False
    if suits_bins(node, ranks.n):
        batch.columns[batch.n], batch.places[batch.n], batch.n = column, places, batch.n + 1
    else:
        order_by_ranks(scan.space, node, column, places, ranks, &ordering)
        search_ordering(scan, &ordering)
    if batch.n == BATCH:
        search_batch(scan, batch)
    return True


cdef int search_ranked_column(Scan* scan, intp column) except -1 nogil:
    cdef ColumnBatch batch
    batch.n = 0
    queue_column(scan, &batch, column)
    return search_batch(scan, &batch) if batch.n else 0


cdef int search_ranked_columns(Scan* scan, int32_t* columns, intp n, bint counts) except -1 nogil:
    """Search the ranked ones of some columns, unless packed or counted. Put -1 for each that is constant."""
    cdef const Node* node = scan.node
    cdef ColumnBatch batch
    cdef intp column
    batch.n = 0
    for i in range(n):
        column = columns[i]
        if column < 0 or scan.packs > 0 and can_pack_column(node, &scan.packing, column):
            continue
        if counts and is_counted(node, column):
            continue
        if not is_ranked(&node.plan.table, column) or not could_win(scan, column, INFINITY):
            continue
        if is_in_histogram(node, column):
            varies = search_histogram_column(scan, column)
        else:
            varies = queue_column(scan, &batch, column)
        columns[i] = <int32_t>column if varies else -1
    return search_batch(scan, &batch) if batch.n else 0
