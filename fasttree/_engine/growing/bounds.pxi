# The exact best cut from a histogram: bound what each bin could hold, and sort only the bins that could win.

cdef enum:
    REFINE_ROWS = 512


cdef struct BinnedColumn:
    const Binning* binning
    const double* bins
    const double* reach  # the most that a cut in or beside each bin could gain; NULL if no bin is mixed
    double floor  # some cut is known to gain this much
    const Entry* entries  # the rows of the mixed bins that reach the floor, sorted


cdef inline void start_binned_column(Scan* scan, Py_ssize_t column) noexcept nogil:
    cdef const Node* node = scan.node
    copy(scan.gaps, bins_of(node, column) + (node.plan.binnings[column].n_bins - 1) * node.width, node.width)
    if not scan.gaps[ROWS]:
        clear(scan.gaps, node.width)  # subtraction may have left dust
    start_column(scan, column)


cdef inline double stray_bound(double gain, double stray, double left, double right) noexcept nogil:
    cdef double root = sqrt(max(gain, 0.0)) + sqrt(stray / left + stray / right)
    return root * root


cdef inline double corner_bound(Scan* scan, const double* stats, Py_ssize_t slot) noexcept nogil:
    """The gain if one of two classes came first in the bin that has just joined `scan.left`."""
    cdef double left[4]
    cdef double right[4]
    copy(left, scan.left, 4)
    left[WEIGHT] -= stats[slot]
    left[slot] -= stats[slot]
    combine(right, scan.total, -1, left, 4)
    return merit(scan.node, left) + merit(scan.node, right) - scan.base


cdef inline double mirrored_doubt(const Scan* scan, double gain) noexcept nogil:
    """How far below this split a tied one may score, in a column that puts the lighter side on the right."""
    cdef double lighter = max(min(scan.left[WEIGHT], scan.right[WEIGHT]), DBL_MIN)
    return 0 if scan.node.weights == NULL else fabs(gain) * min(4e-15 * scan.total[WEIGHT] / lighter, 1.0)


cdef double bound_bins(Scan* scan, const Binning* binning, double* reach, double floor) except? -1 nogil:
    """Raise each bin's `reach`, and return the floor, raised to the best edge."""
    cdef const Node* node = scan.node
    cdef Py_ssize_t width = node.width, code
    cdef const double* stats
    cdef const double* bins = bins_of(node, scan.column)
    cdef double total = scan.total[WEIGHT], before, after, merit_before, merit_left, merit_right
    cdef double gain_before, gain, bound, stray
    start_left(scan, scan.left)
    combine(scan.right, scan.total, -1, scan.left, width)
    merit_left = merit(node, scan.left)
    gain = merit_left + merit(node, scan.right) - scan.base
    for code in range(binning.n_bins - 1):
        stats = bins + code * width
        if not stats[ROWS]:
            continue
        before, merit_before, gain_before = scan.left[WEIGHT], merit_left, gain
        add(scan.left, stats, width)
        combine(scan.right, scan.total, -1, scan.left, width)
        after = scan.right[WEIGHT] if scan.right[ROWS] else 0
        merit_left, merit_right = merit(node, scan.left), merit(node, scan.right) if after else 0
        gain = merit_left + merit_right - scan.base
        if gain > floor:
            floor = max(floor, score(scan) - mirrored_doubt(scan, gain))

        if not (  # the size limits allow no cut in or beside this bin
            is_large_enough(scan, scan.left[ROWS], scan.left[WEIGHT])
            and is_large_enough(scan, scan.right[ROWS] + stats[ROWS], after + stats[WEIGHT])
        ):
            continue
        bound = REFUSED
        if binning.is_mixed[code] and stats[ROWS] > 1:
            # However the bin is cut, the rows on either side of it cost what they cost alone.
            bound = additive_cost(node, stats) + merit_before + merit_right - scan.base
        if bound >= floor and is_quadratic(node.plan) and min(before, after) > 1e-9 * total:
            # A partial sum strays from its straight line by at most the root of this.
            stray = stats[WEIGHT] * cost(node, stats) / 4
            bound = min(bound, max(
                stray_bound(gain_before, stray, before, total - before),
                stray_bound(gain, stray, total - after, after),
            ))
        if bound >= floor and node.plan.n_classes and is_scalar(node):
            bound = min(bound, max(
                corner_bound(scan, stats, CLASSES), corner_bound(scan, stats, CLASSES + 1)
            ))
        reach[code] = max(reach[code], bound, gain_before, gain)
    return floor


cdef double bound_columns(Scan* scan, double* reach, double floor) except? -1 nogil:
    """Fill `reach` for every column with mixed bins, and return a gain that the best cut surely exceeds."""
    cdef const Plan* plan = scan.node.plan
    cdef const Binning* binning
    cdef Py_ssize_t column, i
    for i in range(plan.n_bins):
        reach[i] = REFUSED
    for column in range(plan.n_columns):
        binning = &plan.binnings[column]
        if not binning.has_mixed_bins:
            continue
        start_binned_column(scan, column)
        floor = bound_bins(scan, binning, reach + binning.first_bin, floor)
        if scan.gap_side != GAP:
            scan.gap_side = 0
            floor = bound_bins(scan, binning, reach + binning.first_bin, floor)
        spend(scan.space, binning.n_bins * scan.node.width)
    return max(floor - 10 * scan.slack, -DBL_MAX)


cdef int try_binned_cuts(Scan* scan, const void* argument) except -1 nogil:
    cdef const BinnedColumn* column = <const BinnedColumn*>argument
    cdef const Entry* entries = column.entries
    cdef Py_ssize_t width = scan.node.width, code, n
    cdef const double* stats
    cdef Neighbour highest = at_value(0), value
    cdef Estimator estimator = make_estimator(scan)
    cdef bint follows_wanted = False, is_wanted, is_mixed
    start_left(scan, scan.start)
    for code in range(column.binning.n_bins - 1):
        stats = column.bins + code * width
        n = <Py_ssize_t>stats[ROWS]
        if n == 0:
            continue
        is_wanted = column.reach == NULL or column.reach[code] >= column.floor
        if is_wanted:
            is_mixed = column.binning.is_mixed[code]
            value = at_value(column.binning.value[code])
            # An edge that reaches the floor makes both its bins reach it.
            if follows_wanted and estimate_gain(&estimator, scan.start) > scan.bar - scan.slack:
                copy(scan.left, scan.start, width)
                try_cut(scan, highest, at_row(entries[0]) if is_mixed else value)
            scan.bin = code
            highest = at_row(entries[n - 1]) if is_mixed else value
            if is_mixed:
                sweep_list(scan, entries, n, NULL)
                entries += n
        follows_wanted = is_wanted
        add(scan.start, stats, width)
    return try_known_against_gaps(scan)


cdef inline int search_binned_column(
    Scan* scan, Py_ssize_t column, const double* reach, double floor, const Entry* entries
) except -1 nogil:
    cdef const Node* node = scan.node
    cdef const Binning* binning = &node.plan.binnings[column]
    cdef BinnedColumn binned = BinnedColumn(binning, bins_of(node, column), reach, floor, entries)
    start_binned_column(scan, column)
    if scan.gaps[ROWS] == node.n_rows:
        return 0
    if node.plan.n_levels[column]:
        return search_binned_levels(scan, binned.bins, binning.n_bins - 1)
    return try_gap_sides(scan, try_binned_cuts, &binned)


cdef struct Refinement:  # a column that has bins to sort
    Py_ssize_t column
    Py_ssize_t n_rows
    int32_t* end  # of its rows, as they are collected
    uint8_t is_wanted[MAX_BINS]


cdef Py_ssize_t plan_refinements(Scan* scan, const double* reach, double floor) except -1 nogil:
    """List the columns that reach the floor, and return how many of their values must be sorted."""
    cdef const Node* node = scan.node
    cdef Buffer* refinements = &scan.space.scratch.refinements
    cdef const Binning* binning
    cdef Refinement* refinement
    cdef Py_ssize_t column, code, total = 0
    refinements.used = 0
    for column in range(node.plan.n_columns):
        binning, refinement = &node.plan.binnings[column], NULL
        for code in range(binning.n_bins - 1 if binning.has_mixed_bins else 0):
            if reach[binning.first_bin + code] < floor:
                continue
            if refinement == NULL:
                refinement = <Refinement*>append(refinements, sizeof(Refinement))
                memset(refinement, 0, sizeof(Refinement))
                refinement.column = column
            if binning.is_mixed[code]:
                refinement.is_wanted[code] = True
                refinement.n_rows += <Py_ssize_t>bins_of(node, column)[code * node.width + ROWS]
        total += refinement.n_rows if refinement != NULL else 0
    return total


cdef int collect_rows(
    Workspace* space, const Node* node, Refinement* refinements, Py_ssize_t n
) except -1 nogil:
    cdef Py_ssize_t stride = node.plan.n_columns, block = 0, row, i
    cdef const uint8_t* codes
    cdef const uint8_t* is_wanted
    cdef int32_t* end
    while block < node.n_rows:
        for i in range(n):
            codes, is_wanted = node.codes + refinements[i].column, refinements[i].is_wanted
            end = refinements[i].end
            for row in range(block, min(block + REFINE_ROWS, node.n_rows) if refinements[i].n_rows else 0):
                end[0] = <int32_t>row
                end += is_wanted[codes[row * stride]]
            refinements[i].end = end
        block += REFINE_ROWS
        spend(space, REFINE_ROWS * n)
    return 0


cdef int refine(Scan* scan, const double* reach, double floor, Py_ssize_t n_values) except -1 nogil:
    """Search the columns that `plan_refinements` listed."""
    cdef const Node* node = scan.node
    cdef Scratch* scratch = &scan.space.scratch
    cdef Refinement* refinements = <Refinement*>scratch.refinements.data
    cdef Py_ssize_t n_columns = scratch.refinements.used // sizeof(Refinement), column, n, i, j
    cdef int32_t* rows = <int32_t*>reserve(&scratch.members, (n_values + n_columns) * sizeof(int32_t))
    cdef double* values
    cdef Entry* entries
    for i in range(n_columns):
        refinements[i].end = rows
        rows += refinements[i].n_rows + 1
    collect_rows(scan.space, node, refinements, n_columns)
    for i in range(n_columns):
        column, n = refinements[i].column, refinements[i].n_rows
        rows = refinements[i].end - n
        values = <double*>reserve(&scratch.values, n * sizeof(double))
        entries = <Entry*>reserve(&scratch.ordering, (n + 1) * sizeof(Entry))
        for j in range(n):  # the ids wait in the place of the entries
            (<int32_t*>entries)[j] = node.ids[rows[j]]
        gather(node, column, <int32_t*>entries, n, values)
        sort_column(scan.space, node.plan, column, entries, n, values)
        for j in range(n):
            entries[j] = make_entry(key_of(entries[j]), rows[row_of(entries[j])])
        search_binned_column(scan, column, reach + node.plan.binnings[column].first_bin, floor, entries)
    return 0


cdef bint search_mixed_bins(Scan* scan) except -1 nogil:
    """Improve on the best of the other columns. False means that sorting the whole node is cheaper."""
    cdef const Node* node = scan.node
    cdef const Plan* plan = node.plan
    cdef Candidate other = scan.best
    cdef double* reach = <double*>reserve(&scan.space.scratch.reach, plan.n_bins * sizeof(double))
    cdef double floor = bound_columns(scan, reach, other.gain if other.column >= 0 else REFUSED)
    cdef Py_ssize_t n_values = plan_refinements(scan, reach, floor)
    cdef double affordable = 0.15 + 0.85 / min(plan.max_depth - node.depth, 10)
    if plan.strategy == AUTO and n_values > affordable * node.n_rows * plan.n_columns:
        return False
    scan.best.column, scan.bar = -1, floor
    refine(scan, reach, floor, n_values)
    cdef bint comes_first = other.column < scan.best.column
    if scan.best.column < 0 or other.column >= 0 and wins(&other, &scan.best, comes_first):
        scan.best = other
    return True
