# Passing a node's sorted lists on to its children, in order and without branches, so that none sorts again.

# What becomes of a row's entries, in one load. The low half turns the row's number in the parent into that in
# the child, by exclusive or. The high half is the size of an entry if they are kept, and else 0.
ctypedef uint64_t Move


cdef inline size_t step_of(Move move) noexcept nogil:
    return move >> 32


cdef inline Move make_move(intp row, intp new_row, size_t is_kept) noexcept nogil:
    return <Move>(is_kept * sizeof(Entry)) << 32 | <uint32_t>(row ^ new_row)


cdef inline intp filter_list(
    const Segment* list, const Move* moves, Entry* first_kept, Entry* first_other, bint has_others
) noexcept nogil:
    """Each entry is written to both sides, and only one side advances. Return how many are kept."""
    entries, kept, other = list.entries, <char*>first_kept, <char*>first_other
    for i in range(<intp>list.length):
        move = moves[row_of(entries[i])]
        (<Entry*>kept)[0] = entry = entries[i] ^ <uint32_t>move
        if has_others:
            (<Entry*>other)[i], other = entry, other - step_of(move)
        kept += step_of(move)
    return <Entry*>kept - first_kept


cdef inline void end_list(Node* child, const Segment* source, intp n) noexcept nogil:
    """Keep the list just written, unless its column has become constant."""
    lists, entries = &child.lists, child.lists.entries + child.lists.n_entries
    if not source.has_ties or n and (n < child.rows.n or key_of(entries[0]) != key_of(entries[n - 1])):
        lists.segments[lists.n_segments] = Segment(entries, source.column, <int32_t>n, source.has_ties)
        lists.n_segments, lists.n_entries = lists.n_segments + 1, lists.n_entries + n


cdef int make_room_to_inherit(const Node* parent, Node* child, const Move* moves) except -1 nogil:
    cdef intp n = 0
    if parent.plan.table.views != NULL:
        make_room_for_lists(child, parent.lists.n_segments, parent.lists.n_segments * child.rows.n)
    else:
        for i in range(parent.lists.n_entries):
            n += step_of(moves[row_of(parent.lists.entries[i])]) > 0
        make_room_for_lists(child, min(n, parent.lists.n_segments), n)
    child.lists.n_segments = child.lists.n_entries = 0


cdef int filter_lists(Workspace* space, Node* parent, Move* moves, Node* child, Node* other) except -1 nogil:
    """Give `child` the entries that are kept, and `other`, if there is one, the rest.

    Either may be the parent itself, which has become one of its children: writing never overtakes reading.
    """
    cdef intp n_segments = parent.lists.n_segments
    if child != parent:
        make_room_to_inherit(parent, child, moves)
    if child == parent or other == parent:
        parent.lists.n_segments = parent.lists.n_entries = 0
    for i in range(n_segments):
        source, kept = parent.lists.segments[i], child.lists.entries + child.lists.n_entries
        if other == NULL:
            n = filter_list(&source, moves, kept, NULL, False)
        else:
            n = filter_list(&source, moves, kept, other.lists.entries + other.lists.n_entries, True)
            end_list(other, &source, source.length - n)
        end_list(child, &source, n)
        check_interrupts(space, source.length)


cdef int split_lists(
    Workspace* space, Node* larger, Node* smaller, const int32_t* branches, bint to_larger, bint to_smaller
) except -1 nogil:
    """Share the lists that the larger of two children has from their parent."""
    cdef int32_t larger_branch = larger.record > smaller.record
    cdef intp n = (larger.rows.n + smaller.rows.n) * (to_larger or to_smaller), n_kept = 0, is_kept
    cdef Move* moves = <Move*>reserve(&space.scratch.moves, n * sizeof(Move))
    for row in range(n):
        is_kept = <uint32_t>(branches[row] ^ larger_branch ^ (not to_smaller))
        moves[row] = make_move(row, n_kept + ((row - 2 * n_kept) & (is_kept - 1)), is_kept)
        n_kept += is_kept
    if to_smaller:
        filter_lists(space, larger, moves, smaller, larger if to_larger else NULL)
    elif to_larger:
        filter_lists(space, larger, moves, larger, NULL)
    if not to_larger:
        drop_lists(larger)


cdef int inherit_lists(
    Workspace* space, Node* parent, Node* child, const int32_t* own, intp n_own, const int32_t* shared
) except -1 nogil:
    """The child's rows are some of its own, and then those that it shares with its siblings."""
    cdef Move* moves = <Move*>zeroed(&space.scratch.moves, parent.rows.n * sizeof(Move))
    for i in range(child.rows.n):
        row = own[i] if i < n_own else shared[i - n_own]
        moves[row] = make_move(row, i, True)
    return filter_lists(space, parent, moves, child, NULL)
