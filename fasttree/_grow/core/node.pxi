# An open node. It owns a copy of all that it needs, so any thread can take it, in any order.

cdef struct ChosenSplit:  # what partitioning needs, beside the test in the node's record
    double gain
    intp bin  # the one that holds the threshold, where the search knows it; or -1
    intp rows_below  # the known rows on the left of a cut
    int missing_side
    double* left  # the statistics that were scored on the left of a two-way split
    intp next_branch  # the first child that is yet to be made


cdef struct Node:
    const Plan* plan
    Record* record
    intp depth
    uint64_t seed
    double lowest, highest  # the values that monotonic constraints allow
    int32_t* columns  # those to search: the drawn ones, or else the dense ones that may still vary
    intp n_columns
    uint64_t constant_columns  # those of the first 64 that are known to have no split, so need not be drawn

    bint is_plain  # whether it takes the plain path, as its weights are too uneven for the others

    intp width  # of one set of statistics
    double* stats
    const double* squares  # what `sum_squares` would find, for a node whose rows are elsewhere; or NULL
    double* centre  # subtracted from each output before it is summed
    int32_t* classes

    Rows rows
    SortedLists lists
    Histogram histogram
    Refinements refinements
    Word* packed_sums  # or NULL
    Packing packing  # of those: that of the node that summed them, with its arrays in their block
    ChosenSplit split


cdef inline uint64_t column_bit(intp column) noexcept nogil:
    return <uint64_t>(column < 64) << (column & 63)


cdef inline double weight_of(const Node* node, intp row) noexcept nogil:
    return node.rows.weights[row] if node.rows.weights != NULL else 1.0


cdef inline bint has_whole_weights(const Node* node) noexcept nogil:
    return node.rows.weights == NULL or node.plan.has_whole_weights and node.rows.shares == NULL


cdef inline bint has_exact_sums(const Node* node) noexcept nogil:
    return node.plan.n_classes and has_whole_weights(node)


cdef inline double value_of(const Node* node, intp column, intp row) noexcept nogil:
    return read(&node.plan.table, column, node.rows.ids[row])


cdef inline Node* new_node(
    const Plan* plan, intp n_rows, intp n_columns, intp width, bint weighted, bint divided
) except NULL nogil:
    """A node in one block, with room for one row more: a branch-free partition writes past the end."""
    cdef intp room = n_rows + 1
    cdef intp n_doubles = 2 * width + plan.n_outputs + room * (plan.n_outputs + weighted + divided)
    cdef Node* node = <Node*>allocate(sizeof(Node) + 8 * n_doubles + 4 * (width + room + n_columns))
    node.plan, node.rows.n, node.n_columns, node.width = plan, n_rows, n_columns, width
    node.stats, node.squares = <double*>(node + 1), NULL
    node.centre = node.stats + width
    node.rows.targets = node.centre + plan.n_outputs + width
    node.rows.weights = node.rows.targets + room * plan.n_outputs if weighted else NULL
    node.rows.shares = node.rows.weights + room if divided else NULL
    node.classes = <int32_t*>(node.stats + n_doubles)
    node.rows.ids = node.classes + width
    node.columns = node.rows.ids + room
    node.lists.segments, node.histogram.bins, node.histogram.narrowed = NULL, NULL, NULL
    node.constant_columns, node.is_plain, node.histogram.is_wanted = 0, False, False
    node.packed_sums, node.split.left, node.split.next_branch = NULL, node.centre + plan.n_outputs, 0
    return node


cdef inline void drop_parts(Node* node) noexcept nogil:
    free(node.histogram.narrowed)
    node.histogram.narrowed = NULL


cdef inline void drop_histogram(Node* node) noexcept nogil:
    if node.histogram.bins != NULL:
        drop_parts(node)
        free(node.histogram.block)
        node.histogram.bins = NULL


cdef inline void drop_packed_sums(Node* node) noexcept nogil:
    free(node.packed_sums)
    node.packed_sums = NULL


cdef inline void drop_lists(Node* node) noexcept nogil:
    free(node.lists.segments)
    node.lists.segments = NULL


cdef inline void free_node(Node* node) noexcept nogil:
    if node != NULL:
        drop_histogram(node)
        drop_packed_sums(node)
        drop_lists(node)
        free(node)
