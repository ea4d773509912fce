# Bounds on the best stump on each side of 15 tests at once.
#
# A histogram holds, for each bin of a column and each slot of the sums, a vector with a lane for each test:
# the sum over the rows that the test sends left. The last lane takes every row, so the right side is a
# difference. The loops over lanes are written plainly, for the compiler to vectorise.

cdef enum:
    LANES = 16
    ALL = LANES - 1
    BLOCK_BYTES = 1 << 15  # of the histograms that are filled together, so that they stay in the first cache


ctypedef fused lane_t:
    int16_t
    int32_t


cdef int32_t LANE_BITS[LANES]
LANE_BITS[:] = [1 << lane for lane in range(LANES)]


cdef struct Block:  # columns whose histograms are filled in one pass over the rows
    Py_ssize_t first, end  # in the list of binned columns
    Py_ssize_t size  # of the histograms, in lanes
    const int32_t* cells  # by row and then by column: where the row's first amount goes


cdef struct Binned:
    const Column* column
    Py_ssize_t n_bins, start  # in its block's histograms


cdef struct Peaks:  # over the cuts so far, on the left side and the right of each lane's test
    int32_t highest[2][LANES]
    int32_t lowest[2][LANES]
    float squares[2][LANES]


cdef Py_ssize_t find_bins(const Column* column, int32_t* bins) noexcept nogil:
    """Give each rank a bin, and count them. A run of one class is one bin: no best cut is inside it."""
    cdef uint32_t labels, previous = 0
    cdef int32_t n = 0
    cdef Py_ssize_t rank, n_apart = column.n_ranks if column.is_unordered else column.has_missing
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


cdef void scan_signed(const lane_t* sums, const int32_t* order, Py_ssize_t n, Peaks* peaks) noexcept nogil:
    """The best cut is where the running sum is highest or lowest."""
    cdef lane_t left[LANES]
    cdef lane_t highest[2][LANES]
    cdef lane_t lowest[2][LANES]
    cdef const lane_t* cell
    cdef lane_t both = 0, right
    cdef Py_ssize_t i, lane, side
    for lane in range(LANES):
        left[lane] = highest[0][lane] = highest[1][lane] = lowest[0][lane] = lowest[1][lane] = 0
    for i in range(n):
        cell = sums + order[i] * LANES
        both += cell[ALL]
        for lane in range(LANES):
            left[lane] += cell[lane]
            right = both - left[lane]
            highest[0][lane] = max(highest[0][lane], left[lane])
            lowest[0][lane] = min(lowest[0][lane], left[lane])
            highest[1][lane], lowest[1][lane] = max(highest[1][lane], right), min(lowest[1][lane], right)
    for side in range(2):
        for lane in range(LANES):
            peaks.highest[side][lane] = max(peaks.highest[side][lane], highest[side][lane])
            peaks.lowest[side][lane] = min(peaks.lowest[side][lane], lowest[side][lane])


cdef inline void add_bin(lane_t* running, const lane_t* sums, Py_ssize_t width) noexcept nogil:
    cdef lane_t added[LANES]
    cdef Py_ssize_t slot, lane
    for slot in range(width):
        for lane in range(LANES):
            added[lane] = running[slot * LANES + lane] + sums[slot * LANES + lane]
        for lane in range(LANES):
            running[slot * LANES + lane] = added[lane]


cdef void scan_greatest(
    const lane_t* sums, const int32_t* order, Py_ssize_t n, Py_ssize_t width, lane_t* totals, Peaks* peaks
) noexcept nogil:
    cdef lane_t* running = totals + width * LANES
    cdef lane_t most[4][LANES]  # in the four leaves
    cdef lane_t highest[2][LANES]
    cdef const lane_t* left
    cdef const lane_t* total
    cdef lane_t later
    cdef Py_ssize_t i, slot, lane, side
    memset(running, 0, width * LANES * sizeof(lane_t))
    for lane in range(LANES):
        highest[0][lane] = highest[1][lane] = 0
    for i in range(n):
        add_bin(running, <lane_t*>sums + order[i] * width * LANES, width)
        for lane in range(LANES):
            most[0][lane] = most[1][lane] = most[2][lane] = most[3][lane] = 0
        for slot in range(max(width, 1)):
            left, total = running + slot * LANES, totals + slot * LANES
            for lane in range(LANES):
                later = total[lane] - left[lane]
                most[0][lane] = max(most[0][lane], left[lane])
                most[1][lane] = max(most[1][lane], later)
                most[2][lane] = max(most[2][lane], <lane_t>(left[ALL] - left[lane]))
                most[3][lane] = max(most[3][lane], <lane_t>(<lane_t>(total[ALL] - left[ALL]) - later))
        for lane in range(LANES):
            highest[0][lane] = max(highest[0][lane], <lane_t>(most[0][lane] + most[1][lane]))
            highest[1][lane] = max(highest[1][lane], <lane_t>(most[2][lane] + most[3][lane]))
    for side in range(2):
        for lane in range(LANES):
            peaks.highest[side][lane] = max(peaks.highest[side][lane], highest[side][lane])


cdef inline float two_leaves(
    float squares, float weight, float other_squares, float other_weight
) noexcept nogil:
    """Each leaf's squares over its weight, with one division. 0 if either is empty."""
    return (squares * other_weight + other_squares * weight) / max(weight * other_weight, <float>1)


cdef inline float square(int32_t amount) noexcept nogil:
    return <float>amount * <float>amount


cdef void scan_mean(
    const lane_t* sums, const int32_t* order, Py_ssize_t n, const lane_t* totals, Peaks* peaks
) noexcept nogil:
    cdef int32_t weight[LANES]
    cdef int32_t amount[LANES]
    cdef int32_t total[2][LANES]
    cdef float best[2][LANES]
    cdef const lane_t* cell
    cdef int32_t both_weight = 0, both_amount = 0, rest_weight, rest_amount, later_weight, later_amount
    cdef Py_ssize_t i, lane
    memcpy(best, peaks.squares, sizeof(best))
    for lane in range(LANES):
        weight[lane] = amount[lane] = 0
        total[0][lane], total[1][lane] = totals[lane], totals[LANES + lane]
    for i in range(n):
        cell = sums + order[i] * 2 * LANES
        both_weight, both_amount = both_weight + cell[ALL], both_amount + cell[LANES + ALL]
        rest_weight, rest_amount = totals[ALL] - both_weight, totals[LANES + ALL] - both_amount
        for lane in range(LANES):
            weight[lane] += cell[lane]
            amount[lane] += cell[LANES + lane]
            later_weight, later_amount = total[0][lane] - weight[lane], total[1][lane] - amount[lane]
            best[0][lane] = max(
                best[0][lane],
                two_leaves(square(amount[lane]), weight[lane], square(later_amount), later_weight),
            )
            best[1][lane] = max(best[1][lane], two_leaves(
                square(both_amount - amount[lane]), both_weight - weight[lane],
                square(rest_amount - later_amount), rest_weight - later_weight,
            ))
    memcpy(peaks.squares, best, sizeof(best))


cdef void scan_gini(
    const lane_t* sums, const int32_t* order, Py_ssize_t n, Py_ssize_t width, lane_t* totals, Peaks* peaks
) noexcept nogil:
    cdef lane_t* running = totals + width * LANES
    cdef float squares[4][LANES]  # in the four leaves
    cdef int32_t weight[LANES]
    cdef int32_t total_weight[LANES]
    cdef int32_t left[LANES]
    cdef int32_t total[LANES]
    cdef float best[2][LANES]
    cdef const lane_t* cell
    cdef int32_t both, rest, later, both_weight
    cdef Py_ssize_t i, slot, lane
    memset(running, 0, width * LANES * sizeof(lane_t))
    memset(total_weight, 0, sizeof(total_weight))
    memcpy(best, peaks.squares, sizeof(best))
    for slot in range(width):
        for lane in range(LANES):
            total_weight[lane] += totals[slot * LANES + lane]
    for i in range(n):
        both_weight = 0
        for lane in range(LANES):
            squares[0][lane] = squares[1][lane] = squares[2][lane] = squares[3][lane] = weight[lane] = 0
        for slot in range(width):
            cell = sums + (order[i] * width + slot) * LANES
            both = running[slot * LANES + ALL] + cell[ALL]
            rest, both_weight = totals[slot * LANES + ALL] - both, both_weight + both
            for lane in range(LANES):
                left[lane] = running[slot * LANES + lane] + cell[lane]
                total[lane] = totals[slot * LANES + lane]
            for lane in range(LANES):
                running[slot * LANES + lane], later = <lane_t>left[lane], total[lane] - left[lane]
                weight[lane] += left[lane]
                squares[0][lane] += square(left[lane])
                squares[1][lane] += square(later)
                squares[2][lane] += square(both - left[lane])
                squares[3][lane] += square(rest - later)
        rest = total_weight[ALL] - both_weight
        for lane in range(LANES):
            later = total_weight[lane] - weight[lane]
            best[0][lane] = max(
                best[0][lane], two_leaves(squares[0][lane], weight[lane], squares[1][lane], later)
            )
            best[1][lane] = max(
                best[1][lane],
                two_leaves(squares[2][lane], both_weight - weight[lane], squares[3][lane], rest - later),
            )
    memcpy(peaks.squares, best, sizeof(best))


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
    cdef void* totals  # by slot, with room for running sums after them
    cdef double* leaf_sums
    cdef Peaks peaks

    def __cinit__(self, Node node):
        cdef Table table = node.table
        cdef Py_ssize_t n_rows = node.n_rows, n_columns = table.n_columns, n_ranks = 0, largest, i
        self.node, self.table, self.memory = node, table, []
        for i in range(n_columns):
            n_ranks += node.columns[i].n_ranks
        self.amounts = <int32_t*>allocate(self.memory, n_rows * table.n_terms * sizeof(int32_t))
        self.masks = <uint16_t*>allocate(self.memory, n_rows * sizeof(uint16_t))
        self.binned = <Binned*>allocate(self.memory, n_columns * sizeof(Binned))
        self.blocks = <Block*>allocate(self.memory, n_columns * sizeof(Block))
        self.totals = allocate(self.memory, 2 * table.width * LANES * sizeof(int32_t))
        self.leaf_sums = <double*>allocate(self.memory, table.width * sizeof(double))
        cdef int32_t* cells = <int32_t*>allocate(self.memory, n_rows * n_columns * sizeof(int32_t))
        cdef list scratch = []
        cdef int32_t* slots = <int32_t*>allocate(scratch, (n_rows + n_ranks) * sizeof(int32_t))
        with nogil:
            self.read_rows(slots)
            largest = self.plan_blocks(slots + n_rows)
            self.find_cells(slots, slots + n_rows, cells)
        self.sums = allocate(self.memory, largest * (2 if self.is_short else 4))

    cdef void read_rows(self, int32_t* slots) noexcept nogil:
        cdef Py_ssize_t n_terms = self.table.n_terms, row, term
        cdef int64_t span = 0
        cdef int32_t amount, largest
        for row in range(self.node.n_rows):
            slots[row], largest = self.table.slot[self.node.ids[row]] * LANES, 0
            for term in range(n_terms):
                self.amounts[row * n_terms + term] = amount = self.table.rough[self.node.ids[row], term]
                largest = max(largest, amount, -amount)
            span += largest
        self.is_short = span <= INT16_MAX

    cdef Py_ssize_t plan_blocks(self, int32_t* bins) noexcept nogil:
        """Bin the columns that can part the rows, and return the size of the largest block."""
        cdef Py_ssize_t room = BLOCK_BYTES // (2 if self.is_short else 4), n = 0, largest = 0, n_bins, size, i
        cdef Block* block = NULL
        for i in range(self.table.n_columns):
            if self.node.columns[i].n_ranks < 2:
                continue
            n_bins = find_bins(&self.node.columns[i], bins)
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
        cdef Py_ssize_t row
        for row in range(self.node.n_rows):
            masks[row] = 1 << ALL

    cdef void enter(self, Py_ssize_t lane, const Axis* axis, int32_t cut) noexcept nogil:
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
            score = 2.0 * self.peaks.highest[side][lane] - sums[0]
            score = max(score, sums[0] - 2.0 * self.peaks.lowest[side][lane])
        elif self.table.formula == GREATEST:
            score = self.peaks.highest[side][lane]
        else:
            score = self.peaks.squares[side][lane]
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
            scan_greatest(sums, axis.order, n, width, totals, &lanes.peaks)
        elif formula == GINI:
            scan_gini(sums, axis.order, n, width, totals, &lanes.peaks)
        else:
            scan_mean(sums, axis.order, n, totals, &lanes.peaks)
