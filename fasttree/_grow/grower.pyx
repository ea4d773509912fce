"""The grower: one engine for ID3, C4.5 and CART.

It is one extension, so that the compiler can inline across its files. Each file uses only those above it.

node         an open node: the rows that reach it, with their sorted lists or their histogram
record       a node of the tree that results
cost         weight times impurity; a split's *gain* is the fall in cost
proxy        the part of a cost that does not add, negated: all that a gain depends on
ranked       a column that is coded by the ranks of its values, as it has few
binned       a column that is coded as 256 ranges of value; a bin is *mixed* if it may hold more than one
upper bound  the most that a cut in a bin could gain; a bin below the *lower bound* is ruled out
run          a few neighbouring bins, bounded as one
refinement   a binned column with bins that are not ruled out
part         one of the equal ranges into which a bin is narrowed
row set      some of the rows of a small subtree, as the bits of one word
ideal cut    the best cut of a node's targets themselves, which no column can beat
peak         the highest estimate of a gain, among a column's cuts or a block's
entry        a row's place in a column's sorted order
"""

import numpy as np

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport PyObject
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LOG2E, NAN, ceil, fabs, isnan, log1p, log2, nextafter, pow, sqrt
from libc.stdint cimport (
    INT16_MAX, INT32_MAX, INT64_MAX, INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
    uint32_t, uint64_t,
)
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memchr, memcpy, memset

from .._data.dense cimport ColumnView, DenseColumns, cell
from .._data.prefetch cimport prefetch
from .table.coded cimport (
    BINNED, MAX_BINS, MAX_CODES, RANKED, UNCODED, Codes, Coding, Edges, Sparse, Table, code_at, code_of,
    is_ranked, read, read_sparse,
)

from .._model.criteria import CRITERIA
from .._model.nodes import Nodes
from .._model.sharing import constant
from .problem import PATHS

cnp.import_array()

include "core/memory.pxi"
include "core/random.pxi"
include "table/reading.pxi"
include "core/plan.pxi"
include "core/records.pxi"
include "core/node.pxi"
include "core/workspace.pxi"
include "core/tasks.pxi"

include "columns/sorting.pxi"
include "columns/ranking.pxi"
include "columns/binning.pxi"
include "columns/node_ranks.pxi"
include "columns/lists.pxi"
include "columns/filtering.pxi"
include "columns/orderings.pxi"
include "columns/cut_sets.pxi"

include "statistics/sums.pxi"
include "statistics/criteria.pxi"
include "statistics/packing.pxi"
include "statistics/medians.pxi"
include "statistics/histogram.pxi"
include "statistics/packed_sums.pxi"
include "statistics/set_sums.pxi"
include "statistics/initialising.pxi"

include "search/scan.pxi"
include "search/estimates.pxi"
include "search/packed_estimates.pxi"

include "search/cuts/proposals.pxi"
include "search/cuts/sweeps.pxi"
include "search/cuts/plain_cuts.pxi"
include "search/cuts/sorted_cuts.pxi"
include "search/cuts/binned_cuts.pxi"
include "search/cuts/packed_cuts.pxi"
include "search/cuts/drawn_cuts.pxi"
include "search/cuts/prefilter.pxi"
include "search/cuts/bounds.pxi"
include "search/cuts/narrowing.pxi"
include "search/cuts/refining.pxi"

include "search/categories/groups.pxi"
include "search/categories/shrinkage.pxi"
include "search/categories/subsets.pxi"
include "search/categories/levels.pxi"

include "search/gain_ratio.pxi"
include "search/categories/level_counts.pxi"
include "search/sorted_columns.pxi"
include "search/packed_columns.pxi"
include "search/ranked_columns.pxi"
include "search/random_cuts.pxi"
include "search/small_nodes.pxi"
include "search/ideal_cuts.pxi"
include "search/small_random_cuts.pxi"
include "search/choosing.pxi"

include "split/routing.pxi"
include "split/surrogates.pxi"
include "split/partition.pxi"
include "split/small_subtrees.pxi"

include "drivers/error_pruning.pxi"
include "drivers/observed_thresholds.pxi"
include "drivers/candidates.pxi"
include "drivers/coded_table.pxi"
include "drivers/samples.pxi"
include "drivers/job.pxi"
include "drivers/flattening.pxi"
include "drivers/depth_first.pxi"
include "drivers/worker.pxi"
include "drivers/shards.pxi"
include "drivers/split_finder.pxi"

SLOTS = {"rows": ROWS, "weight": WEIGHT, "spread": SPREAD, "sum": SUM}
