"""The inner loops of the search for an optimal tree.

amount   What a row adds to a leaf's sums. Amounts are whole numbers, so sums are exact in any order.
score    What a leaf gains by its prediction, from its sums. Its loss is its rows' `base` less its score.
value    A tree's loss plus `PRICE` for each leaf. The search minimises it.
bound    A number that no value is below. It is found from rough amounts, and never decides a tree.
limit    Only values below it are of interest.
axis     An order of a column's ranks. Every test is a cut of an axis, and sends its first `cut` ranks left.
stump    A tree of one test.
stretch  Neighbouring cuts of an axis that are yet to be weighed or ruled out.
lane     One of the tests that are weighed at once, as the elements of a vector.
"""

import numpy as np

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.math cimport fabs
from libc.stdint cimport INT16_MAX, INT64_MAX, int16_t, int32_t, int64_t, uint16_t, uint32_t
from libc.stdlib cimport free, realloc
from libc.string cimport memset

include "table.pxi"
include "node.pxi"
include "stumps.pxi"
include "scans.pxi"
include "lanes.pxi"
include "stretches.pxi"
include "frontier.pxi"
