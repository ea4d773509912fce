# Absolute error. Its cost is no function of additive statistics, so it works from the targets' own order.

cdef struct Ranked:  # a row at its rank among the node's targets, linked to the neighbours that remain
    double offset, weight
    int32_t lower, higher


cdef struct Ranks:  # of one output
    Ranked* ranked  # with a weightless sentinel before the first and after the last
    int32_t* rank_of


cdef inline Ranks ranks_of(Workspace* space, const Node* node, intp output) noexcept nogil:
    cdef Ranked* ranked = <Ranked*>space.scratch.ranks.data
    cdef int32_t* rank_of = <int32_t*>(ranked + node.plan.n_outputs * (node.rows.n + 2))
    return Ranks(ranked + output * (node.rows.n + 2), rank_of + output * node.rows.n)


cdef int rank_targets(Workspace* space, Node* node) except -1 nogil:
    """Rank each output, and centre it on its middle value."""
    cdef intp n = node.rows.n, n_outputs = node.plan.n_outputs
    cdef double* values = <double*>reserve(&space.scratch.target_values, n * sizeof(double))
    cdef Entry* order = <Entry*>reserve(&space.scratch.target_order, n * sizeof(Entry))
    reserve(&space.scratch.ranks, n_outputs * (n + 2) * (sizeof(Ranked) + sizeof(int32_t)))
    for output in range(n_outputs):
        for row in range(n):
            values[row] = node.rows.targets[row * n_outputs + output]
        sort_values(space, order, n, values)
        node.centre[output] = values[row_of(order[n // 2])]
        ranks = ranks_of(space, node, output)
        ranks.ranked[0], ranks.ranked[n + 1] = Ranked(0, 0, 0, 1), Ranked(0, 0, <int32_t>n, 0)
        for i in range(n):
            row = row_of(order[i])
            ranks.rank_of[row] = <int32_t>(i + 1)
            offset = values[row] - node.centre[output]
            ranks.ranked[i + 1] = Ranked(offset, weight_of(node, row), <int32_t>i, <int32_t>(i + 2))
            check_interrupts(space, 1)


cdef double absolute_cost(
    Workspace* space, const Node* node, intp output, const int8_t* sides, int side, double* median
) except -1 nogil:
    """The cost and the median of the rows on one side, or of all rows if `sides` is NULL."""
    cdef Ranks ranks = ranks_of(space, node, output)
    cdef double* weights = <double*>reserve(&space.scratch.links, (node.rows.n + 2) * sizeof(double))
    cdef double half = 0, passed = 0, total = 0, low = NAN
    for row in range(node.rows.n):
        weights[ranks.rank_of[row]] = weight_of(node, row) * (sides == NULL or sides[row] == side)
        half += weights[ranks.rank_of[row]] / 2
    check_interrupts(space, node.rows.n)
    median[0] = 0
    for rank in range(1, node.rows.n + 1):
        passed += weights[rank]
        if isnan(low) and passed >= half * (1 - 1e-12):
            low = ranks.ranked[rank].offset
        if passed > half * (1 + 1e-12):  # where the weight parts evenly, the median lies between two values
            median[0] = (low + ranks.ranked[rank].offset) / 2
            break
    for rank in range(1, node.rows.n + 1):
        total += weights[rank] * fabs(ranks.ranked[rank].offset - median[0])
    median[0] += node.centre[output]
    check_interrupts(space, node.rows.n)
    return total


cdef struct Remainder:  # the rows that remain, parted at their median
    Ranked* ranked
    int32_t median
    double weight_lead  # the weight from the median up, less the weight below it
    double sum_lead  # the same for the weighted offsets


cdef inline void add_to_lead(Remainder* rest, int32_t rank, double factor) noexcept nogil:
    rest.weight_lead += factor * rest.ranked[rank].weight
    rest.sum_lead += factor * rest.ranked[rank].weight * rest.ranked[rank].offset


cdef inline void remove_rank(Remainder* rest, int32_t rank) noexcept nogil:
    cdef Ranked gone = rest.ranked[rank]
    add_to_lead(rest, rank, 2 * (rank < rest.median) - 1)
    rest.ranked[gone.lower].higher = gone.higher
    rest.ranked[gone.higher].lower = gone.lower
    rest.median = gone.higher if rank == rest.median else rest.median


cdef inline double balanced_cost(Remainder* rest) noexcept nogil:
    """Move to the median, which one removal shifts by about a step, and return the cost about it."""
    cdef const Ranked* ranked = rest.ranked
    while rest.weight_lead > 2 * ranked[rest.median].weight and ranked[rest.median].higher:
        add_to_lead(rest, rest.median, -2)
        rest.median = ranked[rest.median].higher
    while (rest.weight_lead < 0 or not ranked[rest.median].higher) and ranked[rest.median].lower:
        rest.median = ranked[rest.median].lower
        add_to_lead(rest, rest.median, 2)
    return rest.sum_lead - ranked[rest.median].offset * rest.weight_lead


cdef const double* absolute_profile(
    Workspace* space, const Node* node, const Ordering* ordering, int missing_side
) except NULL nogil:
    """The two sides' cost at the cut after each known entry, in linear time.

    Rows leave a linked list of the ranks from one end of the column, and then from the other.
    """
    cdef intp n = ordering.n_known
    cdef double* profile = <double*>zeroed(&space.scratch.profile, n * sizeof(double))
    cdef size_t size = (node.rows.n + 2) * sizeof(Ranked)
    cdef Ranked* links = <Ranked*>reserve(&space.scratch.links, size)
    for output in range(node.plan.n_outputs):
        ranks = ranks_of(space, node, output)
        for side in range(2):
            memcpy(links, ranks.ranked, size)
            rest = Remainder(links, 1, node.stats[WEIGHT], node.stats[SUM + 2 * output])
            for i in range(n, n + ordering.n_missing if missing_side != side else 0):
                remove_rank(&rest, ranks.rank_of[row_of(ordering.entries[i])])
            for i in range(n - 1):
                place = i if side else n - 1 - i
                remove_rank(&rest, ranks.rank_of[row_of(ordering.entries[place])])
                profile[place + side - 1] += balanced_cost(&rest)
                check_interrupts(space, 4)
    return profile


cdef struct Moments:  # of some rows
    double weight, total


cdef const Moments* cumulate(
    Workspace* space, const Node* node, Ranks ranks, const int8_t* sides, int side
) except NULL nogil:
    """The moments of the rows on one side, up to each rank."""
    cdef Moments* sums = <Moments*>zeroed(&space.scratch.links, (node.rows.n + 1) * sizeof(Moments))
    for row in range(node.rows.n):
        sums[ranks.rank_of[row]].weight = weight_of(node, row) * (sides[row] == side)
    for rank in range(1, node.rows.n + 1):
        sums[rank].total = sums[rank - 1].total + sums[rank].weight * ranks.ranked[rank].offset
        sums[rank].weight += sums[rank - 1].weight
    return sums


cdef inline void add_rank(Moments* sums, double sign, Ranked row) noexcept nogil:
    sums.weight += sign * row.weight
    sums.total += sign * row.weight * row.offset


cdef double amended_cost(
    const Moments* sums, intp n_ranks, const Ranked* ranked, double sign, const Entry* own, intp n
) noexcept nogil:
    """The cost of the cumulated rows, once those of some ascending ranks have been added or taken away."""
    cdef Moments whole = sums[n_ranks], passed = Moments(0, 0)
    cdef intp low = 1, high = n_ranks
    for i in range(n):
        add_rank(&whole, sign, ranked[own[i]])
    for i in range(n):  # find the two of those ranks that the median lies between
        if sums[own[i] - 1].weight + passed.weight >= whole.weight / 2:
            high = own[i] - 1
            break
        low = own[i]
        add_rank(&passed, sign, ranked[low])
    while low < high:
        middle = (low + high) // 2
        if sums[middle].weight + passed.weight < whole.weight / 2:
            low = middle + 1
        else:
            high = middle
    cdef double lead = whole.weight - 2 * (sums[low].weight + passed.weight)
    return whole.total - 2 * (sums[low].total + passed.total) - ranked[low].offset * lead
