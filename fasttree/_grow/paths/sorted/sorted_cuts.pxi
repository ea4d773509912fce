# The best cut of a numeric column, from its sorted list.

cdef int try_sparse_cuts(Scan* scan, const Ordering* ordering) except -1 nogil:
    """The negative values, the zeros as one lump, and the positive values."""
    cdef const Node* node = scan.node
    cdef const Entry* entries = ordering.entries
    cdef intp n = ordering.n_known, n_negative = ordering.n_negative
    if n_negative:
        sweep_list(scan, entries, n_negative, NULL)
        if key_of(entries[n_negative - 1]) != ordering.zero_key:
            copy(scan.left, scan.start, node.width)
            tally(node, scan.left, entries, n_negative, scan.lost)
            try_cut(scan, at_row(entries[n_negative - 1]), at_value(0))
    if n_negative < n:
        clear(scan.spare, node.width)
        tally(node, scan.spare, entries + n_negative, n - n_negative, scan.lost)
        if scan.missing_side == 1:
            add(scan.spare, scan.missing, node.width)
        combine(scan.start, scan.total, -1, scan.spare, node.width)
        if key_of(entries[n_negative]) != ordering.zero_key:
            copy(scan.left, scan.start, node.width)
            try_cut(scan, at_value(0), at_row(entries[n_negative]))
        sweep_list(scan, entries + n_negative, n - n_negative, NULL)


cdef int try_listed_cuts(Scan* scan, const void* column) except -1 nogil:
    cdef const Ordering* ordering = <const Ordering*>column
    cdef const Entry* missing_entries = ordering.entries + ordering.n_known
    cdef bint is_absolute = scan.node.plan.criterion.uses_medians
    cdef const double* profile = NULL
    cdef double drawn = scan.drawn
    if scan.node.is_plain and not is_absolute:
        return try_every_cut(scan, ordering)
    start_left(scan, scan.start)
    if is_absolute:
        mark_side(scan, missing_entries, ordering.n_missing, scan.missing_side)
        if not scan.node.plan.random_cuts:
            profile = absolute_profile(scan.space, scan.node, ordering, scan.missing_side)
    if ordering.n_zeros:
        try_sparse_cuts(scan, ordering)
    else:
        sweep_list(scan, ordering.entries, ordering.n_known, profile)
    if is_absolute:
        mark_side(scan, ordering.entries, ordering.n_known, 0)
    try_known_against_missing(scan)
    scan.drawn = drawn


cdef inline double threshold_at(double part, double low, double high) noexcept nogil:
    cdef double threshold = (1 - part) * max(low, -DBL_MAX) + part * min(high, DBL_MAX)
    return threshold if (low <= threshold) & (threshold < high) else low


cdef inline double draw_threshold(const Node* node, intp column, double low, double high) noexcept nogil:
    return threshold_at(as_fraction(scramble(~node.seed, column)), low, high)


cdef int keep_one_random_cut(Scan* scan, Ordering* ordering) except -1 nogil:
    """Draw a threshold between the extremes, and rekey a copy of the list so that it has no other cut."""
    cdef const Node* node = scan.node
    cdef const Entry* entries = ordering.entries
    cdef intp n = ordering.n_known, column = ordering.column, n_below = 0, end = n
    if n == 0:
        return 0
    cdef double low = value_of(node, column, row_of(entries[0]))
    cdef double high = value_of(node, column, row_of(entries[n - 1]))
    if ordering.n_zeros:
        low, high = min(low, 0.0), max(high, 0.0)
    scan.drawn = draw_threshold(node, column, low, high)
    while n_below < end:
        i = (n_below + end) // 2
        if value_of(node, column, row_of(entries[i])) <= scan.drawn:
            n_below = i + 1
        else:
            end = i

    cdef Entry* rekeyed = <Entry*>reserve(
        &scan.space.scratch.sorted.redrawn, (n + ordering.n_missing) * sizeof(Entry)
    )
    for i in range(n + ordering.n_missing):
        rekeyed[i] = make_entry(i >= n_below, row_of(entries[i]))
    ordering.entries, ordering.zero_key = rekeyed, scan.drawn < 0


cdef intp count_listed_cuts(const Scan* scan, const Ordering* ordering) noexcept nogil:
    """Those that leave enough weight on each side."""
    cdef const Entry* entries = ordering.entries
    cdef intp first = 0, last = ordering.n_known - 1, n_cuts = 0
    cdef double left = weight_of(scan.node, row_of(entries[first]))
    cdef double right = weight_of(scan.node, row_of(entries[last]))
    while first < last and left < scan.min_weight:
        first += 1
        left += weight_of(scan.node, row_of(entries[first]))
    while first < last and right < scan.min_weight:
        last -= 1
        right += weight_of(scan.node, row_of(entries[last]))
    if not ordering.has_ties:
        return last - first
    for place in range(first, last):
        n_cuts += can_cut(entries, place)
    return n_cuts
