"""Any input, as prediction reads it: a group of rows at a time, in columns of one type and one stride."""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcmp, memset

from .._data.dense cimport ColumnView, cell
from .steps cimport unlikely

cdef enum:
    AT_ONCE = 4  # entries

cdef object ndarray = np.ndarray
cdef Py_ssize_t TILE_CELLS = 1 << 22, FEWEST_TILE_ROWS = 60


cdef RowGroups row_groups(columns, Steps layout, Py_ssize_t first, Py_ssize_t end, bint one_by_one=False):
    """Rows `first:end` of a matrix, a list of arrays or a CSR matrix, in the columns that `layout` reads.

    They are for `traverse`, unless they are to be walked `one_by_one`.
    """
    cdef list read = layout.columns
    if isinstance(columns, ndarray):
        return RowGroups(DenseColumns(columns), read, first, end)
    if not isinstance(columns, list):
        return SparseGroups(columns, layout, first, end, one_by_one)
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


@cython.final
cdef class SparseGroups(RowGroups):
    """Each group is put in a tile with a column for each slot, once for all the trees.

    Rows that go down as sets have their entries marked, and the tile's other cells are never read or wiped.
    If the entries are all equal, as in a one-hot table, the marks alone are enough. Rows that go down each on
    its own are spread over zeros.
    """

    cdef const int64_t[::1] row_start
    cdef const int32_t[::1] column, slot_of_column
    cdef const uint8_t[::1] is_read
    cdef DenseColumns values
    cdef Py_ssize_t[::1] listed  # entries of the open group; after `spread`, the cells that they have filled
    cdef Py_ssize_t n_filled

    def __init__(self, matrix, Steps layout, Py_ssize_t first, Py_ssize_t end, bint one_by_one):
        cdef Py_ssize_t n_rows = end - first, n_slots = len(layout.columns), size, slot
        self.row_start = row_start = matrix.indptr[first : end + 1].astype(np.int64)
        entries, n_stored = slice(row_start[0], row_start[n_rows]), min(len(matrix.data), len(matrix.indices))
        if entries.start < 0 or (row_start[1:] < row_start[:n_rows]).any() or entries.stop > n_stored:
            raise ValueError("The sparse matrix is damaged: its indptr does not rise within its data.")
        row_start -= entries.start
        self.column = np.ascontiguousarray(matrix.indices[entries], np.int32)
        self.values = DenseColumns([np.ascontiguousarray(matrix.data[entries])])
        self.slot_of_column, self.is_read = layout.slot_of_column, layout.is_read
        if not one_by_one and (self.find_sole_value() or layout.follows_zeros):
            self.marks = <RowSet*>PyMem_Malloc(n_slots * sizeof(RowSet))
            if self.marks == NULL:
                raise MemoryError

        size = max(1, min(MAX_GROUP, max(TILE_CELLS // n_slots, FEWEST_TILE_ROWS), n_rows))
        size = 1 if one_by_one else size
        most_entries = (row_start[size:] - row_start[: max(0, n_rows + 1 - size)]).max(initial=0)
        self.listed = np.empty(most_entries + 1, np.intp)
        tile = (np.empty if self.marks else np.zeros)(size * n_slots, matrix.data.dtype)
        RowGroups.__init__(self, DenseColumns([tile]), [0] * n_slots, 0, n_rows)
        self.group_size, self.is_in_place = size, False
        for slot in range(n_slots):
            self.start[slot] += slot * size * self.stride

    def __dealloc__(self):
        PyMem_Free(self.marks)

    cdef bint find_sole_value(self) noexcept:
        """Whether the entries are all one number, which is so if each has the bytes of the next."""
        cdef const ColumnView* values = self.values.views
        cdef Py_ssize_t n_bytes = (self.values.n_rows - 1) * values.stride
        with nogil:
            if self.values.n_rows and memcmp(values.data, values.data + values.stride, n_bytes) == 0:
                self.sole_value = cell(values, 0)
                self.has_sole_value = self.sole_value == self.sole_value
        return self.has_sole_value

    cdef Py_ssize_t open(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
        if self.is_double:
            fill(self, <double*>self.start[0], first, n)
        else:
            fill(self, <float*>self.start[0], first, n)
        return 0


cdef void fill(SparseGroups rows, floating* cells, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(rows.n_filled):
        cells[rows.listed[i]] = 0
    cdef const int32_t* column = &rows.column[0] if rows.column.shape[0] else NULL
    list_entries(rows, column, rows.row_start[first], rows.row_start[first + n])
    if not rows.marks:
        spread(rows, column, cells, &rows.row_start[first + 1], n)
    elif not mark(rows, column, cells, &rows.row_start[first + 1], n):
        rows.has_sole_value = False
        mark(rows, column, cells, &rows.row_start[first + 1], n)


cdef void list_entries(
    SparseGroups rows, const int32_t* column, Py_ssize_t entry, Py_ssize_t end
) noexcept nogil:
    """List those of the entries `entry:end` that some test reads, and then `end`, which stops a scan."""
    cdef const uint8_t* is_read = &rows.is_read[0]
    cdef uint32_t beyond = rows.is_read.shape[0] - 1  # stands for all later columns, and for negative ones
    cdef Py_ssize_t* listed = &rows.listed[0]
    cdef Py_ssize_t is_kept[AT_ONCE]
    cdef Py_ssize_t i
    while entry + AT_ONCE <= end:  # several loads and then their stores are faster than each in turn
        for i in range(AT_ONCE):
            is_kept[i] = is_read[min(<uint32_t>column[entry + i], beyond)]
        for i in range(AT_ONCE):
            listed[0] = entry + i
            listed += is_kept[i]
        entry += AT_ONCE
    for i in range(entry, end):
        listed[0] = i
        listed += is_read[min(<uint32_t>column[i], beyond)]
    listed[0] = end


cdef void spread(
    SparseGroups rows, const int32_t* column, floating* cells, const int64_t* row_end, Py_ssize_t n
) noexcept nogil:
    cdef const floating* values = <const floating*>rows.values.views.data
    cdef const int32_t* slot_of_column = &rows.slot_of_column[0]
    cdef Py_ssize_t* listed = &rows.listed[0]
    cdef Py_ssize_t row, end, entry, at, size = rows.group_size
    for row in range(n):
        end = row_end[row]
        while listed[0] < end:
            entry = listed[0]
            listed[0] = at = slot_of_column[column[entry]] * size + row
            cells[at] += values[entry]  # repeats add up
            listed += 1
    rows.n_filled = listed - &rows.listed[0]


cdef bint mark(
    SparseGroups rows, const int32_t* column, floating* cells, const int64_t* row_end, Py_ssize_t n
) noexcept nogil:
    """Repeats add up. So with `has_sole_value` this gives up at a repeat, and returns False."""
    cdef const floating* values = <const floating*>rows.values.views.data
    cdef const int32_t* slot_of_column = &rows.slot_of_column[0]
    cdef const Py_ssize_t* listed = &rows.listed[0]
    cdef Py_ssize_t row, end, entry, slot, size = rows.group_size
    cdef bint has_sole_value = rows.has_sole_value
    cdef uint64_t bit, marked
    cdef uint64_t* words
    memset(rows.marks, 0, rows.n_slots * sizeof(RowSet))
    for row in range(n):
        end, words, bit = row_end[row], &rows.marks.words[row >> 6], 1ULL << (row & 63)
        while listed[0] < end:
            entry = listed[0]
            slot = slot_of_column[column[entry]]
            marked = words[slot * WORDS]
            words[slot * WORDS] = marked | bit
            if unlikely(marked & bit != 0):
                if has_sole_value:
                    return False
                cells[slot * size + row] += values[entry]
            elif not has_sole_value:
                cells[slot * size + row] = values[entry]
            listed += 1
    return True
