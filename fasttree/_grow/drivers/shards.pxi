# Coding and summing one shard of a table whose rows lie on many machines.

cdef enum:
    LINEAR_NARROWINGS = 3  # then a bin is split by the bits of its values, which ends on any distribution


cdef struct Question:  # a bin to look into; those of a node are in order of column and value
    double low, high  # its extremes or, until it has been narrowed, a guess at them
    int32_t column, code
    int32_t first_part, n_parts  # with no parts, its rows are fetched
    int64_t n_narrowed


cdef struct Fetched:
    double value, target, weight
    int64_t question


cdef Question any_question
cdef Fetched any_fetched
QUESTION, FETCHED = np.array(<Question[:1]>&any_question).dtype, np.array(<Fetched[:1]>&any_fetched).dtype


cdef inline intp part_of(const Question* question, double value) noexcept nogil:
    """Parts follow the order of the values, and the two extremes never share one."""
    cdef double low = question.low, high = question.high, scale = question.n_parts / (high - low)
    value = min(max(value, low), high)
    if question.n_narrowed < LINEAR_NARROWINGS and 0 < scale < INFINITY:
        return min(<intp>((value - low) * scale), question.n_parts - 1)
    cdef uint64_t step = (ordinal(high) - ordinal(low)) // <uint64_t>question.n_parts + 1
    return (ordinal(value) - ordinal(low)) // step


cdef inline const Question* find_question(const Question* first, intp n, double value) noexcept nogil:
    """Of the `n` questions about one code, the one that covers a value, or NULL."""
    while n > 1:
        half = n // 2
        first += half if first[half].low <= value else 0
        n -= half
    return first if not first.n_narrowed or first.low <= value <= first.high else NULL


cdef CodedTable bin_by_samples(columns, n_levels, samples):
    """A table whose numbers are binned by a sorted sample of each, so that all shards agree."""
    cdef CodedTable table = CodedTable(columns, n_levels, None)
    cdef const double[::1] sample
    cdef intp column
    table.owns_codes = True
    for column in np.flatnonzero(n_levels == 0):
        sample = samples[column]
        bin_by_sample(&table.codings[column], &sample[0] if len(sample) else NULL, len(sample))
    return table


def lowest_in_bins(n_levels, samples):
    """For each column, the lowest sampled value in each of its bins."""
    cdef CodedTable table = bin_by_samples(None, n_levels, samples)
    return [
        np.arange(n + 1.0) if n else np.array([v for v in table.codings[i].value[:table.codings[i].n_bins]])
        for i, n in enumerate(n_levels)
    ]


def code_shard(columns, n_levels, samples):
    """Return the (rows, columns) codes, and for each bin of each column whether it is mixed."""
    cdef CodedTable table = bin_by_samples(columns, n_levels, samples)
    cdef intp n_rows = table.table.n_rows
    cdef uint8_t[:, ::1] codes = np.zeros((n_rows, table.n_columns), np.uint8)
    table.lay_out(0, False)
    for column in range(table.n_columns):
        own = Codes(&codes[0, column], table.n_columns, 1)
        if not table.levels[column]:
            table.codings[column].by_row = own
        elif table.levels[column] < MAX_BINS:
            code_levels(own, table.table.views[column], table.levels[column], 0, n_rows)
    table.code_rows(slice(0, n_rows))
    return np.asarray(codes), np.concatenate([
        np.zeros(n + 1, bool) if n
        else np.array(<uint8_t[:table.codings[i].n_bins]><uint8_t*>table.codings[i].is_mixed, bool)
        for i, n in enumerate(n_levels)
    ])


cdef void lay_out_bins(Job job, const int64_t[::1] bin_start) noexcept:
    """Give each column its place in a histogram. The job must have its table to itself."""
    job.plan.table.n_bins = bin_start[job.plan.n_columns]
    for column in range(job.plan.n_columns):
        job.table.codings[column].first_bin = bin_start[column]
        job.table.codings[column].n_bins = bin_start[column + 1] - bin_start[column]


cdef class ShardAccumulator(Worker):
    """Sums some of the rows of a job's table, for a tree of one output."""

    cdef Node node  # points into the caller's arrays
    cdef double centre
    cdef tuple arrays

    def use_codes(self, const uint8_t[:, ::1] codes, bin_start):
        """Those that `code_shard` gave the table."""
        self.job.kept.append(codes)
        lay_out_bins(self.job, bin_start)
        for column in range(codes.shape[1]):
            coding = &self.job.table.codings[column]
            coding.by_column = coding.by_row = Codes(&codes[0, column], codes.shape[1], 1)

    def group(self, const int32_t[::1] owners, intp n_owners):
        """The rows of each owner. A row of none has -1."""
        members = np.empty(owners.shape[0], np.int32)
        cdef int32_t[::1] view = members
        cdef Span* spans = <Span*>reserve(&self.space.scratch.owner_spans, (n_owners + 1) * sizeof(Span)) + 1
        with nogil:
            group_rows(&self.space, &owners[0], owners.shape[0], n_owners, spans, &view[0])
        return [members[spans[i].start:spans[i].start + spans[i].n_rows] for i in range(n_owners)]

    @cython.boundscheck(False)  # there may be no rows
    def take_up(self, const int32_t[::1] ids, const double[::1] targets, const double[::1] weights, centre):
        """Choose the rows that the methods below work on."""
        self.arrays, self.centre = (ids, targets, weights), centre
        self.node.plan, self.node.centre = &self.job.plan, &self.centre
        self.node.width = width_of(self.job.plan.n_classes, 1)
        self.node.rows = Rows(ids.shape[0], <int32_t*>&ids[0], <double*>&targets[0], NULL, NULL)
        if weights is not None:
            self.node.rows.weights = <double*>&weights[0]

    def sum_all(self, double[::1] stats):
        cdef double[::1] lost = np.empty(2 * stats.shape[0])
        with nogil:
            tally(&self.node, &stats[0], NULL, self.node.rows.n, &lost[0])

    def sum_by_id(self, double[:, ::1] stats):
        """Add each row to the statistics that its id names."""
        with nogil:
            for row in range(self.node.rows.n):
                add_row(&self.node, &stats[self.node.rows.ids[row], 0], row, NULL)

    @cython.boundscheck(False)  # no column may have codes
    def sum_bins(self, double[:, ::1] histogram):
        cdef Node* node = &self.node
        cdef int32_t[::1] coded = np.flatnonzero(self.job.table.n_levels < MAX_BINS).astype(np.int32)
        node.histogram.bins, node.columns = &histogram[0, 0], &coded[0]
        with nogil:
            fill_histogram(&self.space, node, 0, coded.shape[0])
            for column in range(node.plan.n_columns):
                n_levels = node.plan.n_levels[column]
                for row in range(node.rows.n if n_levels >= MAX_BINS else 0):  # too many to have codes
                    value = value_of(node, column, row)
                    level = <intp>value if value < n_levels else n_levels
                    add_row(node, bins_of(node, column) + level * node.width, row, NULL)

    @cython.boundscheck(False)  # there may be no parts
    def look_into(self, const Question[::1] questions, double[:, ::1] parts, double[:, ::1] extremes):
        """Sum the parts of the bins that are being narrowed, and return the rows of the others."""
        cdef const Node* node = &self.node
        cdef Buffer* fetched = &self.space.scratch.fetched
        cdef int32_t* rows = <int32_t*>reserve(&self.space.scratch.asked_rows, 4 * (node.rows.n + 1))
        cdef const intp[::1] starts  # of a column's questions about each code, and then their end
        cdef intp column, n, row
        asked, fetched.used = np.asarray(questions), 0
        bins = asked["column"].astype(np.intp) * MAX_BINS + asked["code"]
        for column in np.unique(asked["column"]):
            starts = bins.searchsorted(column * MAX_BINS + np.arange(MAX_BINS + 1))
            codes, n = node.plan.table.codings[column].by_row, 0
            with nogil:
                for row in range(node.rows.n):  # a loop of its own, which has no branch to mispredict
                    code, rows[n] = code_of(codes, node.rows.ids[row]), <int32_t>row
                    n += starts[code] < starts[code + 1]
                for row in rows[:n]:
                    value, code = value_of(node, column, row), code_of(codes, node.rows.ids[row])
                    question = find_question(&questions[starts[code]], starts[code + 1] - starts[code], value)
                    if question != NULL and question.n_parts:
                        part = question.first_part + part_of(question, value)
                        add_row(node, &parts[part, 0], row, NULL)
                        extremes[part, 0] = min(extremes[part, 0], value)
                        extremes[part, 1] = max(extremes[part, 1], value)
                    elif question != NULL:
                        (<Fetched*>append(fetched, sizeof(Fetched)))[0] = Fetched(
                            value, node.rows.targets[row], weight_of(node, row), question - &questions[0]
                        )
                check_interrupts(&self.space, node.rows.n)
        return np.frombuffer(fetched.data[:fetched.used] if fetched.used else b"", FETCHED)
