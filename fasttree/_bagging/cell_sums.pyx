"""The kernel of `checksums.py`."""

from cython cimport floating
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .mixing cimport mix


def sum_cells(const floating[:] cells, uint64_t first_place, uint64_t step):
    """Add up a hash of each value with its place. Zeros add nothing, and all NaNs count alike."""
    cdef uint64_t total = 0, bits, place = first_place
    cdef Py_ssize_t i
    cdef double value
    with nogil:
        for i in range(cells.shape[0]):
            value = cells[i]
            memcpy(&bits, &value, sizeof(bits))
            bits = bits if value == value else 1
            total += mix(bits + place * 0x9E3779B97F4A7C15ULL) * (value != 0)
            place += step
    return total
