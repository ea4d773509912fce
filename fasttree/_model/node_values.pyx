"""What a node predicts, and how the values of several nodes blend. Every export follows these rules.

1. A node has its `value`, or its class shares: each class's weight over the total for that output.
2. A row's *reach* is 1 at the root, and is multiplied by `Nodes.branch_share` wherever the row divides.
3. A row's prediction is the sum of reach * value over the nodes where it stops, added in preorder. A
   forest adds its trees' in order, and divides by their number.
4. Probabilities within `TIE` of the largest are tied. The first tied class wins, and all are reported as the
   largest, so that the winner is also the plain argmax of the probabilities.
5. With costs, the first class wins whose expected cost is at most 1 + `TIE` times the least. Such a tree
   divides no row.

Sums that are equal on paper differ in their last bits, and differently for each order of addition. `TIE` is
far above that rounding, so a database or a runtime that adds in its own order picks the same class.
"""

from itertools import accumulate

import numpy as np

from libc.string cimport memset

from .._data.prefetch cimport prefetch_all

TIE = 1e-10
cdef double tie = TIE


cdef Py_ssize_t first_best(const double* shares, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, first = 0
    cdef double largest = largest_of(shares, n)
    for i in range(n - 1, -1, -1):
        if shares[i] >= largest - tie:
            first = i
    return first


cdef inline double largest_of(const double* shares, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double largest = 0
    for i in range(n):
        largest = max(largest, shares[i])
    return largest


cdef inline void level_ties(double* shares, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double largest = largest_of(shares, n)
    for i in range(n):
        if shares[i] >= largest - tie:
            shares[i] = largest


cdef class NodeValues:
    """Each node's prediction, in memory that follows the stored counts.

    `share` lies beside `Nodes.count_weight`. `winner` is (nodes, outputs), and numbers each output's classes
    from 0. A dense value has `width` numbers: one for each class of each output, or one for each output.

    A forest's rows stop only at leaves, so it saves time with `leaves_only`. Its other nodes have no value.
    """

    def __init__(self, nodes, n_classes, costs=None, bint leaves_only=False):
        cdef Py_ssize_t node
        cdef const int64_t[::1] test_start = nodes.test_start
        self.has_classes = len(n_classes) > 0
        self.n_outputs = len(n_classes) or nodes.value.shape[1]
        self.width = sum(n_classes) or self.n_outputs
        self.class_start = class_start = np.array([0, *accumulate(n_classes)], np.int64)
        self.first_class = class_start[: len(n_classes)]
        self.count_start = nodes.count_start
        self.count_class = nodes.count_class
        self.value = nodes.value
        self.shares = self.share = nodes.count_weight.copy()
        self.winners = self.winner = np.zeros((len(nodes), len(n_classes)), np.int32)
        if self.has_classes:
            with nogil:
                for node in range(self.winners.shape[0]):
                    if not leaves_only or test_start[node] == test_start[node + 1]:
                        normalise(self, node)
        self.costs = costs
        if costs is not None:
            choose_cheapest(self, costs)

    def dense(self, nodes, out=None):
        """The values of these nodes, as a (nodes, width) array."""
        cdef const Py_ssize_t[::1] chosen = np.ascontiguousarray(nodes, np.intp)
        cdef Py_ssize_t i
        result = np.empty((len(chosen), self.width)) if out is None else out
        cdef double[:, ::1] values = result
        with nogil:
            for i in range(len(chosen)):
                memset(&values[i, 0], 0, self.width * sizeof(double))
                self.add(chosen[i], 1, &values[i, 0])
        return result

    cdef void add(self, Py_ssize_t node, double reach, double* blend) noexcept nogil:
        cdef Py_ssize_t i
        if self.has_classes:
            for i in range(self.count_start[node], self.count_start[node + 1]):
                blend[self.count_class[i]] += reach * self.shares[i]
        else:
            for i in range(self.n_outputs):
                blend[i] += reach * self.value[node, i]

    cdef void call_for(self, Py_ssize_t node) noexcept nogil:
        """Start to bring a node's class shares into the cache."""
        cdef Py_ssize_t first = self.count_start[node], n = self.count_start[node + 1] - first
        prefetch_all(&self.count_class[first], n * sizeof(int32_t))
        prefetch_all(&self.shares[first], n * sizeof(double))

    cdef void settle(self, double* blend) noexcept nogil:
        cdef Py_ssize_t output, first
        for output in range(self.n_outputs if self.has_classes else 0):
            first = self.class_start[output]
            level_ties(blend + first, self.class_start[output + 1] - first)

    cdef double share_of(self, Py_ssize_t node, Py_ssize_t label) noexcept nogil:
        """A class's share of a node. The class is numbered on through the outputs."""
        cdef Py_ssize_t low = self.count_start[node], n = self.count_start[node + 1] - low, half
        while n > 1:
            half = n // 2
            low += half * (self.count_class[low + half] <= label)
            n -= half
        return self.shares[low] * (self.count_class[low] == label)


cdef void normalise(NodeValues values, Py_ssize_t node) noexcept nogil:
    """Turn a node's class weights into shares, and name the winner of each output."""
    cdef Py_ssize_t output, i, first, end = values.count_start[node], limit = values.count_start[node + 1]
    cdef double total
    if limit - end == values.n_outputs:  # one class in each output, as in most leaves
        for output in range(values.n_outputs):
            values.shares[end + output] = 1
            values.winners[node, output] = values.count_class[end + output] - values.class_start[output]
        return
    for output in range(values.n_outputs):
        first, total = end, 0
        while end < limit and values.count_class[end] < values.class_start[output + 1]:
            total += values.shares[end]
            end += 1
        for i in range(first, end):
            values.shares[i] /= total
        level_ties(&values.shares[first], end - first)
        i = first + first_best(&values.shares[first], end - first)
        values.winners[node, output] = values.count_class[i] - values.class_start[output]


cdef int choose_cheapest(NodeValues values, const double[:, ::1] costs) except -1:
    cdef Py_ssize_t node, i, label
    cdef double least
    cdef double[::1] expected = np.empty(values.width)
    with nogil:
        for node in range(values.winners.shape[0]):
            expected[:] = 0
            for i in range(values.count_start[node], values.count_start[node + 1]):
                for label in range(values.width):
                    expected[label] += values.shares[i] * costs[values.count_class[i], label]
            least = expected[0]
            for label in range(values.width):
                least = min(least, expected[label])
            for label in range(values.width - 1, -1, -1):
                if expected[label] <= least * (1 + tie):
                    values.winners[node, 0] = label
    return 0
