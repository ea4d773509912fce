"""Quantiles of a row's distribution: the mean, over the trees, of the distributions of its leaves.

Each leaf's entries are sorted already, so a quantile is found by halving the range of ranks, with a binary
search in each leaf. That does not read most of a large leaf. Once few entries are left, they are copied into
one array, which is halved in the same way.
"""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT32_MAX, int32_t, int64_t

cdef enum:
    FEW_A_LEAF = 6  # entries, on average; copying so few is quicker than searching among them
    ROWS_A_TURN = 256  # whose leaves are looked up together, so that their cache misses overlap


cdef struct Run:  # consecutive entries of one leaf
    int64_t first, end
    double before, total  # the leaf's running weight before the first of them, and at its own end


cdef struct Atom:
    double share
    int32_t rank


cdef struct Search:  # for some of the quantiles, in a range of ranks that holds them
    int32_t low, high
    Py_ssize_t first, end
    double below  # the sum of the shares of all lower ranks


cdef struct Leaf:
    int64_t first, end


def quantile_ranks(const Py_ssize_t[:, ::1] nodes, kept, const int64_t[::1] first_node, goals):
    """For each row, the least rank up to which its leaves' shares add up to each of the ascending goals.

    `nodes` are the leaves, as (trees, rows).
    """
    cdef Py_ssize_t tree, i, n, node, row = 0, n_trees = nodes.shape[0], n_rows = nodes.shape[1]
    cdef const int64_t[::1] start = kept.start
    cdef Selector selector = Selector(kept, n_trees, goals)
    cdef int64_t[:, :, ::1] leaves = np.empty((min(n_rows, <Py_ssize_t>ROWS_A_TURN), n_trees, 2), np.int64)
    result = np.empty((n_rows, len(goals)), np.int32)
    cdef int32_t[:, ::1] ranks = result
    with nogil:
        while row < n_rows:
            n = min(leaves.shape[0], n_rows - row)
            for tree in range(n_trees):
                for i in range(n):
                    node = first_node[tree] + nodes[tree, row + i]
                    leaves[i, tree, 0], leaves[i, tree, 1] = start[node], start[node + 1]
            for i in range(n):
                selector.select(<const Leaf*>&leaves[i, 0, 0], &ranks[row + i, 0])
            row += n
    return result


@cython.final
cdef class Selector:
    """Room for one row at a time."""

    cdef const int32_t[::1] rank
    cdef const double[::1] running, goals
    cdef Py_ssize_t n_trees
    cdef int32_t highest
    cdef Run* runs
    cdef Atom* atoms
    cdef int32_t* found

    def __init__(self, kept, Py_ssize_t n_trees, goals):
        self.rank, self.running, self.goals = kept.rank, kept.running_weight, goals
        self.n_trees, self.highest = n_trees, len(kept.target) - 1
        cdef Py_ssize_t n_halvings = len(kept.target).bit_length()
        self.runs = <Run*>PyMem_Malloc((n_halvings + 2) * n_trees * sizeof(Run))
        self.atoms = <Atom*>PyMem_Malloc(FEW_A_LEAF * n_trees * sizeof(Atom))
        if self.runs == NULL or self.atoms == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.runs)
        PyMem_Free(self.atoms)

    cdef void select(self, const Leaf* leaves, int32_t* found) noexcept nogil:
        cdef Py_ssize_t tree
        for tree in range(self.n_trees):
            self.runs[tree] = Run(leaves[tree].first, leaves[tree].end, 0, self.running[leaves[tree].end - 1])
        self.found = found
        self.among_runs(self.runs, self.n_trees, Search(0, self.highest, 0, self.goals.shape[0], 0))

    cdef void among_runs(self, Run* runs, Py_ssize_t n_runs, Search search) noexcept nogil:
        """The upper halves stay in `runs`, and the lower ones are written after the room for those."""
        cdef const int32_t* rank = &self.rank[0]
        cdef const double* running = &self.running[0]
        cdef Run* lower = runs + self.n_trees
        cdef Py_ssize_t i, n_entries, n_lower, n_upper
        cdef int64_t at, n, half
        cdef int32_t middle
        cdef double share, reached
        cdef Run run
        cdef Search part
        while search.first < search.end:
            n_entries = 0
            for i in range(n_runs):
                n_entries += runs[i].end - runs[i].first
            if search.low == search.high or n_entries <= FEW_A_LEAF * n_runs:
                self.copy_atoms(runs, n_runs, search)
                return
            middle, share, n_lower, n_upper = search.low + (search.high - search.low) // 2, 0, 0, 0
            for i in range(n_runs):
                run = runs[i]
                at, n = run.first, run.end - run.first
                while n > 1:
                    half = n >> 1
                    at += half * (rank[at + half] <= middle)
                    n -= half
                reached = running[at] if rank[at] <= middle else run.before
                at += rank[at] <= middle
                share += (reached - run.before) / run.total
                lower[n_lower] = Run(run.first, at, run.before, run.total)
                runs[n_upper] = Run(at, run.end, reached, run.total)
                n_lower += at > run.first
                n_upper += at < run.end
            part = self.take_lower(&search, middle, share, n_lower, n_upper)
            self.among_runs(lower, n_lower, part)
            n_runs = n_upper

    cdef void copy_atoms(self, const Run* runs, Py_ssize_t n_runs, Search search) noexcept nogil:
        cdef Py_ssize_t i, n = 0
        cdef int64_t at
        cdef int32_t low = INT32_MAX, high = 0
        cdef double before
        for i in range(n_runs):
            before = runs[i].before
            for at in range(runs[i].first, runs[i].end):
                self.atoms[n] = Atom((self.running[at] - before) / runs[i].total, self.rank[at])
                before = self.running[at]
                n += 1
            low, high = min(low, self.rank[runs[i].first]), max(high, self.rank[runs[i].end - 1])
        search.low, search.high = low, high
        self.among_atoms(self.atoms, n, search)

    cdef void among_atoms(self, Atom* atoms, Py_ssize_t n, Search search) noexcept nogil:
        cdef Py_ssize_t i, n_lower
        cdef int32_t middle, is_lower
        cdef double share
        cdef Atom atom
        while search.first < search.end:
            if n == 1 or search.low == search.high:
                for i in range(search.first, search.end):
                    self.found[i] = atoms[0].rank
                return
            middle, share, n_lower = search.low + (search.high - search.low) // 2, 0, 0
            for i in range(n):
                atom = atoms[i]
                is_lower = atom.rank <= middle
                atoms[i] = atoms[n_lower]
                atoms[n_lower] = atom
                n_lower += is_lower
                share += atom.share * is_lower
            self.among_atoms(atoms, n_lower, self.take_lower(&search, middle, share, n_lower, n - n_lower))
            atoms += n_lower
            n -= n_lower

    cdef inline Search take_lower(
        self, Search* search, int32_t middle, double share, Py_ssize_t n_lower, Py_ssize_t n_upper
    ) noexcept nogil:
        """Split off the search up to `middle`. However the sums round, an empty half gets no quantile."""
        cdef Search lower = Search(search.low, middle, search.first, search.first, search.below)
        search.low, search.below = middle + 1, search.below + share
        while n_lower and lower.end < search.end and (self.goals[lower.end] <= search.below or not n_upper):
            lower.end += 1
        search.first = lower.end
        return lower
