# From the finished records to the arrays of `Nodes`.

cdef enum:
    MOST_ARRAYS = 22
    N_ROWS = 2  # the places of two fields
    VALUE = 6


cdef struct Visit:
    Record* record
    intp parent  # its number in preorder


cdef inline Visit* last_visit(const Buffer* pending) noexcept nogil:
    return <Visit*>(pending.data + pending.used) - 1


cdef inline int visit_children(Buffer* pending, Record* record, intp number) except -1 nogil:
    """Put them in their parent's place on the stack, with the first on top."""
    cdef intp n = record.n_children
    pending.used -= sizeof(Visit)
    cdef Visit* visits = <Visit*>append(pending, n * sizeof(Visit))
    for branch in range(n):
        visits[n - 1 - branch] = Visit(&record.children[branch], number)


cdef struct Array:
    void* data  # NULL if every entry is `value`
    size_t size  # in bytes
    int item, dtype, value
    intp width, extra  # it has `width` entries an item, and `extra` more


cdef inline int resize(Array* array, intp n_items) except -1 nogil:
    cdef size_t entry_size = 4 if array.dtype == cnp.NPY_INT32 else 1 if array.dtype <= cnp.NPY_INT8 else 8
    cdef size_t size = (n_items * array.width + array.extra) * entry_size + 1
    if size != array.size:
        array.data, array.size = claim(realloc(array.data, size), size), size


cdef class FlatTree:
    """Owns the arrays' memory. They come in the order of the fields of `Nodes`, and need no GIL."""

    cdef Array arrays[MOST_ARRAYS]
    cdef intp n_arrays
    cdef intp[N_ITEMS] room, written
    cdef Buffer pending  # a stack of visits

    def __init__(self, Job job):
        (<Visit*>append(&self.pending, sizeof(Visit)))[0] = Visit(&job.root, -1)

    def __dealloc__(self):
        free(self.pending.data)
        for array in self.arrays[:MOST_ARRAYS]:
            free(array.data)

    cdef void expect(self, const intp* made, double done, double rows) noexcept nogil:
        """Plan room for the whole tree, when so many of its rows are done.

        The guess is at most two items a row, since the first few rows say little of the rest.
        """
        for item in range(<intp>N_ITEMS):
            n = made[item] + <intp>(item == PER_RECORD)  # the root is in no arena
            if n > self.room[item]:
                self.room[item] = n if done >= rows else <intp>max(2.0 * n, rows * min(1.1 * n / done, 2.0))

    cdef void* add(
        self, int item, int dtype, bint varies=True, int value=0, intp extra=0, intp width=1
    ) except? NULL nogil:
        """The next array. One that does not vary takes no memory."""
        cdef Array* array = &self.arrays[self.n_arrays]
        array[0] = Array(array.data, array.size, item, dtype, value, width, extra)
        self.n_arrays += 1
        if varies:
            resize(array, self.room[item])
            memset(array.data, 0, 8 * extra)  # an array of starts opens with 0
        return array.data

    cdef int write(self, const Plan* plan, const Record* end) except -1 nogil:
        """Go on in preorder, up to a record, or else to the last."""
        cdef intp n_values = 0 if plan.n_classes else plan.n_outputs
        cdef bint has_levels = plan.most_levels > 0, has_surrogates = plan.missing == SURROGATE
        cdef bint has_weights = plan.has_weights or plan.missing == FRACTIONAL
        self.n_arrays = 0
        parent = <int32_t*>self.add(PER_RECORD, cnp.NPY_INT32)
        weight = <double*>self.add(PER_RECORD, cnp.NPY_DOUBLE)
        rows = <double*>self.add(PER_RECORD, cnp.NPY_DOUBLE, has_weights)
        impurity = <double*>self.add(PER_RECORD, cnp.NPY_DOUBLE)
        missing_branch = <int8_t*>self.add(PER_RECORD, cnp.NPY_INT8)
        saw_missing = <int8_t*>self.add(PER_RECORD, cnp.NPY_BOOL)
        value = <double*>self.add(PER_RECORD, cnp.NPY_DOUBLE, True, value=0, extra=0, width=n_values)
        count_start = <int64_t*>self.add(PER_RECORD, cnp.NPY_INT64, not n_values, value=0, extra=1)
        test_start = <int64_t*>self.add(PER_RECORD, cnp.NPY_INT64, True, value=0, extra=1)
        count_class = <int32_t*>self.add(PER_COUNT, cnp.NPY_INT32)
        count_weight = <double*>self.add(PER_COUNT, cnp.NPY_DOUBLE)
        column = <int32_t*>self.add(PER_TEST, cnp.NPY_INT32)
        shape = <int8_t*>self.add(PER_TEST, cnp.NPY_INT8, has_levels, value=CUT)
        threshold = <double*>self.add(PER_TEST, cnp.NPY_DOUBLE)
        below = <double*>self.add(PER_TEST, cnp.NPY_DOUBLE)
        above = <double*>self.add(PER_TEST, cnp.NPY_DOUBLE)
        flipped = <int8_t*>self.add(PER_TEST, cnp.NPY_BOOL, has_surrogates)
        agreement = <double*>self.add(PER_TEST, cnp.NPY_DOUBLE, has_surrogates, value=1)
        level_start = <int64_t*>self.add(PER_TEST, cnp.NPY_INT64, has_levels, value=0, extra=1)
        level_code = <int32_t*>self.add(PER_LEVEL, cnp.NPY_INT32)
        level_branch = <int32_t*>self.add(PER_LEVEL, cnp.NPY_INT32)
        unconstrained = <double*>(self.add(PER_RECORD, cnp.NPY_DOUBLE) if plan.monotonic != NULL else NULL)

        cdef intp node = self.written[PER_RECORD], n_counts = self.written[PER_COUNT]
        cdef intp n_tests = self.written[PER_TEST], n_levels = self.written[PER_LEVEL]
        while self.pending.used and last_visit(&self.pending).record != end:
            record, parent[node] = last_visit(&self.pending).record, <int32_t>last_visit(&self.pending).parent
            visit_children(&self.pending, record, node)
            weight[node], impurity[node] = record.weight, record.impurity
            missing_branch[node], saw_missing[node] = record.missing_branch, record.saw_missing
            if has_weights:
                rows[node] = record.rows
            if unconstrained != NULL:
                unconstrained[node] = record.note.unconstrained
            for i in range(n_values):
                value[node * n_values + i] = (<double*>record.summary)[i]
            for count in (<Count*>record.summary)[:record.n_counts]:
                count_class[n_counts], count_weight[n_counts] = <int32_t>count.label, count.weight
                n_counts += 1
            for test in record.tests[:record.n_tests]:
                column[n_tests], threshold[n_tests] = test.column, test.threshold
                below[n_tests], above[n_tests] = test.below, test.above
                if has_surrogates:
                    flipped[n_tests], agreement[n_tests] = test.flipped, test.agreement
                if has_levels:
                    for level in test.levels[:test.n_levels]:
                        level_code[n_levels], level_branch[n_levels] = level.code, level.branch
                        n_levels += 1
                    shape[n_tests], level_start[n_tests + 1] = test.shape, n_levels
                n_tests += 1
            node += 1
            test_start[node] = n_tests
            if not n_values:
                count_start[node] = n_counts
        self.written[:] = [node, n_counts, n_tests, n_levels]

    cdef object nodes(self):
        cdef list arrays = []
        cdef cnp.npy_intp shape[2]
        for i in range(self.n_arrays):
            array = &self.arrays[i]
            shape[0], shape[1] = self.written[array.item] + array.extra, array.width
            if array.data != NULL:
                resize(array, self.written[array.item])  # the rest was pruned, or never needed
                view = cnp.PyArray_SimpleNewFromData(1 + (i == VALUE), shape, array.dtype, array.data)
                cnp.set_array_base(view, self)
            elif i == N_ROWS:
                view = arrays[N_ROWS - 1]  # they equal the weights
            else:
                view = constant(array.value, cnp.PyArray_DescrFromType(array.dtype), shape[0])
            arrays.append(view)
        return Nodes(*arrays)
