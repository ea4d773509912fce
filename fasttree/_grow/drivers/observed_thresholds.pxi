# Release 8's thresholds: the largest training value up to the midpoint, give or take its rounding.

cdef int move_to_observed_value(Test* test, observed_values) except -1:
    """`observed_values(column)` gives the column's known values in the whole training set, sorted."""
    cdef const double[::1] values = observed_values(test.column)
    cdef double larger = max(fabs(test.below), fabs(test.above))  # opposite signs cancel in the midpoint
    cdef double limit = test.threshold + (4 * (larger - nextafter(larger, 0)) if larger < INFINITY else 0)
    cdef intp low = 0, high = values.shape[0] - 1
    while high - low > 1:
        middle = (low + high) // 2
        if values[middle] <= limit and values[middle] < test.above:
            low = middle
        else:
            high = middle
    test.threshold = test.below = values[low] + 0.0
    test.above = values[high] + 0.0


cdef int move_thresholds(Workspace* space, Record* root, observed_values) except -1:
    """No row of a node changes sides, but pruning may send other rows through it."""
    for i in range(list_forks(root, &space.scratch.forks)):
        test = (<Record**>space.scratch.forks.data)[i].tests
        if test.shape == CUT:
            move_to_observed_value(test, observed_values)
        check_interrupts(space, 256)
