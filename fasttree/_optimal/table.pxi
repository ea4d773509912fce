# What every node and thread of one search reads: the ranks, the amounts, and the formula of the score.

cpdef enum Formula:
    SIGNED  # errors between two classes: the size of one sum, to which they add with opposite signs
    GREATEST  # errors among more classes: the greatest of a sum for each prediction
    GINI  # the squares of a sum for each class, over their total
    MEAN  # squared error: the square of the second sum, over the first


cpdef enum:
    PRICE = 1 << 18  # more than rounding can add to a loss, and about 1e-12 of the root's


cdef enum:
    CACHE_LINE = 64


cdef void* allocate(list blocks, Py_ssize_t size) except NULL:
    """Memory that starts at a cache line, and lasts as long as the list."""
    block = PyByteArray_FromStringAndSize(NULL, size + CACHE_LINE)
    blocks.append(block)
    return <void*>((<size_t>PyByteArray_AS_STRING(block) | (CACHE_LINE - 1)) + 1)


@cython.final
cdef class Table:
    """`Ranked` and `Amounts` describe the fields."""

    cdef const int32_t[:, ::1] ranks, chains, rough
    cdef const int32_t[::1] n_ranks, is_unordered, chain_start, slot, label, identity
    cdef const double[:, ::1] exact
    cdef const double[::1] weight
    cdef const int64_t[::1] base
    cdef Formula formula
    cdef Py_ssize_t n_columns, width, n_terms, min_rows, lightest
    cdef double unit, rough_unit, margin, min_weight
    cdef int64_t steepness

    def __init__(self, ranked, amounts, policy):
        self.ranks, self.n_ranks, self.is_unordered = ranked.ranks, ranked.n_ranks, ranked.is_unordered
        self.chains, self.chain_start = ranked.chains, ranked.chain_start
        self.identity = np.arange(ranked.n_ranks.max(initial=0) + 1, dtype=np.int32)
        self.n_columns, self.min_rows = len(ranked.ranks), policy.min_rows_leaf
        self.min_weight = policy.min_weight_fraction_leaf * amounts.weight.sum() * (1 - 1e-12)
        self.formula, self.width, self.n_terms = amounts.formula, amounts.width, amounts.exact.shape[1]
        self.exact, self.rough, self.slot = amounts.exact, amounts.rough, amounts.slot
        self.lightest = amounts.lightest
        self.label, self.weight, self.base = amounts.label, amounts.weight, amounts.base
        self.unit, self.rough_unit, self.margin = amounts.unit, amounts.rough_unit, amounts.margin
        # The most that a row can add to a tree's loss, as a multiple of its base; 0 if it has no limit.
        self.steepness = {SIGNED: 2, GREATEST: 1, GINI: 2, MEAN: 0}[self.formula]

    cdef inline double score(self, const double* sums, double weight) noexcept nogil:
        cdef double greatest = fabs(sums[0])
        cdef Py_ssize_t slot
        if self.formula >= GINI:
            return self.squares(sums, weight)
        for slot in range(1, self.width):
            greatest = max(greatest, sums[slot])
        return greatest

    cdef inline double squares(self, const double* sums, double weight) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t slot
        for slot in range(self.formula == MEAN, self.width):
            total += sums[slot] * sums[slot]
        return total / max(weight, 1.0)

    cdef inline int64_t bound(self, int64_t loss, int64_t base, int64_t n_leaves) noexcept nogil:
        """From a loss whose score may have been rounded, even as a 32-bit float."""
        cdef int64_t rounding = (base >> 23) * (self.width + 16) + 1 if self.formula >= GINI else 0
        return max(loss - rounding, 0) + n_leaves * PRICE
