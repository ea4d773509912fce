# What the random path keeps in a workspace.

cdef struct RandomScratch:
    Buffer rows, keys, cuts, sums, cells, cell_sums
