# A row's statistics packed into the fields of one integer, so that adding a row is one addition.
#
# It needs whole weights. A scalar target takes two fields: the weight, and above it the sum, which in
# regression is in fixed point, and so only an estimate. More classes take a field each, four to a word.

cdef enum:
    COUNT_SHIFT = 26  # the bits that are left to the weight
    FINE_SHIFT = 11  # with so few, a sum is as precise as one of floats
    CLASS_BITS = 16
    CLASSES_A_WORD = 4
    MOST_WORDS = 8


cdef struct Packing:
    Py_ssize_t n_words
    const Word* values  # of each row; NULL until they are packed
    const uint8_t* words  # which word each row adds to, if there are several
    int shift  # of a scalar's sum
    Scale scale


cdef inline bint has_squares_to_pack(const Node* node) noexcept nogil:
    return node.plan.n_classes or node.stats[SPREAD] > 1e-200


cdef inline bint can_pack(const Node* node) noexcept nogil:
    cdef const Plan* plan = node.plan
    if not (
        plan.paths & PACKED and has_whole_weights(node)
        and (node.rows.weights == NULL or plan.min_rows_leaf == 1)
    ):
        return False
    if node.width == 4:
        return node.stats[WEIGHT] < 1 << COUNT_SHIFT and has_squares_to_pack(node)
    return (
        plan.criterion.is_quadratic and node.stats[WEIGHT] < 1 << CLASS_BITS
        and node.width - CLASSES <= MOST_WORDS * CLASSES_A_WORD
    )


cdef inline double as_float(Word field) noexcept nogil:
    """Of a field below 2^52. Unlike a cast, this has vector instructions."""
    return from_bits(field | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline Word as_word(double value) noexcept nogil:
    """The nearest whole number to a value within 2^51 of zero, likewise."""
    return raw_bits(value + 6755399441055744.0) - 0x4338000000000000ULL


cdef inline Py_ssize_t count_words(const Node* node) noexcept nogil:
    return <size_t>(node.width - CLASSES + CLASSES_A_WORD - 1) // CLASSES_A_WORD


cdef inline Packing start_packing(const Node* node, int shift) noexcept nogil:
    if node.plan.n_classes:
        return Packing(count_words(node), NULL, NULL, COUNT_SHIFT, Scale(0, 1, 0))
    # The sizes of the offsets add up to less than twice this power of two.
    cdef double size = from_bits(raw_bits(sqrt(node.stats[WEIGHT] * node.stats[SPREAD])) >> 52 << 52)
    return Packing(1, NULL, NULL, shift, Scale(node.centre[0], size / (1LL << 61 - shift), 0))


cdef inline double packing_error(const Node* node, const Packing* packing, double gain) noexcept nogil:
    """The most that the estimate of such a gain may be off, when each row is off by a quantum."""
    cdef double quantum = 0 if node.plan.n_classes else packing.scale.quantum, weight = node.stats[WEIGHT]
    return 4 * quantum * (sqrt(gain * weight) + quantum * weight)


cdef inline double sum_in_word(const Packing* packing, Word word) noexcept nogil:
    return (<int64_t>word >> packing.shift) * packing.scale.quantum


cdef inline Word pack_scalars(
    const Node* node, const double* weights, Packing packing, Word* values
) noexcept nogil:
    """Return their total."""
    cdef const double* targets = node.rows.targets
    cdef double centre = packing.scale.centre, per_quantum = 1 / packing.scale.quantum, weight
    cdef Word total = 0, value
    cdef Py_ssize_t row
    for row in range(node.rows.n):
        weight = weights[row] if weights != NULL else 1.0
        value = (as_word((targets[row] - centre) * per_quantum * weight) << packing.shift) + as_word(weight)
        values[row], total = value, total + value
    return total


cdef inline void pack_classes(Rows rows, Word* values, uint8_t* words) noexcept nogil:
    cdef Py_ssize_t row
    cdef Word weight
    for row in range(rows.n):
        weight = as_word(rows.weights[row]) if rows.weights != NULL else 1
        values[row] = weight << CLASS_BITS * (as_word(rows.targets[row]) & 3)
    for row in range(rows.n if words != NULL else 0):
        words[row] = <uint8_t>(<int32_t>rows.targets[row] >> 2)


cdef inline int pack_rows(Workspace* space, const Node* node, Packing* packing) except -1 nogil:
    cdef Py_ssize_t n = node.rows.n
    cdef Word* values = <Word*>reserve(&space.scratch.packed, n * (sizeof(Word) + 1))
    cdef uint8_t* words = <uint8_t*>(values + n) if packing.n_words > 1 else NULL
    packing.values, packing.words = values, words
    if node.width > 4:
        pack_classes(node.rows, values, words)
    elif node.rows.weights == NULL:  # a constant, for the compiler to fold
        packing.scale.total = pack_scalars(node, NULL, packing[0], values)
    else:
        packing.scale.total = pack_scalars(node, node.rows.weights, packing[0], values)
    return 0


cdef inline double class_field(Word word, int field) noexcept nogil:
    return as_float(word >> CLASS_BITS * field & (1 << CLASS_BITS) - 1)


cdef inline void unpack(
    const Node* node, const Packing* packing, const Word* words, Py_ssize_t step, double* stats
) noexcept nogil:
    """The statistics that a score needs. Each copy counts as a row, and there is no spread."""
    cdef Py_ssize_t label
    cdef double weight = 0
    if node.width == 4:
        weight = <int64_t>(words[0] & (1ULL << packing.shift) - 1)
        stats[SUM] = sum_in_word(packing, words[0])
        stats[CLASSES] = weight - stats[SUM] if node.plan.n_classes else 0
    else:
        for label in range(node.width - CLASSES):
            stats[CLASSES + label] = class_field(words[(label >> 2) * step], label & 3)
            weight += stats[CLASSES + label]
    stats[ROWS] = stats[WEIGHT] = weight
