# Some rows of the table, with each column ranked anew among them, and the axes that those ranks give.

cdef struct Tally:  # of some rows
    int64_t base
    int32_t rows
    uint32_t labels  # a bit for each class among them


cdef struct Column:
    int32_t* ranks  # of each row
    Tally* before  # of each rank, and of the end: the base and rows of all lower ranks, and its own labels
    Py_ssize_t n_ranks, first_axis, end_axis
    bint has_missing  # which are then rank 0
    bint is_unordered


cdef struct Axis:
    const Column* column
    const int32_t* order
    int32_t first, last  # of its cuts. Any others belong to another axis


cdef struct LeftSide:  # the ranks that a test sends left: a set of bits, or else a range
    uint32_t bits, start, length


cdef inline LeftSide left_side(const Axis* axis, int32_t cut) noexcept nogil:
    cdef LeftSide side = LeftSide(0, axis.order[0], cut)
    cdef Py_ssize_t i
    if axis.column.is_unordered:
        for i in range(cut):
            side.bits |= 1u << axis.order[i]
    return side


cdef inline Tally left_tally(const Axis* axis, int32_t cut) noexcept nogil:
    cdef const Tally* before = axis.column.before
    cdef Tally left = Tally(0, 0, 0)
    cdef Py_ssize_t step = 1 if axis.column.is_unordered else cut, i = 0
    while i < cut:
        left.base += before[axis.order[i] + step].base - before[axis.order[i]].base
        left.rows += before[axis.order[i] + step].rows - before[axis.order[i]].rows
        i += step
    return left


cdef Py_ssize_t pick_rows(
    const Axis* axis, int32_t cut, bint takes_right, Py_ssize_t n_rows, int32_t* picked
) noexcept nogil:
    """List the rows on one side of a test, and count them."""
    cdef LeftSide side = left_side(axis, cut)
    cdef const int32_t* ranks = axis.column.ranks
    cdef Py_ssize_t n = 0, row
    for row in range(n_rows):
        picked[n] = <int32_t>row
        if side.bits:
            n += (side.bits >> ranks[row] & 1) != takes_right
        else:
            n += (ranks[row] - side.start < side.length) != takes_right
    return n


cdef void rank_anew(
    const Column* parent, const int32_t* picked, const Tally* of_row, Py_ssize_t n_rows, Column* column,
    Tally* tallies
) noexcept nogil:
    """Close up the ranks that the picked rows hold. `tallies` is scratch space."""
    cdef const int32_t* old = parent.ranks
    cdef int32_t* ranks = column.ranks
    cdef Tally* before = column.before
    cdef Tally* tally
    cdef Py_ssize_t row, rank
    cdef int64_t base = 0
    cdef int32_t n = 0, rows = 0, held
    memset(tallies, 0, parent.n_ranks * sizeof(Tally))
    for row in range(n_rows):
        rank = old[picked[row]]
        ranks[row], tally = <int32_t>rank, &tallies[rank]
        tally.base += of_row[row].base
        tally.rows += 1
        tally.labels |= of_row[row].labels
    column.has_missing, column.is_unordered = parent.has_missing and tallies[0].rows > 0, parent.is_unordered
    for rank in range(parent.n_ranks):
        before[n], held = Tally(base, rows, tallies[rank].labels), tallies[rank].rows
        base, rows = base + tallies[rank].base, rows + held
        tallies[rank].rows = n
        n += held > 0
    before[n], column.n_ranks = Tally(base, rows, 0), n
    if n < parent.n_ranks:
        for row in range(n_rows):
            ranks[row] = tallies[ranks[row]].rows


@cython.final
cdef class Node:
    """A test is a pair: the number of one of this node's axes, and a cut."""

    cdef Table table
    cdef Node parent  # until the columns are ranked, which a leaf never needs
    cdef list blocks
    cdef readonly Py_ssize_t n_rows
    cdef int32_t* picked  # the rows, as the parent numbers them
    cdef int32_t* ids  # and as the table does
    cdef int64_t base
    cdef Column* columns
    cdef Axis* axes
    cdef Py_ssize_t n_axes, most_ranks

    @staticmethod
    def root(Table table):
        # The table itself serves as the root's parent.
        cdef Node whole = Node.__new__(Node)
        cdef Py_ssize_t i
        whole.table, whole.blocks, whole.n_rows = table, [], table.base.shape[0]
        whole.most_ranks = table.identity.shape[0]
        whole.ids = <int32_t*>allocate(whole.blocks, whole.n_rows * sizeof(int32_t))
        whole.columns = <Column*>allocate(whole.blocks, table.n_columns * sizeof(Column))
        for i in range(whole.n_rows):
            whole.ids[i] = <int32_t>i
        for i in range(table.n_columns):
            whole.columns[i] = Column(
                <int32_t*>&table.ranks[i, 0], NULL, table.n_ranks[i], 0, 0, True, table.is_unordered[i]
            )
        return whole.child(NULL, 0, False)

    def side(self, test, bint takes_right):
        """The rows on one side of a test."""
        self.rank_columns()
        return self.child(&self.axes[test[0]], test[1], takes_right)

    def column_of(self, test):
        self.rank_columns()
        return self.axes[test[0]].column - self.columns

    def rows(self):
        """Their numbers in the table, ascending, as the bytes of 32-bit integers."""
        return (<char*>self.ids)[: self.n_rows * sizeof(int32_t)]

    cdef Node child(self, const Axis* axis, int32_t cut, bint takes_right):
        cdef Node child = Node.__new__(Node)
        cdef Py_ssize_t row
        child.table, child.parent, child.blocks = self.table, self, []
        if axis == NULL:
            child.picked, child.n_rows = self.ids, self.n_rows
        else:
            child.picked = <int32_t*>allocate(child.blocks, self.n_rows * sizeof(int32_t))
            child.n_rows = pick_rows(axis, cut, takes_right, self.n_rows, child.picked)
        child.ids = <int32_t*>allocate(child.blocks, child.n_rows * sizeof(int32_t))
        for row in range(child.n_rows):
            child.ids[row] = self.ids[child.picked[row]]
            child.base += self.table.base[child.ids[row]]
        return child

    cdef int rank_columns(self) except -1:
        cdef Node parent = self.parent
        if parent is None:
            return 0
        cdef Table table = self.table
        cdef Py_ssize_t n_rows = self.n_rows, n_tallies = 0, i
        for i in range(table.n_columns):
            n_tallies += min(parent.columns[i].n_ranks, n_rows) + 1
        self.columns = <Column*>allocate(self.blocks, table.n_columns * sizeof(Column))
        cdef int32_t* ranks = <int32_t*>allocate(self.blocks, table.n_columns * n_rows * sizeof(int32_t))
        cdef Tally* before = <Tally*>allocate(self.blocks, n_tallies * sizeof(Tally))
        cdef list scratch = []
        cdef Tally* of_row = <Tally*>allocate(scratch, (n_rows + parent.most_ranks) * sizeof(Tally))
        with nogil:
            for i in range(n_rows):
                of_row[i] = Tally(table.base[self.ids[i]], 1, <uint32_t>table.label[self.ids[i]])
            for i in range(table.n_columns):
                self.columns[i].ranks, self.columns[i].before = ranks + i * n_rows, before
                rank_anew(&parent.columns[i], self.picked, of_row, n_rows, &self.columns[i], of_row + n_rows)
                before += self.columns[i].n_ranks + 1
                self.most_ranks = max(self.most_ranks, self.columns[i].n_ranks)
        self.list_axes()
        self.parent = None
        return 0

    cdef int list_axes(self) except -1:
        cdef Table table = self.table
        cdef Column* column
        cdef Axis* axes
        cdef const int32_t* row
        cdef Py_ssize_t i, chain
        cdef int32_t last
        for i in range(table.n_columns):
            column = &self.columns[i]
            column.first_axis = self.n_axes
            if column.is_unordered:
                self.n_axes += table.chain_start[column.n_ranks + 1] - table.chain_start[column.n_ranks]
            else:
                self.n_axes += min(column.n_ranks - 1, 1 + column.has_missing)
            column.end_axis = self.n_axes
        self.axes = <Axis*>allocate(self.blocks, self.n_axes * sizeof(Axis))
        for i in range(table.n_columns):
            column = &self.columns[i]
            axes, last = self.axes + column.first_axis, <int32_t>column.n_ranks - 1
            if column.is_unordered:
                for chain in range(table.chain_start[last + 1], table.chain_start[last + 2]):
                    row = &table.chains[chain, 0]
                    axes[0] = Axis(column, row + 2, row[0], row[1])
                    axes += 1
            elif last:  # missing values go right on the first axis, and left on the second
                axes[0] = Axis(column, &table.identity[column.has_missing], 1, last)
                if column.has_missing and last > 1:
                    axes[1] = Axis(column, &table.identity[0], 2, last)
        return 0
