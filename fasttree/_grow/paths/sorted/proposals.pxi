# The cuts that a sweep proposes, on their way to a true score from `try_cut`.

cdef struct Steps:  # what a sweep walks along: a stretch of a sorted list, or the bins of a ranked column
    intp n
    const Entry* entries
    const Bins* bins  # the last of the `n` is not empty


cdef inline const double* step_stats(const Node* node, Steps steps, intp place) noexcept nogil:
    return steps.bins.stats + place * node.width


cdef inline double step_rows(const Node* node, Steps steps, intp place) noexcept nogil:
    return step_stats(node, steps, place)[ROWS] if steps.bins != NULL else 1


cdef inline double step_weight(const Node* node, Steps steps, intp place) noexcept nogil:
    if steps.bins != NULL:
        return step_stats(node, steps, place)[WEIGHT]
    return weight_of(node, row_of(steps.entries[place]))


cdef inline bint has_cut_after(const Node* node, Steps steps, intp place) noexcept nogil:
    return step_rows(node, steps, place) > 0 if steps.bins != NULL else can_cut(steps.entries, place)


cdef struct Proposal:
    intp place
    double estimate


cdef struct Sweep:
    Scan* scan
    Steps steps
    intp n_tallied  # steps that `scan.left` already holds
    Proposal* shortlist
    intp n_listed
    bint is_exact  # whether an estimate is the gain but for rounding, and only a side's size can refuse a cut
    double bar  # the estimate worth proposing
    double peak


cdef void propose(Sweep* sweep, intp place, double rows, double weight, double estimate) noexcept nogil:
    """Shortlist the cut after a step. So many rows, of so much weight, are on its left."""
    cdef Scan* scan = sweep.scan
    cdef bint is_release8 = scan.plan.choice == RELEASE8
    # The score sums the weights in another order. Release 8 allows for that in its limit.
    cdef double error = 0 if is_release8 or has_whole_weights(scan.node) else 1e-9 * scan.total[WEIGHT]
    rows, weight = min(rows, scan.total[ROWS] - rows), min(weight, scan.total[WEIGHT] - weight)
    if not is_large_enough(scan, rows, weight + error):
        return
    sweep.shortlist[sweep.n_listed] = Proposal(place, estimate)
    sweep.n_listed += 1
    if sweep.is_exact and is_large_enough(scan, rows, weight - error):
        scan.first_gain, sweep.peak = min(scan.first_gain, estimate), max(sweep.peak, estimate)
        # Release 8's tolerance is wide enough that each cut's turn matters, and far above any rounding.
        sweep.bar = max(sweep.bar, sweep.peak + (scan.tolerance if is_release8 else -2 * scan.wide_error))


cdef int confirm(Sweep* sweep, intp place) except -1 nogil:
    """Score the cut after a step."""
    scan, node, entries, bins = sweep.scan, sweep.scan.node, sweep.steps.entries, sweep.steps.bins
    cdef intp first = sweep.n_tallied, above = place + 1
    sweep.n_tallied = above
    check_interrupts(scan.space, node.width)
    if bins != NULL:
        add_bins(scan.left, step_stats(node, sweep.steps, first), above - first, node.width)
        while not step_rows(node, sweep.steps, above):
            above += 1
        scan.bin, above = code_of_rank(&bins.ranks, place), code_of_rank(&bins.ranks, above)
        return try_cut(scan, at_value(bins.value[scan.bin]), at_value(bins.value[above]))
    tally(node, scan.left, entries + first, above - first, scan.lost)
    if node.plan.criterion.uses_medians:
        mark_side(scan, entries, above, 0)
        mark_side(scan, entries + above, sweep.steps.n - above, 1)
    return try_cut(scan, at_row(entries[place]), at_row(entries[above]))


cdef inline int confirm_shortlist(Sweep* sweep) except -1 nogil:
    cdef const Scan* scan = sweep.scan
    for proposal in sweep.shortlist[:sweep.n_listed]:
        bar = scan.best_gain - scan.wide_error
        if scan.plan.criterion.uses_medians and not scan.node.is_plain:  # it ties often, and is slow
            bar = max(scan.best_gain, sweep.peak - scan.tolerance)
        if proposal.estimate > bar and proposal.estimate >= sweep.peak - 2 * scan.wide_error:
            confirm(sweep, proposal.place)
