# The screen: a first, branch-free look at every list of a node with one unweighted number as its target.
#
# It is where a deep tree spends its time. Usually a single column passes, and only that one is swept.

cdef inline double peak_of_list(
    const Entry* entries, Py_ssize_t n, const double* deviations, const double* scales, bint has_ties
) noexcept nogil:
    """The most squared error that a cut removes. Two running sums, from the two ends, hide their latency."""
    cdef double head = 0, tail = 0, head_peak = 0, tail_peak = 0, head_scale, tail_scale
    cdef const Entry* last = entries + n - 1
    cdef Py_ssize_t i
    for i in range(n // 2):
        head += deviations[row_of(entries[i])]
        tail += deviations[row_of(last[-i])]
        if has_ties:
            head_scale = scales[2 * i + can_cut(entries, i)]
            tail_scale = scales[2 * i + can_cut(last, -i - 1)]
        else:
            head_scale = tail_scale = scales[2 * i + 1]
        head_peak = max(head * head * head_scale, head_peak)
        tail_peak = max(tail * tail * tail_scale, tail_peak)
    return max(head_peak, tail_peak)


cdef const double* screen_lists(Scan* scan) except? NULL nogil:
    """A ceiling on each list's gain, or NULL if the node cannot be screened. It may also raise the bar."""
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef Py_ssize_t n = node.n_rows, i
    if (
        node.segments == NULL or node.weights != NULL or not is_scalar(node) or n == 2
        or plan.views == NULL or plan.criterion == STD or plan.criterion == ABSOLUTE_ERROR
        or plan.random_cuts or plan.max_features < plan.n_columns
    ):
        return NULL
    cdef double* deviations = <double*>reserve(
        &scan.space.scratch.screen, (2 * n + node.n_segments) * sizeof(double)
    )
    cdef double* scales = deviations + n  # for a side of i + 1 rows: zero within a tie, and at a cut
    cdef double* ceilings = scales + n
    cdef double mean = node.stats[SUM] / n, factor = n * gain_per_square(node, node.stats), side
    cdef double smallest = max(plan.min_rows_leaf, scan.min_weight)
    for i in range(n):
        deviations[i] = node.targets[i] - node.centre[0] - mean
    for i in range(n // 2):
        side = i + 1
        scales[2 * i], scales[2 * i + 1] = 0, factor / (side * (n - side)) if side >= smallest else 0

    cdef bint is_exact = is_quadratic(plan) and plan.monotonic == NULL
    cdef double top = 0, perfect = node_cost(node) - scan.tolerance if is_exact else INFINITY, peak
    cdef const Segment* segment
    for i in range(node.n_segments):
        segment = &node.segments[i]
        if top >= perfect or plan.n_levels[segment.column] or key_of(segment.entries[n - 1]) == GAP_KEY:
            ceilings[i] = INFINITY
            continue
        if segment.has_ties:
            peak = peak_of_list(segment.entries, n, deviations, scales, True)
        else:
            peak = peak_of_list(segment.entries, n, deviations, scales, False)
        ceilings[i], top = peak + scan.tolerance / 2, max(top, peak)
        if n > GATHER_ROWS:
            spend(scan.space, n)
    if is_exact and top > 2 * scan.slack:
        scan.bar = top - 2 * scan.slack
    return ceilings
