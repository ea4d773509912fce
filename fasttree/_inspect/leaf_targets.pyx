"""Listing the targets of each leaf, and finding where the rows out of bag fall among them."""

import numpy as np

from libc.stdint cimport int32_t, int64_t


def list_by_leaf(
    const Py_ssize_t[::1] leaf, const double[::1] weight, const Py_ssize_t[::1] order,
    const int32_t[::1] sorted_rank, Py_ssize_t n_nodes,
):
    """One tree's `start`, `rank` and `running_weight`, from each row's leaf and its weight in the sample.

    `order` sorts the rows by target, and `sorted_rank` lies beside it.
    """
    cdef Py_ssize_t i, row, node, at, n = 0, first = 0
    cdef double total
    cdef int64_t[::1] start = np.zeros(n_nodes + 1, np.int64), end = np.empty(n_nodes, np.int64)
    with nogil:
        for row in range(leaf.shape[0]):
            start[leaf[row] + 1] += weight[row] > 0
        for node in range(n_nodes):
            end[node] = start[node]
            start[node + 1] += start[node]
    cdef Py_ssize_t spare = start[n_nodes]  # takes the rows that were not drawn, which spares a branch
    cdef int32_t[::1] rank = np.empty(spare + 1, np.int32)
    cdef double[::1] running = np.empty(spare + 1)
    cdef bint is_drawn
    with nogil:
        for i in range(order.shape[0]):
            row = order[i]
            is_drawn = weight[row] > 0
            at = spare + is_drawn * (end[leaf[row]] - spare)
            rank[at], running[at] = sorted_rank[i], weight[row]
            end[leaf[row]] += is_drawn
        for node in range(n_nodes):  # rows of one leaf and one target become one entry
            start[node], total = n, 0
            for i in range(first, end[node]):
                total += running[i]
                n += i == first or rank[i] != rank[n - 1]
                rank[n - 1], running[n - 1] = rank[i], total
            first = end[node]
        start[n_nodes] = n
    return np.asarray(start), np.asarray(rank)[:n], np.asarray(running)[:n]


cdef class OutOfBagShares:
    """For each row, sums over the trees that left it out, of where its target falls in its leaf."""

    cdef const int32_t[::1] own_rank
    cdef readonly object at_most, at_least  # the shares of the leaves' weight
    cdef readonly object lowest, highest  # of the ranks in those leaves
    cdef readonly object n_trees

    def __init__(self, own_rank):
        self.own_rank = own_rank
        self.at_most, self.at_least, self.n_trees = np.zeros((3, len(own_rank)))
        self.lowest = np.full(len(own_rank), np.iinfo(np.int32).max, np.int32)
        self.highest = np.zeros(len(own_rank), np.int32)

    def add_tree(
        self, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] leaf, const int64_t[::1] start,
        const int32_t[::1] rank, const double[::1] running,
    ):
        cdef double[::1] at_most = self.at_most, at_least = self.at_least, n_trees = self.n_trees
        cdef int32_t[::1] lowest = self.lowest, highest = self.highest
        cdef Py_ssize_t i, row, first, last, at, n, half
        cdef int32_t own
        cdef double before
        with nogil:
            for i in range(rows.shape[0]):
                row = rows[i]
                own, first, last = self.own_rank[row], start[leaf[row]], start[leaf[row] + 1] - 1
                at, n = first, last + 1 - first
                while n > 1:  # to the last entry that is at most the row's own, or else the first
                    half = n >> 1
                    at += half * (rank[at + half] <= own)
                    n -= half
                before = running[at - (at > first)] * (at > first)
                at_most[row] += running[at] * (rank[at] <= own) / running[last]
                at_least[row] += 1 - (running[at] if rank[at] < own else before) / running[last]
                lowest[row], highest[row] = min(lowest[row], rank[first]), max(highest[row], rank[last])
                n_trees[row] += 1
