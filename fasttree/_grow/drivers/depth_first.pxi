# Growing the open nodes of one thread's stack.
#
# A full tree's records take twice the memory of its arrays. So a thread that has a tree to itself takes the
# large nodes in preorder, and writes out each smaller subtree when it is done, to use its memory again.

cdef enum:
    MOST_PASSING_ROWS = 1 << 13  # of such a subtree
    SHALLOW_DEPTH = 16  # a tree no deeper has few records


cdef int grow_current(Workspace* space) except -1 nogil:
    """Finish the current node, or put its children on the stack."""
    if suits_small_subtree(space.current):
        return grow_small_subtree(space)
    if space.current.split.next_branch or find_split(space, space.current):
        return partition(space)
    close_node(space, &space.current)


cdef inline void put_left_on_top(Workspace* space) noexcept nogil:
    """Of the two children that a split has just left on the stack."""
    cdef Node** slots = <Node**>(space.open_nodes.data + space.open_nodes.used) - 2
    if slots[0] != NULL and slots[1] != NULL and slots[0].record < slots[1].record:
        slots[0], slots[1] = slots[1], slots[0]


cdef int write_finished(FlatTree tree, Job job, Workspace* space, RecordArena* passing) except -1 nogil:
    """All the records that come before the next open node."""
    cdef RecordCounts made = add_counts(space.arena.made, passing.made)
    cdef bint has_more = take_open_node(space, 0)
    made.records += 1  # the root is in no arena
    tree.expect(made, space.finished_rows if has_more else job.root.rows, job.root.rows)
    tree.write(&job.plan, space.current.record if has_more else NULL)
    empty_arena(&passing.blocks)


cdef int grow_into(FlatTree tree, Job job, Workspace* space, RecordArena* passing) except -1 nogil:
    """Grow and write out the whole of a tree of two-way splits, whose root is current if it is open."""
    cdef RecordArena* kept = space.arena
    cdef bint is_shallow = job.plan.max_depth <= SHALLOW_DEPTH
    if job.plan.max_leaves and space.current != NULL:
        grow_best_first(space)
    while take_open_node(space, 0):
        floor = space.open_nodes.used
        if space.current.rows.n > MOST_PASSING_ROWS and not is_shallow:
            grow_current(space)
            if space.open_nodes.used > floor:
                put_left_on_top(space)
        else:
            space.arena = passing
            while take_open_node(space, floor):
                grow_current(space)
            space.arena = kept
            write_finished(tree, job, space, passing)
    return write_finished(tree, job, space, passing) if tree.pending.used else 0
