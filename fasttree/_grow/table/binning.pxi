# Coding a column of many distinct values as 256 bins.
#
# A value's *cell* is the top 16 bits of its distance from the column's median, as a float32. Cells follow the
# order of the values and suit any tail. A bin is a run of cells, so one table lookup replaces a search.

cdef enum:
    N_CELLS = 1 << 16
    SIGN_CELL = 1 << 15
    NAN_CELLS = 127  # at each end, beyond the infinities
    SAMPLE_SIZE = 4096


cdef inline uint32_t cell_of(const Edges* edges, double value) noexcept nogil:
    cdef float distance = <float>((value - edges.centre) * edges.scale + 0.0)
    cdef uint32_t bits
    memcpy(&bits, &distance, sizeof(bits))
    return (bits >> 16) ^ (N_CELLS - 1 if bits >> 31 else SIGN_CELL)  # negative floats run backwards


cdef double lower_edge(const Coding* coding, intp code) noexcept nogil:
    """About where a bin's values start. Those of the bin of missing values start where the others end."""
    if code == 0 or code == coding.n_bins - 1:
        return coding.edges.highest if code else coding.edges.lowest
    cdef uint32_t first = coding.edges.last_cell[code - 1] + 1
    cdef uint32_t bits = (first - SIGN_CELL) << 16 if first >= SIGN_CELL else ~(first << 16)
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
        n_cells += cell_of(edges, sample[i]) != cell_of(edges, sample[i - 1])

    while first < n or n_bins == 0:
        size = (n - first) / max(MAX_BINS - 12.0 - n_bins, 1.0)
        size = 1 if n_cells < MAX_BINS else min(size, 1 + min(first, n - first) / 2.0)
        end = n if n_bins == MAX_BINS - 2 else first
        while end < n and end - first < size:
            i, own_cell = end, cell_of(edges, sample[end])
            while i < n and cell_of(edges, sample[i]) == own_cell:
                i += 1
            if end > first and i - end >= size:
                break
            end = i
        edges.last_cell[n_bins] = cell_of(edges, sample[end - 1]) if end < n else N_CELLS - 1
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
    sample, order = values + n, <Entry*>(values + 2 * n)
    cdef uint64_t seed = 0
    for i in range(n):
        values[i] = cell(view, min(<intp>((i + draw(&seed)) * n_rows / n), n_rows - 1))
    sort_values(space, order, n, values)
    n_known = count_below(order, n, MISSING_KEY)
    for i in range(n_known):
        sample[i] = values[row_of(order[i])]
    return bin_by_sample(coding, sample, n_known)


cdef void fill_lookup(const Coding* coding, uint8_t* lookup) noexcept nogil:
    """The code of each cell."""
    cdef intp first = 0
    for code in range(coding.n_bins - 1):
        memset(lookup + first, <int>code, coding.edges.last_cell[code] + 1 - first)
        first = coding.edges.last_cell[code] + 1
    memset(lookup, <int>coding.n_bins - 1, NAN_CELLS)
    memset(lookup + N_CELLS - NAN_CELLS, <int>coding.n_bins - 1, NAN_CELLS)


cdef inline void bin_rows(
    const Coding* coding, ColumnView view, intp first, intp n, const uint8_t* lookup, uint8_t* is_mixed
) noexcept nogil:
    cdef uint8_t* codes = <uint8_t*>coding.by_column.first + first
    cdef intp missing_code = coding.n_bins - 1
    cdef double values[GATHER_ROWS]
    cdef uint32_t cells[GATHER_ROWS]
    for i in range(n):
        values[i] = cell(&view, first + i)
    for i in range(n):  # a loop of its own, which the compiler vectorises
        cells[i] = cell_of(coding.edges, values[i])
    for i in range(n):
        codes[i] = lookup[cells[i]]
    for i in range(n if coding.edges.has_pure_bins else 0):  # the sample only suggested them
        if values[i] != coding.value[codes[i]] and not is_mixed[codes[i]] and codes[i] != missing_code:
            is_mixed[codes[i]] = True


cdef int code_group(
    Workspace* space, const Coding* codings, const ColumnView* views, const int32_t* n_levels, intp n_columns,
    intp first, intp end_row,
) except -1 nogil:
    """What `CodedTable.code_rows` does, for a few columns."""
    cdef uint8_t is_mixed[COLUMN_GROUP][MAX_BINS]
    cdef uint8_t* lookups = NULL
    memset(is_mixed, False, n_columns * MAX_BINS)
    for i in range(n_columns):
        if codings[i].kind == BINNED:
            lookups = <uint8_t*>reserve(&space.scratch.lookup, n_columns * N_CELLS)
            fill_lookup(&codings[i], lookups + i * N_CELLS)
    while first < end_row:
        end = min(first + GATHER_ROWS, end_row)
        for i in range(n_columns):
            codes, copies = codings[i].by_column, codings[i].by_row
            if codings[i].kind == BINNED:
                bin_rows(&codings[i], views[i], first, end - first, lookups + i * N_CELLS, is_mixed[i])
            elif codings[i].kind == RANKED and n_levels[i]:
                code_levels(codes, views[i], n_levels[i], first, end)
            for row in range(first, end if copies.first != codes.first else first):
                store_code(copies, row, code_of(codes, row))
        check_interrupts(space, GATHER_ROWS * n_columns)
        first = end
    if lookups == NULL:
        return 0
    with gil:  # as a lock, since other threads have other rows
        for i in range(n_columns):
            for code in range(codings[i].n_bins if codings[i].kind == BINNED else 0):
                (<uint8_t*>codings[i].is_mixed)[code] |= is_mixed[i][code]
