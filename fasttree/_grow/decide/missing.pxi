# The side that missing values take.

# It tries a column's cuts, with the missing values on one side.
ctypedef int (*Pass)(Scan*, const void*) except -1 nogil


cdef inline void start_left(Scan* scan) noexcept nogil:
    """Put in `scan.start` the left side before any known value has joined it."""
    clear(scan.start, scan.width)
    if scan.missing_side == 0:
        copy(scan.start, scan.missing, scan.width)


cdef inline int try_missing_sides(Scan* scan, Pass try_cuts, const void* column) except -1 nogil:
    cdef double best_gain = scan.best_gain
    try_cuts(scan, column)
    if scan.missing_side == MISSING:
        return 0

    # With the missing values on the left, a tie wins only by a lower threshold.
    missing_right = scan.best
    cdef bint has_won = missing_right.column == scan.column and scan.detail != EVERY_CUT
    if has_won:
        scan.best_gain = max(best_gain, missing_right.gain - scan.wide_error)
    copy(scan.other_left, scan.node.split.left, scan.width)
    scan.missing_side = 0
    try_cuts(scan, column)
    if has_won and not wins(&scan.best, &missing_right, scan.best.rows_below < missing_right.rows_below):
        scan.best, scan.best_gain = missing_right, missing_right.gain + missing_right.tolerance
        copy(scan.node.split.left, scan.other_left, scan.width)


cdef inline int try_cut_at_infinity(Scan* scan) except -1 nogil:
    """`scan.left` holds all the known values."""
    cdef double drawn = scan.drawn
    scan.bin, scan.drawn = -1, NAN
    try_cut(scan, at_value(INFINITY), at_value(INFINITY))
    scan.drawn = drawn


cdef inline int try_known_against_missing(Scan* scan) except -1 nogil:
    if scan.missing_side == 1:
        combine(scan.left, scan.total, -1, scan.missing, scan.width)
        try_cut_at_infinity(scan)


cdef inline int heavier_branch(double left, double right) noexcept nogil:
    return right >= left * (1 - 1e-12)
