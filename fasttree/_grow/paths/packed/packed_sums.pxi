# A node's packed sums: for each ranked column that it has enough rows for, those of all rows up to each code.
#
# They subtract exactly, so a node keeps them for its children.

cdef inline bint has_few_codes(const Node* node, Py_ssize_t column, Py_ssize_t n_rows) noexcept nogil:
    """Whether walking past the column's empty codes is cheaper than closing them up."""
    cdef const Plan* plan = node.plan
    cdef Py_ssize_t codes_for_two_rows = 2 if plan.random_cuts else 3 if plan.n_classes > 2 else 6
    return 2 * plan.table.codings[column].n_bins <= codes_for_two_rows * n_rows


cdef inline bint is_packed_in_full(const Node* node, Py_ssize_t column, Py_ssize_t n_rows) noexcept nogil:
    return has_few_codes(node, column, n_rows) and can_pack_column(node, column)


cdef inline bint can_pack_column(const Node* node, Py_ssize_t column) noexcept nogil:
    """Fixed point would blur the order of means, and copies the rows by which levels are shrunk."""
    cdef const Plan* plan = node.plan
    if plan.table.codings[column].kind != RANKED or is_in_histogram(node, column):
        return False
    if not plan.n_classes:
        return not (plan.n_levels[column] or plan.monotonic != NULL and plan.monotonic[column])
    return not (
        node.rows.weights != NULL and plan.shrunk != NULL and plan.shrunk[column]
    )


cdef inline Py_ssize_t place_of_sums(const Node* node, Py_ssize_t column, Py_ssize_t place) noexcept nogil:
    """For each word. Drawn columns go by their place in the list, so the same memory serves every node."""
    cdef const Table* table = &node.plan.table
    return place * table.most_room if draws_columns(node.plan) else table.codings[column].first_sum


cdef inline size_t size_of_sums(const Node* node, Py_ssize_t n_words) noexcept nogil:
    cdef const Plan* plan = node.plan
    cdef Py_ssize_t n = plan.max_features * plan.table.most_room if draws_columns(plan) else plan.table.n_sums
    return n * n_words * sizeof(Word)


cdef inline void accumulate(Word* sums, Py_ssize_t n) noexcept nogil:
    """`n` is a multiple of 4."""
    cdef Word total = 0
    cdef Py_ssize_t block, i
    for block in range(n >> 2):
        for i in range(4):
            total += sums[4 * block + i]
            sums[4 * block + i] = total


cdef struct PackedBatch:  # columns whose codes have one size and step
    Py_ssize_t n, step
    const uint8_t* codes[BATCH]
    Word* sums[BATCH]
    Py_ssize_t rooms[BATCH]


cdef inline void add_packed_rows(
    Rows rows, Packing packing, PackedBatch batch, Py_ssize_t n, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t offset, word, row, i
    cdef Word value
    if packing.n_words == 1:
        for row in range(rows.n):
            offset, value = rows.ids[row] * batch.step, packing.values[row]
            for i in range(n):
                batch.sums[i][code_at(batch.codes[i] + offset, size)] += value
    else:
        for row in range(rows.n):
            offset, value, word = rows.ids[row] * batch.step, packing.values[row], packing.words[row]
            for i in range(n):
                batch.sums[i][word * batch.rooms[i] + code_at(batch.codes[i] + offset, size)] += value


cdef void sum_packed_batch(
    const Node* node, const Packing* packing, PackedBatch* batch, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t word, i
    for i in range(batch.n):
        memset(batch.sums[i], 0, packing.n_words * batch.rooms[i] * sizeof(Word))
    if batch.n == BATCH and size == 1:  # constants, for the compiler to fold
        add_packed_rows(node.rows, packing[0], batch[0], BATCH, 1)
    elif batch.n == BATCH:
        add_packed_rows(node.rows, packing[0], batch[0], BATCH, 2)
    elif batch.n == 3:
        add_packed_rows(node.rows, packing[0], batch[0], 3, size)
    elif batch.n == 2:
        add_packed_rows(node.rows, packing[0], batch[0], 2, size)
    else:
        add_packed_rows(node.rows, packing[0], batch[0], 1, size)
    for i in range(batch.n):
        for word in range(packing.n_words):
            accumulate(batch.sums[i] + word * batch.rooms[i], batch.rooms[i])
    batch.n = 0


cdef int sum_packed(
    Workspace* space, const Node* node, const Packing* packing, const int32_t* columns, Py_ssize_t n,
    Py_ssize_t n_rows, Word* sums,
) except -1 nogil:
    """Sum those of some columns that a node of `n_rows` rows would pack in full."""
    cdef const Table* table = &node.plan.table
    cdef PackedBatch batches[2]
    cdef PackedBatch* batch
    cdef const Coding* coding
    cdef Codes codes
    cdef Py_ssize_t i
    batches[0].n = batches[1].n = 0
    for i in range(n):
        if not is_packed_in_full(node, columns[i], n_rows):
            continue
        coding = &table.codings[columns[i]]
        codes = codes_for(table, coding, node.rows.n)
        batch = &batches[codes.size - 1]
        batch.codes[batch.n], batch.step = codes.first, codes.step
        batch.rooms[batch.n] = room_for(coding.n_bins)
        batch.sums[batch.n] = sums + place_of_sums(node, columns[i], i) * packing.n_words
        batch.n += 1
        if batch.n == BATCH:
            sum_packed_batch(node, packing, batch, codes.size)
            check_interrupts(space, BATCH * node.rows.n)
    for i in range(2):
        if batches[i].n:
            sum_packed_batch(node, packing, &batches[i], i + 1)
    return 0


cdef inline bint keeps_packed_sums(const Node* node) noexcept nogil:
    cdef const Plan* plan = node.plan
    return (
        not draws_columns(plan) and node.rows.n > SET_ROWS
        and node.depth + 1 < plan.max_depth
        and not (node.histogram.bins != NULL and plan.table.has_ranked_bins)
    )


cdef inline Packing resume_packing(Node* node) noexcept nogil:
    """In the scale of the sums that the node was left, unless that has become too coarse for it."""
    cdef Packing packing = start_packing(node, COUNT_SHIFT)
    if node.packed_sums != NULL and node.scale.quantum > 1024 * packing.scale.quantum:
        drop_packed_sums(node)
    if node.packed_sums != NULL:
        packing.scale = node.scale
    return packing


cdef int split_packed_sums(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    """Sum the smaller child, and take it from the parent's sums, which the larger child holds."""
    cdef Packing packing = start_packing(larger, COUNT_SHIFT)
    cdef Py_ssize_t column, first, end, i, j
    if larger.rows.n <= larger.plan.subtree_rows or larger.depth >= larger.plan.max_depth:
        drop_packed_sums(larger)
        return 0
    packing.scale = larger.scale
    pack_rows(space, smaller, &packing)
    smaller.scale = packing.scale
    larger.scale.total -= packing.scale.total
    smaller.packed_sums = <Word*>allocate(size_of_sums(larger, packing.n_words))
    sum_packed(space, smaller, &packing, larger.columns, larger.n_columns, larger.rows.n, smaller.packed_sums)
    cdef Word* sums = larger.packed_sums
    cdef const Word* taken = smaller.packed_sums
    for i in range(larger.n_columns):
        column = larger.columns[i]
        if is_packed_in_full(larger, column, larger.rows.n):
            first = place_of_sums(larger, column, i) * packing.n_words
            end = first + room_for(larger.plan.table.codings[column].n_bins) * packing.n_words
            for j in range(first, end):
                sums[j] -= taken[j]
    if smaller.rows.n <= larger.plan.subtree_rows:
        drop_packed_sums(smaller)
    return 0
