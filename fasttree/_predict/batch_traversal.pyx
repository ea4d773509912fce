"""The hot loop of prediction: a batch of rows at once, and no branch that depends on which way one goes.

One step is a chain of three loads and a comparison, for which a processor would mostly wait. So `LANES` rows
take their steps in turn. After a burst of steps, the rows that have not reached an end close ranks.

Tests read the input in no order that a processor could foresee. Where most of it will be needed anyway, a
byte of each cache line is read beforehand, in order, so that memory streams instead of stalling each step.
"""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from .._data.prefetch cimport prefetch, prefetch_all
from .row_groups cimport MAX_GROUP
from .set_traversal cimport traverse_sets
from .steps cimport CACHED_BYTES, Step, advance, arrival_at, is_end, unlikely

cdef enum:
    LANES = 10
    COMPLETE_LANES = 16  # their steps need fewer registers
    BURST = 4
    STEPS_PER_MISSING = 32  # where they come more often, a branch on them costs more than doing without
    LINE = 64  # bytes
    LINES_PER_TURN = 4
    NODES_A_ROW = 16  # a tree that the rows will read most of is called for in order

ctypedef fused real:
    float
    double

# Two empty types, to compile the loop twice.
cdef struct FewMissing:
    char unused

cdef struct ManyMissing:
    char unused

ctypedef fused missing_rate:
    FewMissing
    ManyMissing

cdef struct Group:
    const Step* steps
    const int32_t* missing_leap
    const char** start
    bint is_complete  # no value is missing, and each row's slots lie side by side
    bint waits_for_steps  # rather than for rows
    Py_ssize_t n_missing, n_steps
    Py_ssize_t read_to, read_limit, lead  # offsets and a distance, for reading ahead along the rows
    volatile char read_ahead  # keeps the compiler from dropping those reads
    # Of the rows still moving, with room to fill the last lanes.
    uint32_t at[MAX_GROUP + COMPLETE_LANES]
    int32_t row[MAX_GROUP + COMPLETE_LANES]
    Py_ssize_t offset[MAX_GROUP + COMPLETE_LANES]
    uint32_t last[MAX_GROUP]  # by row


cdef void traverse(
    Steps layout, RowGroups rows, Py_ssize_t offset, Py_ssize_t n_rows, bint are_cached, Arrival* arrivals
) noexcept nogil:
    """Write where each of the rows that were opened at `offset` arrives."""
    if rows.marks:
        traverse_sets(layout, rows, n_rows, arrivals)
        return
    cdef Group group
    cdef const Step* steps = layout.steps
    cdef const int32_t* order = rows.order
    cdef Py_ssize_t i, n, first = 0, stride = rows.stride
    cdef Py_ssize_t needed = layout.usual_depth * LINE // 2  # bytes of a row that are worth streaming
    cdef bint by_columns = 0 < stride <= 8 and rows.n_slots * stride <= needed and not are_cached
    cdef bint by_rows = LINE < stride <= needed and rows.is_in_place and not are_cached
    group.steps, group.missing_leap, group.start = layout.steps, layout.missing_leap, rows.start
    group.n_missing = group.n_steps = 0
    group.waits_for_steps = are_cached and layout.n_nodes * sizeof(Step) > CACHED_BYTES
    if layout.n_nodes * sizeof(Step) <= CACHED_BYTES and NODES_A_ROW * n_rows > layout.n_nodes:
        prefetch_all(layout.steps, layout.n_nodes * sizeof(Step))
    group.read_to = offset
    group.read_limit = offset + (n_rows - 1) * stride - LINES_PER_TURN * LINE if by_rows else 0
    group.lead = 2 * LANES * stride
    while first < n_rows:
        group.is_complete = first < rows.n_complete
        n = min(<Py_ssize_t>MAX_GROUP, (rows.n_complete if group.is_complete else n_rows) - first)
        if by_columns:
            read_columns(&group, rows.n_slots, offset, offset + (n - 1) * stride)
        for i in range(n):
            group.at[i], group.row[i], group.offset[i] = 0, i, offset + i * stride
        if rows.is_double:
            traverse_group(&group, n, layout, <double*>NULL)
        else:
            traverse_group(&group, n, layout, <float*>NULL)
        for i in range(n if order else 0):
            arrivals[order[first + i]] = arrival_at(steps, group.last[i])
        for i in range(0 if order else n):
            arrivals[first + i] = arrival_at(steps, group.last[i])
        first += n
        offset += n * stride


cdef void traverse_group(Group* group, Py_ssize_t n, Steps layout, real* kind) noexcept nogil:
    cdef Py_ssize_t i, burst = layout.usual_depth, depth = 0
    cdef uint32_t at
    cdef double x
    while n > 1:
        for i in range(n, n + COMPLETE_LANES - 1):
            group.at[i], group.offset[i] = group.at[0], group.offset[0]
        if group.is_complete:
            take_complete_steps(group, n, burst, kind)
        elif group.n_missing * STEPS_PER_MISSING > group.n_steps:
            take_steps(group, n, burst, kind, <ManyMissing*>NULL)
        elif group.waits_for_steps:
            take_far_steps(group, n, burst, kind)
        else:
            take_steps(group, n, burst, kind, <FewMissing*>NULL)
        if layout.all_arrive_together:
            memcpy(group.last, group.at, n * sizeof(uint32_t))
            return
        depth += burst  # the deeper the rows are, the more seldom one arrives
        n, burst = close_ranks(group, n), max(<Py_ssize_t>BURST, depth >> 3)
    if n:  # a lone row has no others to wait with
        at = group.at[0]
        while not is_end(group.steps, at):
            x = read(group.start, group.steps + at, group.offset[0], kind)
            at = advance(group.steps, group.missing_leap, at, x)
        group.last[group.row[0]] = at


cdef void take_steps(
    Group* group, Py_ssize_t n, Py_ssize_t burst, real* kind, missing_rate* rate
) noexcept nogil:
    cdef const Step* steps = group.steps
    cdef const int32_t* missing_leap = group.missing_leap
    cdef const char** start = group.start
    cdef size_t at[LANES]
    cdef Py_ssize_t lane, _, read_until, first = 0
    cdef double x
    while first < n:
        read_until = min(group.read_limit, group.offset[first] + group.lead)
        for lane in range(LANES):
            at[lane] = group.at[first + lane]
        for _ in range(burst):
            if unlikely(group.read_to < read_until):
                read_rows(group)
            for lane in range(LANES):
                x = read(start, steps + at[lane], group.offset[first + lane], kind)
                if missing_rate is ManyMissing:
                    at[lane] = advance_evenly(steps, missing_leap, at[lane], x)
                else:
                    if unlikely(x != x):
                        group.n_missing += 1
                    at[lane] = advance(steps, missing_leap, at[lane], x)
        for lane in range(LANES):
            group.at[first + lane] = at[lane]
        first += LANES
    if missing_rate is FewMissing:
        group.n_steps += first * burst


cdef void take_far_steps(Group* group, Py_ssize_t n, Py_ssize_t burst, real* kind) noexcept nogil:
    """In a tree too large for the cache, a row's next step is called for while all the others take theirs."""
    cdef const Step* steps = group.steps
    cdef const int32_t* missing_leap = group.missing_leap
    cdef const char** start = group.start
    cdef Py_ssize_t i, _
    cdef size_t at
    cdef double x
    for _ in range(burst):
        for i in range(n):
            x = read(start, steps + group.at[i], group.offset[i], kind)
            if unlikely(x != x):
                group.n_missing += 1
            group.at[i] = at = advance(steps, missing_leap, group.at[i], x)
            prefetch(steps + at)
    group.n_steps += n * burst


cdef void take_complete_steps(Group* group, Py_ssize_t n, Py_ssize_t burst, real* kind) noexcept nogil:
    cdef const Step* steps = group.steps
    cdef const real* cells[MAX_GROUP + COMPLETE_LANES]
    cdef size_t at[COMPLETE_LANES]
    cdef Py_ssize_t lane, i, _, first = 0
    for i in range(n + COMPLETE_LANES - 1):
        cells[i] = <const real*>(group.start[0] + group.offset[i])
    if group.waits_for_steps:
        for _ in range(burst):
            for i in range(n):
                group.at[i] = advance_in_row(steps + group.at[i], cells[i])
                prefetch(steps + group.at[i])
        return
    while first < n:
        for lane in range(COMPLETE_LANES):
            at[lane] = group.at[first + lane]
        for _ in range(burst):
            for lane in range(COMPLETE_LANES):
                at[lane] = advance_in_row(steps + at[lane], cells[first + lane])
        for lane in range(COMPLETE_LANES):
            group.at[first + lane] = at[lane]
        first += COMPLETE_LANES


cdef inline uint32_t advance_in_row(const Step* step, const real* cells) noexcept nogil:
    return step.next + (cells[step.slot] > step.threshold)


cdef inline double read(const char** start, const Step* step, Py_ssize_t offset, real* kind) noexcept nogil:
    return (<const real*>(start[step.slot] + offset))[0]


cdef inline int32_t advance_evenly(
    const Step* steps, const int32_t* missing_leap, size_t at, double x
) noexcept nogil:
    """As `advance`, with no branch on whether the value is missing."""
    return steps[at].next + (x > steps[at].threshold) + missing_leap[at] * (x != x)


cdef Py_ssize_t close_ranks(Group* group, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, n_moving = 0
    cdef uint32_t at
    for i in range(n):
        at = group.last[group.row[i]] = group.at[i]
        group.at[n_moving], group.row[n_moving], group.offset[n_moving] = at, group.row[i], group.offset[i]
        n_moving += not is_end(group.steps, at)
    return n_moving


cdef inline void read_rows(Group* group) noexcept nogil:
    cdef const char* first = group.start[0] + group.read_to
    cdef Py_ssize_t line
    cdef char seen = 0
    for line in range(LINES_PER_TURN):
        seen |= first[line * LINE]
    group.read_ahead = seen
    group.read_to += LINES_PER_TURN * LINE


cdef void read_columns(Group* group, Py_ssize_t n_slots, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t slot, line
    cdef char seen = 0
    for line in range((last - first) // LINE + 1):
        for slot in range(n_slots):
            seen |= group.start[slot][first + line * LINE]
    group.read_ahead = seen
