"""Taking rows down a tree, or down all those of a forest."""

import numpy as np

cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t, uint8_t

from .._data.prefetch cimport prefetch_all
from .._model.node_values cimport NodeValues
from .batch_traversal cimport traverse
from .forest_rows cimport forest_rows
from .row_groups cimport MAX_GROUP, RowGroups, row_groups
from .steps cimport Arrival, Steps, outcome_of, sole_class_of
from .walk cimport Walk

cnp.import_array()

cdef enum:
    AHEAD = 8  # rows, whose leaves' values are called for while others are added


def first_stops(Steps steps, columns, Py_ssize_t first, Py_ssize_t end):
    """The node where each of rows `first:end` stops, or `~node` where it divides; and whether any divides."""
    cdef RowGroups rows = row_groups(columns, steps, first, end)
    cdef cnp.npy_intp n_rows = end - first
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(1, &n_rows, cnp.NPY_INT64, 0)
    cdef int64_t* stops = <int64_t*>cnp.PyArray_DATA(result)
    cdef Py_ssize_t row = 0, n, signs = 0
    with nogil:
        while row < n_rows:
            n = min(rows.group_size, n_rows - row)
            traverse(steps, rows, rows.open(row, n), n, False, <Arrival*>stops + row)
            row += n
        for row in range(n_rows):
            stops[row] = outcome_of(stops[row])
            signs |= stops[row]
    return result, signs < 0


def find_leaves(tuple steps, columns, Py_ssize_t first, Py_ssize_t end, Py_ssize_t[:, :] leaves):
    """Write the leaf of each of rows `first:end` in each tree, as (trees, rows). No tree may divide a row."""
    cdef RowGroups rows = forest_rows(steps, columns, first, end)
    cdef PyObject** all_steps = PySequence_Fast_ITEMS(steps)
    cdef Py_ssize_t tree, i, n, offset, row = 0
    cdef Arrival[::1] arrivals = np.empty(rows.group_size, np.uint64)
    with nogil:
        while row < rows.n_rows:
            n = min(rows.group_size, rows.n_rows - row)
            offset = rows.open(row, n)
            for tree in range(leaves.shape[0]):
                traverse(<Steps>all_steps[tree], rows, offset, n, tree > 0, &arrivals[0])
                for i in range(n):
                    leaves[tree, row + i] = outcome_of(arrivals[i])
            row += n


def mean_of_trees(
    tuple steps, tuple node_values, columns, Py_ssize_t first, Py_ssize_t end,
    const uint8_t[:, ::1] in_bag=None,
):
    """For rows `first:end`, the mean of the trees' node values. No tree may divide a row.

    `in_bag` has a row of bits for each tree, and a tree passes over the rows that it marks. NaN is the mean
    of no trees.
    """
    cdef NodeValues values = node_values[0]
    cdef RowGroups rows = forest_rows(steps, columns, first, end)
    cdef PyObject** all_steps = PySequence_Fast_ITEMS(steps)
    cdef PyObject** all_values = PySequence_Fast_ITEMS(node_values)
    cdef Py_ssize_t tree, i, k, n, offset, row = 0, n_trees = len(steps), n_voters
    cdef double unit = 0.5 ** len(steps).bit_length()  # exact, and keeps the sum from overflowing
    cdef bint is_bagged = in_bag is not None
    result = np.zeros((rows.n_rows, values.width))
    cdef double[:, ::1] means = result
    cdef Arrival[::1] arrivals = np.empty(rows.group_size, np.uint64)
    with nogil:
        while row < rows.n_rows:
            n = min(rows.group_size, rows.n_rows - row)
            offset = rows.open(row, n)
            for tree in range(n_trees):
                traverse(<Steps>all_steps[tree], rows, offset, n, tree > 0, &arrivals[0])
                for k in range((n + MAX_GROUP - 1) // MAX_GROUP):
                    i = k * MAX_GROUP
                    add_values(
                        <NodeValues>all_values[tree], &arrivals[i], min(<Py_ssize_t>MAX_GROUP, n - i), unit,
                        &means[row + i, 0], &in_bag[tree, 0] if is_bagged else NULL, first + row + i,
                    )
            row += n
        for i in range(rows.n_rows):
            n_voters = n_trees
            for tree in range(n_trees if is_bagged else 0):
                n_voters -= bit(&in_bag[tree, 0], first + i)
            for k in range(values.width):
                means[i, k] /= n_voters * unit
            values.settle(&means[i, 0])
    return result


cdef inline bint bit(const uint8_t* bits, Py_ssize_t i) noexcept nogil:
    return bits[i >> 3] >> (7 - (i & 7)) & 1


cdef void add_values(
    NodeValues values, const Arrival* arrivals, Py_ssize_t n, double unit, double* sums,
    const uint8_t* in_bag, Py_ssize_t first,
) noexcept nogil:
    cdef Py_ssize_t i, k, label, n_mixed = 0, width = values.width
    cdef const double* table = &values.value[0, 0] if values.value.shape[1] else NULL
    cdef const double* own
    cdef double reach[MAX_GROUP]
    cdef int32_t mixed[MAX_GROUP]
    for i in range(n):
        reach[i] = unit * (1 - bit(in_bag, first + i)) if in_bag else unit
    if table and width == 1:
        for i in range(n):
            sums[i] += reach[i] * table[outcome_of(arrivals[i])]
    elif table:
        for i in range(n):
            if i + AHEAD < n:
                prefetch_all(table + outcome_of(arrivals[i + AHEAD]) * width, width * sizeof(double))
            own = table + outcome_of(arrivals[i]) * width
            for k in range(width):
                sums[i * width + k] += reach[i] * own[k]
    else:
        for i in range(n):  # pure and mixed leaves come in no order that a processor could foresee
            label, mixed[n_mixed] = sole_class_of(arrivals[i]), i
            sums[i * width + max(label, 0)] += reach[i] * (label >= 0)
            n_mixed += label < 0
        for k in range(n_mixed):
            if k + AHEAD < n_mixed:
                values.call_for(outcome_of(arrivals[mixed[k + AHEAD]]))
            values.add(outcome_of(arrivals[mixed[k]]), reach[mixed[k]], sums + mixed[k] * width)


def blend_rows(Steps steps, NodeValues node_values, columns, Py_ssize_t n_rows):
    """Each row's blend of node values, however it divides."""
    cdef RowGroups rows = row_groups(columns, steps, 0, n_rows, one_by_one=True)
    cdef Walk walk = Walk(steps)
    cdef Py_ssize_t row
    result = np.zeros((n_rows, node_values.width))
    cdef double[:, ::1] blends = result
    with nogil:
        for row in range(n_rows):
            walk.run(rows.start, rows.open(row, 1), rows.is_double)
            walk.blend(node_values, &blends[row, 0])
    return result


def all_stops(Steps steps, columns, Py_ssize_t n_rows):
    """How many nodes each row stops at; and those nodes, in preorder, with the row's reach at each."""
    cdef RowGroups rows = row_groups(columns, steps, 0, n_rows, one_by_one=True)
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
