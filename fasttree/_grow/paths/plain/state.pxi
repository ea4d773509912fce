# What the plain path keeps in a workspace.

cdef struct PlainScratch:
    Buffer sums
