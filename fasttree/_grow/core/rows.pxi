# A node's rows, in the forms that searches read them.

# A row's place in a sorted list: a key, which orders the values, above the row's number in its node.
ctypedef uint64_t Entry

ctypedef uint64_t RowSet  # a bit for each of a few rows

ctypedef uint64_t Word  # of packed sums

cdef uint32_t MISSING_KEY = 0xFFFFFFFFU


cdef struct Rows:
    Py_ssize_t n
    int32_t* ids  # each row's number in the table
    double* targets  # (rows, outputs); a class is its position in the node's `classes`
    double* weights  # NULL if all are 1
    double* shares  # NULL unless a missing value has divided a row


cdef struct Segment:  # one column's sorted list
    const Entry* entries
    int32_t column
    int32_t length
    bint has_ties


cdef struct SortedLists:
    Segment* segments  # of the unranked columns that still vary, in order; NULL if the node keeps no lists
    Entry* entries  # end to end, in the same block
    Py_ssize_t n_segments, n_entries


cdef struct Ordering:
    Py_ssize_t column
    const Entry* entries
    Py_ssize_t n_known
    Py_ssize_t n_missing  # they follow the known values
    Py_ssize_t n_zeros  # a sparse column does not list these rows
    Py_ssize_t n_negative  # the entries before them
    uint32_t zero_key
    bint has_ties


cdef inline Entry make_entry(uint64_t key, Py_ssize_t row) noexcept nogil:
    return key << 32 | <uint32_t>row


cdef inline uint32_t key_of(Entry entry) noexcept nogil:
    return <uint32_t>(entry >> 32)


cdef inline Py_ssize_t row_of(Entry entry) noexcept nogil:
    return <uint32_t>entry


cdef inline bint can_cut(const Entry* entries, Py_ssize_t place) noexcept nogil:
    return key_of(entries[place]) != key_of(entries[place + 1])


cdef inline RowSet first_rows(Py_ssize_t n) noexcept nogil:
    return ~0ULL >> 64 - n
