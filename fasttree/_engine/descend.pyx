"""Taking rows down a tree."""

import numpy as np

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t

from .answers cimport Answers
from .row_groups cimport MAX_GROUP, RowGroups, row_groups
from .steps cimport Step, Steps, advance, is_end
from .walk cimport Walk

cnp.import_array()

ctypedef fused real:
    float
    double

cdef enum:
    BURST = 3  # steps between two looks for the rows that have arrived


def first_stops(Steps steps, columns, Py_ssize_t first, Py_ssize_t end):
    """The node where each of rows `first:end` stops, or `~node` where it divides; and whether any divides."""
    cdef RowGroups rows = row_groups(columns, steps.columns, steps.slot_of_column, first, end)
    cdef cnp.npy_intp n_rows = end - first
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(1, &n_rows, cnp.NPY_INTP, 0)
    cdef Py_ssize_t* stops = <Py_ssize_t*>cnp.PyArray_DATA(result)
    cdef Py_ssize_t row = 0, n, signs = 0
    with nogil:
        while row < n_rows:
            n = min(rows.group_size, n_rows - row)
            if rows.is_double:
                signs |= descend_group(steps, rows, row, n, stops + row, <double>0)
            else:
                signs |= descend_group(steps, rows, row, n, stops + row, <float>0)
            row += n
    return result, signs < 0


cdef Py_ssize_t descend_group(
    Steps layout, RowGroups rows, Py_ssize_t first, Py_ssize_t n_rows, Py_ssize_t* stops, real kind
) noexcept nogil:
    """Step the rows in turn. No step waits for the one before it, so many are in flight at once."""
    cdef const Step* steps = &layout.steps[0]
    cdef const int32_t* after_gap = &layout.after_gap[0]
    cdef const char** start = rows.start
    cdef int32_t at[MAX_GROUP]
    cdef int32_t row[MAX_GROUP]
    cdef int32_t last[MAX_GROUP]
    cdef Py_ssize_t offset[MAX_GROUP]
    cdef Py_ssize_t i, _, n_moving = n_rows, n_left, burst = layout.usual_depth, signs = 0
    cdef Py_ssize_t first_offset = rows.open(first, n_rows), stride = rows.stride
    cdef int32_t step

    for i in range(n_rows):
        at[i], row[i], offset[i] = 0, i, first_offset + i * stride
    while n_moving:
        for _ in range(burst):
            for i in range(n_moving):
                step = at[i]
                at[i] = advance(steps, after_gap, step, (<const real*>(start[steps[step].slot] + offset[i]))[0])
        n_left = 0
        for i in range(n_moving):
            step = last[row[i]] = at[i]
            at[n_left], row[n_left], offset[n_left] = step, row[i], offset[i]
            n_left += not is_end(steps, step)
        n_moving, burst = n_left, BURST
    for i in range(n_rows):
        stops[i] = layout.outcome[last[i]]
        signs |= stops[i]
    return signs


def blend_rows(Steps steps, Answers answers, columns, Py_ssize_t n_rows):
    """The dense answer of each row, however it divides."""
    cdef RowGroups rows = row_groups(columns, steps.columns, steps.slot_of_column, 0, n_rows)
    cdef Walk walk = Walk(steps)
    cdef Py_ssize_t row
    result = np.zeros((n_rows, answers.width))
    cdef double[:, ::1] blends = result
    with nogil:
        for row in range(n_rows):
            walk.run(rows.start, rows.open(row, 1), rows.is_double)
            walk.blend(answers, &blends[row, 0])
    return result


def all_stops(Steps steps, columns, Py_ssize_t n_rows):
    """How many nodes each row stops at; and those nodes, in preorder, with the row's reach at each."""
    cdef RowGroups rows = row_groups(columns, steps.columns, steps.slot_of_column, 0, n_rows)
    cdef Walk walk = Walk(steps)
    cdef Py_ssize_t row, i, position = 0
    counts = np.empty(n_rows, np.int64)
    cdef int64_t[::1] count = counts
    with nogil:
        for row in range(n_rows):
            walk.run(rows.start, rows.open(row, 1), rows.is_double)
            count[row] = walk.n_stops
    nodes, reaches = np.empty(counts.sum(), np.int32), np.empty(counts.sum())
    cdef int32_t[::1] node = nodes
    cdef double[::1] reach = reaches
    with nogil:
        for row in range(n_rows):
            walk.run(rows.start, rows.open(row, 1), rows.is_double)
            for i in range(min(walk.n_stops, count[row])):
                node[position + i], reach[position + i] = walk.stops[i].place, walk.stops[i].reach
            position += count[row]
    return counts, nodes, reaches
