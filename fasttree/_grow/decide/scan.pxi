# A scan: the state of a search through one node's columns.

cdef double REFUSED = -INFINITY


cdef struct Neighbour:  # the value on one side of a cut; only the winner's is read from the table
    intp row  # -1 if the value is given
    double value


cdef struct Candidate:
    double gain  # a fall in cost
    double tolerance  # within which another gain ties with it
    intp column  # -1 if there is no split
    Shape shape
    int missing_side  # MISSING if there are none, or the score left them out
    intp rows_below  # known rows; it orders a column's cuts
    intp bin
    Neighbour below, above
    double drawn  # the random threshold, or NaN
    intp first_level, n_levels  # in the workspace's `levels`
    double[2] weights, costs  # the costs only in a list of candidates
    double known_weight, penalty, split_info
    double shrinkage  # what was taken off the gain, for a column of many levels
    bint allowed, in_average, reaches_average


cdef struct ScoredLevel:
    Level level
    double weight, cost


cdef enum Detail:
    SEARCH, EACH_COLUMN, EVERY_CUT


cdef struct Scan:
    Workspace* space
    Scratch* scratch  # the workspace's
    Node* node
    const Plan* plan  # the node's, as is the width
    intp width
    Detail detail
    double tolerance  # a later split must gain this much more to win
    double wide_error  # more than the rounding error of any estimate
    double min_weight, node_proxy
    double perfect  # no split gains more
    double lower_bound  # some split is known to gain more
    double best_gain  # which a split of the column in hand must beat
    bint lists_candidates  # whether each column's best is wanted, and not just the best of all
    int packs  # whether the node's sums are packed; -1 until that is asked
    Packing packing
    double* packed_total  # the node's statistics, as they were rounded for that
    double* terms  # each row's statistics, if the target is a scalar; NULL until they are needed
    Candidate best

    # The column in hand.
    intp column, bin
    double penalty, drawn
    int trend, missing_side
    double first_gain  # of the first cut that beat the best gain
    double* whole  # all the node's rows
    double* missing
    double* total  # the rows that the score counts
    double base  # their proxy
    # The rounding error of the last score, beyond the usual; the score is that much too low.
    double score_error
    double* left
    double* right  # the plain path sums it; for the others, the score finds it by subtraction
    double* start  # the rows left of the stretch of list in hand
    double* spare  # three sets wide
    double* other_left  # of the best cut, while the missing values try their other side
    double* lost  # for `tally`
    double* squares  # of all the node's rows, once `has_squares`
    bint has_squares
    const int8_t* row_sides  # absolute error scores rows, not statistics


cdef double* with_positive_counts(const Node* node, double* stats) noexcept nogil:
    """Copy the node's statistics, with each output's number of positive targets for its spread."""
    cdef intp n_outputs = node.plan.n_outputs, n
    copy(stats, node.stats, node.width)
    for output in range(n_outputs):
        n = 0
        for row in range(node.rows.n):
            n += node.rows.targets[row * n_outputs + output] > 0
        stats[SPREAD + 2 * output] = n
    return stats


cdef inline int start_scan(Workspace* space, Node* node, Detail detail, Scan* scan) except -1 nogil:
    cdef intp width = node.width
    cdef double* sets = <double*>reserve(&space.scratch.statistics, 14 * width * sizeof(double))
    scan.missing, scan.total, scan.left, scan.right = sets, sets + width, sets + 2 * width, sets + 3 * width
    scan.start, scan.other_left, scan.squares = sets + 4 * width, sets + 5 * width, sets + 6 * width
    scan.packed_total, scan.lost, scan.spare = sets + 7 * width, sets + 9 * width, sets + 11 * width
    scan.space, scan.node, scan.detail, scan.whole = space, node, detail, node.stats
    scan.scratch, scan.plan, scan.width = &space.scratch, node.plan, width
    if node.plan.criterion.needs_positive_means:
        scan.whole = with_positive_counts(node, sets + 8 * width)
    scan.lists_candidates = scan.has_squares = False
    scan.lower_bound, scan.perfect, scan.packs, scan.terms = -DBL_MAX, node_cost(node), -1, NULL
    scan.tolerance = rounding_error(node)
    scan.wide_error = (1e6 if node.is_plain else 1000) * scan.tolerance
    if node.plan.choice == RELEASE8:
        scan.tolerance = CASE_TOLERANCE * node.stats[WEIGHT]
    scan.min_weight, space.scratch.levels.used = node.plan.min_weight_leaf, 0
    forget_best(scan)
    if node.plan.criterion.uses_medians:
        rank_targets(space, node)
    else:
        scan.node_proxy = proxy(node, node.stats)


cdef inline void forget_best(Scan* scan) noexcept nogil:
    scan.best_gain, scan.best.column = -DBL_MAX, -1


cdef inline ScoredLevel* kept_levels(const Scan* scan, const Candidate* candidate) noexcept nogil:
    return <ScoredLevel*>scan.scratch.levels.data + candidate.first_level


cdef inline ScoredLevel* add_levels(Scan* scan, intp n) except NULL nogil:
    """Room for the best candidate's levels."""
    cdef Buffer* levels = &scan.scratch.levels
    scan.best.first_level, scan.best.n_levels = levels.used // sizeof(ScoredLevel), n
    return <ScoredLevel*>append(levels, n * sizeof(ScoredLevel))


cdef inline void start_column(Scan* scan, intp column) noexcept nogil:
    """Take up a column, whose missing values are in `scan.missing`."""
    cdef bint learns = scan.plan.missing == LEARNED
    scan.column, scan.bin, scan.drawn, scan.score_error = column, -1, NAN, 0
    scan.best_gain, scan.penalty, scan.trend = gain_to_beat(scan, column), 0, trend_of(scan.plan, column)
    scan.missing_side = 1 if learns and scan.missing[ROWS] else MISSING
    combine(scan.total, scan.whole, 0 if learns else -1, scan.missing, scan.width)
    if not scan.plan.criterion.uses_medians:
        scan.base = proxy(scan.node, scan.total) if scan.missing[ROWS] and not learns else scan.node_proxy


cdef inline void start_binned_column(Scan* scan, intp column, const double* missing) noexcept nogil:
    """The same, given the statistics of any missing values."""
    if missing != NULL and missing[ROWS]:  # subtraction may leave a rounding error in an empty bin
        copy(scan.missing, missing, scan.width)
    else:
        clear(scan.missing, scan.width)
    start_column(scan, column)


cdef inline Neighbour at_row(Entry entry) noexcept nogil:
    return Neighbour(row_of(entry), 0)


cdef inline Neighbour at_value(double value) noexcept nogil:
    return Neighbour(-1, value)


cdef inline double neighbour_value(const Node* node, intp column, Neighbour neighbour) noexcept nogil:
    return 0.0 + (neighbour.value if neighbour.row < 0 else value_of(node, column, neighbour.row))


cdef int mark_known_rows(Scan* scan, const Ordering* ordering) except -1 nogil:
    """Ready absolute error for a column: put the rows that count on side 0, and find their cost."""
    node, sides = scan.node, <int8_t*>zeroed(&scan.scratch.row_sides, scan.node.rows.n)
    cdef double median
    scan.row_sides, scan.base = sides, -node_cost(node)
    if ordering.n_missing and node.plan.missing != LEARNED:
        for i in range(ordering.n_known, node.rows.n):
            sides[row_of(ordering.entries[i])] = MISSING
        scan.base = 0
        for i in range(node.plan.n_outputs):
            scan.base -= absolute_cost(scan.space, node, i, sides, 0, &median)


cdef inline void mark_side(Scan* scan, const Entry* entries, intp n, int side) noexcept nogil:
    for i in range(n):
        (<int8_t*>scan.row_sides)[row_of(entries[i])] = <int8_t>side
