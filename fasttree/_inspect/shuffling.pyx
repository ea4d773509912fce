"""How much worse trees predict when a set of columns is shuffled.

A row takes the set's values from another row of its block, its *donor*. The rows of a block are in random
order, so the donor is simply the row so many places further on. Each row goes down a tree once, and each
step on its way is also tried with the donors' values. Only where one of those leads elsewhere does a
*detour* begin. Detours wait in a queue and take their steps in turn, so that their loads overlap.

In a column of few values, several shuffles often give a row the same one. Only the first is followed.
"""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .._data.dense cimport DenseColumns, cell
from .._model.node_values cimport NodeValues
from .._predict.steps cimport Arrival, Step, Steps, advance, arrival_at, is_end, outcome_of, sole_class_of
from .._predict.walk cimport Walk
from .._prune.losses cimport Loss

cdef enum:
    SHUFFLE_BITS = 3
    MAX_SHUFFLES = 1 << SHUFFLE_BITS  # in one call
    QUEUE = 256  # detours; they stay in the first cache
    BURST = 3  # steps between two looks for detours that have ended

cdef enum:
    OWN, DONOR

SHUFFLES_AT_ONCE = MAX_SHUFFLES


cdef struct Departure:
    int32_t at  # the step that the donor's value leads to
    int32_t key  # the set, and in the low bits the shuffle


cdef struct Detour:
    uint32_t at
    int32_t key
    uint32_t rows[2]  # where the row itself, and its donor, begin in the block


def copy_block(DenseColumns table, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns):
    """These rows and columns of a table, as a matrix."""
    result = np.empty((len(rows), len(columns)))
    cdef double[:, ::1] block = result
    cdef Py_ssize_t i, slot
    with nogil:
        for i in range(rows.shape[0]):
            for slot in range(columns.shape[0]):
                block[i, slot] = cell(table.views + columns[slot], rows[i])
    return result


cdef class Shuffles:
    """Finds and follows the detours of one block, which has a column for each slot of the trees' steps.

    A subclass says in `add` what to make of them. The result is `rises`: for each row and set, the rise in
    the row's loss, summed over the shuffles.
    """

    cdef const double[:, ::1] block, targets
    cdef const int32_t[::1] set_of_slot
    cdef Py_ssize_t n_sets, first_shuffle, n_shuffles, n_queued
    cdef double[:, ::1] rises
    cdef Arrival[::1] arrivals  # of each row as it is, in the tree at hand
    cdef uint8_t[::1] departed  # for each set, a bit for each shuffle in which the row has left its way
    cdef uint8_t[:, ::1] repeated  # such bits by row and set, where an earlier shuffle gave the same value
    cdef Departure* departures
    cdef Detour* queue
    cdef Detour* ended

    def __init__(self, block, targets, set_of_slot, n_sets, range_of_shuffles):
        self.block, self.targets, self.set_of_slot, self.n_sets = block, targets, set_of_slot, n_sets
        self.first_shuffle, self.n_shuffles = range_of_shuffles.start, len(range_of_shuffles)
        if self.n_shuffles > MAX_SHUFFLES or block.size >= 2**32:
            raise ValueError("There are too many shuffles, or too many cells, for one block.")
        self.rises = np.zeros((len(block), n_sets))
        self.arrivals, self.departed = np.empty(len(block), np.uint64), np.zeros(n_sets, np.uint8)
        self.repeated = np.zeros((len(block), n_sets), np.uint8)
        cdef Py_ssize_t most_a_row = n_sets * self.n_shuffles + 1
        self.departures = <Departure*>PyMem_Malloc(most_a_row * sizeof(Departure))
        self.queue = <Detour*>PyMem_Malloc(2 * (QUEUE + most_a_row) * sizeof(Detour))
        if self.departures == NULL or self.queue == NULL:
            raise MemoryError
        self.ended = self.queue + QUEUE + most_a_row

    def __dealloc__(self):
        PyMem_Free(self.departures)
        PyMem_Free(self.queue)

    cdef void add(self, Py_ssize_t tree, const Step* steps, const Detour* ended, Py_ssize_t n) noexcept nogil:
        pass

    cdef void shuffle(
        self, Py_ssize_t tree, Steps layout, const int32_t* rows, Py_ssize_t n_rows, Py_ssize_t first_shift
    ) noexcept nogil:
        """Shuffle two or more rows among themselves. No row is its own donor."""
        cdef Py_ssize_t i, k, place, n_slots = self.block.shape[1]
        cdef Py_ssize_t shifts[MAX_SHUFFLES]
        cdef uint32_t donors[MAX_SHUFFLES]
        for k in range(self.n_shuffles):
            shifts[k] = shift_of(first_shift + self.first_shuffle + k, n_rows)
        for i in range(n_rows):
            for k in range(self.n_shuffles):
                place = i + shifts[k]
                donors[k] = rows[place - n_rows if place >= n_rows else place] * n_slots
            find_detours(self, layout, rows[i], donors)
            while self.n_queued >= QUEUE:
                follow_detours(self, tree, layout)
        while self.n_queued:
            follow_detours(self, tree, layout)


cdef inline Py_ssize_t shift_of(Py_ssize_t shuffle, Py_ssize_t n_rows) noexcept nogil:
    return 1 + shuffle % (n_rows - 1)


cdef inline Py_ssize_t row_of(Shuffles self, const Detour* detour) noexcept nogil:
    return detour.rows[OWN] // <uint32_t>self.block.shape[1]


cdef void find_detours(Shuffles self, Steps layout, int32_t row, const uint32_t* donors) noexcept nogil:
    cdef const Step* steps = layout.steps
    cdef const int32_t* missing_leap = layout.missing_leap
    cdef const int32_t* set_of_slot = &self.set_of_slot[0]
    cdef const double* cells = &self.block[0, 0]
    cdef const double* column
    cdef uint8_t* departed = &self.departed[0]
    cdef const uint8_t* repeated = &self.repeated[row, 0]
    cdef Departure* departures = self.departures
    cdef Py_ssize_t i, k, n = 0, n_shuffles = self.n_shuffles
    cdef uint32_t own = row * self.block.shape[1], before, now, is_new
    cdef int32_t at = 0, following, other, column_set, key
    while not is_end(steps, at):
        column, column_set = cells + steps[at].slot, set_of_slot[steps[at].slot]
        following = advance(steps, missing_leap, at, column[own])
        before = now = departed[column_set] | repeated[column_set]
        for k in range(n_shuffles):  # with no branch, since a donor may lead either way
            other = advance(steps, missing_leap, at, column[donors[k]])
            is_new = (other != following) & ~(before >> k)
            departures[n] = Departure(other, column_set << SHUFFLE_BITS | k)
            n += is_new
            now |= is_new << k
        departed[column_set] = now & ~repeated[column_set]
        at = following
    self.arrivals[row] = arrival_at(steps, at)

    if outcome_of(arrival_at(steps, at)) < 0:  # the row divides here, and its parts may meet any column
        for column_set in range(self.n_sets):
            for k in range(n_shuffles):
                departures[n] = Departure(at, column_set << SHUFFLE_BITS | k)
                n += ~((departed[column_set] | repeated[column_set]) >> k) & 1

    cdef Detour* queued = self.queue + self.n_queued
    for i in range(n):
        key = departures[i].key
        departed[key >> SHUFFLE_BITS] = 0
        queued[i].at, queued[i].key = departures[i].at, key
        queued[i].rows[OWN], queued[i].rows[DONOR] = own, donors[key & (MAX_SHUFFLES - 1)]
    self.n_queued += n


cdef void follow_detours(Shuffles self, Py_ssize_t tree, Steps layout) noexcept nogil:
    """Move every queued detour a few steps on, and hand over those that have ended."""
    cdef const Step* steps = layout.steps
    cdef const int32_t* missing_leap = layout.missing_leap
    cdef const int32_t* set_of_slot = &self.set_of_slot[0]
    cdef const double* cells = &self.block[0, 0]
    cdef Detour* queue = self.queue
    cdef Detour* ended = self.ended
    cdef Py_ssize_t i, _, slot, n = self.n_queued, n_moving = 0, n_ended = 0
    cdef uint32_t row, is_shuffled, has_ended
    for _ in range(BURST):
        for i in range(n):
            slot = steps[queue[i].at].slot
            is_shuffled = set_of_slot[slot] == queue[i].key >> SHUFFLE_BITS
            row = queue[i].rows[is_shuffled]
            queue[i].at = advance(steps, missing_leap, queue[i].at, cells[row + slot])
    for i in range(n):
        has_ended = is_end(steps, queue[i].at)
        memcpy(ended + n_ended, queue + i, sizeof(Detour))
        memcpy(queue + n_moving, ended + n_ended, sizeof(Detour))
        n_moving += 1 - has_ended
        n_ended += has_ended
    self.n_queued = n_moving
    self.add(tree, steps, ended, n_ended)


@cython.final
cdef class OutOfBagShuffles(Shuffles):
    """The loss is that of each tree alone, on the rows that it did not draw."""

    cdef PyObject** losses

    def run(self, tuple steps, tuple losses, const uint8_t[:, ::1] is_out, Py_ssize_t n_repeats):
        """The rises, summed over the trees too; and how many trees each row's are from."""
        cdef PyObject** layouts = PySequence_Fast_ITEMS(steps)
        cdef Py_ssize_t tree, row, n, n_rows = self.block.shape[0], n_trees = len(steps)
        cdef int32_t[::1] rows = np.empty(n_rows, np.int32), n_voters = np.zeros(n_rows, np.int32)
        self.losses = PySequence_Fast_ITEMS(losses)
        with nogil:
            for tree in range(n_trees):
                n = 0
                for row in range(n_rows):
                    rows[n] = row
                    n += is_out[tree, row]
                if n > 1:
                    self.shuffle(tree, <Steps>layouts[tree], &rows[0], n, tree * n_repeats)
                    for row in range(n):
                        n_voters[rows[row]] += 1
        return np.asarray(self.rises), np.asarray(n_voters)

    cdef void add(self, Py_ssize_t tree, const Step* steps, const Detour* ended, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i, row
        cdef const double* target
        for i in range(n):
            row = row_of(self, ended + i)
            target = &self.targets[row, 0]
            self.rises[row, ended[i].key >> SHUFFLE_BITS] += (
                (<Loss>self.losses[tree]).of_node(outcome_of(arrival_at(steps, ended[i].at)), target)
                - (<Loss>self.losses[tree]).of_node(outcome_of(self.arrivals[row]), target)
            )


@cython.final
cdef class HeldOutShuffles(Shuffles):
    """The loss is that of the mean of the trees' values."""

    cdef PyObject** node_values
    cdef Py_ssize_t width
    cdef double[:, ::1] sums  # of the trees' values, for each row as it is
    cdef double[:, :, ::1] changes  # in that sum: by row, by set, and then by shuffle and class or output
    cdef uint8_t[:, ::1] has_changes  # in a wide table, most of a row's sets have none
    cdef uint8_t[:, :, ::1] copies  # how many shuffles each stands for, beside itself
    # For a row that divides, which it can only in a lone tree:
    cdef Walk walk
    cdef double[::1] mixed_row, blend
    cdef size_t[::1] mixed_cells  # the address of each

    def run(self, tuple steps, tuple node_values):
        """The rises."""
        cdef PyObject** layouts = PySequence_Fast_ITEMS(steps)
        cdef NodeValues first = node_values[0]
        cdef Py_ssize_t tree, row, n_rows = self.block.shape[0], n_trees = len(steps)
        cdef const int32_t[::1] rows = np.arange(n_rows, dtype=np.int32)
        self.node_values, self.width = PySequence_Fast_ITEMS(node_values), first.width
        self.sums = np.zeros((n_rows, self.width))
        self.changes = np.zeros((n_rows, self.n_sets, self.n_shuffles * self.width))
        self.has_changes = np.zeros((n_rows, self.n_sets), np.uint8)
        self.copies = np.zeros((n_rows, self.n_sets, self.n_shuffles), np.uint8)
        cdef const int64_t[::1] n_slots = np.bincount(self.set_of_slot).astype(np.int64)
        self.walk, self.blend = Walk(steps[0]), np.empty(self.width)
        self.mixed_row = mixed = np.empty(self.block.shape[1])
        self.mixed_cells = mixed.ctypes.data + np.arange(0, mixed.nbytes, mixed.itemsize, np.uintp)
        with nogil:
            for row in range(n_rows):
                self.find_repeats(row, &n_slots[0])
            for tree in range(n_trees):
                self.shuffle(tree, <Steps>layouts[tree], &rows[0], n_rows, 0)
                self.add_own_values(<NodeValues>self.node_values[tree])
            for row in range(n_rows):
                self.score(row, first, n_trees)
        return np.asarray(self.rises)

    cdef void find_repeats(self, Py_ssize_t row, const int64_t* n_slots) noexcept nogil:
        """Only in sets of one slot. The row's own value leads nowhere else, so it is passed over."""
        cdef Py_ssize_t slot, column_set, k, earlier, n_rows = self.block.shape[0]
        cdef const double* donors[MAX_SHUFFLES]
        for k in range(self.n_shuffles):
            donors[k] = &self.block[(row + shift_of(self.first_shuffle + k, n_rows)) % n_rows, 0]
        for slot in range(self.block.shape[1]):
            column_set = self.set_of_slot[slot]
            for k in range(1, self.n_shuffles if n_slots[column_set] == 1 else 0):
                for earlier in range(k if donors[k][slot] != self.block[row, slot] else 0):
                    if donors[earlier][slot] == donors[k][slot]:
                        self.repeated[row, column_set] |= 1 << k
                        self.copies[row, column_set, earlier] += 1
                        break

    cdef void add_own_values(self, NodeValues values) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(self.block.shape[0]):
            if outcome_of(self.arrivals[row]) < 0:
                self.add_blend(row, -1, 0, 1, &self.sums[row, 0])
            else:
                add_value(values, self.arrivals[row], 1, &self.sums[row, 0])

    cdef void add(self, Py_ssize_t tree, const Step* steps, const Detour* ended, Py_ssize_t n) noexcept nogil:
        self.add_changes(<NodeValues>self.node_values[tree], steps, ended, n)

    cdef void add_changes(
        self, NodeValues values, const Step* steps, const Detour* ended, Py_ssize_t n
    ) noexcept nogil:
        cdef bint is_one_number = self.width == 1 and not values.has_classes
        cdef const double* number = &values.value[0, 0] if is_one_number else NULL
        cdef Py_ssize_t i, row, column_set
        cdef Arrival own, other
        cdef double* change
        for i in range(n):
            row, column_set = row_of(self, ended + i), ended[i].key >> SHUFFLE_BITS
            own, other = self.arrivals[row], arrival_at(steps, ended[i].at)
            change = &self.changes[row, column_set, (ended[i].key & (MAX_SHUFFLES - 1)) * self.width]
            self.has_changes[row, column_set] = True
            if (outcome_of(own) | outcome_of(other)) < 0:
                self.add_blend(row, column_set, ended[i].rows[DONOR], 1, change)
                self.add_blend(row, -1, 0, -1, change)
            elif number:
                change[0] += number[outcome_of(other)] - number[outcome_of(own)]
            else:
                add_value(values, other, 1, change)
                add_value(values, own, -1, change)

    cdef void add_blend(
        self, Py_ssize_t row, int32_t column_set, uint32_t donor, double sign, double* sums
    ) noexcept nogil:
        """Add the lone tree's value for a row that has a donor's cells in one set of columns, or in none."""
        cdef Py_ssize_t slot, k
        cdef const double* own = &self.block[row, 0]
        cdef const double* given = &self.block[0, 0] + donor
        for slot in range(self.block.shape[1]):
            self.mixed_row[slot] = given[slot] if self.set_of_slot[slot] == column_set else own[slot]
        memset(&self.blend[0], 0, self.width * sizeof(double))
        self.walk.run(<const char**>&self.mixed_cells[0], 0, True)
        self.walk.blend(<NodeValues>self.node_values[0], &self.blend[0])
        for k in range(self.width):
            sums[k] += sign * self.blend[k]

    cdef void score(self, Py_ssize_t row, NodeValues values, Py_ssize_t n_trees) noexcept nogil:
        """A change c in a prediction whose error is e raises the squared error by c (2 e + c)."""
        cdef Py_ssize_t column_set, shuffle, k
        cdef double* error = &self.sums[row, 0]
        cdef double change, rise, share = 1.0 / n_trees
        for k in range(self.width):
            error[k] *= share
        for k in range(values.n_outputs):
            if not values.has_classes:
                error[k] -= self.targets[row, k]
            elif self.targets[row, k] >= 0:  # a label that the model never saw has no probability
                error[values.class_start[k] + <Py_ssize_t>self.targets[row, k]] -= 1
        for column_set in range(self.n_sets):
            if self.has_changes[row, column_set]:
                rise = 0
                for shuffle in range(self.n_shuffles):
                    for k in range(self.width):
                        change = self.changes[row, column_set, shuffle * self.width + k] * share
                        rise += change * (2 * error[k] + change) * (1 + self.copies[row, column_set, shuffle])
                self.rises[row, column_set] = rise / values.n_outputs


cdef inline void add_value(NodeValues values, Arrival arrival, double sign, double* sums) noexcept nogil:
    if sole_class_of(arrival) >= 0:
        sums[sole_class_of(arrival)] += sign
    else:
        values.add(outcome_of(arrival), sign, sums)
