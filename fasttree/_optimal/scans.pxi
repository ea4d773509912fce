# Scans along one axis of a histogram in lanes. Each raises the peaks of every lane.
# `least` is the weight that a leaf needs on the left side of each lane's test, and then on the right.
#
# The loops over lanes are plain, for the compiler to vectorise. GCC must not first unroll them (setup.py sees
# to that), merge them, or turn them into calls. Before version 12, the pragma would undo our other flags.

cdef extern from *:
    """
    #if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
    #pragma GCC optimize("no-loop-unroll-and-jam", "no-tree-loop-distribute-patterns")
    #endif
    """

cdef enum:
    LANES = 16
    ALL = LANES - 1  # the lane that takes every row
    RUN = 8  # the bins that `scan_gini` bounds as one


cdef int32_t ANY_WEIGHT[2 * LANES]  # zeros


ctypedef fused lane_t:
    int16_t
    int32_t


cdef union Peaks:  # over the cuts so far, on the left side and then the right of each lane's test
    int16_t short_sums[4 * LANES]  # the highest, and then the lowest
    int32_t long_sums[4 * LANES]
    float squares[2 * LANES]


cdef void scan_signed(const lane_t* sums, const int32_t* order, Py_ssize_t n, Peaks* peaks) noexcept nogil:
    """The best cut is where the running sum is highest or lowest."""
    cdef lane_t* kept = <lane_t*>peaks
    cdef lane_t left[LANES]
    cdef lane_t peak[4 * LANES]
    cdef const lane_t* cell
    cdef lane_t both = 0, right
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        left[lane] = 0
    for lane in range(4 * LANES):
        peak[lane] = kept[lane]
    for i in range(n):
        cell = sums + <Py_ssize_t>order[i] * LANES
        both += cell[ALL]
        for lane in range(LANES):
            left[lane] += cell[lane]
        for lane in range(LANES):
            right = both - left[lane]
            peak[lane] = max(peak[lane], left[lane])
            peak[LANES + lane] = max(peak[LANES + lane], right)
            peak[2 * LANES + lane] = min(peak[2 * LANES + lane], left[lane])
            peak[3 * LANES + lane] = min(peak[3 * LANES + lane], right)
    for lane in range(4 * LANES):
        kept[lane] = peak[lane]


cdef inline void add_bin(lane_t* running, const lane_t* sums, Py_ssize_t width) noexcept nogil:
    cdef lane_t added[LANES]
    cdef Py_ssize_t slot, lane
    for slot in range(width):
        for lane in range(LANES):
            added[lane] = sums[slot * LANES + lane]
        for lane in range(LANES):
            running[slot * LANES + lane] += added[lane]


cdef void scan_greatest(
    lane_t* sums, const int32_t* order, Py_ssize_t n, Py_ssize_t width, lane_t* totals, const int32_t* least,
    Peaks* peaks
) noexcept nogil:
    cdef lane_t* running = totals + width * LANES
    cdef lane_t* kept = <lane_t*>peaks
    cdef lane_t most[4][LANES]  # in the four leaves
    cdef const lane_t* left
    cdef const lane_t* total
    cdef lane_t weight[LANES]
    cdef lane_t total_weight[LANES]
    cdef lane_t need[2 * LANES]
    cdef lane_t later, both, rest, lighter
    cdef Py_ssize_t i, slot, lane
    for lane in range(LANES):
        total_weight[lane] = 0
    for slot in range(width):
        add_bin(<lane_t*>total_weight, totals + slot * LANES, 1)
        for lane in range(LANES):
            running[slot * LANES + lane] = 0
    for lane in range(2 * LANES):
        need[lane] = <lane_t>least[lane]
    for i in range(n):
        add_bin(running, sums + order[i] * width * LANES, width)
        both = 0
        for lane in range(LANES):
            most[0][lane] = most[1][lane] = most[2][lane] = most[3][lane] = weight[lane] = 0
        for slot in range(max(width, 1)):
            left, total = running + slot * LANES, totals + slot * LANES
            both += left[ALL]
            for lane in range(LANES):
                later = total[lane] - left[lane]
                weight[lane] += left[lane]
                most[0][lane] = max(most[0][lane], left[lane])
                most[1][lane] = max(most[1][lane], later)
                most[2][lane] = max(most[2][lane], <lane_t>(left[ALL] - left[lane]))
                most[3][lane] = max(most[3][lane], <lane_t>(<lane_t>(total[ALL] - left[ALL]) - later))
        rest = total_weight[ALL] - both
        for lane in range(LANES):
            later = total_weight[lane] - weight[lane]
            lighter = min(weight[lane], later)
            most[0][lane] = (most[0][lane] + most[1][lane]) & -<lane_t>(lighter >= need[lane])
            lighter = min(<lane_t>(both - weight[lane]), <lane_t>(rest - later))
            most[2][lane] = (most[2][lane] + most[3][lane]) & -<lane_t>(lighter >= need[LANES + lane])
            kept[lane] = max(kept[lane], most[0][lane])
            kept[LANES + lane] = max(kept[LANES + lane], most[2][lane])


cdef inline float two_leaves(
    float squares, int32_t weight, float squares_2, int32_t weight_2, int32_t least
) noexcept nogil:
    """Each leaf's squares over its weight, with one division; or 0 if either is too light."""
    cdef float first = max(weight, 1), second = max(weight_2, 1)
    cdef float score = (squares * second + squares_2 * first) / (first * second)
    return score if min(weight, weight_2) >= least else <float>0


cdef inline float square(int32_t amount) noexcept nogil:
    return <float>amount * <float>amount


cdef void scan_mean(
    const lane_t* sums, const int32_t* order, Py_ssize_t n, const lane_t* totals, const int32_t* least,
    Peaks* peaks, int32_t of_classes
) noexcept nogil:
    """With two classes, the weight is the sum of both slots, and the mean is the second class's share."""
    cdef int32_t weight[LANES]
    cdef int32_t amount[LANES]
    cdef int32_t total[2 * LANES]
    cdef float peak[2 * LANES]
    cdef const lane_t* cell
    cdef int32_t both_weight = 0, both_amount = 0, rest_weight, rest_amount, later_weight, later_amount
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        weight[lane] = amount[lane] = 0
    for lane in range(2 * LANES):
        total[lane], peak[lane] = totals[lane], peaks.squares[lane]
    for lane in range(LANES):
        total[lane] += total[LANES + lane] & -of_classes
    for i in range(n):
        cell = sums + <Py_ssize_t>order[i] * 2 * LANES
        both_weight += cell[ALL] + (cell[LANES + ALL] & -of_classes)
        both_amount += cell[LANES + ALL]
        rest_weight, rest_amount = total[ALL] - both_weight, total[LANES + ALL] - both_amount
        for lane in range(LANES):
            weight[lane] += cell[lane] + (cell[LANES + lane] & -of_classes)
            amount[lane] += cell[LANES + lane]
        for lane in range(LANES):
            later_weight, later_amount = total[lane] - weight[lane], total[LANES + lane] - amount[lane]
            peak[lane] = max(peak[lane], two_leaves(
                square(amount[lane]), weight[lane], square(later_amount), later_weight, least[lane]
            ))
            peak[LANES + lane] = max(peak[LANES + lane], two_leaves(
                square(both_amount - amount[lane]), both_weight - weight[lane],
                square(rest_amount - later_amount), rest_weight - later_weight, least[LANES + lane],
            ))
    for lane in range(2 * LANES):
        peaks.squares[lane] = peak[lane]


cdef inline bint raise_gini(
    const lane_t* lefts, const lane_t* pasts, const lane_t* totals, Py_ssize_t width, const int32_t* least,
    float* peak, bint keeps
) noexcept nogil:
    """Score a left leaf that ends at one cut and a right one that starts at another, or at the same.

    The rows between them count as pure, so no cut there scores more. Say whether a peak is passed,
    and raise it if this `keeps` the scores.
    """
    cdef float squares[4][LANES]  # in the four leaves
    cdef lane_t weight[3][LANES]  # of `lefts`, `pasts` and `totals`
    cdef const lane_t* left
    cdef const lane_t* past
    cdef const lane_t* total
    cdef int32_t later, both = 0, rest = 0, whole = 0, between, passes = 0
    cdef float scores[2 * LANES]
    cdef Py_ssize_t slot, lane
    for lane in range(LANES):
        squares[0][lane] = squares[1][lane] = squares[2][lane] = squares[3][lane] = 0
        weight[0][lane] = weight[1][lane] = weight[2][lane] = 0
    for slot in range(max(width, 1)):
        left, past, total = lefts + slot * LANES, pasts + slot * LANES, totals + slot * LANES
        both, rest, whole = both + left[ALL], rest + total[ALL] - past[ALL], whole + total[ALL]
        for lane in range(LANES):
            later = <int32_t>total[lane] - past[lane]
            weight[0][lane] += left[lane]
            weight[1][lane] += past[lane]
            weight[2][lane] += total[lane]
            squares[0][lane] += square(left[lane])
            squares[1][lane] += square(later)
            squares[2][lane] += square(left[ALL] - left[lane])
            squares[3][lane] += square(total[ALL] - past[ALL] - later)
    for lane in range(LANES):
        later, between = weight[2][lane] - weight[1][lane], weight[1][lane] - weight[0][lane]
        scores[lane] = between + two_leaves(
            squares[0][lane], weight[0][lane], squares[1][lane], later, least[lane]
        )
        scores[LANES + lane] = whole - both - rest - between + two_leaves(
            squares[2][lane], both - weight[0][lane], squares[3][lane], rest - later, least[LANES + lane]
        )
    for lane in range(2 * LANES):
        passes |= scores[lane] > peak[lane]
        if keeps:
            peak[lane] = max(peak[lane], scores[lane])
    return passes


cdef inline void scan_gini(
    lane_t* sums, const int32_t* order, Py_ssize_t n, Py_ssize_t width, lane_t* totals, const int32_t* least,
    Peaks* peaks
) noexcept nogil:
    """Scoring is slow, so runs of bins are first bounded as one."""
    cdef lane_t* running = totals + width * LANES
    cdef lane_t* ahead = running + width * LANES
    cdef float* peak = peaks.squares
    cdef Py_ssize_t run, start, end, i
    for i in range(2 * width * LANES):
        running[i] = 0
    if n > RUN:  # a side that has no stump would never let a run be passed over, so a leaf sets its peak
        raise_gini(running, running, totals, width, ANY_WEIGHT, peak, True)
    for run in range((n + RUN - 1) // RUN):
        start, end = run * RUN, min(run * RUN + RUN, n)
        if n > RUN:
            for i in range(start, end):
                add_bin(ahead, sums + order[i] * width * LANES, width)
            if not raise_gini(running, ahead, totals, width, ANY_WEIGHT, peak, False):
                for i in range(width * LANES):
                    running[i] = ahead[i]
                continue
        for i in range(start, end):
            add_bin(running, sums + order[i] * width * LANES, width)
            raise_gini(running, running, totals, width, least, peak, True)
