# The exact best cut from a histogram: sort only the bins that could win.

cdef struct BinnedColumn:
    const Coding* coding
    const double* bins
    const double* upper_bounds  # the most that a cut in or beside each bin could gain
    double lower_bound  # some cut is known to gain this much
    const Entry* entries  # the rows of the mixed bins that reach the lower bound, sorted


cdef int try_mixed_cuts(Scan* scan, const void* argument) except -1 nogil:
    cdef const BinnedColumn* column = <const BinnedColumn*>argument
    cdef const Entry* entries = column.entries
    cdef intp width = scan.node.width, n
    cdef const double* stats
    cdef Neighbour highest = at_value(0), value
    cdef Estimator estimator = make_estimator(scan)
    cdef bint follows_wanted = False, is_wanted, is_mixed
    start_left(scan, scan.start)
    for code in range(column.coding.n_bins - 1):
        stats = column.bins + code * width
        n = <intp>stats[ROWS]
        if n == 0:
            continue
        is_wanted = column.upper_bounds[code] >= column.lower_bound
        if is_wanted:
            is_mixed = column.coding.is_mixed[code]
            value = at_value(column.coding.value[code])
            # An edge that reaches the lower bound makes both its bins reach it.
            if follows_wanted and estimate_gain(&estimator, scan.start) > scan.best_gain - scan.wide_error:
                copy(scan.left, scan.start, width)
                try_cut(scan, highest, at_row(entries[0]) if is_mixed else value)
            scan.bin = code
            highest = at_row(entries[n - 1]) if is_mixed else value
            if is_mixed:
                sweep_list(scan, entries, n, NULL)
                entries += n
        follows_wanted = is_wanted
        add(scan.start, stats, width)
    return try_known_against_missing(scan)


cdef inline int search_mixed_column(
    Scan* scan, intp column, const double* upper_bounds, double lower_bound, const Entry* entries
) except -1 nogil:
    cdef const Node* node = scan.node
    cdef const Coding* coding = &node.plan.table.codings[column]
    cdef BinnedColumn binned = BinnedColumn(coding, bins_of(node, column), upper_bounds, lower_bound, entries)
    start_mixed_column(scan, column)
    if scan.missing[ROWS] == node.rows.n:
        return 0
    return try_missing_sides(scan, try_mixed_cuts, &binned)


cdef int collect_rows(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    cdef const Node* node = (<const Refinements*>details).node
    cdef Refinement* refinements = (<const Refinements*>details).columns
    for block in range(count_blocks(node)):
        for i in range(first, end):
            refinements[i].end = collect_block(node, &refinements[i], block, refinements[i].end)
        check_interrupts(space, REFINE_ROWS * (end - first))


cdef int refine(Scan* scan, const double* upper_bounds, double lower_bound, intp n_values) except -1 nogil:
    """Search the columns that `plan_refinements` listed."""
    cdef const Node* node = scan.node
    cdef Scratch* scratch = &scan.space.scratch
    cdef Refinements wanted = planned_refinements(scan.space, node)
    cdef Refinement* refinements = wanted.columns
    cdef intp n_columns = wanted.n_columns
    cdef int32_t* rows = <int32_t*>reserve(
        &scratch.bounded.open_rows, (n_values + n_columns) * sizeof(int32_t)
    )
    for i in range(n_columns):
        refinements[i].end = rows
        rows += refinements[i].n_rows + 1
    cdef bint shares = is_shared(scan.space, node, n_columns * node.rows.n)
    run_task(scan.space, shares, collect_rows, &wanted, sizeof(wanted), n_columns)
    for i in range(n_columns):
        column, n = refinements[i].column, refinements[i].n_rows
        rows = refinements[i].end - n
        values = <double*>reserve(&scratch.bounded.open_values, n * sizeof(double))
        entries = <Entry*>reserve(&scratch.bounded.open_order, (n + 1) * sizeof(Entry))
        gather_rows(node, column, rows, n, values)
        sort_column(scan.space, node.plan, column, entries, n, values)
        for j in range(n):
            entries[j] = make_entry(key_of(entries[j]), rows[row_of(entries[j])])
        search_mixed_column(
            scan, column, upper_bounds + node.plan.table.codings[column].first_bin, lower_bound, entries
        )


cdef bint search_mixed_bins(Scan* scan) except -1 nogil:
    """Improve on the best of the other columns. False means that sorting the whole node is cheaper."""
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef double* upper_bounds = <double*>reserve(
        &scan.space.scratch.bounded.upper_bounds, plan.table.n_bins * sizeof(double)
    )
    cdef double lower_bound = bound_columns(
        scan, upper_bounds, scan.best.gain if scan.best.column >= 0 else REFUSED
    )
    cdef intp n_values = plan_refinements(scan.space, node, upper_bounds, lower_bound)
    if is_worth_narrowing(node, n_values):
        lower_bound = narrow(scan, upper_bounds, lower_bound, n_values)
        n_values = plan_refinements(scan.space, node, upper_bounds, lower_bound)
    else:
        drop_parts(scan.node)
    cdef double affordable = 0.15 + 0.85 / min(plan.max_depth - node.depth, 10 if keeps_lists(node) else 1)
    if not plan.is_forced and n_values > affordable * count_binned_cells(node):
        return False
    scan.space.paths |= BOUNDED
    scan.lower_bound = lower_bound
    refine(scan, upper_bounds, lower_bound, n_values)
    return True
