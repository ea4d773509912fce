# What the histogram path keeps in a node.

cdef struct Histogram:
    bint is_wanted  # once a node goes without, all below it do
    double* bins  # (bins, width), or NULL; only those of the node's `columns` mean anything
    void* block
    double weight, cost  # of the node that summed it: the scale of its rounding errors
    Refinements* narrowed  # with its arrays, in one block; or NULL
