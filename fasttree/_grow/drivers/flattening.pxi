# From the finished records to the arrays of `Nodes`.

cdef enum:
    MOST_ARRAYS = 22
    N_ROWS = 2  # the places of two fields
    VALUE = 6


cdef struct Visit:
    Record* record
    intp parent  # its number in preorder


cdef inline int next_in_preorder(Buffer* pending, intp number, Visit* visit) except -1 nogil:
    cdef intp top = pending.used // sizeof(Visit) - 1
    cdef Visit* stack = <Visit*>pending.data
    visit.record, visit.parent = stack[top].record, stack[top].parent
    cdef Record* children = visit.record.children
    cdef intp n = visit.record.n_children
    pending.used = (top + n) * sizeof(Visit)
    stack = <Visit*>reserve(pending, pending.used + 2 * sizeof(Visit)) + top
    for branch in range(2):  # whether it has them or not, to spare a branch
        stack[branch].record = <Record*>(<size_t>children + (n - 1 - branch) * sizeof(Record))
        stack[branch].parent = number
    for branch in range(2, n):
        stack[branch] = Visit(children + n - 1 - branch, number)


cdef inline Record* next_record(const Buffer* pending) noexcept nogil:
    """NULL when the walk is over."""
    return (<Visit*>(pending.data + pending.used) - 1).record if pending.used else NULL


cdef inline intp plan_room(intp room, intp made, double done, double rows) noexcept nogil:
    """Guess from the rows that are done, but not over two a row: the first few say little of the rest."""
    if made <= room or done >= rows:
        return max(made, room)
    return <intp>max(2.0 * made, rows * min(1.1 * made / done, 2.0))


cdef struct Array:
    void* data  # NULL if every entry is `value`
    const intp* length
    intp width, extra  # it has `length * width + extra` entries
    size_t item_size, size
    int dtype, value


cdef inline int fit_to_length(Array* array) except -1 nogil:
    cdef size_t size = (array.length[0] * array.width + array.extra) * array.item_size + 1
    if size != array.size:
        array.data, array.size = claim(realloc(array.data, size), size), size


cdef class FlatTree:
    """Owns the arrays' memory. They come in the order of the fields of `Nodes`, and need no GIL."""

    cdef Array arrays[MOST_ARRAYS]
    cdef intp n_arrays
    cdef RecordCounts sizes, written
    cdef Buffer pending  # visits

    def __init__(self, Job job):
        (<Visit*>append(&self.pending, sizeof(Visit)))[0] = Visit(&job.root, -1)

    def __dealloc__(self):
        cdef intp i
        free(self.pending.data)
        for i in range(MOST_ARRAYS):
            free(self.arrays[i].data)

    cdef void expect(self, RecordCounts made, double done, double rows) noexcept nogil:
        """Plan room for the whole tree, when so many of its rows are done."""
        self.sizes = RecordCounts(
            plan_room(self.sizes.records, made.records, done, rows),
            plan_room(self.sizes.counts, made.counts, done, rows),
            plan_room(self.sizes.tests, made.tests, done, rows),
            plan_room(self.sizes.levels, made.levels, done, rows),
        )

    cdef void* add(self, const intp* length, int dtype, intp width=1, intp extra=0) except NULL nogil:
        cdef Array* array = &self.arrays[self.n_arrays]
        cdef size_t item_size = 4 if dtype == cnp.NPY_INT32 else 1 if dtype <= cnp.NPY_INT8 else 8
        array[0] = Array(array.data, length, width, extra, item_size, array.size, dtype, 0)
        fit_to_length(array)
        self.n_arrays += 1
        return array.data

    cdef void* add_or_share(
        self, bint varies, int value, const intp* length, int dtype, intp extra=0
    ) except? NULL nogil:
        if varies:
            return self.add(length, dtype, 1, extra)
        self.arrays[self.n_arrays] = Array(NULL, length, 1, extra, 0, 0, dtype, value)
        self.n_arrays += 1
        return NULL

    cdef int write(self, const Plan* plan, const Record* end) except -1 nogil:
        """Go on in preorder, up to a record, or else to the last."""
        cdef intp n_values = 0 if plan.n_classes else plan.n_outputs
        cdef bint has_levels = plan.most_levels > 0, has_surrogates = plan.missing == SURROGATE
        cdef bint has_weights = plan.has_weights or plan.missing == FRACTIONAL
        cdef RecordCounts* sizes = &self.sizes
        cdef RecordCounts n = self.written
        cdef Buffer* pending = &self.pending
        cdef const Record* record
        cdef Visit visit
        self.n_arrays = 0
        cdef int32_t* parent = <int32_t*>self.add(&sizes.records, cnp.NPY_INT32)
        cdef double* weight = <double*>self.add(&sizes.records, cnp.NPY_DOUBLE)
        cdef double* rows = <double*>self.add_or_share(has_weights, 0, &sizes.records, cnp.NPY_DOUBLE)
        cdef double* impurity = <double*>self.add(&sizes.records, cnp.NPY_DOUBLE)
        cdef int8_t* missing_branch = <int8_t*>self.add(&sizes.records, cnp.NPY_INT8)
        cdef int8_t* saw_missing = <int8_t*>self.add(&sizes.records, cnp.NPY_BOOL)
        cdef double* value = <double*>self.add(&sizes.records, cnp.NPY_DOUBLE, n_values)
        cdef int64_t* count_start = <int64_t*>self.add_or_share(
            not n_values, 0, &sizes.records, cnp.NPY_INT64, 1
        )
        cdef int64_t* test_start = <int64_t*>self.add(&sizes.records, cnp.NPY_INT64, 1, 1)
        cdef int32_t* count_class = <int32_t*>self.add(&sizes.counts, cnp.NPY_INT32)
        cdef double* count_weight = <double*>self.add(&sizes.counts, cnp.NPY_DOUBLE)
        cdef int32_t* column = <int32_t*>self.add(&sizes.tests, cnp.NPY_INT32)
        cdef int8_t* shape = <int8_t*>self.add_or_share(has_levels, CUT, &sizes.tests, cnp.NPY_INT8)
        cdef double* threshold = <double*>self.add(&sizes.tests, cnp.NPY_DOUBLE)
        cdef double* below = <double*>self.add(&sizes.tests, cnp.NPY_DOUBLE)
        cdef double* above = <double*>self.add(&sizes.tests, cnp.NPY_DOUBLE)
        cdef int8_t* flipped = <int8_t*>self.add_or_share(has_surrogates, 0, &sizes.tests, cnp.NPY_BOOL)
        cdef double* agreement = <double*>self.add_or_share(has_surrogates, 1, &sizes.tests, cnp.NPY_DOUBLE)
        cdef int64_t* level_start = <int64_t*>self.add_or_share(has_levels, 0, &sizes.tests, cnp.NPY_INT64, 1)
        cdef int32_t* level_code = <int32_t*>self.add(&sizes.levels, cnp.NPY_INT32)
        cdef int32_t* level_branch = <int32_t*>self.add(&sizes.levels, cnp.NPY_INT32)
        cdef double* unconstrained = NULL
        if plan.monotonic != NULL:
            unconstrained = <double*>self.add(&sizes.records, cnp.NPY_DOUBLE)

        test_start[0] = 0
        if not n_values:
            count_start[0] = 0
        if has_levels:
            level_start[0] = 0
        while next_record(pending) != end:
            next_in_preorder(pending, n.records, &visit)
            record, i = visit.record, n.records
            parent[i], weight[i], impurity[i] = <int32_t>visit.parent, record.weight, record.impurity
            missing_branch[i], saw_missing[i] = record.missing_branch, record.saw_missing
            test_start[i + 1] = n.tests + record.n_tests
            if has_weights:
                rows[i] = record.rows
            if unconstrained != NULL:
                unconstrained[i] = record.note.unconstrained
            if not n_values:
                count_start[i + 1] = n.counts + record.n_counts
            for j in range(n_values):
                value[i * n_values + j] = (<double*>record.summary)[j]
            for j in range(record.n_counts):
                count_class[n.counts] = <int32_t>(<Count*>record.summary)[j].label
                count_weight[n.counts] = (<Count*>record.summary)[j].weight
                n.counts += 1
            for i in range(n.tests, n.tests + record.n_tests):
                test = &record.tests[i - n.tests]
                column[i], threshold[i] = test.column, test.threshold
                below[i], above[i] = test.below, test.above
                if has_surrogates:
                    flipped[i], agreement[i] = test.flipped, test.agreement
                if has_levels:
                    for j in range(test.n_levels):
                        level_code[n.levels] = test.levels[j].code
                        level_branch[n.levels] = test.levels[j].branch
                        n.levels += 1
                    shape[i], level_start[i + 1] = test.shape, n.levels
            n.records, n.tests = n.records + 1, n.tests + record.n_tests
        self.written = n

    cdef object nodes(self):
        cdef list arrays = []
        cdef cnp.npy_intp shape[2]
        self.sizes = self.written  # the rest was pruned, or never needed
        for i in range(self.n_arrays):
            array = &self.arrays[i]
            shape[0], shape[1] = array.length[0] + array.extra, array.width
            if array.data != NULL:
                fit_to_length(array)
                view = cnp.PyArray_SimpleNewFromData(1 + (i == VALUE), shape, array.dtype, array.data)
                cnp.set_array_base(view, self)
            elif i == N_ROWS:
                view = arrays[N_ROWS - 1]  # they equal the weights
            else:
                view = constant(array.value, cnp.PyArray_DescrFromType(array.dtype), shape[0])
            arrays.append(view)
        return Nodes(*arrays)
