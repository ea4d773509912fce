# A node's histogram: the label statistics of each bin of its coded columns.

cdef enum:
    TILE_COLUMNS = 4
    TILE_ROWS = 4096
    FEWEST_ROWS_TO_DRIFT = 256  # a plain sum of fewer is well within the tolerance


cdef inline double* bins_of(const Node* node, intp column) noexcept nogil:
    return node.histogram.bins + node.plan.table.codings[column].first_bin * node.width


cdef struct Tile:  # a run of rows, whose codes fit a fast cache while a few columns at a time are summed
    double terms[4 * TILE_ROWS]  # each row's statistics, if the target is a scalar and is not counted
    intp first_row, n_rows
    uint32_t* counters  # (classes, bins), where unweighted classes are counted in integers; or NULL
    bint is_copied  # whether its codes are read from `copies`, and not from the table
    uint32_t first_counters[TILE_ROWS]  # of each row's class
    uint8_t copies[TILE_ROWS * CACHE_LINE]


cdef inline void start_tile(const Node* node, Tile* tile, intp step) noexcept nogil:
    """Scattered rows are copied together, in a loop tight enough for many cache misses to overlap."""
    table, codes = &node.plan.table, node.plan.table.codes_by_row
    ids, targets = node.rows.ids + tile.first_row, node.rows.targets + tile.first_row
    cdef bint is_copied = 0 < table.row_size <= CACHE_LINE and node.rows.n < table.n_rows
    cdef intp n = tile.n_rows, n_bins = table.n_bins
    tile.is_copied = is_copied
    for piece in range((step + 15) // 16 if is_copied else 0):  # a fixed size needs no call
        start = min(16 * piece, max(step - 16, 0))
        for row in range(n):
            memcpy(&tile.copies[row * step + start], codes + ids[row] * step + start, 16)
    for row in range(n if tile.counters != NULL else 0):
        tile.first_counters[row] = <uint32_t>(<int32_t>targets[row] * n_bins)
    for row in range(n if tile.counters == NULL and is_scalar(node) else 0):
        spell_out_row(node, tile.first_row + row, &tile.terms[4 * row])


cdef inline void sum_tile(
    const Node* node, const Tile* tile, const Coding** codings, intp n_columns, intp size, bint is_copied
) noexcept nogil:
    cdef const uint8_t* codes[TILE_COLUMNS]
    cdef double* bins[TILE_COLUMNS]
    cdef uint32_t* counters[TILE_COLUMNS]
    cdef double terms[4]
    cdef const int32_t* ids = node.rows.ids + tile.first_row
    cdef intp n = tile.n_rows, width = node.width, step = codings[0].by_row.step
    for i in range(n_columns):
        codes[i], bins[i] = codings[i].by_row.first, node.histogram.bins + codings[i].first_bin * width
        if is_copied:
            codes[i] = &tile.copies[codes[i] - node.plan.table.codes_by_row]
    if tile.counters != NULL:
        for i in range(n_columns):
            counters[i] = tile.counters + codings[i].first_bin
        for row in range(n):
            offset, first_counter = (row if is_copied else ids[row]) * step, tile.first_counters[row]
            for i in range(n_columns):
                counters[i][first_counter + code_at(codes[i] + offset, size)] += 1
    elif is_scalar(node):
        for row in range(n):
            offset = (row if is_copied else ids[row]) * step
            copy(terms, &tile.terms[4 * row], 4)
            for i in range(n_columns):
                add(bins[i] + 4 * code_at(codes[i] + offset, size), terms, 4)
    else:
        for row in range(tile.first_row, tile.first_row + tile.n_rows):
            offset = (row - tile.first_row if is_copied else node.rows.ids[row]) * step
            for i in range(n_columns):
                add_row(node, bins[i] + width * code_at(codes[i] + offset, size), row, NULL)


cdef void copy_counts(const Node* node, const Coding* coding, const uint32_t* counters) noexcept nogil:
    cdef intp n_classes = node.width - CLASSES, n_bins = node.plan.table.n_bins
    cdef uint32_t n_rows
    for i in range(coding.first_bin, coding.first_bin + coding.n_bins):
        stats, n_rows = node.histogram.bins + i * (CLASSES + n_classes), 0
        for label in range(n_classes):
            stats[CLASSES + label] = <int32_t>counters[label * n_bins + i]
            n_rows += counters[label * n_bins + i]
        stats[ROWS] = stats[WEIGHT] = <int32_t>n_rows


cdef int sum_columns(Workspace* space, const Node* node, const Coding** codings, intp n) except -1 nogil:
    """Their codes have one size."""
    cdef Tile* tile = <Tile*>aligned(reserve(&space.scratch.tile, sizeof(Tile) + CACHE_LINE))
    cdef intp n_bins = node.plan.table.n_bins, n_classes = node.width - CLASSES, size = codings[0].by_row.size
    tile.counters = NULL
    if counts_rows(node) and n_bins * node.width <= INT32_MAX:
        tile.counters = <uint32_t*>reserve(&space.scratch.counters, 4 * n_classes * n_bins)
    for coding in codings[:n]:
        if tile.counters == NULL:
            clear(node.histogram.bins + coding.first_bin * node.width, coding.n_bins * node.width)
        for label in range(n_classes if tile.counters != NULL else 0):
            memset(tile.counters + label * n_bins + coding.first_bin, 0, 4 * coding.n_bins)
    for i in range((node.rows.n + TILE_ROWS - 1) // TILE_ROWS):
        tile.first_row, tile.n_rows = i * TILE_ROWS, min(node.rows.n - i * TILE_ROWS, TILE_ROWS)
        start_tile(node, tile, codings[0].by_row.step)
        for group in range((n + TILE_COLUMNS - 1) // TILE_COLUMNS):
            first = group * TILE_COLUMNS
            if first + TILE_COLUMNS > n or size == 2:
                sum_tile(node, tile, codings + first, min(n - first, TILE_COLUMNS), size, tile.is_copied)
            elif tile.is_copied:  # constants, for the compiler to fold
                sum_tile(node, tile, codings + first, TILE_COLUMNS, 1, True)
            else:
                sum_tile(node, tile, codings + first, TILE_COLUMNS, 1, False)
            check_interrupts(space, TILE_COLUMNS * tile.n_rows * node.plan.n_outputs)
    for i in range(n if tile.counters != NULL else 0):
        copy_counts(node, codings[i], tile.counters)


cdef int fill_histogram(Workspace* space, const Node* node, intp first, intp end) except -1 nogil:
    """Sum the bins of some of the node's `columns`."""
    cdef const Coding** alike = <const Coding**>reserve(&space.scratch.codings, end * sizeof(void*))
    cdef intp n
    for size in range(1, 3):
        n = 0
        for i in range(first, end):
            alike[n] = &node.plan.table.codings[node.columns[i]]
            n += alike[n].first_bin >= 0 and alike[n].by_row.size == size
        if n:
            sum_columns(space, node, alike, n)


cdef int make_histogram(Workspace* space, Node* node) except -1 nogil:
    cdef Histogram* histogram = &node.histogram
    histogram.block = allocate(node.plan.table.n_bins * node.width * sizeof(double) + CACHE_LINE)
    histogram.bins = <double*>aligned(histogram.block)
    histogram.weight, histogram.cost = node.record.weight, node_cost(node)
    run_task(space, fill_histogram, node, node.n_columns, node.n_columns * node.rows.n)


cdef inline void settle_bins(Scan* scan, double* bins, intp n) noexcept nogil:
    """Give the heaviest bin what rounding took from all. Or else a light right side would get it."""
    cdef intp width = scan.width, heaviest = 0
    if scan.node.rows.n >= FEWEST_ROWS_TO_DRIFT and not has_exact_sums(scan.node):
        for i in range(n):
            heaviest = i if bins[i * width + WEIGHT] > bins[heaviest * width + WEIGHT] else heaviest
        clear(scan.lost, width)
        add_bins(scan.lost, bins, n, width)
        combine(scan.lost, scan.whole, -1, scan.lost, width)
        add(bins + heaviest * width, scan.lost, width)


cdef inline bint can_subtract(const Node* node) noexcept nogil:
    """Subtraction leaves a rounding error in a bin, which would swamp a far lighter row."""
    if not node.plan.criterion.subtracts or draws_columns(node.plan):
        return False
    cdef double lightest = 1e-14 * node.histogram.weight
    cdef intp n_lighter = 0
    for row in range(0 if has_whole_weights(node) else node.rows.n):
        n_lighter += node.rows.weights[row] < lightest
    return not n_lighter


cdef int split_histogram(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    """Sum the smaller child, and take it from the parent's histogram, which the larger child holds."""
    make_histogram(space, smaller)
    smaller.histogram.weight, smaller.histogram.cost = larger.histogram.weight, larger.histogram.cost
    for column in larger.columns[:larger.n_columns]:
        if is_in_histogram(larger, column):
            bins, n_slots = bins_of(larger, column), larger.plan.table.codings[column].n_bins * larger.width
            combine(bins, bins, -1, bins_of(smaller, column), n_slots)
