# C4.5's choice: each column's best split, Release 8's penalty on cuts, and the best gain ratio.

cdef double AVERAGE_MARGIN = 1e-3  # by which a gain may miss the average in Release 8


cdef inline void ask_for_cases(Scan* scan) noexcept nogil:
    """Release 8 wants so much weight on each side of a cut."""
    cdef double tenth = 0.1 * scan.total[WEIGHT] / scan.plan.declared_classes, least = scan.plan.min_cases
    scan.min_weight = (least if tenth < least + CASE_TOLERANCE else min(tenth, 25.0)) - CASE_TOLERANCE


cdef int try_cuts_with_penalty(Scan* scan, Pass try_cuts, const void* column, intp n_cuts) except -1 nogil:
    if n_cuts == 0 and scan.detail == SEARCH:
        return 0
    scan.penalty = log2(n_cuts) if n_cuts else INFINITY
    if scan.detail == SEARCH:
        # Most columns never beat the penalty. Starting there changes nothing, unless the first cut to
        # beat it does so by less than the tolerance: then the cuts before it decide which one wins.
        scan.best_gain, scan.first_gain = scan.penalty, INFINITY
        try_cuts(scan, column)
    if scan.detail != SEARCH or scan.first_gain <= scan.penalty + scan.tolerance + 2 * scan.wide_error:
        forget_best(scan)
        if scan.detail != EVERY_CUT:
            scan.best_gain = scan.tolerance
        try_cuts(scan, column)


cdef void rate_candidate(const Scan* scan, Candidate* candidate) noexcept nogil:
    """Find the split information, in bits times weight, and whether Release 8 allows the split."""
    node, total, branch_terms = scan.node, scan.node.stats[WEIGHT], 0.0
    cdef intp n_large = 0
    cdef bint is_multiway = candidate.shape == MULTIWAY
    for i in range(candidate.n_levels if is_multiway else 2):
        weight = kept_levels(scan, candidate)[i].weight if is_multiway else candidate.weights[i]
        branch_terms += weight_log_weight(node, weight)
        n_large += weight > node.plan.min_cases - CASE_TOLERANCE
    candidate.split_info = weight_log_weight(node, total) - branch_terms
    if candidate.missing_side == MISSING:
        candidate.split_info -= weight_log_weight(node, total - candidate.known_weight)
    candidate.in_average = candidate.reaches_average = False
    if node.plan.choice == RELEASE8:
        gain = candidate.gain - candidate.penalty
        candidate.allowed = n_large >= 2 if is_multiway else gain >= scan.tolerance


cdef inline Candidate* new_candidate(Scan* scan) except NULL nogil:
    return <Candidate*>append(&scan.scratch.candidates, sizeof(Candidate))


cdef inline int end_column(Scan* scan) except -1 nogil:
    """Where each column's best split is wanted, set it aside."""
    if scan.detail == EVERY_CUT:
        forget_best(scan)
    elif scan.lists_candidates and scan.best.column >= 0:
        rate_candidate(scan, &scan.best)
        new_candidate(scan)[0] = scan.best
        forget_best(scan)


cdef struct Candidates:
    Candidate* all
    intp n
    const Entry* order  # by column


cdef double choose_by_ratio(Scan* scan, Candidates found) noexcept nogil:
    """Take the highest gain ratio among the columns of at least average gain. Return that average, or NaN."""
    cdef bint is_release8 = scan.plan.choice == RELEASE8, is_averaged
    cdef double total = 0, n_averaged = 0, best_ratio = CASE_TOLERANCE if is_release8 else -DBL_MAX
    cdef const Candidate* best = NULL
    for i in range(found.n):
        candidate = &found.all[row_of(found.order[i])]
        is_averaged = candidate.allowed & (scan.plan.n_levels[candidate.column] < scan.plan.many_levels)
        total += is_averaged * (candidate.gain - candidate.penalty)
        candidate.in_average, n_averaged = is_averaged, n_averaged + is_averaged
    if not n_averaged:
        return NAN
    cdef double margin = AVERAGE_MARGIN * scan.node.stats[WEIGHT] if is_release8 else scan.tolerance
    cdef double average = total / n_averaged
    for i in range(found.n):
        candidate = &found.all[row_of(found.order[i])]
        gain = candidate.gain - candidate.penalty
        candidate.reaches_average = candidate.allowed & (gain >= average - margin)
        ratio = gain / candidate.split_info if candidate.split_info > 0 else 0
        if candidate.reaches_average & (ratio > best_ratio):
            error = 4 * scan.tolerance / max(candidate.split_info, DBL_MIN)
            best, best_ratio = candidate, ratio + (CASE_TOLERANCE if is_release8 else error)
    if best != NULL:
        scan.best = best[0]
    return average
