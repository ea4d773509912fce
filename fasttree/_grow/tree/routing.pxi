# Tests: making one from the winning candidate, and sending rows through it.

cdef inline double midpoint(double below, double above) noexcept nogil:
    """Halfway, but never rounded up to `above` and never overflowing."""
    cdef double middle = (below + above) / 2
    if not fabs(middle) < INFINITY:
        middle = below / 2 + above / 2
    return middle if below <= middle < above else below


cdef inline Test make_cut(intp column, double below, double above) noexcept nogil:
    return Test(midpoint(below, above), below, above, 1, NULL, 0, <int32_t>column, CUT, False)


cdef inline Test cut_beside(const Node* node, intp column, Neighbour below, Neighbour above) noexcept nogil:
    return make_cut(column, neighbour_value(node, column, below), neighbour_value(node, column, above))


cdef int make_test(const Scan* scan, const Candidate* candidate, Test* test) except -1 nogil:
    cdef intp column = candidate.column
    if candidate.shape == CUT:
        test[0] = cut_beside(scan.node, column, candidate.below, candidate.above)
        if not isnan(candidate.drawn):
            test.threshold = candidate.drawn
        return 0
    test[0] = Test(0, 0, 0, 1, NULL, <int32_t>candidate.n_levels, <int32_t>column, candidate.shape, False)
    test.levels = new_levels(scan.space.arena, candidate.n_levels)
    for i in range(candidate.n_levels):
        test.levels[i] = kept_levels(scan, candidate)[i].level


cdef inline int32_t* spread_levels(Workspace* space, const Plan* plan, const Test* test) except NULL nogil:
    """A table from level to branch. It holds MISSING throughout between uses: call `wipe_levels` after."""
    table, size = &space.scratch.level_branches, (plan.most_levels + 1) * sizeof(int32_t)
    if not table.used:
        memset(append(table, size), MISSING, size)
    for i in range(test.n_levels):
        (<int32_t*>table.data)[test.levels[i].code] = test.levels[i].branch
    return <int32_t*>table.data


cdef inline void wipe_levels(int32_t* table, const Test* test) noexcept nogil:
    for i in range(test.n_levels):
        table[test.levels[i].code] = MISSING


cdef inline int32_t branch_for(const Test* test, const int32_t* table, double value) noexcept nogil:
    if test.shape == CUT:  # without a jump, for the compiler to make vectors
        return ((value > test.threshold) ^ test.flipped) | MISSING * (value != value)
    return MISSING if isnan(value) else table[<intp>value]


cdef inline int route_by_values(
    Workspace* space, const Plan* plan, Test test, int32_t* ids, intp n_rows, int32_t* branches
) except -1 nogil:
    """The test is a copy, which no store to `branches` can change."""
    cdef double values[GATHER_ROWS]
    cdef int32_t* level_branches = spread_levels(space, plan, &test)
    for block in range((n_rows + GATHER_ROWS - 1) // GATHER_ROWS):
        first, n = block * GATHER_ROWS, min(<intp>GATHER_ROWS, n_rows - block * GATHER_ROWS)
        gather(&plan.table, test.column, ids + first, n, values)
        for i in range(n):
            branches[first + i] = branch_for(&test, level_branches, values[i])
    wipe_levels(level_branches, &test)


cdef void route_by_codes(Workspace* space, Node* node, const Test* test, int32_t* branches) noexcept nogil:
    """Only the rows in the threshold's bin need their values, and only if it is mixed."""
    cdef const Coding* coding = &node.plan.table.codings[test.column]
    cdef int32_t cut = <int32_t>node.split.bin, missing_code = <int32_t>coding.n_bins - 1
    cdef uint16_t own[GATHER_ROWS]
    for block in range((node.rows.n + GATHER_ROWS - 1) // GATHER_ROWS):
        first, n = block * GATHER_ROWS, min(<intp>GATHER_ROWS, node.rows.n - block * GATHER_ROWS)
        codes = <uint16_t*>space.gathered + first if space.gathered_for == node.record else &own[0]
        if codes == own:
            gather_codes(&node.plan.table, test.column, node.rows.ids + first, n, own)
        for i in range(n):
            branches[first + i] = (codes[i] > cut) - 2 * (codes[i] == missing_code)
        for i in range(n if coding.kind == BINNED and coding.is_mixed[cut] else 0):
            if codes[i] == cut:
                branches[first + i] = value_of(node, test.column, first + i) > test.threshold


cdef int route_by_list(Workspace* space, Node* node, const Test* test, int32_t* branches) except -1 nogil:
    cdef Ordering ordering
    if node.plan.max_leaves:  # other nodes have been searched since this one
        prepare_order(space, node)
    order_column(space, node, test.column, &ordering)
    cdef int32_t zero_branch = test.threshold < 0
    cdef intp n_below = node.split.rows_below - (0 if zero_branch else ordering.n_zeros)
    for i in range(node.rows.n if ordering.n_zeros else 0):
        branches[i] = zero_branch
    for i in range(ordering.n_known):
        branches[row_of(ordering.entries[i])] = i >= n_below
    for i in range(ordering.n_known, ordering.n_known + ordering.n_missing):
        branches[row_of(ordering.entries[i])] = MISSING


cdef inline int route(Workspace* space, Node* node, const Test* test, int32_t* branches) except -1 nogil:
    """Fill in each row's branch, or MISSING."""
    cdef bint has_list = node.lists.segments != NULL and not is_ranked(&node.plan.table, test.column)
    if test.shape == CUT and (has_list or node.plan.table.views == NULL):
        return route_by_list(space, node, test, branches)
    if test.shape != CUT or node.split.bin < 0:
        return route_by_values(space, node.plan, test[0], node.rows.ids, node.rows.n, branches)
    route_by_codes(space, node, test, branches)
