# Which of the open paths a node takes, and each of its columns. `strategy.py` opens them for a fit.

cdef enum:
    SET_ROWS = 64  # the bits of a row set
    MOST_SET_CLASSES = 16  # for each output
    MOST_PACKED_CLASSES = 32
    MOST_LISTS_FOR_SETS = 100
    MOST_COUNTED_LEVELS = 16
    MOST_COUNTED_ROWS = 1 << 18  # threads can share a larger node's histogram
    BYTE_ROWS = 255  # so many are counted in bytes
    FEW_COUNTS = 64  # a column may have so many, however few the rows
    FEWEST_ROWS_TO_SUBTRACT = 256
    SLOTS_A_ROW = 8  # in a column's bins; with more, a sweep along the rows is cheaper

cdef double UNEVEN_RATIO = 4096  # of weights: beyond it, a difference of sums can miss the tolerance


cdef intp count_subtree_rows(const Plan* plan) noexcept:
    """Row sets gain by the cuts that repeat. Sorted columns have few such, and a list needs fewer steps."""
    if plan.random_cuts or 2 * plan.table.n_unranked <= plan.n_columns or not searches_most(plan):
        return SET_ROWS
    return SET_ROWS // 4 if plan.table.n_unranked <= MOST_LISTS_FOR_SETS or not plan.has_whole_weights else 0


cdef bint is_uneven(const Node* node) noexcept nogil:
    """Whether heavy rows of nearly one target leave the cost to rows that rounding would lose beside them."""
    cdef const Plan* plan = node.plan
    cdef double degree = plan.criterion.degree, limit = UNEVEN_RATIO * node.record.impurity
    if has_whole_weights(node) or plan.choice == RELEASE8 or plan.n_classes and limit > 1:
        return False
    return has_uneven_weights(node) and (plan.n_classes or limit < pow(widest_offset(node), degree))


cdef inline bint has_uneven_weights(const Node* node) noexcept nogil:
    cdef double limit = UNEVEN_RATIO * least_of(node.rows.weights, node.rows.n)
    cdef intp n_heavy = 0
    for row in range(node.rows.n):
        n_heavy += node.rows.weights[row] > limit
    return n_heavy > 0


cdef inline bint suits_small_subtree(const Node* node) noexcept nogil:
    """Whole weights of classes need a bit for each copy of a row."""
    cdef const Plan* plan = node.plan
    if node.rows.n > plan.subtree_rows or node.width - CLASSES > MOST_SET_CLASSES * plan.n_outputs:
        return False
    if not has_whole_weights(node):
        return has_digits_to_pack(node) and not has_uneven_weights(node)
    return node.stats[WEIGHT] <= SET_ROWS if plan.n_classes else has_digits_to_pack(node)


cdef inline bint has_digits_to_pack(const Node* node) noexcept nogil:
    return node_cost(node) > 1e-100 and node.stats[WEIGHT] > 1e-50


cdef inline bint can_pack(const Node* node) noexcept nogil:
    """Rounded sums are not worth packing for the few columns that a small subtree searches in full."""
    plan, is_whole = node.plan, has_whole_weights(node)
    if not plan.paths & PACKED or node.is_plain or node.stats[WEIGHT] >= 1 << WEIGHT_BITS - 1:
        return False
    cdef bint is_worth_rounding = node.rows.n > plan.subtree_rows and (is_whole or plan.missing == LEARNED)
    cdef bint is_narrow = node.width - CLASSES <= MOST_PACKED_CLASSES * plan.n_outputs
    return is_narrow and (has_exact_sums(node) or is_worth_rounding and has_digits_to_pack(node))


cdef inline bint is_fine_enough(const Node* node, const Packing* packing) noexcept nogil:
    """Whether its estimates will rule much out."""
    return packing_error(node, packing, node_cost(node)) <= 0.01 * node_cost(node)


cdef inline bint is_worth_inheriting(const Node* node) noexcept nogil:
    """Whether the sums that a node was left are not far coarser than its own would be."""
    cdef double most = 1024 if node.packing.shift < 31 else 16
    most *= sqrt(node.stats[WEIGHT] * node_cost(node))
    return node.packing.is_exact or node.packing.size <= most and is_fine_enough(node, &node.packing)


cdef inline bint keeps_packed_sums(const Node* node) noexcept nogil:
    if draws_columns(node.plan) or node.histogram.bins != NULL and node.plan.table.has_ranked_bins:
        return False
    return node.rows.n > SET_ROWS and node.depth + 1 < node.plan.max_depth


cdef inline bint scores_from_words(const Node* node, const Packing* packing) noexcept nogil:
    """Packed sums count copies, but the limit on a leaf counts rows."""
    return packing.is_exact and (node.rows.weights == NULL or node.plan.min_rows_leaf == 1)


cdef inline bint can_pack_column(const Node* node, const Packing* packing, intp column) noexcept nogil:
    """A category's levels are ordered by their exact sums, and shrunk by their numbers of rows."""
    cdef const Plan* plan = node.plan
    if plan.table.codings[column].kind != RANKED or is_in_histogram(node, column):
        return False
    cdef bint counts_copies = node.rows.weights != NULL and is_shrunk(plan, column)
    return not plan.n_levels[column] or scores_from_words(node, packing) and not counts_copies


cdef inline bint has_few_codes(const Node* node, intp column, intp n_rows) noexcept nogil:
    """Whether walking past the column's empty codes is cheaper than closing them up."""
    cdef const Plan* plan = node.plan
    cdef bint is_cheap = plan.criterion.is_quadratic and plan.n_classes <= 2 and plan.n_outputs == 1
    return 2 * plan.table.codings[column].n_bins <= (6 if is_cheap else 3) * n_rows


cdef inline bint is_in_histogram(const Node* node, intp column) noexcept nogil:
    return node.histogram.bins != NULL and node.plan.table.codings[column].first_bin >= 0


cdef inline bint suits_histogram(const Node* node, intp n_rows, intp depth) noexcept nogil:
    """Whether a node like this one, of that size, has enough rows a bin."""
    plan, table = node.plan, &node.plan.table
    if not node.histogram.is_wanted or depth >= plan.max_depth or plan.is_forced:
        return node.histogram.is_wanted and depth < plan.max_depth
    cdef double rows_a_slot = 2 if can_pack(node) else 0.3
    if table.has_binned_columns:  # sorting pays off over the depths that remain
        rows_a_slot = 0.5 * min(plan.max_depth - depth, 1 if draws_columns(plan) else 5)
    cdef double n_cells = n_rows * table.n_histogram_columns
    return n_rows >= FEWEST_ROWS_TO_SUBTRACT and n_cells >= rows_a_slot * table.n_bins * node.width


cdef inline bint suits_bins(const Node* node, intp n_bins) noexcept nogil:
    cdef bint has_rows = n_bins * node.width <= SLOTS_A_ROW * node.rows.n
    return node.plan.paths & HISTOGRAM and (has_rows or node.plan.is_forced)


cdef inline bint is_worth_refining(const Node* node) noexcept nogil:
    """Whether sorting the values of open bins costs less than sorting all, for the depths that remain."""
    cdef intp n_cells = node.rows.n * min(node.n_columns, node.plan.table.n_unranked)
    cdef double share = 0.15 + 0.85 / min(node.plan.max_depth - node.depth, 10 if keeps_lists(node) else 1)
    return node.plan.is_forced or node.refinements.n_values <= share * n_cells


cdef inline bint is_worth_narrowing(const Node* node) noexcept nogil:
    cdef bint has_full_bins = node.rows.n >= 32 * MAX_BINS * node.width  # 32 rows for each slot of a bin
    return node.plan.is_forced or node.refinements.n_values >= 4000 and has_full_bins


cdef inline bint narrows_for_child(const Node* node) noexcept nogil:
    """Where most bins are open, they will be in the larger child too. Then it keeps the parts of all."""
    cdef intp n_cells = node.rows.n * min(node.n_columns, node.plan.table.n_unranked)
    return 4 * node.refinements.n_values > n_cells and not draws_columns(node.plan)


cdef inline Codes codes_to_refine(const Node* node, intp column) noexcept nogil:
    """By row, where the columns with open bins touch far fewer cache lines that way."""
    n_lines = node.refinements.n * min(node.rows.n, node.plan.table.n_rows // CACHE_LINE)
    cdef const Coding* coding = &node.plan.table.codings[column]
    return coding.by_row if n_lines > 2 * node.rows.n else coding.by_column


cdef inline bint keeps_lists(const Node* node) noexcept nogil:
    """Not where it is cheaper to put each drawn column in order afresh. A small subtree needs no order."""
    cdef const Plan* plan = node.plan
    if plan.table.views == NULL:  # a drawn column costs its entries in all the table's rows
        return 4 * plan.max_features >= plan.n_columns or plan.missing == SURROGATE or (
            2.0 * node.rows.n * plan.n_columns < <double>plan.table.n_rows * plan.max_features
        )
    return plan.table.n_unranked and node.rows.n > max(plan.subtree_rows, 2) and searches_most(plan)


cdef inline bint takes_lists(const Node* node) noexcept nogil:
    """From its parent. They spare the top of a small subtree the reading of its values."""
    return keeps_lists(node) or node.rows.n <= node.plan.subtree_rows and not draws_columns(node.plan)


cdef inline bint has_few_entries(const Node* node) noexcept nogil:
    """Whether marking a sparse node's columns is cheaper than looking for its rows in each drawn one."""
    cdef const Table* table = &node.plan.table
    return <double>node.rows.n * table.sparse.row_start[table.n_rows] < 32.0 * node.n_columns * table.n_rows


cdef inline bint suits_prefilter(const Node* node) noexcept nogil:
    cdef const Plan* plan = node.plan
    return (
        plan.criterion.is_quadratic and is_scalar(node) and has_whole_weights(node) and plan.monotonic == NULL
        and node.stats[WEIGHT] <= 8 * node.rows.n and plan.table.views != NULL
        and not (draws_columns(plan) or plan.random_cuts or node.is_plain)
    )


cdef inline bint can_count_levels(const Node* node) noexcept nogil:
    if not node.plan.paths & COUNTS or node.plan.n_log_n == NULL or node.plan.table.codes_by_row == NULL:
        return False
    return counts_rows(node) and node.rows.n <= MOST_COUNTED_ROWS and node.histogram.bins == NULL


cdef inline bint is_counted(const Node* node, intp column) noexcept nogil:
    cdef intp n_levels = node.plan.n_levels[column], most = FEW_COUNTS + 2 * min(node.rows.n, <intp>BYTE_ROWS)
    return 0 < n_levels <= MOST_COUNTED_LEVELS and n_levels * (node.width - CLASSES) <= most


cdef inline bint counts_all_columns(const Node* node) noexcept nogil:
    for i in range(node.n_columns):
        if not is_counted(node, node.columns[i]):
            return False
    return True
