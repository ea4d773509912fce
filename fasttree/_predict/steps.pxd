from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy


cdef extern from *:
    bint unlikely(bint condition) noexcept nogil  # Cython's own hint, which keeps the usual way free of jumps


cdef struct Step:
    double threshold  # at an end, a NaN that holds its `Arrival`
    int32_t slot  # of the column, among those that the tree reads
    int32_t next  # where `x <= threshold` goes; a greater value goes one further


# An end's outcome in the low 32 bits. Above them, if its node holds one class alone, that class plus 1.
ctypedef uint64_t Arrival

cdef enum:
    CACHED_BYTES = 1 << 19  # about what a core has to itself
    SOLE_CLASSES = (1 << 19) - 1  # the room that a NaN has for them


cdef class Steps:
    cdef readonly object columns, slot_of_column, is_read
    cdef readonly Py_ssize_t n_nodes, depth, usual_depth
    cdef readonly bint all_arrive_together
    cdef public bint follows_zeros  # whether rows nearly always go the way that a zero would; tests set it
    cdef Step* steps
    cdef int32_t* missing_leap  # from `next` to where a missing value goes
    cdef const int64_t[::1] child_start  # these two only if a row can divide
    cdef const double[::1] child_share

    cdef int reserve(self, Py_ssize_t n_steps) except -1 nogil


cdef inline int32_t advance(
    const Step* steps, const int32_t* missing_leap, size_t at, double x
) noexcept nogil:
    if unlikely(x != x):  # volatile, or the compiler loads `next` before the branch, which slows other rows
        return (<volatile const Step*>steps)[at].next + missing_leap[at]
    return steps[at].next + (x > steps[at].threshold)


cdef inline bint is_end(const Step* steps, int32_t at) noexcept nogil:
    return steps[at].next == at


cdef inline Arrival arrival_at(const Step* steps, size_t at) noexcept nogil:
    cdef Arrival bits
    memcpy(&bits, &steps[at].threshold, sizeof(bits))
    return bits


cdef inline int32_t outcome_of(Arrival arrival) noexcept nogil:
    return <int32_t>arrival


cdef inline Py_ssize_t sole_class_of(Arrival arrival) noexcept nogil:
    """-1 if there is none."""
    return <Py_ssize_t>(arrival >> 32 & SOLE_CLASSES) - 1
