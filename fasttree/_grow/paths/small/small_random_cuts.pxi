# The random cuts of a node of a small subtree.

cdef struct SmallDraw:  # of one column
    double threshold
    double values[SET_ROWS]


cdef inline SmallDraw* small_draws(const Subtree* tree) except NULL nogil:
    cdef size_t size = tree.scan.node.plan.max_features * sizeof(SmallDraw)
    return <SmallDraw*>lasting(&tree.scan.space.scratch.small_draws, size)


cdef inline int add_random_cut(Subtree* tree, Py_ssize_t column, CutList* cuts) except -1 nogil:
    """Return its `Outcome`. The full search must score a category, or a column with missing values."""
    cdef const Node* node = tree.scan.node
    cdef Scratch* scratch = &tree.scan.space.scratch
    cdef SmallDraw* own = small_draws(tree) + cuts.end
    cdef RowSet left = 0
    cdef Py_ssize_t row
    if node.plan.n_levels[column]:
        return IS_SCORED
    cdef Extremes extremes = gather_extremes(node, column, own.values)
    if extremes.has_missing:
        return IS_SCORED
    if extremes.low == extremes.high:
        return IS_CONSTANT
    cdef double threshold = draw_threshold(node, column, extremes.low, extremes.high)
    for row in range(node.rows.n):
        left |= tree.bits[row] & -<RowSet>(own.values[row] <= threshold)
    (<RowSet*>scratch.small_lefts.data)[cuts.end] = left
    (<int64_t*>scratch.small_labels.data)[cuts.end] = make_label(node.plan, column, cuts.end)
    own.threshold, cuts.end = threshold, cuts.end + 1
    return IS_PACKED


cdef inline int make_random_cut(const Subtree* tree, const SmallCut* cut, Test* test) except -1 nogil:
    cdef const SmallDraw* own = small_draws(tree) + cut.place
    test[0] = Test(own.threshold, 0, 0, 1, NULL, 0, <int32_t>cut.column, CUT, False)
    find_values_beside(own.values, tree.scan.node.rows.n, own.threshold, &test.below, &test.above)
    return 0
