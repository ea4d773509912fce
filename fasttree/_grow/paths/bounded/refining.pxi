# The exact best cut from a histogram: sort only the bins that could win.

cdef int try_mixed_cuts(Scan* scan, const void* sorted_rows) except -1 nogil:
    """The rows are those of the column's mixed bins that reach the lower bound."""
    entries, coding = <const Entry*>sorted_rows, &scan.plan.table.codings[scan.column]
    cdef const double* upper_bounds = <double*>scan.scratch.upper_bounds.data + coding.first_bin
    bins, width, highest = bins_of(scan.node, scan.column), scan.width, at_value(0)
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


cdef int collect_rows(Workspace* space, const Node* node, intp first, intp end) except -1 nogil:
    cdef Refinement* wanted = node.refinements.all
    for block in range(node.rows.n // REFINE_ROWS + 1):
        for i in range(first, end):
            wanted[i].end = collect(node, &wanted[i], block * REFINE_ROWS, wanted[i].end)
        check_interrupts(space, REFINE_ROWS * (end - first))


cdef int refine(Scan* scan, Refinements wanted) except -1 nogil:
    cdef const Node* node = scan.node
    cdef int32_t* rows = <int32_t*>reserve(&scan.scratch.open_rows, 4 * (wanted.n_values + wanted.n))
    for i in range(wanted.n):
        wanted.all[i].end, rows = rows, rows + wanted.all[i].n_rows + 1
    run_task(scan.space, collect_rows, node, wanted.n, wanted.n * node.rows.n)
    for i in range(wanted.n):
        column, n = wanted.all[i].column, wanted.all[i].n_rows
        values = <double*>reserve(&scan.scratch.open_values, 8 * (2 * n + 1))
        rows, entries = wanted.all[i].end - n, <Entry*>(values + n)
        read_rows(node, column, rows, n, values)
        sort_values(scan.space, entries, n, values)
        for j in range(n):
            entries[j] = make_entry(key_of(entries[j]), rows[row_of(entries[j])])
        start_mixed_column(scan, column)
        if scan.missing[ROWS] < node.rows.n:
            try_missing_sides(scan, try_mixed_cuts, entries)


cdef bint search_mixed_bins(Scan* scan) except -1 nogil:
    """Improve on the best of the other columns. False means that sorting the whole node is cheaper."""
    cdef size_t size = scan.plan.table.n_bins * sizeof(double)
    cdef double* upper_bounds = <double*>reserve(&scan.scratch.upper_bounds, size)
    bound_columns(scan, upper_bounds, scan.best.gain if scan.best.column >= 0 else REFUSED)
    plan_refinements(scan, upper_bounds, scan.lower_bound)
    cdef bint keeps_parts = is_worth_narrowing(scan.node) and narrows_for_child(scan.node)
    if is_worth_narrowing(scan.node):
        narrow(scan, upper_bounds)
        plan_refinements(scan, upper_bounds, scan.lower_bound)
    if not keeps_parts:
        drop_parts(scan.node)
    if not is_worth_refining(scan.node):
        return False
    scan.space.paths |= BOUNDED
    refine(scan, scan.node.refinements)
    return True
