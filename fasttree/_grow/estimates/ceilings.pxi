# Cheap estimates of a cut's gain. None is too low by more than `scan.wide_error`, so they can rule cuts out.

cdef inline bint is_estimable(const Scan* scan) noexcept nogil:
    """Whether cuts may go unscored, and products of weights stay within float64."""
    cdef bint has_estimates = not scan.node.is_plain or scan.plan.criterion.uses_medians
    return has_estimates and scan.detail != EVERY_CUT and 1e-100 < scan.total[WEIGHT] < 1e100


cdef inline double last_estimable(const Scan* scan) noexcept nogil:
    """Beyond this left weight the right side, found by subtraction, has too few digits to estimate."""
    return scan.total[WEIGHT] * (1 - 1e-4) if not has_whole_weights(scan.node) else INFINITY


cdef inline double gain_per_square(const Node* node, const double* total) noexcept nogil:
    """What turns the squared error that a cut removes from a scalar target into its gain.

    For entropy and Poisson it gives the chi-squared statistic, which bounds the gain from above.
    """
    criterion, weight = node.plan.criterion.formula, <double>total[WEIGHT]
    if criterion == ENTROPY:
        return M_LOG2E * min(weight / fabs(total[CLASSES] * (total[SUM] / weight)), 1e100)
    if criterion == POISSON:
        return 1 / max(mean_of(node, total, 0), DBL_MIN)
    return 2 if criterion == GINI else 1


cdef inline double deviance_ceiling(const Node* node, double mean, double lead, double weight) noexcept nogil:
    """A nearly tight bound on one side's part of an entropy or Poisson gain.

    It is Taylor's, with the greatest curvature between the node's mean and the side's.
    """
    cdef double own = mean + lead / weight
    if node.plan.criterion.formula == POISSON:
        variance = node.centre[0] + min(mean, own)
    else:
        variance = min(mean * (1 - mean), own * (1 - own)) / M_LOG2E
    return lead * (lead / max(2 * weight * variance, DBL_MIN))


cdef inline double parted_terms(const Node* node, double left, double total) noexcept nogil:
    """n log n, summed over the two parts of a count."""
    return weight_log_weight(node, left) + weight_log_weight(node, total - left)


cdef inline double entropy_gain(const Scan* scan, intp first, intp second) noexcept nogil:
    """Of a left side with so many rows of each of two classes."""
    cdef const double* n_log_n = scan.plan.n_log_n
    cdef intp other_first = <intp>scan.total[CLASSES] - first, other_second = <intp>scan.total[SUM] - second
    return (
        (n_log_n[first] + n_log_n[second] - n_log_n[first + second])
        + (n_log_n[other_first] + n_log_n[other_second] - n_log_n[other_first + other_second])
        - scan.base
    )
