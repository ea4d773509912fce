# An open node. It owns a copy of all that it needs, so any thread can take it, in any order.

# A row's place in a sorted list: a key, which orders the values, above the row's number in its node.
ctypedef uint64_t Entry

ctypedef uint64_t RowSet  # a bit for each of a few rows

ctypedef uint64_t Word  # of packed sums

cdef uint32_t MISSING_KEY = 0xFFFFFFFFU


cdef struct Rows:
    Py_ssize_t n
    int32_t* ids  # each row's number in the table
    double* targets  # (rows, outputs); a class is its position in the node's `classes`
    double* weights  # NULL if all are 1
    double* shares  # NULL unless a missing value has divided a row


cdef struct Segment:  # one column's sorted list
    const Entry* entries
    int32_t column
    int32_t length
    bint has_ties


cdef struct SortedLists:
    Segment* segments  # of the unranked columns that still vary, in order; NULL if the node keeps no lists
    Entry* entries  # end to end, in the same block
    Py_ssize_t n_segments, n_entries


cdef struct Parting:  # how one bin is narrowed
    double low, scale
    double last  # the number of its parts, less one
    Py_ssize_t first_part


cdef struct Histogram:
    bint is_wanted  # once a node goes without, all below it do
    double* bins  # (bins, width), or NULL; only those of the node's `columns` mean anything
    void* block
    double weight, cost  # of the node that summed it: the scale of its rounding errors
    Parting* partings  # one for each bin, or NULL
    double* parts  # (parts, width), in the same block
    Py_ssize_t n_parts  # that it has room for


cdef struct Packing:  # how the statistics of some rows lie in words; `targets/packing.pxi` explains
    Py_ssize_t n_words
    int class_bits  # of each class's field, or 0 if the first word is a weight and a sum
    int shift  # the bits of the first field
    bint is_exact
    double unit, quantum  # of a weight, and of a sum
    double lightest, widest  # of the rows' weights, and of their targets' distances from the centre
    double least_sum  # in quanta, of a side that has a positive target; negative if that is too fine to tell
    double size  # about the sum of those distances
    Word* total
    double* centre  # of each output
    const Word* values  # (words, rows); NULL until the rows are packed
    const Word* own_values  # where each row adds to only one of several words: what it adds, and to which
    const uint8_t* own_words


cdef struct ChosenSplit:  # what partitioning needs, beside the test in the node's record
    double gain
    Py_ssize_t bin  # the one that holds the threshold, where the search knows it; or -1
    Py_ssize_t rows_below  # the known rows on the left of a cut
    int missing_side
    double* left  # the statistics that were scored on the left of a two-way split
    Py_ssize_t next_branch  # the first child that is yet to be made


cdef struct Node:
    const Plan* plan
    Record* record
    Py_ssize_t depth
    uint64_t seed
    double lowest, highest  # the values that monotonic constraints allow
    int32_t* columns  # those to search: the drawn ones, or else the dense ones that may still vary
    Py_ssize_t n_columns
    uint64_t constant_columns  # those of the first 64 that are known to have no split, so need not be drawn

    bint is_plain  # whether it takes the plain path, as its weights are too uneven for the others

    Py_ssize_t width  # of one set of statistics
    double* stats
    const double* squares  # what `sum_squares` would find, for a node whose rows are elsewhere; or NULL
    double* centre  # subtracted from each output before it is summed
    int32_t* classes

    Rows rows
    SortedLists lists
    Histogram histogram
    Word* packed_sums  # or NULL
    Packing packing  # of those: that of the node that summed them, with its arrays in their block
    ChosenSplit split


cdef inline Entry make_entry(uint64_t key, Py_ssize_t row) noexcept nogil:
    return key << 32 | <uint32_t>row


cdef inline uint32_t key_of(Entry entry) noexcept nogil:
    return <uint32_t>(entry >> 32)


cdef inline Py_ssize_t row_of(Entry entry) noexcept nogil:
    return <uint32_t>entry


cdef inline RowSet first_rows(Py_ssize_t n) noexcept nogil:
    return ~0ULL >> 64 - n


cdef inline uint64_t column_bit(Py_ssize_t column) noexcept nogil:
    return <uint64_t>(column < 64) << (column & 63)


cdef inline double weight_of(const Node* node, Py_ssize_t row) noexcept nogil:
    return node.rows.weights[row] if node.rows.weights != NULL else 1.0


cdef inline bint has_whole_weights(const Node* node) noexcept nogil:
    return node.rows.weights == NULL or node.plan.has_whole_weights and node.rows.shares == NULL


cdef inline double value_of(const Node* node, Py_ssize_t column, Py_ssize_t row) noexcept nogil:
    return read(&node.plan.table, column, node.rows.ids[row])


cdef inline Node* new_node(
    const Plan* plan, Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t width, bint weighted, bint divided
) except NULL nogil:
    """A node in one block, with room for one row more: a branch-free partition writes past the end."""
    cdef Py_ssize_t room = n_rows + 1
    cdef Py_ssize_t n_doubles = 2 * width + plan.n_outputs + room * (plan.n_outputs + weighted + divided)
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
    node.lists.segments, node.histogram.bins, node.histogram.partings = NULL, NULL, NULL
    node.constant_columns, node.is_plain = 0, False
    node.packed_sums, node.split.left = NULL, node.centre + plan.n_outputs
    node.histogram.is_wanted, node.split.next_branch = False, 0
    return node


cdef inline void drop_parts(Node* node) noexcept nogil:
    free(node.histogram.partings)
    node.histogram.partings = NULL


cdef inline void drop_histogram(Node* node) noexcept nogil:
    if node.histogram.bins != NULL:
        drop_parts(node)
        free(node.histogram.block)
        node.histogram.bins = NULL


cdef inline void drop_packed_sums(Node* node) noexcept nogil:
    if node.packed_sums != NULL:
        free(node.packed_sums)
        node.packed_sums = NULL


cdef inline void drop_lists(Node* node) noexcept nogil:
    if node.lists.segments != NULL:
        free(node.lists.segments)
        node.lists.segments = NULL


cdef inline void free_node(Node* node) noexcept nogil:
    if node != NULL:
        drop_histogram(node)
        drop_packed_sums(node)
        drop_lists(node)
        free(node)
