# Summing and scoring the random cuts of a node, several in one pass over its rows.
#
# A row's *pattern* has a bit for each side that is wanted, and the rows are summed by pattern.

cdef enum:
    MOST_PATTERN_BITS = 7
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
    RandomCut cuts[MOST_PATTERN_BITS]
    intp n, n_bits
    bint counts  # then each row's pattern is its class
    uint16_t* patterns
    double* sides  # the statistics of each bit's rows
    void* best_keys


cdef int start_draws(Scan* scan, Draws* draws) except -1 nogil:
    node, rows = scan.node, scan.node.rows
    cdef uint16_t* patterns = <uint16_t*>reserve(&scan.scratch.patterns, 2 * rows.n)
    draws.counts = counts_rows(node) and rows.n < 1 << 16 and node.width <= CLASSES + MOST_COUNTED_CLASSES
    for row in range(rows.n if draws.counts else 0):
        patterns[row] = <uint16_t><int32_t>rows.targets[row]
    draws.n, draws.n_bits, draws.patterns = 0, 0, patterns
    draws.sides = <double*>reserve(&scan.scratch.pattern_sides, 8 * (MOST_PATTERN_BITS + 1) * node.width)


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


cdef inline double* queue_side(Scan* scan, Draws* draws, Key* keys, Key last, bint is_above) noexcept nogil:
    """Return where the statistics of the rows up to a key, or of the others, will be."""
    node, stats, patterns = scan.node, draws.sides + draws.n_bits * scan.width, draws.patterns
    cdef uint16_t bit = 1 << draws.n_bits, flip = -is_above
    if draws.counts:
        count_side(node, patterns, keys, last, flip, stats)
    for row in range(0 if draws.counts else node.rows.n):
        patterns[row] = patterns[row] & bit - 1 | bit & (flip ^ -<uint16_t>(keys[row] <= last))
    draws.n_bits += 1
    return stats


cdef inline int try_random_cut(Scan* scan, const void* argument) except -1 nogil:
    cdef const RandomCut* cut = <const RandomCut*>argument
    if not isnan(cut.threshold):
        combine(scan.left, cut.left, scan.missing_side == 0, scan.missing, scan.width)
        scan.drawn, scan.bin = cut.threshold, cut.code
        try_cut(scan, at_value(NAN), at_value(NAN))
    try_known_against_missing(scan)


cdef int score_draws(Scan* scan, Draws* draws) except -1 nogil:
    cdef double* sums = NULL if draws.counts else sum_by_place(scan, draws.patterns, 1 << draws.n_bits)
    cdef intp width = scan.width
    for bit in reversed(range(0 if draws.counts else draws.n_bits)):  # the upper half has it, and folds down
        clear(draws.sides + bit * width, width)
        add_bins(draws.sides + bit * width, sums + (width << bit), 1 << bit, width)
        add(sums, sums + (width << bit), width << bit)
    for i in range(draws.n):
        start_binned_column(scan, draws.cuts[i].column, draws.cuts[i].missing)
        try_missing_sides(scan, try_random_cut, &draws.cuts[i])
        if scan.best.column == scan.column:
            draws.best_keys = draws.cuts[i].keys
    draws.n = draws.n_bits = 0


cdef inline int add_draw(
    Scan* scan, Draws* draws, RandomCut cut, Key last_left, Key highest, bint has_missing
) except -1 nogil:
    """Score those that wait once more patterns would cost more than they save."""
    cut.left = queue_side(scan, draws, <Key*>cut.keys, last_left, False)
    if has_missing:
        cut.missing = queue_side(scan, draws, <Key*>cut.keys, highest, True)
    draws.cuts[draws.n], draws.n = cut, draws.n + 1
    cdef intp cost = max(scan.width // (4 * scan.plan.n_outputs), 1)  # of a pattern, in rows
    if draws.n_bits >= MOST_PATTERN_BITS - 1 or 8 * cost << draws.n_bits > scan.node.rows.n:
        score_draws(scan, draws)
