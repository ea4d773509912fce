# What the sorted path keeps in a workspace.

cdef struct SortedScratch:
    Buffer shortlist, redrawn, prefilter
