from .row_groups cimport RowGroups


cdef RowGroups forest_rows(tuple steps, columns, Py_ssize_t first, Py_ssize_t end)
