# The cuts of a node of a small subtree, where a node or a side of a cut is a set of the top node's rows.
#
# A child's cuts are among its parent's, and most of those no longer differ. So each node keeps a list of the
# distinct ones, of all columns together, and weighs nothing else.

cdef int64_t PRIORITY_BITS = 0x7FFFFFFF00000000LL  # of a tag

cdef enum:
    REPEATING_ROWS = 6  # with more, few cuts of different columns are the same


cdef enum Outcome:  # of listing a column's cuts
    IS_CONSTANT, NEEDS_SEARCH, IS_LISTED


cdef struct Subtree:
    Scan scan  # its node is the one in hand
    RowSet rows  # those of the node in hand
    bint is_spelled_out  # whether they are in that node's arrays too, and in `bits`
    RowSet bits[SET_ROWS]
    RowSet firsts  # the first bit of each of the top node's rows, by which the rest go
    RowSet copies[SET_ROWS]
    int32_t ids[SET_ROWS]
    double* targets  # (bits, outputs)
    double weights[SET_ROWS]
    intp number  # of the subtrees that this thread has grown
    SetSums sums
    const double* block  # of values, for random cuts
    const int32_t* numbers  # its columns
    intp n_numbers
    bint has_missing


cdef struct SmallColumn:
    CutSets cuts
    intp subtree  # the number of the one in which they were listed


cdef struct CutList:  # a stretch of the workspace's `lefts` and `tags`
    intp first, end


cdef struct SmallCut:
    double gain  # negative if there is no cut
    double error  # of the gain
    RowSet left
    intp column, place  # in `cut_sets`, or among the node's random cuts


cdef inline int64_t make_tag(const Plan* plan, intp column, intp place) noexcept nogil:
    """Of tied cuts, that with the least tag wins."""
    return <int64_t>plan.priority[column] << 32 | place


cdef inline SmallColumn* small_column(const Subtree* tree, intp column) except NULL nogil:
    cdef size_t size = tree.scan.node.plan.n_columns * sizeof(SmallColumn)
    return <SmallColumn*>lasting(&tree.scan.space.scratch.small.columns, size) + column


cdef inline bint spell_out(Subtree* tree) noexcept nogil:
    """Put the rows in hand into the node's arrays. With one output, tell whether their targets differ."""
    cdef Rows own = tree.scan.node.rows
    cdef intp n_outputs = tree.scan.node.plan.n_outputs, member
    cdef const double* targets = tree.targets
    cdef RowSet rest = tree.rows & tree.firsts
    cdef double first = targets[lowest_bit(rest)]
    cdef uint64_t differences = 0
    for row in range(own.n):
        member, rest = lowest_bit(rest), rest & (rest - 1)
        own.targets[row] = target = targets[member]
        own.ids[row], tree.bits[row] = tree.ids[member], tree.copies[member]
        differences |= raw_bits(target - first)
        if own.weights != NULL:
            own.weights[row] = tree.weights[member]
    for row in range(own.n if n_outputs > 1 else 0):
        for output in range(n_outputs):
            own.targets[row * n_outputs + output] = targets[lowest_bit(tree.bits[row]) * n_outputs + output]
    tree.is_spelled_out = True
    return differences << 1 != 0


cdef inline void need_rows(Subtree* tree) noexcept nogil:
    if not tree.is_spelled_out:
        spell_out(tree)


cdef inline int make_room_for_cuts(Workspace* space, intp end) except -1 nogil:
    reserve(&space.scratch.small.lefts, (end + 4) * sizeof(RowSet))
    reserve(&space.scratch.small.tags, (end + 4) * sizeof(int64_t))


cdef inline void keep_distinct(
    const Subtree* tree, const RowSet* sets, const int64_t* tags, int64_t first_tag, intp n,
    CutList* kept,
) noexcept nogil:
    """Add the cuts that part the rows in hand, each in another way than the one before."""
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.lefts.data
    cdef int64_t* kept_tags = <int64_t*>tree.scan.space.scratch.small.tags.data
    cdef RowSet rows = tree.rows, before = 0
    cdef intp end = kept.end
    cdef int64_t tag = 0
    # A cut that one column refuses, another may not.
    if tags != NULL and tree.scan.node.plan.monotonic != NULL:
        for i in range(n):
            before, tag = before if not (tags[i] ^ tag) >> 32 else 0, tags[i]
            lefts[end] = left = sets[i] & rows
            kept_tags[end] = tag
            end, before = end + ((left - 1 < rows - 1) & (left != before)), left
        kept.end = end
        return
    for i in range(n):
        lefts[end] = left = sets[i] & rows
        kept_tags[end] = tags[i] if tags != NULL else first_tag + i
        end, before = end + ((left - 1 < rows - 1) & (left != before)), left
    kept.end = end


cdef inline void keep_all(
    Workspace* space, const RowSet* sets, int64_t first_tag, intp n, CutList* kept
) noexcept nogil:
    """The same for cuts that were listed for these very rows, in whole vectors."""
    cdef RowSet* lefts = <RowSet*>space.scratch.small.lefts.data + kept.end
    cdef int64_t* tags = <int64_t*>space.scratch.small.tags.data + kept.end
    cdef RowSet four[4]
    for block in range((n + 3) >> 2):
        for i in range(4):
            four[i] = sets[4 * block + i]
        for i in range(4):
            lefts[4 * block + i] = four[i]
        for i in range(4):
            tags[4 * block + i] = first_tag + 4 * block + i
    kept.end += n


cdef void drop_repeats(const Subtree* tree, CutList* cuts) noexcept nogil:
    """Few rows can be parted in few ways. Drop most of the cuts that repeat an earlier column's."""
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.lefts.data
    cdef int64_t* tags = <int64_t*>tree.scan.space.scratch.small.tags.data
    cdef RowSet seen[64]
    cdef RowSet rows = tree.rows
    cdef intp end = cuts.first, slot
    for i in range(64):
        seen[i] = 0
    for i in range(cuts.first, cuts.end):
        side = min(lefts[i], lefts[i] ^ rows)
        lefts[end], tags[end], slot = lefts[i], tags[i], side * 0x9E3779B97F4A7C15ULL >> 58
        end, seen[slot] = end + (seen[slot] != side), side
    cuts.end = end


cdef inline int inherit_cuts(const Subtree* tree, CutList* cuts, bint is_last) except -1 nogil:
    """Turn the parent's list into that of the node in hand. The last child writes over it."""
    cdef Scratch* scratch = &tree.scan.space.scratch
    cdef intp first = cuts.first, n = cuts.end - first
    make_room_for_cuts(tree.scan.space, cuts.end + n)
    cdef const RowSet* sets = <RowSet*>scratch.small.lefts.data + first
    cuts.first = cuts.end = first if is_last else cuts.end
    cdef bint are_alike = tree.scan.node.plan.monotonic == NULL
    if are_alike and tree.scan.node.rows.n == 2:  # the first cut that parts them is as good as any
        while n > 1 and (sets[0] & tree.rows) - 1 >= tree.rows - 1:
            sets, first, n = sets + 1, first + 1, n - 1
        n = min(n, 1)
    keep_distinct(tree, sets, <int64_t*>scratch.small.tags.data + first, 0, n, cuts)
    n = tree.scan.node.rows.n
    if are_alike and n <= REPEATING_ROWS and cuts.end - cuts.first > 2 << n:
        drop_repeats(tree, cuts)


cdef inline intp count_values(const Subtree* tree, const CutSets* cuts) noexcept nogil:
    """Among the rows in hand. The missing ones count as one."""
    cdef const RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.cut_sets.data + cuts.first
    cdef intp n = cuts.missing & tree.rows != 0
    for i in range(cuts.n_known):
        n += (lefts[i] ^ lefts[i - 1]) & tree.rows != 0
    return n


cdef inline void put_in_order(const Subtree* tree, CutList cuts, intp first_new) noexcept nogil:
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.lefts.data
    cdef int64_t* tags = <int64_t*>tree.scan.space.scratch.small.tags.data
    for new in range(first_new, cuts.end):
        i = new
        while i > cuts.first and tags[i] < tags[i - 1]:
            tags[i], tags[i - 1] = tags[i - 1], tags[i]
            lefts[i], lefts[i - 1] = lefts[i - 1], lefts[i]
            i -= 1


cdef inline int add_column_cuts(Subtree* tree, intp column, CutList* cuts) except -1 nogil:
    """Return its `Outcome`. The full search must score a category whose best split may be no cut."""
    cdef const Node* node = tree.scan.node
    cdef const Plan* plan = node.plan
    cdef Workspace* space = tree.scan.space
    cdef SmallColumn* small = small_column(tree, column)
    cdef bint is_shrunk = plan.shrunk != NULL and plan.shrunk[column]
    cdef intp first_new = cuts.end
    if small.subtree != tree.number or tree.rows & ~small.cuts.rows:
        need_rows(tree)
        list_cut_sets(space, node, tree.bits, column, &small.cuts)
        small.subtree = tree.number
    if is_shrunk or not is_cut_in_order(plan, column):
        n_values = count_values(tree, &small.cuts)
        if n_values == 1 or is_shrunk and not (small.cuts.missing & tree.rows or may_trust_levels(node)):
            return IS_CONSTANT
        if n_values > 2 or is_shrunk:
            return NEEDS_SEARCH
    cdef intp first = small.cuts.first, n = small.cuts.end - first
    make_room_for_cuts(space, cuts.end + n)
    cdef const RowSet* sets = <RowSet*>space.scratch.small.cut_sets.data + first
    if tree.rows == small.cuts.rows:
        keep_all(space, sets, make_tag(plan, column, first), n, cuts)
    else:
        keep_distinct(tree, sets, NULL, make_tag(plan, column, first), n, cuts)
    if plan.n_levels[column] and not draws_columns(plan):  # it may join its parent's list
        put_in_order(tree, cuts[0], first_new)
    return IS_LISTED if cuts.end > first_new else IS_CONSTANT


cdef void keep_large_sides(const Subtree* tree, CutList* cuts) noexcept nogil:
    cdef RowSet* lefts = <RowSet*>tree.scan.space.scratch.small.lefts.data
    cdef int64_t* tags = <int64_t*>tree.scan.space.scratch.small.tags.data
    cdef intp n = tree.scan.node.rows.n, least = <intp>tree.scan.node.plan.min_rows_leaf
    cdef intp end = cuts.first
    for i in range(cuts.first, cuts.end):
        lefts[end], tags[end] = lefts[i], tags[i]
        end += least <= count_bits(lefts[i] & tree.firsts) <= n - least
    cuts.end = end
