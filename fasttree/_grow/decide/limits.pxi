# The limits on a node, on the sides of a split and on its gain.

cdef inline bint is_within_limits(const Node* node) noexcept nogil:
    """Whether the limits on depth and size let a node be split."""
    cdef const Plan* plan = node.plan
    cdef const Record* record = node.record
    return not (
        node.depth >= plan.max_depth
        or record.rows < plan.min_rows_split
        or node.rows.n < 2 * plan.min_rows_leaf
        or record.weight < 2 * plan.min_weight_leaf
        or record.weight < 2 * plan.min_cases - CASE_TOLERANCE
    )


cdef inline bint is_large_enough(const Scan* scan, double rows, double weight) noexcept nogil:
    return rows >= scan.node.plan.min_rows_leaf and (scan.min_weight <= 0 or weight >= scan.min_weight)


cdef inline bint fits_limits(const Scan* scan, double rows, double weight) noexcept nogil:
    """Whether a left side of this size leaves both sides large enough."""
    return is_large_enough(scan, min(rows, scan.total[ROWS] - rows), min(weight, scan.total[WEIGHT] - weight))


cdef inline double least_side(const Scan* scan) noexcept nogil:
    """In whole weights."""
    return max(ceil(scan.min_weight), scan.node.plan.min_rows_leaf)


cdef inline bint follows_trend(const Scan* scan, double left, double right) noexcept nogil:
    cdef double margin = 1e-14 * (fabs(left) + fabs(right))
    return (
        (right - left) * scan.trend >= -margin
        and min(left, right) >= scan.node.lowest - margin
        and max(left, right) <= scan.node.highest + margin
    )


cdef bint has_positive_targets(const Node* node, const double* stats) noexcept nogil:
    """Poisson cannot predict zero."""
    cdef Py_ssize_t output
    for output in range(node.plan.n_outputs):
        if stats[SPREAD + 2 * output] < 0.5:
            return False
    return True


cdef inline bint gains_enough(const Scan* scan) noexcept nogil:
    cdef const Plan* plan = scan.node.plan
    cdef double least = max(plan.min_gain * scan.node.stats[WEIGHT], plan.min_decrease * plan.total_weight)
    return plan.choice != GAIN or least <= 0 or not scan.best.gain + scan.tolerance < least * plan.n_outputs
