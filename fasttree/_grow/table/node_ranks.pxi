# Numbering the values that one node holds of a ranked column, without a sort.

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define count_bits(word) ((int)__popcnt64(word))
    #define lowest_bit(word) ((int)_tzcnt_u64(word))
    #else
    #define lowest_bit(word) __builtin_ctzll(word)
    #define count_bits(word) __builtin_popcountll(word)
    #endif
    """
    int count_bits(uint64_t word) noexcept nogil
    int lowest_bit(uint64_t word) noexcept nogil


cdef struct NodeRanks:
    intp n  # 1 if the column is constant in the node. Some may have no row
    intp first_code
    const uint16_t* codes  # of each rank, or NULL where they run on from the first


cdef struct Bins:  # of the known values. Some may be empty
    const double* stats
    intp n
    NodeRanks ranks
    const double* value  # of each code


cdef inline intp code_of_rank(const NodeRanks* ranks, intp rank) noexcept nogil:
    return ranks.codes[rank] if ranks.codes != NULL else ranks.first_code + rank


cdef inline int rank_in_node(
    Workspace* space, const Node* node, intp column, uint16_t* places, uint16_t* codes, NodeRanks* ranks
) except -1 nogil:
    """Put each row's rank in `places`. Like it, `codes` has room for every row."""
    cdef intp n = node.rows.n
    cdef uint16_t low = MAX_CODES - 1, high = 0
    gather_codes(&node.plan.table, column, node.rows.ids, n, places)
    for row in range(n):
        low, high = min(low, places[row]), max(high, places[row])
    ranks[0] = NodeRanks(high - low + 1, low, NULL)
    if ranks.n > n:
        return close_ranks(&space.scratch.code_marks, places, n, codes, ranks)
    for row in range(n if low else 0):
        places[row] -= low


cdef int close_ranks(Buffer* room, uint16_t* places, intp n, uint16_t* codes, NodeRanks* out) except -1 nogil:
    """Mark the codes in a bitmap. A code's rank is then the number of marks up to its own, less one."""
    cdef size_t low = out.first_code, n_words = (out.n + 63) >> 6, n_ranks = 0, word
    cdef uint64_t* marks = <uint64_t*>zeroed(room, 2 * n_words * sizeof(uint64_t))
    marks_below, in_turn, waiting = marks + n_words, marks, marks + n_words
    for row in range(n):  # two bitmaps take turns, so that fewer marks wait for the one before
        place = places[row] - low
        in_turn[place >> 6] |= 1ULL << (place & 63)
        in_turn, waiting = waiting, in_turn
    for word in range(n_words):
        marks[word], marks_below[word] = marks[word] | marks_below[word], n_ranks - 1
        n_ranks += count_bits(marks[word])
    for row in range(n):
        place = places[row] - low
        word = marks_below[place >> 6] + count_bits(marks[place >> 6] << (~place & 63))
        codes[word], places[row] = places[row], <uint16_t>word
    out.n, out.codes = n_ranks, codes


cdef inline intp close_up(int32_t* columns, intp n) noexcept nogil:
    """Drop those that are -1, and return how many remain."""
    cdef intp n_kept = 0
    for i in range(n):
        columns[n_kept] = columns[i]
        n_kept += columns[i] >= 0
    return n_kept
