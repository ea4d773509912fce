# What the bounded path keeps in a workspace.

cdef struct BoundedScratch:
    Buffer runs, refinements, own_parts, upper_bounds, open_rows, open_values, open_order
