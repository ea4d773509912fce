# The cuts that a sweep proposes, on their way to a true score from `try_cut`.

cdef struct Proposal:
    intp place
    double estimate


cdef struct Sweep:
    Scan* scan
    const Entry* entries
    intp n
    intp n_tallied  # entries that `scan.left` already holds
    bint defers  # an estimate that is the gain but for rounding lets all but the top cuts go unscored
    double bar  # the estimate worth proposing
    double peak


cdef inline int confirm(Sweep* sweep, intp place) except -1 nogil:
    """Score the cut after an entry."""
    cdef Scan* scan = sweep.scan
    cdef const Entry* entries = sweep.entries
    tally(scan.node, scan.left, entries + sweep.n_tallied, place + 1 - sweep.n_tallied, scan.lost)
    sweep.n_tallied = place + 1
    if scan.node.plan.criterion.uses_medians:
        mark_side(scan, entries, place + 1, 0)
        mark_side(scan, entries + place + 1, sweep.n - place - 1, 1)
    return try_cut(scan, at_row(entries[place]), at_row(entries[place + 1]))


cdef inline int shortlist_cut(Scan* scan, intp place, double estimate) except -1 nogil:
    (<Proposal*>append(&scan.space.scratch.sorted.shortlist, sizeof(Proposal)))[0] = Proposal(place, estimate)


cdef inline int propose(Sweep* sweep, intp place, double left_weight, double estimate) except -1 nogil:
    cdef Scan* scan = sweep.scan
    if not fits_limits(scan, scan.start[ROWS] + place + 1, left_weight):
        return 0
    if not sweep.defers:
        confirm(sweep, place)
        sweep.bar = scan.best_gain - scan.wide_error
        return 0
    shortlist_cut(scan, place, estimate)
    scan.first_gain = min(scan.first_gain, estimate)
    sweep.peak = max(sweep.peak, estimate)
    # Release 8's tolerance is wide enough that each cut's turn matters, and far above any rounding.
    sweep.bar = max(
        sweep.bar, sweep.peak + (
            scan.tolerance if scan.node.plan.choice == RELEASE8 else -2 * scan.wide_error
        )
    )


cdef int propose_the_rest(Sweep* sweep, intp first) except -1 nogil:
    """Have each remaining cut scored in its turn, whatever the estimates of the others."""
    for place in range(first, sweep.n - 1):
        if can_cut(sweep.entries, place):
            shortlist_cut(sweep.scan, place, INFINITY)
