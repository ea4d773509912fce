# What one thread has to itself: scratch buffers, a stack of open nodes, and the watch for interrupts.

cdef enum:
    WORK_BETWEEN_POLLS = 1 << 21  # cells: some milliseconds
    COLUMN_GROUP = 32  # columns that are coded together, so that their rows are read once


cdef struct Scratch:  # nothing but buffers, so that one loop frees them. Only the named file touches each
    Buffer level_places  # sorting
    Buffer hashed[COLUMN_GROUP]  # ranking
    Buffer distinct[COLUMN_GROUP]
    Buffer distinct_order, whole_ranks
    Buffer sampled, lookup  # binning
    Buffer code_marks  # node_ranks
    Buffer list_values  # lists
    Buffer moves  # filtering
    Buffer column_values, ordering, rank_places, is_listed  # orderings
    Buffer target_values, target_order, ranks, links, profile  # medians
    Buffer class_numbers, rounding  # initialising
    Buffer counters, tile_terms, tile_rows, tile_codes  # histogram
    Buffer statistics, terms, levels, cuts, row_sides  # scan
    Buffer shortlist  # proposals
    Buffer precise_sums  # plain_cuts
    Buffer redrawn  # sorted_cuts
    Buffer estimates  # binned_cuts
    Buffer own_gains  # packed_cuts
    Buffer drawn_labels, drawn_rows  # drawn_cuts
    Buffer runs, refinements  # bounds
    Buffer own_parts  # narrowing
    Buffer upper_bounds, open_rows, open_values, open_order  # refining
    Buffer shrinkage
    Buffer subset_costs, regrouped  # subsets
    Buffer groups, group_stats, group_counts, group_order, sides, prefix_estimates  # levels
    Buffer packed_cuts, node_places, node_bins  # ranked_columns
    Buffer packed, packed_totals  # packing
    Buffer list_sums, with_missing, set_tables, set_totals, small_targets, table_places
    Buffer column_marks, prefilter
    Buffer small_numbers, waiting
    Buffer packed_places, packed_sums, packed_codes, packed_gains, unpacked  # packed_columns
    Buffer cut_sets, rank_sets  # cut_sets, though a small subtree reads the first
    Buffer small_columns, small_lefts, small_labels, small_sums  # small_nodes, and small_random_cuts
    Buffer drawn_keys, drawn_cuts, drawn_sums, drawn_gains  # random_cuts
    Buffer small_draws  # small_random_cuts
    Buffer candidates, candidate_order  # gain_ratio
    Buffer shuffled, swaps, fallbacks  # choosing
    Buffer level_branches  # routing
    Buffer mimics  # surrogates
    Buffer branches, places, members, spans  # partition
    Buffer subtree, choices  # small_subtrees
    Buffer forks, cases, case_branches, case_places, case_spans  # error_pruning
    Buffer moved_cases, unseen, frames
    Buffer moved_forks  # observed_thresholds
    Buffer owner_spans, asked_rows, fetched  # shards


cdef struct Workspace:
    Scratch scratch
    RecordArena* arena  # the job owns it
    Buffer open_nodes  # a stack
    Node* current
    const Record* gathered_for  # the node whose split's codes a search has left in `gathered`, if any
    const uint16_t* gathered
    Py_ssize_t work
    double finished_rows
    int paths  # those taken so far
    PyObject* owner
    bint has_helpers


cdef inline Node** push_slot(Workspace* space) except NULL nogil:
    """A place on the stack. It comes before its node does, so that no failure can orphan the node."""
    cdef Node** slot = <Node**>append(&space.open_nodes, sizeof(Node*))
    slot[0] = NULL
    return slot


cdef inline Node* pop_node(Workspace* space) noexcept nogil:
    space.open_nodes.used -= sizeof(Node*)
    return (<Node**>(space.open_nodes.data + space.open_nodes.used))[0]


cdef bint has_open_nodes(const Workspace* space) noexcept nogil:
    cdef size_t i
    for i in range(space.open_nodes.used // sizeof(Node*)):
        if (<Node**>space.open_nodes.data)[i] != NULL:
            return True
    return False


cdef class WorkspaceOwner:
    """Any `report()` is called every few milliseconds, and may raise to stop the work."""

    cdef Workspace space
    cdef readonly object report

    def __cinit__(self):
        self.space.owner = <PyObject*>self

    def __dealloc__(self):
        cdef Workspace* space = &self.space
        cdef size_t i
        while space.open_nodes.used:
            free_node(pop_node(space))
        free_node(space.current)
        free(space.open_nodes.data)
        for i in range(sizeof(Scratch) // sizeof(Buffer)):
            free((<Buffer*>&space.scratch)[i].data)


cdef int poll(Workspace* space) except -1 with gil:
    space.work = 0
    PyErr_CheckSignals()
    if (<WorkspaceOwner>space.owner).report is not None:
        (<WorkspaceOwner>space.owner).report()
    return 0


cdef inline int check_interrupts(Workspace* space, Py_ssize_t work) except -1 nogil:
    """Count work done, and now and then look for Ctrl-C and report progress."""
    space.work += work
    return poll(space) if space.work > WORK_BETWEEN_POLLS else 0


cdef inline bint take_open_node(Workspace* space, size_t floor) noexcept nogil:
    """Have a current node, from no lower in the stack than the floor. False if there is none."""
    while space.current == NULL and space.open_nodes.used > floor:
        space.current = pop_node(space)
    return space.current != NULL
