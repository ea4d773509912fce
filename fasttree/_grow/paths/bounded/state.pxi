# What the bounded path keeps in a node while it is searched.

cdef struct Parting:  # how one bin is narrowed
    double low, scale, last_part
    int32_t first_part


cdef struct Refinement:  # a column that has open bins
    intp column, n_rows  # the rows of the wanted ones
    int32_t* end  # of those rows, as they are collected
    uint8_t is_wanted[MAX_BINS]  # whether a bin is open and mixed
    Parting partings[MAX_BINS]


cdef struct Refinements:
    Refinement* all
    intp n, n_values, n_parts
    double* parts  # (parts, width)
    double sign  # with which rows are added to those
