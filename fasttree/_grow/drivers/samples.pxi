# The rows of a root, from a `Sample`.

cdef void* data_of(cnp.ndarray array, int dtype=cnp.NPY_DOUBLE) except? NULL:
    if array is not None and not (cnp.PyArray_ISCARRAY_RO(array) and cnp.PyArray_TYPE(array) == dtype):
        raise ValueError("The grower needs contiguous arrays of its own types.")
    return NULL if array is None else cnp.PyArray_DATA(array)


cdef Rows view_sample(sample) except *:
    """It lasts as long as the sample. The ids are NULL for all the table's rows."""
    return Rows(
        len(sample.targets), <int32_t*>data_of(sample.ids, cnp.NPY_INT32), <double*>data_of(sample.targets),
        <double*>data_of(sample.weights), <double*>data_of(sample.shares),
    )


cdef int copy_all_rows(Workspace* space, Rows own, Rows given, intp n_outputs) except -1 nogil:
    cdef intp first = 0, size
    while first < own.n:
        n = min(own.n - first, WORK_BETWEEN_POLLS // n_outputs + 1)
        size = n * n_outputs * sizeof(double)
        memcpy(own.targets + first * n_outputs, given.targets + first * n_outputs, size)
        for i in range(first, first + n):
            own.ids[i] = <int32_t>i if given.ids == NULL else given.ids[i]
        check_interrupts(space, n * n_outputs)
        first += n
    if given.weights != NULL:
        memcpy(own.weights, given.weights, own.n * sizeof(double))
    if given.shares != NULL:
        memcpy(own.shares, given.shares, own.n * sizeof(double))


cdef int copy_drawn_rows(
    Workspace* space, Rows own, Rows given, const double* counts, intp n_outputs
) except -1 nogil:
    """Of all the table's rows."""
    cdef intp n = 0
    for row in range(given.n):
        own.ids[n], own.weights[n] = <int32_t>row, counts[row]
        n += counts[row] > 0
    for output in range(n_outputs):
        for row in range(own.n):
            own.targets[row * n_outputs + output] = given.targets[own.ids[row] * n_outputs + output]
        check_interrupts(space, given.n)
