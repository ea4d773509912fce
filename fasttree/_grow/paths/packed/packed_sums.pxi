# A node's packed sums: for each ranked column that it has enough rows for, those of all rows up to each code.
#
# They subtract exactly, so a node keeps them for its children.

cdef enum:
    BATCH = 4  # columns that are summed row by row, so that no add waits for the last one to the same code


cdef inline intp place_of_sums(const Node* node, intp column, intp place) noexcept nogil:
    """For each word. Drawn columns go by their place in the list, so the same memory serves every node."""
    cdef const Table* table = &node.plan.table
    return place * table.most_room if draws_columns(node.plan) else table.codings[column].first_sum


cdef inline size_t size_of_sums(const Node* node, intp n_words) noexcept nogil:
    cdef const Plan* plan = node.plan
    cdef intp n = plan.max_features * plan.table.most_room if draws_columns(plan) else plan.table.n_sums
    return n * n_words * sizeof(Word)


cdef inline void accumulate(Word* sums, intp n) noexcept nogil:
    cdef Word total = 0
    for i in range(n):
        sums[i] = total = total + sums[i]


cdef struct Batch:  # columns whose codes have one size and step
    intp n, step
    const uint8_t* codes[BATCH]
    Word* sums[BATCH]
    intp rooms[BATCH]


cdef inline void add_packed_rows(Rows rows, Packing packing, Batch batch, intp n, intp size) noexcept nogil:
    if packing.own_words != NULL:
        for row in range(rows.n):
            offset, value, word = rows.ids[row] * batch.step, packing.own_values[row], packing.own_words[row]
            for i in range(n):
                batch.sums[i][word * batch.rooms[i] + code_at(batch.codes[i] + offset, size)] += value
        return
    for word in range(packing.n_words):
        for row in range(rows.n):
            offset, value = rows.ids[row] * batch.step, packing.values[row]
            for i in range(n):
                batch.sums[i][code_at(batch.codes[i] + offset, size)] += value
        packing.values += rows.n
        for i in range(n):
            batch.sums[i] += batch.rooms[i]


cdef void sum_packed_batch(const Node* node, const Packing* packing, Batch* batch, intp size) noexcept nogil:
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
    Workspace* space, const Node* node, Packing* packing, int32_t* columns, intp n, intp n_rows, Word* sums
) except -1 nogil:
    """Sum those of some columns that a node of `n_rows` rows would pack in full."""
    cdef const Table* table = &node.plan.table
    cdef Batch batches[2]
    batches[0].n = batches[1].n = 0
    for i in range(n):
        if not (has_few_codes(node, columns[i], n_rows) and can_pack_column(node, packing, columns[i])):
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
            check_interrupts(space, BATCH * node.rows.n * packing.n_words)
    for i in range(2):
        if batches[i].n:
            sum_packed_batch(node, packing, &batches[i], i + 1)


cdef inline bint is_packed(Scan* scan) except -1 nogil:
    """Whether the node's sums are. It goes on in the packing of any that it was left."""
    cdef Node* node = scan.node
    if scan.packs >= 0:
        return scan.packs
    scan.packs = scan.detail == SEARCH and can_pack(node)
    if scan.packs and node.packed_sums != NULL and is_worth_inheriting(node):
        scan.packing = node.packing
        return True
    drop_packed_sums(node)
    if scan.packs:
        start_packing(node, &scan.packing, &scan.scratch.totals)
        scan.packs = is_fine_enough(node, &scan.packing)
    if scan.packs and not scan.packing.is_exact:  # for its total
        packing_of(scan)
    return scan.packs


cdef inline int keep_packed_sums(Node* node, const Packing* packing) except -1 nogil:
    """Give a node a block for its sums, and for the arrays of their packing."""
    cdef size_t size = size_of_sums(node, packing.n_words)
    cdef size_t n_bytes = 8 * (packing.n_words + node.plan.n_outputs)
    node.packed_sums, node.packing = <Word*>allocate(size + n_bytes), packing[0]
    node.packing.total = <Word*>memcpy(<char*>node.packed_sums + size, packing.total, n_bytes)
    node.packing.centre, node.packing.values = <double*>(node.packing.total + packing.n_words), NULL


cdef inline const Word* packed_sums_of(Scan* scan, int32_t* columns, intp n) except NULL nogil:
    """Those that the node was left, or else new ones of some columns."""
    cdef Node* node = scan.node
    cdef Word* sums = <Word*>reserve(&scan.scratch.sums, size_of_sums(node, scan.packing.n_words))
    if node.packed_sums != NULL:
        return node.packed_sums
    packing_of(scan)
    if columns == node.columns and keeps_packed_sums(node):
        keep_packed_sums(node, &scan.packing)
        sums = node.packed_sums
    sum_packed(scan.space, node, &scan.packing, columns, n, node.rows.n, sums)
    return sums


cdef int split_packed_sums(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    """Sum the smaller child, and take it from the parent's sums, which the larger child holds."""
    cdef intp n_words = larger.packing.n_words, column
    if larger.rows.n <= larger.plan.subtree_rows or larger.depth >= larger.plan.max_depth:
        drop_packed_sums(larger)
        return 0
    keep_packed_sums(smaller, &larger.packing)
    packing, sums, taken = smaller.packing, larger.packed_sums, smaller.packed_sums
    pack_rows(space, smaller, &packing)
    sum_packed(space, smaller, &packing, larger.columns, larger.n_columns, larger.rows.n, taken)
    for i in range(n_words):
        larger.packing.total[i] -= packing.total[i]
    for i in range(larger.n_columns):
        column = larger.columns[i]
        if has_few_codes(larger, column, larger.rows.n) and can_pack_column(larger, &packing, column):
            first = place_of_sums(larger, column, i) * n_words
            for j in range(first, first + room_for(larger.plan.table.codings[column].n_bins) * n_words):
                sums[j] -= taken[j]
    if smaller.rows.n <= larger.plan.subtree_rows:
        drop_packed_sums(smaller)
