# A node's histogram: the label statistics of each bin of each column.

cdef enum:
    COUNTER_ROWS = 65535  # what a 16-bit counter holds


cdef inline bint suits_bins(const Node* node, Py_ssize_t n_rows, Py_ssize_t depth) noexcept nogil:
    """Whether a node like this one, of that size, has enough rows a bin for a histogram to beat sorting."""
    cdef const Plan* plan = node.plan
    if depth >= plan.max_depth or plan.strategy != AUTO:
        return depth < plan.max_depth
    cdef double rows_a_slot = 0.15
    if plan.has_mixed_bins:  # sorting pays off over the levels that remain
        rows_a_slot = 0.5 * min(plan.max_depth - depth, 5)
    return n_rows * plan.n_columns >= rows_a_slot * plan.n_bins * node.width


cdef inline double* bins_of(const Node* node, Py_ssize_t column) noexcept nogil:
    return node.histogram + node.plan.binnings[column].first_bin * node.width


cdef inline const uint8_t* codes_of(const Node* node, Py_ssize_t row) noexcept nogil:
    return node.codes + row * node.plan.n_columns


cdef int start_histogram(Node* node) except -1 nogil:
    cdef size_t size = node.plan.n_bins * node.width * sizeof(double)
    node.histogram = <double*>memset(allocate(size), 0, size)
    node.histogram_weight, node.histogram_cost = node.record.weight, node_cost(node)
    return 0


cdef int count_classes(
    Workspace* space, Node* node, Py_ssize_t first, Py_ssize_t n, const Py_ssize_t* bins,
    Py_ssize_t first_row, Py_ssize_t end_row,
) except -1 nogil:
    """Unweighted classes are counted in narrow counters, which fit the fastest cache."""
    cdef Py_ssize_t n_classes = node.width - CLASSES, n_bins = bins[n], row, label, i
    cdef uint16_t* counters = <uint16_t*>zeroed(&space.scratch.counters, n_bins * n_classes * sizeof(uint16_t))
    cdef uint16_t* of_class
    cdef const uint8_t* codes
    cdef double* stats = bins_of(node, first)
    for row in range(first_row, end_row):
        codes, of_class = codes_of(node, row) + first, counters + <Py_ssize_t>node.targets[row] * n_bins
        for i in range(n):
            of_class[bins[i] + codes[i]] += 1
    for i in range(n_bins):
        for label in range(n_classes):
            stats[CLASSES + label] += counters[label * n_bins + i]
            stats[ROWS] += counters[label * n_bins + i]
        stats[WEIGHT] = stats[ROWS]
        stats += node.width
    return 0


cdef void sum_rows(
    Node* node, Py_ssize_t first, Py_ssize_t n, const Py_ssize_t* bins, Py_ssize_t first_row, Py_ssize_t end_row
) noexcept nogil:
    cdef double* histogram = bins_of(node, first)
    cdef double own[4]
    cdef const uint8_t* codes
    cdef Py_ssize_t row, i
    for row in range(first_row, end_row):
        codes = codes_of(node, row) + first
        if node.width == 4:
            clear(own, 4)
            add_row(node, own, row)
            for i in range(n):
                add(histogram + 4 * (bins[i] + codes[i]), own, 4)
        else:
            for i in range(n):
                add_row(node, histogram + node.width * (bins[i] + codes[i]), row)


cdef int fill_histogram(Workspace* space, Node* node, Py_ssize_t first, Py_ssize_t end) except -1 nogil:
    """Sum the columns from `first` to `end`. Threads may fill different columns at once."""
    cdef const Plan* plan = node.plan
    cdef Py_ssize_t bins[COLUMN_GROUP + 1]
    cdef Py_ssize_t n, row, end_row, i
    bins[0] = 0
    while first < end:
        n = min(<Py_ssize_t>COLUMN_GROUP, end - first)
        for i in range(n):
            bins[i + 1] = bins[i] + plan.binnings[first + i].n_bins
        end_row = 0
        while end_row < node.n_rows:
            row, end_row = end_row, min(end_row + COUNTER_ROWS, node.n_rows)
            if plan.n_classes and plan.n_outputs == 1 and node.weights == NULL:
                count_classes(space, node, first, n, bins, row, end_row)
            else:
                sum_rows(node, first, n, bins, row, end_row)
            spend(space, n * (end_row - row))
        first += n
    return 0


cdef int split_histogram(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    """Sum the smaller child, and take it from the parent's histogram, which the larger child holds."""
    start_histogram(smaller)
    smaller.histogram_weight, smaller.histogram_cost = larger.histogram_weight, larger.histogram_cost
    fill_histogram(space, smaller, 0, larger.plan.n_columns)
    combine(larger.histogram, larger.histogram, -1, smaller.histogram, larger.plan.n_bins * larger.width)
    return 0
