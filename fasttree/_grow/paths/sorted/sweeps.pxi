# Sweeps along sorted rows, or along bins.
#
# A sweep never decides anything. It keeps a running estimate of each cut's gain, at a few operations a step,
# and proposes the cuts that might beat the best gain. It returns the place at which its estimates end.
# A *lead* is what a sum of the left side has over its fair share.

cdef enum:
    SWEEP_BLOCK = 16


cdef inline intp sweep_scalar(Sweep* sweep, Steps steps) noexcept nogil:
    """One output or two classes. Under entropy and Poisson, its estimates are only ceilings."""
    scan, node = sweep.scan, sweep.scan.node
    cdef double total = scan.total[WEIGHT], mean = scan.total[SUM] / total, centre = node.centre[0]
    cdef double rows = scan.start[ROWS], left = scan.start[WEIGHT], lead = scan.start[SUM] - left * mean
    cdef double factor = gain_per_square(node, scan.total), last = last_estimable(scan)
    cdef double limit = max(sweep.bar, 0.0) / (factor * total)
    sweep.is_exact &= node.plan.criterion.is_quadratic
    for place in range(steps.n - 1):
        weight = step_weight(node, steps, place)
        if steps.bins != NULL:
            lead += step_stats(node, steps, place)[SUM] - weight * mean
        else:
            lead += weight * (node.rows.targets[row_of(steps.entries[place])] - centre - mean)
        rows, left = rows + step_rows(node, steps, place), left + weight
        if left > last:
            return place
        if lead * lead < limit * left * (total - left) or not has_cut_after(node, steps, place):
            continue
        right = total - left
        if node.plan.criterion.is_quadratic:
            estimate = factor * lead * (lead / left + lead / right)
        else:
            estimate = deviance_ceiling(node, mean, lead, left) + deviance_ceiling(node, mean, -lead, right)
        if estimate >= sweep.bar:
            propose(sweep, place, rows, left, estimate)
            limit = max(sweep.bar, 0.0) / (factor * total)
    return steps.n


cdef inline intp sweep_two_classes(Sweep* sweep, const Entry* entries, intp n) noexcept nogil:
    """Entropy without weights, in blocks. The gain is convex, so a block's best case is at a corner."""
    scan, targets = sweep.scan, sweep.scan.node.rows.targets
    cdef intp first = <intp>scan.start[CLASSES], second = <intp>scan.start[SUM], end = 0
    cdef double at_end = entropy_gain(scan, first, second)
    while end < n - 1:
        start, end, next_second = end, min(end + SWEEP_BLOCK, n - 1), second
        for place in range(start, end):
            next_second += <intp>targets[row_of(entries[place])]
        next_first = first + (end - start) - (next_second - second)
        at_start, at_end = at_end, entropy_gain(scan, next_first, next_second)
        corner = max(entropy_gain(scan, next_first, second), entropy_gain(scan, first, next_second))
        for place in range(start, end if max(at_start, at_end, corner) >= sweep.bar else start):
            label = <intp>targets[row_of(entries[place])]
            first, second = first + 1 - label, second + label
            estimate = entropy_gain(scan, first, second)
            if estimate >= sweep.bar and can_cut(entries, place):
                propose(sweep, place, first + second, first + second, estimate)
        first, second = next_first, next_second
    return n


cdef inline intp sweep_classes(Sweep* sweep, bint is_gini) noexcept nogil:
    """Along a list, where a row changes only its own class's term, however many classes there are."""
    scan, node, entries = sweep.scan, sweep.scan.node, sweep.steps.entries
    passed, terms = scan.spare, scan.spare + node.width  # a term is a class's n log n, on both sides
    cdef double total = scan.total[WEIGHT], left = scan.start[WEIGHT], last = last_estimable(scan)
    cdef double left_squares = 0, right_squares = 0, all_terms = 0
    cdef intp n_outputs = node.plan.n_outputs
    for slot in range(CLASSES, node.width):
        passed[slot], rest = scan.start[slot], scan.total[slot] - scan.start[slot]
        left_squares, right_squares = left_squares + passed[slot] * passed[slot], right_squares + rest * rest
        terms[slot] = 0 if is_gini else parted_terms(node, passed[slot], scan.total[slot])
        all_terms += terms[slot]
    for place in range(sweep.steps.n - 1):
        row = row_of(entries[place])
        weight = weight_of(node, row)
        for output in range(n_outputs):
            slot = CLASSES + <intp>node.rows.targets[row * n_outputs + output]
            passed[slot] += weight
            if is_gini:
                left_squares += weight * (2 * passed[slot] - weight)
                right_squares -= weight * (2 * (scan.total[slot] - passed[slot]) + weight)
            else:
                term = parted_terms(node, passed[slot], scan.total[slot])
                all_terms, terms[slot] = all_terms + (term - terms[slot]), term
        left += weight
        right = total - left
        if left > last:
            return place
        if not is_gini:
            estimate = all_terms - n_outputs * parted_terms(node, left, total) - scan.base
        elif left_squares * right + right_squares * left < (sweep.bar + scan.base) * left * right:
            continue
        else:
            estimate = left_squares / left + right_squares / right - scan.base
        if estimate >= sweep.bar and can_cut(entries, place):
            propose(sweep, place, scan.start[ROWS] + place + 1, left, estimate)
    return sweep.steps.n


cdef inline intp sweep_profile(Sweep* sweep, const double* costs) noexcept nogil:
    cdef const Scan* scan = sweep.scan
    cdef double left = scan.start[WEIGHT]
    for place in range(sweep.steps.n - 1):
        left += step_weight(scan.node, sweep.steps, place)
        if -scan.base - costs[place] >= sweep.bar and can_cut(sweep.steps.entries, place):
            propose(sweep, place, scan.start[ROWS] + place + 1, left, -scan.base - costs[place])
    return sweep.steps.n


cdef inline intp shortlist_cuts(Sweep* sweep, Steps steps, const double* profile) noexcept nogil:
    """Take the sweep that suits the criterion, if there is one."""
    node, criterion = sweep.scan.node, &sweep.scan.plan.criterion
    cdef bint is_listed = steps.bins == NULL
    if node.plan.random_cuts or not is_estimable(sweep.scan):
        return 0
    if criterion.uses_medians:
        return sweep_profile(sweep, profile)
    if is_listed and criterion.formula in (GINI, ENTROPY) and not is_scalar(node):
        return sweep_classes(sweep, True) if criterion.formula == GINI else sweep_classes(sweep, False)
    if is_listed and criterion.formula == ENTROPY and node.rows.weights == NULL:
        return sweep_two_classes(sweep, steps.entries, steps.n)
    return sweep_scalar(sweep, steps) if is_scalar(node) and criterion.is_below_chi_squared else 0


cdef int sweep_steps(Scan* scan, Steps steps, const double* profile) except -1 nogil:
    """Try the cuts between the steps. `scan.start` holds the rows to their left."""
    if steps.n < 2:
        return 0
    cdef void* room = reserve(&scan.scratch.shortlist, steps.n * sizeof(Proposal))
    cdef double bar = scan.best_gain - scan.wide_error
    cdef Sweep sweep = Sweep(scan, steps, 0, <Proposal*>room, 0, not scan.trend, bar, -INFINITY)
    cdef intp n_estimated = shortlist_cuts(&sweep, steps, profile)
    copy(scan.left, scan.start, scan.width)
    confirm_shortlist(&sweep)
    for place in range(n_estimated, steps.n - 1):
        if has_cut_after(scan.node, steps, place):
            confirm(&sweep, place)
