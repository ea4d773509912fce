# The tree while it grows: linked records, which any thread can extend, flattened into `Nodes` at the end.

cdef enum Shape:  # as in nodes.py
    CUT, SUBSET, MULTIWAY


cdef enum:
    GAP = -1  # in place of a branch
    MAX_SURROGATES = 5


cdef struct Level:
    int32_t code
    int32_t branch


cdef struct Count:
    double weight
    int64_t label


cdef struct Test:
    double threshold
    double below
    double above
    double agreement
    Level* levels
    int32_t n_levels
    int32_t column
    int8_t shape
    int8_t flipped


cdef struct Record:
    double weight
    double rows
    double impurity
    double errors  # C4.5's estimate for the subtree
    void* summary  # a Count for each class present, or a value for each output
    Test* tests
    Record* children
    int32_t n_counts
    int32_t n_children
    int8_t n_tests
    int8_t gap_branch
    int8_t saw_gaps


cdef struct Visit:
    Record* record
    Py_ssize_t parent


cdef inline void make_leaf(Record* record) noexcept nogil:
    record.n_children = record.n_tests = record.gap_branch = record.saw_gaps = 0


cdef inline double misclassified(const Record* record) noexcept nogil:
    cdef double heaviest = 0
    cdef Py_ssize_t i
    for i in range(record.n_counts):
        heaviest = max(heaviest, (<Count*>record.summary)[i].weight)
    return max(record.weight - heaviest, 0.0)


cdef Py_ssize_t list_preorder(Record* root, Buffer* visits, Buffer* pending) except -1 nogil:
    """Fill `visits` with the tree's records, and return their number."""
    cdef Py_ssize_t n_nodes = 0, branch
    cdef Visit visit
    visits.used = pending.used = 0
    (<Visit*>append(pending, sizeof(Visit)))[0] = Visit(root, -1)
    while pending.used:
        pending.used -= sizeof(Visit)
        visit = (<Visit*>(pending.data + pending.used))[0]
        (<Visit*>append(visits, sizeof(Visit)))[0] = visit
        for branch in reversed(range(visit.record.n_children)):
            (<Visit*>append(pending, sizeof(Visit)))[0] = Visit(&visit.record.children[branch], n_nodes)
        n_nodes += 1
    return n_nodes


cdef void* add_array(dict arrays, str name, Py_ssize_t length, int dtype) except NULL:
    cdef cnp.npy_intp shape = length
    arrays[name] = array = cnp.PyArray_EMPTY(1, &shape, dtype, False)
    return cnp.PyArray_DATA(<cnp.ndarray>array)


cdef dict flatten(const Plan* plan, const Visit* visits, Py_ssize_t n_nodes):
    """The arrays of `Nodes`, by name."""
    cdef Py_ssize_t n_values = 0 if plan.n_classes else plan.n_outputs
    cdef Py_ssize_t n_counts = 0, n_tests = 0, n_levels = 0, node, i, j
    cdef const Record* record
    cdef const Test* test
    for node in range(n_nodes):
        record = visits[node].record
        n_counts += record.n_counts
        n_tests += record.n_tests
        for i in range(record.n_tests if plan.most_levels else 0):
            n_levels += record.tests[i].n_levels

    cdef dict arrays = {}
    cdef int32_t* parent = <int32_t*>add_array(arrays, "parent", n_nodes, cnp.NPY_INT32)
    cdef double* weight = <double*>add_array(arrays, "weight", n_nodes, cnp.NPY_DOUBLE)
    cdef double* rows = <double*>add_array(arrays, "rows", n_nodes, cnp.NPY_DOUBLE)
    cdef double* impurity = <double*>add_array(arrays, "impurity", n_nodes, cnp.NPY_DOUBLE)
    cdef int8_t* gap_branch = <int8_t*>add_array(arrays, "gap_branch", n_nodes, cnp.NPY_INT8)
    cdef int8_t* saw_gaps = <int8_t*>add_array(arrays, "saw_gaps", n_nodes, cnp.NPY_BOOL)
    cdef double* value = <double*>add_array(arrays, "value", n_nodes * n_values, cnp.NPY_DOUBLE)
    cdef int64_t* count_start = <int64_t*>add_array(arrays, "count_start", n_nodes + 1, cnp.NPY_INT64)
    cdef int64_t* test_start = <int64_t*>add_array(arrays, "test_start", n_nodes + 1, cnp.NPY_INT64)
    cdef int32_t* count_class = <int32_t*>add_array(arrays, "count_class", n_counts, cnp.NPY_INT32)
    cdef double* count_weight = <double*>add_array(arrays, "count_weight", n_counts, cnp.NPY_DOUBLE)
    cdef int32_t* column = <int32_t*>add_array(arrays, "column", n_tests, cnp.NPY_INT32)
    cdef int8_t* shape = <int8_t*>add_array(arrays, "shape", n_tests, cnp.NPY_INT8)
    cdef double* threshold = <double*>add_array(arrays, "threshold", n_tests, cnp.NPY_DOUBLE)
    cdef double* below = <double*>add_array(arrays, "below", n_tests, cnp.NPY_DOUBLE)
    cdef double* above = <double*>add_array(arrays, "above", n_tests, cnp.NPY_DOUBLE)
    cdef int8_t* flipped = <int8_t*>add_array(arrays, "flipped", n_tests, cnp.NPY_BOOL)
    cdef double* agreement = <double*>add_array(arrays, "agreement", n_tests, cnp.NPY_DOUBLE)
    cdef int64_t* level_start = <int64_t*>add_array(arrays, "level_start", n_tests + 1, cnp.NPY_INT64)
    cdef int32_t* level_code = <int32_t*>add_array(arrays, "level_code", n_levels, cnp.NPY_INT32)
    cdef int32_t* level_branch = <int32_t*>add_array(arrays, "level_branch", n_levels, cnp.NPY_INT32)

    n_counts = n_tests = n_levels = count_start[0] = test_start[0] = level_start[0] = 0
    for node in range(n_nodes):
        record = visits[node].record
        parent[node] = <int32_t>visits[node].parent
        weight[node], rows[node], impurity[node] = record.weight, record.rows, record.impurity
        gap_branch[node], saw_gaps[node] = record.gap_branch, record.saw_gaps
        for i in range(n_values):
            value[node * n_values + i] = (<double*>record.summary)[i]
        for i in range(record.n_counts):
            count_class[n_counts] = <int32_t>(<Count*>record.summary)[i].label
            count_weight[n_counts] = (<Count*>record.summary)[i].weight
            n_counts += 1
        for i in range(record.n_tests):
            test = &record.tests[i]
            column[n_tests], shape[n_tests], flipped[n_tests] = test.column, test.shape, test.flipped
            threshold[n_tests], below[n_tests], above[n_tests] = test.threshold, test.below, test.above
            agreement[n_tests] = test.agreement
            for j in range(test.n_levels):
                level_code[n_levels], level_branch[n_levels] = test.levels[j].code, test.levels[j].branch
                n_levels += 1
            n_tests += 1
            level_start[n_tests] = n_levels
        count_start[node + 1], test_start[node + 1] = n_counts, n_tests
    arrays["value"] = arrays["value"].reshape(n_nodes, n_values)
    return arrays
