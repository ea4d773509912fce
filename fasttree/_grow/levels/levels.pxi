# The best split of a category: a branch for each level, or the subsets that are worth trying.

cdef enum:
    EXHAUSTIVE_LEVELS = 12
    ORDERINGS_TRIED = 8
    FEWEST_COPIES_TO_SCATTER = 20  # among fewer, a random subset of levels that show nothing only fits noise


cdef int try_single_levels(Grouping* grouping) except -1 nogil:
    move_all_right(grouping)
    cdef const double* costs = single_costs(grouping) if needs_costs(grouping.scan) else NULL
    for i in range(grouping.n):
        move_group(grouping, i, 0)
        try_subset(grouping, costs + 2 * i if costs != NULL else NULL)
        move_group(grouping, i, 1)


cdef int try_prefixes(Grouping* grouping, const Entry* order) except -1 nogil:
    cdef const double* costs = prefix_costs(grouping, order) if needs_costs(grouping.scan) else NULL
    move_all_right(grouping)
    for i in range(grouping.n - 1):
        move_group(grouping, row_of(order[i]) if order != NULL else i, 0)
        try_subset(grouping, costs + 2 * i if costs != NULL else NULL)


cdef double place_by_mean(const Grouping* grouping, intp slot, double* means) noexcept nogil:
    """Find each level's share of one class or mean of one output, and return their typical size."""
    cdef const Node* node = grouping.scan.node
    cdef double own
    for i in range(grouping.n):
        group = &grouping.groups[i]
        own = group.stats[slot] if group.slots == NULL else 0
        for place in range(group.n_stats if group.slots != NULL else 0):
            own += group.stats[place] * (group.slots[place] == slot)
        means[i] = own / max(group.stats[WEIGHT], DBL_MIN)
        if grouping.shrinks:
            means[i] = group.trust * (means[i] - grouping.means[slot])
    cdef double spread = 1 if node.plan.n_classes else node.stats[slot - 1] / node.stats[WEIGHT]
    return sqrt(spread * node.centre[(slot - SUM) // 2] if node.plan.criterion.formula == POISSON else spread)


cdef const Entry* order_levels(Grouping* grouping, intp slot) except NULL nogil:
    """By their means in a slot or, for 0, along the component. Levels that tie keep their own order."""
    cdef Entry* order = <Entry*>reserve(&grouping.scan.scratch.group_order, 2 * grouping.n * sizeof(Entry))
    cdef double* places = <double*>(order + grouping.n)
    cdef bint is_disordered = False, is_higher
    if slot == grouping.ordered_by:
        return order
    grouping.ordered_by = slot
    size = place_by_mean(grouping, slot, places) if slot else 1000 * place_on_component(grouping, places)
    sort_values(grouping.scan.space, order, grouping.n, places)
    order[0] = row_of(order[0])
    for i in range(1, grouping.n):
        is_higher = places[row_of(order[i])] > places[row_of(order[i - 1])] + 1e-12 * size
        order[i] = make_entry(key_of(order[i - 1]) + is_higher, row_of(order[i]))
        is_disordered |= order[i] < order[i - 1]
    if is_disordered:
        sort_64(order, grouping.n, NULL)
    return order


cdef int try_all_subsets(Grouping* grouping) except -1 nogil:
    """In Gray-code order, so that each differs from the last by one level. The first level stays left."""
    cdef intp n_subsets = 1 << (grouping.n - 1)
    move_all_right(grouping)
    for step in range(n_subsets):
        i = lowest_bit(step) + 1 if step else 0
        move_group(grouping, i, 1 - grouping.sides[i])
        if step ^ (step >> 1) != n_subsets - 1:
            try_subset(grouping, NULL)


cdef int try_likely_subsets(Grouping* grouping) except -1 nogil:
    """Each level against the rest, and the prefixes by each of the heaviest classes or widest outputs."""
    node, untried = grouping.scan.node, grouping.scan.spare
    cdef intp step = slot_step(node), n = (node.width - CLASSES) // step, heaviest = 0
    try_single_levels(grouping)
    for i in range(n):
        untried[i] = node.stats[CLASSES + i * step]
    for _ in range(ORDERINGS_TRIED):
        for i in range(n):
            if i == 0 or untried[i] > untried[heaviest] * (1 + 1e-12):
                heaviest = i
        if untried[heaviest] > 0:
            try_prefixes(grouping, order_levels(grouping, 1 + step + heaviest * step))
        untried[heaviest] = 0


cdef int try_random_subset(Grouping* grouping, const Entry* order) except -1 nogil:
    """A prefix, if the levels have an order of their own or are given one."""
    scan, n = grouping.scan, grouping.n
    cdef uint64_t seed = scramble(~scan.node.seed, scan.column)
    cdef bint is_prefix = order != NULL or scan.plan.ordered[scan.column]
    cdef intp left = <intp>(draw(&seed) * (n - is_prefix))
    cdef intp right = (left + 1 + <intp>(draw(&seed) * (n - 1))) % n
    move_all_right(grouping)
    for i in range(left + 1 if is_prefix else n):
        if is_prefix or i == left or is_free(scan) and i != right and draw(&seed) < 0.5:
            move_group(grouping, row_of(order[i]) if order != NULL else i, 0)
    return try_subset(grouping, NULL)


cdef intp slot_that_orders(const Scan* scan) noexcept nogil:
    """The statistic by which the best subset is a prefix of the levels, or 0 if there is none."""
    node, plan = scan.node, scan.plan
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
    scan, plan, slot = grouping.scan, grouping.scan.plan, slot_that_orders(grouping.scan)
    grouping.shrinks = grouping.trusted != NULL and not grouping.is_noise
    if grouping.n < 2:
        pass
    elif grouping.is_noise:
        if plan.random_cuts and grouping.n_copies > FEWEST_COPIES_TO_SCATTER - 0.5:
            try_random_subset(grouping, NULL)
    elif plan.random_cuts:
        try_random_subset(grouping, order_levels(grouping, slot) if grouping.shrinks else NULL)
    elif plan.ordered[scan.column] or grouping.n == 2 and scan.detail != EVERY_CUT:
        try_prefixes(grouping, NULL)
    elif plan.categories == ONE_VS_REST:
        try_single_levels(grouping)
    elif slot or grouping.shrinks:
        grouping.prefers_even_sides = not slot and plan.criterion.formula == GINI
        try_prefixes(grouping, order_levels(grouping, slot))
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


cdef inline const double* all_stats(Scan* scan, const Group* group) noexcept nogil:
    if group.slots == NULL:
        return group.stats
    clear(scan.spare, scan.width)
    add_group(scan.spare, 1, group)
    return scan.spare


cdef int try_multiway_split(Scan* scan, const Group* groups, intp n) except -1 nogil:
    cdef const Node* node = scan.node
    cdef double gain = -scan.base
    for i in range(n):
        gain += proxy(node, all_stats(scan, &groups[i]))
        scan.score_error += root_error(node, groups[i].stats) if node.plan.criterion.formula == STD else 0
    gain -= scan.score_error
    if n < 2 or not gain > scan.best_gain:
        return 0
    clear(scan.left, node.width)
    accept(scan, gain, MULTIWAY)
    cdef ScoredLevel* levels = add_levels(scan, n)
    for i in range(n):
        own_cost = cost(node, all_stats(scan, &groups[i])) if scan.detail != SEARCH else 0
        levels[i] = ScoredLevel(Level(groups[i].code, <int32_t>i), groups[i].stats[WEIGHT], own_cost)
    return list_if_asked(scan)


cdef inline bint is_hopeless(const Scan* scan, const Group* groups, intp n) noexcept nogil:
    """Under a concave criterion, no subset gains more than all the groups would apart."""
    cdef double gain = scan.tolerance / 2 - scan.base
    if scan.best.column < 0 or not scan.plan.criterion.is_concave or scan.node.is_plain:
        return False
    for i in range(n):
        gain += proxy(scan.node, groups[i].stats)
    return gain <= scan.best_gain


cdef int search_groups(Scan* scan, Group* groups, intp n, const Entry* missing_entries) except -1 nogil:
    """`groups` has room for one more."""
    cdef bint shrinks = is_shrunk(scan.plan, scan.column)
    cdef Grouping grouping
    if scan.plan.categories == BY_LEVEL:
        return try_multiway_split(scan, groups, n)
    groups[n] = make_group(MISSING, missing_entries, scan.missing, scan.width)
    grouping.scan, grouping.groups, grouping.n = scan, groups, n
    grouping.n_ways = 1 + (scan.missing_side != MISSING)
    if not shrinks and groups[0].slots == NULL and is_hopeless(scan, groups, n + grouping.n_ways - 1):
        return 0
    grouping.is_wide = groups[0].slots != NULL and not scan.node.is_plain
    grouping.sides = <int8_t*>reserve(&scan.scratch.sides, n + 1)
    grouping.is_trial, grouping.peak, grouping.ordered_by = True, REFUSED, -1
    grouping.trusted, grouping.has_missing_values = NULL, scan.missing[ROWS] > 0
    grouping.prefers_even_sides, grouping.peak_merit = False, 0
    grouping.is_noise = shrinks and n > 0 and not shrink_levels(&grouping)
    try_two_way_splits(&grouping)
    if grouping.peak > scan.best_gain:
        grouping.is_trial = False
        try_two_way_splits(&grouping)


cdef int search_listed_levels(Scan* scan, const Ordering* ordering) except -1 nogil:
    node, entries = scan.node, ordering.entries
    cdef intp most = min(ordering.n_known, <intp>node.plan.n_levels[ordering.column]), n = 0
    cdef Group* groups = <Group*>reserve(&scan.scratch.groups, (most + 1) * sizeof(Group))
    groups[0].entries = entries
    for i in range(1, ordering.n_known):
        groups[n + 1].entries = entries + i
        n += can_cut(entries, i - 1)
    n += 1
    groups[n].entries = entries + ordering.n_known

    cdef bint lists_classes = node.plan.n_classes and node.width - CLASSES >= WIDE_CLASSES
    cdef intp room = n * node.width
    cdef int32_t* slots = NULL
    if lists_classes:
        room = min(room, n * CLASSES + ordering.n_known * node.plan.n_outputs) + 1
        slots = <int32_t*>reserve(&scan.scratch.group_counts, room * sizeof(int32_t))
        clear(scan.spare, node.width)
    cdef double* stats = <double*>reserve(&scan.scratch.group_stats, room * sizeof(double))
    for i in range(n):
        entries, n_rows = groups[i].entries, groups[i + 1].entries - groups[i].entries
        if lists_classes:
            groups[i] = list_group(scan, entries, n_rows, stats, slots)
            slots += groups[i].n_stats
        else:
            clear(stats, node.width)
            tally(node, stats, entries, n_rows, scan.lost)
            groups[i] = make_group(key_of(entries[0]), entries, stats, node.width)
        stats += groups[i].n_stats
    return search_groups(scan, groups, n, ordering.entries + ordering.n_known)


cdef int search_binned_levels(Scan* scan, const Bins* bins) except -1 nogil:
    cdef Group* groups = <Group*>reserve(&scan.scratch.groups, (bins.n + 1) * sizeof(Group))
    cdef intp n = 0, width = scan.width
    for i in range(bins.n):
        groups[n] = make_group(code_of_rank(&bins.ranks, i), NULL, bins.stats + i * width, width)
        n += bins.stats[i * width + ROWS] > 0
    return search_groups(scan, groups, n, NULL)
