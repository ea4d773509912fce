cdef extern from *:
    """
    #ifdef __GNUC__
    /* Without the asm, gcc drops calls of a function that does nothing but prefetch. */
    #define prefetch(address) ({ __builtin_prefetch(address); __asm__ volatile(""); })
    #else
    #define prefetch(address) ((void)0)
    #endif
    """
    void prefetch(const void* address) noexcept nogil


cdef inline void prefetch_all(const void* first, Py_ssize_t n_bytes) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((n_bytes + 63) // 64):
        prefetch(<const char*>first + 64 * line)
    prefetch(<const char*>first + n_bytes - 1)
