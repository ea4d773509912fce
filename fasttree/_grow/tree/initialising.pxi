# Initialising a new node: its statistics, its record, and whether it is a leaf at once.

cdef enum:
    CANCELLATION_LIMIT = 64  # sums may lose this factor to cancellation before they are redone
    MOST_RECENTRINGS = 32  # a mean found from afar is itself too coarse, but each is 15 digits nearer


cdef inline int record_counts(RecordArena* arena, Record* record, const Node* node) except -1 nogil:
    cdef intp n_classes = node.width - CLASSES, n = 0
    weights, classes, counts = node.stats + CLASSES, node.classes, new_counts(arena, n_classes)
    for i in range(n_classes):
        counts[n] = Count(weights[i], classes[i])
        n += weights[i] > 0
    arena.made[PER_COUNT] -= n_classes - n  # it gives back those of absent classes
    arena.blocks.used -= (n_classes - n) * sizeof(Count)
    record.summary, record.n_counts = counts, <int32_t>n
    record.weight, record.impurity = node.stats[WEIGHT], 0
    if n > node.plan.n_outputs:
        record.impurity = cost(node, node.stats) / (record.weight * node.plan.n_outputs)


cdef inline double predicted(const Node* node) noexcept nogil:
    """The value, or the share of the second of two classes."""
    if not node.plan.n_classes:
        return (<double*>node.record.summary)[0]
    cdef const Count* last = <Count*>node.record.summary + node.record.n_counts - 1
    return last.weight / node.record.weight if last.label else 0


cdef int clip_prediction(RecordArena* arena, const Node* node) except -1 nogil:
    """Keep the value, or the second of two classes, within the node's monotonic bounds."""
    cdef Record* record = node.record
    cdef double share = predicted(node), clipped = min(max(share, node.lowest), node.highest)
    if not node.plan.n_classes:
        (<double*>record.summary)[0] = clipped
    elif clipped != share:
        counts = new_counts(arena, 2)
        counts[0], counts[1] = Count((1 - clipped) * record.weight, 0), Count(clipped * record.weight, 1)
        if counts[1].weight / (counts[0].weight + counts[1].weight) != clipped:  # round into the bounds
            counts[0].weight *= 1 + (1e-15 if clipped < share else -1e-15) / max(1 - clipped, 2e-15)
        record.summary, record.n_counts = counts + (clipped == 1), 1 + (0 < clipped < 1)


cdef int drop_absent_classes(Workspace* space, Node* node) except -1 nogil:
    """Renumber the classes, so that the work below follows those that are present."""
    cdef double* numbers = <double*>reserve(&space.scratch.class_numbers, node.width * sizeof(double))
    cdef intp n = 0
    for i in range(node.width - CLASSES):
        numbers[i] = n
        if node.stats[CLASSES + i] > 0:
            node.stats[CLASSES + n], node.classes[n] = node.stats[CLASSES + i], node.classes[i]
            n += 1
    node.width = CLASSES + n
    for i in range(node.rows.n * node.plan.n_outputs):
        node.rows.targets[i] = numbers[<intp>node.rows.targets[i]]


cdef inline int retally(Workspace* space, Node* node) except -1 nogil:
    clear(node.stats, node.width)
    tally(node, node.stats, NULL, node.rows.n, <double*>reserve(&space.scratch.rounding, 16 * node.width))


cdef inline bint initialise_classes(Workspace* space, Node* node, bint has_stats) except -1 nogil:
    """Record the class counts, and tell whether the node is pure."""
    cdef Record* record = node.record
    if not has_stats:
        retally(space, node)
    record_counts(space.arena, record, node)
    cdef bint is_pure = record.n_counts == node.plan.n_outputs
    if is_pure or node.depth >= node.plan.max_depth:  # its rows may not have been moved in
        return is_pure
    if record.n_counts < node.width - CLASSES and node.histogram.bins == NULL and (
        node.packed_sums == NULL
        or record.n_counts * node.packing.class_bits <= 64 * (node.packing.n_words - 1)
    ):
        drop_packed_sums(node)
        drop_absent_classes(space, node)
    return node.plan.choice == RELEASE8 and misclassified(record) < CASE_TOLERANCE


cdef inline bint is_constant(const Node* node, intp output) noexcept nogil:
    cdef intp n_outputs = node.plan.n_outputs
    for row in range(1, node.rows.n):
        if node.rows.targets[row * n_outputs + output] != node.rows.targets[output]:
            return False
    return True


cdef inline bint recentre(Node* node) noexcept nogil:
    """Move each output's centre to its mean, if the distance between them would swamp its spread.

    Several outputs are given more room, or one of them would move at nearly every node.
    """
    cdef bint has_moved = False
    for output in range(node.plan.n_outputs):
        spread, total = node.stats[SPREAD + 2 * output], node.stats[SUM + 2 * output]
        if spread > (4 if is_scalar(node) else 64) * (spread - total * (total * (1 / node.stats[WEIGHT]))):
            mean = mean_of(node, node.stats, output)
            has_moved, node.centre[output] = has_moved | (mean != node.centre[output]), mean
    return has_moved


cdef double tally_deviance(Workspace* space, Node* node, double* means) except? -1 nogil:
    """Return the node's cost under Poisson. No target is negative, so their plain sum cannot cancel."""
    cdef intp n_outputs = node.plan.n_outputs
    for output in range(n_outputs):
        total = weight = 0
        for row in range(node.rows.n):
            total += weight_of(node, row) * node.rows.targets[row * n_outputs + output]
            weight += weight_of(node, row)
        node.centre[output] = max(total / weight, DBL_MIN)
    retally(space, node)
    for output in range(n_outputs):
        means[output] = mean_of(node, node.stats, output) if node.stats[SPREAD + 2 * output] else 0
        node.stats[SPREAD + 2 * output] = sum_deviances(node, output)
    return cost(node, node.stats)


cdef inline double tally_about_mean(Workspace* space, Node* node, double* means) except? -1 nogil:
    """Return the node's cost."""
    if node.plan.criterion.needs_positive_means:
        return tally_deviance(space, node, means)
    retally(space, node)
    for _ in range(MOST_RECENTRINGS):
        if not recentre(node):
            break
        drop_histogram(node)
        retally(space, node)
    for output in range(node.plan.n_outputs):
        means[output] = mean_of(node, node.stats, output)
    return cost(node, node.stats)


cdef bint initialise_values(Workspace* space, Node* node) except -1 nogil:
    """Record the prediction, and tell whether the target is constant."""
    cdef Record* record = node.record
    cdef intp n_outputs = node.plan.n_outputs, n_constant = 0
    cdef double* values = new_values(space.arena, n_outputs)
    cdef double total = 0
    if node.depth and node.rows.n == 1:  # half the nodes of a full tree
        copy_few(values, node.rows.targets, n_outputs)
        record.summary, record.weight = values, weight_of(node, 0)
        return True
    for output in range(n_outputs):
        if is_constant(node, output):
            n_constant += 1
            if node.histogram.bins == NULL and not node.plan.criterion.needs_positive_means:
                node.centre[output] = node.rows.targets[output]

    if n_constant == n_outputs:
        retally(space, node)
        memcpy(values, node.rows.targets, n_outputs * sizeof(double))
    elif node.plan.criterion.uses_medians:
        rank_targets(space, node)
        retally(space, node)
        for output in range(n_outputs):
            total += absolute_cost(space, node, output, NULL, 0, &values[output])
    else:
        total = tally_about_mean(space, node, values)
    record.summary, record.weight = values, node.stats[WEIGHT]
    record.impurity = total / (record.weight * n_outputs)
    return n_constant == n_outputs


cdef inline bint initialise(Workspace* space, Node* node, bint has_stats) except -1 nogil:
    """Fill in a node's statistics and record, and tell whether it may be split."""
    plan, record, node.is_plain = node.plan, node.record, False
    is_pure = initialise_classes(space, node, has_stats) if plan.n_classes else initialise_values(space, node)
    node.is_plain = not is_pure and (not plan.paths & SORTED or is_uneven(node))
    if node.is_plain:
        drop_packed_sums(node)
        if plan.n_classes:
            record.impurity = cost(node, node.stats) / (record.weight * plan.n_outputs)
    if plan.monotonic != NULL:
        record.note.unconstrained = predicted(node)
        clip_prediction(space.arena, node)
    record.rows = node.rows.n if node.rows.shares == NULL else 0
    for row in range(node.rows.n if node.rows.shares != NULL else 0):
        record.rows += node.rows.shares[row]
    if node.histogram.bins != NULL and not has_exact_sums(node) and (
        node.histogram.weight > record.weight * CANCELLATION_LIMIT
        or node.histogram.cost > CANCELLATION_LIMIT * node_cost(node)
    ):
        drop_histogram(node)
    return not is_pure and is_within_limits(node)
