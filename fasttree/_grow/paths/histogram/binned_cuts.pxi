# The best cut of a ranked column, from the sums of its bins.

cdef struct Stretch:  # the cuts after bins `first` to `end` are those that the size limits allow
    intp first, end
    intp end_estimable  # from here on the right side is too light to estimate


cdef inline Stretch find_stretch(const Scan* scan, const Bins* bins) noexcept nogil:
    cdef intp width = scan.node.width, first = 0, end = bins.n
    cdef double rows = scan.start[ROWS], weight = scan.start[WEIGHT]
    cdef double lightest = scan.total[WEIGHT] - last_estimable(scan)
    while first < end:
        rows, weight = rows + bins.stats[first * width + ROWS], weight + bins.stats[first * width + WEIGHT]
        if bins.stats[first * width + ROWS] and is_large_enough(scan, rows, weight * (1 + 1e-9)):
            break
        first += 1
    rows, weight = (scan.missing[ROWS], scan.missing[WEIGHT]) if scan.missing_side == 1 else (0.0, 0.0)
    while first < end:
        end -= 1
        rows, weight = rows + bins.stats[end * width + ROWS], weight + bins.stats[end * width + WEIGHT]
        if bins.stats[end * width + ROWS] and is_large_enough(scan, rows, weight + 1e-9 * scan.total[WEIGHT]):
            break
    cdef intp end_estimable = end
    while weight < lightest and first < end_estimable:
        end_estimable -= 1
        weight += bins.stats[end_estimable * width + WEIGHT]
    return Stretch(first, end, end_estimable)


cdef inline double estimate_scalars(
    const Scan* scan, const double* stats, Stretch stretch, double* estimates
) noexcept nogil:
    """Fill in the estimate of each cut, and return the highest. No branch depends on the data."""
    cdef double total = scan.total[WEIGHT], mean = scan.total[SUM] / total, peak = 0
    cdef double left = scan.start[WEIGHT], lead = scan.start[SUM] - left * mean
    cdef double factor = total * gain_per_square(scan.node, scan.total)
    for i in range(stretch.first):
        left += stats[4 * i + WEIGHT]
        lead += stats[4 * i + SUM] - stats[4 * i + WEIGHT] * mean
    for i in range(stretch.first, stretch.end_estimable):
        left += stats[4 * i + WEIGHT]
        lead += stats[4 * i + SUM] - stats[4 * i + WEIGHT] * mean
        estimates[i] = factor * lead * lead / (left * (total - left))
        peak = max(peak, estimates[i])
    return peak


cdef inline double estimate_vectors(
    const Scan* scan, const double* stats, Stretch stretch, double* estimates, intp width,
    intp step,
) noexcept nogil:
    """The same for Gini with more classes, or squared error with more outputs."""
    cdef double total = scan.total[WEIGHT], left = scan.start[WEIGHT], peak = 0
    cdef double* leads = scan.spare
    cdef double* means = leads + width
    cdef intp n_sums = (width - CLASSES) // step
    for j in range(n_sums):
        means[j] = scan.total[1 + step + j * step] / total
        leads[j] = scan.start[1 + step + j * step] - left * means[j]
    for i in range(stretch.end_estimable):
        weight, squares = stats[WEIGHT], 0
        for j in range(n_sums):
            leads[j] = lead = leads[j] + (stats[1 + step + j * step] - weight * means[j])
            squares += lead * lead
        left += weight
        estimates[i] = total * squares / (left * (total - left)) if i >= stretch.first else 0
        peak = max(peak, estimates[i])
        stats += width
    return peak


cdef inline double estimate_cuts(
    const Scan* scan, const Bins* bins, Stretch* stretch, double* out
) noexcept nogil:
    cdef const Node* node = scan.node
    if not is_estimable(scan) or bins.stats[stretch.first * node.width + WEIGHT] < 1e-100:
        pass
    elif is_scalar(node) and node.plan.criterion.is_below_chi_squared:
        return estimate_scalars(scan, bins.stats, stretch[0], out)
    elif node.plan.criterion.is_quadratic and node.plan.n_classes:
        return estimate_vectors(scan, bins.stats, stretch[0], out, node.width, 1)
    elif node.plan.criterion.is_quadratic:
        return estimate_vectors(scan, bins.stats, stretch[0], out, node.width, 2)
    stretch.end_estimable = stretch.first
    return REFUSED


cdef inline Neighbour at_bin(const Bins* bins, intp i) noexcept nogil:
    return at_value(bins.value[code_of_rank(&bins.ranks, i)])


cdef int score_cuts(
    Scan* scan, const Bins* bins, Stretch stretch, const double* estimates, double bar
) except -1 nogil:
    """Score the cuts that have no estimate, or one that reaches the bar."""
    cdef intp width = scan.node.width, n_added = 0, j
    copy(scan.left, scan.start, width)
    for i in range(stretch.first, stretch.end):
        if i < stretch.end_estimable and estimates[i] < bar or not bins.stats[i * width + ROWS]:
            continue
        add_bins(scan.left, bins.stats + n_added * width, i + 1 - n_added, width)
        n_added = above = i + 1
        while not bins.stats[above * width + ROWS]:
            above += 1
        scan.bin = code_of_rank(&bins.ranks, i)
        try_cut(scan, at_bin(bins, i), at_bin(bins, above))
        bar = max(bar, scan.best_gain - scan.wide_error)


cdef int try_ranked_cuts(Scan* scan, const void* argument) except -1 nogil:
    cdef const Bins* bins = <const Bins*>argument
    cdef double* estimates = <double*>reserve(
        &scan.space.scratch.histogram.estimates, bins.n * sizeof(double)
    )
    cdef double bar = scan.best_gain - scan.wide_error
    start_left(scan, scan.start)
    cdef Stretch stretch = find_stretch(scan, bins)
    if stretch.first < stretch.end:
        peak = estimate_cuts(scan, bins, &stretch, estimates)
        # Where the best estimate is a gain, and nothing can refuse its cut, no other need be scored.
        if scan.node.plan.criterion.is_quadratic and not scan.trend and scan.min_weight <= 0:
            bar = max(bar, peak - 2 * scan.wide_error)
        if peak >= bar or stretch.end_estimable < stretch.end:
            score_cuts(scan, bins, stretch, estimates, bar)
    return try_known_against_missing(scan)


cdef intp count_ranked_cuts(const Scan* scan, const Bins* bins) noexcept nogil:
    cdef const double* stats = bins.stats
    cdef double rows = 0, weight = 0
    cdef intp n_cuts = 0
    for _ in range(bins.n):
        rows, weight = rows + stats[ROWS], weight + stats[WEIGHT]
        n_cuts += stats[ROWS] > 0 and fits_limits(scan, rows, weight)
        stats += scan.node.width
    return n_cuts
