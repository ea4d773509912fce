# Tighter bounds on a large node's open bins, from the sums of their *parts*: equal ranges of value.
#
# On noise, a bin can be ruled out only if it holds fewer than about the square root of the node's rows.
# Summing a row costs a fraction of sorting it.

cdef enum:
    MOST_PARTS = 256  # of any bin
    ROWS_A_SLOT = 8  # in a part; with fewer, bounding it costs as much as sorting it
    CACHED_PARTS = 2048  # so many are cheap, and are made even where fewer would do for noise
    COPIED_SLOTS = 1 << 16  # the most that each thread may have a copy of


cdef inline Parting* partings_of(const Node* node, intp column) noexcept nogil:
    return node.histogram.partings + node.plan.table.codings[column].first_bin


cdef int start_parts(Node* node, intp n_parts) except -1 nogil:
    cdef size_t head = node.plan.table.n_bins * sizeof(Parting), size = n_parts * node.width * sizeof(double)
    node.histogram.partings = <Parting*>allocate(head + size + CACHE_LINE)
    node.histogram.parts = <double*>memset(aligned(<char*>node.histogram.partings + head), 0, size)
    node.histogram.n_parts = n_parts


cdef int plan_parts(Workspace* space, Node* node, intp n_values) except -1 nogil:
    """Part the bins of the planned refinements, which hold `n_values` values."""
    cdef Refinements wanted = planned_refinements(space, node)
    cdef double size = min(n_values / <double>CACHED_PARTS, sqrt(<double>node.rows.n) / 4)  # in rows
    size = 1 if node.plan.is_forced else max(size, ROWS_A_SLOT * node.width)
    cdef intp n_parts = 0
    start_parts(node, <intp>(n_values / size) + 1 + wanted.n_columns * MAX_BINS)
    for i in range(wanted.n_columns):
        column = wanted.columns[i].column
        coding = &node.plan.table.codings[column]
        for code in range(coding.n_bins - 1):
            if wanted.columns[i].is_wanted[code]:
                n = min(<intp>(bins_of(node, column)[code * node.width + ROWS] / size) + 1, MOST_PARTS)
                low = lower_edge(coding, code)
                scale = n / (lower_edge(coding, code + 1) - low)
                partings_of(node, column)[code] = Parting(low, scale if scale > 0 else 0, n - 1, n_parts)
                n_parts += n


cdef int sum_blocks(
    Workspace* space, Refinements wanted, intp first, intp end, double* parts
) except -1 nogil:
    """Each block of rows is read across all the columns while it is in cache."""
    cdef const Node* node = wanted.node
    cdef int32_t rows[REFINE_ROWS + 1]
    cdef double values[REFINE_ROWS]
    cdef int32_t part_of_row[REFINE_ROWS]
    cdef double terms[4 * REFINE_ROWS]
    cdef double own[4]
    cdef bint has_terms = is_scalar(node)
    for block in range(first, end):
        for row in range(block * REFINE_ROWS, min((block + 1) * REFINE_ROWS, node.rows.n) * has_terms):
            spell_out_row(node, row, terms + 4 * (row % REFINE_ROWS))
        for i in range(wanted.n_columns):
            partings, codes = partings_of(node, wanted.columns[i].column), wanted.columns[i].codes
            n = collect_block(node, &wanted.columns[i], block, rows) - rows
            gather_rows(node, wanted.columns[i].column, rows, n, values)
            for j in range(n):  # parts follow the values, even where the bin's edges are infinite or wrong
                parting = &partings[code_of(codes, node.rows.ids[rows[j]])]
                place = (values[j] - parting.low) * parting.scale
                part_of_row[j] = parting.first_part + <int32_t>min(place if place > 0 else 0, parting.last)
            for j in range(n if has_terms else 0):
                copy(own, terms + 4 * (rows[j] % REFINE_ROWS), 4)
                add(parts + 4 * <intp>part_of_row[j], own, 4)
            for j in range(0 if has_terms else n):
                add_row(node, parts + node.width * part_of_row[j], rows[j], NULL)
        check_interrupts(space, 4 * REFINE_ROWS * wanted.n_columns)


cdef int sum_by_columns(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    cdef Refinements wanted = (<const Refinements*>details)[0]
    wanted.columns, wanted.n_columns = wanted.columns + first, end - first
    return sum_blocks(space, wanted, 0, count_blocks(wanted.node), wanted.node.histogram.parts)


cdef int sum_by_rows(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    cdef Refinements wanted = (<const Refinements*>details)[0]
    cdef intp n_slots = wanted.node.histogram.n_parts * wanted.node.width
    cdef double* own = <double*>aligned(zeroed(&space.scratch.bounded.own_parts, 8 * n_slots + CACHE_LINE))
    sum_blocks(space, wanted, first, end, own)
    with gil:  # as a lock
        add(wanted.node.histogram.parts, own, n_slots)


cdef inline int sum_parts(Workspace* space, const Node* node) except -1 nogil:
    """Often one column holds nearly all the parts, so threads take rows where a copy for each is cheap."""
    cdef Refinements wanted = planned_refinements(space, node)
    cdef bint shares = is_shared(space, node, wanted.n_columns * node.rows.n)
    if shares and node.histogram.n_parts * node.width <= COPIED_SLOTS:
        return run_task(space, shares, sum_by_rows, &wanted, sizeof(wanted), count_blocks(node))
    return run_task(space, shares, sum_by_columns, &wanted, sizeof(wanted), wanted.n_columns)


cdef int subtract_parts(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    """Take the smaller child from the parent's parts, which the larger child holds."""
    start_parts(smaller, larger.histogram.n_parts)
    memcpy(smaller.histogram.partings, larger.histogram.partings, larger.plan.table.n_bins * sizeof(Parting))
    plan_refinements(space, smaller, NULL, 0)
    sum_parts(space, smaller)
    cdef double* parts = larger.histogram.parts
    combine(parts, parts, -1, smaller.histogram.parts, larger.histogram.n_parts * larger.width)
    drop_parts(smaller)


cdef int bound_parts(Scan* scan, const Refinement* refinement, double* upper_bounds) except -1 nogil:
    """Give each of a column's open bins the highest bound of its parts."""
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[refinement.column]
    cdef double part_bounds[MOST_PARTS]
    start_mixed_column(scan, refinement.column)
    for code in range(coding.n_bins - 1):
        i = coding.first_bin + code
        if refinement.is_wanted[code]:
            parting = &node.histogram.partings[i]
            n, upper_bounds[i] = <intp>parting.last + 1, REFUSED
            bound_bins(scan, node.histogram.parts + parting.first_part * node.width, n, NULL, part_bounds)
            for part in range(n):
                upper_bounds[i] = max(upper_bounds[i], part_bounds[part])
        add(scan.start, node.histogram.bins + i * node.width, node.width)


cdef int narrow(Scan* scan, double* upper_bounds, intp n_values) except -1 nogil:
    """Bound the bins of the planned refinements afresh.

    Where most bins are open, they will be in the larger child too. Then all are narrowed, for it to inherit.
    """
    cdef Node* node = scan.node
    cdef bint is_for_child = 4 * n_values > count_binned_cells(node) and not draws_columns(node.plan)
    scan.space.paths |= BOUNDED
    if node.histogram.partings == NULL:
        if is_for_child:
            n_values = plan_refinements(scan.space, node, NULL, 0)
        plan_parts(scan.space, node, n_values)
        sum_parts(scan.space, node)
    cdef Refinements wanted = planned_refinements(scan.space, node)
    for i in range(wanted.n_columns):
        bound_parts(scan, &wanted.columns[i], upper_bounds)
    if not is_for_child:
        drop_parts(node)
