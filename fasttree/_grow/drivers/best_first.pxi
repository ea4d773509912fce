# Growing the split of most gain first, up to a number of leaves.
#
# A node waits with its cost, which no split of it can exceed, and is searched only when that comes first. A
# small one then grows its whole subtree, whose splits take their turns like any others.

cdef struct Waiting:
    double gain, tolerance
    intp arrival  # of equal gains, the older wins
    Record* record
    intp slot  # of its node among the open ones, or -1 if it is already grown
    bint is_searched


cdef inline bint goes_first(const Waiting* one, const Waiting* other) noexcept nogil:
    if fabs(one.gain - other.gain) <= one.tolerance + other.tolerance:
        return one.arrival < other.arrival
    return one.gain > other.gain


cdef int join_heap(Buffer* buffer, Waiting waiting) except -1 nogil:
    cdef intp place = buffer.used // sizeof(Waiting)
    cdef Waiting* heap = <Waiting*>append(buffer, sizeof(Waiting)) - place
    while place and goes_first(&waiting, &heap[(place - 1) // 2]):
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = waiting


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


cdef inline int wait_for_turn(
    Workspace* space, const Plan* plan, Record* record, intp slot, intp arrival
) except -1 nogil:
    cdef double gain = record.impurity * record.weight
    cdef double tolerance = 1e-12 * gain + (2e-14 * record.weight if plan.n_classes else 0)
    cdef intp branch
    if slot < 0 and not record.n_children:
        return 0
    for branch in range(record.n_children):
        gain -= record.children[branch].impurity * record.children[branch].weight
    return join_heap(&space.scratch.waiting, Waiting(gain, tolerance, arrival, record, slot, slot < 0))


cdef int grow_best_first(Workspace* space) except -1 nogil:
    """All that lies below the current node."""
    cdef const Plan* plan = space.current.plan
    cdef Buffer* heap = &space.scratch.waiting
    cdef Node** slots = push_slot(space)
    cdef intp n_leaves = 1, first, slot, branch, i
    cdef Record* child
    cdef Waiting turn
    slots[0], space.current, heap.used = space.current, NULL, 0
    wait_for_turn(space, plan, slots[0].record, 0, 0)
    while heap.used and n_leaves < plan.max_leaves:
        turn, slots = leave_heap(heap), <Node**>space.open_nodes.data
        if turn.slot >= 0:
            space.current, slots[turn.slot] = slots[turn.slot], NULL
        if turn.is_searched:
            first = space.open_nodes.used // sizeof(Node*)
            if turn.slot >= 0:
                partition(space)
            for branch in range(2):
                child, slots, slot = &turn.record.children[branch], <Node**>space.open_nodes.data, -1
                for i in range(first, first + 2 * (turn.slot >= 0)):
                    slot = i if slots[i] != NULL and slots[i].record == child else slot
                wait_for_turn(space, plan, child, slot, 2 * n_leaves + branch)
            n_leaves += 1
        elif suits_small_subtree(space.current):
            grow_small_subtree(space)
            wait_for_turn(space, plan, turn.record, -1, turn.arrival)
        elif find_split(space, space.current):
            turn.gain, turn.is_searched = space.current.split.gain / plan.n_outputs, True
            slots[turn.slot], space.current = space.current, NULL
            join_heap(heap, turn)
        else:
            close_node(space, &space.current)
    while heap.used:
        make_leaf(leave_heap(heap).record)
    while take_open_node(space, 0):
        close_node(space, &space.current)
