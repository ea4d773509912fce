# What all the threads of one tree share and only read: the table, and the policy in the kernels' own terms.

cdef enum Formula:  # in the order of `CRITERIA`
    GINI, ENTROPY, SQUARED_ERROR, STD, POISSON, ABSOLUTE_ERROR


cdef struct Criterion:  # `_model/criteria.py` explains the traits
    Formula formula
    int degree
    bint uses_medians, needs_positive_means
    bint is_concave, is_quadratic, is_below_chi_squared, bounds_bins, subtracts


cdef enum Categories:
    BY_LEVEL, BY_SUBSET, ONE_VS_REST


cdef enum MissingPolicy:
    FRACTIONAL, LEARNED, SURROGATE


cdef enum Choice:
    GAIN, RATIO, RELEASE8


cdef enum Path:  # the ways to search a column, as bits in the order of `PATHS`
    PLAIN = 1, SORTED = 2, HISTOGRAM = 4, BOUNDED = 8, PACKED = 16, SMALL = 32, RANDOM = 64, COUNTS = 128


cdef double CASE_TOLERANCE = 1e-6  # Release 8 takes weights and gains this close as equal


cdef struct Plan:
    Table table
    intp n_columns, most_levels
    const int32_t* n_levels
    const uint8_t* ordered
    const int32_t* column_order  # in which tied columns win
    const int32_t* priority  # each column's place in that order

    intp n_outputs
    intp n_classes  # over all outputs; 0 in regression
    const int32_t* output_of_class  # NULL if there is one output
    double total_weight
    bint has_weights  # or else each is 1
    bint has_whole_weights  # and small ones, whose sums are exact and can index a table
    const double* n_log_n  # of each whole weight, under entropy

    Criterion criterion
    Categories categories
    MissingPolicy missing
    Choice choice
    const int8_t* monotonic  # or NULL
    const uint8_t* shrunk  # or NULL
    const double* copy_weights  # or NULL
    bint copies_differ  # whether there is one for each class
    intp max_depth, max_features
    intp max_leaves  # 0 for no limit
    double min_rows_split, min_rows_leaf, min_weight_leaf, min_gain, min_decrease
    bint random_cuts
    double min_cases, declared_classes
    double many_levels  # Release 8 leaves a column of this many levels out of the average gain

    int paths  # those that are open
    bint is_forced  # whether they are taken even where they do not pay
    intp subtree_rows  # the most rows of the top of a small subtree; 0 where there may be none
    intp work_worth_sharing


cdef inline bint draws_columns(const Plan* plan) noexcept nogil:
    return plan.max_features < plan.n_columns


cdef inline bint searches_most(const Plan* plan) noexcept nogil:
    """Whether a node takes enough of the columns to repay keeping them all sorted."""
    return 3 * plan.max_features >= plan.n_columns


cdef inline bint is_cut_in_order(const Plan* plan, intp column) noexcept nogil:
    """Whether each split of a column is a cut along its values or codes."""
    return plan.n_levels[column] <= 2 or plan.ordered[column] and plan.categories != BY_LEVEL


cdef inline bint is_shrunk(const Plan* plan, intp column) noexcept nogil:
    return plan.shrunk != NULL and plan.shrunk[column]


cdef inline int trend_of(const Plan* plan, intp column) noexcept nogil:
    return plan.monotonic[column] if plan.monotonic != NULL else 0
