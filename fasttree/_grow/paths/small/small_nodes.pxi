# The cuts of a node of a small subtree, where a node or a side of a cut is a set of the top node's rows.
#
# A child's cuts are among its parent's, and most of those no longer differ. So each node keeps a list of the
# distinct ones, of all columns together, and weighs nothing else.

cdef int64_t PRIORITY_BITS = 0x7FFFFFFF00000000LL  # of a tag

cdef enum Outcome:  # of listing a column's cuts
    IS_CONSTANT, NEEDS_SEARCH, IS_LISTED


cdef struct Subtree:
    Scan scan  # its node is the one in hand
    RowSet rows  # those of the node in hand
    bint is_spelled_out  # whether they are in that node's arrays too, and in `bits`
    RowSet bits[SET_ROWS]
    RowSet firsts  # the first bit of each of the top node's rows, by which the next four go
    RowSet copies[SET_ROWS]
    int32_t ids[SET_ROWS]
    double* targets  # (bits, outputs)
    double weights[SET_ROWS]
    RowSet* of_class
    const Word* values  # (words, n_rows): the top node's packed rows
    intp n_rows
    intp number  # of the subtrees that this thread has grown
    intp n_cut_sets
    RowSet of_rank[2 * SET_ROWS]  # empty between uses
    RowSet* lefts  # of the listed cuts
    int64_t* tags
    Strip* strips  # of values, for random cuts
    intp n_numbers  # the columns in those


cdef struct CutList:  # a stretch of the subtree's `lefts` and `tags`
    intp first, end


cdef struct SmallCut:
    double gain  # negative if there is no cut
    double error  # of the gain
    RowSet left
    intp column, place  # in `cut_sets`, or among the node's random cuts


cdef inline int64_t make_tag(const Plan* plan, intp column, intp place) noexcept nogil:
    """Of tied cuts, that with the least tag wins."""
    return <int64_t>plan.priority[column] << 32 | place


cdef inline intp column_of_tag(const Subtree* tree, int64_t tag) noexcept nogil:
    return tree.scan.plan.column_order[tag >> 32]


cdef inline CutSets* cut_sets_of(const Subtree* tree, intp column) except NULL nogil:
    cdef size_t size = tree.scan.plan.n_columns * sizeof(CutSets)
    return <CutSets*>lasting(&tree.scan.scratch.columns, size) + column


cdef inline bint spell_out(Subtree* tree) noexcept nogil:
    """Put the rows in hand into the node's arrays. With one output, tell whether their targets differ."""
    own, n_outputs, targets = tree.scan.node.rows, tree.scan.plan.n_outputs, tree.targets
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
        memcpy(own.targets + row * n_outputs, targets + lowest_bit(tree.bits[row]) * n_outputs, 8 * n_outputs)
    tree.is_spelled_out = True
    return differences << 1 != 0


cdef inline void need_rows(Subtree* tree) noexcept nogil:
    if not tree.is_spelled_out:
        spell_out(tree)


cdef inline int make_room_for_cuts(Subtree* tree, intp end) except -1 nogil:
    tree.lefts = <RowSet*>reserve(&tree.scan.scratch.lefts, (end + 4) * sizeof(RowSet))
    tree.tags = <int64_t*>reserve(&tree.scan.scratch.tags, (end + 4) * sizeof(int64_t))


cdef inline void keep_distinct(
    Subtree* tree, const RowSet* sets, const int64_t* tags, int64_t tag, intp n, bint by_column, CutList* kept
) noexcept nogil:
    """Add the cuts that part the rows in hand, each in another way than the one before.

    Without `tags`, theirs count up from `tag`. `by_column` compares only the cuts of one column.
    """
    lefts, kept_tags = tree.lefts, tree.tags
    cdef intp end = kept.end
    cdef RowSet rows = tree.rows, before = 0
    for i in range(n):
        if by_column:
            before, tag = before if not (tags[i] ^ tag) >> 32 else 0, tags[i]
        lefts[end] = left = sets[i] & rows
        kept_tags[end] = tags[i] if tags != NULL else tag + i
        end, before = end + ((left - 1 < rows - 1) & (left != before)), left
    kept.end = end


cdef inline int inherit_cuts(Subtree* tree, CutList* cuts, bint is_last) except -1 nogil:
    """Turn the parent's list into that of the node in hand. The last child writes over it."""
    cdef intp first = cuts.first, n = cuts.end - first
    make_room_for_cuts(tree, cuts.end + n)
    cuts.first = cuts.end = first if is_last else cuts.end
    if tree.scan.plan.monotonic != NULL:  # a cut that one column refuses, another may not
        keep_distinct(tree, tree.lefts + first, tree.tags + first, 0, n, True, cuts)
        return 0
    if tree.scan.node.rows.n == 2:  # the first cut that parts them is as good as any
        while n > 1 and (tree.lefts[first] & tree.rows) - 1 >= tree.rows - 1:
            first, n = first + 1, n - 1
        n = 1
    keep_distinct(tree, tree.lefts + first, tree.tags + first, 0, n, False, cuts)


cdef inline const RowSet* cut_sets_from(const Subtree* tree, intp place) noexcept nogil:
    return <RowSet*>tree.scan.scratch.cut_sets.data + place


cdef inline intp count_values(const Subtree* tree, const CutSets* cuts) noexcept nogil:
    """Among the rows in hand. The missing ones count as one."""
    cdef const RowSet* lefts = cut_sets_from(tree, cuts.first)
    cdef intp n = cuts.missing & tree.rows != 0
    for i in range(cuts.n_known):
        n += (lefts[i] ^ lefts[i - 1]) & tree.rows != 0
    return n


cdef inline void put_in_order(const Subtree* tree, CutList cuts, intp first_new) noexcept nogil:
    for i in range(first_new, cuts.end):
        while i > cuts.first and tree.tags[i] < tree.tags[i - 1]:
            tree.tags[i], tree.tags[i - 1] = tree.tags[i - 1], tree.tags[i]
            tree.lefts[i], tree.lefts[i - 1] = tree.lefts[i - 1], tree.lefts[i]
            i -= 1


cdef inline int add_column_cuts(Subtree* tree, intp column, CutList* cuts) except -1 nogil:
    """Return its `Outcome`. The full search must score a category whose best split may be no cut."""
    node, plan, own, first_new = tree.scan.node, tree.scan.plan, cut_sets_of(tree, column), cuts.end
    cdef bint shrinks = is_shrunk(plan, column)
    if own.subtree != tree.number or tree.rows & ~own.rows:
        need_rows(tree)
        list_cut_sets(tree, column, NULL, own)
    if shrinks or not is_cut_in_order(plan, column):
        n_values = count_values(tree, own)
        if n_values == 1 or shrinks and not (own.missing & tree.rows or may_trust_levels(node)):
            return IS_CONSTANT
        if n_values > 2 or shrinks:
            return NEEDS_SEARCH
    cdef intp first = own.first, n = own.end - first
    make_room_for_cuts(tree, cuts.end + n)
    keep_distinct(tree, cut_sets_from(tree, first), NULL, make_tag(plan, column, first), n, False, cuts)
    if plan.n_levels[column] and not draws_columns(plan):  # it may join its parent's list
        put_in_order(tree, cuts[0], first_new)
    return IS_LISTED if cuts.end > first_new else IS_CONSTANT


cdef void keep_large_sides(const Subtree* tree, CutList* cuts) noexcept nogil:
    cdef intp n = tree.scan.node.rows.n, least = <intp>tree.scan.plan.min_rows_leaf, end = cuts.first
    for i in range(cuts.first, cuts.end):
        tree.lefts[end], tree.tags[end] = tree.lefts[i], tree.tags[i]
        end += least <= count_bits(tree.lefts[i] & tree.firsts) <= n - least
    cuts.end = end
