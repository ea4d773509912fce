# Growing all that lies below a small node, where most of a full tree's nodes are.
#
# The nodes take the top node's memory in turn. The usual split is made straight from the list of cuts. Any
# other goes through the full search.

cdef struct Choices:  # what a node has left to try, which it passes on to its children
    CutList cuts
    int32_t* columns  # those that are in no list, and so must be searched at each node
    intp n_columns


cdef inline bint is_whole_split(const Subtree* tree, intp column) except -1 nogil:
    """Whether a cut is a whole split: a random one, or of numbers or two levels with none missing."""
    cdef const Plan* plan = tree.scan.plan
    if plan.random_cuts:
        return True
    cdef const CutSets* cuts = cut_sets_of(tree, column)
    return not (cuts.missing & tree.rows or plan.n_levels[column] and count_values(tree, cuts) > 2)


cdef inline double value_in(const Subtree* tree, intp column, RowSet rows) noexcept nogil:
    return read(&tree.scan.plan.table, column, tree.ids[lowest_bit(rows)]) + 0.0


cdef inline int take_cut(Subtree* tree, const SmallCut* cut, RowSet* right) except -1 nogil:
    """Give the node in hand its test, if that gains enough, and leave the rows on the right of it."""
    node, space = tree.scan.node, tree.scan.space
    if cut.gain < least_gain(&tree.scan):
        return 0
    cdef Test* test = new_tests(space.arena, 1)
    cdef const RowSet* lefts = cut_sets_from(tree, cut.place)
    node.record.tests, node.split.missing_side, right[0] = test, MISSING, tree.rows ^ cut.left
    if node.plan.random_cuts:
        make_random_cut(tree, cut, test)
        return 0
    below = value_in(tree, cut.column, cut.left & ~(lefts - 1)[0])
    lefts += 1
    while lefts[0] & tree.rows == cut.left:
        lefts += 1
    above = value_in(tree, cut.column, lefts[0] & tree.rows ^ cut.left)
    if not node.plan.n_levels[cut.column]:
        test[0] = make_cut(cut.column, below, above)
        return 0
    test[0] = Test(0, 0, 0, 1, new_levels(space.arena, 2), 2, <int32_t>cut.column, SUBSET, False)
    test.levels[0], test.levels[1] = Level(<int32_t>below, 0), Level(<int32_t>above, 1)


cdef int take_scanned_split(Subtree* tree, Scan* scan, RowSet* right) except -1 nogil:
    cdef Node* node = scan.node
    cdef int32_t branches[SET_ROWS]
    if not take_split(scan):
        return 0
    route(scan.space, node, node.record.tests, branches)
    for row in range(node.rows.n):
        right[0] |= tree.bits[row] * (node.split.missing_side if branches[row] == MISSING else branches[row])


cdef inline intp search_in_full(Scan* scan, int32_t* columns, intp n) except -1 nogil:
    """Return how many of the columns still vary."""
    scan.node.columns, scan.node.n_columns = columns, n
    search_varying_columns(scan)
    return scan.node.n_columns


cdef bint compare_in_full(Subtree* tree, SmallCut* cut, Choices* others, RowSet* right) except -1 nogil:
    """Weigh the best cut, if any, against the other columns. False means that there is no split at all."""
    cdef int32_t column = <int32_t>cut.column
    cdef double least = cut.gain - cut.error, most = cut.gain + cut.error + tree.scan.tolerance / 2
    cdef Scan scan
    need_rows(tree)
    start_scan(tree.scan.space, tree.scan.node, SEARCH, &scan)
    if cut.gain >= 0:
        scan.lower_bound = least - 2 * scan.wide_error
    if others.n_columns:
        others.n_columns = search_in_full(&scan, others.columns, others.n_columns)
    if cut.gain >= 0 and (scan.best.column < 0 or could_win(&scan, column, most)):
        to_beat = scan.best.gain + 2 * scan.best.tolerance if scan.best.column >= 0 else REFUSED
        if least > to_beat and is_whole_split(tree, column):
            take_cut(tree, cut, right)
            return True
        search_in_full(&scan, &column, 1)
    take_scanned_split(tree, &scan, right)
    return scan.best.column >= 0


cdef inline bint try_choices(Subtree* tree, Choices* choices, RowSet* right) except -1 nogil:
    """Give the node in hand any test that is worth taking. False means that the choices hold no split."""
    node, plan, cuts = tree.scan.node, tree.scan.plan, &choices.cuts
    given, others = choices.columns, choices.columns + choices.n_columns
    cdef intp n_others = 0
    cdef SmallCut cut = SmallCut(-1, 0, 0, 0, 0)
    tree.scan.tolerance = rounding_error(node)
    if draws_columns(plan):
        tree.n_numbers = 0
    for i in range(choices.n_columns):
        outcome = add_to_strips(tree, given[i]) if plan.random_cuts else add_column_cuts(tree, given[i], cuts)
        others[n_others] = given[i]
        n_others += outcome == NEEDS_SEARCH
        node.constant_columns |= column_bit(given[i]) * (outcome == IS_CONSTANT)
    if plan.random_cuts:
        list_random_cuts(tree, cuts)
    if plan.min_rows_leaf > 1:
        keep_large_sides(tree, cuts)
    cdef bint needs_gain = n_others or not takes_any_cut(plan)
    if cuts.end > cuts.first and (needs_gain or not has_one_choice(tree, cuts[0], &cut)):
        find_small_cut(tree, cuts[0], &cut)

    cdef bint is_found = cut.gain >= 0
    choices.columns, choices.n_columns = others, n_others
    if n_others or is_found and not is_whole_split(tree, cut.column):
        is_found = compare_in_full(tree, &cut, choices, right)
    elif is_found:
        take_cut(tree, &cut, right)
    if plan.random_cuts:
        cuts.end = 0
    return is_found


cdef int fall_back(Subtree* tree, int32_t* room, RowSet* right) except -1 nogil:
    """No drawn column has a split. The first other one that varies nearly always does."""
    cdef Choices choices = Choices(CutList(0, 0), room, 1)
    cdef Scan scan
    need_rows(tree)
    room[0] = <int32_t>first_fallback(tree.scan.node)
    if room[0] < 0 or try_choices(tree, &choices, right):
        return 0
    tree.scan.node.columns = room
    start_scan(tree.scan.space, tree.scan.node, SEARCH, &scan)
    search_until_found(&scan)
    return take_scanned_split(tree, &scan, right)


cdef inline int try_drawn_columns(Subtree* tree, int32_t* room, RowSet* right) except -1 nogil:
    tree.scan.node.columns = room
    draw_columns(tree.scan.space, tree.scan.node)
    cdef Choices drawn = Choices(CutList(0, 0), room, tree.scan.node.n_columns)
    if not try_choices(tree, &drawn, right):
        fall_back(tree, room, right)


cdef inline double weight_in_hand(const Subtree* tree) noexcept nogil:
    cdef RowSet rest = tree.rows
    cdef double total = 0
    if tree.scan.packing.is_exact or tree.scan.node.rows.weights == NULL:
        return count_bits(rest)
    while rest:
        total, rest = total + tree.weights[lowest_bit(rest)], rest & (rest - 1)
    return total


cdef inline void tally_classes(const Subtree* tree) noexcept nogil:
    node, n_outputs, rest, total = tree.scan.node, tree.scan.plan.n_outputs, tree.rows, 0.0
    clear(node.stats, node.width)
    while rest:
        member, rest = lowest_bit(rest), rest & (rest - 1)
        total += tree.weights[member]
        for i in range(member * n_outputs, (member + 1) * n_outputs):
            node.stats[CLASSES + <intp>tree.targets[i]] += tree.weights[member]
    node.stats[ROWS], node.stats[WEIGHT] = node.rows.n, total


cdef inline bint take_classes(Subtree* tree) except -1 nogil:
    arena, node, record = tree.scan.space.arena, tree.scan.node, tree.scan.node.record
    cdef intp label = <intp>tree.targets[lowest_bit(tree.rows) * node.plan.n_outputs]
    if node.plan.n_outputs == 1 and not tree.rows & ~tree.of_class[label]:
        record.weight, record.summary, record.n_counts = weight_in_hand(tree), new_counts(arena, 1), 1
        (<Count*>record.summary)[0] = Count(record.weight, node.classes[label])
        return False
    if tree.scan.packing.is_exact:
        node.stats[ROWS], node.stats[WEIGHT] = record.rows, count_bits(tree.rows)
        for label in range(node.width - CLASSES):
            node.stats[CLASSES + label] = count_bits(tree.rows & tree.of_class[label])
    else:
        tally_classes(tree)
    record_counts(arena, record, node)
    return record.n_counts > node.plan.n_outputs


cdef inline bint take_numbers(Subtree* tree) except -1 nogil:
    space, node, record = tree.scan.space, tree.scan.node, tree.scan.node.record
    if node.plan.n_outputs > 1:
        spell_out(tree)
        copy_few(node.centre, node.rows.targets, node.plan.n_outputs)
        return not initialise_values(space, node)
    record.summary = new_values(space.arena, 1)
    if node.rows.n == 1 or not spell_out(tree):
        (<double*>record.summary)[0] = tree.targets[lowest_bit(tree.rows)]
        record.weight = weight_in_hand(tree)
        return False
    record.impurity = tally_about_mean(space, node, <double*>record.summary)
    record.weight, record.impurity = node.stats[WEIGHT], record.impurity / node.stats[WEIGHT]
    return True


cdef inline bint take_in_hand(Subtree* tree, RowSet rows) except -1 nogil:
    """Initialise a node, and tell whether it may be split."""
    cdef Node* node = tree.scan.node
    tree.rows, tree.is_spelled_out = rows, False
    node.record.rows = node.rows.n = count_bits(rows & tree.firsts)
    cdef bint is_mixed = take_classes(tree) if node.plan.n_classes else take_numbers(tree)
    if node.plan.monotonic != NULL:
        node.record.note.unconstrained = predicted(node)
        clip_prediction(tree.scan.space.arena, node)
    return is_mixed and is_within_limits(node)


cdef double middle_of_sides(Subtree* tree, Record* children, RowSet rows, RowSet right) except? -1 nogil:
    cdef double middle = 0
    for branch in range(2):
        tree.scan.node.record = &children[branch]
        take_in_hand(tree, right if branch else rows ^ right)
        middle += predicted(tree.scan.node) / 2
    return middle


cdef int grow_below(Subtree* tree, const Choices* inherited, bint is_last) except -1 nogil:
    """Split the node in hand, and then its children. The smaller goes first, so that few lists are kept."""
    cdef Node* node = tree.scan.node
    cdef Choices choices = inherited[0]
    cdef RowSet rows = tree.rows, right = 0
    if choices.cuts.end > choices.cuts.first:
        inherit_cuts(tree, &choices.cuts, is_last)
    if draws_columns(node.plan):
        try_drawn_columns(tree, choices.columns, &right)
    else:
        try_choices(tree, &choices, &right)
    if not right:
        return 0
    cdef Record* record = node.record
    cdef intp depth = node.depth + 1, branch = 2 * count_bits(right) < count_bits(rows)
    cdef uint64_t seed = node.seed, constant_columns = node.constant_columns
    cdef double centre = node.centre[0], lowest = node.lowest, highest = node.highest
    cdef int trend = trend_of(node.plan, record.tests.column)
    add_children(tree.scan.space, node)
    cdef double middle = middle_of_sides(tree, record.children, rows, right) if trend else 0
    for turn in range(2):
        node.record, node.depth, node.centre[0] = &record.children[branch], depth, centre
        node.lowest, node.highest = lowest, highest
        narrow_bounds(node, branch, trend, middle)
        if take_in_hand(tree, right if branch else rows ^ right):
            node.seed, node.constant_columns = branch_seed(seed, branch), constant_columns
            grow_below(tree, &choices, turn)
        branch ^= 1
    record.saw_missing = record.missing_branch != MISSING
    if not record.saw_missing:
        record.missing_branch = heavier_branch(record.children[0].weight, record.children[1].weight)


cdef inline void number_rows_by_bits(Subtree* tree) noexcept nogil:
    node, rows = tree.scan.node, tree.scan.node.rows
    cdef bint counts_copies = node.plan.n_classes and rows.weights != NULL and has_whole_weights(node)
    cdef intp n_outputs = node.plan.n_outputs, bit = 0
    cdef RowSet firsts = 0
    for row in range(rows.n):
        n_bits = <intp>rows.weights[row] if counts_copies else 1
        tree.bits[row] = tree.copies[bit] = first_rows(n_bits) << bit
        tree.ids[bit] = rows.ids[row]
        copy_few(tree.targets + bit * n_outputs, rows.targets + row * n_outputs, n_outputs)
        if rows.weights != NULL:
            tree.weights[bit] = rows.weights[row]
        firsts, bit = firsts | 1ULL << bit, bit + n_bits
    tree.rows, tree.firsts, tree.is_spelled_out, tree.number = first_rows(bit), firsts, True, tree.number + 1


cdef int grow_small_subtree(Workspace* space) except -1 nogil:
    """Finish the current node."""
    node, top, scratch = space.current, space.current.record, &space.scratch
    cdef intp n = node.rows.n, size = (n + 2) * node.plan.max_features * sizeof(int32_t)
    cdef Subtree* tree = <Subtree*>lasting(&scratch.subtree, sizeof(Subtree))
    cdef Choices choices = Choices(CutList(0, 0), <int32_t*>reserve(&scratch.choices, size), 0)
    drop_histogram(node)
    drop_packed_sums(node)
    node.histogram.is_wanted = False
    if node.plan.n_classes and top.n_counts < node.width - CLASSES:
        drop_absent_classes(space, node)
    start_scan(space, node, SEARCH, &tree.scan)
    tree.targets = <double*>reserve(&scratch.targets, SET_ROWS * node.plan.n_outputs * sizeof(double))
    number_rows_by_bits(tree)
    start_set_sums(tree)
    tree.n_cut_sets = tree.n_numbers = 0
    if node.plan.random_cuts:
        tree.strips = <Strip*>lasting(&scratch.strips, (node.plan.max_features // STRIP + 1) * sizeof(Strip))
    if not draws_columns(node.plan):
        choices.n_columns = node.n_columns
        memcpy(choices.columns, node.columns, node.n_columns * sizeof(int32_t))
    if node.lists.segments != NULL:  # only the values beside each chosen cut are then read
        low, high = node.plan.table.views[0], node.plan.table.views[node.plan.n_columns - 1]
        for row in node.rows.ids[:n]:
            prefetch(low.data + row * low.stride)
            prefetch(high.data + row * high.stride)
        for i in range(node.lists.n_segments):
            order = &node.lists.segments[i]
            list_cut_sets(tree, order.column, order, cut_sets_of(tree, order.column))
        drop_lists(node)
    space.paths |= SMALL
    grow_below(tree, &choices, True)
    node.record = top
    close_node(space, &space.current)
    check_interrupts(space, 64 * n)
