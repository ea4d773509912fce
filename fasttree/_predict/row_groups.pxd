from libc.stdint cimport int32_t, uint64_t

from .._data.dense cimport DenseColumns
from .steps cimport Steps

cdef enum:
    MAX_GROUP = 240
    WORDS = (MAX_GROUP + 63) // 64


cdef struct RowSet:  # a bit for each row of a group
    uint64_t words[WORDS]


cdef class RowGroups:
    cdef Py_ssize_t n_rows, n_slots, group_size  # the last is the most rows that can be open
    cdef const char** start  # by slot: where row 0 of the open group lies, less the offset that `open` gave
    cdef Py_ssize_t stride
    cdef bint is_double, is_in_place
    cdef DenseColumns table
    cdef RowSet* marks  # if not NULL: by slot, the rows that have an entry. Only their cells may be read
    cdef bint has_sole_value  # then no cell may be read, and every entry is `sole_value`
    cdef double sole_value
    cdef const int32_t* order  # if not NULL: the row at each place of the open group
    cdef Py_ssize_t n_complete  # so many of its first places have their slots side by side, and none missing

    cdef Py_ssize_t open(self, Py_ssize_t first, Py_ssize_t n) noexcept nogil


cdef RowGroups row_groups(columns, Steps layout, Py_ssize_t first, Py_ssize_t end, bint one_by_one=*)
