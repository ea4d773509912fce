# What the random path keeps in a workspace.

cdef struct RandomScratch:
    Buffer keys, cells, terms, sums, sides
