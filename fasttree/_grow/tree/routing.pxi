# Tests: making one from the winning candidate, and sending rows through it.

cdef inline double midpoint(double below, double above) noexcept nogil:
    """Halfway, but never rounded up to `above` and never overflowing."""
    cdef double middle = (below + above) / 2
    if not fabs(middle) < INFINITY:
        middle = below / 2 + above / 2
    return middle if below <= middle < above else below


cdef inline Test make_cut(intp column, double below, double above) noexcept nogil:
    return Test(midpoint(below, above), below, above, 1, NULL, 0, <int32_t>column, CUT, False)


cdef int make_test(const Scan* scan, const Candidate* candidate, Test* test) except -1 nogil:
    cdef const Node* node = scan.node
    cdef intp column = candidate.column
    if candidate.shape == CUT:
        test[0] = make_cut(
            column,
            neighbour_value(node, column, candidate.below),
            neighbour_value(node, column, candidate.above),
        )
        if not isnan(candidate.drawn):
            test.threshold = candidate.drawn
        return 0
    test[0] = Test(0, 0, 0, 1, NULL, <int32_t>candidate.n_levels, <int32_t>column, candidate.shape, False)
    test.levels = new_levels(scan.space.arena, candidate.n_levels)
    for i in range(candidate.n_levels):
        test.levels[i] = kept_levels(scan, candidate)[i].level


cdef inline int32_t* spread_levels(Workspace* space, const Plan* plan, const Test* test) except NULL nogil:
    """A table from level to branch. It holds MISSING throughout between uses: call `wipe_levels` after."""
    cdef Buffer* table = &space.scratch.level_branches
    cdef intp size = (plan.most_levels + 1) * sizeof(int32_t), i
    if not table.used:
        memset(append(table, size), MISSING, size)
    for i in range(test.n_levels):
        (<int32_t*>table.data)[test.levels[i].code] = test.levels[i].branch
    return <int32_t*>table.data


cdef inline void wipe_levels(int32_t* table, const Test* test) noexcept nogil:
    cdef intp i
    for i in range(test.n_levels):
        table[test.levels[i].code] = MISSING


cdef inline int32_t branch_for(const Test* test, const int32_t* table, double value) noexcept nogil:
    if isnan(value):
        return MISSING
    return (value > test.threshold) ^ test.flipped if test.shape == CUT else table[<intp>value]


cdef struct Routing:
    const Node* node
    const Test* test
    const int32_t* table
    const uint16_t* codes  # of the rows, if they are at hand
    int32_t* branches


cdef inline int route_by_codes(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    """Only the rows in a mixed bin that holds the threshold need their values."""
    cdef Routing routing = (<const Routing*>details)[0]
    cdef const Node* node = routing.node
    cdef intp column = routing.test.column
    cdef const Coding* coding = &node.plan.table.codings[column]
    cdef int32_t cut = <int32_t>node.split.bin, missing_code = <int32_t>coding.n_bins - 1
    cdef bint is_mixed = coding.kind == BINNED and coding.is_mixed[cut]
    cdef uint16_t own[GATHER_ROWS]
    cdef const uint16_t* codes = own
    while first < end:
        n, branches = min(<intp>GATHER_ROWS, end - first), routing.branches + first
        if routing.codes == NULL:
            gather_codes(&node.plan.table, column, node.rows.ids + first, n, own)
        else:
            codes = routing.codes + first
        for i in range(n):
            branches[i] = (codes[i] > cut) - 2 * (codes[i] == missing_code)
        for i in range(n if is_mixed else 0):
            if codes[i] == cut:
                branches[i] = value_of(node, column, first + i) > routing.test.threshold
        first += n


cdef inline void route_block(
    const Table* table, Test test, const int32_t* level_branches, const int32_t* ids, intp n,
    int32_t* branches,
) noexcept nogil:
    """Up to `GATHER_ROWS` rows. The test is a copy, which no store to `branches` can change."""
    cdef double values[GATHER_ROWS]
    cdef uint16_t codes[GATHER_ROWS]
    if test.shape != CUT and is_ranked(table, test.column):
        gather_codes(table, test.column, ids, n, codes)
        for i in range(n):
            branches[i] = level_branches[codes[i]]
        return
    gather(table, test.column, ids, n, values)
    if test.shape == CUT:
        for i in range(n):
            branches[i] = (values[i] > test.threshold) - (values[i] != values[i])
    else:
        for i in range(n):
            branches[i] = branch_for(&test, level_branches, values[i])


cdef inline int route_by_values(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    cdef Routing routing = (<const Routing*>details)[0]
    cdef const Node* node = routing.node
    while first < end:
        n = min(<intp>GATHER_ROWS, end - first)
        route_block(
            &node.plan.table, routing.test[0], routing.table, node.rows.ids + first, n,
            routing.branches + first,
        )
        first += n


cdef inline int route_by_list(
    Workspace* space, Node* node, const Test* test, int32_t* branches
) except -1 nogil:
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
    cdef const uint16_t* codes = space.gathered if space.gathered_for == node.record else NULL
    cdef Routing routing = Routing(node, test, NULL, codes, branches)
    cdef bint shares = is_shared(space, node, 2 * node.rows.n)
    if test.shape != CUT:
        routing.table = spread_levels(space, node.plan, test)
        run_task(space, shares, route_by_values, &routing, sizeof(routing), node.rows.n)
        wipe_levels(<int32_t*>routing.table, test)
    elif node.plan.table.views == NULL or node.lists.segments != NULL and not is_ranked(
        &node.plan.table, test.column
    ):
        route_by_list(space, node, test, branches)
    elif node.split.bin >= 0:
        run_task(space, shares, route_by_codes, &routing, sizeof(routing), node.rows.n)
    else:
        run_task(space, shares, route_by_values, &routing, sizeof(routing), node.rows.n)
