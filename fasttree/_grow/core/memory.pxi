# Allocation. Every failure raises MemoryError, and every block has one owner that frees it.

cdef extern from *:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define prefer_huge_pages(start, size) ((void)madvise(start, size, MADV_HUGEPAGE))
    #else
    #define prefer_huge_pages(start, size) ((void)0)
    #endif
    """
    void prefer_huge_pages(void* start, size_t size) noexcept nogil


cdef struct Buffer:  # scratch space that grows on demand
    char* data
    size_t capacity, used


cdef struct Arena:  # blocks that never move, and are freed together
    void* block  # its first word points to the block before
    size_t capacity, used


cdef enum:
    FIRST_BLOCK = 4096
    LARGEST_BLOCK = 1 << 24
    LARGEST_PAGE = 1 << 16  # of the ordinary ones
    HUGE_PAGE = 1 << 21
    CACHE_LINE = 64


# Once glibc has freed a block this large, it stops handing smaller ones back to the system. Or else each
# large node would fault in its pages anew, which can double the time of a fit.
np.empty(LARGEST_BLOCK, np.uint8)


cdef int out_of_memory() except -1 with gil:
    raise MemoryError("There is not enough memory to grow this tree.")


cdef inline void* claim(void* block, size_t size) except NULL nogil:
    """Check a new block. Small pages would make the first touch of a large one a tenth of a fit."""
    cdef size_t first_page = <size_t>block & ~<size_t>(LARGEST_PAGE - 1)
    if block == NULL:
        out_of_memory()
    if size >= HUGE_PAGE:  # outwards, so that neighbouring blocks can share a huge page
        prefer_huge_pages(<void*>first_page, <size_t>block + size - first_page)
    return block


cdef inline void* allocate(size_t size) except NULL nogil:
    return claim(malloc(size + 1), size)


cdef inline void* aligned(void* block) noexcept nogil:
    """The next cache line in a block that has one to spare, so that no bin lies across two."""
    return <void*>((<size_t>block | (CACHE_LINE - 1)) + 1)


cdef int enlarge(Buffer* buffer, size_t size) except -1 nogil:
    size = max(size + 64, buffer.capacity + buffer.capacity // 2)
    buffer.data = <char*>claim(realloc(buffer.data, size), size)
    buffer.capacity = size


cdef inline void* reserve(Buffer* buffer, size_t size) except NULL nogil:
    """Make room for `size` bytes, keeping the contents."""
    if size >= buffer.capacity:
        enlarge(buffer, size)
    return buffer.data


cdef inline void* append(Buffer* buffer, size_t size) except NULL nogil:
    """Room for `size` more bytes. Earlier pointers into the buffer may go stale."""
    reserve(buffer, buffer.used + size)
    buffer.used += size
    return buffer.data + buffer.used - size


cdef inline void* zeroed(Buffer* buffer, size_t size) except NULL nogil:
    return memset(reserve(buffer, size), 0, size)


cdef inline void* lasting(Buffer* buffer, size_t size) except NULL nogil:
    """A block of one size, which is zeroed on first use and keeps its contents from then on."""
    return aligned(buffer.data if buffer.capacity else zeroed(buffer, size + CACHE_LINE))


cdef inline void* carve(Arena* arena, size_t size) except NULL nogil:
    """`size` bytes, a multiple of 8, that last as long as the arena."""
    if arena.used + size >= arena.capacity:
        capacity = max(size + 16, min(2 * arena.capacity + FIRST_BLOCK, <size_t>LARGEST_BLOCK))
        block = <void**>allocate(capacity)
        block[0] = arena.block
        arena[0] = Arena(block, capacity, 8)
    arena.used += size
    return <char*>arena.block + arena.used - size


cdef void empty_arena(Arena* arena) noexcept nogil:
    """Keep only the last block, which is the largest."""
    cdef Arena earlier = arena[0]
    if arena.block != NULL:
        earlier.block, (<void**>arena.block)[0], arena.used = (<void**>arena.block)[0], NULL, 8
        free_arena(&earlier)


cdef void free_arena(Arena* arena) noexcept nogil:
    while arena.block != NULL:
        earlier = (<void**>arena.block)[0]
        free(arena.block)
        arena.block = earlier
