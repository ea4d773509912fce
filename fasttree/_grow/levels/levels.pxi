# The best split of a category: a branch for each level, or the subsets that are worth trying.

cdef enum:
    EXHAUSTIVE_LEVELS = 12
    ORDERINGS_TRIED = 8
    FEWEST_COPIES_TO_SCATTER = 20  # among fewer, a random subset of levels that show nothing only fits noise


cdef int try_single_levels(Grouping* grouping) except -1 nogil:
    cdef const double* costs = single_costs(grouping) if needs_costs(grouping) else NULL
    move_all_right(grouping)
    cdef RunningSums none = grouping.running
    for i in range(grouping.n):
        move_group(grouping, i, 0)
        try_subset(grouping, costs + 2 * i if costs != NULL else NULL)
        move_group(grouping, i, 1)
        grouping.running = none


cdef double estimate_prefixes(const Grouping* grouping, const Entry* order, double* estimates) noexcept nogil:
    """Estimate each prefix's gain, as a sweep does, and return the estimate that is worth a true score."""
    cdef const Scan* scan = grouping.scan
    cdef Estimator estimator = make_estimator(scan)
    cdef double top = scan.best_gain
    cdef double left[4]
    if estimator.last < 0 or scan.missing_side != MISSING or scan.trend or grouping.shrinks:
        return REFUSED
    clear(left, 4)
    for i in range(grouping.n - 1):
        add(left, grouping.groups[row_of(order[i]) if order != NULL else i].stats, 4)
        estimates[i] = estimate_gain(&estimator, left)
        if top < estimates[i] < INFINITY and fits_limits(scan, left[ROWS], left[WEIGHT]):
            top = estimates[i]
    return top - 2 * scan.wide_error


cdef int try_prefixes(Grouping* grouping, const Entry* order) except -1 nogil:
    cdef Workspace* space = grouping.scan.space
    cdef double* estimates = <double*>reserve(&space.scratch.prefix_estimates, grouping.n * sizeof(double))
    cdef double level = estimate_prefixes(grouping, order, estimates)
    cdef const double* costs = prefix_costs(grouping, order) if needs_costs(grouping) else NULL
    cdef intp n = grouping.n - 1
    while level > REFUSED and n and estimates[n - 1] < level:
        n -= 1
    if n:
        move_all_right(grouping)
    for i in range(n):
        move_group(grouping, row_of(order[i]) if order != NULL else i, 0)
        if level == REFUSED or not estimates[i] < level:
            try_subset(grouping, costs + 2 * i if costs != NULL else NULL)
    return check_interrupts(space, 4 * grouping.n)


cdef inline double typical_offset(const Node* node, intp slot) noexcept nogil:
    """About the root mean square of the offsets that are summed in a slot."""
    cdef double spread = node.stats[slot - 1] / node.stats[WEIGHT]
    return sqrt(spread * node.centre[(slot - SUM) // 2] if node.plan.criterion.formula == POISSON else spread)


cdef const Entry* order_by_mean(Grouping* grouping, intp slot) except NULL nogil:
    """Order the levels by one class's share or one output's mean."""
    cdef Scan* scan = grouping.scan
    cdef Entry* order = <Entry*>reserve(&scan.space.scratch.group_order, 2 * grouping.n * sizeof(Entry))
    cdef double* means = <double*>(order + grouping.n)
    if slot == grouping.ordered_by:
        return order
    grouping.ordered_by = slot
    for i in range(grouping.n):
        group = &grouping.groups[i]
        means[i] = sum_in(grouping, group, slot) / max(group.weight, DBL_MIN)
        if grouping.shrinks:
            means[i] = group.trust * (means[i] - grouping.means[slot])
    return order_groups(
        grouping, order, means, 1e-12 * (1 if scan.node.plan.n_classes else typical_offset(scan.node, slot))
    )


cdef const Entry* order_by_component(Grouping* grouping) except NULL nogil:
    """Order the levels along the direction in which their shrunk means differ most."""
    cdef Scan* scan = grouping.scan
    cdef Entry* order = <Entry*>reserve(&scan.space.scratch.group_order, 2 * grouping.n * sizeof(Entry))
    cdef double* places = <double*>(order + grouping.n)
    if grouping.ordered_by:
        return order
    grouping.ordered_by = -1
    return order_groups(grouping, order, places, 1e-9 * place_on_component(grouping, places))


cdef const Entry* order_groups(
    Grouping* grouping, Entry* order, const double* means, double error
) except NULL nogil:
    """Means that only rounding parts are equal, and keep the order of their levels."""
    cdef bint is_disordered = False, is_higher
    sort_values(grouping.scan.space, order, grouping.n, means)
    order[0] = row_of(order[0])
    for i in range(1, grouping.n):
        is_higher = means[row_of(order[i])] > means[row_of(order[i - 1])] + error
        order[i] = make_entry(key_of(order[i - 1]) + is_higher, row_of(order[i]))
        is_disordered |= order[i] < order[i - 1]
    if is_disordered:
        sort_64(order, grouping.n, NULL)
    return order


cdef int try_all_subsets(Grouping* grouping) except -1 nogil:
    """In Gray-code order, so that each differs from the last by one level."""
    cdef intp i
    move_all_right(grouping)
    move_group(grouping, 0, 0)
    try_subset(grouping, NULL)
    for step in range(1, 1 << (grouping.n - 1)):
        i = 1
        while not step >> (i - 1) & 1:
            i += 1
        move_group(grouping, i, 1 - grouping.sides[i])
        if step ^ (step >> 1) != (1 << (grouping.n - 1)) - 1:
            try_subset(grouping, NULL)
    return check_interrupts(grouping.scan.space, grouping.scan.node.width << grouping.n)


cdef int try_likely_subsets(Grouping* grouping) except -1 nogil:
    """Each level against the rest, and the prefixes by each of the heaviest classes or widest outputs."""
    cdef const Node* node = grouping.scan.node
    cdef intp step = 1 if node.plan.n_classes else 2, n_tried = 0
    cdef intp tried[ORDERINGS_TRIED]
    try_single_levels(grouping)
    while n_tried < ORDERINGS_TRIED:
        heaviest, slot = 0, CLASSES
        while slot < node.width:
            if node.stats[slot] > (node.stats[heaviest] * (1 + 1e-12) if heaviest else 0):
                for i in range(n_tried):
                    if tried[i] == slot:
                        break
                else:
                    heaviest = slot
            slot += step
        if not heaviest:
            break
        tried[n_tried] = heaviest
        n_tried += 1
        try_prefixes(grouping, order_by_mean(grouping, heaviest + step - 1))


cdef int try_random_subset(Grouping* grouping) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef uint64_t seed = scramble(~scan.node.seed, scan.column)
    cdef intp n = grouping.n
    cdef bint is_ordered = scan.node.plan.ordered[scan.column], is_any = is_free(scan)
    cdef intp left = <intp>(draw(&seed) * (n - is_ordered))
    cdef intp right = (left + 1 + <intp>(draw(&seed) * (n - 1))) % n
    move_all_right(grouping)
    for i in range(n):
        if i == left or is_ordered and i < left or is_any and i != right and draw(&seed) < 0.5:
            move_group(grouping, i, 0)
    return try_subset(grouping, NULL)


cdef int try_random_prefix(Grouping* grouping, const Entry* order) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef uint64_t seed = scramble(~scan.node.seed, scan.column)
    move_all_right(grouping)
    for i in range(1 + <intp>(draw(&seed) * (grouping.n - 1))):
        move_group(grouping, row_of(order[i]), 0)
    return try_subset(grouping, NULL)


cdef intp slot_that_orders(const Scan* scan) noexcept nogil:
    """The statistic by which the best subset is a prefix of the levels, or 0 if there is none."""
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
    if plan.n_outputs > 1 or not plan.criterion.is_concave:
        return 0
    if plan.n_classes <= 2:
        return SUM
    if node.record.n_counts > 2 or plan.min_rows_leaf > 1 or plan.min_weight_leaf > 0:
        return 0
    for slot in reversed(range(CLASSES, node.width)):
        if node.stats[slot] > 0:
            return slot


cdef int try_two_way_splits(Grouping* grouping) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef const Plan* plan = scan.node.plan
    cdef intp slot = slot_that_orders(scan)
    grouping.shrinks = grouping.trusted != NULL and not grouping.is_noise
    if grouping.n < 2:
        pass
    elif grouping.is_noise:
        if plan.random_cuts and grouping.n_copies > FEWEST_COPIES_TO_SCATTER - 0.5:
            try_random_subset(grouping)
    elif plan.random_cuts and grouping.shrinks:
        try_random_prefix(grouping, order_by_mean(grouping, slot) if slot else order_by_component(grouping))
    elif plan.random_cuts:
        try_random_subset(grouping)
    elif plan.ordered[scan.column] or grouping.n == 2 and scan.detail != EVERY_CUT:
        try_prefixes(grouping, NULL)
    elif plan.categories == ONE_VS_REST:
        try_single_levels(grouping)
    elif slot:
        try_prefixes(grouping, order_by_mean(grouping, slot))
    elif grouping.shrinks:
        grouping.prefers_even_sides = plan.criterion.formula == GINI
        try_prefixes(grouping, order_by_component(grouping))
        grouping.prefers_even_sides = False
    elif grouping.n <= EXHAUSTIVE_LEVELS:
        try_all_subsets(grouping)
    else:
        try_likely_subsets(grouping)
    if grouping.n and scan.missing_side != MISSING:
        grouping.shrinks &= not grouping.has_missing_values  # that one split was not picked from many
        move_all_right(grouping)
        for i in range(grouping.n):
            move_group(grouping, i, 0)
        try_subset(grouping, NULL)


cdef int try_multiway_split(Grouping* grouping) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef double gain = -scan.base
    for i in range(grouping.n):
        stats = stats_of(grouping, &grouping.groups[i])
        gain += proxy(node, stats)
        scan.score_error += root_error(node, stats) if node.plan.criterion.formula == STD else 0
    gain -= scan.score_error
    if grouping.n < 2 or not gain > scan.best_gain:
        return 0
    clear(scan.left, node.width)
    accept(scan, gain, MULTIWAY)
    cdef ScoredLevel* levels = add_levels(scan, grouping.n)
    for i in range(grouping.n):
        stats = stats_of(grouping, &grouping.groups[i])
        levels[i] = ScoredLevel(
            Level(grouping.groups[i].code, <int32_t>i),
            stats[WEIGHT],
            cost(node, stats) if scan.detail != SEARCH else 0,
        )
    return list_if_asked(scan)


cdef int list_all_counts(Grouping* grouping) except -1 nogil:
    cdef Scan* scan = grouping.scan
    cdef const Node* node = scan.node
    cdef intp most = min(node.rows.n * node.plan.n_outputs, (grouping.n + 1) * node.width)
    most += node.width  # rare levels may join the missing values, whose counts come last
    cdef Count* counts = <Count*>reserve(&scan.space.scratch.group_counts, most * sizeof(Count))
    clear(scan.spare, node.width)
    for i in range(grouping.n + 1):
        counts = list_counts(node, &grouping.groups[i], counts, scan.spare)


cdef int search_groups(Scan* scan, Group* groups, intp n, const Entry* missing_entries) except -1 nogil:
    """`groups` has room for one more."""
    cdef const Plan* plan = scan.node.plan
    cdef Grouping grouping
    grouping.scan, grouping.groups, grouping.n, grouping.is_wide = scan, groups, n, is_wide(scan.node)
    if plan.categories == BY_LEVEL:
        return try_multiway_split(&grouping)
    groups[n] = make_group(MISSING, scan.missing, missing_entries)
    grouping.sides = <int8_t*>reserve(&scan.space.scratch.sides, n)
    grouping.is_trial, grouping.peak, grouping.ordered_by = True, REFUSED, 0
    grouping.trusted, grouping.is_noise, grouping.has_missing_values = NULL, False, scan.missing[ROWS] > 0
    grouping.prefers_even_sides, grouping.peak_merit = False, 0
    if grouping.is_wide:
        list_all_counts(&grouping)
    if plan.shrunk != NULL and plan.shrunk[scan.column] and n:
        grouping.is_noise = not shrink_levels(&grouping)
    try_two_way_splits(&grouping)
    if grouping.peak > scan.best_gain:
        grouping.is_trial = False
        try_two_way_splits(&grouping)


cdef int search_listed_levels(Scan* scan, const Ordering* ordering) except -1 nogil:
    cdef const Node* node = scan.node
    cdef const Entry* entries = ordering.entries
    cdef intp most = min(ordering.n_known, <intp>node.plan.n_levels[ordering.column])
    cdef Group* groups = <Group*>reserve(&scan.space.scratch.groups, (most + 1) * sizeof(Group))
    cdef intp n = 0, n_rows
    groups[0].entries = entries
    for i in range(1, ordering.n_known):
        groups[n + 1].entries = entries + i
        n += can_cut(entries, i - 1)
    n += 1
    groups[n].entries = entries + ordering.n_known

    cdef bint needs_stats = not is_wide(node), has_room = n * node.width <= 16 * node.rows.n + 65536
    cdef intp stride = node.width * (needs_stats and has_room)
    cdef double* stats = <double*>reserve(
        &scan.space.scratch.group_stats, (n * stride + node.width) * sizeof(double)
    )
    for i in range(n):
        entries, n_rows = groups[i].entries, groups[i + 1].entries - groups[i].entries
        groups[i] = Group(key_of(entries[0]), n_rows, 0, 0, 1, NULL, NULL, 0, entries)
        if stride:
            groups[i].stats = stats
        if needs_stats:
            clear(stats, node.width)
            tally(node, stats, entries, n_rows, scan.lost)
            groups[i].weight = stats[WEIGHT]
            stats += stride
    return search_groups(scan, groups, n, ordering.entries + ordering.n_known)


cdef inline double gain_of_all_apart(const Scan* scan, const Group* groups, intp n) noexcept nogil:
    """Under a concave criterion, no subset gains more."""
    cdef double total = proxy(scan.node, scan.missing) if scan.missing_side != MISSING else 0
    for i in range(n):
        total += proxy(scan.node, groups[i].stats)
    return total - scan.base + scan.tolerance / 2


cdef int search_binned_levels(Scan* scan, const Bins* bins) except -1 nogil:
    cdef const Plan* plan = scan.node.plan
    cdef Group* groups = <Group*>reserve(&scan.space.scratch.groups, (bins.n + 1) * sizeof(Group))
    cdef intp n = 0, width = scan.node.width
    for i in range(bins.n):
        groups[n] = make_group(code_of_rank(&bins.ranks, i), bins.stats + i * width, NULL)
        n += bins.stats[i * width + ROWS] > 0
    if (
        scan.best.column >= 0 and plan.criterion.is_concave and plan.categories != BY_LEVEL
        and not (plan.shrunk != NULL and plan.shrunk[scan.column])
        and gain_of_all_apart(scan, groups, n) <= scan.best_gain
    ):
        return 0
    return search_groups(scan, groups, n, NULL)
