# Searching columns from their rows in order.

cdef int search_ordering(Scan* scan, Ordering* ordering) except -1 nogil:
    node, plan = scan.node, scan.plan
    if ordering.n_missing == node.rows.n:
        return 0
    scan.space.paths |= PLAIN if node.is_plain else SORTED
    if plan.criterion.uses_medians or plan.choice == RELEASE8 or node.is_plain:
        list_zeros(scan.space, node, ordering)
    clear(scan.missing, node.width)
    if ordering.n_missing:
        tally(node, scan.missing, ordering.entries + ordering.n_known, ordering.n_missing, scan.lost)
    start_column(scan, ordering.column)
    if node.is_plain and ordering.n_missing and scan.missing_side == MISSING:  # or it would be a difference
        clear(scan.total, node.width)
        tally(node, scan.total, ordering.entries, ordering.n_known, scan.lost)
        scan.base = proxy(node, scan.total)
    if plan.criterion.uses_medians:
        mark_known_rows(scan, ordering)
    if plan.n_levels[ordering.column]:
        search_listed_levels(scan, ordering)
    else:
        if plan.random_cuts:
            keep_one_random_cut(scan, ordering)
        search_numbers(scan, try_listed_cuts, ordering, Steps(ordering.n_known, ordering.entries, NULL))
    return end_column(scan)


cdef inline int search_sorted_column(Scan* scan, intp column) except -1 nogil:
    cdef Ordering ordering
    if could_win(scan, column, INFINITY) and order_column(scan.space, scan.node, column, &ordering):
        search_ordering(scan, &ordering)


cdef int search_lists(Scan* scan) except -1 nogil:
    cdef const Node* node = scan.node
    cdef bint prefilters = scan.detail == SEARCH and suits_prefilter(node)
    cdef const double* ceilings = prefilter_lists(scan) if prefilters else NULL
    cdef Ordering ordering
    for i in range(count_listed_columns(node)):
        if ceilings != NULL and not could_win(scan, node.lists.segments[i].column, ceilings[i]):
            continue
        if order_listed(scan.space, node, i, &ordering) and could_win(scan, ordering.column, INFINITY):
            search_ordering(scan, &ordering)
            check_interrupts(scan.space, (ordering.n_known + 8) * node.plan.n_outputs)
