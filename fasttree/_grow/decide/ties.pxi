# Which of two splits wins: the higher gain or, within the tolerance, the one that comes first.

cdef inline double gain_to_beat(const Scan* scan, intp column) noexcept nogil:
    """Columns may be searched in any order: one that comes before the best so far needs only to tie."""
    if scan.best.column < 0:
        return scan.lower_bound
    cdef bint is_before = scan.plan.priority[column] < scan.plan.priority[scan.best.column]
    return max(scan.lower_bound, scan.best.gain + scan.best.tolerance * (1 - 2 * is_before))


cdef inline bint could_win(const Scan* scan, intp column, double ceiling) noexcept nogil:
    return min(ceiling, scan.perfect) > gain_to_beat(scan, column)


cdef inline bint wins(const Candidate* candidate, const Candidate* rival, bint comes_first) noexcept nogil:
    if comes_first:
        return candidate.gain + candidate.tolerance >= rival.gain
    return candidate.gain > rival.gain + rival.tolerance
