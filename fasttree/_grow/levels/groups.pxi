# A category's rows, grouped by level, and the sums of a subset of those groups.

cdef enum:
    WIDE_CLASSES = 24  # from here on, a group that is tallied from its rows lists only its own classes


cdef struct Group:  # one level's rows
    int32_t code
    intp n_rows
    const Entry* entries  # NULL if it comes from a histogram
    const double* stats  # its rows and weight, and then all the other slots or only those listed
    const int32_t* slots  # NULL for all
    intp n_stats
    double copies  # how often the level has been seen; only for a column of many levels
    double trust  # the part of its deviation from the mean that new rows should repeat


cdef struct RunningSums:  # over the classes, so that with many of them a move costs only those of its group
    double terms[2]  # each side's squares, or its n log n
    double lost[2]  # to rounding: a heavy class that has left a side would swamp the light ones there
    double own, with_trusted, with_mean, with_drift, trusted_with_mean  # products of the left side's sums


cdef struct Grouping:
    Scan* scan
    Group* groups  # and after them, one of the missing values
    intp n
    intp n_ways  # 2 if the score counts missing values: they go right in way 0, and left in way 1
    int8_t* sides  # of each group; the levels on side 0 are summed in `scan.start`
    bint is_wide  # whether subsets are scored from running sums
    RunningSums running[2]  # for each way

    bint is_noise  # whether the levels differ no more than chance would have them
    double n_copies  # of all the groups
    bint shrinks
    bint has_missing_values  # as against rare levels alone, which count as missing
    double* trusted  # the statistics of the levels on the left, each times its trust
    double* means
    double* drifts  # the mean of the trusted deviations, which must be taken off them
    double mean_squares, mean_drift

    bint is_trial  # a first round only finds the peak, so that few subsets are ever copied
    double peak
    bint prefers_even_sides
    double peak_merit  # of the gains, each weighed by how even its sides are
    intp ordered_by  # the slot whose order is still in the workspace, or -1
    intp last_left  # the last level on the left side of the best subset


cdef inline Group make_group(intp code, const Entry* entries, const double* stats, intp width) noexcept nogil:
    return Group(<int32_t>code, <intp>stats[ROWS], entries, stats, NULL, width, 0, 1)


cdef inline intp slot_at(const Group* group, intp i) noexcept nogil:
    return group.slots[i] if group.slots != NULL else i


cdef Group list_group(Scan* scan, const Entry* entries, intp n, double* stats, int32_t* slots) noexcept nogil:
    """A level's group, with only the classes that it holds. `scan.spare` is all zeros, before and after."""
    node, sums = scan.node, scan.spare
    cdef intp n_stats = CLASSES, n_outputs = node.plan.n_outputs
    tally(node, sums, entries, n, scan.lost)
    for slot in range(<intp>CLASSES):
        stats[slot], slots[slot], sums[slot] = sums[slot], <int32_t>slot, 0
    for i in range(n):
        for output in range(n_outputs):
            slot = CLASSES + <intp>node.rows.targets[row_of(entries[i]) * n_outputs + output]
            stats[n_stats], slots[n_stats], sums[slot] = sums[slot], <int32_t>slot, 0
            n_stats += stats[n_stats] > 0
    return Group(key_of(entries[0]), n, entries, stats, slots, n_stats, 0, 1)


cdef inline void add_group(double* sums, double factor, const Group* group) noexcept nogil:
    if group.slots == NULL:
        combine(sums, sums, factor, group.stats, group.n_stats)
    else:
        for i in range(group.n_stats):
            sums[group.slots[i]] += factor * group.stats[i]


cdef inline double class_term(const Node* node, double weight) noexcept nogil:
    return weight * weight if node.plan.criterion.formula == GINI else weight_log_weight(node, weight)


cdef void update_running_sums(
    const Grouping* grouping, RunningSums* sums, const Group* group, double sign, bint has_missing
) noexcept nogil:
    """For a group that is about to join or leave the left side, which may have the missing values."""
    cdef const Scan* scan = grouping.scan
    for i in range(CLASSES, group.n_stats):
        slot, step = slot_at(group, i), sign * group.stats[i]
        missing, total = has_missing * scan.missing[slot], scan.total[slot]
        before, after = scan.start[slot] + missing, (scan.start[slot] + step) + missing
        add_term(sums.terms, sums.lost, 0, -class_term(scan.node, before))
        add_term(sums.terms, sums.lost, 0, class_term(scan.node, after))
        add_term(sums.terms, sums.lost, 1, -class_term(scan.node, total - before))
        add_term(sums.terms, sums.lost, 1, class_term(scan.node, total - after))
        if grouping.shrinks:
            trusted = grouping.trusted[slot] + grouping.groups[grouping.n].trust * missing
            sums.own += step * (before + after)
            sums.with_trusted += step * (trusted + group.trust * after)
            sums.with_mean += step * grouping.means[slot]
            sums.with_drift += step * grouping.drifts[slot]
            sums.trusted_with_mean += group.trust * step * grouping.means[slot]


cdef inline void put_group(Grouping* grouping, intp i, int side) noexcept nogil:
    grouping.sides[i] = <int8_t>side
    if grouping.scan.plan.criterion.uses_medians:
        mark_side(grouping.scan, grouping.groups[i].entries, grouping.groups[i].n_rows, side)


cdef inline void move_group(Grouping* grouping, intp i, int side) noexcept nogil:
    group, sign = &grouping.groups[i], -1.0 if side else 1.0
    put_group(grouping, i, side)
    if grouping.is_wide:
        for way in range(grouping.n_ways):
            update_running_sums(grouping, &grouping.running[way], group, sign, way)
    add_group(grouping.scan.start, sign, group)
    if grouping.shrinks:
        add_group(grouping.trusted, sign * group.trust, group)


cdef inline void move_all_right(Grouping* grouping) noexcept nogil:
    scan, sums = grouping.scan, &grouping.running[0]
    clear(scan.start, scan.width)
    if grouping.shrinks:
        clear(grouping.trusted, scan.width)
    for i in range(grouping.n):
        put_group(grouping, i, 1)
    if grouping.is_wide:
        memset(sums, 0, sizeof(RunningSums))
        for slot in range(CLASSES, scan.width):
            add_term(sums.terms, sums.lost, 1, class_term(scan.node, scan.total[slot]))
        if grouping.n_ways == 2:
            sums[1] = sums[0]
            update_running_sums(grouping, &sums[1], &grouping.groups[grouping.n], 1, False)
