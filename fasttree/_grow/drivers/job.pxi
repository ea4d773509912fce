# A job: the plan of one tree, made from a coded table, a sample and a policy.

CATEGORIES = {"multiway": BY_LEVEL, "subset": BY_SUBSET, "one_vs_rest": ONE_VS_REST}
MISSING_POLICIES = {"fractional": FRACTIONAL, "learn": LEARNED, "surrogate": SURROGATE}
CHOICES = {"gain": GAIN, "ratio": RATIO, "release8": RELEASE8}

cdef enum:
    WORK_WORTH_SHARING = 1 << 18  # cells: several times the cost of waking a thread


cdef class Job(ArrayKeeper):
    """One tree in the making, which any number of workers share."""

    cdef Plan plan
    cdef Record root
    cdef Rows sample
    cdef uint64_t seed
    cdef bint has_random_ties
    cdef readonly intp n_rows  # of positive weight
    cdef readonly CodedTable table
    cdef readonly object policy  # in the sample's units

    def __init__(self, CodedTable table, sample, policy):
        cdef Plan* plan = &self.plan
        policy = sample.units.own_policy(policy)
        self.table, self.policy, self.has_random_ties = table, policy, policy.random_ties
        plan.table, plan.n_columns, plan.n_levels = table.table, table.n_columns, table.levels
        plan.ordered = <uint8_t*>self.keep(table.ordered, cnp.NPY_BOOL)
        for column in range(plan.n_columns):
            plan.most_levels = max(plan.most_levels, plan.n_levels[column])
        plan.column_order = <int32_t*>self.keep_bytes(2 * plan.n_columns * sizeof(int32_t))
        plan.priority = plan.column_order + plan.n_columns
        self.take_seed(policy.seed)
        self.read_sample(sample)
        self.read_policy(policy)
        if plan.criterion.formula == ENTROPY and plan.has_whole_weights:
            counts = np.arange(sample.whole_total + 1.0)
            counts[1:] *= np.log2(counts[1:])
            plan.n_log_n = <double*>self.keep(counts)

    cdef void take_seed(self, uint64_t seed) noexcept nogil:
        cdef int32_t* order = <int32_t*>self.plan.column_order
        self.seed = scramble(seed, 0)
        for place in range(self.plan.n_columns):
            other = <intp>(draw(&seed) * (place + 1)) if self.has_random_ties else place
            order[place] = order[other] if other < place else <int32_t>place
            order[other] = <int32_t>place
        for place in range(self.plan.n_columns):
            (<int32_t*>self.plan.priority)[order[place]] = <int32_t>place

    cdef int read_sample(self, sample) except -1:
        cdef Plan* plan = &self.plan
        self.sample.n, plan.n_outputs = sample.targets.shape
        self.sample.targets = <double*>self.keep(sample.targets)
        self.sample.weights = <double*>self.keep(sample.weights)
        self.sample.shares = <double*>self.keep(sample.shares)
        self.n_rows = self.sample.n if sample.weights is None else np.count_nonzero(sample.weights)
        plan.n_classes, plan.total_weight = sum(sample.n_classes), sample.total_weight
        plan.has_weights, plan.has_whole_weights = sample.has_weights, sample.whole_total > 0
        if len(sample.n_classes) > 1:
            outputs = np.repeat(np.arange(plan.n_outputs), sample.n_classes)
            plan.output_of_class = <int32_t*>self.keep(outputs, cnp.NPY_INT32)

    cdef int read_policy(self, policy) except -1:
        cdef Plan* plan = &self.plan
        formula = list(CRITERIA).index(policy.criterion)
        plan.criterion = dict(vars(CRITERIA[policy.criterion]), formula=formula)
        plan.categories, plan.missing = CATEGORIES[policy.categories], MISSING_POLICIES[policy.missing]
        plan.choice, plan.random_cuts = CHOICES[policy.choice], policy.random_cuts
        plan.monotonic = <int8_t*>self.keep(policy.monotonic, cnp.NPY_INT8)
        plan.shrunk = <uint8_t*>self.keep(policy.shrunk, cnp.NPY_BOOL)
        plan.copy_weights = <double*>self.keep(policy.copy_weights)
        plan.copies_differ = plan.copy_weights != NULL and len(policy.copy_weights) > 1

        plan.max_depth = INT32_MAX if policy.max_depth is None else min(policy.max_depth, INT32_MAX)
        plan.max_leaves = min(policy.max_leaves or 0, INT32_MAX)
        plan.max_features = min(policy.max_features or plan.n_columns, plan.n_columns)
        # Fractions that add up to a limit reach it, however they were rounded.
        plan.min_rows_split = policy.min_rows_split * (1 - 1e-12)
        plan.min_weight_leaf = policy.min_weight_fraction_leaf * plan.total_weight * (1 - 1e-12)
        plan.min_rows_leaf, plan.many_levels = policy.min_rows_leaf, INFINITY
        plan.min_gain, plan.min_decrease = policy.min_gain, policy.min_decrease
        if plan.choice == RELEASE8:
            plan.min_cases = policy.min_cases
            plan.declared_classes = policy.declared_classes or plan.n_classes
            many = max(0.3 * plan.total_weight - CASE_TOLERANCE, 1.0)
            plan.many_levels = many if self.table.n_levels.min() < many else INFINITY

        for path in open_paths(policy):
            plan.paths |= 1 << PATHS.index(path)
        plan.is_forced = policy.path is not None
        plan.work_worth_sharing = 0 if policy.shares_all_work else WORK_WORTH_SHARING
        plan.subtree_rows = count_subtree_rows(plan) if plan.paths & SMALL and plan.table.views != NULL else 0

    cdef int load_root(self, Workspace* space, Rows rows) except -1 nogil:
        """Make the root the current node. It is yet to be initialised."""
        load_rows(space, &self.plan, rows)
        cdef Node* root = space.current
        start_root(root, &self.root, self.seed, 0)
        root.n_columns = self.plan.n_columns if self.plan.table.codings != NULL else 0
        root.histogram.is_wanted, self.n_rows = self.plan.table.n_histogram_columns > 0, root.rows.n
