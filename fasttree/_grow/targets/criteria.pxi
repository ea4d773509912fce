# The formulas of the criteria, as functions of label statistics.
#
# A set's *cost* is its weight times its impurity, summed over the outputs. Its *proxy* is the part of the
# cost that does not add, negated, so a split gains the proxies of its branches less that of the whole.

cdef inline double weight_log_weight(const Node* node, double weight) noexcept nogil:
    """From the table, where there is one and the weight is a whole count."""
    if node.plan.n_log_n != NULL and has_whole_weights(node):
        return node.plan.n_log_n[<intp>weight]
    return weight * log2(weight) if weight > 0 else 0.0


cdef inline double sum_of_squares(const Node* node, const double* stats) noexcept nogil:
    """The proxy under Gini and squared error. Dividing first keeps tiny weights from underflow."""
    cdef intp step = slot_step(node), slot = 1 + step
    cdef double total = 0, per_weight = 1 / stats[WEIGHT]
    while slot < node.width:
        total += stats[slot] * (stats[slot] * per_weight)
        slot += step
    return total


cdef inline double information(const Node* node, const double* stats, bint from_table) noexcept nogil:
    """The cost under entropy, in bits."""
    cdef const double* n_log_n = node.plan.n_log_n
    cdef double total = 0
    if from_table:
        for slot in range(CLASSES, node.width):
            total += n_log_n[<intp>stats[slot]]
        return node.plan.n_outputs * n_log_n[<intp>stats[WEIGHT]] - total
    for slot in range(CLASSES, node.width):
        if 0 < stats[slot] < stats[WEIGHT]:
            total -= stats[slot] * log2(stats[slot] / stats[WEIGHT])
    return total


cdef inline double squares_error(const Node* node, double mean) noexcept nogil:
    """What rounding may add to the squared deviations of a branch that was found by subtraction."""
    about_mean = mean * mean * node.stats[WEIGHT] if node.rows.weights != NULL else 0
    return 1e-15 * (node.stats[SPREAD] + about_mean)


cdef inline double weighted_std(const Node* node, const double* stats) noexcept nogil:
    """Squares that rounding alone could have left are none: a root would magnify them from 1e-16 to 1e-8."""
    cdef double mean = stats[SUM] / stats[WEIGHT], squares = stats[SPREAD] - mean * stats[SUM]
    return stats[WEIGHT] * sqrt(squares / stats[WEIGHT]) if squares > 10 * squares_error(node, mean) else 0


cdef inline double root_error(const Node* node, const double* stats) noexcept nogil:
    """What rounding may do to `weighted_std`: the smaller it is, the more its root magnifies."""
    cdef double root = weighted_std(node, stats) if stats[WEIGHT] > 0 else 0
    return squares_error(node, stats[SUM] / stats[WEIGHT]) * (stats[WEIGHT] / root) if root > 0 else 0


cdef inline double log_of_sum(double other, double own) noexcept nogil:
    """log((own + other) / own)"""
    return log1p(min(other / own, DBL_MAX))


cdef double pairwise_cost(const Node* node, const double* stats) noexcept nogil:
    """The cost of classes, as each joins those before it. Nothing cancels, however heavy one of them is."""
    cdef const int32_t* outputs = node.plan.output_of_class
    cdef double total = 0, before = 0
    for i in range(node.width - CLASSES):
        if i and outputs != NULL and outputs[node.classes[i]] != outputs[node.classes[i - 1]]:
            before = 0
        own = max(stats[CLASSES + i], 0.0)
        if node.plan.criterion.formula == GINI:
            total += 2 * own * (before / stats[WEIGHT])
        elif own > 0 and before > 0:
            total += M_LOG2E * (own * log_of_sum(before, own) + before * log_of_sum(own, before))
        before += own
    return total


cdef double other_proxy(const Node* node, const double* stats) noexcept nogil:
    cdef double total = 0
    if node.is_plain and node.plan.n_classes:
        return -pairwise_cost(node, stats)
    if node.plan.criterion.formula == ENTROPY:
        return -information(node, stats, has_whole_weights(node))
    if node.plan.criterion.formula == STD:
        return -weighted_std(node, stats)
    for output in range(node.plan.n_outputs):
        total += stats[WEIGHT] * deviance(stats[SUM + 2 * output] / stats[WEIGHT], node.centre[output])
    return total


cdef inline double proxy(const Node* node, const double* stats) noexcept nogil:
    if stats[WEIGHT] <= 0:
        return 0
    if node.plan.criterion.is_quadratic and not (node.is_plain and node.plan.n_classes):
        return sum_of_squares(node, stats)
    return other_proxy(node, stats)


cdef inline double total_spread(const Node* node, const double* stats) noexcept nogil:
    """Over the outputs. A class counts as a vector of zeros with a single one."""
    cdef double total = 0
    if node.plan.n_classes:
        return node.plan.n_outputs * stats[WEIGHT]
    for output in range(node.plan.n_outputs):
        total += stats[SPREAD + 2 * output]
    return total


cdef inline double additive_cost(const Node* node, const double* stats) noexcept nogil:
    cdef Formula formula = node.plan.criterion.formula
    if formula == GINI and not node.is_plain or formula == SQUARED_ERROR or formula == POISSON:
        return total_spread(node, stats)


cdef inline double cost(const Node* node, const double* stats) noexcept nogil:
    if node.plan.criterion.formula == ENTROPY and node.rows.weights != NULL and not node.is_plain:
        return max(0.0, information(node, stats, False))  # more precise than the table
    return max(0.0, additive_cost(node, stats) - proxy(node, stats))


cdef inline double mean_of(const Node* node, const double* stats, intp output) noexcept nogil:
    """An output's mean or, of two classes, the second one's share."""
    return node.centre[output] + stats[SUM + 2 * output] / stats[WEIGHT]


cdef inline double node_cost(const Node* node) noexcept nogil:
    return node.record.impurity * node.record.weight * node.plan.n_outputs


cdef inline double rounding_error(const Node* node) noexcept nogil:
    """How close two gains must be to tie. Class proxies are of the order of the weight, however pure."""
    cdef double error = 1e-12 * node_cost(node), weight = node.stats[WEIGHT] * node.plan.n_outputs
    if node.plan.n_classes and not node.is_plain:
        error += (2e-14 if node.plan.criterion.formula == ENTROPY else 2e-15) * weight
    return error
