# A node's histogram: the label statistics of each bin of its coded columns.

cdef enum:
    TILE_COLUMNS = 4
    TILE_ROWS = 4096


cdef inline double* bins_of(const Node* node, intp column) noexcept nogil:
    return node.histogram.bins + node.plan.table.codings[column].first_bin * node.width


cdef struct TileRow:
    int32_t place  # of its codes, in the table or among the copies
    uint32_t first_counter  # of its class


cdef struct Tile:  # a few columns of a run of rows: its bins fit the fastest cache, and its codes the next
    intp first_row, end_row
    intp step
    TileRow* rows
    uint8_t* copies  # of the rows' codes, or NULL
    const uint8_t* codes[TILE_COLUMNS]
    intp first_bin[TILE_COLUMNS]


cdef inline void start_tile(const Node* node, Tile* tile, intp step, bint counts) noexcept nogil:
    """Scattered rows are copied together, in a loop tight enough for many cache misses to overlap."""
    cdef const Table* table = &node.plan.table
    cdef const int32_t* ids = node.rows.ids + tile.first_row
    cdef const double* targets = node.rows.targets + tile.first_row
    cdef TileRow* rows = tile.rows
    cdef uint8_t* copies = tile.copies
    cdef const uint8_t* codes = table.codes_by_row
    cdef intp n = tile.end_row - tile.first_row, n_bins = table.n_bins, last = max(step - 16, 0)
    tile.step = step
    for row in range(n):
        rows[row].place = <int32_t>row if copies != NULL else ids[row]
        rows[row].first_counter = <uint32_t>(<int32_t>targets[row] * n_bins) if counts else 0
    for row in range(n if copies != NULL else 0):  # in pieces of 16 bytes, of which the last may overlap
        memcpy(copies + row * step, codes + ids[row] * step, 16)
        memcpy(copies + row * step + last, codes + ids[row] * step + last, 16)
    for row in range(n if copies != NULL and step > 32 else 0):
        memcpy(copies + row * step + 16, codes + ids[row] * step + 16, 16)
        memcpy(copies + row * step + last - 16, codes + ids[row] * step + last - 16, 16)


cdef inline void sum_tile(
    const Node* node, const Tile* tile, intp n_columns, intp size, bint is_contiguous,
    uint32_t* counters, const double* terms,
) noexcept nogil:
    """Unweighted classes are counted in integers. Other rows come as `terms` if those are narrow enough."""
    cdef intp width = node.width, n = tile.end_row - tile.first_row, step = tile.step
    cdef intp first_bin[TILE_COLUMNS]
    cdef const uint8_t* codes[TILE_COLUMNS]
    cdef const TileRow* rows = tile.rows
    cdef double* bins = node.histogram.bins
    cdef double own_terms[4]
    for i in range(n_columns):
        first_bin[i] = tile.first_bin[i]
        codes[i] = tile.codes[0] + rows[0].place * step + i if is_contiguous else tile.codes[i]
    if counters != NULL:
        for row in range(n):
            place = (row if is_contiguous else rows[row].place) * step
            of_class = counters + rows[row].first_counter
            for i in range(n_columns):
                of_class[first_bin[i] + code_at(codes[i] + place, size)] += 1
    elif terms != NULL:
        for row in range(n):
            place = (row if is_contiguous else rows[row].place) * step
            copy(own_terms, terms + 4 * row, 4)
            for i in range(n_columns):
                add(bins + 4 * first_bin[i] + 4 * code_at(codes[i] + place, size), own_terms, 4)
    else:
        for row in range(n):
            place = (row if is_contiguous else rows[row].place) * step
            for i in range(n_columns):
                code = first_bin[i] + code_at(codes[i] + place, size)
                add_row(node, bins + width * code, tile.first_row + row, NULL)


cdef inline bint is_contiguous_tile(const Tile* tile, const Node* node) noexcept nogil:
    """Whether its rows follow each other in memory, and its codes within a row."""
    return (tile.copies != NULL or node.rows.n == node.plan.table.n_rows) and (
        tile.codes[1] == tile.codes[0] + 1 and tile.codes[2] == tile.codes[0] + 2
        and tile.codes[3] == tile.codes[0] + 3
    )


cdef void sum_columns(
    const Node* node, Tile* tile, intp n_columns, intp size, uint32_t* counters,
    const double* terms,
) noexcept nogil:
    if n_columns < TILE_COLUMNS:
        sum_tile(node, tile, n_columns, size, False, counters, terms)
    elif size == 2:  # constants, for the compiler to fold
        sum_tile(node, tile, TILE_COLUMNS, 2, False, counters, terms)
    elif is_contiguous_tile(tile, node):
        sum_tile(node, tile, TILE_COLUMNS, 1, True, counters, terms)
    else:
        sum_tile(node, tile, TILE_COLUMNS, 1, False, counters, terms)


cdef int sum_tiles(
    Workspace* space, const Node* node, Tile* tile, const int32_t* columns, intp n_columns,
    intp size, uint32_t* counters, const double* terms,
) except -1 nogil:
    """Sum a run of rows in those of some columns whose codes have one size."""
    cdef const Table* table = &node.plan.table
    cdef intp n = 0
    cdef bint is_started = False
    for i in range(n_columns):
        coding = &table.codings[columns[i]]
        if coding.first_bin >= 0 and coding.by_row.size == size:
            if not is_started:
                start_tile(node, tile, coding.by_row.step, counters != NULL)
            tile.codes[n], tile.first_bin[n], is_started = coding.by_row.first, coding.first_bin, True
            if tile.copies != NULL:
                tile.codes[n] = tile.copies + (coding.by_row.first - table.codes_by_row)
            n += 1
        if n == TILE_COLUMNS or n and i == n_columns - 1:
            sum_columns(node, tile, n, size, counters, terms)
            check_interrupts(space, n * (tile.end_row - tile.first_row) * node.plan.n_outputs)
            n = 0


cdef void copy_counts(const Node* node, const Coding* coding, const uint32_t* counters) noexcept nogil:
    cdef intp n_classes = node.width - CLASSES, n_bins = node.plan.table.n_bins
    cdef double* stats = node.histogram.bins + coding.first_bin * node.width
    cdef uint32_t n_rows
    for i in range(coding.first_bin, coding.first_bin + coding.n_bins):
        n_rows = 0
        for label in range(n_classes):
            stats[CLASSES + label] = <int32_t>counters[label * n_bins + i]
            n_rows += counters[label * n_bins + i]
        stats[ROWS] = stats[WEIGHT] = <int32_t>n_rows
        stats += CLASSES + n_classes


cdef int fill_histogram(Workspace* space, const void* details, intp first, intp end) except -1 nogil:
    """Sum the bins of some of the node's `columns`."""
    cdef const Node* node = <const Node*>details
    cdef const Table* table = &node.plan.table
    cdef uint32_t* counters = NULL
    cdef double* terms = NULL
    cdef Tile tile
    if counts_rows(node) and table.n_bins * node.width <= INT32_MAX:
        counters = <uint32_t*>reserve(
            &space.scratch.histogram.counters, table.n_bins * (node.width - CLASSES) * 4
        )
    elif is_scalar(node):
        terms = <double*>aligned(
            reserve(&space.scratch.histogram.tile_terms, 4 * TILE_ROWS * sizeof(double) + CACHE_LINE)
        )
    for i in range(first, end):
        coding = &table.codings[node.columns[i]]
        if coding.first_bin >= 0 and counters == NULL:
            clear(bins_of(node, node.columns[i]), coding.n_bins * node.width)
        for n in range(node.width - CLASSES if coding.first_bin >= 0 and counters != NULL else 0):
            memset(counters + n * table.n_bins + coding.first_bin, 0, coding.n_bins * sizeof(uint32_t))

    tile.rows = <TileRow*>reserve(&space.scratch.histogram.tile_rows, TILE_ROWS * sizeof(TileRow))
    tile.end_row, tile.step, tile.copies = 0, 0, NULL
    if 0 < table.row_size <= CACHE_LINE and node.rows.n < table.n_rows:
        tile.copies = <uint8_t*>reserve(&space.scratch.histogram.tile_codes, (TILE_ROWS + 1) * CACHE_LINE)
    while tile.end_row < node.rows.n:
        tile.first_row, tile.end_row = tile.end_row, min(tile.end_row + TILE_ROWS, node.rows.n)
        if terms != NULL:
            spell_out_rows(node, tile.first_row, tile.end_row, terms)
        for size in range(1, 3):
            sum_tiles(space, node, &tile, node.columns + first, end - first, size, counters, terms)

    for i in range(first, end if counters != NULL else first):
        if table.codings[node.columns[i]].first_bin >= 0:
            copy_counts(node, &table.codings[node.columns[i]], counters)


cdef int make_histogram(Workspace* space, Node* node) except -1 nogil:
    cdef Histogram* histogram = &node.histogram
    histogram.block = allocate(node.plan.table.n_bins * node.width * sizeof(double) + CACHE_LINE)
    histogram.bins = <double*>aligned(histogram.block)
    histogram.weight, histogram.cost = node.record.weight, node_cost(node)
    cdef bint shares = is_shared(space, node, node.n_columns * node.rows.n)
    return run_task(space, shares, fill_histogram, node, sizeof(Node), node.n_columns)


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
    cdef intp column
    make_histogram(space, smaller)
    smaller.histogram.weight, smaller.histogram.cost = larger.histogram.weight, larger.histogram.cost
    for i in range(larger.n_columns):
        column = larger.columns[i]
        if is_in_histogram(larger, column):
            combine(
                bins_of(larger, column), bins_of(larger, column), -1, bins_of(smaller, column),
                larger.plan.table.codings[column].n_bins * larger.width,
            )
