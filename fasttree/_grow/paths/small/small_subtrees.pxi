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
    cdef const Plan* plan = tree.scan.node.plan
    if plan.random_cuts:
        return True
    cdef const CutSets* cuts = &small_column(tree, column).cuts
    return not (cuts.missing & tree.rows or plan.n_levels[column] and count_values(tree, cuts) > 2)


cdef inline double value_in(const Subtree* tree, intp column, RowSet rows) noexcept nogil:
    return read(&tree.scan.node.plan.table, column, tree.ids[lowest_bit(rows)]) + 0.0


cdef inline int take_cut(Subtree* tree, const SmallCut* cut, RowSet* right) except -1 nogil:
    """Give the node in hand its test, if that gains enough, and leave the rows on the right of it."""
    cdef Node* node = tree.scan.node
    cdef Workspace* space = tree.scan.space
    if cut.gain < least_gain(&tree.scan):
        return 0
    cdef Test* test = new_tests(space.arena, 1)
    cdef const RowSet* lefts = <RowSet*>space.scratch.small.cut_sets.data + cut.place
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


cdef bint compare_in_full(
    Subtree* tree, const SmallCut* cut, int32_t* columns, intp* n, RowSet* right
) except -1 nogil:
    """Weigh the best cut, if any, against some columns. False means that there is no split at all."""
    cdef int32_t column = <int32_t>cut.column
    cdef Scan scan
    need_rows(tree)
    start_scan(tree.scan.space, tree.scan.node, SEARCH, &scan)
    if cut.gain >= 0:
        scan.lower_bound = cut.gain - cut.error - 2 * scan.wide_error
    if n[0]:
        n[0] = search_in_full(&scan, columns, n[0])
    if cut.gain >= 0 and (
        scan.best.column < 0 or could_win(&scan, column, cut.gain + cut.error + scan.tolerance / 2)
    ):
        if is_whole_split(tree, column) and (
            scan.best.column < 0 or cut.gain - cut.error > scan.best.gain + 2 * scan.best.tolerance
        ):
            take_cut(tree, cut, right)
            return True
        search_in_full(&scan, &column, 1)
    take_scanned_split(tree, &scan, right)
    return scan.best.column >= 0


cdef inline bint try_choices(Subtree* tree, Choices* choices, RowSet* right) except -1 nogil:
    """Give the node in hand any test that is worth taking. False means that the choices hold no split."""
    cdef Node* node = tree.scan.node
    cdef const Plan* plan = node.plan
    cdef const int32_t* given = choices.columns
    cdef int32_t* others = choices.columns + choices.n_columns
    cdef intp n_others = 0
    cdef SmallCut cut = SmallCut(-1, 0, 0, 0, 0)
    tree.scan.tolerance = rounding_error(node)
    if plan.random_cuts and draws_columns(plan):
        need_rows(tree)
        make_room_for_cuts(tree.scan.space, 3 * choices.n_columns)
    elif plan.random_cuts:
        list_block(tree, &choices.cuts)
    for i in range(choices.n_columns):
        if plan.random_cuts:
            outcome = add_random_cut(tree, given[i], &choices.cuts)
        else:
            outcome = add_column_cuts(tree, given[i], &choices.cuts)
        others[n_others] = given[i]
        n_others += outcome == NEEDS_SEARCH
        node.constant_columns |= column_bit(given[i]) * (outcome == IS_CONSTANT)
    if plan.min_rows_leaf > 1:
        keep_large_sides(tree, &choices.cuts)
    if choices.cuts.end == choices.cuts.first + 1 and not n_others and takes_any_cut(plan):
        cut = listed_cut(tree, choices.cuts.first, 0)  # it has no rival, so its gain does not matter
    elif choices.cuts.end > choices.cuts.first:
        find_small_cut(tree, choices.cuts, &cut)

    cdef bint is_found = cut.gain >= 0
    if n_others or is_found and not is_whole_split(tree, cut.column):
        is_found = compare_in_full(tree, &cut, others, &n_others, right)
    elif is_found:
        take_cut(tree, &cut, right)
    choices.columns, choices.n_columns = others, n_others
    if plan.random_cuts:
        choices.cuts.end = 0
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


cdef inline int find_small_split(Subtree* tree, Choices* choices, RowSet* right) except -1 nogil:
    """Leave the rows on the right of the split, or none."""
    cdef Node* node = tree.scan.node
    cdef Choices drawn
    if draws_columns(node.plan):
        node.columns = choices.columns
        draw_columns(tree.scan.space, node)
        drawn = Choices(CutList(0, 0), node.columns, node.n_columns)
    if not try_choices(tree, &drawn if draws_columns(node.plan) else choices, right):
        return fall_back(tree, choices.columns, right) if draws_columns(node.plan) else 0


cdef inline bint take_classes(Subtree* tree) except -1 nogil:
    cdef RecordArena* arena = tree.scan.space.arena
    cdef Node* node = tree.scan.node
    cdef Record* record = node.record
    cdef const RowSet* of_class = tree.sums.table
    cdef intp label = <intp>tree.targets[lowest_bit(tree.rows) * node.plan.n_outputs]
    if not tree.sums.packing.is_exact:
        spell_out(tree)
        retally(tree.scan.space, node)
    elif node.plan.n_outputs == 1 and not tree.rows & ~of_class[label]:
        record.weight, record.summary, record.n_counts = count_bits(tree.rows), new_counts(arena, 1), 1
        (<Count*>record.summary)[0] = Count(record.weight, node.classes[label])
        return False
    else:
        node.stats[ROWS], node.stats[WEIGHT] = record.rows, count_bits(tree.rows)
        for label in range(node.width - CLASSES):
            node.stats[CLASSES + label] = count_bits(tree.rows & of_class[label])
    record_counts(arena, record, node)
    return record.n_counts > node.plan.n_outputs


cdef inline bint take_numbers(Subtree* tree) except -1 nogil:
    cdef Workspace* space = tree.scan.space
    cdef Node* node = tree.scan.node
    cdef Record* record = node.record
    cdef intp first = lowest_bit(tree.rows)
    if node.plan.n_outputs > 1:
        spell_out(tree)
        copy_few(node.centre, node.rows.targets, node.plan.n_outputs)
        return not initialise_values(space, node)
    record.summary = new_values(space.arena, 1)
    if node.rows.n == 1 or not spell_out(tree):
        (<double*>record.summary)[0] = tree.targets[first]
        record.weight = record.rows if node.rows.weights == NULL else tree.weights[first]
        for first in range(1, node.rows.n if node.rows.weights != NULL else 0):
            record.weight += node.rows.weights[first]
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
    find_small_split(tree, &choices, &right)
    if not right:
        return 0
    cdef Record* record = node.record
    cdef intp depth = node.depth + 1, branch = 2 * count_bits(right) < count_bits(rows)
    cdef uint64_t seed = node.seed, constant_columns = node.constant_columns
    cdef double centre = node.centre[0]
    cdef double lowest = node.lowest, highest = node.highest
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
    cdef const Node* node = tree.scan.node
    cdef Rows rows = node.rows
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


cdef int take_cuts_from_lists(Subtree* tree) except -1 nogil:
    """Only the values beside each chosen cut are then read, and their rows are called for now."""
    cdef Node* node = tree.scan.node
    cdef SmallColumn* small
    prefetch_rows(node, 0, node.rows.n)
    for i in range(node.lists.n_segments):
        small = small_column(tree, node.lists.segments[i].column)
        cut_sets_of_list(tree.scan.space, node.lists.segments[i], tree.bits, &small.cuts)
        small.subtree = tree.number
    drop_lists(node)


cdef int grow_small_subtree(Workspace* space) except -1 nogil:
    """Finish the current node."""
    cdef Node* node = space.current
    cdef Record* top = node.record
    cdef intp n = node.rows.n, size = (n + 2) * node.plan.max_features * sizeof(int32_t)
    cdef Subtree* tree = <Subtree*>lasting(&space.scratch.small.subtree, sizeof(Subtree))
    cdef Choices choices = Choices(CutList(0, 0), <int32_t*>reserve(&space.scratch.small.choices, size), 0)
    drop_histogram(node)
    drop_packed_sums(node)
    node.histogram.is_wanted = False
    if node.plan.n_classes and top.n_counts < node.width - CLASSES:
        drop_absent_classes(space, node)
    start_scan(space, node, SEARCH, &tree.scan)
    tree.targets = <double*>reserve(
        &space.scratch.small.targets, SET_ROWS * node.plan.n_outputs * sizeof(double)
    )
    number_rows_by_bits(tree)
    start_set_sums(space, node, tree.bits, &tree.sums)
    tree.scan.packing = tree.sums.packing
    if not draws_columns(node.plan):
        choices.n_columns = node.n_columns
        memcpy(choices.columns, node.columns, node.n_columns * sizeof(int32_t))
        if node.plan.random_cuts:
            choices.n_columns = fill_block(tree, choices.columns, choices.n_columns)
    forget_cut_sets(space)
    if node.lists.segments != NULL:
        take_cuts_from_lists(tree)
    space.paths |= SMALL
    grow_below(tree, &choices, True)
    node.record = top
    close_node(space, &space.current)
    return check_interrupts(space, 64 * n)
