# Absolute error. Its cost is no function of additive statistics, so it works from the targets' own order.

cdef struct Ranked:  # a row at its rank among the node's targets, linked to the neighbours that remain
    double offset
    double weight
    int32_t lower
    int32_t higher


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
            ranks.ranked[i + 1] = Ranked(
                values[row] - node.centre[output], weight_of(node, row), <int32_t>i, <int32_t>(i + 2)
            )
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


cdef inline void step_up(Remainder* rest) noexcept nogil:
    cdef const Ranked* passed = &rest.ranked[rest.median]
    rest.weight_lead -= 2 * passed.weight
    rest.sum_lead -= 2 * passed.weight * passed.offset
    rest.median = passed.higher


cdef inline void remove_rank(Remainder* rest, int32_t rank) noexcept nogil:
    cdef Ranked gone = rest.ranked[rank]
    cdef double weight = (2 * (rank < rest.median) - 1) * gone.weight
    rest.weight_lead += weight
    rest.sum_lead += weight * gone.offset
    rest.ranked[gone.lower].higher = gone.higher
    rest.ranked[gone.higher].lower = gone.lower
    rest.median = gone.higher if rank == rest.median else rest.median


cdef inline double balanced_cost(Remainder* rest) noexcept nogil:
    """Move to the median, which one removal shifts by about a step, and return the cost about it."""
    cdef const Ranked* ranked = rest.ranked
    while rest.weight_lead > 2 * ranked[rest.median].weight and ranked[rest.median].higher:
        step_up(rest)
    while (rest.weight_lead < 0 or not ranked[rest.median].higher) and ranked[rest.median].lower:
        rest.median = ranked[rest.median].lower
        rest.weight_lead += 2 * ranked[rest.median].weight
        rest.sum_lead += 2 * ranked[rest.median].weight * ranked[rest.median].offset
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
    cdef Remainder rest
    for output in range(node.plan.n_outputs):
        ranks = ranks_of(space, node, output)
        for side in range(2):
            rest = Remainder(
                <Ranked*>memcpy(reserve(&space.scratch.links, size), ranks.ranked, size),
                1,
                node.stats[WEIGHT],
                node.stats[SUM + 2 * output],
            )
            for i in range(n, n + ordering.n_missing if missing_side != side else 0):
                remove_rank(&rest, ranks.rank_of[row_of(ordering.entries[i])])
            for i in range(n - 1):
                place = i if side else n - 1 - i
                remove_rank(&rest, ranks.rank_of[row_of(ordering.entries[place])])
                profile[place + side - 1] += balanced_cost(&rest)
                check_interrupts(space, 4)
    return profile


cdef struct Cumulated:  # up to each rank: the weight and the sum of the known rows, and of the missing ones
    Ranks ranks
    intp n_rows
    double* sums


cdef double* cumulate(
    Workspace* space, const Node* node, Ranks ranks, const Entry* missing, intp n_missing
) except NULL nogil:
    cdef double* sums = <double*>zeroed(&space.scratch.links, 4 * (node.rows.n + 1) * sizeof(double))
    for i in range(n_missing):
        sums[4 * ranks.rank_of[row_of(missing[i])]] = 1
    for rank in range(1, node.rows.n + 1):
        place = 4 * rank + 2 * <intp>sums[4 * rank]
        memcpy(sums + 4 * rank, sums + 4 * (rank - 1), 4 * sizeof(double))
        sums[place] += ranks.ranked[rank].weight
        sums[place + 1] += ranks.ranked[rank].weight * ranks.ranked[rank].offset
    return sums


cdef inline intp list_ranks(Ranks ranks, const Entry* entries, intp n, Entry* own) noexcept nogil:
    for i in range(n):
        own[i] = ranks.rank_of[row_of(entries[i])]
    sort_64(own, n, NULL)
    return n


cdef inline double up_to(
    const Cumulated* sums, intp rank, int slot, double known, double missing
) noexcept nogil:
    return known * sums.sums[4 * rank + slot] + missing * sums.sums[4 * rank + 2 + slot]


cdef double mixed_cost(
    const Cumulated* sums, double known, double missing, const Entry* own, intp n
) noexcept nogil:
    """The cost of the rows of some ranks or, if `known` is 1, of the other known rows; and of the missing."""
    cdef const Ranked* ranked = sums.ranks.ranked
    cdef double sign = 1 - 2 * known, passed = 0, passed_sum = 0
    cdef double weight = up_to(sums, sums.n_rows, 0, known, missing)
    cdef double total = up_to(sums, sums.n_rows, 1, known, missing)
    cdef intp low = 1
    for i in range(n):
        weight += sign * ranked[own[i]].weight
        total += sign * ranked[own[i]].weight * ranked[own[i]].offset
    i = 0
    while i < n and up_to(sums, own[i] - 1, 0, known, missing) + passed < weight / 2:
        low = own[i]
        passed += sign * ranked[low].weight
        passed_sum += sign * ranked[low].weight * ranked[low].offset
        i += 1
    high = <intp>own[i] - 1 if i < n else sums.n_rows
    while low < high:
        middle = (low + high) // 2
        if up_to(sums, middle, 0, known, missing) + passed < weight / 2:
            low = middle + 1
        else:
            high = middle
    weight -= 2 * (up_to(sums, low, 0, known, missing) + passed)
    return total - 2 * (up_to(sums, low, 1, known, missing) + passed_sum) - ranked[low].offset * weight
