# Scoring a category of many levels by the gain to expect on new rows. docs/many-levels.md gives the rule.
#
# A *deviation* is a group's sum less its weight times the mean, in each class or output.

# Among a tree's many small nodes, chance alone often parts the levels by a standard error or two.
cdef double CHANCE_ERRORS = 3


cdef inline intp slot_step(const Node* node) noexcept nogil:
    """The slots that hold sums of targets are `range(1 + step, width, step)`."""
    return 1 if node.plan.n_classes else 2


cdef inline double copies_in(const Grouping* grouping, const Group* group) noexcept nogil:
    """How often the level has been seen."""
    cdef const Node* node = grouping.scan.node
    cdef const double* copy_weights = node.plan.copy_weights
    cdef double n = 0
    if copy_weights == NULL or not node.plan.copies_differ:
        return group.rows if copy_weights == NULL else group.weight / copy_weights[0]
    if grouping.is_wide:
        for i in range(group.n_counts):
            n += group.counts[i].weight / copy_weights[node.classes[group.counts[i].label - CLASSES]]
        return n
    cdef const double* stats = stats_of(grouping, group)
    for i in range(CLASSES, node.width):
        n += stats[i] / copy_weights[node.classes[i - CLASSES]]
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


cdef const double* sum_squares(Grouping* grouping) noexcept nogil:
    """Those of the rows that the score counts."""
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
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
    if scan.missing[ROWS] and scan.missing_side == MISSING:
        add_squares(node, scan.spare, scan.column)
        return scan.spare
    if not scan.has_squares:
        add_squares(node, scan.squares, -1)
        scan.has_squares = True
    return scan.squares


cdef double total_scatter(Grouping* grouping) noexcept nogil:
    """The squared deviations of all the copies, each taken alone."""
    cdef const Node* node = grouping.scan.node
    cdef const double* squares = sum_squares(grouping)
    cdef intp step = slot_step(node), slot = 1 + step
    cdef double total = squares[WEIGHT] * grouping.mean_squares
    while slot < node.width:
        total += squares[slot + 1 - step] - 2 * grouping.means[slot] * squares[slot]
        slot += step
    return total


cdef inline double squared_deviation(const Grouping* grouping, const Group* group) noexcept nogil:
    cdef const Node* node = grouping.scan.node
    cdef intp step = slot_step(node), slot = 1 + step
    cdef double total = 0
    if grouping.is_wide:
        for i in range(group.n_counts):
            deviation = group.counts[i].weight - 2 * group.weight * grouping.means[group.counts[i].label]
            total += group.counts[i].weight * deviation
        return total + group.weight * group.weight * grouping.mean_squares
    cdef const double* stats = stats_of(grouping, group)
    while slot < node.width:
        deviation = stats[slot] - group.weight * grouping.means[slot]
        total += deviation * deviation
        slot += step
    return total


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


cdef double noise_to_signal(Grouping* grouping, intp n_groups) noexcept nogil:
    """The variance within the levels, over that of their true means: infinite if they show none."""
    cdef double between = 0, n_copies = 0, squared_copies = 0, scatter = total_scatter(grouping)
    for i in range(n_groups):
        grouping.groups[i].copies = n = copies_in(grouping, &grouping.groups[i])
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
    cdef intp step = slot_step(scan.node), slot = 1 + step
    grouping.mean_squares = 0
    while slot < scan.node.width:
        grouping.means[slot] = scan.total[slot] / scan.total[WEIGHT]
        grouping.mean_squares += grouping.means[slot] * grouping.means[slot]
        slot += step


cdef bint shrink_levels(Grouping* grouping) except -1 nogil:
    """Give each group its trust. False means that the levels differ no more than chance would have them."""
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef intp step = slot_step(node), slot = 1 + step, n_rare = 0, i
    cdef size_t size = 3 * node.width * sizeof(double)
    cdef size_t entries_size = node.plan.criterion.uses_medians * node.rows.n * sizeof(Entry)
    cdef double* sums = <double*>memset(reserve(&scan.space.scratch.shrinkage, size + entries_size), 0, size)
    cdef Group* group
    grouping.trusted, grouping.means, grouping.drifts = sums, sums + node.width, sums + 2 * node.width
    find_means(grouping)
    cdef double ratio = noise_to_signal(grouping, grouping.n + (scan.missing_side != MISSING))
    if not ratio < INFINITY and scan.missing_side == MISSING:
        return False
    if are_new_levels_likely(grouping):
        n_rare = pool_rare_levels(grouping, <Entry*>(sums + 3 * node.width))
        find_means(grouping)
    if not ratio < INFINITY or not grouping.n:
        return False

    for i in range(grouping.n + (scan.missing_side != MISSING)):
        group = &grouping.groups[i]
        # The rare levels' own effects are noise to their pool, since a new level shares none of them.
        group.trust = group.copies / (group.copies + ratio + (i == grouping.n) * n_rare / group.copies)
        add_group(grouping, sums, group.trust, group)
    grouping.mean_drift = 0
    while slot < node.width:
        grouping.drifts[slot] = (sums[slot] - sums[WEIGHT] * grouping.means[slot]) / scan.total[WEIGHT]
        grouping.mean_drift += grouping.means[slot] * grouping.drifts[slot]
        slot += step
    return True


cdef inline double expected_share(const Grouping* grouping, const double* left) noexcept nogil:
    """The part of a subset's gain to expect on new rows: 2d/c - 1, for deviations c that shrink to d."""
    cdef const Scan* scan = grouping.scan
    cdef const RunningSums* sums = &grouping.running
    cdef intp step = slot_step(scan.node), slot = 1 + step
    cdef double weight = left[WEIGHT], trusted = grouping.trusted[WEIGHT], squares = 0, products = 0
    cdef double missing_trust = grouping.groups[grouping.n].trust if scan.missing_side == 0 else 0
    if grouping.is_wide:
        squares = sums.own - weight * (2 * sums.with_mean - weight * grouping.mean_squares)
        products = sums.with_trusted - trusted * sums.with_mean - weight * (
            sums.with_drift + sums.trusted_with_mean - trusted * grouping.mean_squares
            - weight * grouping.mean_drift
        )
    else:
        trusted += missing_trust * scan.missing[WEIGHT]
        while slot < scan.node.width:
            c = left[slot] - weight * grouping.means[slot]
            d = grouping.trusted[slot] + missing_trust * scan.missing[slot] - trusted * grouping.means[slot]
            squares, products = squares + c * c, products + c * (d - weight * grouping.drifts[slot])
            slot += step
    return 2 * products / squares - 1 if squares > 0 else 0
