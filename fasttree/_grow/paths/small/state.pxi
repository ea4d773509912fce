# What the small path keeps in a workspace.

cdef struct SmallScratch:
    Buffer subtree, targets, of_class, set_totals, cut_sets, columns, lefts, tags, sums, strips, choices
