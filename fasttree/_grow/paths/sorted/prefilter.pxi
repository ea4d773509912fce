# The prefilter: a first, branch-free look at every list of a node with one number as its target.
#
# Usually a single column passes, and only that one is swept. It needs no division for each cut, as packed
# sums do, since a whole weight indexes a table.

cdef struct Prefilter:
    intp n_rows
    const double* deviations  # of each row from the mean, times its weight
    const intp* steps  # twice each row's whole weight, or NULL
    const double* scales  # a pair for each weight of a side: zero within a tie, and at a cut


cdef struct Ends:  # running sums from the two ends of a list
    const Entry* first
    const Entry* last
    double head, tail
    intp head_scale, tail_scale
    double peak  # the most squared error that a cut removes


cdef inline Ends start_ends(const Segment* segment) noexcept nogil:
    return Ends(segment.entries, segment.entries + segment.length - 1, 0, 0, 0, 0, 0)


cdef inline void step_inward(Prefilter sums, Ends* ends, intp i, bint has_ties) noexcept nogil:
    ends.head += sums.deviations[row_of(ends.first[i])]
    ends.tail += sums.deviations[row_of(ends.last[-i])]
    if sums.steps != NULL:
        ends.head_scale += sums.steps[row_of(ends.first[i])]
        ends.tail_scale += sums.steps[row_of(ends.last[-i])]
    else:
        ends.head_scale = ends.tail_scale = 2 * i + 2
    cdef double head = ends.head * ends.head, tail = ends.tail * ends.tail
    if has_ties:
        head *= sums.scales[ends.head_scale + can_cut(ends.first, i)]
        tail *= sums.scales[ends.tail_scale + can_cut(ends.last, -i - 1)]
        ends.peak = max(max(head, tail), ends.peak)
    else:
        ends.peak = max(max(head, tail) * sums.scales[2 * i + 3], ends.peak)


cdef inline void find_peaks(
    Prefilter sums, const Segment* one, const Segment* other, bint has_ties, double* peaks
) noexcept nogil:
    """Two lists give four running sums, enough to hide the latency of each."""
    cdef Ends first = start_ends(one), second = start_ends(other)
    for i in range(sums.n_rows // 2):
        step_inward(sums, &first, i, has_ties)
        step_inward(sums, &second, i, has_ties)
    peaks[0], peaks[1] = first.peak, second.peak


cdef inline bint is_plain_list(const Node* node, intp slot) noexcept nogil:
    """Whether it holds numbers, and no missing values."""
    cdef const Segment* segment = &node.lists.segments[slot]
    cdef Entry last = segment.entries[segment.length - 1]
    return not node.plan.n_levels[segment.column] and key_of(last) != MISSING_KEY


cdef const double* prefilter_lists(Scan* scan) except NULL nogil:
    """A ceiling on each list's gain. It may also raise the lower bound."""
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef const Segment* lists = node.lists.segments
    cdef intp n = node.rows.n, n_lists = node.lists.n_segments, j
    cdef bint is_weighted = node.rows.weights != NULL
    cdef double total = node.stats[WEIGHT], mean = node.stats[SUM] / total, side
    cdef intp n_sides = <intp>total if is_weighted else n // 2 + 1
    cdef double* deviations = <double*>reserve(
        &scan.space.scratch.sorted.prefilter, 8 * (2 * n + 2 * n_sides + n_lists)
    )
    cdef intp* steps = <intp*>(deviations + n)
    cdef double* scales = deviations + 2 * n
    cdef double* ceilings = scales + 2 * n_sides
    cdef double factor = total * gain_per_square(node, node.stats), least = least_whole_side(scan)
    cdef double centre = node.centre[0]
    cdef Rows rows = node.rows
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
    cdef double peaks[2]
    i = 0
    while i < n_lists:
        j = i
        if top >= perfect or not is_plain_list(node, i):
            ceilings[i] = INFINITY
        else:
            j += i + 1 < n_lists and is_plain_list(node, i + 1)
            if is_weighted:  # constants, for the compiler to fold
                find_peaks(Prefilter(n, deviations, steps, scales), &lists[i], &lists[j], True, peaks)
            elif lists[i].has_ties or lists[j].has_ties:
                find_peaks(Prefilter(n, deviations, NULL, scales), &lists[i], &lists[j], True, peaks)
            else:
                find_peaks(Prefilter(n, deviations, NULL, scales), &lists[i], &lists[j], False, peaks)
            ceilings[i], ceilings[j] = peaks[0] + scan.tolerance / 2, peaks[1] + scan.tolerance / 2
            top = max(top, max(peaks[0], peaks[1]))
            if n > GATHER_ROWS:
                check_interrupts(scan.space, 2 * n)
        i = j + 1
    if is_exact and top > 2 * scan.wide_error:
        scan.lower_bound = top - 2 * scan.wide_error
    return ceilings
