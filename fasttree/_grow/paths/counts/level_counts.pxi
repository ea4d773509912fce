# C4.5's multiway splits, straight from whole counts of each level and class.
#
# It scores every column at every node, and most nodes are small. So a row is compared with each
# level in many columns at once, and no column is taken up by the scan.

cdef enum:
    LANES = 32  # columns


ctypedef fused Code:
    uint8_t
    uint16_t


cdef void count_block(const Node* node, Code* first, intp n_codes, intp start, uint8_t* out) noexcept nogil:
    """Of the columns that follow `first` in the table's rows. `out` is (classes, codes, lanes)."""
    cdef Rows rows = node.rows
    cdef intp step = node.plan.table.row_size // sizeof(Code), lane
    cdef uint8_t codes[LANES]
    for row in range(start, min(start + BYTE_ROWS, rows.n)):
        of_code = out + <intp>rows.targets[row] * n_codes * LANES
        for lane in range(LANES):  # a plain copy would go in two halves, and stall the next load
            codes[lane] = <uint8_t>(first[rows.ids[row] * step + lane] + 1)
        for _ in range(n_codes):
            for lane in range(LANES):
                codes[lane] -= 1
                of_code[lane] += codes[lane] == 0
            of_code += LANES


cdef inline const uint32_t* count_levels(const Scan* scan, Codes first, intp n_codes) except NULL nogil:
    cdef const Node* node = scan.node
    cdef intp n = (node.width - CLASSES) * n_codes * LANES, first_row = 0
    cdef uint32_t* totals = <uint32_t*>aligned(reserve(&scan.scratch.level_counts, 5 * n + CACHE_LINE))
    cdef uint8_t* counts = <uint8_t*>(totals + n)
    while first_row < node.rows.n:
        memset(counts, 0, n)
        if first.size == 1:
            count_block(node, <uint8_t*>first.first, n_codes, first_row, counts)
        else:
            count_block(node, <uint16_t*>first.first, n_codes, first_row, counts)
        for i in range(n):
            totals[i] = counts[i] + (totals[i] if first_row else 0)
        first_row += BYTE_ROWS
    return totals


cdef inline bint score_level_counts(
    Scan* scan, intp column, const uint32_t* counts, intp n_classes, intp n_codes
) except -1 nogil:
    """False means that the column has no split, in this node or below."""
    node, n_log_n = scan.node, scan.plan.n_log_n
    cdef intp n_levels = node.plan.n_levels[column], n = 0, known = 0
    cdef ScoredLevel* levels = add_levels(scan, n_levels)
    cdef double gain = 0
    for level in range(n_levels):
        weight, terms = 0, 0
        for label in range(n_classes):
            weight += counts[(label * n_codes + level) * LANES]
            terms += n_log_n[counts[(label * n_codes + level) * LANES]]
        gain += terms - n_log_n[weight]
        levels[n].level, levels[n].weight = Level(<int32_t>level, <int32_t>n), weight
        n, known = n + (weight > 0), known + weight
    if n < 2:
        return False
    terms = 0
    for label in range(n_classes):
        weight = <intp>node.stats[CLASSES + label] - counts[(label * n_codes + n_levels) * LANES]
        terms += n_log_n[weight]
    gain -= terms - n_log_n[known]

    cdef Candidate* candidate = new_candidate(scan)
    candidate.gain, candidate.tolerance, candidate.penalty = gain, scan.tolerance, 0
    candidate.column, candidate.shape, candidate.missing_side = column, MULTIWAY, MISSING
    candidate.first_level, candidate.n_levels = scan.best.first_level, n
    candidate.known_weight, candidate.bin, candidate.rows_below, candidate.allowed = known, -1, 0, True
    rate_candidate(scan, candidate)
    return True


cdef intp search_lanes(Scan* scan, int32_t* columns, intp n) except -1 nogil:
    """Search the first column, and the next ones that fit in its lanes. Return how many were passed."""
    node, codings = scan.node, scan.plan.table.codings
    cdef Codes first = codings[columns[0]].by_row
    cdef intp n_classes = node.width - CLASSES, n_codes = 0, lane
    for i in range(n):
        if is_counted(node, columns[i]):
            if <size_t>(codings[columns[i]].by_row.first - first.first) >= <size_t>(LANES * first.size):
                n = i
                break
            n_codes = max(n_codes, codings[columns[i]].n_bins)
    cdef const uint32_t* counts = count_levels(scan, first, n_codes)
    for i in range(n):
        if is_counted(node, columns[i]):
            lane = (codings[columns[i]].by_row.first - first.first) >> (first.size - 1)
            if not score_level_counts(scan, columns[i], counts + lane, n_classes, n_codes):
                columns[i] = -1
    scan.space.paths |= COUNTS
    check_interrupts(scan.space, n_codes * (node.rows.n + n_classes * LANES))
    return n


cdef inline int search_level_counts(Scan* scan, int32_t* columns, intp n) except -1 nogil:
    """Search those of some columns that can be counted, and put -1 for the ones that have no split."""
    cdef intp i = 0
    while i < n:
        i += search_lanes(scan, columns + i, n - i) if is_counted(scan.node, columns[i]) else 1
