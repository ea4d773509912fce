# The packed sums of any set of a few rows.
#
# Exact sums are counts of bits, since each copy of a row has one. Others come from a table for each byte.

cdef extern from "Python.h":
    const bint PY_BIG_ENDIAN

cdef enum:
    SET_BYTES = SET_ROWS >> 3
    TABLE_SIZE = 256 * SET_BYTES  # for each word


cdef struct SetSums:
    Packing packing
    intp n_bytes
    const Word* table  # the rows of each class, or (words, bytes, 256)


cdef inline void sum_every_byte(const Word* amounts, intp n_bits, Word* sums) noexcept nogil:
    cdef Word low[16]
    cdef Word high[16]
    low[0] = high[0] = 0
    for bit in range(4):
        for i in range(1 << bit):
            low[(1 << bit) + i], high[(1 << bit) + i] = low[i] + amounts[bit], high[i] + amounts[4 + bit]
    for i in range(1 << min(max(n_bits - 4, 0), 4)):
        for j in range(16):
            sums[16 * i + j] = high[i] + low[j]


cdef int start_set_sums(
    Workspace* space, const Node* node, const RowSet* bits, SetSums* sums
) except -1 nogil:
    cdef Word amounts[SET_ROWS + 8]
    cdef intp n = node.rows.n, n_outputs = node.plan.n_outputs
    start_packing(node, &sums.packing, &space.scratch.small.set_totals)
    if sums.packing.is_exact:
        sums.table = table = <RowSet*>zeroed(
            &space.scratch.small.set_tables, (node.width + 2) * sizeof(RowSet)
        )
        for row in range(n):
            for i in range(row * n_outputs, (row + 1) * n_outputs):
                table[<intp>node.rows.targets[i]] |= bits[row]
        return 0
    pack_rows(space, node, &sums.packing)
    table = <Word*>reserve(&space.scratch.small.set_tables, sums.packing.n_words * TABLE_SIZE * sizeof(Word))
    sums.table, sums.n_bytes = table, (n + 15) >> 4 << 1
    for word in range(sums.packing.n_words):
        memset(amounts, 0, sizeof(amounts))
        memcpy(amounts, sums.packing.values + word * n, n * sizeof(Word))
        for i in range(sums.n_bytes):
            sum_every_byte(amounts + 8 * i, n - 8 * i, table + word * TABLE_SIZE + 256 * i)


cdef inline void sum_each_set(
    const Word* table, const RowSet* sets, intp n, intp n_bytes, Word* words
) noexcept nogil:
    cdef const uint8_t* in_memory = <const uint8_t*>sets  # reading a byte takes fewer steps than a shift
    for i in range(n):
        total = 0
        for byte in range(n_bytes):
            total += table[256 * byte + in_memory[8 * i + (SET_BYTES - 1 - byte if PY_BIG_ENDIAN else byte)]]
        words[i] = total


cdef inline void count_four_classes(
    const RowSet* of_class, const RowSet* sets, intp n, Word* words
) noexcept nogil:
    cdef RowSet own[4]
    memcpy(own, of_class, sizeof(own))
    for i in range(n):
        word = 0
        for field in range(4):
            word += <Word>count_bits(sets[i] & own[field]) << 16 * field
        words[i] = word


cdef inline void sum_sets(const SetSums* sums, const RowSet* sets, intp n, Word* words) noexcept nogil:
    """`words` is (words, n)."""
    cdef RowSet second = sums.table[1]
    if sums.packing.is_exact and not sums.packing.class_bits:
        for i in range(n):
            words[i] = (<Word>count_bits(sets[i] & second) << LEAST_SHIFT) + count_bits(sets[i])
        return
    for i in range(sums.packing.n_words):
        table = sums.table + i * TABLE_SIZE if not sums.packing.is_exact else sums.table + 4 * i
        if sums.packing.is_exact:
            count_four_classes(table, sets, n, words + i * n)
        elif sums.n_bytes == 2:  # constants, for the compiler to unroll
            sum_each_set(table, sets, n, 2, words + i * n)
        elif sums.n_bytes == 4:
            sum_each_set(table, sets, n, 4, words + i * n)
        elif sums.n_bytes == 6:
            sum_each_set(table, sets, n, 6, words + i * n)
        else:
            sum_each_set(table, sets, n, 8, words + i * n)
