# Tighter bounds on a large node's open bins, from the sums of their *parts*: equal ranges of value.
#
# On noise, a bin can be ruled out only if it holds fewer than about the square root of the node's rows.
# Summing a row costs a fraction of sorting it.

cdef enum:
    MOST_PARTS = 256  # of any bin
    ROWS_A_SLOT = 8  # in a part; with fewer, bounding it costs as much as sorting it
    CACHED_PARTS = 2048  # so many are cheap, and are made even where fewer would do for noise


cdef int plan_parts(Node* node) except -1 nogil:
    cdef Refinements* wanted = &node.refinements
    cdef double size = min(wanted.n_values / <double>CACHED_PARTS, sqrt(<double>node.rows.n) / 4)  # in rows
    size, wanted.n_parts = 1 if node.plan.is_forced else max(size, ROWS_A_SLOT * node.width), 0
    for i in range(wanted.n):
        own, coding = &wanted.all[i], &node.plan.table.codings[wanted.all[i].column]
        for code in range(coding.n_bins - 1):
            if own.is_wanted[code]:
                n = min(<intp>(bins_of(node, own.column)[code * node.width + ROWS] / size) + 1, MOST_PARTS)
                low = lower_edge(coding, code)
                scale = n / (lower_edge(coding, code + 1) - low)
                own.partings[code] = Parting(low, scale if scale > 0 else 0, n - 1, wanted.n_parts)
                wanted.n_parts += n
    cdef size_t head = wanted.n * sizeof(Refinement), n_bytes = 8 * wanted.n_parts * node.width
    node.histogram.narrowed = kept = <Refinements*>allocate(sizeof(Refinements) + head + n_bytes)
    kept[0] = wanted[0]
    kept.all = <Refinement*>memcpy(kept + 1, wanted.all, head)
    kept.parts = <double*>memset(kept.all + kept.n, 0, n_bytes)


cdef int sum_parts(Workspace* space, const Node* node, intp first, intp end) except -1 nogil:
    """Threads take blocks of rows, since one column often holds nearly all the parts."""
    cdef intp n_slots = node.refinements.n_parts * node.width
    cdef double* parts = <double*>aligned(zeroed(&space.scratch.own_parts, 8 * n_slots + CACHE_LINE))
    cdef int32_t[REFINE_ROWS + 1] rows, part_of_row
    cdef double values[REFINE_ROWS]
    cdef double terms[4 * REFINE_ROWS]
    cdef double own[4]
    cdef bint has_terms = is_scalar(node)
    for block in range(first, end):  # each is read across all the columns while it is in cache
        for row in range(block * REFINE_ROWS, min((block + 1) * REFINE_ROWS, node.rows.n) * has_terms):
            spell_out_row(node, row, terms + 4 * (row % REFINE_ROWS))
        for i in range(node.refinements.n):
            wanted, codes = &node.refinements.all[i], codes_to_refine(node, node.refinements.all[i].column)
            n = collect(node, wanted, block * REFINE_ROWS, rows) - rows
            read_rows(node, wanted.column, rows, n, values)
            for j in range(n):  # parts follow the values, even where the bin's edges are infinite or wrong
                parting = &wanted.partings[codes.first[node.rows.ids[rows[j]] * codes.step]]
                part = (values[j] - parting.low) * parting.scale
                part_of_row[j] = parting.first_part + <int32_t>min(part if part > 0 else 0, parting.last_part)
            for j in range(n if has_terms else 0):
                copy(own, terms + 4 * (rows[j] % REFINE_ROWS), 4)
                add(parts + 4 * <intp>part_of_row[j], own, 4)
            for j in range(0 if has_terms else n):
                add_row(node, parts + node.width * part_of_row[j], rows[j], NULL)
        check_interrupts(space, 4 * REFINE_ROWS * node.refinements.n)
    with gil:  # as a lock
        combine(node.refinements.parts, node.refinements.parts, node.refinements.sign, parts, n_slots)


cdef int count_into_parts(Workspace* space, Node node, Refinements* narrowed, double sign) except -1 nogil:
    """Add a node's rows to its own parts, or take them from its parent's."""
    narrowed.sign = sign
    node.refinements = narrowed[0]
    run_task(space, sum_parts, &node, node.rows.n // REFINE_ROWS + 1, narrowed.n * node.rows.n)


cdef int narrow(Scan* scan, double* upper_bounds) except -1 nogil:
    """Give each open bin the highest bound of its parts."""
    cdef Node* node = scan.node
    cdef double bounds[MOST_PARTS]
    scan.space.paths |= BOUNDED
    if node.histogram.narrowed == NULL:
        if narrows_for_child(node):
            plan_refinements(scan, upper_bounds, REFUSED)
        plan_parts(node)
        count_into_parts(scan.space, node[0], node.histogram.narrowed, 1)
    cdef Refinements narrowed = node.histogram.narrowed[0]
    for i in range(narrowed.n):
        own, coding = &narrowed.all[i], &node.plan.table.codings[narrowed.all[i].column]
        start_mixed_column(scan, own.column)
        for code in range(coding.n_bins - 1):
            if own.is_wanted[code] and upper_bounds[coding.first_bin + code] >= scan.lower_bound:
                first, n = own.partings[code].first_part, <intp>own.partings[code].last_part + 1
                bound_bins(scan, narrowed.parts + first * node.width, n, NULL, bounds)
                for part in range(1, n):
                    bounds[0] = max(bounds[0], bounds[part])
                upper_bounds[coding.first_bin + code] = bounds[0]
            add(scan.start, bins_of(node, own.column) + code * node.width, node.width)
