# Surrogates, as rpart has them: the tests on other columns that best mimic a node's own.

cdef struct Sides:  # of the rows that the node's own test could place
    double left, right  # their weights
    intp n_rows


cdef Sides weigh_sides(const Node* node, int32_t* branches, const Entry* entries, intp n) noexcept nogil:
    cdef Sides sides = Sides(0, 0, 0)
    for i in range(n):
        row = row_of(entries[i]) if entries != NULL else i
        sides.left += weight_of(node, row) * (branches[row] == 0)
        sides.right += weight_of(node, row) * (branches[row] == 1)
        sides.n_rows += branches[row] != MISSING
    return sides


cdef Sides weigh_known(const Node* node, int32_t* branches, Sides sides, Ordering* ordering) noexcept nogil:
    """Those rows of `sides` whose value in another column is known too."""
    if ordering.n_missing and not has_whole_weights(node):
        return weigh_sides(node, branches, ordering.entries, ordering.n_known)
    cdef Sides missing = weigh_sides(node, branches, ordering.entries + ordering.n_known, ordering.n_missing)
    return Sides(sides.left - missing.left, sides.right - missing.right, sides.n_rows - missing.n_rows)


cdef double mimic_by_cut(
    const Node* node, int32_t* branches, const Ordering* ordering, Sides sides, double to_beat,
    double tolerance, Test* test,
) noexcept nogil:
    """The weight that the best cut sends the right way, if that is above `to_beat`; else 0."""
    cdef const Entry* entries = ordering.entries
    cdef double agreed = sides.right, total = sides.left + sides.right, best = 0
    cdef intp n_passed = 0, cut = -1
    cdef bint flipped = False
    for place in range(ordering.n_known - 1):
        row = row_of(entries[place])
        agreed += weight_of(node, row) * ((branches[row] == 0) - (branches[row] == 1))
        n_passed += branches[row] != MISSING
        either_way = max(agreed, total - agreed)
        if either_way > to_beat and can_cut(entries, place) and 2 <= n_passed <= sides.n_rows - 2:
            best, cut, flipped = either_way, place, agreed < total - agreed
            to_beat = best + tolerance
    if cut >= 0:
        test[0] = cut_beside(node, ordering.column, at_row(entries[cut]), at_row(entries[cut + 1]))
        test.flipped = flipped
    return best


cdef double mimic_by_levels(
    Workspace* space, const Node* node, int32_t* branches, const Ordering* ordering, Sides sides,
    double to_beat, double tolerance, Test* test,
) except -1 nogil:
    """Each level goes where most of its weight went. Ordered levels part at their best cut."""
    cdef const Entry* entries = ordering.entries
    cdef Level* levels = <Level*>reserve(&space.scratch.mimics, ordering.n_known * sizeof(Level))
    cdef int32_t usual = sides.right + tolerance >= sides.left, branch
    cdef bint is_ordered = node.plan.ordered[ordering.column]
    cdef double agreed = 0
    cdef intp n = 0, first = 0
    if is_ordered:
        agreed = mimic_by_cut(node, branches, ordering, sides, to_beat, tolerance, test)
        if not agreed:
            return 0
    for end in range(1, ordering.n_known + 1):
        if end < ordering.n_known and not can_cut(entries, end - 1):
            continue
        sides = weigh_sides(node, branches, entries + first, end - first)
        if is_ordered:
            branch = branch_for(test, NULL, key_of(entries[first]))
        else:
            branch = sides.left <= sides.right + tolerance if usual else sides.right > sides.left + tolerance
            agreed += sides.right if branch else sides.left
        levels[n] = Level(key_of(entries[first]), branch)
        n += is_ordered or sides.n_rows > 0
        first = end
    if agreed <= to_beat:
        return 0
    test[0] = Test(0, 0, 0, 1, NULL, <int32_t>n, <int32_t>ordering.column, SUBSET, False)
    test.levels = <Level*>memcpy(new_levels(space.arena, n), levels, n * sizeof(Level))
    return agreed


cdef int place_by_surrogates(Workspace* space, Node* node, int32_t* branches, intp n_missing) except -1 nogil:
    """Find the node's surrogates, and give a branch to each row that its own test could not place."""
    cdef Record* record = node.record
    cdef Sides sides = weigh_sides(node, branches, NULL, node.rows.n)
    cdef double total = sides.left + sides.right, tolerance = 1e-12 * total
    cdef double to_beat = max(sides.left, sides.right) + tolerance
    cdef Test tests[MAX_SURROGATES + 2]
    cdef Test found
    cdef Ordering ordering
    cdef intp n = 1
    tests[0] = record.tests[0]
    cdef bint is_sparse = node.plan.table.codings == NULL
    for slot in range(node.lists.n_segments if is_sparse else node.plan.n_columns):
        column = node.lists.segments[slot].column if is_sparse else slot
        if trend_of(node.plan, column):
            continue  # nothing orders the two sides of another column's split
        if column == tests[0].column or not order_column(space, node, column, &ordering):
            continue
        list_zeros(space, node, &ordering)
        known = weigh_known(node, branches, sides, &ordering)
        if known.left + known.right + tolerance / 2 < to_beat:
            continue
        if node.plan.n_levels[ordering.column]:
            agreed = mimic_by_levels(space, node, branches, &ordering, known, to_beat, tolerance, &found)
        else:
            agreed = mimic_by_cut(node, branches, &ordering, known, to_beat, tolerance, &found)
        if agreed:
            i, found.agreement = n, min(agreed / total, 1.0)
            while i > 1 and tests[i - 1].agreement * total + tolerance < agreed:
                tests[i] = tests[i - 1]
                i -= 1
            tests[i], n = found, min(n + 1, <intp>MAX_SURROGATES + 1)
            if n > MAX_SURROGATES:
                to_beat = tests[MAX_SURROGATES].agreement * total + tolerance
    record.tests = <Test*>memcpy(new_tests(space.arena, n), tests, n * sizeof(Test))
    record.n_tests = <int8_t>n

    for i in range(1, n if n_missing else 0):
        table = spread_levels(space, node.plan, &tests[i])
        for row in range(node.rows.n):
            if branches[row] == MISSING:
                branches[row] = branch_for(&tests[i], table, value_of(node, tests[i].column, row))
        wipe_levels(table, &tests[i])
    record.missing_branch = sides.right + tolerance >= sides.left
