# The packed sums of any set of a small subtree's rows.

cdef int start_set_sums(Subtree* tree) except -1 nogil:
    node, scratch, n_outputs = tree.scan.node, tree.scan.scratch, tree.scan.plan.n_outputs
    start_packing(node, &tree.scan.packing, &scratch.set_totals)
    tree.of_class = <RowSet*>zeroed(&scratch.of_class, (node.width + 2) * sizeof(RowSet))
    for row in range(node.rows.n if node.plan.n_classes else 0):
        for i in range(row * n_outputs, (row + 1) * n_outputs):
            tree.of_class[<intp>node.rows.targets[i]] |= tree.bits[row]
    if not tree.scan.packing.is_exact:
        tree.values, tree.n_rows = words_of(&tree.scan), node.rows.n


cdef inline Word add_members(RowSet rows, const Word* values, RowSet* sets, Word* out, intp n) noexcept nogil:
    """Sum up to 16 sets of those rows, in vectors. Return the total of them all."""
    cdef Word sums[16]
    cdef Word total = 0
    for i in range(n):
        sums[i] = 0
    while rows:
        value, bit, rows = values[lowest_bit(rows)], rows & -rows, rows & (rows - 1)
        total += value
        for i in range(n):
            sums[i] += value & -<Word>(sets[i] & bit == bit)
    for i in range(n):
        out[i] = sums[i]
    return total


cdef inline void count_classes(const RowSet* classes, const RowSet* sets, intp n, Word* words) noexcept nogil:
    """The four of one word."""
    cdef RowSet own[4]
    cdef Word word
    memcpy(own, classes, sizeof(own))
    for i in range(n):
        word = 0
        for field in range(4):
            word += <Word>count_bits(sets[i] & own[field]) << 16 * field
        words[i] = word


cdef inline void sum_sets(Subtree* tree, RowSet* sets, intp n, Word* words) noexcept nogil:
    """`words` is (words, n). Exact sums are counts of bits, since each copy of a row has one."""
    cdef const Packing* packing = &tree.scan.packing
    cdef RowSet second = tree.of_class[1]
    for word in range(packing.n_words):
        if not packing.is_exact:
            values, total = tree.values + word * tree.n_rows, &packing.total[word]
            for block in range(n >> 4):
                total[0] = add_members(tree.rows, values, sets + 16 * block, words + 16 * block, 16)
            if n & 8:
                total[0] = add_members(tree.rows, values, sets + (n & -16), words + (n & -16), 8)
            if n & 4:
                total[0] = add_members(tree.rows, values, sets + n - 4, words + n - 4, 4)
        elif packing.class_bits:
            count_classes(tree.of_class + 4 * word, sets, n, words)
        else:
            for i in range(n):
                words[i] = (<Word>count_bits(sets[i] & second) << LEAST_SHIFT) + count_bits(sets[i])
        words += n
