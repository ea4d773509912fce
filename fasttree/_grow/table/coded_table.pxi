# The coded table, as Python makes it. `coding.py` calls its steps in order.

cdef int sort_sparse_column(Workspace* space, const Sparse* sparse, intp column) except -1 nogil:
    cdef int64_t start = sparse.start[column]
    cdef intp n = sparse.start[column + 1] - start
    cdef Entry* entries = <Entry*>sparse.entries + start
    sort_values(space, entries, n, sparse.values + start)
    for i in range(n):
        (<int32_t*>sparse.column_at)[start + i] = <int32_t>column
        (<double*>sparse.sorted_values)[start + i] = sparse.values[start + row_of(entries[i])]
        entries[i] = make_entry(key_of(entries[i]), sparse.rows[start + row_of(entries[i])])
    return check_interrupts(space, n + 8)


cdef class ArrayKeeper:
    """Keeps alive the arrays that its structs point into."""

    cdef list kept

    def __cinit__(self):
        self.kept = []

    cdef void* keep(self, values, int dtype=cnp.NPY_DOUBLE) except? NULL:
        if values is None:
            return NULL
        array = cnp.PyArray_FROM_OTF(values, dtype, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)
        self.kept.append(array)
        return cnp.PyArray_DATA(<cnp.ndarray>array)

    cdef uint8_t* keep_bytes(self, size_t size) except NULL:
        return <uint8_t*>self.keep(np.empty(size + 1, np.uint8), cnp.NPY_UINT8)


cdef class CodedTable(ArrayKeeper):
    """Dense columns, sparse ones in canonical CSC form, or None where the rows are elsewhere."""

    cdef Table table
    cdef Coding* codings  # the same as the table's, while they are being made
    cdef bint owns_codes  # or else they point into arrays
    cdef DenseColumns dense
    cdef const int32_t* levels
    cdef readonly intp n_columns
    cdef readonly object n_levels, ordered

    def __init__(self, columns, n_levels, ordered):
        self.n_columns, self.n_levels, self.ordered = len(n_levels), n_levels, ordered
        self.levels = <int32_t*>self.keep(n_levels, cnp.NPY_INT32)
        if hasattr(columns, "indptr"):
            self.sort_sparse(columns)
            return
        self.table.codings = self.codings = <Coding*>allocate(self.n_columns * sizeof(Coding))
        memset(self.codings, 0, self.n_columns * sizeof(Coding))
        if columns is not None:
            self.dense = DenseColumns(columns)
            self.table.views, self.table.n_rows = self.dense.views, self.dense.n_rows

    cdef int sort_sparse(self, columns) except -1:
        cdef WorkspaceOwner owner = WorkspaceOwner()
        cdef Sparse* sparse = &self.table.sparse
        n_negative = np.diff(np.append(0, np.cumsum(columns.data < 0))[columns.indptr])
        self.table.n_rows, self.table.n_unranked = columns.shape
        sparse.start = <int64_t*>self.keep(columns.indptr, cnp.NPY_INT64)
        sparse.rows = <int32_t*>self.keep(columns.indices, cnp.NPY_INT32)
        sparse.values = <double*>self.keep(columns.data)
        sparse.zero_key = <uint32_t*>self.keep(2 * n_negative, cnp.NPY_UINT32)
        entries = np.empty(columns.nnz, np.uint64)
        sparse.entries = <uint64_t*>self.keep(entries, cnp.NPY_UINT64)
        sparse.sorted_values = <double*>self.keep_bytes(columns.nnz * sizeof(double))
        sparse.column_at = <int32_t*>self.keep_bytes(columns.nnz * sizeof(int32_t))
        with nogil:
            for column in range(self.n_columns):
                sort_sparse_column(&owner.space, sparse, column)
        places = np.arange(columns.nnz, dtype=np.uint32), entries.astype(np.int32), columns.indptr
        by_row = type(columns)(places, columns.shape).tocsr()
        sparse.row_start = <int64_t*>self.keep(by_row.indptr, cnp.NPY_INT64)
        sparse.places = <uint32_t*>self.keep(by_row.data, cnp.NPY_UINT32)
        sparse.columns = <int32_t*>self.keep(by_row.indices, cnp.NPY_INT32)

    def __dealloc__(self):
        for column in range(self.n_columns if self.owns_codes else 0):
            if self.codings[column].edges == NULL:
                free(<void*>self.codings[column].by_column.first)
                free(<void*>self.codings[column].value)
            free(<void*>self.codings[column].edges)
        free(self.codings)

    def code_columns(self, intp most_ranks, bint bins_others, columns):
        """Rank those of some columns that have few enough values, and choose bins for the other numbers."""
        cdef WorkspaceOwner owner = WorkspaceOwner()
        cdef const ColumnView* views = self.table.views
        cdef intp first = columns.start, end = columns.stop
        self.owns_codes = True
        with nogil:
            while first < end:
                n = min(COLUMN_GROUP, end - first) if views[first].stride > 8 else 1
                if most_ranks >= 0:
                    rank_group(&owner.space, &self.table, self.levels, first, first + n, most_ranks)
                for column in range(first, first + n if bins_others else first):
                    if self.codings[column].kind == UNCODED and not self.levels[column]:
                        choose_bins(&owner.space, &self.codings[column], &views[column], self.table.n_rows)
                first += n

    def ranks(self, intp column):
        """Each row's code, if the column is ranked."""
        if not is_ranked(&self.table, column):
            return None
        cdef Codes codes = self.codings[column].by_column
        data = (<const char*>codes.first)[:self.table.n_rows * codes.size]
        return np.frombuffer(data, np.uint8 if codes.size == 1 else np.uint16)

    def has_bins(self):
        return any([self.codings[column].kind == BINNED for column in range(self.n_columns)])

    def lay_out(self, intp most_bins, bint is_by_row):
        """Give a place in the histogram to each binned column, and each ranked one of so many bins."""
        cdef Table* table = &self.table
        cdef int32_t* unranked = <int32_t*>self.keep_bytes(self.n_columns * sizeof(int32_t))
        cdef intp size = 1, n_binned = 0
        table.unranked = unranked
        for column in range(self.n_columns):
            coding = &self.codings[column]
            unranked[table.n_unranked], coding.first_bin = <int32_t>column, -1
            table.n_unranked += coding.kind != RANKED
            n_binned += coding.kind == BINNED
            size = max(size, coding.by_column.size)
            if coding.kind == BINNED or coding.kind == RANKED and coding.n_bins <= most_bins:
                coding.first_bin, table.n_bins = table.n_bins, table.n_bins + coding.n_bins
                table.n_histogram_columns += 1
                table.has_ranked_bins |= coding.kind == RANKED
            if coding.kind == RANKED:
                coding.first_sum, table.n_sums = table.n_sums, table.n_sums + room_for(coding.n_bins)
                table.most_room = max(table.most_room, room_for(coding.n_bins))
        table.has_binned_columns = n_binned > 0
        rows = self.keep_bytes(n_binned * table.n_rows)  # in one, to get huge pages
        for column in range(self.n_columns):
            if self.codings[column].kind == BINNED:
                self.codings[column].by_column = self.codings[column].by_row = Codes(rows, 1, 1)
                rows += table.n_rows
        # In a row, the ranked columns come first, all with codes of one size. A bin's code takes a byte.
        cdef intp ranks_size = (self.n_columns - table.n_unranked) * size
        if is_by_row and ranks_size + n_binned:
            table.row_size = ranks_size + n_binned + (n_binned & (size - 1))
            table.codes_by_row = rows = self.keep_bytes(table.n_rows * table.row_size + CACHE_LINE)
            bins = rows + ranks_size
            for column in range(self.n_columns):
                if self.codings[column].kind == RANKED:
                    self.codings[column].by_row, rows = Codes(rows, table.row_size, size), rows + size
                elif self.codings[column].kind == BINNED:
                    self.codings[column].by_row, bins = Codes(bins, table.row_size, 1), bins + 1

    def code_rows(self, rows):
        """Code some rows of the binned columns and the categories. Copy all codes to the layout by rows."""
        cdef WorkspaceOwner owner = WorkspaceOwner()
        cdef const ColumnView* views = self.table.views
        cdef intp first = rows.start, end = rows.stop, i = 0
        with nogil:
            while i < self.n_columns:
                n = min(<intp>COLUMN_GROUP, self.n_columns - i)
                code_group(&owner.space, self.codings + i, views + i, self.levels + i, n, first, end)
                i += n
