# A column's cuts among a few rows, each as the set of the rows on its left.

ctypedef fused Ordinal:  # of a code or of a value. That of a missing one is the greatest
    int16_t
    int64_t


cdef struct CutSets:  # one column's
    RowSet rows  # those that were listed. The cuts of any part of them are among these
    RowSet missing
    intp first, end  # in the workspace's `cut_sets`, by value, after an empty set
    intp n_known  # values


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


cdef inline RowSet* start_cut_sets(Workspace* space) except NULL nogil:
    cdef Buffer* sets = &space.scratch.small.cut_sets
    cdef RowSet* lefts = <RowSet*>(<char*>reserve(sets, sets.used + 16 * (SET_ROWS + 1)) + sets.used) + 1
    (lefts - 1)[0] = 0
    return lefts


cdef inline CutSets end_cut_sets(Workspace* space, RowSet* lefts, intp n, bint has_missing) noexcept nogil:
    """Given the rows up to each of `n` values. The cuts come again with any missing ones on the left."""
    cdef intp first = lefts - <RowSet*>space.scratch.small.cut_sets.data
    cdef CutSets cuts = CutSets(lefts[n - 1], 0, first, first + n - 1, n - has_missing)
    if has_missing:
        cuts.missing, cuts.end = cuts.rows ^ lefts[n - 2], cuts.end + max(n - 2, 0)
        for i in range(n - 2):
            lefts[n - 1 + i] = lefts[i] | cuts.missing
    space.scratch.small.cut_sets.used = (cuts.end + 1) * sizeof(RowSet)
    return cuts


cdef int list_cut_sets(
    Workspace* space, const Node* node, const RowSet* bits, intp column, CutSets* cuts
) except -1 nogil:
    """`bits` stand for the node's rows."""
    cdef RowSet* lefts = start_cut_sets(space)
    cdef RowSet* of_rank = <RowSet*>lasting(&space.scratch.small.rank_sets, 2 * SET_ROWS * sizeof(RowSet))
    cdef uint16_t ranks[SET_ROWS + 16]
    cdef uint64_t present = 0
    cdef RowSet left = 0
    cdef intp missing_rank = rank_few_rows(node, column, ranks), n = 0, rank = 0
    for row in range(node.rows.n):  # two sets take turns, so that fewer rows wait for the one before
        of_rank[2 * ranks[row] + (row & 1)] |= bits[row]
        present |= 1ULL << ranks[row]
    while present:
        rank, present = lowest_bit(present), present & (present - 1)
        lefts[n] = left = left | of_rank[2 * rank] | of_rank[2 * rank + 1]
        of_rank[2 * rank] = of_rank[2 * rank + 1] = 0
        n += 1
    cuts[0] = end_cut_sets(space, lefts, n, rank == missing_rank)
    return check_interrupts(space, 4 * node.rows.n)


cdef inline int cut_sets_of_list(
    Workspace* space, Segment list, const RowSet* bits, CutSets* cuts
) except -1 nogil:
    cdef RowSet* lefts = start_cut_sets(space)
    cdef RowSet left = 0
    cdef intp last = list.length - 1, n = 0
    for i in range(last):
        lefts[n] = left = left | bits[row_of(list.entries[i])]
        n += not list.has_ties or key_of(list.entries[i]) != key_of(list.entries[i + 1])
    lefts[n] = left | bits[row_of(list.entries[last])]
    cuts[0] = end_cut_sets(space, lefts, n + 1, key_of(list.entries[last]) == MISSING_KEY)


cdef inline void forget_cut_sets(Workspace* space) noexcept nogil:
    space.scratch.small.cut_sets.used = 0
