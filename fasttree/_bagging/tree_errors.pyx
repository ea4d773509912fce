"""The errors of one tree on rows out of bag, for every size at which its nodes might be closed."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from .._model.node_values cimport NodeValues


def add_errors(
    nodes,
    NodeValues values,
    const Py_ssize_t[::1] leaves,
    const uint8_t[::1] is_out,
    const double[:, ::1] truth,
    const int64_t[::1] sizes,
    double unit,
    double[:, :, ::1] sums,
    double[:, ::1] squares,
    double[::1] error,
):
    """Add each row's error to `sums` (rows, sizes, width), and its square to `squares` (rows, sizes).

    At a size, a row stops at the first node on its path that has fewer rows. `sizes` ascend. `truth` is what
    a perfect tree would predict, divided by `unit`. `error` is room for one row's.
    """
    cdef const int32_t[::1] parent = nodes.parent
    cdef const double[::1] n_rows = nodes.rows
    cdef Py_ssize_t row, at, k, node, measured, width = truth.shape[1]
    cdef double square = 0
    with nogil:
        for row in range(leaves.shape[0]):
            if not is_out[row]:
                continue
            node, measured = leaves[row], -1
            for at in range(sizes.shape[0]):
                while node and n_rows[parent[node]] < sizes[at]:
                    node = parent[node]
                if node != measured:
                    measured, square = node, 0
                    for k in range(width):
                        error[k] = -truth[row, k]
                    values.add(node, 1 / unit, &error[0])
                    for k in range(width):
                        square += error[k] * error[k]
                for k in range(width):
                    sums[row, at, k] += error[k]
                squares[row, at] += square
