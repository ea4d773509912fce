# What the small path keeps in a workspace.

cdef struct SmallScratch:
    Buffer set_tables, set_totals, targets, numbers, cut_sets, rank_sets, columns
    Buffer lefts, tags, sums, block, subtree, choices
