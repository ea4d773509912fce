# The packed sums of any set of a few rows.
#
# Classes are counted, so each copy of a row has a bit. Numbers come from a table for each byte of the set.

cdef extern from "Python.h":
    const bint PY_BIG_ENDIAN

cdef enum:
    SET_BYTES = SET_ROWS >> 3
    SET_WORDS = 4
    SET_CLASSES = SET_WORDS * CLASSES_A_WORD


cdef struct SetSums:
    Packing packing
    RowSet of_class[SET_CLASSES]
    Py_ssize_t n_bytes
    Word of_byte[SET_BYTES][256]  # 0 for the empty byte, even in a table that is not in use


cdef inline void sum_every_byte(const Word* amounts, Py_ssize_t n_bits, Word* sums) noexcept nogil:
    cdef Word low[16]
    cdef Word high[16]
    cdef Py_ssize_t bit, i, j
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
    cdef Py_ssize_t n = node.rows.n, i
    sums.packing, sums.n_bytes = start_packing(node, FINE_SHIFT), (n + 7) >> 3
    if node.plan.n_classes:
        memset(sums.of_class, 0, sizeof(sums.of_class))
        for i in range(n):
            sums.of_class[<Py_ssize_t>node.rows.targets[i]] |= bits[i]
        return 0
    pack_rows(space, node, &sums.packing)
    memcpy(amounts, sums.packing.values, n * sizeof(Word))
    memset(amounts + n, 0, 8 * sizeof(Word))
    for i in range(sums.n_bytes):
        sum_every_byte(amounts + 8 * i, n - 8 * i, sums.of_byte[i])
    return 0


cdef inline Word sum_numbers(const SetSums* sums, const RowSet* rows, Py_ssize_t n_bytes) noexcept nogil:
    cdef const uint8_t* in_memory = <const uint8_t*>rows  # reading a byte takes fewer steps than a shift
    cdef Word total = 0
    cdef Py_ssize_t i
    for i in range(n_bytes):
        total += sums.of_byte[i][in_memory[SET_BYTES - 1 - i if PY_BIG_ENDIAN else i]]
    return total


cdef inline void sum_each_set(
    const SetSums* sums, const RowSet* sets, Py_ssize_t n, Py_ssize_t n_bytes, Word* words
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        words[i] = sum_numbers(sums, sets + i, n_bytes)


cdef inline void count_four_classes(
    const RowSet* of_class, const RowSet* sets, Py_ssize_t n, Word* words
) noexcept nogil:
    cdef RowSet own[CLASSES_A_WORD]
    cdef Py_ssize_t field, i
    cdef Word word
    memcpy(own, of_class, sizeof(own))
    for i in range(n):
        word = 0
        for field in range(CLASSES_A_WORD):
            word += <Word>count_bits(sets[i] & own[field]) << CLASS_BITS * field
        words[i] = word


cdef inline void sum_sets(
    const Node* node, const SetSums* sums, const RowSet* sets, Py_ssize_t n, Word* words
) noexcept nogil:
    """`words` is (words, n)."""
    cdef RowSet second = sums.of_class[1]
    cdef Py_ssize_t i
    if node.width > 4:
        for i in range(sums.packing.n_words):
            count_four_classes(&sums.of_class[CLASSES_A_WORD * i], sets, n, words + i * n)
    elif node.plan.n_classes:
        for i in range(n):
            words[i] = (<Word>count_bits(sets[i] & second) << COUNT_SHIFT) + count_bits(sets[i])
    elif sums.n_bytes <= 2:  # constants, for the compiler to unroll
        sum_each_set(sums, sets, n, 2, words)
    elif sums.n_bytes <= 4:
        sum_each_set(sums, sets, n, 4, words)
    elif sums.n_bytes <= 6:
        sum_each_set(sums, sets, n, 6, words)
    else:
        sum_each_set(sums, sets, n, 8, words)
