"""The errors of some trees on rows out of bag, for every size at which their nodes might be closed."""

import numpy as np

cimport cython
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from .._model.node_values cimport NodeValues


@cython.final
cdef class Member:
    """A tree, as it is read without the GIL."""

    cdef const int32_t[::1] parent
    cdef const double[::1] n_rows
    cdef NodeValues values

    def __init__(self, nodes, NodeValues values):
        self.parent, self.n_rows, self.values = nodes.parent, nodes.rows, values


@cython.final
cdef class TreeErrors:
    """At a size, a row stops at the first node on its path that has fewer rows. `sizes` ascend.

    Errors are in `unit`. This keeps nothing between calls, so many threads can share it.
    """

    cdef tuple trees
    cdef NodeValues values  # of any one tree, for their shape
    cdef const uint8_t[:, ::1] in_bag
    cdef const double[:, :] targets
    cdef const int64_t[::1] sizes
    cdef double unit

    def __init__(self, predictors, in_bag, targets, sizes, double unit):
        self.trees = tuple([Member(tree.nodes, tree.node_values) for tree in predictors])
        self.values = predictors[0].node_values
        self.in_bag, self.targets, self.sizes, self.unit = in_bag, targets, sizes, unit

    def of_rows(self, const Py_ssize_t[::1] rows, const Py_ssize_t[:, ::1] leaves):
        """Three sums over the trees that left each row out, given the (trees, rows) leaves.

        They are of 1, of the errors as (rows, sizes, width), and of the squared errors as (rows, sizes).
        """
        cdef Py_ssize_t tree, i, n_rows = rows.shape[0], width = self.values.width
        cdef Py_ssize_t n_sizes = self.sizes.shape[0]
        cdef PyObject** trees = PySequence_Fast_ITEMS(self.trees)
        found = np.zeros(n_rows), np.empty((n_rows, n_sizes, width)), np.empty((n_rows, n_sizes))
        cdef double[::1] n_out = found[0], error = np.empty(width)
        cdef double[:, :, ::1] sums = found[1]
        cdef double[:, ::1] squares = found[2], truth = np.empty((n_rows, width))
        with nogil:
            memset(&sums[0, 0, 0], 0, n_rows * n_sizes * width * sizeof(double))
            memset(&squares[0, 0], 0, n_rows * n_sizes * sizeof(double))
            for i in range(n_rows):
                self.write_truth(rows[i], &truth[i, 0])
            for tree in range(leaves.shape[0]):
                for i in range(n_rows):
                    if not self.in_bag[tree, rows[i] >> 3] >> (7 - (rows[i] & 7)) & 1:
                        n_out[i] += 1
                        self.add_errors(
                            <Member>trees[tree], leaves[tree, i], &truth[i, 0], &error[0], &sums[i, 0, 0],
                            &squares[i, 0],
                        )
        return found

    cdef void write_truth(self, Py_ssize_t row, double* truth) noexcept nogil:
        """What a perfect tree would predict: the targets, or a probability of 1 for each output's class."""
        cdef Py_ssize_t output
        memset(truth, 0, self.values.width * sizeof(double))
        for output in range(self.targets.shape[1]):
            if self.values.has_classes:
                truth[self.values.class_start[output] + <Py_ssize_t>self.targets[row, output]] = 1 / self.unit
            else:
                truth[output] = self.targets[row, output] / self.unit

    cdef inline void add_errors(
        self, Member tree, Py_ssize_t node, const double* truth, double* error, double* sums, double* squares
    ) noexcept nogil:
        """Those of a row whose leaf is `node`. `error` is room for one."""
        cdef Py_ssize_t at, k, measured = -1, width = self.values.width
        cdef double square = 0
        for at in range(self.sizes.shape[0]):
            while node and tree.n_rows[tree.parent[node]] < self.sizes[at]:
                node = tree.parent[node]
            if node != measured:
                measured, square = node, 0
                for k in range(width):
                    error[k] = -truth[k]
                tree.values.add(node, 1 / self.unit, error)
                for k in range(width):
                    square += error[k] * error[k]
            for k in range(width):
                sums[at * width + k] += error[k]
            squares[at] += square
