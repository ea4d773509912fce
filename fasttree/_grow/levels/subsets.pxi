# Scoring a category's groups as they stand, and keeping the best subset.

cdef inline bint is_free(const Scan* scan) noexcept nogil:
    """Whether any subset of the column's levels may go left."""
    return scan.plan.categories == BY_SUBSET and not scan.plan.ordered[scan.column]


cdef bint comes_first(const Grouping* grouping, int flip) noexcept nogil:
    """Of two tied subsets: missing values to the right, and then the left levels, compared like words."""
    scan, rival = grouping.scan, kept_levels(grouping.scan, &grouping.scan.best)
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
    scan, best = grouping.scan, &grouping.scan.best
    cdef int flip = is_free(scan) and grouping.sides[0]  # the first level goes left
    cdef double margin = scan.tolerance + 2 * scan.score_error
    cdef bint replaces = best.column == scan.column and scan.detail != EVERY_CUT
    if gain + margin < grouping.peak and scan.detail != EVERY_CUT:
        return 0
    if not gain > scan.best_gain and not (replaces and is_free(scan) and comes_first(grouping, flip)):
        return 0
    if replaces:
        scan.scratch.levels.used = best.first_level * sizeof(ScoredLevel)
    if grouping.is_wide:
        combine(scan.left, scan.start, scan.missing_side == 0, scan.missing, scan.width)
        combine(scan.right, scan.total, -1, scan.left, scan.width)
    accept(scan, gain, SUBSET)
    best.shrinkage = penalty
    cdef ScoredLevel* levels = add_levels(scan, grouping.n)
    for i in range(grouping.n):
        levels[i].level = Level(grouping.groups[i].code, grouping.sides[i] ^ flip)
        grouping.last_left = grouping.last_left if levels[i].level.branch else i
    if flip:
        copy(scan.node.split.left, scan.right, scan.width)
        best.weights[0], best.weights[1] = best.weights[1], best.weights[0]
        best.costs[0], best.costs[1] = best.costs[1], best.costs[0]
        best.missing_side ^= best.missing_side != MISSING
    return list_if_asked(scan)


cdef inline double running_proxy(Grouping* grouping, int side, double weight) noexcept nogil:
    node, sums = grouping.scan.node, &grouping.running[<intp>(grouping.scan.missing_side == 0)]
    cdef double terms = sums.terms[side] + sums.lost[side]
    if weight <= 0:
        return 0
    if node.plan.criterion.formula == GINI:
        return min(max(terms, 0.0) / weight, node.plan.n_outputs * weight)  # a light side has few digits
    return terms - node.plan.n_outputs * weight_log_weight(node, weight)


cdef inline double score_subset(Grouping* grouping, const double* costs) except? -1 nogil:
    """What `score` gives, but from the running sums or the given costs where there are any."""
    cdef Scan* scan = grouping.scan
    cdef double left = scan.left[WEIGHT], right = scan.total[WEIGHT] - left
    if not grouping.is_wide and costs == NULL:
        return score(scan)
    if not fits_limits(scan, scan.left[ROWS], left):
        return REFUSED
    if grouping.is_wide:
        return running_proxy(grouping, 0, left) + running_proxy(grouping, 1, right) - scan.base
    combine(scan.right, scan.total, -1, scan.left, scan.width)
    return -scan.base - costs[scan.missing_side == 0]


cdef inline bint has_most_merit(Grouping* grouping, double gain) noexcept nogil:
    """Gini gains as much by peeling off one of many classes as by halving them, but the tree gets deep."""
    cdef double share = grouping.scan.left[WEIGHT] / grouping.scan.total[WEIGHT]
    cdef double merit = gain * sqrt(max(share * (1 - share), 0.0))
    if not grouping.is_trial:
        return merit == grouping.peak_merit or grouping.scan.detail == EVERY_CUT
    if not merit > grouping.peak_merit * (1 + 1e-9):
        return False
    grouping.peak_merit, grouping.peak = merit, REFUSED
    return True


cdef void sum_both_sides(Grouping* grouping) noexcept nogil:
    """Afresh, for the plain path: a heavy level that has moved out would leave its rounding behind."""
    cdef Scan* scan = grouping.scan
    clear(scan.left, scan.width)
    clear(scan.right, scan.width)
    for i in range(grouping.n + grouping.n_ways - 1):
        add_group(scan.right if grouping.sides[i] else scan.left, 1, &grouping.groups[i])


cdef int try_subset(Grouping* grouping, const double* costs) except -1 nogil:
    """Score the groups as they stand, with the missing values on the right and then on the left.

    Under absolute error, `costs` may already hold the cost of each way. Then only a list of candidates needs
    the sides of the missing rows.
    """
    cdef Scan* scan = grouping.scan
    cdef double gain, share
    cdef intp width = CLASSES if grouping.is_wide else scan.width
    for way in range(grouping.n_ways):
        if grouping.n_ways == 2:
            scan.missing_side = 1 - way
            if costs == NULL or scan.detail != SEARCH and not grouping.is_trial:
                put_group(grouping, grouping.n, scan.missing_side)
        if scan.node.is_plain:
            sum_both_sides(grouping)
        else:
            combine(scan.left, scan.start, way, scan.missing, width)
        share = expected_share(grouping) if grouping.shrinks else 1
        gain = score_subset(grouping, costs) if share > 0 else REFUSED
        if gain == REFUSED or grouping.shrinks and gain * share <= scan.tolerance:
            continue
        if not grouping.prefers_even_sides or has_most_merit(grouping, gain * share):
            grouping.peak = max(grouping.peak, gain * share)
            if not grouping.is_trial:
                offer_subset(grouping, gain * share, gain * (1 - share))
    return check_interrupts(scan.space, width + 2)


cdef inline bint needs_costs(const Scan* scan) noexcept nogil:
    """Absolute error would take time for every row to score each subset."""
    return scan.plan.criterion.uses_medians and not (scan.trend or scan.node.is_plain)


cdef const double* prefix_costs(Grouping* grouping, const Entry* order) except NULL nogil:
    """For each prefix of the groups, its absolute error with the missing values on either side."""
    scan, node = grouping.scan, grouping.scan.node
    cdef double* costs = <double*>reserve(&scan.scratch.subset_costs, 2 * grouping.n * sizeof(double))
    cdef Entry* entries = <Entry*>reserve(&scan.scratch.regrouped, node.rows.n * sizeof(Entry))
    cdef intp n_missing = <intp>scan.missing[ROWS], end = 0
    cdef Ordering ordering = Ordering(scan.column, entries, node.rows.n - n_missing, n_missing, 0, 0, 0, True)
    for i in range(grouping.n + 1):
        group = &grouping.groups[row_of(order[i]) if order != NULL and i < grouping.n else i]
        memcpy(entries + end, group.entries, group.n_rows * sizeof(Entry))
        end += group.n_rows
    for way in range(grouping.n_ways):
        profile = absolute_profile(scan.space, node, &ordering, 1 - way if grouping.n_ways == 2 else MISSING)
        end = 0
        for i in range(grouping.n - 1):
            end += grouping.groups[row_of(order[i]) if order != NULL else i].n_rows
            costs[2 * i + way] = profile[end - 1]
    return costs


cdef const double* single_costs(Grouping* grouping) except NULL nogil:
    """The same for each group against the rest: it is taken from the right side and added to the left."""
    scan, node = grouping.scan, grouping.scan.node
    cdef double* costs = <double*>zeroed(&scan.scratch.subset_costs, 2 * grouping.n * sizeof(double))
    cdef Entry* own = <Entry*>reserve(&scan.scratch.regrouped, node.rows.n * sizeof(Entry))
    for way in range(grouping.n_ways):
        put_group(grouping, grouping.n, 1 - way if grouping.n_ways == 2 else MISSING)
        for output in range(node.plan.n_outputs):
            ranks = ranks_of(scan.space, node, output)
            for side in range(2):
                sums = cumulate(scan.space, node, ranks, scan.row_sides, side)
                for i in range(grouping.n):
                    n = grouping.groups[i].n_rows
                    for place in range(n):
                        own[place] = ranks.rank_of[row_of(grouping.groups[i].entries[place])]
                    sort_64(own, n, NULL)
                    costs[2 * i + way] += amended_cost(sums, node.rows.n, ranks.ranked, 1 - 2 * side, own, n)
                    check_interrupts(scan.space, 8 * n)
    return costs
