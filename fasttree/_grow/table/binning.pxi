# Coding a column of many distinct values as 256 bins.
#
# A value's *cell* is the top 16 bits of its distance from the column's median, as a float32. Cells follow the
# order of the values and suit any tail. A bin is a run of cells, so one table lookup replaces a search.

cdef enum:
    N_CELLS = 1 << 16
    SIGN_CELL = 1 << 15
    INFINITE_CELL = 0x7F80
    SAMPLE_SIZE = 4096


cdef inline uint32_t cell_of(double value, double centre, double scale) noexcept nogil:
    cdef float distance = <float>((value - centre) * scale + 0.0)
    cdef uint32_t bits
    memcpy(&bits, &distance, sizeof(bits))
    return bits >> 16


cdef inline uint16_t cell_rank(const Edges* edges, double value) noexcept nogil:
    """The cell, renumbered in order of value."""
    cdef uint32_t number = cell_of(value, edges.centre, edges.scale)
    return <uint16_t>(~number if number >= SIGN_CELL else number + SIGN_CELL)


cdef double lower_edge(const Coding* coding, intp code) noexcept nogil:
    """About where a bin's values start. Those of the bin of missing values start where the others end."""
    if code == 0 or code == coding.n_bins - 1:
        return coding.edges.highest if code else coding.edges.lowest
    cdef uint32_t rank = coding.edges.last_cell[code - 1] + 1
    cdef uint32_t bits = (rank - SIGN_CELL) << 16 if rank >= SIGN_CELL else ~(rank << 16)
    cdef float distance
    memcpy(&distance, &bits, sizeof(bits))
    return coding.edges.centre + distance / coding.edges.scale


cdef intp choose_edges(Edges* edges, const double* sample, intp n) noexcept nogil:
    """Bins of about equal size, from a sorted sample. Return their number.

    They narrow towards the ends, where bounds are weakest. A frequent value gets a bin of its own.
    """
    cdef double spread = sample[3 * n // 4] - sample[n // 4] if n else 0
    if n and not 0 < spread < INFINITY:
        spread = sample[n - 1] - sample[0]
    edges.centre = sample[n // 2] if n and fabs(sample[n // 2]) < INFINITY else 0
    edges.scale = 1 / spread if 1e-300 < spread < 1e300 else 1
    edges.lowest, edges.highest = sample[0] if n else 0, sample[n - 1] if n else 0
    cdef intp n_cells = 1, n_bins = 0, first = 0
    for i in range(1, n):
        n_cells += cell_rank(edges, sample[i]) != cell_rank(edges, sample[i - 1])

    while first < n or n_bins == 0:
        size = (n - first) / max(MAX_BINS - 12.0 - n_bins, 1.0)
        size = 1 if n_cells < MAX_BINS else min(size, 1 + min(first, n - first) / 2.0)
        end = n if n_bins == MAX_BINS - 2 else first
        while end < n and end - first < size:
            i, rank = end, cell_rank(edges, sample[end])
            while i < n and cell_rank(edges, sample[i]) == rank:
                i += 1
            if end > first and i - end >= size:
                break
            end = i
        edges.last_cell[n_bins] = cell_rank(edges, sample[end - 1]) if end < n else N_CELLS - 1
        edges.value[n_bins] = sample[first] if n else 0
        edges.is_mixed[n_bins] = end - first < 2 or sample[first] != sample[end - 1] or n_cells > n // 2
        edges.has_pure_bins |= not edges.is_mixed[n_bins]
        first, n_bins = end, n_bins + 1
    return n_bins + 1


cdef int bin_by_sample(Coding* coding, const double* sample, intp n) except -1 nogil:
    cdef Edges* edges = <Edges*>memset(allocate(sizeof(Edges)), 0, sizeof(Edges))
    coding.kind, coding.edges, coding.value, coding.is_mixed = BINNED, edges, edges.value, edges.is_mixed
    coding.n_bins = choose_edges(edges, sample, n)


cdef int choose_bins(Workspace* space, Coding* coding, const ColumnView* view, intp n_rows) except -1 nogil:
    cdef intp n = min(<intp>SAMPLE_SIZE, n_rows // 8 + 1)
    cdef double* values = <double*>reserve(&space.scratch.sampled, 3 * n * sizeof(double))
    cdef double* sample = values + n
    cdef Entry* order = <Entry*>(sample + n)
    cdef uint64_t seed = 0
    for i in range(n):
        values[i] = cell(view, min(<intp>((i + draw(&seed)) * n_rows / n), n_rows - 1))
    sort_values(space, order, n, values)
    n_known = count_below(order, n, MISSING_KEY)
    for i in range(n_known):
        sample[i] = values[row_of(order[i])]
    return bin_by_sample(coding, sample, n_known)


cdef void fill_lookup(const Coding* coding, uint8_t* lookup) noexcept nogil:
    cdef intp first = 0, end
    for code in range(coding.n_bins - 1):
        end = coding.edges.last_cell[code] + 1
        low = max(first, <intp>SIGN_CELL)
        if end > low:
            memset(lookup + low - SIGN_CELL, <int>code, end - low)
        low = min(end, <intp>SIGN_CELL)
        if first < low:  # negative cells run backwards
            memset(lookup + N_CELLS - low, <int>code, low - first)
        first = end
    memset(lookup + INFINITE_CELL + 1, <int>coding.n_bins - 1, SIGN_CELL - INFINITE_CELL - 1)
    memset(lookup + SIGN_CELL + INFINITE_CELL + 1, <int>coding.n_bins - 1, SIGN_CELL - INFINITE_CELL - 1)


cdef inline void code_block(
    const Coding* coding, ColumnView view, intp first, intp n, const uint8_t* lookup,
    uint8_t* is_mixed,
) noexcept nogil:
    cdef uint8_t* codes = <uint8_t*>coding.by_column.first + first
    cdef double centre = coding.edges.centre, scale = coding.edges.scale
    cdef intp missing_code = coding.n_bins - 1
    cdef double values[GATHER_ROWS]
    cdef uint32_t cells[GATHER_ROWS]
    read_block(view, first, n, values)
    for i in range(n):  # a loop of its own, which the compiler vectorises
        cells[i] = cell_of(values[i], centre, scale)
    for block in range(n >> 2):
        for i in range(4):
            codes[4 * block + i] = lookup[cells[4 * block + i]]
    for i in range(n & -4, n):
        codes[i] = lookup[cells[i]]
    for i in range(n if coding.edges.has_pure_bins else 0):  # the sample only suggested them
        if values[i] != coding.value[codes[i]] and not is_mixed[codes[i]] and codes[i] != missing_code:
            is_mixed[codes[i]] = True


cdef inline void copy_codes(Codes codes, Codes copies, intp first, intp end) noexcept nogil:
    if copies.first == codes.first:
        return
    while first + 8 <= end and copies.size == 1:
        for i in range(8):  # for the compiler to unroll
            (<uint8_t*>copies.first)[(first + i) * copies.step] = codes.first[first + i]
        first += 8
    for row in range(first, end):
        store_code(copies, row, code_of(codes, row))


cdef int note_mixed_bins(const Coding* coding, const uint8_t* is_mixed) except -1 with gil:
    """The GIL serves as a lock."""
    cdef intp code
    for code in range(MAX_BINS):
        (<uint8_t*>coding.is_mixed)[code] |= is_mixed[code]


cdef int code_rows(
    Workspace* space, Coding* codings, const ColumnView* views, intp n_columns, intp first_row,
    intp end_row,
) except -1 nogil:
    cdef uint8_t is_mixed[COLUMN_GROUP][MAX_BINS]
    while n_columns:
        n = min(<intp>COLUMN_GROUP, n_columns)
        memset(is_mixed, False, n * MAX_BINS)
        for i in range(n):
            if codings[i].kind == BINNED:
                lookups = <uint8_t*>reserve(&space.scratch.lookup, n * N_CELLS)
                fill_lookup(&codings[i], lookups + i * N_CELLS)
        lookups, block = <uint8_t*>space.scratch.lookup.data, first_row
        while block < end_row:
            end = min(block + GATHER_ROWS, end_row)
            for i in range(n):
                if codings[i].kind == BINNED:
                    code_block(&codings[i], views[i], block, end - block, lookups + i * N_CELLS, is_mixed[i])
                copy_codes(codings[i].by_column, codings[i].by_row, block, end)
            check_interrupts(space, GATHER_ROWS * n)
            block = end
        for i in range(n):
            if codings[i].kind == BINNED and codings[i].edges.has_pure_bins:
                note_mixed_bins(&codings[i], is_mixed[i])
        codings, views, n_columns = codings + n, views + n, n_columns - n
