from .row_groups cimport RowGroups
from .steps cimport Arrival, Steps


cdef void traverse_sets(Steps layout, RowGroups rows, Py_ssize_t n_rows, Arrival* arrivals) noexcept nogil
