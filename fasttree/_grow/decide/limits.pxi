# The limits on a node, on the sides of a split and on its gain.

cdef inline bint is_within_limits(const Node* node) noexcept nogil:
    """Whether the limits on depth and size let a node be split."""
    plan, record = node.plan, node.record
    return not (
        node.depth >= plan.max_depth
        or record.rows < plan.min_rows_split
        or node.rows.n < 2 * plan.min_rows_leaf
        or record.weight < 2 * plan.min_weight_leaf
        or record.weight < 2 * plan.min_cases - CASE_TOLERANCE
    )


cdef inline bint is_large_enough(const Scan* scan, double rows, double weight) noexcept nogil:
    return rows >= scan.plan.min_rows_leaf and (scan.min_weight <= 0 or weight >= scan.min_weight)


cdef inline bint fits_limits(const Scan* scan, double rows, double weight) noexcept nogil:
    """Whether a left side of this size leaves both sides large enough."""
    return is_large_enough(scan, min(rows, scan.total[ROWS] - rows), min(weight, scan.total[WEIGHT] - weight))


cdef inline double error_of_means(const Node* node) noexcept nogil:
    """What rounding may do to a side's mean, even to one near zero."""
    return 1e-13 * sqrt(node.record.impurity) if node.plan.criterion.degree == 2 else 0


cdef inline bint follows(const Node* node, int trend, double left, double right, double error) noexcept nogil:
    """Whether two sides' values, each off by up to the error, may obey a monotonic constraint."""
    cdef double margin = 1e-14 * (fabs(left) + fabs(right)) + 2 * error
    cdef double low = node.lowest - margin, high = node.highest + margin
    return ((right - left) * trend >= -margin) & (min(left, right) >= low) & (max(left, right) <= high)


cdef bint has_positive_targets(const Scan* scan) noexcept nogil:
    """On both sides, since Poisson cannot predict zero."""
    for output in range(scan.plan.n_outputs):
        if min(scan.left[SPREAD + 2 * output], scan.right[SPREAD + 2 * output]) < 0.5:
            return False
    return True


cdef inline double least_gain(const Scan* scan) noexcept nogil:
    """That makes a split worth taking."""
    cdef const Plan* plan = scan.plan
    cdef double least = max(plan.min_gain * scan.node.stats[WEIGHT], plan.min_decrease * plan.total_weight)
    return least * plan.n_outputs - scan.tolerance if least > 0 and plan.choice == GAIN else -INFINITY


cdef inline bint takes_any_cut(const Plan* plan) noexcept nogil:
    """Of those that leave enough rows on each side."""
    cdef bint has_limits = plan.min_weight_leaf > 0 or plan.min_gain > 0 or plan.min_decrease > 0
    return not (has_limits or plan.monotonic != NULL or plan.criterion.needs_positive_means)


cdef inline double least_whole_side(const Scan* scan) noexcept nogil:
    """In whole weights."""
    return max(ceil(scan.min_weight), scan.plan.min_rows_leaf)
