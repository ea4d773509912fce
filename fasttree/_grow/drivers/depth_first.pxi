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


cdef int grow_into(FlatTree tree, Job job, Workspace* space, Arena* passing) except -1 nogil:
    """Grow and write out a tree of two-way splits. `passing` holds the records of each smaller subtree."""
    cdef Arena* blocks = &space.arena.blocks
    cdef bint is_large
    cdef intp most_rows = MOST_PASSING_ROWS if job.plan.max_depth > SHALLOW_DEPTH else job.n_rows
    if job.plan.max_leaves and space.current != NULL:
        grow_best_first(space)
    while tree.pending.used:
        is_large = take_open_node(space, 0) and space.current.rows.n > most_rows
        floor = space.open_nodes.used
        if is_large:
            grow_current(space)
            put_left_on_top(space, floor)
            continue
        blocks[0], passing[0] = passing[0], blocks[0]
        while take_open_node(space, floor):
            grow_current(space)
        blocks[0], passing[0] = passing[0], blocks[0]
        has_more = take_open_node(space, 0)
        tree.expect(space.arena.made, space.finished_rows if has_more else job.root.rows, job.root.rows)
        tree.write(&job.plan, space.current.record if has_more else NULL)
        empty_arena(passing)
