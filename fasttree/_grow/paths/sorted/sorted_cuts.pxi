# The best cut of a numeric column, from its sorted list.

cdef int try_sparse_cuts(Scan* scan, const Ordering* ordering) except -1 nogil:
    """The negative values, the zeros as one lump, and the positive values."""
    cdef const Node* node = scan.node
    cdef intp n_negative = ordering.n_negative, n_positive = ordering.n_known - n_negative
    cdef const Entry* positive = ordering.entries + n_negative
    sweep_steps(scan, Steps(n_negative, ordering.entries, NULL), NULL)
    if n_negative and key_of(ordering.entries[n_negative - 1]) != ordering.zero_key:
        copy(scan.left, scan.start, node.width)
        tally(node, scan.left, ordering.entries, n_negative, scan.lost)
        try_cut(scan, at_row(ordering.entries[n_negative - 1]), at_value(0))
    clear(scan.spare, node.width)
    tally(node, scan.spare, positive, n_positive, scan.lost)
    combine(scan.spare, scan.spare, scan.missing_side == 1, scan.missing, node.width)
    combine(scan.start, scan.total, -1, scan.spare, node.width)
    if n_positive and key_of(positive[0]) != ordering.zero_key:
        copy(scan.left, scan.start, node.width)
        try_cut(scan, at_value(0), at_row(positive[0]))
    sweep_steps(scan, Steps(n_positive, positive, NULL), NULL)


cdef int try_listed_cuts(Scan* scan, const void* column) except -1 nogil:
    cdef const Ordering* ordering = <const Ordering*>column
    cdef bint is_absolute = scan.plan.criterion.uses_medians
    cdef const double* profile = NULL
    if scan.node.is_plain and not is_absolute:
        return try_every_cut(scan, ordering)
    start_left(scan)
    if is_absolute:
        mark_side(scan, ordering.entries + ordering.n_known, ordering.n_missing, scan.missing_side)
        if not scan.plan.random_cuts:
            profile = absolute_profile(scan.space, scan.node, ordering, scan.missing_side)
    if ordering.n_zeros:
        try_sparse_cuts(scan, ordering)
    else:
        sweep_steps(scan, Steps(ordering.n_known, ordering.entries, NULL), profile)
    if is_absolute:
        mark_side(scan, ordering.entries, ordering.n_known, 0)
    return try_known_against_missing(scan)


cdef inline double threshold_at(double part, double low, double high) noexcept nogil:
    cdef double threshold = (1 - part) * max(low, -DBL_MAX) + part * min(high, DBL_MAX)
    return threshold if (low <= threshold) & (threshold < high) else low


cdef inline double draw_threshold(const Node* node, intp column, double low, double high) noexcept nogil:
    return threshold_at(as_fraction(scramble(~node.seed, column)), low, high)


cdef int keep_one_random_cut(Scan* scan, Ordering* ordering) except -1 nogil:
    """Draw a threshold between the extremes, and rekey a copy of the list so that it has no other cut."""
    node, entries = scan.node, ordering.entries
    cdef intp n = ordering.n_known, column = ordering.column, n_below = 0, end = n
    if n == 0:
        return 0
    low, high = listed_value(node, column, entries[0]), listed_value(node, column, entries[n - 1])
    if ordering.n_zeros:
        low, high = min(low, 0.0), max(high, 0.0)
    scan.drawn = draw_threshold(node, column, low, high)
    while n_below < end:
        i = (n_below + end) // 2
        if listed_value(node, column, entries[i]) <= scan.drawn:
            n_below = i + 1
        else:
            end = i

    n += ordering.n_missing
    cdef Entry* rekeyed = <Entry*>reserve(&scan.scratch.redrawn, n * sizeof(Entry))
    for i in range(n):
        rekeyed[i] = make_entry(i >= n_below, row_of(entries[i]))
    ordering.entries, ordering.zero_key = rekeyed, scan.drawn < 0


cdef inline intp count_cuts(const Scan* scan, Steps steps) noexcept nogil:
    """Those that leave enough weight on each side."""
    cdef intp first = 0, last = steps.n - 1, n_cuts = 0
    cdef double left = step_weight(scan.node, steps, first), right = step_weight(scan.node, steps, last)
    while first < last and left < scan.min_weight:
        first += 1
        left += step_weight(scan.node, steps, first)
    while first < last and right < scan.min_weight:
        last -= 1
        right += step_weight(scan.node, steps, last)
    for place in range(first, last):
        n_cuts += has_cut_after(scan.node, steps, place)
    return n_cuts


cdef int search_numbers(Scan* scan, Pass try_cuts, const void* column, Steps steps) except -1 nogil:
    """Try a column's cuts, which lie between the steps, by Release 8's rules or else the usual ones."""
    if scan.plan.choice != RELEASE8:
        return try_missing_sides(scan, try_cuts, column)
    ask_for_cases(scan)
    return try_cuts_with_penalty(scan, try_cuts, column, count_cuts(scan, steps))
