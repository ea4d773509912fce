"""The kernels of `checksums.py`. Each adds up a hash of every value with its place."""

from cython cimport floating
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .mixing cimport mix


cdef inline uint64_t hash_cell(double value, uint64_t place) noexcept nogil:
    """Zeros add nothing, so a sparse matrix need not list them. All NaNs count alike."""
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return mix((bits if value == value else 1) + place * 0x9E3779B97F4A7C15ULL) * (value != 0)


def sum_run(const floating[:] cells, uint64_t first_place, uint64_t step):
    cdef uint64_t total = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(cells.shape[0]):
            total += hash_cell(cells[i], first_place + i * step)
    return total


def sum_scattered(const floating[:] cells, const int64_t[::1] places):
    cdef uint64_t total = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(cells.shape[0]):
            total += hash_cell(cells[i], places[i])
    return total
