# A column's cuts among a few rows, each as the set of the rows on its left.

ctypedef fused Ordinal:  # of a code or of a value. That of a missing one is the greatest
    int16_t
    int64_t


cdef struct CutSets:  # one column's
    RowSet rows  # those that were listed. The cuts of any part of them are among these
    RowSet missing
    intp first, end  # in the workspace's `cut_sets`, by value, after an empty set
    intp n_known  # values
    intp subtree  # the number of the one in which they were listed


cdef inline intp count_lower(Ordinal* keys, intp n, Ordinal missing, uint16_t* ranks) noexcept nogil:
    """Rank by comparing all pairs, which the compiler does in vectors. Return a missing value's rank."""
    cdef intp lanes = 32 // sizeof(Ordinal), room = (n + lanes) & -lanes
    cdef Ordinal lower[SET_ROWS + 16]
    for i in range(lanes):
        keys[n + i] = missing
    for i in range(SET_ROWS + lanes):
        lower[i] = 0
    for block in range((n + 3) >> 2):
        a, b, c, d = keys[4 * block], keys[4 * block + 1], keys[4 * block + 2], keys[4 * block + 3]
        for i in range(room):
            lower[i] += (a < keys[i]) + (b < keys[i]) + (c < keys[i]) + (d < keys[i])
    for i in range(room):
        ranks[i] = <uint16_t>lower[i]
    return lower[n]


cdef inline intp rank_few_rows(const Node* node, intp column, uint16_t* ranks) noexcept nogil:
    """Number the rows in order of value, below `SET_ROWS`. Return the number that a missing value has."""
    cdef const Table* table = &node.plan.table
    cdef intp n = node.rows.n, n_bins = table.codings[column].n_bins
    cdef int16_t codes[SET_ROWS + 16]
    cdef int64_t ordinals[SET_ROWS + 16]
    cdef double values[SET_ROWS]
    if table.codings[column].kind != RANKED or n_bins > INT16_MAX:
        gather(table, column, node.rows.ids, n, values)
        for row in range(n):
            ordinals[row] = INT64_MAX if isnan(values[row]) else signed_ordinal(bits_of(values[row]))
        return count_lower(&ordinals[0], n, <int64_t>INT64_MAX, ranks)
    gather_codes(table, column, node.rows.ids, n, <uint16_t*>codes if n_bins > SET_ROWS else ranks)
    return count_lower(&codes[0], n, <int16_t>(n_bins - 1), ranks) if n_bins > SET_ROWS else n_bins - 1


cdef int list_cut_sets(Subtree* tree, intp column, const Segment* order, CutSets* cuts) except -1 nogil:
    """For the rows in hand, from their `order` if it is given. Any missing values then join each side."""
    cdef const Node* node = tree.scan.node
    cdef intp first = tree.n_cut_sets + 1, n = 0, rank = 0, missing_rank
    cdef RowSet* lefts = <RowSet*>reserve(&tree.scan.scratch.cut_sets, 8 * (first + 2 * SET_ROWS)) + first
    cdef RowSet* of_rank = tree.of_rank
    cdef uint16_t ranks[SET_ROWS + 16]
    cdef uint64_t present = 0, left = 0
    if order != NULL:
        for i in range(node.rows.n - 1):
            lefts[n] = left = left | tree.bits[row_of(order.entries[i])]
            n += can_cut(order.entries, i)
        lefts[n], n = tree.rows, n + 1
        rank, missing_rank = key_of(order.entries[node.rows.n - 1]), MISSING_KEY
    else:
        missing_rank = rank_few_rows(node, column, ranks)
        for row in range(node.rows.n):  # two sets take turns, so that fewer rows wait for the one before
            of_rank[2 * ranks[row] + (row & 1)] |= tree.bits[row]
            present |= 1ULL << ranks[row]
    while present:
        rank, present = lowest_bit(present), present & (present - 1)
        lefts[n] = left = left | of_rank[2 * rank] | of_rank[2 * rank + 1]
        of_rank[2 * rank] = of_rank[2 * rank + 1] = 0
        n += 1
    (lefts - 1)[0] = 0
    cuts[0] = CutSets(tree.rows, 0, first, first + n - 1, n - (rank == missing_rank), tree.number)
    if rank == missing_rank:
        cuts.missing, cuts.end = tree.rows ^ lefts[n - 2], cuts.end + max(n - 2, 0)
        for i in range(n - 2):
            lefts[n - 1 + i] = lefts[i] | cuts.missing
    tree.n_cut_sets = cuts.end + 1
    check_interrupts(tree.scan.space, 4 * node.rows.n)
