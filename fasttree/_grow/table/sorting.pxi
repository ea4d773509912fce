# Sorting values exactly, on NumPy's vectorised integer sorts.
#
# Values are spread over coarse integer keys, which are packed with their row numbers and sorted. Each run
# that shares a coarse key is then sorted the same way, over its own, far narrower, range.

ctypedef int (*IntegerSort)(void*, cnp.npy_intp, void*) noexcept nogil

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArray_ArrFuncs:
        void* sort[1]
    PyArray_ArrFuncs* PyDataType_GetArrFuncs(cnp.dtype)

cdef IntegerSort sort_32 = <IntegerSort>PyDataType_GetArrFuncs(np.dtype(np.uint32)).sort[0]
cdef IntegerSort sort_64 = <IntegerSort>PyDataType_GetArrFuncs(np.dtype(np.uint64)).sort[0]

cdef enum:
    INSERTION_SORT_LIMIT = 12
    SHORT_BITS = 13  # up to 2^13 values pack into 32 bits, which sort twice as fast


cdef inline uint64_t raw_bits(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, sizeof(value))
    return value


cdef inline double as_float(Word field) noexcept nogil:
    """Of a field below 2^52. Unlike a cast, this has vector instructions."""
    return from_bits(field | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline Word as_word(double value) noexcept nogil:
    """The nearest whole number to a value within 2^51 of zero, likewise."""
    return raw_bits(value + 6755399441055744.0) - 0x4338000000000000ULL


cdef inline uint64_t ordinal(double value) noexcept nogil:
    """An integer in the order of the value."""
    cdef uint64_t bits = raw_bits(value + 0.0)  # -0.0 is 0.0
    return ~bits if bits >> 63 else bits | 1ULL << 63


cdef inline int64_t signed_ordinal(int64_t bits) noexcept nogil:
    """From a value's bits to an integer in the order of the value, and back."""
    return bits ^ <int64_t>(<uint64_t>(bits >> 63) >> 1)


cdef inline intp count_below(const Entry* entries, intp n, uint32_t key) noexcept nogil:
    cdef intp low = 0
    while low < n:
        middle = (low + n) // 2
        if key_of(entries[middle]) < key:
            low = middle + 1
        else:
            n = middle
    return low


cdef inline intp row_at(const Entry* entries, intp i, bint are_all) noexcept nogil:
    """Where the entries are all the values, in their own order, they need not be written or read."""
    return i if are_all else row_of(entries[i])


cdef inline void sort_short(
    Entry* entries, intp n, const double* values, double low, double scale, int row_bits,
    intp rank, bint are_all,
) noexcept nogil:
    cdef uint32_t packed[(1 << SHORT_BITS) + 1]
    cdef uint32_t rows[1 << SHORT_BITS]
    cdef uint32_t place, key
    for i in range(<uint32_t>n):
        rows[i] = <uint32_t>row_at(entries, i, are_all)
        key = <uint32_t><int32_t>((values[row_at(entries, i, are_all)] - low) * scale)
        packed[1 + <size_t>i] = key << row_bits | i
    sort_32(packed + 1, n, NULL)
    packed[0] = ~packed[1]
    for i in range(<uint32_t>n):
        place = packed[1 + <size_t>i] & (1U << row_bits) - 1
        key = 2 * (<uint32_t>rank + i) + ((packed[i] ^ packed[1 + <size_t>i]) >> row_bits != 0)
        entries[i] = make_entry(key, place if are_all else rows[place])


cdef int sort_coarsely(
    Workspace* space, Entry* entries, intp n, const double* values, double low, double high,
    intp rank, bint are_all,
) except -1 nogil:
    """Give each entry the key of its place, less one if it is too close to tell from the entry before."""
    cdef bint is_short = n <= 1 << SHORT_BITS, is_apart
    cdef int row_bits = 1, shift = 0
    cdef intp row
    while is_short and n > 1 << row_bits:
        row_bits += 1
    cdef double scale = ((1LL << 32 - row_bits) - 1) / (high - low)
    if 0 < scale < INFINITY and is_short:
        if are_all:  # constants, for the compiler to fold
            sort_short(entries, n, values, low, scale, row_bits, rank, True)
        else:
            sort_short(entries, n, values, low, scale, row_bits, rank, False)
        return check_interrupts(space, 4 * n)

    if 0 < scale < INFINITY:
        for i in range(n):
            row = row_at(entries, i, are_all)
            entries[i] = make_entry(<int64_t>((values[row] - low) * scale), row)
    else:  # a range too wide or too narrow to divide by
        while (ordinal(high) - ordinal(low)) >> shift >> 32:
            shift += 1
        for i in range(n):
            row = row_at(entries, i, are_all)
            entries[i] = make_entry((ordinal(values[row]) - ordinal(low)) >> shift, row)
    check_interrupts(space, n)
    sort_64(entries, n, NULL)
    for i in range(n - 1, 0, -1):
        is_apart = key_of(entries[i]) != key_of(entries[i - 1])
        entries[i] = make_entry(2 * (rank + i) + is_apart, row_of(entries[i]))
    entries[0] = make_entry(2 * rank + 1, row_of(entries[0]))
    return check_interrupts(space, 4 * n)


cdef bint sort_few(Entry* entries, intp n, const double* values, intp rank) noexcept nogil:
    cdef intp first = 0
    cdef bint has_ties = False
    for i in range(1, n):
        entry, j = entries[i], i
        while j and values[row_of(entries[j - 1])] > values[row_of(entry)]:
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = entry
    for i in range(n):
        if values[row_of(entries[i])] != values[row_of(entries[first])]:
            first = i
        has_ties |= first != i
        entries[i] = make_entry(2 * (rank + first) + 1, row_of(entries[i]))
    return has_ties


cdef bint sort_runs(
    Workspace* space, Entry* entries, intp n, const double* values, intp rank
) except -1 nogil:
    """Finish what `sort_coarsely` began.

    Each run's range is narrower by 2^19 or more, so the calls nest about 110 deep at most.
    """
    cdef intp end = 1
    cdef bint has_ties = False
    while True:
        while end + 3 <= n and key_of(entries[end] & entries[end + 1] & entries[end + 2]) & 1:
            end += 3
        while end < n and key_of(entries[end]) & 1:
            end += 1
        if end >= n:
            return has_ties
        first = end - 1
        while end < n and not key_of(entries[end]) & 1:
            end += 1
        has_ties |= sort_entries(space, entries + first, end - first, values, rank + first)
        check_interrupts(space, end - first)


cdef bint sort_entries(
    Workspace* space, Entry* entries, intp n, const double* values, intp rank
) except -1 nogil:
    """Sort stably by `values[row]`, none of them NaN, and tell whether any two are equal.

    Each key becomes twice the number of lower values, counted from `rank`, plus one. The even keys are
    left free for the zeros that a sparse column does not list.
    """
    if n <= INSERTION_SORT_LIMIT:
        return sort_few(entries, n, values, rank)
    cdef double low = INFINITY, high = -INFINITY
    for i in range(n):
        low, high = min(low, values[row_of(entries[i])]), max(high, values[row_of(entries[i])])
    if low == high:
        for i in range(n):
            entries[i] = make_entry(2 * rank + 1, row_of(entries[i]))
        return True
    sort_coarsely(space, entries, n, values, low, high, rank, False)
    return sort_runs(space, entries, n, values, rank)


cdef bint sort_values(Workspace* space, Entry* entries, intp n, const double* values) except -1 nogil:
    """List the positions of `n` values in order, missing values last, and tell whether any two are equal."""
    cdef int64_t least = INT64_MAX, most = INT64_MIN
    cdef intp n_known = 0
    for i in range(n):  # by bits, for the compiler to make vectors. A NaN lies beyond one of the infinities
        key = signed_ordinal(raw_bits(values[i]))
        least, most = min(least, key), max(most, key)
    cdef double low = from_bits(signed_ordinal(least)), high = from_bits(signed_ordinal(most))
    if low < high and n > INSERTION_SORT_LIMIT:
        sort_coarsely(space, entries, n, values, low, high, 0, True)
        return sort_runs(space, entries, n, values, 0)

    for i in range(n):
        entries[n_known] = i
        n_known += not isnan(values[i])
    end = n_known
    for i in range(n if n_known < n else 0):
        if isnan(values[i]):
            entries[end] = make_entry(MISSING_KEY, i)
            end += 1
    return sort_entries(space, entries, n_known, values, 0) or n_known < n


cdef bint sort_levels(
    Workspace* space, Entry* entries, intp n, const double* codes, intp n_levels
) except -1 nogil:
    """The same for a category, whose keys are its levels' codes."""
    cdef intp total = 0
    if n_levels > 16 * n:
        sort_values(space, entries, n, codes)
        for i in range(n):
            if key_of(entries[i]) != MISSING_KEY:
                entries[i] = make_entry(<intp>codes[row_of(entries[i])], row_of(entries[i]))
        return True
    next_place = <int32_t*>zeroed(&space.scratch.level_places, (n_levels + 1) * sizeof(int32_t))
    for i in range(n):
        next_place[n_levels if isnan(codes[i]) else <intp>codes[i]] += 1
    for level in range(n_levels + 1):
        next_place[level], total = <int32_t>total, total + next_place[level]
    for i in range(n):
        level = n_levels if isnan(codes[i]) else <intp>codes[i]
        entries[next_place[level]] = make_entry(MISSING_KEY if level == n_levels else level, i)
        next_place[level] += 1
    return True
