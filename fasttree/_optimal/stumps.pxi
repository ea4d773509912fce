# The exact value of a leaf or a stump. These decide, where the lanes only shortlist.

cdef enum:
    ROWS, WEIGHT, AMOUNTS  # the layout of exact sums


cdef int64_t NO_TREE = 1LL << 60  # the value of rows that are too light for a leaf


cdef struct Stump:
    double merit  # by which stumps are compared; -1 if there is none
    int64_t score  # of its two leaves, in units of loss
    int32_t axis, cut


@cython.final
cdef class Stumps:
    """Scores any of a node's rows. At first it has picked them all."""

    cdef Node node
    cdef Table table
    cdef list blocks
    cdef int32_t* picked
    cdef Py_ssize_t n_picked, size
    cdef int64_t base
    cdef double* total
    cdef double* by_rank

    def __cinit__(self, Node node):
        cdef Py_ssize_t row
        self.node, self.table, self.blocks, self.size = node, node.table, [], AMOUNTS + node.table.width
        self.total = <double*>allocate(self.blocks, 3 * self.size * sizeof(double))  # then the two sides'
        self.picked = <int32_t*>allocate(self.blocks, node.n_rows * sizeof(int32_t))
        for row in range(node.n_rows):
            self.picked[row] = <int32_t>row
        self.add_up(node.n_rows)

    @property
    def can_split(self):
        """Whether the rows have the loss and the size that a second leaf needs."""
        return self.has_room()

    def value(self, Py_ssize_t n_leaves):
        """Of the best tree of at most one leaf, or two."""
        cdef int64_t value
        if n_leaves > 1:
            self.prepare()
        with nogil:
            value = self.best_value(n_leaves)
        return value

    def bound(self, Py_ssize_t n_leaves, Py_ssize_t min_rows):
        """On such trees, if a leaf needs only so many rows."""
        cdef int64_t leaf = self.table.bound(self.leaf_loss(), self.base, 1)
        cdef Stump stump
        if n_leaves == 1:
            return leaf
        self.prepare()
        with nogil:
            stump = self.best(min_rows, 0)
        return min(leaf, self.table.bound(self.base - stump.score, self.base, 2))

    def test(self):
        """Of the best stump, or None if a leaf is as good."""
        self.prepare()
        cdef Stump stump = self.best(self.table.min_rows, self.table.min_weight)
        return (stump.axis, stump.cut) if self.base - stump.score + PRICE < self.leaf_loss() else None

    def promising_tests(self):
        """Each column's best, the best first. They are judged by squares, since errors often tie."""
        cdef Py_ssize_t i
        cdef Stump* stumps = <Stump*>allocate(self.blocks, self.table.n_columns * sizeof(Stump))
        self.prepare()
        with nogil:
            for i in range(self.table.n_columns):
                stumps[i] = Stump(-1, 0, 0, 0)
                self.scan(i, self.table.min_rows, self.table.min_weight, True, &stumps[i])
        found = [(-stumps[i].merit, stumps[i].axis, stumps[i].cut) for i in range(self.table.n_columns)]
        return [(axis, cut) for _, axis, cut in sorted(found) if cut]

    cdef int prepare(self) except -1:
        self.node.rank_columns()
        if self.by_rank == NULL:
            self.by_rank = <double*>allocate(self.blocks, self.node.most_ranks * self.size * sizeof(double))
        return 0

    cdef void pick_side(self, const Axis* axis, int32_t cut, bint takes_right) noexcept nogil:
        self.add_up(pick_rows(axis, cut, takes_right, self.node.n_rows, self.picked))

    cdef void add_up(self, Py_ssize_t n_picked) noexcept nogil:
        cdef Py_ssize_t i
        self.n_picked, self.base = n_picked, 0
        memset(self.total, 0, self.size * sizeof(double))
        self.add_rows(self.total, NULL)
        for i in range(n_picked):
            self.base += self.table.base[self.node.ids[self.picked[i]]]

    cdef inline void add_rows(self, double* by_rank, const int32_t* ranks) noexcept nogil:
        cdef const double* weights = &self.table.weight[0]
        cdef const double* amounts = &self.table.exact[0, 0]
        cdef const int32_t* slots = &self.table.slot[0]
        cdef const int32_t* ids = self.node.ids
        cdef const int32_t* picked = self.picked
        cdef Py_ssize_t n_terms = self.table.n_terms, size = self.size, i, term, row
        cdef double* sums
        for i in range(self.n_picked):
            sums, row = by_rank + (ranks[picked[i]] * size if ranks != NULL else 0), ids[picked[i]]
            sums[ROWS] += 1
            sums[WEIGHT] += weights[row]
            sums += AMOUNTS + slots[row]
            sums[0] += amounts[row * n_terms]
            for term in range(1, n_terms):
                sums[term] += amounts[row * n_terms + term]

    cdef inline int64_t score(self, const double* sums) noexcept nogil:
        return <int64_t>(self.table.score(sums + AMOUNTS, sums[WEIGHT]) * self.table.unit)

    cdef inline int64_t leaf_loss(self) noexcept nogil:
        return self.base - self.score(self.total)

    cdef int64_t best_value(self, Py_ssize_t n_leaves) noexcept nogil:
        cdef int64_t leaf = self.leaf_loss() + PRICE
        if self.total[WEIGHT] < self.table.min_weight:
            return NO_TREE
        if n_leaves == 1 or not self.has_room():
            return leaf
        return min(leaf, self.base - self.best(self.table.min_rows, self.table.min_weight).score + 2 * PRICE)

    cdef inline bint has_room(self) noexcept nogil:
        return (
            self.leaf_loss() > PRICE
            and self.n_picked >= 2 * self.table.min_rows
            and self.total[WEIGHT] >= 2 * self.table.min_weight
        )

    cdef Stump best(self, Py_ssize_t min_rows, double min_weight) noexcept nogil:
        cdef Stump best = Stump(-1, 0, 0, 0)
        cdef Py_ssize_t i
        for i in range(self.table.n_columns):
            self.scan(i, min_rows, min_weight, False, &best)
        return best

    cdef void scan(
        self, Py_ssize_t position, Py_ssize_t min_rows, double min_weight, bint by_squares, Stump* best
    ) noexcept nogil:
        """Replace `best` by any better stump on this column."""
        cdef const Column* column = &self.node.columns[position]
        cdef Py_ssize_t size = self.size, axis, cut, i
        cdef double* left = self.total + size
        cdef double* right = left + size
        cdef const double* sums
        cdef double merit
        cdef int64_t score
        if column.n_ranks < 2:
            return
        memset(self.by_rank, 0, column.n_ranks * size * sizeof(double))
        self.add_rows(self.by_rank, column.ranks)
        for axis in range(column.first_axis, column.end_axis):
            memset(left, 0, size * sizeof(double))
            for cut in range(1, self.node.axes[axis].last + 1):
                sums = self.by_rank + self.node.axes[axis].order[cut - 1] * size
                if sums[ROWS] == 0:
                    continue
                for i in range(size):
                    left[i] += sums[i]
                    right[i] = self.total[i] - left[i]
                if min(left[ROWS], right[ROWS]) < min_rows or min(left[WEIGHT], right[WEIGHT]) < min_weight:
                    continue
                if by_squares:
                    merit = self.table.squares(left + AMOUNTS, left[WEIGHT])
                    merit += self.table.squares(right + AMOUNTS, right[WEIGHT])
                    if merit > best.merit:
                        best[0] = Stump(merit, 0, <int32_t>axis, <int32_t>cut)
                    continue
                score = self.score(left) + self.score(right)
                if score > best.score:
                    best[0] = Stump(0, score, <int32_t>axis, <int32_t>cut)
