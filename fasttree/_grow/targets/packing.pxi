# A row's statistics packed into the fields of integers, so that adding a row is one addition for each word.
#
# Numbers, and two classes under Gini, take a field for the weight and one for each output's sum, two to a
# word. Other classes take a field each. Whole weights of classes are exact. Any other weight is rounded to
# a *unit*, and a sum of numbers to a *quantum*, so they give only estimates, within `packing_error`.

cdef enum:
    LEAST_SHIFT = 11  # so that the field above it fits a float64
    WEIGHT_BITS = 30  # of the total of rounded weights

cdef double LOG_ERROR = 5e-9  # of `log_ratio`


cdef inline double power_above(double value) noexcept nogil:
    return from_bits((raw_bits(value) >> 52) + 1 << 52)


cdef inline double least_of(const double* values, intp n) noexcept nogil:
    """The least that is above zero, of values that are not below. Their bits have the same order."""
    cdef int64_t least = INT64_MAX - 1
    for i in range(n):
        least = min(least, <int64_t>(raw_bits(values[i]) - 1 & INT64_MAX))
    return from_bits(least + 1)


cdef double widest_offset(const Node* node) noexcept nogil:
    cdef intp n_outputs = node.plan.n_outputs
    cdef int64_t widest = 0
    for output in range(n_outputs):
        for row in range(node.rows.n):
            offset = node.rows.targets[row * n_outputs + output] - node.centre[output]
            widest = max(widest, <int64_t>raw_bits(fabs(offset)))
    return from_bits(widest)


cdef inline void choose_quantum(const Node* node, Packing* packing) noexcept nogil:
    """Such that no sum of a node's offsets can overflow its field."""
    plan, n = node.plan, node.rows.n
    cdef double weight = node.stats[WEIGHT], size = 0
    packing.widest = widest_offset(node) if packing.unit != 1 or not plan.criterion.is_quadratic else 0
    for output in range(plan.n_outputs):
        spread = sqrt(weight * node.stats[SPREAD + 2 * output])
        size = max(size, spread if plan.criterion.is_quadratic else 2 * weight * node.centre[output])
    size += n * packing.unit * packing.widest if packing.unit != 1 else 0
    packing.quantum = power_above(size) / (1LL << 61 - packing.shift)
    if plan.criterion.needs_positive_means:
        least = least_of(node.rows.targets, n * plan.n_outputs) * packing.lightest
        packing.least_sum = n if least > 4 * n * packing.quantum else -INFINITY


cdef inline int start_packing(const Node* node, Packing* packing, Buffer* memory) except -1 nogil:
    plan, weight, is_whole = node.plan, node.stats[WEIGHT], has_whole_weights(node)
    packing.is_exact, packing.values = has_exact_sums(node), NULL
    packing.unit = 1 if is_whole else min(power_above(weight) / (1 << WEIGHT_BITS), 0.5)
    packing.lightest = 1 if is_whole else least_of(node.rows.weights, node.rows.n)
    packing.size, packing.quantum, packing.widest = sqrt(weight * node_cost(node)), packing.unit, 1
    packing.class_bits, packing.n_words = 0, plan.n_outputs // 2 + 1
    if plan.n_classes and not (is_scalar(node) and plan.criterion.is_quadratic):
        packing.class_bits = packing.shift = 16 if is_whole and weight < 1 << 16 else 32
        packing.n_words = ((node.width - CLASSES) * packing.class_bits + 63) >> 6
    elif packing.n_words > 1:
        packing.shift = 32
    else:
        packing.shift = max(<int>(raw_bits(weight / packing.unit) >> 52) - 1021, <int>LEAST_SHIFT)
        packing.shift = min(packing.shift, 31)
    if not plan.n_classes:
        choose_quantum(node, packing)
    packing.total = <Word*>reserve(memory, 8 * (packing.n_words + plan.n_outputs))
    packing.centre = <double*>(packing.total + packing.n_words)
    copy_few(packing.centre, node.centre, plan.n_outputs)


cdef inline void copy_few(double* copies, const double* values, intp n) noexcept nogil:
    copies[0] = values[0]
    if n > 1:
        memmove(copies, values, n * sizeof(double))


cdef inline double packing_error(const Node* node, const Packing* packing, double gain) noexcept nogil:
    """The most that the estimate of such a gain may be off, beyond the rounding of floats."""
    if packing.is_exact:
        return 0
    cdef const Plan* plan = node.plan
    cdef double n = node.rows.n * plan.n_outputs, quantum = 0 if plan.n_classes else packing.quantum
    cdef double total = 0
    if plan.criterion.is_quadratic:  # each row's sums are off by up to a quantum
        total = n / max(packing.lightest, packing.unit)
        error = 4 * quantum * (sqrt(gain * total) + quantum * total)
        worst_loss = 4 * packing.widest * packing.widest
    else:  # no logarithm is beyond 64, or off by more than `log_ratio` allows
        for output in range(plan.n_outputs):
            total += 1 if plan.n_classes else node.centre[output]
        error = 64 * n * quantum + 4 * LOG_ERROR * total * node.stats[WEIGHT]
        worst_loss = 64 * (total + 2 * packing.widest)
    if packing.unit != 1:  # a weight that is off by some part puts its row's loss off by that part
        error += 2 * packing.unit * min(node_cost(node) / packing.lightest, n * worst_loss)
    return error


cdef inline Word units_of(const double* weights, intp row, double per_unit) noexcept nogil:
    """Never 0. Without weights `per_unit` is 1: gcc would not shift a constant in vectors."""
    cdef double units = weights[row] * per_unit if weights != NULL else per_unit
    return as_word(units if units > 1 else 1)


cdef inline void pack_sums(Rows rows, Packing packing, intp n_outputs, Word* values) noexcept nogil:
    cdef double per_unit = 1 / packing.unit, scale = packing.unit / packing.quantum
    centre = packing.centre[0]
    for row in range(rows.n):
        units = units_of(rows.weights, row, per_unit)
        field = as_word((rows.targets[row * n_outputs] - centre) * scale * as_float(units))
        values[row] = (field << packing.shift) + units
    for output in range(1, n_outputs):
        centre, words = packing.centre[output], values + (output + 1) // 2 * rows.n
        for row in range(rows.n):
            weight = as_float(units_of(rows.weights, row, per_unit))
            field = as_word((rows.targets[row * n_outputs + output] - centre) * scale * weight)
            words[row] = field if output & 1 else words[row] + (field << 32)


cdef void pack_classes(const Node* node, Packing* packing, Word* values) noexcept nogil:
    rows, n_outputs, n_words = node.rows, node.plan.n_outputs, packing.n_words
    cdef Word* own = values + n_words * rows.n if n_words * n_outputs > 1 else values
    cdef Word* words = values + (n_words + 1) * rows.n
    cdef double per_unit = 1 / packing.unit
    cdef int to_bits = 4 if packing.class_bits == 16 else 5
    if n_outputs > 1:
        memset(values, 0, n_words * rows.n * sizeof(Word))
    elif n_words > 1:
        packing.own_values, packing.own_words = own, words
    for output in range(n_outputs):
        for row in range(rows.n):
            bit = as_word(rows.targets[row * n_outputs + output]) << to_bits
            own[row] = units_of(rows.weights, row, per_unit) << (bit & 63)
            words[row] = bit >> 6
        for row in range(rows.n if n_outputs > 1 else 0):
            values[words[row] * rows.n + row] += own[row]


cdef inline int pack_rows(Workspace* space, const Node* node, Packing* packing) except -1 nogil:
    """And find their total."""
    cdef intp n = node.rows.n
    cdef Word* values = <Word*>reserve(&space.scratch.packed_rows, n * (packing.n_words + 2) * sizeof(Word))
    packing.values, packing.own_words = values, NULL
    if packing.class_bits:
        pack_classes(node, packing, values)
    else:
        pack_sums(node.rows, packing[0], node.plan.n_outputs, values)
    for word in range(packing.n_words):
        total = 0
        for row in range(n if packing.own_words == NULL else 0):
            total += values[word * n + row]
        for row in range(n if packing.own_words != NULL else 0):
            total += packing.own_values[row] & -<Word>(packing.own_words[row] == <Word>word)
        packing.total[word] = total
    check_interrupts(space, n * packing.n_words)


cdef inline double field_of(Word word, int first_bit, int n_bits) noexcept nogil:
    return as_float(word >> first_bit & (1ULL << n_bits) - 1)


cdef struct Field:  # of an output's sum, which may be negative
    intp word
    int first_bit
    Word bias, mask  # the bias makes both fields of a word positive
    double offset


cdef inline Field sum_field(const Packing* packing, intp output) noexcept nogil:
    cdef Word bias = 1ULL << 62 | <Word>(output > 0) << 30
    cdef int first_bit = 0 if output & 1 else packing.shift
    cdef Word mask = 0xFFFFFFFFULL if output & 1 else ~0ULL
    return Field((output + 1) >> 1, first_bit, bias, mask, as_float(bias >> first_bit & mask))


cdef inline double sum_in_field(Field field, Word word) noexcept nogil:
    return as_float(word + field.bias >> field.first_bit & field.mask) - field.offset


cdef inline void unpack(
    const Node* node, const Packing* packing, const Word* words, intp step, double* stats
) noexcept nogil:
    """In units and quanta. Each unit counts as a row, and there is no spread."""
    cdef int bits = packing.class_bits
    cdef double weight = 0
    if bits:
        for i in range(node.width - CLASSES):
            stats[CLASSES + i] = field_of(words[(i * bits >> 6) * step], i * bits & 63, bits)
            weight += stats[CLASSES + i]
        weight = weight / node.plan.n_outputs if node.plan.n_outputs > 1 else weight
    else:
        weight, stats[SUM] = field_of(words[0], 0, packing.shift), <int64_t>words[0] >> packing.shift
        stats[CLASSES] = weight - stats[SUM]
        for i in range(1, node.plan.n_outputs):
            stats[SUM + 2 * i] = sum_in_field(sum_field(packing, i), words[(i + 1 >> 1) * step])
    stats[ROWS] = stats[WEIGHT] = weight
