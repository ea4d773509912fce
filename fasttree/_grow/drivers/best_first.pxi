# Growing the split of most gain first, up to a number of leaves.
#
# A node waits with its cost, which no split of it can exceed, and is searched only when that comes first. A
# small one then grows its whole subtree, whose splits take their turns like any others.

cdef struct Waiting:
    double gain, tolerance
    intp arrival  # of equal gains, the older wins
    Record* record
    Node* node  # the heap owns it; NULL if the record's subtree is already grown
    bint is_searched


cdef inline bint goes_first(const Waiting* one, const Waiting* other) noexcept nogil:
    if fabs(one.gain - other.gain) <= one.tolerance + other.tolerance:
        return one.arrival < other.arrival
    return one.gain > other.gain


cdef int join_heap(Workspace* space, Waiting waiting) except -1 nogil:
    """The heap takes over any current node."""
    cdef intp place = space.scratch.waiting.used // sizeof(Waiting)
    cdef Waiting* heap = <Waiting*>append(&space.scratch.waiting, sizeof(Waiting)) - place
    while place and goes_first(&waiting, &heap[(place - 1) // 2]):
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place], space.current = waiting, NULL


cdef Waiting leave_heap(Buffer* buffer) noexcept nogil:
    buffer.used -= sizeof(Waiting)
    cdef Waiting* heap = <Waiting*>buffer.data
    cdef intp n = buffer.used // sizeof(Waiting), place = 0, child
    cdef Waiting first = heap[0]
    while 2 * place + 1 < n:
        child = 2 * place + 1
        child += child + 1 < n and goes_first(&heap[child + 1], &heap[child])
        if not goes_first(&heap[child], &heap[n]):
            break
        heap[place], place = heap[child], child
    heap[place] = heap[n]
    return first


cdef int wait_for_turn(Workspace* space, const Plan* plan, Record* record, intp arrival) except -1 nogil:
    """For the current node, or else for a record that is grown."""
    cdef double gain = record.impurity * record.weight
    cdef double tolerance = 1e-12 * gain + (2e-14 * record.weight if plan.n_classes else 0)
    for child in record.children[:record.n_children]:
        gain -= child.impurity * child.weight
    if space.current != NULL or record.n_children:
        join_heap(space, Waiting(gain, tolerance, arrival, record, space.current, space.current == NULL))


cdef inline void put_left_on_top(Workspace* space, size_t floor) noexcept nogil:
    """Of the two children that a split may have left on the stack, above the floor."""
    cdef Node** slots = <Node**>(space.open_nodes.data + floor)
    cdef bint has_two = space.open_nodes.used > floor and slots[0] != NULL and slots[1] != NULL
    if has_two and slots[0].record < slots[1].record:
        slots[0], slots[1] = slots[1], slots[0]


cdef int grow_best_first(Workspace* space) except -1 nogil:
    """All that lies below the current node."""
    plan, heap = space.current.plan, &space.scratch.waiting
    cdef intp n_leaves = 1
    wait_for_turn(space, plan, space.current.record, 0)
    while heap.used:
        turn = leave_heap(heap)
        space.current = turn.node
        if n_leaves >= plan.max_leaves:
            make_leaf(turn.record)
        elif turn.is_searched:
            if turn.node != NULL:
                partition(space)
                put_left_on_top(space, 0)
            for branch in range(2 if turn.node == NULL else 0):
                wait_for_turn(space, plan, &turn.record.children[branch], 2 * n_leaves + branch)
            while take_open_node(space, 0):
                child = space.current.record
                wait_for_turn(space, plan, child, 2 * n_leaves + (child - turn.record.children))
            n_leaves += 1
        elif suits_small_subtree(turn.node):
            grow_small_subtree(space)
            wait_for_turn(space, plan, turn.record, turn.arrival)
        elif find_split(space, turn.node):
            turn.gain, turn.is_searched = turn.node.split.gain / plan.n_outputs, True
            join_heap(space, turn)
        if space.current != NULL:
            close_node(space, &space.current)
