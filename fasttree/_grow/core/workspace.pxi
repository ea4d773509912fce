# What one thread has to itself: scratch buffers, a stack of open nodes, and the watch for interrupts.

cdef enum:
    WORK_BETWEEN_POLLS = 1 << 21  # cells: some milliseconds
    COLUMN_GROUP = 32  # columns that are coded together, so that their rows are read once


cdef struct Scratch:  # nothing but buffers, so that one loop frees them. Each belongs to the named folder
    Buffer[COLUMN_GROUP] hashed, distinct  # table
    Buffer distinct_order, sampled, lookup, code_marks
    Buffer target_values, target_order, ranks, links, profile, packed_rows  # targets
    Buffer list_values, moves, column_values, ordering, rank_places, is_listed, table_places, marks  # order
    Buffer statistics, levels, cuts, row_sides, candidates  # decide
    Buffer shrinkage, subset_costs, regrouped, groups, group_stats, group_counts, group_order, sides  # levels
    Buffer precise_sums  # plain
    Buffer shortlist, redrawn, prefilter  # sorted
    Buffer counters, tile, codings, node_places, node_bins, terms  # histogram
    Buffer level_counts  # counts
    Buffer runs, refinements, own_parts, upper_bounds, open_rows, open_values  # bounded
    Buffer peaks, totals, sums, list_sums, with_missing, packed_places, codes, gains, own_gains  # packed
    Buffer unpacked
    Buffer keys, patterns, pattern_sides  # random
    Buffer subtree, targets, of_class, set_totals, set_sums, cut_sets, columns, lefts, tags, strips  # small
    Buffer choices
    Buffer shuffled, swaps, fallbacks, candidate_order  # search
    Buffer class_numbers, rounding, level_branches, mimics, branches, places, members, spans  # tree
    Buffer waiting, forks, cases, case_branches, case_places, case_spans, moved_cases, unseen  # drivers
    Buffer frames, owner_spans, asked_rows, fetched


cdef struct Workspace:
    Scratch scratch
    RecordArena* arena  # its worker's
    Buffer open_nodes  # a stack
    Node* current
    const Record* gathered_for  # the node whose split's codes a search has left in `gathered`, if any
    const uint16_t* gathered
    intp work
    double finished_rows
    int paths  # those taken so far
    PyObject* owner
    bint has_helpers


cdef inline Node** push_slot(Workspace* space) except NULL nogil:
    """A place on the stack. It comes before its node does, so that no failure can orphan the node."""
    cdef Node** slot = <Node**>append(&space.open_nodes, sizeof(Node*))
    slot[0] = NULL
    return slot


cdef class WorkspaceOwner:
    """Any `report()` is called every few milliseconds, and may raise to stop the work."""

    cdef Workspace space
    cdef readonly object report

    def __cinit__(self):
        self.space.owner = <PyObject*>self

    def __dealloc__(self):
        while take_open_node(&self.space, 0):
            free_node(self.space.current)
            self.space.current = NULL
        free(self.space.open_nodes.data)
        for buffer in (<Buffer*>&self.space.scratch)[:sizeof(Scratch) // sizeof(Buffer)]:
            free(buffer.data)


cdef int poll(Workspace* space) except -1 with gil:
    space.work = 0
    PyErr_CheckSignals()
    if (<WorkspaceOwner>space.owner).report is not None:
        (<WorkspaceOwner>space.owner).report()


cdef inline int check_interrupts(Workspace* space, intp work) except -1 nogil:
    """Count work done, and now and then look for Ctrl-C and report progress."""
    space.work += work
    return poll(space) if space.work > WORK_BETWEEN_POLLS else 0


cdef inline bint take_open_node(Workspace* space, size_t floor) noexcept nogil:
    """Have a current node, from no lower in the stack than the floor. False if there is none."""
    while space.current == NULL and space.open_nodes.used > floor:
        space.open_nodes.used -= sizeof(Node*)
        space.current = (<Node**>(space.open_nodes.data + space.open_nodes.used))[0]
    return space.current != NULL
