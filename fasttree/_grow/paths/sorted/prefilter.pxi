# The prefilter: a first, branch-free look at every list of a node with one number as its target.
#
# Usually a single column passes, and only that one is swept. It needs no division for each cut, as packed
# sums do, since a whole weight indexes a table.

cdef struct Prefilter:
    intp n_rows
    const double* deviations  # of each row from the mean, times its weight
    const intp* steps  # twice each row's whole weight, or NULL
    const double* scales  # a pair for each weight of a side: zero within a tie, and at a cut


cdef inline double find_list_peak(Prefilter sums, const Entry* entries, bint has_ties) noexcept nogil:
    """The highest gain in a list. A sum runs from each end, so that neither waits for its last addition."""
    cdef double head = 0, tail = 0, peak = 0
    cdef intp head_scale = 0, tail_scale = 0, last = sums.n_rows - 1
    for i in range(sums.n_rows // 2):
        head += sums.deviations[row_of(entries[i])]
        tail += sums.deviations[row_of(entries[last - i])]
        if not has_ties:
            peak = max(max(head * head, tail * tail) * sums.scales[2 * i + 3], peak)
            continue
        head_scale += sums.steps[row_of(entries[i])] if sums.steps != NULL else 2
        tail_scale += sums.steps[row_of(entries[last - i])] if sums.steps != NULL else 2
        at_head = head * head * sums.scales[head_scale + can_cut(entries, i)]
        peak = max(max(at_head, tail * tail * sums.scales[tail_scale + can_cut(entries, last - i - 1)]), peak)
    return peak


cdef const double* prefilter_lists(Scan* scan) except NULL nogil:
    """A ceiling on each list's gain. It may also raise the lower bound."""
    node, plan, rows, lists = scan.node, scan.plan, scan.node.rows, scan.node.lists.segments
    cdef intp n = rows.n, n_lists = node.lists.n_segments
    cdef bint is_weighted = node.rows.weights != NULL
    cdef double total = node.stats[WEIGHT], mean = node.stats[SUM] / total, centre = node.centre[0]
    cdef intp n_sides = <intp>total if is_weighted else n // 2 + 1
    deviations = <double*>reserve(&scan.scratch.prefilter, 8 * (2 * n + 2 * n_sides + n_lists))
    steps, scales, ceilings = <intp*>(deviations + n), deviations + 2 * n, deviations + 2 * (n + n_sides)
    cdef double factor = total * gain_per_square(node, node.stats), least = least_whole_side(scan)
    for i in range(n):
        deviations[i] = rows.targets[i] - centre - mean
    for i in range(n if is_weighted else 0):
        deviations[i], steps[i] = deviations[i] * rows.weights[i], 2 * <intp>rows.weights[i]
    for i in range(n_sides):
        side = as_float(i)
        scales[2 * i] = 0
        scales[2 * i + 1] = factor / (side * (total - side)) if min(side, total - side) >= least else 0

    cdef bint is_exact = not is_weighted or plan.min_rows_leaf == 1
    cdef double top = 0, perfect = scan.perfect - scan.tolerance if is_exact else INFINITY
    for i in range(n_lists):
        entries, ceilings[i] = lists[i].entries, INFINITY
        if top >= perfect or plan.n_levels[lists[i].column] or key_of(entries[n - 1]) == MISSING_KEY:
            continue
        if is_weighted:  # constants, for the compiler to fold
            peak = find_list_peak(Prefilter(n, deviations, steps, scales), entries, True)
        elif lists[i].has_ties:
            peak = find_list_peak(Prefilter(n, deviations, NULL, scales), entries, True)
        else:
            peak = find_list_peak(Prefilter(n, deviations, NULL, scales), entries, False)
        ceilings[i], top = peak + scan.tolerance / 2, max(top, peak)
        check_interrupts(scan.space, n)
    if is_exact and top > 2 * scan.wide_error:
        scan.lower_bound = max(scan.lower_bound, top - 2 * scan.wide_error)
    return ceilings
