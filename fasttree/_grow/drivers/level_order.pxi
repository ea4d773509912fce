# Making the tests on an ordered category follow its order, even for levels that a node never saw.

cdef enum:  # the places in a test's span
    LOW, MIDDLE, HIGH


def follow_level_order(nodes, n_levels, ordered):
    """List, in each two-way test on such a column, every level that can reach it. A cut lies halfway."""
    cdef const int32_t[::1] parent = nodes.parent, column = nodes.column
    cdef const int32_t[::1] old_code = nodes.level_code, old_branch = nodes.level_branch
    cdef const int64_t[::1] test_start = nodes.test_start, old_start = nodes.level_start
    cdef const int8_t[::1] shape = nodes.shape
    cdef const uint8_t[::1] is_ordered = ordered.view(np.uint8)
    # Each such test's first level, the first on its other side, and the end of its levels; 0 for others.
    cdef int32_t[:, ::1] spans = np.zeros((len(column), 3), np.int32)
    # The levels of each column that can reach the node in hand.
    cdef int32_t[::1] low = np.zeros(len(n_levels), np.int32), high = np.array(n_levels, np.int32)
    cdef int64_t[::1] start = np.zeros(len(column) + 1, np.int64)
    cdef intp left, test
    cdef bint has_changed = False
    with nogil:
        for node in range(parent.shape[0]):
            if node:
                left = node - 1
                while left != parent[node]:  # climb out of the subtree before, undoing its tests
                    left = parent[left]
                    test = test_start[left]
                    if spans[test, HIGH]:
                        low[column[test]], high[column[test]] = spans[test, LOW], spans[test, HIGH]
                test = test_start[parent[node]]
                if spans[test, HIGH] and parent[node] == node - 1:
                    high[column[test]] = spans[test, MIDDLE]
                elif spans[test, HIGH]:
                    low[column[test]] = spans[test, MIDDLE]
            for test in range(test_start[node], test_start[node + 1]):
                first, end = old_start[test], old_start[test + 1]
                start[test + 1] = start[test] + end - first
                if shape[test] != SUBSET or not is_ordered[column[test]]:
                    continue
                spans[test, LOW] = low[column[test]]
                spans[test, MIDDLE] = spans[test, HIGH] = high[column[test]]
                for at in range(first + 1, end):
                    if old_branch[at] != old_branch[at - 1]:
                        spans[test, MIDDLE] = (old_code[at - 1] + old_code[at]) // 2 + 1
                start[test + 1] = start[test] + spans[test, HIGH] - spans[test, LOW]
                # A subtree that grew alone, as on Dask, may list as many levels, but others.
                has_changed |= start[test + 1] != end or old_code[first] != spans[test, LOW]
                has_changed |= old_code[end - 1] != spans[test, HIGH] - 1
    if not has_changed:  # every test lists them all already, as on a Boolean
        return nodes

    level_code, level_branch = np.empty(start[len(column)], np.int32), np.empty(start[len(column)], np.int32)
    cdef int32_t[::1] code = level_code, branch = level_branch
    with nogil:
        for test in range(column.shape[0]):
            for at in range(start[test], start[test + 1]):
                if spans[test, HIGH]:
                    code[at] = <int32_t>(spans[test, LOW] + at - start[test])
                    branch[at] = old_branch[old_start[test]] ^ (code[at] >= spans[test, MIDDLE])
                else:
                    code[at] = old_code[old_start[test] + at - start[test]]
                    branch[at] = old_branch[old_start[test] + at - start[test]]
    return replace(nodes, level_start=start.base, level_code=level_code, level_branch=level_branch)
