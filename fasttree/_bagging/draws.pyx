"""Drawing rows with replacement. The generator is SplitMix64, so a seed's sample never changes."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint64_t

from .mixing cimport mix, next_random

cdef enum:
    DRAWS_BETWEEN_POLLS = 1 << 21
    ROUND = 5  # each row is set aside by one tree of every so many


cdef class Urn:
    """Rows whose chances follow their weights, or are equal."""

    cdef Py_ssize_t n_rows
    cdef bint is_even
    # The rows share the range from 0 to `n_rows`: where each one's part ends, and who has each whole number.
    cdef double[::1] end
    cdef int32_t[::1] holder

    def __init__(self, Py_ssize_t n_rows, const double[::1] weights):
        self.n_rows, self.is_even = n_rows, weights is None
        if weights is not None:
            self.end, self.holder = np.empty(n_rows), np.empty(n_rows, np.int32)
            with nogil:
                self.share_range(weights)

    cdef void share_range(self, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t row, point, n = self.n_rows
        cdef double lightest = weights[0], heaviest = weights[0], total = 0
        cdef int32_t passed = 0
        for row in range(n):
            lightest, heaviest = min(lightest, weights[row]), max(heaviest, weights[row])
        self.is_even = lightest == heaviest
        for row in range(n):
            total += weights[row] / heaviest
            self.end[row], self.holder[row] = total, 0
        # A number's holder is the count of the parts that end by it. Counting has no branch to mispredict.
        for row in range(n):
            self.end[row] = self.end[row] / total * n
            point = <Py_ssize_t>self.end[row]
            point += point < self.end[row]
            if point < n:
                self.holder[point] += 1
        for point in range(n):
            passed += self.holder[point]
            self.holder[point] = passed

    def counts(self, uint64_t seed, int64_t n_draws, poll=None):
        """How often each row is drawn. During a long draw `poll` is called, which may raise to end it."""
        result = np.zeros(self.n_rows)
        cdef double[::1] count = result
        cdef double point
        cdef Py_ssize_t row
        cdef int64_t _
        cdef uint64_t state = seed * 0xD1342543DE82EF95ULL
        while True:
            with nogil:
                for _ in range(min(n_draws, <int64_t>DRAWS_BETWEEN_POLLS)):
                    point = <int64_t>(next_random(&state) >> 11) * (1.0 / 9007199254740992.0) * self.n_rows
                    row = <Py_ssize_t>point
                    if not self.is_even:
                        row = self.holder[row]
                        while self.end[row] <= point:
                            row += 1
                    count[row] += 1
            n_draws -= DRAWS_BETWEEN_POLLS
            if n_draws <= 0:
                return result
            PyErr_CheckSignals()
            if poll is not None:
                poll()


def set_aside(Py_ssize_t n_rows, const double[::1] weights, uint64_t seed, uint64_t position):
    """The weights, with 0 for the rows that the tree at a position sets aside; None if that leaves no row.

    The trees form rounds of five, which deal the rows out among them, so no row is missed by chance.
    """
    result = np.zeros(n_rows)
    cdef double[::1] kept = result
    cdef uint64_t state = mix(mix(seed) + position // ROUND), turn = position % ROUND
    cdef Py_ssize_t row
    cdef bint is_even = weights is None, has_rows = False
    cdef double weight
    with nogil:
        for row in range(n_rows):
            weight = 1 if is_even else weights[row]
            if weight > 0:  # rows of no weight draw nothing, so they leave the others' turns as they are
                kept[row] = weight * (next_random(&state) % ROUND != turn)
                has_rows |= kept[row] > 0
    return result if has_rows else None
