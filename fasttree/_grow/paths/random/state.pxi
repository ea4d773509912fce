# What the random path keeps in a workspace.

cdef struct RandomScratch:
    Buffer keys, patterns, sides
