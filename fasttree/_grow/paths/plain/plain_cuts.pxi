# The plain path: every cut of a sorted column is scored, with no estimate, from sums that lose nothing.
#
# It serves nodes whose weights are too uneven for the other paths, and tests compare those with it.

cdef inline void add_precisely(const Node* node, double* sums, const Entry* entries, intp n) noexcept nogil:
    """`sums` is two sets of statistics: the rounded ones, and what rounding has taken from them."""
    for i in range(n):
        add_row(node, sums, row_of(entries[i]), sums + node.width)


cdef int try_every_cut(Scan* scan, const Ordering* ordering) except -1 nogil:
    node, entries, n, width = scan.node, ordering.entries, ordering.n_known, scan.width
    cdef double* left = <double*>zeroed(&scan.scratch.precise_sums, 4 * width * sizeof(double))
    cdef double* total = left + 2 * width
    add_precisely(node, left, entries + n, ordering.n_missing * (scan.missing_side == 0))
    copy(total, left, 2 * width)
    add_precisely(node, total, entries, n + ordering.n_missing * (scan.missing_side == 1))
    for place in range(n if scan.missing_side == 1 else n - 1):
        add_precisely(node, left, entries + place, 1)
        if place < n - 1 and not can_cut(entries, place):
            continue
        for i in range(width):
            scan.left[i] = left[i] + left[width + i]
            scan.right[i] = (total[i] - left[i]) + (total[width + i] - left[width + i])
        if place < n - 1:
            try_cut(scan, at_row(entries[place]), at_row(entries[place + 1]))
        else:
            try_cut_at_infinity(scan)
        check_interrupts(scan.space, 4 * width)
