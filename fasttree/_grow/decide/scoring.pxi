# The true gain of a two-way split, and keeping the best so far.

cdef double score_absolute(Scan* scan, double* costs) except? -1 nogil:
    cdef double medians[2]
    costs[0] = costs[1] = medians[0] = medians[1] = 0
    for side in range(2):
        for output in range(scan.plan.n_outputs):
            costs[side] += absolute_cost(scan.space, scan.node, output, scan.row_sides, side, &medians[side])
    if scan.trend and not follows(scan.node, scan.trend, medians[0], medians[1], 0):
        return REFUSED
    return -costs[0] - costs[1] - scan.base


cdef inline double score(Scan* scan) except? -1 nogil:
    """The gain of parting `scan.left` from the rest, or REFUSED."""
    cdef const Node* node = scan.node
    cdef double costs[2]
    if not node.is_plain or node.plan.criterion.uses_medians:
        combine(scan.right, scan.total, -1, scan.left, node.width)
    if not fits_limits(scan, scan.left[ROWS], scan.left[WEIGHT]):
        return REFUSED
    if node.plan.criterion.uses_medians:
        return score_absolute(scan, costs)
    if scan.trend:
        left, right = mean_of(node, scan.left, 0), mean_of(node, scan.right, 0)
        if not follows(node, scan.trend, left, right, error_of_means(node)):
            return REFUSED
    if node.plan.criterion.needs_positive_means and not has_positive_targets(scan):
        return REFUSED
    cdef double right_proxy = proxy(node, scan.right)
    scan.score_error = 0
    if node.plan.criterion.formula == STD:
        scan.score_error = root_error(node, scan.left) + root_error(node, scan.right)
    if node.rows.weights != NULL and not (node.plan.n_classes or node.is_plain) and scan.right[WEIGHT] > 0:
        # The right side is found by subtraction, so the lighter it is, the fewer digits it has.
        scan.score_error += fabs(right_proxy) * min(1e-15 * node.stats[WEIGHT] / scan.right[WEIGHT], 1.0)
    cdef double gain = proxy(node, scan.left) + right_proxy - scan.base
    priority = scan.plan.priority
    if scan.score_error and scan.best.column >= 0 and priority[scan.column] < priority[scan.best.column]:
        return gain + scan.score_error  # it would win a tie
    return gain - scan.score_error


cdef inline int accept(Scan* scan, double gain, Shape shape) except -1 nogil:
    """Make the split just scored the best so far. The caller adds where it cuts."""
    cdef Candidate* best = &scan.best
    best.gain, best.column, best.shape = gain, scan.column, shape
    best.missing_side, best.bin, best.drawn = scan.missing_side, scan.bin, scan.drawn
    best.rows_below = <intp>(scan.left[ROWS] - (scan.missing[ROWS] if scan.missing_side == 0 else 0))
    best.weights[0], best.weights[1] = scan.left[WEIGHT], scan.right[WEIGHT]
    best.known_weight = scan.node.stats[WEIGHT] - scan.missing[WEIGHT]
    best.n_levels, best.penalty, best.shrinkage, best.allowed = 0, scan.penalty, 0, True
    copy(scan.node.split.left, scan.left, scan.width)
    best.tolerance = scan.tolerance + 2 * scan.score_error
    if scan.detail != EVERY_CUT:
        scan.best_gain = gain + best.tolerance
    if scan.detail == SEARCH or shape == MULTIWAY:
        return 0
    if scan.plan.criterion.uses_medians:
        score_absolute(scan, best.costs)
    elif scan.plan.criterion.needs_positive_means:  # the deviances are added when it is described
        best.costs[0], best.costs[1] = -proxy(scan.node, scan.left), -proxy(scan.node, scan.right)
    else:
        best.costs[0], best.costs[1] = cost(scan.node, scan.left), cost(scan.node, scan.right)


cdef inline int list_if_asked(Scan* scan) except -1 nogil:
    if scan.detail == EVERY_CUT:
        (<Candidate*>append(&scan.scratch.cuts, sizeof(Candidate)))[0] = scan.best


cdef inline int try_cut(Scan* scan, Neighbour below, Neighbour above) except -1 nogil:
    cdef double gain = score(scan)
    if gain > scan.best_gain:
        scan.first_gain = min(scan.first_gain, gain)
        accept(scan, gain, CUT)
        scan.best.below, scan.best.above = below, above
        list_if_asked(scan)
