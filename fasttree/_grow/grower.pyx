# cython: infer_types=True
"""The grower: one engine for ID3, C4.5 and CART.

It is one extension, so that the compiler can inline across its files. `.importlinter` says which folder may
use which. An undeclared variable takes the type of its value, and a function without `return` returns 0.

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
peak         the highest estimate of a gain, among a column's cuts or a block's
bar          the estimate that a cut must reach, to be worth a score
tag          a listed cut's column and place, as one number that orders tied cuts
tolerance    how close two gains must be to tie; an *error* is the most that rounding can do to one
step         a row of a sorted list, or a bin: what a sweep moves along by
gauge        what turns a node's packed sums into estimates
entry        a row's place in a column's sorted order
"""

from dataclasses import replace
from operator import attrgetter
from statistics import NormalDist

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LN2, M_LOG2E, NAN, ceil, fabs, isnan, log1p, log2, nextafter, pow, sqrt
from libc.stdint cimport (
    INT16_MAX, INT32_MAX, INT64_MAX, INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
    uint32_t, uint64_t,
)
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memchr, memcpy, memmove, memset

from .._data.dense cimport ColumnView, DenseColumns, cell
from .._data.prefetch cimport prefetch
from .table.coded cimport (
    BINNED, MAX_BINS, MAX_CODES, RANKED, UNCODED, Codes, Coding, Edges, Sparse, Table, code_at, code_of,
    intp, is_ranked, read, read_sparse,
)

from .._model.criteria import CRITERIA
from .._model.nodes import Nodes, Shape as NamedShape
from .._model.sharing import constant
from .candidates import Candidate as DescribedCandidate, CandidateSplits
from .problem import PATHS
from .strategy import open_paths

cnp.import_array()

include "core/memory.pxi"
include "core/random.pxi"
include "core/plan.pxi"
include "core/records.pxi"
include "core/rows.pxi"

include "paths/bounded/state.pxi"
include "paths/histogram/state.pxi"
include "paths/packed/state.pxi"

include "core/node.pxi"
include "core/workspace.pxi"
include "core/tasks.pxi"

include "table/reading.pxi"
include "table/sorting.pxi"
include "table/ranking.pxi"
include "table/binning.pxi"
include "table/node_ranks.pxi"
include "table/coded_table.pxi"

include "targets/sums.pxi"
include "targets/criteria.pxi"
include "targets/packing.pxi"
include "targets/medians.pxi"

include "strategy.pxi"

include "order/sparse.pxi"
include "order/lists.pxi"
include "order/filtering.pxi"
include "order/orderings.pxi"

include "decide/scan.pxi"
include "decide/ties.pxi"
include "decide/limits.pxi"
include "decide/scoring.pxi"
include "decide/missing.pxi"
include "decide/gain_ratio.pxi"

include "estimates/ceilings.pxi"
include "estimates/packed_estimates.pxi"

include "levels/groups.pxi"
include "levels/rare_levels.pxi"
include "levels/shrinkage.pxi"
include "levels/subsets.pxi"
include "levels/component.pxi"
include "levels/levels.pxi"

include "paths/plain/plain_cuts.pxi"
include "paths/sorted/proposals.pxi"
include "paths/sorted/sweeps.pxi"
include "paths/sorted/sorted_cuts.pxi"
include "paths/sorted/prefilter.pxi"
include "paths/sorted/sorted_columns.pxi"
include "paths/histogram/histogram.pxi"
include "paths/histogram/ranked_columns.pxi"
include "paths/counts/level_counts.pxi"
include "paths/bounded/bounds.pxi"
include "paths/bounded/narrowing.pxi"
include "paths/bounded/refining.pxi"
include "paths/packed/packed_sums.pxi"
include "paths/packed/packed_cuts.pxi"
include "paths/packed/packed_columns.pxi"
include "paths/packed/packed_lists.pxi"
include "paths/random/drawn_cuts.pxi"
include "paths/random/random_cuts.pxi"

include "search/drawing.pxi"
include "search/choosing.pxi"

include "tree/initialising.pxi"
include "tree/routing.pxi"
include "tree/surrogates.pxi"
include "tree/partition.pxi"

include "paths/small/small_nodes.pxi"
include "paths/small/cut_sets.pxi"
include "paths/small/set_sums.pxi"
include "paths/small/small_cuts.pxi"
include "paths/small/small_random_cuts.pxi"
include "paths/small/small_subtrees.pxi"

include "drivers/error_pruning.pxi"
include "drivers/observed_thresholds.pxi"
include "drivers/level_order.pxi"
include "drivers/candidates.pxi"
include "drivers/samples.pxi"
include "drivers/job.pxi"
include "drivers/flattening.pxi"
include "drivers/best_first.pxi"
include "drivers/depth_first.pxi"
include "drivers/worker.pxi"
include "drivers/shards.pxi"
include "drivers/split_finder.pxi"

SLOTS = {"rows": ROWS, "weight": WEIGHT, "spread": SPREAD, "sum": SUM}
