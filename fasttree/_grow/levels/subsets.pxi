# Scoring a category's groups as they stand, and keeping the best subset.

cdef inline bint is_free(const Scan* scan) noexcept nogil:
    """Whether any subset of the column's levels may go left."""
    return scan.node.plan.categories == BY_SUBSET and not scan.node.plan.ordered[scan.column]


cdef bint comes_first(const Grouping* grouping, int flip) noexcept nogil:
    """Of two tied subsets: missing values to the right, and then the left levels, compared like words."""
    cdef const Scan* scan = grouping.scan
    cdef const ScoredLevel* rival = kept_levels(scan, &scan.best)
    cdef intp first = 0
    if scan.missing_side != MISSING and scan.missing_side ^ flip != scan.best.missing_side:
        return scan.best.missing_side == 0
    while first <= grouping.last_left and grouping.sides[first] ^ flip == rival[first].level.branch:
        first += 1
    if first > grouping.last_left or rival[first].level.branch:
        return first < grouping.last_left
    for i in range(first + 1, grouping.n):
        if grouping.sides[i] == flip:
            return False
    return True


cdef int offer_subset(Grouping* grouping, double gain, double penalty) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef Candidate* best = &scan.best
    cdef int flip = is_free(scan) and grouping.sides[0]  # the first level goes left
    cdef double margin = scan.tolerance + 2 * scan.score_error
    cdef bint replaces = best.column == scan.column and scan.detail != EVERY_CUT
    if gain + margin < grouping.peak and scan.detail != EVERY_CUT:
        return 0
    if not gain > scan.best_gain and not (replaces and is_free(scan) and comes_first(grouping, flip)):
        return 0
    if replaces:
        scan.space.scratch.levels.used = best.first_level * sizeof(ScoredLevel)
    if grouping.is_wide:
        copy(scan.left, scan.start, scan.node.width)
        combine(scan.right, scan.total, -1, scan.left, scan.node.width)
    accept(scan, gain, SUBSET)
    best.shrinkage = penalty
    cdef ScoredLevel* levels = add_levels(scan, grouping.n)
    for i in range(grouping.n):
        levels[i].level = Level(grouping.groups[i].code, grouping.sides[i] ^ flip)
        grouping.last_left = grouping.last_left if levels[i].level.branch else i
    if flip:
        copy(scan.node.split.left, scan.right, scan.node.width)
        best.weights[0], best.weights[1] = best.weights[1], best.weights[0]
        best.costs[0], best.costs[1] = best.costs[1], best.costs[0]
        best.missing_side ^= best.missing_side != MISSING
    return list_if_asked(scan)


cdef inline double score_wide(const Grouping* grouping) noexcept nogil:
    """What `score` would give, from the running sums."""
    cdef const Scan* scan = grouping.scan
    cdef double weight = scan.start[WEIGHT]
    if not fits_limits(scan, scan.start[ROWS], weight):
        return REFUSED
    return (
        proxy_of_terms(scan.node, grouping.running.left_terms, weight)
        + proxy_of_terms(scan.node, grouping.running.right_terms, scan.total[WEIGHT] - weight)
        - scan.base
    )


cdef inline bint has_most_merit(Grouping* grouping, double gain, double left_weight) noexcept nogil:
    """Gini gains as much by peeling off one of many classes as by halving them, but the tree gets deep."""
    cdef double share = left_weight / grouping.scan.total[WEIGHT]
    cdef double merit = gain * sqrt(max(share * (1 - share), 0.0))
    if not grouping.is_trial:
        return merit == grouping.peak_merit or grouping.scan.detail == EVERY_CUT
    if not merit > grouping.peak_merit * (1 + 1e-9):
        return False
    grouping.peak_merit, grouping.peak = merit, REFUSED
    return True


cdef inline int weigh_subset(Grouping* grouping, const double* left, const double* costs) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef double gain, share = expected_share(grouping, left) if grouping.shrinks else 1
    if share <= 0:
        return 0
    if grouping.is_wide:
        gain = score_wide(grouping)
    elif costs != NULL:
        if not fits_limits(scan, left[ROWS], left[WEIGHT]):
            return 0
        gain = -scan.base - costs[scan.missing_side == 0]
        combine(scan.right, scan.total, -1, left, scan.node.width)
    else:
        if scan.missing_side != MISSING and scan.node.plan.criterion.uses_medians:
            mark_missing(grouping)
        gain = score(scan)
    if grouping.shrinks and gain * share <= scan.tolerance:
        return 0
    if grouping.prefers_even_sides and not has_most_merit(grouping, gain * share, left[WEIGHT]):
        return 0
    grouping.peak = max(grouping.peak, gain * share)
    if grouping.is_trial:
        return 0
    if scan.missing_side != MISSING and costs != NULL and scan.detail != SEARCH:
        mark_missing(grouping)
    return offer_subset(grouping, gain * share, gain * (1 - share))


cdef inline void mark_missing(Grouping* grouping) noexcept nogil:
    cdef const Group* missing = &grouping.groups[grouping.n]
    mark_side(grouping.scan, missing.entries, <intp>missing.rows, grouping.scan.missing_side)


cdef void sum_both_sides(Grouping* grouping) noexcept nogil:
    """Afresh, for the plain path: a heavy level that has moved out would leave its rounding behind."""
    cdef Scan* scan = grouping.scan
    cdef intp width = scan.node.width
    clear(scan.left, width)
    clear(scan.right, width)
    for i in range(grouping.n):
        add(scan.right if grouping.sides[i] else scan.left, stats_of(grouping, &grouping.groups[i]), width)
    if scan.missing_side != MISSING:
        add(scan.right if scan.missing_side else scan.left, scan.missing, width)


cdef inline int try_subset(Grouping* grouping, const double* costs) except -1 nogil:
    """Score the groups as they stand, with the missing values on the right and then on the left.

    Under absolute error, `costs` may already hold the cost of each way.
    """
    cdef Scan* scan = grouping.scan
    for side in range(1, -1 if scan.missing_side != MISSING else 0, -1):
        if scan.missing_side != MISSING:
            scan.missing_side = side
        if scan.node.is_plain:
            sum_both_sides(grouping)
        elif not grouping.is_wide:
            combine(scan.left, scan.start, 1 - side, scan.missing, scan.node.width)
        elif side == 0:
            move_counts(grouping, &grouping.groups[grouping.n], 1)
        weigh_subset(grouping, scan.start if grouping.is_wide else scan.left, costs)
        if grouping.is_wide and side == 0:
            move_counts(grouping, &grouping.groups[grouping.n], -1)
    return check_interrupts(scan.space, 4 if grouping.is_wide else scan.node.width)


cdef inline bint needs_costs(const Grouping* grouping) noexcept nogil:
    """Absolute error would take time for every row to score each subset."""
    return grouping.scan.node.plan.criterion.uses_medians and not (
        grouping.scan.trend or grouping.scan.node.is_plain
    )


cdef const double* prefix_costs(Grouping* grouping, const Entry* order) except NULL nogil:
    """For each prefix of the groups, its absolute error with the missing values on either side."""
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef double* costs = <double*>reserve(&scan.space.scratch.subset_costs, 2 * grouping.n * sizeof(double))
    cdef Entry* entries = <Entry*>reserve(&scan.space.scratch.regrouped, node.rows.n * sizeof(Entry))
    cdef intp n_missing = <intp>scan.missing[ROWS], end = 0, way, i
    cdef Ordering ordering = Ordering(scan.column, entries, node.rows.n - n_missing, n_missing, 0, 0, 0, True)
    cdef const Group* group
    cdef const double* profile
    for i in range(grouping.n + 1):
        group = &grouping.groups[row_of(order[i]) if order != NULL and i < grouping.n else i]
        memcpy(entries + end, group.entries, <size_t>group.rows * sizeof(Entry))
        end += <intp>group.rows
    for way in range(1 + (scan.missing_side != MISSING)):
        profile = absolute_profile(
            scan.space, node, &ordering, MISSING if scan.missing_side == MISSING else 1 - way
        )
        end = 0
        for i in range(grouping.n - 1):
            end += <intp>grouping.groups[row_of(order[i]) if order != NULL else i].rows
            costs[2 * i + way] = profile[end - 1]
    return costs


cdef const double* single_costs(Grouping* grouping) except NULL nogil:
    """The same for each group against the rest."""
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef const Group* missing = &grouping.groups[grouping.n]
    cdef double* costs = <double*>zeroed(&scan.space.scratch.subset_costs, 2 * grouping.n * sizeof(double))
    cdef Entry* own = <Entry*>reserve(&scan.space.scratch.regrouped, node.rows.n * sizeof(Entry))
    cdef double learns = scan.missing_side != MISSING
    cdef Cumulated sums
    for output in range(node.plan.n_outputs):
        sums.ranks, sums.n_rows = ranks_of(scan.space, node, output), node.rows.n
        sums.sums = cumulate(scan.space, node, sums.ranks, missing.entries, <intp>missing.rows)
        for i in range(grouping.n):
            n = list_ranks(sums.ranks, grouping.groups[i].entries, <intp>grouping.groups[i].rows, own)
            costs[2 * i] += mixed_cost(&sums, 0, 0, own, n) + mixed_cost(&sums, 1, learns, own, n)
            if learns:
                costs[2 * i + 1] += mixed_cost(&sums, 0, 1, own, n) + mixed_cost(&sums, 1, 0, own, n)
            check_interrupts(scan.space, 8 * n)
    return costs
