# Sweeps along a stretch of a sorted list.
#
# A sweep never decides anything. It keeps a running estimate of each cut's gain, at a few operations a row,
# and proposes the cuts that might beat the best gain.

cdef enum:
    SWEEP_BLOCK = 16


cdef int sweep_scalar(Sweep* sweep) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    cdef const Node* node = scan.node
    cdef const Entry* entries = sweep.entries
    cdef const double* targets = node.rows.targets
    cdef const double* weights = node.rows.weights
    cdef double total = scan.total[WEIGHT], mean = scan.total[SUM] / total, centre = node.centre[0]
    cdef double left = scan.start[WEIGHT], last = last_estimable(scan), weight = 1
    cdef double lead = scan.start[SUM] - left * mean  # of the left side's sum over its fair share
    cdef double factor = gain_per_square(node, scan.total), limit = max(sweep.bar, 0.0) / (factor * total)
    for place in range(sweep.n - 1):
        row = row_of(entries[place])
        if weights != NULL:
            weight = weights[row]
        lead += weight * (targets[row] - centre - mean)
        left += weight
        if weights != NULL and left > last:
            return propose_the_rest(sweep, place)
        if lead * lead < limit * left * (total - left) or not can_cut(entries, place):
            continue
        check_interrupts(scan.space, 8)
        right = total - left
        estimate = factor * lead * (lead / left + lead / right)
        if node.plan.criterion.formula == ENTROPY or node.plan.criterion.formula == POISSON:
            estimate = deviance_ceiling(node, mean, lead, left) + deviance_ceiling(node, mean, -lead, right)
        if not estimate < sweep.bar:
            propose(sweep, place, left, estimate)
            limit = max(sweep.bar, 0.0) / (factor * total)


cdef int sweep_outputs(Sweep* sweep) except -1 nogil:
    """Squared error, with several outputs."""
    cdef const Scan* scan = sweep.scan
    cdef const Node* node = scan.node
    cdef intp n_outputs = node.plan.n_outputs
    cdef double* leads = scan.spare
    cdef double* means = leads + n_outputs
    cdef double total = scan.total[WEIGHT], left = scan.start[WEIGHT], last = last_estimable(scan)
    for output in range(n_outputs):
        means[output] = scan.total[SUM + 2 * output] / total
        leads[output] = scan.start[SUM + 2 * output] - left * means[output]
    for place in range(sweep.n - 1):
        row = row_of(sweep.entries[place])
        weight, targets, squares = weight_of(node, row), node.rows.targets + row * n_outputs, 0
        for output in range(n_outputs):
            leads[output] += weight * (targets[output] - node.centre[output] - means[output])
            squares += leads[output] * leads[output]
        left += weight
        if left > last:
            return propose_the_rest(sweep, place)
        if squares * total >= sweep.bar * left * (total - left) and can_cut(sweep.entries, place):
            propose(sweep, place, left, squares / left + squares / (total - left))


cdef int sweep_std(Sweep* sweep) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    cdef const Node* node = scan.node
    cdef double left = scan.start[WEIGHT], moment = scan.start[SUM], spread = scan.start[SPREAD]
    cdef double last = last_estimable(scan), error = 1e-9 * node.stats[SPREAD]
    for place in range(sweep.n - 1):
        row = row_of(sweep.entries[place])
        weight, offset = weight_of(node, row), node.rows.targets[row] - node.centre[0]
        left, moment, spread = left + weight, moment + weight * offset, spread + weight * offset * offset
        if left > last:
            return propose_the_rest(sweep, place)
        right, rest = scan.total[WEIGHT] - left, scan.total[SUM] - moment
        estimate = -scan.base - (  # the error makes it a ceiling, whatever rounding does under the roots
            sqrt(max(left * (spread - error) - moment * moment, 0.0))
            + sqrt(max(right * (scan.total[SPREAD] - spread - error) - rest * rest, 0.0))
        )
        if estimate >= sweep.bar and can_cut(sweep.entries, place):
            propose(sweep, place, left, estimate)


cdef int sweep_gini(Sweep* sweep) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    cdef const Node* node = scan.node
    cdef double* passed = scan.spare
    cdef double total = scan.total[WEIGHT], left = scan.start[WEIGHT]
    cdef double left_squares = 0, right_squares = 0, last = last_estimable(scan)
    cdef intp n_outputs = node.plan.n_outputs
    for slot in range(CLASSES, node.width):
        passed[slot] = scan.start[slot]
        left_squares += passed[slot] * passed[slot]
        right_squares += (scan.total[slot] - passed[slot]) * (scan.total[slot] - passed[slot])
    for place in range(sweep.n - 1):
        row = row_of(sweep.entries[place])
        weight = weight_of(node, row)
        for output in range(n_outputs):
            slot = CLASSES + <intp>node.rows.targets[row * n_outputs + output]
            before = passed[slot]
            passed[slot] = before + weight
            left_squares += weight * (2 * before + weight)
            right_squares -= weight * (2 * (scan.total[slot] - before) - weight)
        left += weight
        right = total - left
        if left > last:
            return propose_the_rest(sweep, place)
        if left_squares * right + right_squares * left >= (sweep.bar + scan.base) * left * right:
            if can_cut(sweep.entries, place):
                estimate = left_squares / left + right_squares / right - scan.base
                propose(sweep, place, left, estimate)


cdef int sweep_two_classes(Sweep* sweep) except -1 nogil:
    """Entropy without weights, in blocks. The gain is convex, so a block's best case is at a corner."""
    cdef const Scan* scan = sweep.scan
    cdef const Entry* entries = sweep.entries
    cdef const double* targets = scan.node.rows.targets
    cdef TwoClasses total = TwoClasses(
        scan.node.plan.n_log_n, <intp>scan.total[CLASSES], <intp>scan.total[SUM], scan.base
    )
    cdef intp first = <intp>scan.start[CLASSES], second = <intp>scan.start[SUM]
    cdef intp end = 0
    cdef double at_end = entropy_gain(total, first, second)
    while end < sweep.n - 1:
        start, end, next_second = end, min(end + SWEEP_BLOCK, sweep.n - 1), second
        for place in range(start, end):
            next_second += <intp>targets[row_of(entries[place])]
        next_first = first + (end - start) - (next_second - second)
        at_start, at_end = at_end, entropy_gain(total, next_first, next_second)
        corner = max(entropy_gain(total, next_first, second), entropy_gain(total, first, next_second))
        for place in range(start, end if max(at_start, at_end, corner) >= sweep.bar else start):
            label = <intp>targets[row_of(entries[place])]
            first, second = first + 1 - label, second + label
            estimate = entropy_gain(total, first, second)
            if estimate >= sweep.bar and can_cut(entries, place):
                propose(sweep, place, first + second, estimate)
        first, second = next_first, next_second


cdef int sweep_entropy(Sweep* sweep) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    cdef const Node* node = scan.node
    cdef double* passed = scan.spare
    cdef double* terms = passed + node.width  # each class's part of the two sides' proxies
    cdef double total = scan.total[WEIGHT], left = scan.start[WEIGHT]
    cdef double all_terms = -scan.base
    cdef intp n_outputs = node.plan.n_outputs
    for slot in range(CLASSES, node.width):
        passed[slot] = scan.start[slot]
        terms[slot] = parted_terms(node, passed[slot], scan.total[slot])
        all_terms += terms[slot]
    for place in range(sweep.n - 1):
        row = row_of(sweep.entries[place])
        weight = weight_of(node, row)
        for output in range(n_outputs):
            slot = CLASSES + <intp>node.rows.targets[row * n_outputs + output]
            passed[slot] += weight
            term = parted_terms(node, passed[slot], scan.total[slot])
            all_terms += term - terms[slot]
            terms[slot] = term
        left += weight
        estimate = all_terms - n_outputs * parted_terms(node, left, total)
        if estimate >= sweep.bar and can_cut(sweep.entries, place):
            propose(sweep, place, left, estimate)


cdef int sweep_profile(Sweep* sweep, const double* costs) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    cdef double left = scan.start[WEIGHT]
    for place in range(sweep.n - 1):
        left += weight_of(scan.node, row_of(sweep.entries[place]))
        estimate = -scan.base - costs[place]
        if estimate >= sweep.bar and can_cut(sweep.entries, place):
            propose(sweep, place, left, estimate)


cdef int sweep_all(Sweep* sweep) except -1 nogil:
    """Score every cut, where no estimate is at hand."""
    for place in range(sweep.n - 1):
        if can_cut(sweep.entries, place):
            confirm(sweep, place)


cdef int sweep_list(Scan* scan, const Entry* entries, intp n, const double* profile) except -1 nogil:
    """Try the cuts inside a stretch of a list. `scan.start` holds the rows to its left."""
    if n < 2:
        return 0
    cdef const Node* node = scan.node
    cdef Formula criterion = node.plan.criterion.formula
    cdef const Criterion* traits = &node.plan.criterion
    cdef Buffer* shortlist = &scan.space.scratch.sorted.shortlist
    cdef Sweep sweep = Sweep(scan, entries, n, 0, not scan.trend, scan.best_gain - scan.wide_error, -INFINITY)
    copy(scan.left, scan.start, node.width)
    shortlist.used = 0
    if node.plan.random_cuts or not is_estimable(scan):
        return sweep_all(&sweep)
    if traits.uses_medians:
        sweep_profile(&sweep, profile)
    elif criterion == ENTROPY and not is_scalar(node):
        sweep_entropy(&sweep)
    elif criterion == ENTROPY and node.rows.weights == NULL:
        sweep_two_classes(&sweep)
    elif criterion == STD:
        sweep.defers = False
        sweep_std(&sweep)
    elif is_scalar(node) and traits.is_below_chi_squared:
        sweep.defers &= node.plan.criterion.is_quadratic
        sweep_scalar(&sweep)
    elif criterion == GINI:
        sweep_gini(&sweep)
    elif criterion == SQUARED_ERROR:
        sweep_outputs(&sweep)
    else:
        return sweep_all(&sweep)
    for i in range(shortlist.used // sizeof(Proposal)):
        proposal = (<Proposal*>shortlist.data)[i]
        if traits.uses_medians and not node.is_plain:  # it ties often, and scores in linear time
            bar = max(scan.best_gain, sweep.peak - scan.tolerance)
        else:
            bar = scan.best_gain - scan.wide_error
        if proposal.estimate > bar and proposal.estimate >= sweep.peak - 2 * scan.wide_error:
            confirm(&sweep, proposal.place)
