# A category's rows, grouped by level, and the sums of a subset of those groups.

cdef enum:
    WIDE_CLASSES = 24  # from here on a group lists only the classes that it holds


cdef struct Group:  # one level's rows
    int32_t code
    double rows, weight
    double copies  # how often the level has been seen; only for a column of many levels
    double trust  # the part of its deviation from the mean that new rows should repeat
    const double* stats  # NULL with many classes; then it has `counts`, whose labels are slots
    const Count* counts
    intp n_counts
    const Entry* entries  # NULL if it comes from a histogram


cdef struct RunningSums:  # over the classes, so that with many of them a move costs only those of its group
    double left_terms, right_terms  # each side's squares, or its n log n
    double own, with_trusted, with_mean, with_drift, trusted_with_mean  # products of the left side's sums


cdef struct Grouping:
    Scan* scan
    Group* groups  # and after them, one of the missing values
    intp n
    int8_t* sides  # of each group; those on side 0 are summed in `scan.start`
    bint is_wide
    RunningSums running

    bint is_noise  # whether the levels differ no more than chance would have them
    double n_copies  # of all the groups
    bint shrinks
    bint has_missing_values  # as against rare levels alone, which count as missing
    double* trusted  # the left side's statistics, each group's times its trust
    double* means
    double* drifts  # the mean of the trusted deviations, which must be taken off them
    double mean_squares, mean_drift

    bint is_trial  # a first round only finds the peak, so that few subsets are ever copied
    double peak
    bint prefers_even_sides
    double peak_merit  # of the gains, each weighed by how even its sides are
    intp ordered_by  # the slot whose order is still in the workspace; -1 for the component; or 0
    intp last_left  # the last level on the left side of the best subset


cdef inline bint is_wide(const Node* node) noexcept nogil:
    cdef Formula formula = node.plan.criterion.formula
    return (
        node.width - CLASSES >= WIDE_CLASSES and node.plan.categories != BY_LEVEL
        and (formula == GINI or formula == ENTROPY) and not node.is_plain
    )


cdef inline Group make_group(intp code, const double* stats, const Entry* entries) noexcept nogil:
    return Group(<int32_t>code, stats[ROWS], stats[WEIGHT], 0, 1, stats, NULL, 0, entries)


cdef inline Count* list_counts(const Node* node, Group* group, Count* counts, double* sums) noexcept nogil:
    """Give a group its counts, from its statistics or else its rows, and return their end. `sums` stay 0."""
    cdef intp n = 0, n_outputs = node.plan.n_outputs
    if group.stats != NULL:
        for slot in range(CLASSES, node.width):
            counts[n] = Count(group.stats[slot], slot)
            n += group.stats[slot] > 0
    else:
        for i in range(<intp>group.rows):
            row = row_of(group.entries[i])
            group.weight += weight_of(node, row)
            for output in range(n_outputs):
                slot = CLASSES + <intp>node.rows.targets[row * n_outputs + output]
                counts[n].label = slot
                n += sums[slot] == 0
                sums[slot] += weight_of(node, row)
        for i in range(n):
            counts[i].weight, sums[counts[i].label] = sums[counts[i].label], 0
    group.stats, group.counts, group.n_counts = NULL, counts, n
    return counts + n


cdef inline const double* stats_of(const Grouping* grouping, const Group* group) noexcept nogil:
    """A group's statistics, tallied anew if there was no room to keep them."""
    cdef Scan* scan = grouping.scan
    if group.stats != NULL:
        return group.stats
    clear(scan.spare, scan.node.width)
    tally(scan.node, scan.spare, group.entries, <intp>group.rows, scan.lost)
    return scan.spare


cdef inline double sum_in(const Grouping* grouping, const Group* group, intp slot) noexcept nogil:
    if not grouping.is_wide:
        return stats_of(grouping, group)[slot]
    for i in range(group.n_counts):
        if group.counts[i].label == slot:
            return group.counts[i].weight


cdef inline void add_group(
    const Grouping* grouping, double* sums, double factor, const Group* group
) noexcept nogil:
    if not grouping.is_wide:
        combine(sums, sums, factor, stats_of(grouping, group), grouping.scan.node.width)
        return
    sums[ROWS] += factor * group.rows
    sums[WEIGHT] += factor * group.weight
    for i in range(group.n_counts):
        sums[group.counts[i].label] += factor * group.counts[i].weight


cdef inline double class_term(const Node* node, double weight) noexcept nogil:
    return weight * weight if node.plan.criterion.formula == GINI else weight_log_weight(node, weight)


cdef inline double proxy_of_terms(const Node* node, double terms, double weight) noexcept nogil:
    if weight <= 0:
        return 0
    if node.plan.criterion.formula == GINI:
        return min(max(terms, 0.0) / weight, node.plan.n_outputs * weight)  # a light side has few digits
    return terms - node.plan.n_outputs * weight_log_weight(node, weight)


cdef void move_counts(Grouping* grouping, const Group* group, double sign) noexcept nogil:
    cdef const Node* node = grouping.scan.node
    cdef double* left = grouping.scan.start
    cdef const double* total = grouping.scan.total
    cdef RunningSums* sums = &grouping.running
    cdef intp slot
    left[ROWS] += sign * group.rows
    left[WEIGHT] += sign * group.weight
    for i in range(group.n_counts):
        slot, step = group.counts[i].label, sign * group.counts[i].weight
        before = left[slot]
        left[slot] = after = before + step
        sums.left_terms += class_term(node, after) - class_term(node, before)
        sums.right_terms += class_term(node, total[slot] - after) - class_term(node, total[slot] - before)
        if grouping.shrinks:
            sums.own += step * (before + after)
            sums.with_trusted += step * (grouping.trusted[slot] + group.trust * after)
            sums.with_mean += step * grouping.means[slot]
            sums.with_drift += step * grouping.drifts[slot]
            sums.trusted_with_mean += group.trust * step * grouping.means[slot]
            grouping.trusted[slot] += group.trust * step
    if grouping.shrinks:
        grouping.trusted[WEIGHT] += sign * group.trust * group.weight


cdef inline void put_group(Grouping* grouping, intp i, int side) noexcept nogil:
    grouping.sides[i] = <int8_t>side
    if grouping.scan.node.plan.criterion.uses_medians:
        mark_side(grouping.scan, grouping.groups[i].entries, <intp>grouping.groups[i].rows, side)


cdef inline void move_group(Grouping* grouping, intp i, int side) noexcept nogil:
    cdef Scan* scan = grouping.scan
    cdef const Group* group = &grouping.groups[i]
    cdef double sign = -1 if side else 1
    put_group(grouping, i, side)
    if grouping.is_wide:
        move_counts(grouping, group, sign)
        return
    cdef const double* stats = stats_of(grouping, group)
    combine(scan.start, scan.start, sign, stats, scan.node.width)
    if grouping.shrinks:
        combine(grouping.trusted, grouping.trusted, sign * group.trust, stats, scan.node.width)


cdef inline void move_all_right(Grouping* grouping) noexcept nogil:
    cdef const Scan* scan = grouping.scan
    clear(scan.start, scan.node.width)
    if grouping.shrinks:
        clear(grouping.trusted, scan.node.width)
    for i in range(grouping.n):
        put_group(grouping, i, 1)
    if grouping.is_wide:
        grouping.running = RunningSums(0, 0, 0, 0, 0, 0, 0)
        for i in range(CLASSES, scan.node.width):
            grouping.running.right_terms += class_term(scan.node, scan.total[i])
