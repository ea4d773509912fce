# What the packed path keeps in a node.

cdef struct Packing:  # how the statistics of some rows lie in words; `targets/packing.pxi` explains
    intp n_words
    int class_bits  # of each class's field, or 0 if the first word is a weight and a sum
    int shift  # the bits of the first field
    bint is_exact
    double unit, quantum  # of a weight, and of a sum
    double lightest, widest  # of the rows' weights, and of their targets' distances from the centre
    double least_sum  # in quanta, of a side that has a positive target; negative if that is too fine to tell
    double size  # about the sum of those distances
    Word* total
    double* centre  # of each output
    const Word* values  # (words, rows); NULL until the rows are packed
    const Word* own_values  # where each row adds to only one of several words: what it adds, and to which
    const Word* own_words
