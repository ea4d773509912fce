"""Sparse rows go down a tree as sets.

A tree of sparse columns is mostly long chains of tests, along which a row follows its zeros. All the rows
that reach a step take it at once: only those with an entry in its column are compared, and mostly none has.
"""

from cython cimport floating
from libc.stdint cimport uint64_t

from .._data.prefetch cimport prefetch
from .row_groups cimport MAX_GROUP, WORDS, RowSet
from .steps cimport Step, arrival_at, is_end, unlikely


cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int lowest_bit(unsigned __int64 word) {
        unsigned long position;
        _BitScanForward64(&position, word);
        return (int)position;
    }
    #else
    #define lowest_bit(word) __builtin_ctzll(word)
    #endif
    """
    int lowest_bit(uint64_t word) noexcept nogil


cdef struct Party:  # rows at the same step
    RowSet rows
    size_t at


cdef struct Arrived:  # one word of a party at an end
    uint64_t rows
    Arrival* first_row
    Arrival arrival


cdef void traverse_sets(Steps layout, RowGroups rows, Py_ssize_t n_rows, Arrival* arrivals) noexcept nogil:
    """Write where each row of the open group arrives. The group must have `marks`."""
    cdef const Step* steps = layout.steps
    cdef const RowSet* marks = rows.marks
    # No party is empty, and no two share a row. One more is written before it is known to be empty.
    cdef Party waiting[MAX_GROUP + 1]
    cdef Arrived arrived[MAX_GROUP + 1]
    cdef Py_ssize_t w, n_waiting = 1, n_arrived = 0
    cdef RowSet party, stored, turning, missing
    cdef size_t at
    cdef Step step
    cdef bint is_zero_above
    waiting[0] = Party(first_rows(n_rows), 0)
    while n_waiting:
        n_waiting -= 1
        party, at = waiting[n_waiting].rows, waiting[n_waiting].at
        while True:
            # The usual step, in a tight loop. An end stops it too, since its threshold is NaN.
            while steps[at].threshold >= 0 and not has_rows(common(party, marks[steps[at].slot])):
                at = steps[at].next
            if is_end(steps, at):
                for w in range(WORDS):
                    arrived[n_arrived] = Arrived(party.words[w], arrivals + 64 * w, arrival_at(steps, at))
                    n_arrived += party.words[w] != 0
                break
            step = steps[at]
            stored, is_zero_above = common(party, marks[step.slot]), 0 > step.threshold
            if has_rows(stored):
                if rows.has_sole_value:
                    turning = stored if (rows.sole_value > step.threshold) != is_zero_above else first_rows(0)
                else:
                    if rows.is_double:
                        compare(stored, <const double*>rows.start[step.slot], step, &turning, &missing)
                    else:
                        compare(stored, <const float*>rows.start[step.slot], step, &turning, &missing)
                    if unlikely(has_rows(missing)):
                        waiting[n_waiting] = Party(missing, step.next + layout.missing_leap[at])
                        n_waiting += 1
                        party = without(party, missing)
                waiting[n_waiting] = Party(turning, step.next + (not is_zero_above))
                prefetch(steps + steps[waiting[n_waiting].at].next)
                n_waiting += has_rows(turning)
                party = without(party, turning)
                if not has_rows(party):
                    break
            at = step.next + is_zero_above
    write_arrivals(arrived, n_rows)


cdef inline void compare(
    RowSet stored, const floating* cells, Step step, RowSet* turning, RowSet* missing
) noexcept nogil:
    """Find the rows whose value goes the other way from a zero, and those whose value is missing."""
    cdef Py_ssize_t w
    cdef uint64_t rest, bit, above, absent
    cdef double x
    for w in range(WORDS):
        rest, above, absent = stored.words[w], 0, 0
        while rest:
            x, bit = cells[64 * w + lowest_bit(rest)], rest & -rest
            if unlikely(x != x):
                absent |= bit
            above |= bit & -<uint64_t>(x > step.threshold)
            rest &= rest - 1
        turning.words[w] = stored.words[w] ^ above ^ absent if 0 > step.threshold else above
        missing.words[w] = absent


cdef inline void write_arrivals(Arrived* arrived, Py_ssize_t n_rows) noexcept nogil:
    """In one loop over all the rows, since a processor could not foresee the length of one for each word."""
    cdef Py_ssize_t _
    for _ in range(n_rows):
        arrived.first_row[lowest_bit(arrived.rows)] = arrived.arrival
        arrived.rows &= arrived.rows - 1
        arrived += arrived.rows == 0


cdef inline RowSet first_rows(Py_ssize_t n) noexcept nogil:
    cdef RowSet rows
    cdef Py_ssize_t w
    for w in range(WORDS):
        rows.words[w] = ~0ULL if n >= 64 * (w + 1) else (1ULL << max(0, n - 64 * w)) - 1
    return rows


cdef inline RowSet common(RowSet rows, RowSet others) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(WORDS):
        rows.words[w] &= others.words[w]
    return rows


cdef inline RowSet without(RowSet rows, RowSet others) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(WORDS):
        rows.words[w] &= ~others.words[w]
    return rows


cdef inline bint has_rows(RowSet rows) noexcept nogil:
    cdef uint64_t bits = 0
    cdef Py_ssize_t w
    for w in range(WORDS):
        bits |= rows.words[w]
    return bits != 0
