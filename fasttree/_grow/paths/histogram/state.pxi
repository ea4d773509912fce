# What the histogram path keeps in a node, and in a workspace.

cdef struct Parting:  # how one bin is narrowed
    double low, scale
    double last  # the number of its parts, less one
    int32_t first_part


cdef struct Histogram:
    bint is_wanted  # once a node goes without, all below it do
    double* bins  # (bins, width), or NULL; only those of the node's `columns` mean anything
    void* block
    double weight, cost  # of the node that summed it: the scale of its rounding errors
    Parting* partings  # one for each bin, or NULL
    double* parts  # (parts, width), in the same block
    intp n_parts  # that it has room for


cdef struct HistogramScratch:
    Buffer counters, tile, codings, node_places, node_bins, terms
