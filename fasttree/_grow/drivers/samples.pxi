# A tree's root, from the rows of a `Sample`.

cdef void start_root(Node* root, Record* record, uint64_t seed, intp depth) noexcept nogil:
    cdef const Plan* plan = root.plan
    root.record, root.depth, root.seed, root.lowest, root.highest = record, depth, seed, -INFINITY, INFINITY
    memcpy(root.columns, plan.column_order, root.n_columns * sizeof(int32_t))
    memset(root.centre, 0, plan.n_outputs * sizeof(double))
    for i in range(plan.n_classes):
        root.classes[i] = <int32_t>i


cdef int load_rows(Workspace* space, const Plan* plan, Rows given) except -1 nogil:
    """Make a current node, with the rows of positive weight. `given` has all the table's, and no ids."""
    cdef intp n = given.n, n_outputs = plan.n_outputs, n_kept = 0
    for row in range(given.n if given.weights != NULL else 0):
        n -= given.weights[row] == 0
    space.current = new_node(
        plan, n, plan.n_columns, width_of(plan.n_classes, n_outputs),
        plan.has_weights and given.weights != NULL, given.shares != NULL,
    )
    cdef Rows own = space.current.rows
    for row in range(given.n):
        own.ids[n_kept] = <int32_t>row
        n_kept += given.weights == NULL or given.weights[row] > 0
    for row in range(n):
        for output in range(n_outputs):
            own.targets[row * n_outputs + output] = given.targets[own.ids[row] * n_outputs + output]
        if own.weights != NULL:
            own.weights[row] = given.weights[own.ids[row]]
        if own.shares != NULL:
            own.shares[row] = given.shares[own.ids[row]]
        if row % 256 == 0:
            check_interrupts(space, 256 * n_outputs)
