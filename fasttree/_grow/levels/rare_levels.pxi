# A level that a node has seen once is much like one that it has never seen. Where new rows will often bring
# such levels, the rare ones count as missing, as the new ones will. So a split is scored as it is used.

cdef inline bint are_new_levels_likely(const Grouping* grouping) noexcept nogil:
    """Whether a new row is likelier to bring a new level than one that was seen once (Good 1953)."""
    cdef intp n_once = 0, n_twice = 0
    for i in range(grouping.n):
        n_once += grouping.groups[i].copies < 1.5
        n_twice += 1.5 < grouping.groups[i].copies < 2.5
    return n_once > 2 * n_twice


cdef intp pool_rare_levels(Grouping* grouping, Entry* entries) except -1 nogil:
    """Count the levels that were seen once as missing, as new ones will be. Return how many there were.

    Absolute error needs the rows of a group side by side, and `entries` has room for them.
    """
    scan, node, groups = grouping.scan, grouping.scan.node, grouping.groups
    cdef Group missing = groups[grouping.n]
    cdef intp n_kept = 0, n_known = node.rows.n - missing.n_rows
    cdef bint lists_rows = node.plan.criterion.uses_medians
    if lists_rows:
        memcpy(entries + n_known, missing.entries, missing.n_rows * sizeof(Entry))
    for i in range(grouping.n):
        if groups[i].copies > 1.5:
            groups[n_kept], n_kept = groups[i], n_kept + 1
            continue
        add_group(scan.missing, 1, &groups[i])
        if lists_rows:
            n_known -= 1
            entries[n_known] = groups[i].entries[0]
    cdef intp n_rare = grouping.n - n_kept
    grouping.n = n_kept
    if not n_rare or not n_kept:
        return n_rare

    groups[n_kept] = make_group(MISSING, entries + n_known, scan.missing, node.width)
    groups[n_kept].copies = n_rare + (missing.copies if scan.missing_side != MISSING else 0)
    start_column(scan, scan.column)
    grouping.n_ways = 1 + (scan.missing_side != MISSING)
    cdef Ordering ordering = Ordering(scan.column, entries, n_known, node.rows.n - n_known, 0, 0, 0, True)
    if lists_rows:
        mark_known_rows(scan, &ordering)
    return n_rare
