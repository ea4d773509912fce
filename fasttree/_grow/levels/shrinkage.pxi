# Scoring a category of many levels by the gain to expect on new rows. docs/many-levels.md gives the rule.
#
# A *deviation* is a group's sum less its weight times the mean, in each class or output.

# Among a tree's many small nodes, chance alone often parts the levels by a standard error or two.
cdef double CHANCE_ERRORS = 3


cdef inline double copies_in(const Node* node, const Group* group) noexcept nogil:
    """How often the level has been seen."""
    cdef const double* copy_weights = node.plan.copy_weights
    cdef double n = 0
    if not node.plan.copies_differ:
        return group.n_rows if copy_weights == NULL else group.stats[WEIGHT] / copy_weights[0]
    for i in range(CLASSES, group.n_stats):
        n += group.stats[i] / copy_weights[node.classes[slot_at(group, i) - CLASSES]]
    return n


cdef void add_squares(const Node* node, double* squares, intp known_in) noexcept nogil:
    """Tally the rows as squared error does, but with each weight times that of one copy of its row.

    Unless `known_in` is -1, leave out those whose value in that column is missing.
    """
    cdef const Plan* plan = node.plan
    clear(squares, node.width)
    for row in range(node.rows.n):
        if known_in >= 0 and isnan(value_of(node, known_in, row)):
            continue
        weight = weight_of(node, row)
        weight *= weight if plan.copy_weights == NULL else plan.copy_weights[0]
        squares[WEIGHT] += weight
        for output in range(plan.n_outputs):
            offset = node.rows.targets[row * plan.n_outputs + output] - node.centre[output]
            if plan.n_classes:
                squares[CLASSES + <intp>offset] += weight
            else:
                squares[SUM + 2 * output] += weight * offset
                squares[SPREAD + 2 * output] += weight * offset * offset


cdef const double* sum_squares(Scan* scan) noexcept nogil:
    """Those of the rows that the score counts."""
    node, plan = scan.node, scan.plan
    if plan.criterion.formula != POISSON and (plan.copy_weights != NULL or node.rows.weights == NULL):
        for slot in range(node.width):
            scan.spare[slot] = scan.total[slot] * (1 if plan.copy_weights == NULL else plan.copy_weights[0])
        if plan.copies_differ:
            scan.spare[WEIGHT] = 0
            for slot in range(CLASSES, node.width):
                scan.spare[slot] = scan.total[slot] * plan.copy_weights[node.classes[slot - CLASSES]]
                scan.spare[WEIGHT] += scan.spare[slot]
        return scan.spare
    if node.squares != NULL:
        return node.squares
    cdef bint counts_all = not scan.missing[ROWS] or scan.missing_side != MISSING
    if not (counts_all and scan.has_squares):
        add_squares(node, scan.squares, -1 if counts_all else scan.column)
        scan.has_squares = counts_all
    return scan.squares


cdef inline double squared_deviation(const Grouping* grouping, const Group* group) noexcept nogil:
    """A class that the group does not list deviates by all of its mean."""
    cdef intp step = slot_step(grouping.scan.node), i = 1 + step
    cdef double total = 0, listed = 0, weight = group.stats[WEIGHT]
    while i < group.n_stats:
        mean = grouping.means[slot_at(group, i)]
        deviation = group.stats[i] - weight * mean
        total, listed = total + deviation * deviation, listed + mean * mean
        i += step
    return total + weight * weight * (grouping.mean_squares - listed)


cdef inline bint may_trust_levels(const Node* node) noexcept nogil:
    """With three copies or fewer, `noise_to_signal` is always infinite."""
    return node.rows.n > 3 or node.plan.copy_weights != NULL


cdef inline double effective_dimensions(const Grouping* grouping) noexcept nogil:
    """Chance evens out over many classes. K equal ones count as K - 1, and uneven ones as fewer."""
    cdef const Node* node = grouping.scan.node
    cdef double squares = grouping.mean_squares, cubes = 0
    if node.plan.n_outputs > 1 or node.plan.n_classes <= 2 or squares > 1 - 1e-6:
        return 1
    for slot in range(CLASSES, node.width):
        cubes += grouping.means[slot] * grouping.means[slot] * grouping.means[slot]
    return max(1.0, (1 - squares) * (1 - squares) / (squares - 2 * cubes + squares * squares))


cdef double noise_to_signal(Grouping* grouping) noexcept nogil:
    """The variance within the levels, over that of their true means: infinite if they show none."""
    node, squares = grouping.scan.node, sum_squares(grouping.scan)
    cdef intp n_groups = grouping.n + grouping.n_ways - 1
    cdef double between = 0, n_copies = 0, squared_copies = 0
    cdef double scatter = total_spread(node, squares) - 2 * dot(node, grouping.means, squares)
    scatter += squares[WEIGHT] * grouping.mean_squares  # the squared deviations of the copies, each alone
    for i in range(n_groups):
        grouping.groups[i].copies = n = copies_in(node, &grouping.groups[i])
        between += squared_deviation(grouping, &grouping.groups[i]) / n
        n_copies, squared_copies = n_copies + n, squared_copies + n * n
    grouping.n_copies = n_copies
    if n_groups < 2:
        return INFINITY
    cdef bint are_pure = between >= scatter * (1 - 1e-12)
    if are_pure and n_copies > 2 * n_groups - 0.5:
        return 0
    cdef double by_chance = (n_groups - 1) / (n_copies - 1)  # the usual share of the scatter between levels
    cdef double error = sqrt(2 * by_chance * max(1 - by_chance, 0.0) / (n_copies + 1))
    error /= sqrt(effective_dimensions(grouping))
    if by_chance > 1 - 1e-9 or between <= scatter * (by_chance + CHANCE_ERRORS * error):
        return INFINITY
    cdef double within = 0 if are_pure else (scatter - between) / (n_copies - n_groups)
    return within * (n_copies - squared_copies / n_copies) / (between - (n_groups - 1) * within)


cdef void find_means(Grouping* grouping) noexcept nogil:
    cdef const Scan* scan = grouping.scan
    for slot in range(CLASSES, scan.width):
        grouping.means[slot] = scan.total[slot] / scan.total[WEIGHT]
    grouping.mean_squares = dot(scan.node, grouping.means, grouping.means)


cdef bint shrink_levels(Grouping* grouping) except -1 nogil:
    """Give each group its trust. False means that the levels differ no more than chance would have them."""
    scan, node = grouping.scan, grouping.scan.node
    cdef intp n_rare = 0
    cdef size_t size = 3 * node.width * sizeof(double)
    cdef size_t entries_size = node.plan.criterion.uses_medians * node.rows.n * sizeof(Entry)
    cdef double* sums = <double*>memset(reserve(&scan.scratch.shrinkage, size + entries_size), 0, size)
    grouping.trusted, grouping.means, grouping.drifts = sums, sums + node.width, sums + 2 * node.width
    find_means(grouping)
    cdef double ratio = noise_to_signal(grouping)
    if not ratio < INFINITY and scan.missing_side == MISSING:
        return False
    if are_new_levels_likely(grouping):
        n_rare = pool_rare_levels(grouping, <Entry*>(sums + 3 * node.width))
        find_means(grouping)
    if not ratio < INFINITY or not grouping.n:
        return False

    for i in range(grouping.n + grouping.n_ways - 1):
        group = &grouping.groups[i]
        # The rare levels' own effects are noise to their pool, since a new level shares none of them.
        group.trust = group.copies / (group.copies + ratio + (i == grouping.n) * n_rare / group.copies)
        add_group(sums, group.trust, group)
    for slot in range(CLASSES, node.width):
        grouping.drifts[slot] = (sums[slot] - sums[WEIGHT] * grouping.means[slot]) / scan.total[WEIGHT]
    grouping.mean_drift = dot(node, grouping.means, grouping.drifts)
    return True


cdef inline double expected_share(Grouping* grouping) noexcept nogil:
    """The part of `scan.left`'s gain to expect on new rows: 2d/c - 1, for deviations c that shrink to d."""
    scan, sums = grouping.scan, &grouping.running[<intp>(grouping.scan.missing_side == 0)]
    cdef intp step = slot_step(scan.node), slot = 1 + step
    cdef double missing_trust = grouping.groups[grouping.n].trust if scan.missing_side == 0 else 0
    cdef double trusted = grouping.trusted[WEIGHT] + missing_trust * scan.missing[WEIGHT]
    cdef double weight = scan.left[WEIGHT], squares = 0, products = 0
    if grouping.is_wide:
        squares = sums.own - weight * (2 * sums.with_mean - weight * grouping.mean_squares)
        products = sums.with_trusted - trusted * sums.with_mean - weight * (
            sums.with_drift + sums.trusted_with_mean - trusted * grouping.mean_squares
            - weight * grouping.mean_drift
        )
    else:
        while slot < scan.width:
            c = scan.left[slot] - weight * grouping.means[slot]
            d = grouping.trusted[slot] + missing_trust * scan.missing[slot] - trusted * grouping.means[slot]
            squares, products = squares + c * c, products + c * (d - weight * grouping.drifts[slot])
            slot += step
    return 2 * products / squares - 1 if squares > 0 else 0
