# Coding a column of few distinct values as their ranks. Close whole numbers index a table; others are hashed.

cdef enum:
    GATHER_ROWS = 256  # read across several columns while they are in cache
    FIRST_SLOTS = 1024


cdef struct Dictionary:  # numbers a column's values from 1, as they come; 0 stands for the missing ones
    Buffer* hashed  # a key for each slot, and then a number for each
    Buffer* distinct
    intp n_slots, n_keys, n_values, n_missing
    int shift
    int32_t lowest_whole, n_wholes  # while it has no slots, it numbers these in order instead
    uint16_t* numbers  # of each row; NULL once the column has shown too many values


cdef inline void read_block(ColumnView view, intp first, intp n, double* values) noexcept nogil:
    for block in range(n >> 2):  # unrolled, since the loop would cost as much as its body
        for i in range(4):
            values[4 * block + i] = cell(&view, first + 4 * block + i)
    for i in range(n & -4, n):
        values[i] = cell(&view, first + i)


cdef inline uint64_t bits_of(double value) noexcept nogil:
    return raw_bits(value + 0.0)  # -0.0 is 0.0


cdef inline intp home_slot(uint64_t key, int shift) noexcept nogil:
    return ((key ^ key >> 29) * 0x9E3779B97F4A7C15ULL) >> shift


cdef inline intp find_slot(const Dictionary* known, uint64_t key) noexcept nogil:
    """The key's slot, or the empty one that it would take. An empty slot holds a NaN, numbered 0."""
    cdef const uint64_t* keys = <const uint64_t*>known.hashed.data
    cdef intp slot = home_slot(key, known.shift)
    while keys[slot] != key and ~keys[slot]:
        slot = (slot + 1) & (known.n_slots - 1)
    return slot


cdef inline uint16_t* slot_numbers(const Dictionary* known) noexcept nogil:
    return <uint16_t*>(<uint64_t*>known.hashed.data + known.n_slots)


cdef int make_slots(Dictionary* known, intp n_slots) except -1 nogil:
    cdef uint64_t* keys = <uint64_t*>reserve(known.hashed, n_slots * (sizeof(uint64_t) + sizeof(uint16_t)))
    cdef const double* values = <const double*>known.distinct.data
    known.n_slots, known.n_keys, known.shift = n_slots, known.n_values, 64
    while n_slots >> (64 - known.shift) > 1:
        known.shift -= 1
    memset(keys, 0xFF, n_slots * sizeof(uint64_t))
    memset(slot_numbers(known), 0, n_slots * sizeof(uint16_t))
    for i in range(known.n_values):
        slot = find_slot(known, bits_of(values[i]))
        keys[slot], slot_numbers(known)[slot] = bits_of(values[i]), <uint16_t>(i + 1)


cdef inline uint16_t number_slowly(Dictionary* known, double value) noexcept nogil:
    cdef intp slot = find_slot(known, bits_of(value))
    cdef uint64_t* keys = <uint64_t*>known.hashed.data
    if keys[slot] != bits_of(value):
        keys[slot] = bits_of(value)
        known.n_keys += 1
        if not isnan(value):
            (<double*>known.distinct.data)[known.n_values] = value + 0.0
            known.n_values += 1
            slot_numbers(known)[slot] = <uint16_t>known.n_values
    return slot_numbers(known)[slot]


cdef int number_block(Dictionary* known, ColumnView view, intp first, intp end) except -1 nogil:
    if 3 * known.n_keys > known.n_slots:
        make_slots(known, 4 * known.n_slots)
    reserve(known.distinct, (known.n_values + GATHER_ROWS) * sizeof(double))
    cdef const uint64_t* keys = <const uint64_t*>known.hashed.data
    cdef const uint16_t* of_slot = slot_numbers(known)
    cdef uint16_t* numbers = known.numbers
    cdef int shift = known.shift
    cdef uint16_t n_missing = 0
    for row in range(first, end):
        key = bits_of(cell(&view, row))
        slot = home_slot(key, shift)
        numbers[row] = of_slot[slot] if keys[slot] == key else number_slowly(known, cell(&view, row))
    for row in range(first, end):
        n_missing += numbers[row] == 0
    known.n_missing += n_missing


cdef bint number_wholes(Dictionary* known, ColumnView view, intp first, intp end) noexcept nogil:
    """False if a value is not one of the whole numbers near the first."""
    cdef double values[GATHER_ROWS]
    cdef uint16_t* numbers = known.numbers + first
    cdef intp n = end - first
    cdef int32_t n_wholes = known.n_wholes, fails = 0
    read_block(view, first, n, values)
    if first == 0:
        known.lowest_whole = <int32_t>(values[0] if fabs(values[0]) < 1e9 else 0) - n_wholes // 2
    cdef double lowest = known.lowest_whole, highest = lowest + n_wholes - 1
    for i in range(n):
        value = values[i] if values[i] >= lowest else lowest - 1
        whole = <int32_t>(value if value <= highest else highest)
        fails |= (whole != values[i]) & (values[i] == values[i]) | (values[i] < lowest)
        numbers[i] = <uint16_t>(whole - <int32_t>lowest + 1)
    return not fails


cdef inline bint has_too_many(const Dictionary* known, intp n_rows, intp most) noexcept nogil:
    """Or will have: among so many rows, a column of few values would have repeated itself more."""
    cdef intp n = n_rows - known.n_missing, n_repeats = n - known.n_values
    return known.n_keys > most or n < most and n * n > 4 * most * (n_repeats + 4)


cdef inline void store_ranks(
    Coding* coding, uint16_t* numbers, intp n_rows, const uint16_t* ranks, bint has_missing
) noexcept nogil:
    """Turn the rows' numbers into ranks, in place and in the smallest type that holds them."""
    cdef intp size = 1 if coding.n_bins - 1 + has_missing <= 256 else 2
    for row in range(n_rows):
        if size == 1:
            (<uint8_t*>numbers)[row] = <uint8_t>ranks[numbers[row]]
        else:
            numbers[row] = ranks[numbers[row]]
    coding.kind = RANKED
    coding.by_column = coding.by_row = Codes(<uint8_t*>numbers, size, size)


cdef int rank_values(Workspace* space, Coding* coding, Dictionary* known, intp n_rows) except -1 nogil:
    cdef intp n = known.n_values
    cdef const double* distinct = <const double*>known.distinct.data
    cdef Entry* order = <Entry*>reserve(&space.scratch.distinct_order, (n + 1) * (sizeof(Entry) + 2))
    cdef uint16_t* ranks = <uint16_t*>(order + n)
    cdef double* value = <double*>allocate((n + 1) * sizeof(double))
    coding.value, coding.n_bins = value, n + 1
    sort_values(space, order, n, distinct)
    for i in range(n):
        value[i], ranks[row_of(order[i]) + 1] = distinct[row_of(order[i])], <uint16_t>i
    value[n], ranks[0] = NAN, <uint16_t>n
    store_ranks(coding, known.numbers, n_rows, ranks, known.n_missing > 0)
    return check_interrupts(space, n_rows)


cdef inline intp mark_wholes(
    const uint16_t* numbers, intp n_rows, uint16_t* marks, intp low, intp high
) noexcept nogil:
    """Return how many of the numbers above `low`, and up to `high`, have now been seen."""
    cdef intp n = 0
    for i in range(n_rows):
        marks[numbers[i]] = 1
    for i in range(low + 1, high + 1):
        n += marks[i]
    return n


cdef inline void store_close_ranks(
    Coding* coding, uint16_t* numbers, intp n_rows, uint16_t low
) noexcept nogil:
    """What `store_ranks` does, where the ranks are bytes that follow the numbers. It needs no lookup."""
    cdef uint16_t missing_code = <uint16_t>(coding.n_bins - 1)
    cdef uint8_t codes[GATHER_ROWS]
    cdef intp first = 0
    while first < n_rows:
        n = min(<intp>GATHER_ROWS, n_rows - first)
        for i in range(n):
            codes[i] = <uint8_t>min(<uint16_t>(numbers[first + i] - 1 - low), missing_code)
        memcpy(<uint8_t*>numbers + first, codes, n)
        first += n
    coding.kind = RANKED
    coding.by_column = coding.by_row = Codes(<uint8_t*>numbers, 1, 1)


cdef bint rank_wholes(
    Workspace* space, Coding* coding, Dictionary* known, intp n_rows, intp most
) except -1 nogil:
    """False if there are too many."""
    cdef uint16_t* numbers = known.numbers
    cdef uint16_t* ranks = <uint16_t*>reserve(&space.scratch.whole_ranks, MAX_CODES * sizeof(uint16_t))
    cdef uint16_t least = MAX_CODES - 1, low = MAX_CODES - 1, high = 0
    for row in range(n_rows):
        low, high = min(low, <uint16_t>(numbers[row] - 1)), max(high, numbers[row])
        least = min(least, numbers[row])
    cdef intp span = max(high - low, 0)
    memset(ranks + low + 1, 0, span * sizeof(uint16_t))
    cdef intp n = mark_wholes(numbers, min(n_rows, 8 * span), ranks, low, high)
    # A few of those may then have no row.
    cdef bint are_close = span < most and span + (least == 0) <= 256 and span <= n + n // 4 + 3
    n = span if are_close else mark_wholes(numbers, n_rows, ranks, low, high)
    if n > most:
        return False
    cdef double* value = <double*>allocate((n + 1) * sizeof(double))
    coding.value, coding.n_bins, n = value, n + 1, 0
    for number in range(low + 1, high + 1):
        value[n] = known.lowest_whole + number - 1
        ranks[number], n = <uint16_t>n, n + (ranks[number] | are_close)
    value[n], ranks[0] = NAN, <uint16_t>n
    if are_close:
        store_close_ranks(coding, numbers, n_rows, low)
    else:
        store_ranks(coding, numbers, n_rows, ranks, least == 0)
    check_interrupts(space, 2 * n_rows)
    return True


cdef int start_levels(Coding* coding, intp n_levels) except -1 nogil:
    """A category's levels are its ranks already."""
    cdef double* value = <double*>allocate((n_levels + 1) * sizeof(double))
    for level in range(n_levels):
        value[level] = level
    value[n_levels] = NAN
    coding.kind, coding.value, coding.n_bins = RANKED, value, n_levels + 1
    coding.by_column.step = coding.by_column.size = 1 if n_levels < 256 else 2
    coding.by_row = coding.by_column


cdef inline void code_levels(
    Codes codes, ColumnView view, double n_levels, intp first, intp end
) noexcept nogil:
    for row in range(first, end):
        value = cell(&view, row)
        store_code(codes, row, <int32_t>(value if value < n_levels else n_levels))


cdef inline void store_code(Codes codes, intp row, intp code) noexcept nogil:
    if codes.size == 1:
        (<uint8_t*>codes.first)[row * codes.step] = <uint8_t>code
    else:
        (<uint16_t*>(codes.first + row * codes.step))[0] = <uint16_t>code


cdef void widen_codes(Coding* coding, intp n_rows) noexcept nogil:
    """In place, since a ranked column is given room for two bytes a row."""
    cdef uint8_t* codes = <uint8_t*>coding.by_column.first
    cdef uint8_t block[GATHER_ROWS]
    while n_rows:
        n = min(<intp>GATHER_ROWS, n_rows)
        n_rows -= n
        memcpy(block, codes + n_rows, n)
        for i in range(n):
            (<uint16_t*>codes)[n_rows + i] = block[i]
    coding.by_column = coding.by_row = Codes(codes, 2, 2)


cdef bint number_rows(
    Dictionary* known, ColumnView view, intp first, intp end, intp n_rows, intp most
) except -1 nogil:
    """False if the column has too many values."""
    if not known.n_slots:
        if number_wholes(known, view, first, end):
            return True
        make_slots(known, FIRST_SLOTS)
        first = 0
    while first < end:
        number_block(known, view, first, min(first + GATHER_ROWS, end))
        first = min(first + GATHER_ROWS, end)
        if n_rows > most and has_too_many(known, first, most):
            return False
    return True


cdef inline void give_up_ranks(Coding* coding, Dictionary* known) noexcept nogil:
    free(known.numbers)
    known.numbers, coding.by_column.first = NULL, NULL


cdef int rank_group(
    Workspace* space, Coding* codings, const ColumnView* views, const int32_t* n_levels, intp n_columns,
    intp n_rows, intp most,
) except -1 nogil:
    """Rank the categories among a few columns, and the numbers that have at most `most` values."""
    cdef Dictionary known[COLUMN_GROUP]
    cdef int32_t n_wholes = <int32_t>min(4 * n_rows + 256, MAX_CODES - 2)
    cdef intp first = 0, n_open = 0
    cdef bint has_levels[COLUMN_GROUP]  # to code
    for i in range(n_columns):
        has_levels[i] = False
        known[i] = Dictionary(
            &space.scratch.hashed[i], &space.scratch.distinct[i], 0, 0, 0, 0, 0, 0, n_wholes, NULL
        )
        if codings[i].kind != UNCODED or n_levels[i] >= MAX_CODES or not (n_levels[i] or most):
            continue
        codings[i].by_column.first = <uint8_t*>allocate(n_rows * sizeof(uint16_t))
        n_open += 1
        if n_levels[i]:
            start_levels(&codings[i], n_levels[i])
            has_levels[i] = True
        else:
            known[i].numbers = <uint16_t*>codings[i].by_column.first
    while first < n_rows and n_open:
        end = min(first + GATHER_ROWS, n_rows)
        for i in range(n_columns):
            if has_levels[i]:
                code_levels(codings[i].by_column, views[i], n_levels[i], first, end)
            elif known[i].numbers != NULL and not number_rows(&known[i], views[i], first, end, n_rows, most):
                give_up_ranks(&codings[i], &known[i])
                n_open -= 1
        check_interrupts(space, 2 * GATHER_ROWS * n_open)
        first = end
    for i in range(n_columns):
        if known[i].numbers != NULL and known[i].n_slots:
            rank_values(space, &codings[i], &known[i], n_rows)
        elif known[i].numbers != NULL and not rank_wholes(space, &codings[i], &known[i], n_rows, most):
            give_up_ranks(&codings[i], &known[i])
