# Summing and scoring the random cuts of a node, several in one pass over its rows.
#
# A row's *cell* has a bit for each side that is wanted, and the rows are summed by cell.

cdef enum:
    TURN_BITS = 2  # rows take turns in these, so that fewer wait for the one before
    MOST_CELL_BITS = 9
    MOST_COUNTED_CLASSES = 16


ctypedef fused Key:  # a row's code or its value. Either way, a missing one is not at most any known one
    uint16_t
    double


cdef struct RandomCut:
    double threshold  # NaN if only the known values can be parted from the missing ones
    intp column
    intp code  # the last on its left, if it goes by code
    void* keys  # its rows' codes or values
    double* left  # of the known values
    double* missing  # or NULL


cdef struct Draws:  # the cuts that wait for their sums
    RandomCut cuts[MOST_CELL_BITS]
    intp n, n_bits
    bint counts  # then each row's cell is its class
    uint16_t* cells
    double* sides  # the statistics of each bit's rows
    double* terms  # of each row, in regression
    void* best_keys


cdef int start_draws(Scan* scan, Draws* draws) except -1 nogil:
    cdef const Node* node = scan.node
    cdef RandomScratch* scratch = &scan.space.scratch.random
    cdef Rows rows = node.rows
    cdef uint16_t* cells = <uint16_t*>reserve(&scratch.cells, rows.n * sizeof(uint16_t))
    cdef bint counts = counts_rows(node) and rows.n < 1 << 16 and node.width <= CLASSES + MOST_COUNTED_CLASSES
    for row in range(rows.n):
        cells[row] = <uint16_t><int32_t>rows.targets[row] if counts else <uint16_t>row
    draws.n, draws.n_bits, draws.counts, draws.cells, draws.terms = 0, TURN_BITS, counts, cells, NULL
    draws.sides = <double*>reserve(&scratch.sides, (MOST_CELL_BITS + 2) * node.width * sizeof(double))
    if is_scalar(node) and not counts:
        draws.terms = <double*>aligned(reserve(&scratch.terms, 4 * rows.n * sizeof(double) + CACHE_LINE))
        spell_out_rows(node, 0, rows.n, draws.terms)
    elif not node.plan.n_classes:
        draws.terms = <double*>zeroed(&scratch.terms, rows.n * node.width * sizeof(double))
        for row in range(rows.n):
            add_row(node, draws.terms + row * node.width, row, NULL)


cdef inline void count_side(
    const Node* node, const uint16_t* labels, const Key* keys, Key last, uint16_t flip, double* stats
) noexcept nogil:
    """Unweighted classes are faster counted in vectors, two at a time."""
    cdef uint16_t n_both, n_second, first, is_wanted
    cdef intp n = 0
    for pair in range((node.width - CLASSES + 1) >> 1):
        n_both, n_second, first = 0, 0, <uint16_t>(2 * pair)
        for row in range(node.rows.n):
            is_wanted = flip ^ -<uint16_t>(keys[row] <= last)
            is_wanted &= -<uint16_t>(<uint16_t>(labels[row] & -2) == first)
            n_both, n_second = n_both - is_wanted, n_second + (labels[row] & is_wanted & 1)
        stats[CLASSES + first], stats[CLASSES + first + 1], n = n_both - n_second, n_second, n + n_both
    stats[ROWS] = stats[WEIGHT] = n


cdef inline double* queue_side(
    const Node* node, Draws* draws, const Key* keys, Key last, bint is_above
) noexcept nogil:
    """Return where the statistics of the rows up to a key, or of the others, will be."""
    cdef double* stats = draws.sides + draws.n_bits * node.width
    cdef uint16_t* cells = draws.cells
    cdef uint16_t bit = 1 << draws.n_bits, flip = -is_above
    if draws.counts:
        count_side(node, cells, keys, last, flip, stats)
    for row in range(0 if draws.counts else node.rows.n):
        cells[row] = cells[row] & bit - 1 | bit & (flip ^ -<uint16_t>(keys[row] <= last))
    draws.n_bits += 1
    return stats


cdef int sum_cells(Scan* scan, const Draws* draws) except -1 nogil:
    cdef const Node* node = scan.node
    cdef intp width = node.width, size = (width * sizeof(double) << draws.n_bits) + CACHE_LINE
    cdef double* sums = <double*>aligned(zeroed(&scan.space.scratch.random.sums, size))
    cdef const uint16_t* cells = draws.cells
    cdef const double* terms = draws.terms
    cdef Rows rows = node.rows
    cdef intp n_outputs = node.plan.n_outputs
    cdef double own[4]
    if terms == NULL:
        for row in range(rows.n):
            stats, weight = sums + width * cells[row], rows.weights[row] if rows.weights != NULL else 1.0
            stats[ROWS], stats[WEIGHT] = stats[ROWS] + 1, stats[WEIGHT] + weight
            stats[CLASSES + <intp>rows.targets[row * n_outputs]] += weight
            for output in range(1, n_outputs):
                stats[CLASSES + <intp>rows.targets[row * n_outputs + output]] += weight
    elif width == 4:
        for row in range(rows.n):
            copy(own, terms + 4 * row, 4)
            add(sums + 4 * cells[row], own, 4)
    else:
        for row in range(rows.n):
            add(sums + width * cells[row], terms + width * row, width)
    for bit in reversed(range(<intp>TURN_BITS, draws.n_bits)):  # the upper half has it, and is folded down
        clear(draws.sides + bit * width, width)
        add_bins(draws.sides + bit * width, sums + (width << bit), 1 << bit, width)
        add(sums, sums + (width << bit), width << bit)


cdef inline int try_random_cut(Scan* scan, const void* argument) except -1 nogil:
    cdef const RandomCut* cut = <const RandomCut*>argument
    if not isnan(cut.threshold):
        combine(scan.left, cut.left, scan.missing_side == 0, scan.missing, scan.node.width)
        scan.drawn, scan.bin = cut.threshold, cut.code
        try_cut(scan, at_value(NAN), at_value(NAN))
    try_known_against_missing(scan)


cdef int score_draws(Scan* scan, Draws* draws) except -1 nogil:
    if not draws.counts:
        sum_cells(scan, draws)
    for i in range(draws.n):
        start_binned_column(scan, draws.cuts[i].column, draws.cuts[i].missing)
        try_missing_sides(scan, try_random_cut, &draws.cuts[i])
        if scan.best.column == scan.column:
            draws.best_keys = draws.cuts[i].keys
    draws.n, draws.n_bits = 0, TURN_BITS


cdef inline int add_draw(
    Scan* scan, Draws* draws, RandomCut cut, Key last_left, Key highest, bint has_missing
) except -1 nogil:
    """Score those that wait once more cells would cost more than they save."""
    cdef const Node* node = scan.node
    cut.left = queue_side(node, draws, <const Key*>cut.keys, last_left, False)
    if has_missing:
        cut.missing = queue_side(node, draws, <const Key*>cut.keys, highest, True)
    draws.cuts[draws.n], draws.n = cut, draws.n + 1
    cdef intp cost_of_cell = 1 if draws.terms != NULL else max(node.width // (4 * node.plan.n_outputs), 1)
    if draws.n_bits >= MOST_CELL_BITS - 1 or 2 * cost_of_cell << draws.n_bits > node.rows.n:
        score_draws(scan, draws)
