# What the counts path keeps in a workspace.

cdef struct CountsScratch:
    Buffer totals
