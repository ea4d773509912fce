"""The layout that prediction reads: every kind of test, compiled to one kind of step.

A step compares a value with a threshold, and moves to one of two adjacent steps. A test on categories becomes
a binary search among the codes. A missing value moves to `if_missing`: a child, a surrogate, or an end. An
*end* moves to itself, so rows can be stepped together without asking which have arrived. Its `outcome` is the
node where the row stops, or `~node` where the row divides.

Step 0 is the root, and step i + 1 is `Nodes.child[i]`. Further steps follow those. A jump costs nothing,
since a copy of a step acts as the step itself does.
"""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int8_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .._model.nodes import FRACTIONAL, Shape

cdef int fractional = FRACTIONAL, cut = Shape.CUT, multiway = Shape.MULTIWAY
cdef Arrival QUIET_NAN = 0x7FF8ULL << 48
cdef double MOVES_A_TURN = 10  # with more, sparse rows go faster as sets than each on its own


cdef struct Move:  # a step that has no place yet
    double threshold
    int32_t slot, next, if_missing
    bint is_end


cdef class Steps:
    """The steps of a tree. `columns` are those that it reads, by slot. The trees of a forest share them."""

    def __cinit__(self, nodes, Steps sibling=None, tested=None):
        if sibling is None:
            tested = nodes.column if tested is None else tested
            is_read = np.append(np.bincount(tested if len(tested) else [0]) > 0, False)  # ends read one too
            self.columns = np.flatnonzero(is_read).tolist()
            slots = np.where(is_read, np.cumsum(is_read) - 1, len(self.columns))
            self.slot_of_column, self.is_read = slots.astype(np.int32), is_read.view(np.uint8)
        else:
            self.columns, self.slot_of_column = sibling.columns, sibling.slot_of_column
            self.is_read = sibling.is_read
        self.n_nodes = len(nodes)

        # Beside the nodes: two ends and two copies for a test, and two copies for each run of codes.
        cdef int64_t capacity = len(nodes) + 5 * len(nodes.column) + 4 * len(nodes.level_code)
        if capacity > INT32_MAX:
            raise ValueError("This tree is too large to predict with; limit its depth or its leaves.")
        cdef Compiler compiler = Compiler(self, nodes)
        with nogil:
            self.reserve(capacity)
            compiler.reserve()
            compiler.place_nodes()
            compiler.compile_other_nodes()
            self.reserve(compiler.n_steps)
            self.follows_zeros = compiler.follows_zeros() if sibling is None else sibling.follows_zeros
            # Few rows arrive before this depth, so there is no use in looking for them earlier.
            self.usual_depth = compiler.depth_of_first_quarter()
        if compiler.divides_rows:
            self.child_start, self.child_share = nodes.child_start, nodes.branch_share[nodes.child]

        # If the last rows arrive soon after the first, there is no use in looking for any.
        is_step_a_node = len(nodes.level_code) == 0 and 2 * len(nodes.column) < len(nodes)
        self.all_arrive_together = is_step_a_node and self.depth <= self.usual_depth + 2
        if self.all_arrive_together:
            self.usual_depth = self.depth

    cdef int reserve(self, Py_ssize_t n_steps) except -1 nogil:
        self.steps = <Step*>resized(self.steps, n_steps * sizeof(Step))
        self.missing_leap = <int32_t*>resized(self.missing_leap, n_steps * sizeof(int32_t))
        return 0

    def __dealloc__(self):
        PyMem_RawFree(self.steps)
        PyMem_RawFree(self.missing_leap)


cdef void* resized(void* block, size_t n_bytes) except NULL nogil:
    block = PyMem_RawRealloc(block, n_bytes)
    if block == NULL:
        with gil:
            raise MemoryError
    return block


cdef struct Place:  # of a node among the steps
    int32_t own, next_child, depth


@cython.final
cdef class Compiler:
    cdef Steps out
    cdef int32_t n_steps, n_others
    cdef bint divides_rows
    cdef const int32_t[::1] parent, count_class, column, slot_of_column, level_code, level_branch
    cdef const int64_t[::1] count_start, test_start, level_start
    cdef const int8_t[::1] shape, missing_branch
    cdef const uint8_t[::1] flipped
    cdef const double[::1] rows, threshold
    cdef Place* places
    cdef int32_t* others  # the nodes that are neither a leaf nor a plain cut
    cdef double* arriving  # the training rows whose leaf is at each depth
    cdef int32_t* target  # the step of each run of codes,
    cdef double* bound  # its upper end
    cdef Move* moves  # and its move

    def __init__(self, Steps out, nodes):
        self.out, self.slot_of_column = out, out.slot_of_column
        self.n_steps = out.n_nodes
        self.parent, self.rows, self.column = nodes.parent, nodes.rows, nodes.column
        self.count_start, self.count_class = nodes.count_start, nodes.count_class
        self.test_start, self.missing_branch = nodes.test_start, nodes.missing_branch
        self.shape, self.threshold, self.flipped = nodes.shape, nodes.threshold, nodes.flipped.view(np.uint8)
        self.level_start = nodes.level_start
        self.level_code, self.level_branch = nodes.level_code, nodes.level_branch

    cdef int reserve(self) except -1 nogil:
        cdef Py_ssize_t n_nodes = self.out.n_nodes, n_runs = 1, test
        for test in range(self.column.shape[0] if self.level_code.shape[0] else 0):
            n_runs = max(n_runs, 2 * self.n_levels(test) + 1)
        self.places = <Place*>resized(NULL, n_nodes * sizeof(Place))
        self.others = <int32_t*>resized(NULL, n_nodes * sizeof(int32_t))
        self.arriving = <double*>resized(NULL, n_nodes * sizeof(double))
        self.target = <int32_t*>resized(NULL, n_runs * sizeof(int32_t))
        self.bound = <double*>resized(NULL, n_runs * sizeof(double))
        self.moves = <Move*>resized(NULL, n_runs * sizeof(Move))
        return 0

    def __dealloc__(self):
        PyMem_RawFree(self.places)
        PyMem_RawFree(self.others)
        PyMem_RawFree(self.arriving)
        PyMem_RawFree(self.target)
        PyMem_RawFree(self.bound)
        PyMem_RawFree(self.moves)

    cdef void place_nodes(self) noexcept nogil:
        """Give each node its step, and write it as if the node were a leaf or a plain cut.

        Leaves and cuts come in no order that a processor could foresee, so each is made and one is kept.
        """
        cdef Place* places = self.places
        cdef Step* steps = self.out.steps
        cdef int32_t* missing_leap = self.out.missing_leap
        cdef Py_ssize_t last_test = self.column.shape[0] - 1, n_others = 0, node, test, n_tests
        cdef int32_t end = 1, own = 0, depth = 0, deepest = 0, is_fork
        cdef uint64_t bits
        if last_test < 0:
            self.put(0, self.end(0))
            return
        for node in range(self.out.n_nodes):
            if node:
                own, depth = places[self.parent[node]].next_child, places[self.parent[node]].depth + 1
                places[self.parent[node]].next_child = own + 1
            places[node], deepest = Place(own, end, depth), max(deepest, depth)
            n_tests = self.test_start[node + 1] - self.test_start[node]
            test, is_fork = min(self.test_start[node], last_test), -(n_tests > 0)  # all bits or none
            memcpy(&bits, &self.threshold[test], sizeof(bits))
            bits = bits & <int64_t>is_fork | self.arrival(node) & ~<int64_t>is_fork
            memcpy(&steps[own].threshold, &bits, sizeof(bits))
            steps[own].slot, steps[own].next = self.slot(test & is_fork), end & is_fork | own & ~is_fork
            missing_leap[own] = self.missing_branch[node] & is_fork
            end += 2 & is_fork
            if ((self.shape[test] != cut) | (n_tests > 1) | (self.missing_branch[node] < 0)) & is_fork:
                self.others[n_others] = node
                n_others += 1
                end += self.n_levels(test) - 2 if self.shape[test] == multiway else 0
        self.n_others, self.out.depth = n_others, deepest

    cdef void compile_other_nodes(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n_others - 1, -1, -1):  # children first, so that they can be copied
            self.put(self.places[self.others[i]].own, self.compile_node(self.others[i]))

    cdef Py_ssize_t depth_of_first_quarter(self) noexcept nogil:
        """The depth by which a quarter of the training rows have reached their leaves."""
        cdef Py_ssize_t node, depth = 0
        cdef double arrived = 0
        memset(self.arriving, 0, (self.out.depth + 1) * sizeof(double))
        for node in range(1, self.out.n_nodes):
            self.arriving[self.places[node].depth] += self.rows[node] * (
                self.test_start[node] == self.test_start[node + 1]
            )
        while depth < self.out.depth and 4 * arrived < self.rows[0]:
            depth += 1
            arrived += self.arriving[depth]
        return max(1, depth)

    cdef bint follows_zeros(self) noexcept nogil:
        """Whether few of the training rows' moves were to a child other than the one that a zero goes to."""
        cdef Py_ssize_t node
        cdef double moves = 0, turns = 0
        cdef Step fork
        for node in range(1, self.out.n_nodes):
            fork = self.out.steps[self.places[self.parent[node]].own]
            moves += self.rows[node]
            turns += self.rows[node] * (self.places[node].own != fork.next + (0 > fork.threshold))
        return turns * MOVES_A_TURN < moves

    cdef inline Py_ssize_t n_levels(self, Py_ssize_t test) noexcept nogil:
        return self.level_start[test + 1] - self.level_start[test]

    cdef inline int32_t first_child(self, Py_ssize_t node) noexcept nogil:
        return self.places[node + 1].own

    cdef Move compile_node(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t test, own_test = self.test_start[node]
        cdef int32_t fallback
        if self.missing_branch[node] == fractional:
            fallback, self.divides_rows = self.append(self.end(~node)), True
        else:
            fallback = self.first_child(node) + self.missing_branch[node]
        for test in range(self.test_start[node + 1] - 1, own_test, -1):
            fallback = self.append(self.compile_test(node, test, fallback))
        return self.compile_test(node, own_test, fallback)

    cdef Move compile_test(self, Py_ssize_t node, Py_ssize_t test, int32_t fallback) noexcept nogil:
        cdef int32_t first_child = self.first_child(node), unlisted = fallback
        if self.shape[test] != cut:
            if self.shape[test] == multiway:
                unlisted = self.append(self.end(node))
            return self.search(test, self.find_runs(test, first_child, unlisted), fallback)
        if self.flipped[test]:
            return self.fork(
                test, self.threshold[test], self.copy(first_child + 1), self.copy(first_child), fallback
            )
        return Move(self.threshold[test], self.slot(test), first_child, fallback, False)

    cdef Py_ssize_t find_runs(self, Py_ssize_t test, int32_t first_child, int32_t unlisted) noexcept nogil:
        """Part the codes into runs that go the same way, and count the runs."""
        cdef Py_ssize_t entry, n = 0
        cdef double code, previous = -1
        for entry in range(self.level_start[test], self.level_start[test + 1]):
            code = self.level_code[entry]
            if code > previous + 1:
                n = self.extend(n, code - 1, unlisted)
            n = self.extend(n, code, first_child + self.level_branch[entry])
            previous = code
        return self.extend(n, INFINITY, unlisted)

    cdef Py_ssize_t extend(self, Py_ssize_t n, double bound, int32_t target) noexcept nogil:
        if n == 0 or self.target[n - 1] != target:
            n += 1
        self.target[n - 1], self.bound[n - 1] = target, bound
        return n

    cdef Move search(self, Py_ssize_t test, Py_ssize_t n, int32_t fallback) noexcept nogil:
        """Join neighbouring runs in pairs, until one move stands for them all."""
        cdef Py_ssize_t i
        cdef Move* moves = self.moves
        for i in range(n):
            moves[i] = self.copy(self.target[i])
        while n > 1:
            for i in range(n // 2):
                moves[i] = self.fork(test, self.bound[2 * i], moves[2 * i], moves[2 * i + 1], fallback)
                self.bound[i] = self.bound[2 * i + 1]
            if n % 2:
                moves[n // 2], self.bound[n // 2] = moves[n - 1], self.bound[n - 1]
            n = (n + 1) // 2
        return moves[0]

    cdef inline Move fork(
        self, Py_ssize_t test, double bound, Move low, Move high, int32_t fallback
    ) noexcept nogil:
        cdef int32_t pair = self.append(low)
        self.append(high)
        return Move(bound, self.slot(test), pair, fallback, False)

    cdef Move end(self, int32_t outcome) noexcept nogil:
        cdef Arrival arrival = self.arrival(outcome) if outcome >= 0 else QUIET_NAN | <uint32_t>outcome
        cdef Move move = Move(0, self.slot(0) if self.column.shape[0] else 0, 0, 0, True)  # which is in cache
        memcpy(&move.threshold, &arrival, sizeof(arrival))
        return move

    cdef inline Arrival arrival(self, Py_ssize_t node) noexcept nogil:
        cdef Arrival label = 0
        if self.count_class.shape[0]:
            label = self.count_class[self.count_start[node]] + 1
            label *= (self.count_start[node + 1] - self.count_start[node] == 1) & (label <= SOLE_CLASSES)
        return QUIET_NAN | label << 32 | node

    cdef inline int32_t slot(self, Py_ssize_t test) noexcept nogil:
        return self.slot_of_column[self.column[test]]

    cdef inline Move copy(self, int32_t at) noexcept nogil:
        cdef Step step = self.out.steps[at]
        cdef int32_t if_missing = step.next + self.out.missing_leap[at]
        return Move(step.threshold, step.slot, step.next, if_missing, step.next == at)

    cdef inline int32_t append(self, Move move) noexcept nogil:
        self.put(self.n_steps, move)
        self.n_steps += 1
        return self.n_steps - 1

    cdef inline void put(self, int32_t at, Move move) noexcept nogil:
        if move.is_end:
            move.next = move.if_missing = at
        self.out.steps[at] = Step(move.threshold, move.slot, move.next)
        self.out.missing_leap[at] = move.if_missing - move.next
