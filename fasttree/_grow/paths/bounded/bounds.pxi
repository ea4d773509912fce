# Bounds on what a cut inside each bin could gain, and the bins that they leave open.
#
# Each cut between bins that is met on the way raises `scan.lower_bound`.

cdef enum:
    REFINE_ROWS = 512
    RUN_BINS = 8  # most bins can be ruled out so many at a time


cdef inline void start_mixed_column(Scan* scan, intp column) noexcept nogil:
    cdef const Node* node = scan.node
    cdef intp missing_code = node.plan.table.codings[column].n_bins - 1
    start_binned_column(scan, column, bins_of(node, column) + missing_code * node.width)
    clear(scan.start, node.width)


cdef inline double stray_bound(double gain, double stray, double left, double right) noexcept nogil:
    cdef double root = sqrt(max(gain, 0.0)) + sqrt(stray / left + stray / right)
    return root * root


cdef inline double corner_bound(Scan* scan, const double* stats, intp slot) noexcept nogil:
    """The gain if one of two classes came first in the bin that has just joined `scan.left`."""
    cdef double[4] left, right
    copy(left, scan.left, 4)
    left[WEIGHT] -= stats[slot]
    left[slot] -= stats[slot]
    combine(right, scan.total, -1, left, 4)
    return proxy(scan.node, left) + proxy(scan.node, right) - scan.base


cdef inline void raise_lower_bound(Scan* scan, double gain) noexcept nogil:
    """To a gain that the best cut surely exceeds, however this one was rounded."""
    scan.lower_bound = max(scan.lower_bound, gain - 10 * scan.wide_error)


cdef inline double mirrored_error(const Scan* scan, double gain) noexcept nogil:
    """How far below this split a tied one may score, in a column that puts the lighter side on the right."""
    cdef double lighter = max(min(scan.left[WEIGHT], scan.right[WEIGHT]), DBL_MIN)
    cdef double part = min(4e-15 * scan.total[WEIGHT] / lighter, 1.0)
    return fabs(gain) * part if scan.node.rows.weights != NULL else 0


cdef int bound_bins(
    Scan* scan, const double* bins, intp n_bins, const uint8_t* is_mixed, double* upper_bounds
) except -1 nogil:
    """Bound the bins that follow the known rows in `scan.start`. Without `is_mixed`, all are mixed."""
    node, width, total = scan.node, scan.width, scan.total[WEIGHT]
    cdef bint is_quadratic = node.plan.criterion.is_quadratic
    for code in range(n_bins):
        upper_bounds[code] = REFUSED
    for adds_missing in range(2 if scan.missing_side == 1 else 1):
        combine(scan.left, scan.start, adds_missing, scan.missing, width)
        combine(scan.right, scan.total, -1, scan.left, width)
        proxy_left = proxy(node, scan.left)
        gain = proxy_left + proxy(node, scan.right) - scan.base
        for code in range(n_bins):
            stats = bins + code * width
            if not stats[ROWS]:
                continue
            before, proxy_before, gain_before = scan.left[WEIGHT], proxy_left, gain
            add(scan.left, stats, width)
            combine(scan.right, scan.total, -1, scan.left, width)
            after = scan.right[WEIGHT] if scan.right[ROWS] else 0
            proxy_left, proxy_right = proxy(node, scan.left), proxy(node, scan.right) if after else 0
            gain = proxy_left + proxy_right - scan.base
            if gain > scan.lower_bound:
                raise_lower_bound(scan, score(scan) - mirrored_error(scan, gain))

            if not (  # the size limits allow no cut in or beside this bin
                is_large_enough(scan, scan.left[ROWS], scan.left[WEIGHT])
                and is_large_enough(scan, scan.right[ROWS] + stats[ROWS], after + stats[WEIGHT])
            ):
                continue
            bound = REFUSED
            if (is_mixed == NULL or is_mixed[code]) and stats[ROWS] > 1:
                # However the bin is cut, the rows on either side of it cost what they cost alone.
                bound = additive_cost(node, stats) + proxy_before + proxy_right - scan.base
            if bound >= scan.lower_bound and is_quadratic and min(before, after) > 1e-9 * total:
                # A partial sum strays from its straight line by at most the root of this.
                stray = stats[WEIGHT] * cost(node, stats) / 4
                at_start = stray_bound(gain_before, stray, before, total - before)
                bound = min(bound, max(at_start, stray_bound(gain, stray, total - after, after)))
            if bound >= scan.lower_bound and node.plan.n_classes and is_scalar(node):
                bound = min(bound, max(corner_bound(scan, stats, CLASSES), corner_bound(scan, stats, SUM)))
            upper_bounds[code] = max(upper_bounds[code], bound, gain_before, gain)
    return check_interrupts(scan.space, n_bins * width)


cdef int bound_runs(Scan* scan, intp column, double* upper_bounds) except -1 nogil:
    """Give each of a column's bins the bound of its run."""
    cdef intp n_bins = scan.plan.table.codings[column].n_bins - 1, width = scan.width
    cdef intp n_runs = (n_bins + RUN_BINS - 1) // RUN_BINS
    cdef double* runs = <double*>zeroed(&scan.scratch.runs, n_runs * width * sizeof(double))
    cdef const double* bins = bins_of(scan.node, column)
    for i in range(n_runs):
        add_bins(runs + i * width, bins + i * RUN_BINS * width, min(RUN_BINS, n_bins - i * RUN_BINS), width)
    start_mixed_column(scan, column)
    bound_bins(scan, runs, n_runs, NULL, upper_bounds)
    for i in reversed(range(n_bins)):
        upper_bounds[i] = upper_bounds[<size_t>i // RUN_BINS]
    upper_bounds[n_bins] = REFUSED


cdef int bound_open_runs(Scan* scan, intp column, double* upper_bounds) except -1 nogil:
    """Give each bin of those runs a bound of its own."""
    coding, bins = &scan.plan.table.codings[column], bins_of(scan.node, column)
    cdef intp n_bins = coding.n_bins - 1, width = scan.width, n_added = 0
    start_mixed_column(scan, column)
    for i in range((n_bins + RUN_BINS - 1) // RUN_BINS):
        first = i * RUN_BINS
        if upper_bounds[first] >= scan.lower_bound:
            add_bins(scan.start, bins + n_added * width, first - n_added, width)
            n_added, n = first, min(RUN_BINS, n_bins - first)
            bound_bins(scan, bins + first * width, n, coding.is_mixed + first, upper_bounds + first)


cdef double bound_columns(Scan* scan, double* upper_bounds, double known_gain) except? -1 nogil:
    """Fill in the upper bounds of the binned columns, and return the lower bound."""
    cdef const Coding* codings = scan.plan.table.codings
    raise_lower_bound(scan, known_gain)
    for column in scan.node.columns[:scan.node.n_columns]:
        if codings[column].kind == BINNED:
            bound_runs(scan, column, upper_bounds + codings[column].first_bin)
    for column in scan.node.columns[:scan.node.n_columns]:
        if codings[column].kind == BINNED:
            bound_open_runs(scan, column, upper_bounds + codings[column].first_bin)
    return scan.lower_bound


cdef int plan_refinements(Scan* scan, const double* upper_bounds, double lower_bound) except -1 nogil:
    """List the columns with open bins, and count the values in those."""
    node, wanted = scan.node, &scan.node.refinements
    wanted.n = wanted.n_values = 0
    for column in node.columns[:node.n_columns]:
        size = (wanted.n + 1) * sizeof(Refinement)
        wanted.all = <Refinement*>reserve(&scan.scratch.refinements, size)
        coding, own, has_open_bins = &node.plan.table.codings[column], &wanted.all[wanted.n], False
        own.column, own.n_rows = column, 0
        memset(own.is_wanted, False, MAX_BINS)
        for code in range(coding.n_bins - 1 if coding.kind == BINNED else 0):
            if upper_bounds[coding.first_bin + code] >= lower_bound:
                has_open_bins, own.is_wanted[code] = True, coding.is_mixed[code]
                own.n_rows += <intp>bins_of(node, column)[code * node.width + ROWS] * coding.is_mixed[code]
        wanted.n, wanted.n_values = wanted.n + has_open_bins, wanted.n_values + own.n_rows


cdef inline int32_t* collect(const Node* node, Refinement* own, intp first, int32_t* end) noexcept nogil:
    """Write at `end` those of a block of rows that lie in wanted bins, and return the new end."""
    codes, ids = codes_to_refine(node, own.column), node.rows.ids
    for row in range(first, min(first + REFINE_ROWS, node.rows.n) if own.n_rows else 0):
        end[0] = <int32_t>row
        end += own.is_wanted[codes.first[ids[row] * codes.step]]
    return end


cdef inline void read_rows(const Node* node, intp column, int32_t* rows, intp n, double* out) noexcept nogil:
    cdef ColumnView view = node.plan.table.views[column]
    for i in range(n):
        out[i] = cell(&view, node.rows.ids[rows[i]])
