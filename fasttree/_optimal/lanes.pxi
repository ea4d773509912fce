# Bounds on the best stump on each side of 15 tests at once.
#
# A histogram holds, for each bin of a column and each slot of the sums, a vector with a lane for each test:
# the sum over the rows that the test sends left. The last lane takes every row, so the right side is a
# difference.

cdef enum:
    BLOCK_BYTES = 1 << 17  # of the histograms that are filled together, so that they stay in the cache


cdef int32_t LANE_BITS[LANES]
LANE_BITS[:] = [1 << lane for lane in range(LANES)]


cdef struct Pair:
    Py_ssize_t left, right


cdef struct Block:  # columns whose histograms are filled in one pass over the rows
    Py_ssize_t first, end  # in the list of binned columns
    Py_ssize_t size  # of the histograms, in lanes
    const int32_t* cells  # by row and then by column: where the row's first amount goes


cdef struct Binned:
    const Column* column
    Py_ssize_t n_bins, start  # in its block's histograms


cdef Py_ssize_t find_bins(const Column* column, int32_t* bins, bint joins_runs) noexcept nogil:
    """Bin the ranks, and count the bins. With leaves of any size, no best cut is in a run of one class."""
    cdef uint32_t labels, previous = 0
    cdef int32_t n = 0
    cdef Py_ssize_t rank, n_apart = column.has_missing
    if column.is_unordered or not joins_runs:
        n_apart = column.n_ranks
    for rank in range(n_apart):
        bins[rank], n = n, n + 1
    for rank in range(n_apart, column.n_ranks):
        labels = column.before[rank].labels
        n += ((labels ^ previous) | (labels & (labels - 1))) != 0
        bins[rank], previous = n - 1, labels
    return n


cdef void mark_left(
    const Axis* axis, int32_t cut, uint16_t bit, uint16_t* masks, Py_ssize_t n
) noexcept nogil:
    cdef LeftSide side = left_side(axis, cut)
    cdef const int32_t* ranks = axis.column.ranks
    cdef Py_ssize_t row
    if side.bits:
        for row in range(n):
            masks[row] |= bit & -<uint16_t>(side.bits >> ranks[row] & 1)
    else:
        for row in range(n):
            masks[row] |= bit & -<uint16_t>(ranks[row] - side.start < side.length)


cdef inline void fill(
    lane_t* sums, const int32_t* cells, Py_ssize_t n_columns, const uint16_t* masks, const int32_t* amounts,
    Py_ssize_t n_rows, Py_ssize_t n_terms
) noexcept nogil:
    cdef lane_t bits[LANES]
    cdef lane_t spread[LANES]
    cdef lane_t* start
    cdef lane_t* cell
    cdef lane_t amount, mask
    cdef Py_ssize_t row, term, column, lane
    for lane in range(LANES):
        bits[lane] = <lane_t>LANE_BITS[lane]
    for row in range(n_rows):
        for term in range(n_terms):
            amount, mask = <lane_t>amounts[row * n_terms + term], <lane_t>masks[row]
            for lane in range(LANES):
                spread[lane] = amount if <lane_t>(mask & bits[lane]) else 0
            start = sums + term * LANES
            for column in range(n_columns):
                cell = start + cells[row * n_columns + column]
                for lane in range(LANES):
                    cell[lane] += spread[lane]


@cython.final
cdef class Lanes:
    """A node's rows, laid out for the histograms."""

    cdef Node node
    cdef Table table
    cdef list memory
    cdef bint is_short  # whether every sum fits in 16 bits
    cdef int32_t* amounts
    cdef uint16_t* masks  # of each row: the lanes whose tests send it left
    cdef Binned* binned
    cdef Block* blocks
    cdef Py_ssize_t n_blocks
    cdef void* sums
    cdef void* totals  # by slot, with room for two sets of running sums after them
    cdef double* leaf_sums
    cdef int32_t least[2 * LANES]  # the weight that a leaf needs, as in the scans
    cdef Peaks peaks

    def __cinit__(self, Node node, Py_ssize_t min_rows):
        cdef Table table = node.table
        cdef Py_ssize_t n_rows = node.n_rows, n_columns = table.n_columns, n_ranks = 0, largest, i
        self.node, self.table, self.memory = node, table, []
        for i in range(n_columns):
            n_ranks += node.columns[i].n_ranks
        self.amounts = <int32_t*>allocate(self.memory, n_rows * table.n_terms * sizeof(int32_t))
        self.masks = <uint16_t*>allocate(self.memory, n_rows * sizeof(uint16_t))
        self.binned = <Binned*>allocate(self.memory, n_columns * sizeof(Binned))
        self.blocks = <Block*>allocate(self.memory, n_columns * sizeof(Block))
        self.totals = allocate(self.memory, 3 * table.width * LANES * sizeof(int32_t))
        self.leaf_sums = <double*>allocate(self.memory, table.width * sizeof(double))
        cdef int32_t* cells = <int32_t*>allocate(self.memory, n_rows * n_columns * sizeof(int32_t))
        cdef list scratch = []
        cdef int32_t* slots = <int32_t*>allocate(scratch, (n_rows + n_ranks) * sizeof(int32_t))
        with nogil:
            self.read_rows(slots)
            largest = self.plan_blocks(slots + n_rows, min_rows == 1)
            self.find_cells(slots, slots + n_rows, cells)
        self.sums = allocate(self.memory, largest * (2 if self.is_short else 4))

    cdef void read_rows(self, int32_t* slots) noexcept nogil:
        cdef Py_ssize_t n_terms = self.table.n_terms, row, term
        cdef int64_t span = 0
        cdef int32_t amount
        for row in range(self.node.n_rows):
            slots[row] = self.table.slot[self.node.ids[row]] * LANES
            for term in range(n_terms):
                self.amounts[row * n_terms + term] = amount = self.table.rough[self.node.ids[row], term]
                span += max(amount, -amount)
        self.is_short = span <= INT16_MAX

    cdef Py_ssize_t plan_blocks(self, int32_t* bins, bint joins_runs) noexcept nogil:
        """Bin the columns that can part the rows, and return the size of the largest block."""
        cdef Py_ssize_t room = BLOCK_BYTES // (2 if self.is_short else 4), n = 0, largest = 0, n_bins, size, i
        cdef Block* block = NULL
        for i in range(self.table.n_columns):
            if self.node.columns[i].n_ranks < 2:
                continue
            n_bins = find_bins(&self.node.columns[i], bins, joins_runs)
            bins, size = bins + self.node.columns[i].n_ranks, n_bins * self.table.width * LANES
            if block == NULL or block.size + size > room:
                block = &self.blocks[self.n_blocks]
                block[0] = Block(n, n, 0, NULL)
                self.n_blocks += 1
            self.binned[n] = Binned(&self.node.columns[i], n_bins, block.size)
            block.end, block.size, n = n + 1, block.size + size, n + 1
            largest = max(largest, block.size)
        return largest

    cdef void find_cells(self, const int32_t* slots, const int32_t* bins, int32_t* cells) noexcept nogil:
        cdef Py_ssize_t n_rows = self.node.n_rows, step = self.table.width * LANES, n, block, i, row, start
        cdef const Binned* binned = self.binned
        cdef const int32_t* ranks
        for block in range(self.n_blocks):
            self.blocks[block].cells, n = cells, self.blocks[block].end - self.blocks[block].first
            for i in range(n):
                ranks, start = binned.column.ranks, binned.start
                for row in range(n_rows):
                    cells[row * n + i] = <int32_t>(start + bins[ranks[row]] * step + slots[row])
                bins += binned.column.n_ranks
                binned += 1
            cells += n * n_rows

    cdef void clear(self) noexcept nogil:
        cdef uint16_t* masks = self.masks
        cdef Py_ssize_t row, lane
        for row in range(self.node.n_rows):
            masks[row] = 1 << ALL
        for lane in range(2 * LANES):
            self.least[lane] = 1

    cdef void enter(self, Py_ssize_t lane, const Axis* axis, int32_t cut, Pair min_rows) noexcept nogil:
        self.least[lane] = <int32_t>max(min_rows.left * self.table.lightest, 1)
        self.least[LANES + lane] = <int32_t>max(min_rows.right * self.table.lightest, 1)
        mark_left(axis, cut, <uint16_t>(1 << lane), self.masks, self.node.n_rows)

    cdef void weigh(self) noexcept nogil:
        """Find the peaks of the tests that were entered."""
        memset(&self.peaks, 0, sizeof(Peaks))
        if self.is_short:
            weigh_blocks(self, <int16_t*>self.sums, <int16_t*>self.totals)
        else:
            weigh_blocks(self, <int32_t*>self.sums, <int32_t*>self.totals)

    cdef inline double total(self, Py_ssize_t slot, Py_ssize_t lane) noexcept nogil:
        cdef Py_ssize_t at = slot * LANES + lane
        return (<int16_t*>self.totals)[at] if self.is_short else (<int32_t*>self.totals)[at]

    cdef inline double peak(self, Py_ssize_t which, Py_ssize_t lane) noexcept nogil:
        cdef Py_ssize_t at = which * LANES + lane
        return self.peaks.short_sums[at] if self.is_short else self.peaks.long_sums[at]

    cdef int64_t bound(self, Py_ssize_t lane, bint side, Tally rows, Py_ssize_t n_leaves) noexcept nogil:
        """On the trees of at most one leaf, or two, for the rows on one side of a lane's test."""
        cdef double* sums = self.leaf_sums
        cdef double weight = 0, score
        cdef Py_ssize_t slot
        cdef int64_t base = rows.base - <int64_t>min(rows.rows * self.table.margin, <double>rows.base), leaf
        for slot in range(self.table.width):
            sums[slot] = self.total(slot, ALL) - self.total(slot, lane) if side else self.total(slot, lane)
            weight += sums[slot]
        score = self.table.score(sums, sums[0] if self.table.formula == MEAN else weight)
        leaf = self.table.bound(base - <int64_t>(score * self.table.rough_unit), rows.base, 1)
        if n_leaves == 1:
            return leaf
        if self.table.formula == SIGNED:
            score = max(2 * self.peak(side, lane) - sums[0], sums[0] - 2 * self.peak(2 + side, lane))
        elif self.table.formula == GREATEST:
            score = self.peak(side, lane)
        else:
            score = self.peaks.squares[side * LANES + lane]
            if self.table.formula == GINI and self.table.width == 2:  # `scan_mean` found it
                score = 2 * score + sums[0] - sums[1]
        return min(leaf, self.table.bound(base - <int64_t>(score * self.table.rough_unit), rows.base, 2))


cdef void weigh_blocks(Lanes lanes, lane_t* sums, lane_t* totals) noexcept nogil:
    cdef Py_ssize_t width = lanes.table.width, n_terms = lanes.table.n_terms, n_rows = lanes.node.n_rows
    cdef Py_ssize_t b, i, slot, lane, n
    cdef const Block* block
    for b in range(lanes.n_blocks):
        block = &lanes.blocks[b]
        n = block.end - block.first
        memset(sums, 0, block.size * sizeof(lane_t))
        if n_terms == 1:  # constants, for the compiler to fold
            fill(sums, block.cells, n, lanes.masks, lanes.amounts, n_rows, 1)
        else:
            fill(sums, block.cells, n, lanes.masks, lanes.amounts, n_rows, n_terms)
        if b == 0:
            memset(totals, 0, width * LANES * sizeof(lane_t))
            for i in range(lanes.binned[0].n_bins):
                for lane in range(width * LANES):
                    totals[lane] += sums[i * width * LANES + lane]
        for i in range(block.first, block.end):
            scan_column(lanes, &lanes.binned[i], sums + lanes.binned[i].start, totals)


cdef void scan_column(Lanes lanes, const Binned* binned, lane_t* sums, lane_t* totals) noexcept nogil:
    cdef Py_ssize_t width = lanes.table.width, i, n
    cdef Formula formula = lanes.table.formula
    cdef const Axis* axis
    for i in range(binned.column.first_axis, binned.column.end_axis):
        axis = &lanes.node.axes[i]
        n = min(axis.last, binned.n_bins - 1)
        if formula == SIGNED:
            scan_signed(sums, axis.order, n, &lanes.peaks)
        elif formula == GREATEST:
            scan_greatest(sums, axis.order, n, width, totals, lanes.least, &lanes.peaks)
        elif formula == GINI and width != 2:
            scan_gini(sums, axis.order, n, width, totals, lanes.least, &lanes.peaks)
        else:
            scan_mean(sums, axis.order, n, totals, lanes.least, &lanes.peaks, formula == GINI)
