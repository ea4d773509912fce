# With several classes or outputs, levels have no one mean to be ordered by. The first principal component
# of their shrunk means takes its place (Coppersmith, Hong and Hosking 1999).

cdef enum:
    POWER_ROUNDS = 4  # more give no better trees


cdef inline double mean_along(const Node* node, const Group* group, const double* direction) noexcept nogil:
    cdef double total = dot(node, group.stats, direction) if group.slots == NULL else 0
    for i in range(CLASSES, group.n_stats if group.slots != NULL else 0):
        total += group.stats[i] * direction[group.slots[i]]
    return total / max(group.stats[WEIGHT], DBL_MIN)


cdef double place_on_component(Grouping* grouping, double* places) except -1 nogil:
    """Find each level's place by a few rounds of the power method, and return the size of the places."""
    node, groups = grouping.scan.node, grouping.groups
    cdef double* direction = grouping.trusted  # which is free until the subsets are tried
    cdef double size = 0
    for i in range(grouping.n):  # any start will do that has no pattern, and is the same on every run
        places[i] = as_fraction(scramble(0, i)) - 0.5
    for _ in range(POWER_ROUNDS):
        clear(direction, node.width)
        for i in range(grouping.n):
            add_group(direction, places[i] * groups[i].trust, &groups[i])
        combine(direction, direction, -direction[WEIGHT], grouping.means, node.width)
        centre = dot(node, grouping.means, direction)
        length, size = max(sqrt(dot(node, direction, direction)), DBL_MIN), 0
        for i in range(grouping.n):
            places[i] = (mean_along(node, &groups[i], direction) - centre) * (groups[i].trust / length)
            size = max(size, fabs(places[i]))
        check_interrupts(grouping.scan.space, grouping.n * groups[0].n_stats)
    return size
