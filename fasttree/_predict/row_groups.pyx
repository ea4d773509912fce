"""Any input, as prediction reads it: a group of rows at a time, in columns of one type and one stride."""

import numpy as np

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cython cimport floating
from libc.stdint cimport uint32_t

cdef object ndarray = np.ndarray
cdef Py_ssize_t TILE_CELLS = 1 << 18, FEWEST_TILE_ROWS = 60


cdef RowGroups row_groups(columns, list read, slot_of_column, Py_ssize_t first, Py_ssize_t end):
    """Rows `first:end` of a matrix, a list of arrays or a CSR matrix, in the columns that are `read`."""
    if isinstance(columns, ndarray):
        return RowGroups(DenseColumns(columns), read, first, end)
    if not isinstance(columns, list):
        return SparseGroups(columns, len(read), slot_of_column, first, end)
    arrays = [columns[column] for column in read]
    cdef DenseColumns table = DenseColumns(arrays)
    if is_uniform(table):
        return RowGroups(table, range(len(read)), first, end)
    table = DenseColumns([np.ascontiguousarray(array[first:end], np.float64) for array in arrays])
    return RowGroups(table, range(len(read)), 0, end - first)


cdef bint is_uniform(DenseColumns table) noexcept:
    cdef Py_ssize_t column
    cdef const ColumnView* views = table.views
    for column in range(1, table.n_columns):
        if views[column].stride != views[0].stride or views[column].is_double != views[0].is_double:
            return False
    return True


cdef class RowGroups:
    """Dense rows, read where they lie."""

    def __init__(self, DenseColumns table, read, Py_ssize_t first, Py_ssize_t end):
        cdef Py_ssize_t slot, column
        self.table = table
        self.n_rows, self.n_slots = end - first, len(read)
        self.group_size, self.is_in_place = self.n_rows, True
        self.stride = table.views[0].stride
        self.is_double = table.views[0].is_double
        self.start = <const char**>PyMem_Malloc(len(read) * sizeof(char*))
        if self.start == NULL:
            raise MemoryError
        for slot, column in enumerate(read):
            if column >= table.n_columns:
                raise ValueError("The tree reads a column that the input does not have.")
            self.start[slot] = table.views[column].data + first * self.stride

    def __dealloc__(self):
        PyMem_Free(self.start)

    cdef Py_ssize_t open(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        """Make n rows readable, and give the offset of the first from `start`."""
        return first * self.stride


cdef class SparseGroups(RowGroups):
    """Each group is spread over a dense tile, once for all the trees.

    A column for every slot may not fit the cache. Then only the slots in which the group has a value get one,
    and the others share a column of zeros.
    """

    cdef const int64_t[::1] row_start
    cdef const int32_t[::1] column, slot_of_column
    cdef DenseColumns values
    cdef char* tile
    cdef bint shares_zeros
    cdef uint32_t[::1] filled_slots, filled_cells  # by the open group
    cdef Py_ssize_t n_filled_slots, n_filled_cells

    def __init__(self, matrix, Py_ssize_t n_slots, slot_of_column, Py_ssize_t first, Py_ssize_t end):
        cdef Py_ssize_t n_rows = end - first, size, slot
        self.row_start = row_start = matrix.indptr[first : end + 1].astype(np.int64)
        entries, n_stored = slice(row_start[0], row_start[n_rows]), min(len(matrix.data), len(matrix.indices))
        if entries.start < 0 or (row_start[1:] < row_start[:n_rows]).any() or entries.stop > n_stored:
            raise ValueError("The sparse matrix is damaged: its indptr does not rise within its data.")
        row_start -= entries.start
        self.column = np.ascontiguousarray(matrix.indices[entries], np.int32)
        self.values, self.slot_of_column = DenseColumns([matrix.data[entries]]), slot_of_column

        size = max(1, min(MAX_GROUP, max(TILE_CELLS // n_slots, FEWEST_TILE_ROWS), n_rows))
        most_entries = (row_start[size:] - row_start[: max(0, n_rows + 1 - size)]).max(initial=0)
        self.filled_slots, self.filled_cells = np.empty((2, most_entries + 1), np.uint32)
        self.shares_zeros = size * n_slots > TILE_CELLS
        n_columns = min(n_slots, most_entries) + 1 if self.shares_zeros else n_slots
        tile = np.zeros(size * n_columns, matrix.data.dtype)
        RowGroups.__init__(self, DenseColumns([tile]), [0] * n_slots, 0, n_rows)
        self.tile, self.group_size, self.is_in_place = <char*>self.start[0], size, False
        for slot in range(0 if self.shares_zeros else n_slots):
            self.start[slot] += slot * size * self.stride

    cdef Py_ssize_t open(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        if self.is_double:
            spread(self, <double*>self.tile, first, n)
        else:
            spread(self, <float*>self.tile, first, n)
        return 0


cdef void spread(SparseGroups rows, floating* cells, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef uint32_t* filled_slots = &rows.filled_slots[0]
    cdef uint32_t* filled = &rows.filled_cells[0]
    cdef floating** column_of = <floating**>rows.start
    cdef const int32_t* slot_of_column = &rows.slot_of_column[0]
    cdef size_t beyond = rows.slot_of_column.shape[0] - 1  # stands for all later columns
    cdef uint32_t n_slots = rows.n_slots, slot
    cdef Py_ssize_t stride = rows.values.views.stride, size = rows.group_size
    cdef Py_ssize_t n_filled = 0, n_columns = 0, n_before, start, length, is_new, row, i
    cdef bint shares_zeros = rows.shares_zeros
    cdef const int32_t* column
    cdef const char* values
    for i in range(rows.n_filled_cells):
        cells[filled[i]] = 0
    for i in range(rows.n_filled_slots):
        column_of[filled_slots[i]] = cells
    for row in range(n):
        start, n_before = rows.row_start[first + row], n_filled
        length = rows.row_start[first + row + 1] - start
        if not length:
            continue
        column, values = &rows.column[start], rows.values.views.data + start * stride
        for i in range(length):  # for now, the entries that a test reads
            filled[n_filled] = i
            n_filled += <uint32_t>slot_of_column[min(<size_t>column[i], beyond)] < n_slots
        for i in range(n_before, n_filled):
            slot = slot_of_column[column[filled[i]]]
            if shares_zeros:
                filled_slots[n_columns], is_new = slot, column_of[slot] == cells
                n_columns += is_new
                column_of[slot] += is_new * n_columns * size
            column_of[slot][row] += (<const floating*>(values + filled[i] * stride))[0]  # repeats add up
            filled[i] = column_of[slot] + row - cells
    rows.n_filled_cells, rows.n_filled_slots = n_filled, n_columns
