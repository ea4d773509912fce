# Reading many rows of a column at once, from whichever layout of the codes is quicker.

cdef inline intp room_for(intp n_codes) noexcept nogil:
    """Whole vectors, with one place to spare."""
    return (n_codes + 4) & -4


cdef inline Codes codes_for(const Table* table, const Coding* coding, intp n_rows) noexcept nogil:
    """A node reads several ranked columns, but mostly one binned one."""
    return coding.by_column if 32 * n_rows > table.n_rows or coding.kind == BINNED else coding.by_row


cdef inline void gather(const Table* table, intp column, int32_t* ids, intp n, double* out) noexcept nogil:
    """Read some rows of a column, in loops tight enough for many cache misses to overlap."""
    if table.views == NULL:
        for i in range(n):
            out[i] = read_sparse(&table.sparse, column, ids[i])
    elif is_ranked(table, column):
        value, codes = table.codings[column].value, codes_for(table, &table.codings[column], n)
        for i in range(n):
            out[i] = value[code_of(codes, ids[i])]
    else:
        view = table.views[column]
        for i in range(n):
            out[i] = cell(&view, ids[i])


cdef inline void gather_codes(
    const Table* table, intp column, const int32_t* ids, intp n, uint16_t* own
) noexcept nogil:
    cdef Codes codes = codes_for(table, &table.codings[column], n)
    for i in range(n):
        own[i] = <uint16_t>code_of(codes, ids[i])
