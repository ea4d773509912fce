# A job: the plan of one tree, made from a coded table and a policy, and the memory that the tree grows in.

CATEGORIES = {"multiway": BY_LEVEL, "subset": BY_SUBSET, "one_vs_rest": ONE_VS_REST}
MISSING_POLICIES = {"fractional": FRACTIONAL, "learn": LEARNED, "surrogate": SURROGATE}
CHOICES = {"gain": GAIN, "ratio": RATIO, "release8": RELEASE8}

cdef enum:
    WORK_WORTH_SHARING = 1 << 18  # cells: several times the cost of waking a thread


cdef Criterion read_criterion(name) except *:
    row = CRITERIA[name]
    return Criterion(
        <Formula><int>list(CRITERIA).index(name), row.degree, row.uses_medians, row.needs_positive_means,
        row.is_concave, row.is_quadratic, row.is_below_chi_squared, row.bounds_bins, row.subtracts,
    )


cdef class ArenaOwner:
    cdef RecordArena arena
    cdef char padding[2 * CACHE_LINE]  # or two threads' arenas would share a line

    def __dealloc__(self):
        free_arena(&self.arena.blocks)


cdef class Job(ArrayKeeper):
    """One tree in the making. The policy is in the units of the `Labels`."""

    cdef Plan plan
    cdef Record root
    cdef uint64_t root_seed
    cdef bint has_random_ties
    cdef CodedTable table
    cdef list arenas  # one for each worker; they hold the tree
    cdef readonly object policy

    def __init__(self, CodedTable table, labels, policy):
        cdef Plan* plan = &self.plan
        self.table, self.policy, self.arenas = table, policy, []
        plan.criterion, plan.categories = read_criterion(policy.criterion), CATEGORIES[policy.categories]
        plan.missing, plan.choice = MISSING_POLICIES[policy.missing], CHOICES[policy.choice]
        self.read_table(table, policy)
        self.read_labels(labels)
        self.read_limits(policy)
        if plan.choice == RELEASE8:
            self.read_cases(policy)

        for path in open_paths(policy):
            plan.paths |= 1 << PATHS.index(path)
        plan.is_forced = policy.path is not None
        plan.work_worth_sharing = 0 if policy.shares_all_work else WORK_WORTH_SHARING
        plan.subtree_rows = count_subtree_rows(plan) if plan.paths & SMALL and plan.table.views != NULL else 0

    cdef int read_table(self, CodedTable table, policy) except -1:
        cdef Plan* plan = &self.plan
        cdef intp n = table.n_columns
        plan.table, plan.n_columns, plan.n_levels = table.table, n, table.levels
        plan.ordered = <uint8_t*>self.keep(table.ordered, cnp.NPY_BOOL)
        plan.column_order = <int32_t*>self.keep_zeros(2 * n * sizeof(int32_t))
        plan.priority, self.has_random_ties = plan.column_order + n, policy.random_ties
        self.take_seed(policy.seed)
        for column in range(n):
            plan.most_levels = max(plan.most_levels, plan.n_levels[column])
        if policy.monotonic is not None:
            plan.monotonic = <int8_t*>self.keep(policy.monotonic, cnp.NPY_INT8)
        if policy.shrunk is not None:
            plan.shrunk = <uint8_t*>self.keep(policy.shrunk, cnp.NPY_BOOL)
        if policy.copy_weights is not None:
            plan.copy_weights = <double*>self.keep(policy.copy_weights, cnp.NPY_DOUBLE)
            plan.copies_differ = len(policy.copy_weights) > 1

    cdef void take_seed(self, uint64_t seed) noexcept nogil:
        cdef int32_t* order = <int32_t*>self.plan.column_order
        cdef intp n = self.plan.n_columns
        self.root_seed = scramble(seed, 0)
        for place in range(n):
            other = <intp>(draw(&seed) * (place + 1)) if self.has_random_ties else place
            order[place] = order[other]
            order[other] = <int32_t>place
        for place in range(n):
            order[n + order[place]] = <int32_t>place

    cdef int read_labels(self, labels) except -1:
        cdef Plan* plan = &self.plan
        plan.n_outputs, plan.n_classes = labels.n_outputs, labels.n_classes
        plan.has_weights, plan.sums_plainly = labels.has_weights, labels.n_classes > 0 or labels.counts_draws
        plan.total_weight, plan.has_whole_weights = labels.total_weight, labels.whole_total > 0
        if labels.outputs is not None:
            plan.output_of_class = <int32_t*>self.keep(labels.outputs, cnp.NPY_INT32)
        if plan.criterion.formula == ENTROPY and plan.has_whole_weights:
            counts = np.arange(labels.whole_total + 1.0)
            counts[1:] *= np.log2(counts[1:])
            plan.n_log_n = <double*>self.keep(counts, cnp.NPY_DOUBLE)

    cdef int read_limits(self, policy) except -1:
        cdef Plan* plan = &self.plan
        plan.max_depth = INT32_MAX if policy.max_depth is None else min(policy.max_depth, INT32_MAX)
        # Fractions that add up to a limit reach it, however they were rounded.
        plan.min_rows_split = policy.min_rows_split * (1 - 1e-12)
        plan.min_weight_leaf = policy.min_weight_fraction_leaf * plan.total_weight * (1 - 1e-12)
        plan.min_rows_leaf = policy.min_rows_leaf
        plan.min_gain, plan.min_decrease = policy.min_gain, policy.min_decrease
        plan.max_leaves = min(policy.max_leaves or 0, INT32_MAX)
        plan.max_features = min(policy.max_features or plan.n_columns, plan.n_columns)
        plan.random_cuts, plan.many_levels = policy.random_cuts, INFINITY

    cdef int read_cases(self, policy) except -1:
        cdef Plan* plan = &self.plan
        cdef double many = 0.3 * plan.total_weight - CASE_TOLERANCE
        plan.min_cases, plan.declared_classes = policy.min_cases, policy.declared_classes or plan.n_classes
        if self.table.n_levels.min() < max(many, 1.0):
            plan.many_levels = max(many, 1.0)

    cdef int load_root(self, Workspace* space, Rows sample, const double* counts) except -1 nogil:
        """Make the current node, which is yet to be initialised. Any `counts` are the rows' weights."""
        cdef const Plan* plan = &self.plan
        cdef intp n = sample.n
        for i in range(sample.n if counts != NULL else 0):
            n -= counts[i] == 0
        cdef Node* root = new_node(
            plan, n, plan.n_columns, width_of(plan.n_classes, plan.n_outputs),
            counts != NULL or sample.weights != NULL, sample.shares != NULL,
        )
        space.current = root
        start_root(root, &self.root, self.root_seed, 0)
        root.n_columns = plan.n_columns if plan.table.codings != NULL else 0
        root.histogram.is_wanted = plan.table.n_histogram_columns > 0
        if counts != NULL:
            return copy_drawn_rows(space, root.rows, sample, counts, plan.n_outputs)
        return copy_all_rows(space, root.rows, sample, plan.n_outputs)

    cdef RecordArena* add_arena(self) except NULL:
        cdef ArenaOwner owner = ArenaOwner()
        self.arenas.append(owner)
        return &owner.arena

    cdef RecordCounts count_records(self):
        cdef RecordCounts total = RecordCounts(1, 0, 0, 0)  # the root is in no arena
        cdef ArenaOwner owner
        for owner in self.arenas:
            total = add_counts(total, owner.arena.made)
        return total

    @property
    def rows(self):
        return self.root.rows

    @property
    def weight(self):
        return self.root.weight

    @property
    def impurity(self):
        return self.root.impurity


cdef void start_root(Node* root, Record* record, uint64_t seed, intp depth) noexcept nogil:
    cdef const Plan* plan = root.plan
    root.record, root.depth, root.seed, root.lowest, root.highest = record, depth, seed, -INFINITY, INFINITY
    memcpy(root.columns, plan.column_order, root.n_columns * sizeof(int32_t))
    memset(root.centre, 0, plan.n_outputs * sizeof(double))
    for i in range(plan.n_classes):
        root.classes[i] = <int32_t>i
