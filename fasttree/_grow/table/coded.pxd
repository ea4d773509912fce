# The coded table. Once it is made, every thread, fold and tree reads it, and none writes to it.
#
# A ranked column's codes follow the order of its values, and the last code stands for a missing one. A few
# codes may have no row.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from ..._data.dense cimport ColumnView, cell

ctypedef Py_ssize_t intp  # a size or a place, as in NumPy

cdef enum:
    MAX_BINS = 256  # of a binned column
    MAX_CODES = 1 << 16  # of a ranked one


cdef enum Kind:
    UNCODED, RANKED, BINNED


cdef struct Codes:  # one column's, by row
    const uint8_t* first
    intp step, size  # in bytes


cdef struct Edges:  # between the bins of a binned column
    double centre, scale
    double lowest, highest  # of the values sampled
    bint has_pure_bins
    uint16_t last_cell[MAX_BINS]
    double value[MAX_BINS]
    uint8_t is_mixed[MAX_BINS]


cdef struct Coding:
    Kind kind
    intp n_bins  # one for each code, in order of value; the last holds any missing values
    intp first_bin  # its place in a histogram, or -1 if it has none
    intp first_sum  # and among a node's packed sums
    const double* value  # of each bin that is not mixed
    const uint8_t* is_mixed  # whether a bin of a binned column may hold more than one value
    const Edges* edges
    Codes by_column
    Codes by_row  # the same codes, beside those of the other columns


cdef struct Sparse:  # compressed columns, without explicit zeros
    const int64_t* start
    const int32_t* rows
    const double* values
    const uint32_t* zero_key  # the key that a zero would have in each column's list
    const uint64_t* entries  # each column's again, in order of value: a key above the row
    const double* sorted_values  # of those
    const int32_t* column_at  # of each entry
    const int64_t* row_start  # and for each row, the places and the columns of its entries
    const uint32_t* places
    const int32_t* columns


cdef struct Table:
    intp n_rows
    const ColumnView* views  # these two are NULL for sparse columns
    const Coding* codings
    const uint8_t* codes_by_row  # or NULL. It has a cache line to spare
    intp row_size
    Sparse sparse
    const int32_t* unranked  # the columns that must be sorted, where bins do not serve
    intp n_unranked
    intp n_bins, n_histogram_columns  # of a histogram
    bint has_binned_columns, has_ranked_bins
    intp n_sums, most_room  # of packed sums: all the ranked columns', and the largest


cdef inline intp code_at(const uint8_t* address, intp size) noexcept nogil:
    return address[0] if size == 1 else (<const uint16_t*>address)[0]


cdef inline intp code_of(Codes codes, intp row) noexcept nogil:
    return code_at(codes.first + row * codes.step, codes.size)


cdef inline bint is_ranked(const Table* table, intp column) noexcept nogil:
    return table.codings != NULL and table.codings[column].kind == RANKED


cdef inline double read_sparse(const Sparse* sparse, intp column, intp row) noexcept nogil:
    cdef int64_t low = sparse.start[column], length = sparse.start[column + 1] - low, half
    while length > 1:
        half = length // 2
        low += half if sparse.rows[low + half] <= row else 0
        length -= half
    return sparse.values[low] if length and sparse.rows[low] == row else 0.0


cdef inline double read(const Table* table, intp column, intp row) noexcept nogil:
    if table.views == NULL:
        return read_sparse(&table.sparse, column, row)
    cdef const Coding* coding = &table.codings[column]
    if coding.kind == RANKED:  # the codes are likelier to be in cache
        return coding.value[code_of(coding.by_row, row)]
    return cell(&table.views[column], row)
