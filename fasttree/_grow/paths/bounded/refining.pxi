# The exact best cut from a histogram: sort only the bins that could win.

cdef int try_mixed_cuts(Scan* scan, const void* sorted_rows) except -1 nogil:
    """The rows are those of the column's mixed bins that reach the lower bound."""
    cdef const Entry* entries = <const Entry*>sorted_rows
    cdef const Coding* coding = &scan.node.plan.table.codings[scan.column]
    cdef const double* upper_bounds = <double*>scan.space.scratch.bounded.upper_bounds.data + coding.first_bin
    cdef const double* bins = bins_of(scan.node, scan.column)
    cdef intp width = scan.node.width
    cdef Neighbour highest = at_value(0)
    cdef bint follows_open = False, is_open
    start_left(scan)
    for code in range(coding.n_bins - 1):
        n, is_open = <intp>bins[code * width + ROWS], upper_bounds[code] >= scan.lower_bound
        if n == 0:
            continue
        if is_open:
            is_mixed, value = coding.is_mixed[code], at_value(coding.value[code])
            if follows_open:  # a cut between two bins that reaches the lower bound makes both reach it
                copy(scan.left, scan.start, width)
                try_cut(scan, highest, at_row(entries[0]) if is_mixed else value)
            scan.bin, highest = code, at_row(entries[n - 1]) if is_mixed else value
            if is_mixed:
                sweep_steps(scan, Steps(n, entries, NULL), NULL)
                entries += n
        follows_open = is_open
        add(scan.start, bins + code * width, width)
    return try_known_against_missing(scan)


cdef int collect_rows(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    cdef const Node* node = (<const Refinements*>details).node
    cdef Refinement* refinements = (<const Refinements*>details).columns
    for block in range(count_blocks(node)):
        for i in range(first, end):
            refinements[i].end = collect_block(node, &refinements[i], block, refinements[i].end)
        check_interrupts(space, REFINE_ROWS * (end - first))


cdef int refine(Scan* scan, intp n_values) except -1 nogil:
    """Search the columns that `plan_refinements` listed."""
    cdef const Node* node = scan.node
    cdef BoundedScratch* scratch = &scan.space.scratch.bounded
    cdef Refinements wanted = planned_refinements(scan.space, node)
    cdef int32_t* rows = <int32_t*>reserve(&scratch.open_rows, 4 * (n_values + wanted.n_columns))
    for i in range(wanted.n_columns):
        wanted.columns[i].end = rows
        rows += wanted.columns[i].n_rows + 1
    cdef bint shares = is_shared(scan.space, node, wanted.n_columns * node.rows.n)
    run_task(scan.space, shares, collect_rows, &wanted, sizeof(wanted), wanted.n_columns)
    for i in range(wanted.n_columns):
        column, n = wanted.columns[i].column, wanted.columns[i].n_rows
        rows = wanted.columns[i].end - n
        values = <double*>reserve(&scratch.open_values, n * sizeof(double))
        entries = <Entry*>reserve(&scratch.open_order, (n + 1) * sizeof(Entry))
        gather_rows(node, column, rows, n, values)
        sort_column(scan.space, node.plan, column, entries, n, values)
        for j in range(n):
            entries[j] = make_entry(key_of(entries[j]), rows[row_of(entries[j])])
        start_mixed_column(scan, column)
        if scan.missing[ROWS] < node.rows.n:
            try_missing_sides(scan, try_mixed_cuts, entries)


cdef bint search_mixed_bins(Scan* scan) except -1 nogil:
    """Improve on the best of the other columns. False means that sorting the whole node is cheaper."""
    cdef Node* node = scan.node
    cdef size_t size = node.plan.table.n_bins * sizeof(double)
    cdef double* upper_bounds = <double*>reserve(&scan.space.scratch.bounded.upper_bounds, size)
    bound_columns(scan, upper_bounds, scan.best.gain if scan.best.column >= 0 else REFUSED)
    cdef intp n_values = plan_refinements(scan.space, node, upper_bounds, scan.lower_bound)
    if is_worth_narrowing(node, n_values):
        narrow(scan, upper_bounds, n_values)
        n_values = plan_refinements(scan.space, node, upper_bounds, scan.lower_bound)
    else:
        drop_parts(node)
    if not is_worth_refining(node, n_values):
        return False
    scan.space.paths |= BOUNDED
    refine(scan, n_values)
    return True
