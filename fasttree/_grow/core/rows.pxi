# A node's rows, in the forms that searches read them.

# A row's place in a sorted list: a key, which orders the values, above the row's number in its node.
ctypedef uint64_t Entry
ctypedef uint64_t RowSet  # a bit for each of a few rows
ctypedef uint64_t Word  # of packed sums

cdef uint32_t MISSING_KEY = 0xFFFFFFFFU


cdef struct Rows:
    intp n
    int32_t* ids  # each row's number in the table
    double* targets  # (rows, outputs); a class is its position in the node's `classes`
    double* weights  # NULL if all are 1
    double* shares  # NULL unless a missing value has divided a row


cdef struct Segment:  # one column's sorted list
    const Entry* entries
    int32_t column, length
    bint has_ties


cdef struct SortedLists:
    Segment* segments  # of the unranked columns that still vary, in order; NULL if the node keeps no lists
    Entry* entries  # end to end, in the same block
    intp n_segments, n_entries


cdef struct Ordering:
    intp column
    const Entry* entries
    intp n_known
    intp n_missing  # they follow the known values
    intp n_zeros  # a sparse column does not list these rows
    intp n_negative  # the entries before them
    uint32_t zero_key
    bint has_ties


cdef inline Entry make_entry(uint64_t key, intp row) noexcept nogil:
    return key << 32 | <uint32_t>row


cdef inline uint32_t key_of(Entry entry) noexcept nogil:
    return <uint32_t>(entry >> 32)


cdef inline intp row_of(Entry entry) noexcept nogil:
    return <uint32_t>entry


cdef inline bint can_cut(const Entry* entries, intp place) noexcept nogil:
    return key_of(entries[place]) != key_of(entries[place + 1])


cdef inline RowSet first_rows(intp n) noexcept nogil:
    return ~0ULL >> 64 - n
