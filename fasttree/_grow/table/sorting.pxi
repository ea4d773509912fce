# Sorting values exactly, on NumPy's vectorised integer sorts.
#
# Values are spread over coarse integer keys, which are packed with their row numbers and sorted. Each run
# that shares a coarse key is then sorted by the bits of its values.

ctypedef int (*IntegerSort)(void*, cnp.npy_intp, void*) noexcept nogil

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArray_ArrFuncs:
        void* sort[1]
    PyArray_ArrFuncs* PyDataType_GetArrFuncs(cnp.dtype)

cdef IntegerSort sort_32 = <IntegerSort>PyDataType_GetArrFuncs(np.dtype(np.uint32)).sort[0]
cdef IntegerSort sort_64 = <IntegerSort>PyDataType_GetArrFuncs(np.dtype(np.uint64)).sort[0]

cdef enum:
    SHORT_BITS = 13  # up to 2^13 values pack into 32 bits, which sort twice as fast


cdef inline uint64_t raw_bits(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef inline uint64_t bits_of(double value) noexcept nogil:
    return raw_bits(value + 0.0)  # -0.0 is 0.0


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


cdef inline int64_t signed_ordinal(int64_t bits) noexcept nogil:
    """From a value's bits to an integer in the order of the value, and back."""
    return bits ^ <int64_t>(<uint64_t>(bits >> 63) >> 1)


cdef inline uint64_t ordinal(double value) noexcept nogil:
    """An integer in the order of the value."""
    return signed_ordinal(bits_of(value)) ^ 1ULL << 63


cdef inline intp count_below(const Entry* entries, intp n, uint32_t key) noexcept nogil:
    cdef intp low = 0
    while low < n:
        middle = (low + n) // 2
        if key_of(entries[middle]) < key:
            low = middle + 1
        else:
            n = middle
    return low


cdef void sort_by_keys(Entry* entries, intp n, intp rank) noexcept nogil:
    """Each key then becomes twice its place, counted from `rank`, plus one if it starts a run."""
    sort_64(entries, n, NULL)
    for i in range(n - 1, 0, -1):
        entries[i] = make_entry(2 * (rank + i) + can_cut(entries, i - 1), row_of(entries[i]))
    entries[0] = make_entry(2 * rank + 1, row_of(entries[0]))


cdef bint sort_run(Workspace* space, Entry* entries, intp n, const double* values, intp rank) except -1 nogil:
    """Sort by the top 32 bits in which the values differ, and then by any others."""
    cdef uint64_t low = ~0ULL, high = 0
    cdef int shift = 0
    for entry in entries[:n]:
        key = ordinal(values[row_of(entry)])
        low, high = min(low, key), max(high, key)
    if low == high:
        for i in range(n):
            entries[i] = make_entry(2 * rank + 1, row_of(entries[i]))
        return True
    while (high - low) >> shift >> 32:
        shift += 1
    for i in range(n):
        entries[i] = make_entry((ordinal(values[row_of(entries[i])]) - low) >> shift, row_of(entries[i]))
    sort_by_keys(entries, n, rank)
    return sort_runs(space, entries, n, values, rank)


cdef bint sort_runs(Workspace* space, Entry* entries, intp n, const double* values, intp at) except -1 nogil:
    """Finish the sort of entries with the keys that `sort_by_keys` leaves. Tell whether any values tie."""
    cdef intp end = 1
    cdef bint has_ties = False
    check_interrupts(space, 4 * n)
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
        has_ties |= sort_run(space, entries + first, end - first, values, at + first)


cdef inline uint32_t coarse_key(double value, double low, double scale, double missing_key) noexcept nogil:
    cdef double offset = (value - low) * scale
    return <int32_t>(offset if offset < missing_key else missing_key)


cdef void sort_coarsely(Entry* entries, intp n, const double* values, double low, double high) noexcept nogil:
    """Leave the entries as `sort_by_keys` does."""
    cdef uint32_t packed[1 + (1 << SHORT_BITS)]
    cdef uint32_t key
    cdef int row_bits = 1
    while 1 << row_bits < n <= 1 << SHORT_BITS:
        row_bits += 1
    cdef double missing_key = 0xFFFFFFFFU >> row_bits, scale = (missing_key - 1) / (high - low)
    cdef bint can_scale = 0 < scale < INFINITY  # or else the known values make one run
    if n > 1 << SHORT_BITS or not can_scale:
        for i in range(n):
            key = coarse_key(values[i], low, scale, missing_key) if can_scale else isnan(values[i]) != 0
            entries[i] = make_entry(key, i)
        sort_by_keys(entries, n, 0)
        return
    for i in range(n):
        packed[1 + i] = coarse_key(values[i], low, scale, missing_key) << row_bits | <uint32_t>i
    sort_32(packed + 1, n, NULL)
    packed[0] = ~packed[1]
    for i in range(n):
        before, own = packed[i], packed[1 + i]
        key = 2 * <uint32_t>i + ((before ^ own) >> row_bits != 0)
        entries[i] = make_entry(key, own & (1U << row_bits) - 1)


cdef bint sort_values(Workspace* space, Entry* entries, intp n, const double* values) except -1 nogil:
    """List the positions of `n` values in stable order, missing last. Tell whether any tie or are missing.

    Each key is twice the number of lower values, plus one. The even keys are left free for the zeros that a
    sparse column does not list.
    """
    cdef int64_t least = INT64_MAX, most = INT64_MIN, is_known, key
    cdef intp n_known = 0
    for i in range(n):  # by bits and masks, for the compiler to make vectors
        is_known = -<int64_t>(values[i] == values[i])
        key = signed_ordinal(raw_bits(values[i])) & is_known
        least, most = min(least, key | INT64_MAX & ~is_known), max(most, key | INT64_MIN & ~is_known)
        n_known -= is_known
    if n_known == n and least >= most:
        for i in range(n):
            entries[i] = make_entry(1, i)
        return n > 1
    sort_coarsely(entries, n, values, from_bits(signed_ordinal(least)), from_bits(signed_ordinal(most)))
    for i in range(n_known, n):
        entries[i] = make_entry(MISSING_KEY, row_of(entries[i]))
    return sort_runs(space, entries, n_known, values, 0) or n_known < n
