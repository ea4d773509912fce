"""The rows as a forest reads them: a group goes through all the trees before the next one starts."""

import numpy as np

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t
from libc.string cimport memmove

from .._data.dense cimport DenseColumns
from .row_groups cimport MAX_GROUP, row_groups
from .steps cimport CACHED_BYTES, Step, Steps

cdef enum:
    STEPS_A_COPY = 2  # of a row, for each of its cells: with fewer, copying costs more than it saves
    FEWEST_ROWS_TO_COPY = 16


cdef RowGroups forest_rows(tuple steps, columns, Py_ssize_t first, Py_ssize_t end):
    cdef Steps tree = steps[0]
    cdef RowGroups rows = row_groups(columns, tree, first, end)
    # Each tree reads a group anew, so a group must not be far larger than a tree.
    cdef Py_ssize_t n_bytes = max(4 * tree.n_nodes * <Py_ssize_t>sizeof(Step), CACHED_BYTES)
    cdef Py_ssize_t n_batches = n_bytes // (MAX_GROUP * rows.n_slots * (8 if rows.is_double else 4))
    rows.group_size = min(rows.group_size, MAX_GROUP * max(1, n_batches))
    cdef bint is_read_often = len(steps) * tree.usual_depth >= STEPS_A_COPY * rows.n_slots
    if rows.is_in_place and is_read_often and rows.n_rows >= FEWEST_ROWS_TO_COPY:
        return CopiedGroups(rows)
    return rows


def copies_rows(tuple steps, columns, Py_ssize_t n_rows):
    """Which way the rows would be read, for tests."""
    return isinstance(forest_rows(steps, columns, 0, n_rows), CopiedGroups)


@cython.final
cdef class CopiedGroups(RowGroups):
    """Each group is copied to a tile, row by row, and the rows with no missing value come first.

    Their steps then need neither look up where a column lies nor ask whether its value is missing.
    """

    cdef RowGroups source
    cdef int32_t[::1] row_at

    def __init__(self, RowGroups source):
        self.source, self.row_at = source, np.empty(source.group_size, np.int32)
        tile = np.empty((source.group_size, source.n_slots), np.float64 if source.is_double else np.float32)
        RowGroups.__init__(self, DenseColumns(tile), range(source.n_slots), 0, source.n_rows)
        self.group_size, self.is_in_place, self.order = source.group_size, False, &self.row_at[0]

    cdef Py_ssize_t open(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        if self.is_double:
            copy_rows(self, <double*>self.start[0], self.source.open(first, n), n)
        else:
            copy_rows(self, <float*>self.start[0], self.source.open(first, n), n)
        return 0


cdef void copy_rows(CopiedGroups rows, floating* tile, Py_ssize_t offset, Py_ssize_t n) noexcept nogil:
    cdef const char** start = rows.source.start
    cdef Py_ssize_t row, slot, width = rows.n_slots, stride = rows.source.stride, front = 0, back = n
    cdef floating* cells
    cdef bint has_missing
    for row in range(n):
        cells, has_missing = tile + front * width, False
        for slot in range(width):
            cells[slot] = (<const floating*>(start[slot] + offset + row * stride))[0]
            has_missing |= cells[slot] != cells[slot]
        if has_missing:
            back -= 1
            memmove(tile + back * width, cells, width * sizeof(floating))
            rows.row_at[back] = row
        else:
            rows.row_at[front] = row
            front += 1
    rows.n_complete = front
