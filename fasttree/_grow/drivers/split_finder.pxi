# Choosing the split of a node whose rows are on other machines.

cdef class SplitFinder(Worker):
    """It has a job to itself, whose root is the node, and whose bins are those of the histogram in hand."""

    def initialise(self, const double[::1] stats, double centre, bint is_constant, intp depth, squares=None):
        """Record the node, and tell whether it may be split. `squares` are `stats` under squared weights."""
        cdef const Plan* plan = &self.job.plan
        # Having weights, it needs no table of logarithms as long as its rows.
        cdef Node* node = new_node(plan, 0, plan.n_columns, stats.shape[0], True, False)
        cdef Record* record = &self.job.root
        self.space.current = node
        start_root(node, record, 0, depth)
        copy(node.stats, &stats[0], node.width)
        node.centre[0], node.rows.n, record.rows = centre, <intp>stats[ROWS], stats[ROWS]
        node.squares = node.stats if squares is None else <double*>self.job.keep(squares)
        if plan.n_classes:
            record_counts(self.space.arena, record, node)
        else:
            record.summary, record.weight = new_values(self.space.arena, 1), stats[WEIGHT]
            (<double*>record.summary)[0] = mean_of(node, node.stats, 0)
            record.impurity = cost(node, node.stats) / record.weight
        return not is_constant and is_within_limits(node)

    cdef void use_bins(self, const double* places, const uint8_t* is_mixed, bint mixes) noexcept nogil:
        """Each bin stands for one value, its place, unless it is to count as mixed."""
        cdef Node* node = self.space.current
        node.n_columns = node.plan.n_columns
        for column in range(node.plan.n_columns):
            node.columns[column], coding = <int32_t>column, &self.job.table.codings[column]
            coding.value, coding.is_mixed = places, is_mixed + coding.first_bin
            coding.kind = BINNED if mixes and memchr(coding.is_mixed, True, coding.n_bins) != NULL else RANKED

    def weigh(self, const int64_t[::1] bin_start, sums, const uint8_t[::1] is_mixed):
        """Find the best split between bins, and the bins that could hold or adjoin a better one.

        Returns the bin after the best split if that is a cut between values, or else -1, and a mask of bins.
        """
        node, record = self.space.current, self.space.current.record
        cdef double[:, ::1] histogram = sums.copy()  # the search settles its rounding
        cdef double[::1] places = np.arange(float(len(sums))), upper_bounds = np.full(len(sums), REFUSED)
        cdef Scan scan
        lay_out_bins(self.job, bin_start)
        node.histogram.bins, node.histogram.is_wanted = &histogram[0, 0], True
        try:
            with nogil:
                self.use_bins(&places[0], &is_mixed[0], False)
                record.n_tests = find_split(&self.space, node)
                self.use_bins(&places[0], &is_mixed[0], True)
                start_scan(&self.space, node, SEARCH, &scan)
                known_gain = node.split.gain if record.n_tests else REFUSED
                lower_bound = bound_columns(&scan, &upper_bounds[0], known_gain)
                if record.n_tests:  # it may have won a wide tie, from below a later cut
                    lower_bound = min(lower_bound, node.split.gain - scan.wide_error)
        finally:
            node.histogram.bins = NULL
        could_win = np.asarray(upper_bounds) >= lower_bound
        if not record.n_tests or record.tests.shape != CUT or record.tests.above == INFINITY:
            return -1, could_win
        return bin_start[record.tests.column] + <intp>record.tests.above, could_win

    def conclude(self, const double[:, ::1] histogram, const double[:, ::1] extremes):
        """Take any split that `weigh` last found in these bins, and return the rows of each branch."""
        record, test = &self.job.root, self.job.root.tests
        if not record.n_tests:
            return []
        cdef const Coding* coding = &self.job.table.codings[test.column]
        cdef intp first = coding.first_bin, missing_code = first + coding.n_bins - 1
        cdef int32_t* table = spread_levels(&self.space, &self.job.plan, test)
        cdef double[:, ::1] sides = np.zeros((3, 2))  # rows and weight: of each branch, and then of neither
        for i in range(first, missing_code + 1):
            if histogram[i, ROWS]:
                branch = branch_for(test, table, NAN if i == missing_code else i - first)
                add(&sides[2 if branch == MISSING else branch, 0], &histogram[i, 0], 2)
        wipe_levels(table, test)
        record.saw_missing = sides[2, ROWS] > 0
        record.missing_branch = <int8_t>heavier_branch(sides[0, WEIGHT], sides[1, WEIGHT])
        if record.saw_missing:
            record.missing_branch = <int8_t>self.space.current.split.missing_side
        sides[record.missing_branch, ROWS] += sides[2, ROWS]
        if test.shape == CUT and test.above < INFINITY:
            below, above = extremes[first + <intp>test.below, 1], extremes[first + <intp>test.above, 0]
            test[0] = make_cut(test.column, 0.0 + below, 0.0 + above)
        return [int(sides[0, ROWS]), int(sides[1, ROWS])]
