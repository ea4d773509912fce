"""The sum of a tree's predictions over some rows, for each of several values of one column, in one walk.

A *part* is a range of the rows together with a range of the values. A test of the column parts the values,
and all the rows go on with each. Any other test parts the rows. Both are sorted in place, by branch: a part
that waits on the stack keeps its members, whatever the parts above it do to their order.

The walk reads the nodes themselves and follows the rules in `Nodes`. The steps that prediction reads would
scatter a branch's rows over the runs of its levels, and each run would then walk the branch again.
"""

import numpy as np

cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from .._data.dense cimport ColumnView, DenseColumns, cell
from .._model.node_values cimport NodeValues

from .._model.nodes import FRACTIONAL, Shape

cdef int fractional = FRACTIONAL, cut = Shape.CUT, multiway = Shape.MULTIWAY

cdef enum:
    LEVELS_A_MEMBER = 4  # up to here, a table of a test's levels is quicker than a search for each member


cdef struct Range:
    int32_t first, end


cdef struct Part:
    double reach
    int64_t test  # the next to try, of the node's own and its surrogates
    int32_t node
    Range rows, values


@cython.final
cdef class DependenceWalk:
    """`table` has the rows, in the columns that `slot_of_column` gives; `column` takes each of `values`."""

    cdef DenseColumns table
    cdef const int32_t[::1] slot_of_column
    cdef const double[::1] weights, values
    cdef ColumnView value_view
    cdef int32_t column
    cdef bint is_weighted
    cdef int32_t[::1] row_order, value_order, spare, place
    cdef double[:, ::1] sums
    cdef double[::1] pending  # what the values in `pending_values` have gained, but `sums` has not yet
    cdef Range pending_values
    cdef Part* stack
    cdef Py_ssize_t n_parts, room

    # Of the tree at hand.
    cdef NodeValues node_values
    cdef const int64_t[::1] test_start, level_start
    cdef const int32_t[::1] subtree_end, test_column, level_code, level_branch
    cdef const int8_t[::1] shape, missing_branch
    cdef const uint8_t[::1] flipped
    cdef const double[::1] threshold, branch_share
    cdef int32_t[::1] ends
    cdef int8_t[::1] is_turned  # by code, while a test is tried: whether it parts from the missing values

    def __init__(self, DenseColumns table, slot_of_column, weights, column, values, width):
        self.table, self.slot_of_column, self.column, self.values = table, slot_of_column, column, values
        self.weights, self.is_weighted = weights, bool((weights != 1).any())
        self.value_view = ColumnView(<const char*>&self.values[0], sizeof(double), True)
        self.row_order = np.arange(table.n_rows, dtype=np.int32)
        self.value_order = np.arange(len(values), dtype=np.int32)
        self.spare, self.place = np.empty((2, max(table.n_rows, len(values))), np.int32)
        self.sums, self.pending = np.zeros((len(values), width)), np.zeros(width)

    def __dealloc__(self):
        free(self.stack)

    def totals(self):
        """For each value, the weighted sum of the predictions of the trees so far."""
        return np.asarray(self.sums)

    def add_tree(self, nodes, NodeValues node_values, double unit):
        """Add the tree's predictions, times `unit`."""
        self.node_values, self.subtree_end = node_values, nodes.subtree_end
        self.test_start, self.missing_branch = nodes.test_start, nodes.missing_branch
        self.test_column, self.shape, self.threshold = nodes.column, nodes.shape, nodes.threshold
        self.flipped, self.level_start = nodes.flipped.view(np.uint8), nodes.level_start
        self.level_code, self.level_branch = nodes.level_code, nodes.level_branch
        if nodes.divides_rows:
            self.branch_share = nodes.branch_share
        self.ends = np.empty(nodes.level_branch.max(initial=1) + 3, np.int32)
        self.is_turned = np.zeros(nodes.level_code.max(initial=0) + 2, np.int8)
        cdef Part part = Part(unit, 0, 0, Range(0, self.table.n_rows), Range(0, self.values.shape[0]))
        with nogil:
            self.push(part)
            while self.n_parts:
                self.n_parts -= 1
                self.descend(self.stack[self.n_parts])
            self.settle()

    cdef inline int push(self, Part part) except -1 nogil:
        cdef void* larger
        if self.n_parts == self.room:
            larger = realloc(self.stack, (2 * self.room + 64) * sizeof(Part))
            if larger == NULL:
                with gil:
                    raise MemoryError
            self.stack, self.room = <Part*>larger, 2 * self.room + 64
        self.stack[self.n_parts] = part
        self.n_parts += 1
        return 0

    cdef int descend(self, Part part) except -1 nogil:
        """Take a part down as long as its tests have just two outcomes, and stack what it sheds."""
        cdef const ColumnView* view
        cdef int32_t* order
        cdef Part other
        cdef Range members
        cdef int32_t middle
        cdef bint parts_values
        while part.test < self.test_start[part.node + 1]:
            parts_values = self.test_column[part.test] == self.column
            if parts_values:
                self.settle()
                view, order, members = &self.value_view, &self.value_order[0], part.values
            else:
                view = self.table.views + self.slot_of_column[self.test_column[part.test]]
                order, members = &self.row_order[0], part.rows
            if not self.has_two_outcomes(part):
                return self.fan_out(part, view, order, members, parts_values)
            middle = self.part_in_two(part, view, order, members)
            other = within(self.at(part, self.subtree_end[part.node + 1]), parts_values, middle, members.end)
            if middle == members.first:
                part = other
                continue
            if middle < members.end:
                self.push(other)
            part = within(self.at(part, part.node + 1), parts_values, members.first, middle)
        if self.subtree_end[part.node] == part.node + 1:
            self.stop(part)
            return 0
        return self.follow_missing(part)

    cdef inline Part at(self, Part part, int32_t node) noexcept nogil:
        part.node, part.test = node, self.test_start[node]
        return part

    cdef inline bint has_two_outcomes(self, Part part) noexcept nogil:
        """Whether this is a node's last test, and one of its two branches takes what it cannot place."""
        return (
            part.test + 1 == self.test_start[part.node + 1]
            and self.missing_branch[part.node] != fractional
            and self.shape[part.test] != multiway
        )

    cdef inline int32_t part_in_two(
        self, Part part, const ColumnView* view, int32_t* order, Range members
    ) noexcept nogil:
        """Put the members that take the first branch first, and tell where they end."""
        cdef int32_t i, n = members.end - members.first, undecided = self.missing_branch[part.node]
        cdef int32_t* own = order + members.first
        cdef int32_t* place = &self.place[0]
        cdef int8_t* is_turned = &self.is_turned[0]
        cdef ColumnView column = view[0]
        cdef int64_t entry, first = self.level_start[part.test], end = self.level_start[part.test + 1]
        cdef double x, threshold = self.threshold[part.test], beyond = self.is_turned.shape[0] - 1
        if first == end and not self.flipped[part.test]:
            for i in range(n):
                x = cell(&column, own[i])
                place[i] = (x > threshold) | (x != x) & undecided
        elif 0 < end - first < LEVELS_A_MEMBER * n:
            for entry in range(first, end):
                is_turned[self.level_code[entry]] = self.level_branch[entry] ^ undecided
            for i in range(n):
                x = cell(&column, own[i])
                place[i] = is_turned[<Py_ssize_t>(x if x < beyond else beyond)] ^ undecided
            for entry in range(first, end):
                is_turned[self.level_code[entry]] = 0
        else:
            for i in range(n):
                place[i] = self.branch(part.test, cell(&column, own[i]), undecided, undecided)

        cdef int32_t* second = &self.spare[0]
        cdef Py_ssize_t n_second = 0
        for i in range(n):
            own[i - n_second] = second[n_second] = own[i]
            n_second += place[i]
        memcpy(own + n - n_second, second, n_second * sizeof(int32_t))
        return members.end - n_second

    cdef inline int32_t branch(
        self, int64_t test, double x, int32_t if_missing, int32_t if_unlisted
    ) noexcept nogil:
        if x != x:
            return if_missing
        if self.shape[test] == cut:
            return (x > self.threshold[test]) ^ self.flipped[test]
        cdef int64_t half, low = self.level_start[test], n = self.level_start[test + 1] - low
        cdef int32_t code = <int32_t>x
        while n > 1:
            half = n >> 1
            low += half * (self.level_code[low + half] <= code)
            n -= half
        return self.level_branch[low] if self.level_code[low] == code else if_unlisted

    cdef int fan_out(
        self, Part part, const ColumnView* view, int32_t* order, Range members, bint parts_values
    ) except -1 nogil:
        """Sort the members by branch. Last come the undecided, and then those that stop at the node."""
        cdef bint is_multiway = self.shape[part.test] == multiway
        cdef int32_t n_levels = self.level_start[part.test + 1] - self.level_start[part.test]
        cdef int32_t undecided = n_levels if is_multiway else 2
        cdef int32_t i, size, outcome, first = members.first, child = part.node + 1
        cdef int32_t* ends = &self.ends[0]
        cdef Part piece
        memset(ends, 0, (undecided + 2) * sizeof(int32_t))
        for i in range(members.first, members.end):
            self.spare[i] = order[i]
            self.place[i] = self.branch(part.test, cell(view, order[i]), undecided, undecided + is_multiway)
            ends[self.place[i]] += 1
        for outcome in range(undecided + 2):
            size, ends[outcome] = ends[outcome], first
            first += size
        for i in range(members.first, members.end):
            order[ends[self.place[i]]] = self.spare[i]
            ends[self.place[i]] += 1

        first = members.first
        for outcome in range(undecided + 2):
            piece, size = within(part, parts_values, first, ends[outcome]), ends[outcome] - first
            first += size
            if outcome < undecided:
                if size:
                    self.push(self.at(piece, child))
                child = self.subtree_end[child]
            elif size and outcome == undecided:
                piece.test += 1
                self.push(piece)
            elif size:
                self.stop(piece)
        return 0

    cdef int follow_missing(self, Part part) except -1 nogil:
        """No test of the node could place the part."""
        cdef int32_t child = part.node + 1, branch = 0, taken = self.missing_branch[part.node]
        cdef Part piece
        while child < self.subtree_end[part.node]:
            piece = self.at(part, child)
            if taken == fractional:
                piece.reach *= self.branch_share[child]
            if taken == fractional or taken == branch:
                self.push(piece)
            child, branch = self.subtree_end[child], branch + 1
        return 0

    cdef inline void stop(self, Part part) noexcept nogil:
        cdef int32_t i
        cdef double weight = 0 if self.is_weighted else part.rows.end - part.rows.first
        for i in range(part.rows.first, part.rows.end if self.is_weighted else 0):
            weight += self.weights[self.row_order[i]]
        if part.values.first != self.pending_values.first or part.values.end != self.pending_values.end:
            self.settle()
            self.pending_values = part.values
        self.node_values.add(part.node, weight * part.reach, &self.pending[0])

    cdef inline void settle(self) noexcept nogil:
        """Hand the pending sum to its values, before those change their order or others take their place."""
        cdef Py_ssize_t i, k
        for k in range(self.pending.shape[0] if self.pending_values.end else 0):
            for i in range(self.pending_values.first, self.pending_values.end):
                self.sums[self.value_order[i], k] += self.pending[k]
            self.pending[k] = 0
        self.pending_values = Range(0, 0)


cdef inline Part within(Part part, bint of_values, int32_t first, int32_t end) noexcept nogil:
    if of_values:
        part.values = Range(first, end)
    else:
        part.rows = Range(first, end)
    return part
