# The tree while it grows: linked records, which any thread can extend.

cdef enum Shape:  # as in nodes.py
    CUT, SUBSET, MULTIWAY


cdef enum:
    MISSING = -1  # in place of a branch
    MAX_SURROGATES = 5


cdef struct Level:
    int32_t code, branch


cdef struct Count:
    double weight
    int64_t label


cdef struct Test:
    double threshold, below, above, agreement
    Level* levels
    int32_t n_levels, column
    int8_t shape, flipped


cdef union Note:  # no tree needs both
    double errors  # C4.5's estimate for the subtree
    double unconstrained  # the prediction, before monotonic constraints moved it


cdef struct Record:
    double weight, rows, impurity
    Note note
    void* summary  # a Count for each class present, or a value for each output
    Test* tests
    Record* children
    int32_t n_counts, n_children
    int8_t n_tests, missing_branch, saw_missing


cdef enum:  # what an array of a finished tree has an entry for
    PER_RECORD, PER_COUNT, PER_TEST, PER_LEVEL, N_ITEMS


cdef struct RecordArena:  # all that one thread has made
    Arena blocks
    intp made[N_ITEMS]  # of each item; no tree holds more


cdef inline Record* new_records(RecordArena* arena, intp n) except NULL nogil:
    arena.made[PER_RECORD] += n
    cdef Record* records = <Record*>carve(&arena.blocks, n * sizeof(Record))
    for i in range(n):  # one at a time, since GCC clears a longer block with a slow instruction
        memset(&records[i], 0, sizeof(Record))
    return records


cdef inline Count* new_counts(RecordArena* arena, intp n) except NULL nogil:
    arena.made[PER_COUNT] += n
    return <Count*>carve(&arena.blocks, n * sizeof(Count))


cdef inline double* new_values(RecordArena* arena, intp n) except NULL nogil:
    return <double*>carve(&arena.blocks, n * sizeof(double))


cdef inline Test* new_tests(RecordArena* arena, intp n) except NULL nogil:
    arena.made[PER_TEST] += n
    return <Test*>carve(&arena.blocks, n * sizeof(Test))


cdef inline Level* new_levels(RecordArena* arena, intp n) except NULL nogil:
    arena.made[PER_LEVEL] += n
    return <Level*>carve(&arena.blocks, n * sizeof(Level))


cdef inline void make_leaf(Record* record) noexcept nogil:
    record.n_children = record.n_tests = record.missing_branch = record.saw_missing = 0


cdef inline double misclassified(const Record* record) noexcept nogil:
    cdef double heaviest = 0
    for count in (<Count*>record.summary)[:record.n_counts]:
        heaviest = max(heaviest, count.weight)
    return max(record.weight - heaviest, 0.0)


cdef intp list_forks(Record* root, Buffer* forks) except -1 nogil:
    """List the records that have children, each after its parent, and return their number."""
    cdef intp n = root.n_children > 0, done = 0, branch
    cdef Record** listed = <Record**>reserve(forks, sizeof(Record*))
    listed[0] = root
    while done < n:
        fork, done = listed[done], done + 1
        listed = <Record**>reserve(forks, (n + fork.n_children) * sizeof(Record*))
        for branch in range(fork.n_children):
            listed[n] = &fork.children[branch]
            n += fork.children[branch].n_children > 0
    return n
