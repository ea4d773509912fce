from libc.stdint cimport int32_t, int64_t


cdef class NodeValues:
    cdef readonly Py_ssize_t n_outputs, width
    cdef readonly bint has_classes
    cdef readonly object share, winner, first_class, costs
    cdef const int64_t[::1] class_start, count_start
    cdef const int32_t[::1] count_class
    cdef const double[:, ::1] value
    cdef double[::1] shares
    cdef int32_t[:, ::1] winners

    cdef void add(self, Py_ssize_t node, double reach, double* blend) noexcept nogil
    cdef void call_for(self, Py_ssize_t node) noexcept nogil
    cdef void settle(self, double* blend) noexcept nogil
    cdef double share_of(self, Py_ssize_t node, Py_ssize_t label) noexcept nogil


cdef Py_ssize_t first_best(const double* shares, Py_ssize_t n) noexcept nogil
