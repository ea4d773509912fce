# With several classes or outputs, levels have no one mean to be ordered by. The first principal component
# of their shrunk means takes its place (Coppersmith, Hong and Hosking 1999).

cdef enum:
    POWER_ROUNDS = 4  # more give no better trees


cdef inline double product_with(const Node* node, const double* sums, const double* direction) noexcept nogil:
    cdef intp step = slot_step(node), slot = 1 + step
    cdef double total = 0
    while slot < node.width:
        total += sums[slot] * direction[slot]
        slot += step
    return total


cdef inline double mean_along(
    const Grouping* grouping, const Group* group, const double* direction
) noexcept nogil:
    cdef double total = 0
    if grouping.is_wide:
        for i in range(group.n_counts):
            total += group.counts[i].weight * direction[group.counts[i].label]
    else:
        total = product_with(grouping.scan.node, stats_of(grouping, group), direction)
    return total / max(group.weight, DBL_MIN)


cdef double place_on_component(Grouping* grouping, double* places) except -1 nogil:
    """Find each level's place by a few rounds of the power method, and return the size of the places."""
    cdef const Node* node = grouping.scan.node
    cdef double* direction = grouping.trusted  # which is free until the subsets are tried
    cdef intp _
    for i in range(grouping.n):  # any start will do that has no pattern, and is the same on every run
        places[i] = as_fraction(scramble(0, i)) - 0.5
    for _ in range(POWER_ROUNDS):
        clear(direction, node.width)
        for i in range(grouping.n):
            add_group(grouping, direction, places[i] * grouping.groups[i].trust, &grouping.groups[i])
        combine(direction, direction, -direction[WEIGHT], grouping.means, node.width)
        centre = product_with(node, grouping.means, direction)
        length = max(sqrt(product_with(node, direction, direction)), DBL_MIN)
        for i in range(grouping.n):
            places[i] = mean_along(grouping, &grouping.groups[i], direction) - centre
            places[i] *= grouping.groups[i].trust / length
        check_interrupts(grouping.scan.space, grouping.n * (8 if grouping.is_wide else node.width))
    length = 0
    for i in range(grouping.n):
        length = max(length, fabs(places[i]))
    return length
