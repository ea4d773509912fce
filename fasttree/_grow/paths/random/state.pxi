# What the random path keeps in a workspace.

cdef struct RandomScratch:
    Buffer labels, rows, keys, cuts, sums, gains
