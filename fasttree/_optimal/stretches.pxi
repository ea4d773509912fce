# Stretches of cuts, the bounds that the cuts on either end give them, and a heap of them.

cdef struct Weighed:  # a cut, or an end of the axis
    int64_t left, right  # the bounds on its sides
    int64_t base  # of the rows on its left


cdef struct Stretch:
    int64_t bound
    int32_t axis, left_leaves  # the right side may have the remaining leaves
    int32_t low, high  # its first cut and its last
    Weighed before, after


cdef struct Heap:  # the lowest bound is first
    Stretch* items
    Py_ssize_t n, room


cdef inline Weighed between(const Stretch* stretch, int64_t base, int64_t steepness) noexcept nogil:
    """Bounds for a cut in a stretch. More rows never lower a loss, and fewer lower it only so steeply."""
    cdef Weighed cut = Weighed(stretch.before.left, stretch.after.right, base)
    if steepness:
        cut.left = max(cut.left, stretch.after.left - steepness * (stretch.after.base - base))
        cut.right = max(cut.right, stretch.before.right - steepness * (base - stretch.before.base))
    return cut


cdef inline int64_t place_of(const Stretch* stretch, int32_t cut) noexcept nogil:
    """A test's place in the order that settles ties."""
    return (<int64_t>stretch.axis << 8 | stretch.left_leaves) << 31 | cut


cdef int push(Heap* heap, Stretch stretch) except -1 nogil:
    cdef Py_ssize_t at = heap.n
    cdef Stretch* items
    if stretch.low > stretch.high:
        return 0
    if heap.n == heap.room:
        items = <Stretch*>realloc(heap.items, (2 * heap.room + 64) * sizeof(Stretch))
        if items == NULL:
            with gil:
                raise MemoryError("There is not enough memory to search for this tree.")
        heap.items, heap.room = items, 2 * heap.room + 64
    stretch.bound = stretch.before.left + stretch.after.right
    while at and stretch.bound < heap.items[(at - 1) // 2].bound:
        heap.items[at], at = heap.items[(at - 1) // 2], (at - 1) // 2
    heap.items[at], heap.n = stretch, heap.n + 1
    return 0


cdef Stretch pop(Heap* heap) noexcept nogil:
    cdef Stretch first = heap.items[0]
    cdef Py_ssize_t at = 0, child = 1
    heap.n -= 1
    while child < heap.n:
        child += child + 1 < heap.n and heap.items[child + 1].bound < heap.items[child].bound
        if heap.items[heap.n].bound <= heap.items[child].bound:
            break
        heap.items[at], at, child = heap.items[child], child, 2 * child + 1
    heap.items[at] = heap.items[heap.n]
    return first
