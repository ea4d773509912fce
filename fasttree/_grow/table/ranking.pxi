# Coding a column of few distinct values as their ranks.
#
# Whole numbers that fit a byte, as counts and pixels do, serve as their own codes. Other values are numbered
# by a hash table as they come. Then only the distinct ones are sorted, and each row's number becomes a rank.

cdef enum:
    GATHER_ROWS = 256  # read across several columns while they are in cache
    FIRST_SLOT_BITS = 11
    SLOTS_A_VALUE = 8  # at least, so that few values miss their first slot


cdef struct Dictionary:  # numbers a column's values from 1; 0 stands for a missing value, or an empty slot
    Coding* coding  # its codes have room for two bytes a row, and hold the numbers at first
    ColumnView view
    Buffer* slots  # the number in each
    Buffer* values  # of each number
    intp n_values, n_missing
    int slot_bits  # 0 while all the values have been bytes


cdef bint copy_bytes(ColumnView view, intp first, intp n, double highest, Codes codes) noexcept nogil:
    """False unless each value is a whole number from 0 to `highest`."""
    cdef double values[GATHER_ROWS]
    cdef int32_t fails = 0
    for i in range(n):
        values[i] = cell(&view, first + i)
    for i in range(n):
        value = values[i] if values[i] > 0 else 0
        whole = <int32_t>(value if value < highest else highest)
        fails |= whole != values[i]
        (<uint8_t*>codes.first)[first + i] = <uint8_t>whole
    return not fails


cdef inline size_t first_slot(double value, int slot_bits) noexcept nogil:
    """Fibonacci hashing of the value in fixed point, under which close whole numbers do not collide."""
    return raw_bits(value + 1572864.0) * 0x7F4A7C159E3779B9ULL >> 64 - slot_bits


cdef inline uint16_t* find_slot(const Dictionary* known, double value) noexcept nogil:
    """The value's slot, or the empty one that it would take. The step depends on all of its bits."""
    cdef uint16_t* slots = <uint16_t*>known.slots.data
    cdef size_t slot = first_slot(value, known.slot_bits)
    while slots[slot] and (<double*>known.values.data)[slots[slot]] != value:
        slot = (slot + (scramble(bits_of(value), 0) | 1)) & ((1 << known.slot_bits) - 1)
    return slots + slot


cdef int make_slots(Dictionary* known, int slot_bits) except -1 nogil:
    cdef double* values = <double*>reserve(known.values, sizeof(double))
    zeroed(known.slots, sizeof(uint16_t) << slot_bits)
    known.slot_bits, values[0] = slot_bits, NAN
    for number in range(1, known.n_values + 1):
        find_slot(known, values[number])[0] = <uint16_t>number


cdef inline uint16_t number_slowly(Dictionary* known, double value) noexcept nogil:
    if isnan(value):
        return 0
    cdef uint16_t* slot = find_slot(known, value)
    if not slot[0]:
        known.n_values += 1
        slot[0] = <uint16_t>known.n_values
        (<double*>known.values.data)[known.n_values] = value + 0.0  # -0.0 is 0.0
    return slot[0]


cdef int number_block(Dictionary* known, ColumnView view, intp first, intp end) except -1 nogil:
    if SLOTS_A_VALUE * known.n_values > 1 << known.slot_bits:
        make_slots(known, known.slot_bits + 2)
    cdef const uint64_t* bits = <uint64_t*>reserve(known.values, 8 * (1 + known.n_values + GATHER_ROWS))
    slots, slot_bits = <uint16_t*>known.slots.data, known.slot_bits
    numbers = <uint16_t*>known.coding.by_column.first
    cdef uint16_t n_missing = 0
    for row in range(first, end):
        value = cell(&view, row)
        number = slots[first_slot(value, slot_bits)]
        numbers[row] = number if bits[number] == raw_bits(value) else number_slowly(known, value)
    for row in range(first, end):
        n_missing += numbers[row] == 0
    known.n_missing += n_missing


cdef inline bint has_too_many(const Dictionary* known, intp n_rows, intp most) noexcept nogil:
    """Or will have: among so many rows, a column of few values would have repeated itself more.

    Close whole numbers are not judged early, since they may count up to some limit and then start again.
    """
    cdef const double* values = <double*>known.values.data
    cdef intp n = n_rows - known.n_missing, n_repeats = n - known.n_values
    if n >= most or n * n <= 4 * most * (n_repeats + 4):
        return known.n_values > most
    cdef double distance = fabs(values[known.n_values] - values[1])
    return distance > most or distance != ceil(distance)


cdef bint number_rows(Dictionary* known, intp first, intp end, intp n_rows, intp most) except -1 nogil:
    """False if the column has too many values."""
    if not known.slot_bits:
        if copy_bytes(known.view, first, end - first, min(most - 1, 255), known.coding.by_column):
            return True
        make_slots(known, FIRST_SLOT_BITS)
        first = 0
    while first < end:
        number_block(known, known.view, first, min(first + GATHER_ROWS, end))
        first = min(first + GATHER_ROWS, end)
        if n_rows > most and has_too_many(known, first, most):
            return False
    return True


cdef inline void store_code(Codes codes, intp row, intp code) noexcept nogil:
    if codes.size == 1:
        (<uint8_t*>codes.first)[row * codes.step] = <uint8_t>code
    else:
        (<uint16_t*>(codes.first + row * codes.step))[0] = <uint16_t>code


cdef double* start_ranks(Coding* coding, intp n_values, bint has_missing) except NULL nogil:
    """Choose the smallest size of code. Return the place for the value of each."""
    cdef double* value = <double*>allocate((n_values + 1) * sizeof(double))
    value[n_values] = NAN
    coding.kind, coding.value, coding.n_bins = RANKED, value, n_values + 1
    coding.by_column.step = coding.by_column.size = 1 if n_values + has_missing <= 256 else 2
    coding.by_row = coding.by_column
    return value


cdef int rank_as_they_are(Coding* coding, intp n_values, bint has_missing) except -1 nogil:
    """For a column whose values are their own codes."""
    cdef double* value = start_ranks(coding, n_values, has_missing)
    for code in range(n_values):
        value[code] = code


cdef int rank_numbers(Workspace* space, const Dictionary* known, intp n_rows) except -1 nogil:
    """Turn the rows' numbers into ranks, in place."""
    cdef intp n = known.n_values
    cdef const double* distinct = <double*>known.values.data + 1
    cdef Entry* order = <Entry*>reserve(&space.scratch.distinct_order, (n + 1) * (sizeof(Entry) + 2))
    cdef uint16_t* ranks = <uint16_t*>(order + n)
    cdef double* value = start_ranks(known.coding, n, known.n_missing > 0)
    codes, numbers = known.coding.by_column, <uint16_t*>known.coding.by_column.first
    sort_values(space, order, n, distinct)
    ranks[0] = <uint16_t>n
    for i in range(n):
        value[i], ranks[row_of(order[i]) + 1] = distinct[row_of(order[i])], <uint16_t>i
    for row in range(n_rows):
        store_code(codes, row, ranks[numbers[row]])


cdef inline intp mark_bytes(const uint8_t* codes, intp n_rows, uint8_t* marks, intp n_codes) noexcept nogil:
    """Return how many of the codes have now been seen."""
    cdef intp n = 0
    for row in range(n_rows):
        marks[codes[row]] = True
    for code in range(n_codes):
        n += marks[code]
    return n


cdef int rank_bytes(Coding* coding, intp n_rows) except -1 nogil:
    """Close up the gaps between the values, unless the first rows show that there are few."""
    cdef uint8_t* codes = <uint8_t*>coding.by_column.first
    cdef uint8_t[256] marks, ranks
    cdef uint8_t highest = 0
    for row in range(n_rows):
        highest = max(highest, codes[row])
    cdef intp n_codes = highest + 1, rank = 0
    memset(marks, False, n_codes)
    cdef intp n = mark_bytes(codes, min(n_rows, 8 * n_codes), marks, n_codes)
    if n_codes <= n + n // 4 + 3:
        return rank_as_they_are(coding, n_codes, False)
    cdef double* value = start_ranks(coding, mark_bytes(codes, n_rows, marks, n_codes), False)
    for code in range(n_codes):
        value[rank], ranks[code] = code, <uint8_t>rank
        rank += marks[code]
    for row in range(n_rows):
        codes[row] = ranks[codes[row]]


cdef int rank_group(
    Workspace* space, Table* table, const int32_t* n_levels, intp first_column, intp end_column, intp most
) except -1 nogil:
    """Rank the numbers that have at most `most` values, among a few columns, and prepare the categories."""
    cdef Dictionary known[COLUMN_GROUP]  # of the columns that may yet be ranked
    cdef intp first = 0, n = 0, n_rows = table.n_rows
    for column in range(first_column, end_column):
        coding = <Coding*>&table.codings[column]
        if 0 < n_levels[column] < MAX_CODES:  # `code_group` copies its levels
            coding.by_column.first = <uint8_t*>allocate(n_rows * sizeof(uint16_t))
            rank_as_they_are(coding, n_levels[column], True)
        elif most and not n_levels[column]:
            coding.by_column.first = <uint8_t*>allocate(n_rows * sizeof(uint16_t))
            slots, values = &space.scratch.hashed[n], &space.scratch.distinct[n]
            known[n], n = Dictionary(coding, table.views[column], slots, values, 0, 0, 0), n + 1
    while first < n_rows and n:
        end = min(first + GATHER_ROWS, n_rows)
        for i in reversed(range(n)):
            if not number_rows(&known[i], first, end, n_rows, most):
                free(<void*>known[i].coding.by_column.first)
                known[i].coding.by_column.first = NULL
                known[i], n = known[n - 1], n - 1
        check_interrupts(space, 2 * GATHER_ROWS * n)
        first = end
    for i in range(n):
        if known[i].slot_bits:
            rank_numbers(space, &known[i], n_rows)
        else:
            rank_bytes(known[i].coding, n_rows)
        check_interrupts(space, n_rows)


cdef void code_levels(Codes codes, ColumnView view, double n_levels, intp first, intp end) noexcept nogil:
    for row in range(first, end):
        value = cell(&view, row)
        store_code(codes, row, <int32_t>(value if value < n_levels else n_levels))
