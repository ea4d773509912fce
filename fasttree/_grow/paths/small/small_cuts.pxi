# The best of a small node's listed cuts. Exact sums settle it, and so does a clear lead. Rivals are scored.

cdef inline SmallCut listed_cut(const Subtree* tree, intp i, double gain) noexcept nogil:
    return SmallCut(gain, 0, tree.lefts[i], column_of_tag(tree, tree.tags[i]), <uint32_t>tree.tags[i])


cdef inline SmallCut first_to_bar(Subtree* tree, CutList cuts, double* gains, double bar) noexcept nogil:
    cdef const int64_t* tags = tree.tags + cuts.first
    cdef int64_t best = INT64_MAX
    bar = max(bar, 0.0)
    for i in range((cuts.end - cuts.first + 3) & -4):
        best = min(best, tags[i] & PRIORITY_BITS | i | <int64_t>(-<uint64_t>(gains[i] < bar) >> 1))
    return listed_cut(tree, cuts.first + <uint32_t>best, gains[<uint32_t>best])


cdef bint has_rival(Subtree* tree, CutList cuts, double* gains, double bar, RowSet left) noexcept nogil:
    """Whether a cut that parts the rows in another way reaches the bar."""
    lefts, right = tree.lefts + cuts.first, tree.rows ^ left
    cdef uint64_t found = 0
    for i in range((cuts.end - cuts.first + 3) & -4):
        found |= -<uint64_t>(gains[i] >= bar) & -<uint64_t>(lefts[i] != left) & (lefts[i] ^ right)
    return found != 0


cdef double score_set(Subtree* tree, Scan* scan, RowSet left, int trend) except? -1 nogil:
    """The lighter side is summed, as the other is a difference."""
    cdef const Node* node = scan.node
    cdef Entry entries[SET_ROWS + 1]
    cdef intp n
    for _ in range(2):
        n = 0
        for row in range(node.rows.n):
            entries[n], n = row, n + (tree.bits[row] & left != 0)
        clear(scan.left, node.width)
        tally(node, scan.left, entries, n, scan.lost)
        scan.trend = trend
        if node.rows.weights == NULL or scan.left[WEIGHT] < 0.9 * node.stats[WEIGHT]:
            break
        left, trend = ~left, -trend
    cdef double gain = score(scan)
    return max(gain, 0.0) if gain > REFUSED else -1


cdef inline bint is_mirrored(const Subtree* tree, intp i) except -1 nogil:
    """Whether an ancestor's cut leaves only missing values on the left. They may go alone only right."""
    cdef intp column = column_of_tag(tree, tree.tags[i])
    return not tree.scan.plan.random_cuts and not tree.lefts[i] & ~cut_sets_of(tree, column).missing


cdef int score_best(Subtree* tree, CutList cuts, double* gains, double error, SmallCut* cut) except -1 nogil:
    """Score the cuts from the highest estimates down, until no other can win."""
    cdef intp n = (cuts.end - cuts.first + 3) & -4
    lefts, scores, peak, top = tree.lefts + cuts.first, gains + n, peak_of(gains, n), -1.0
    cdef RowSet top_left = 0
    cdef Scan scan
    need_rows(tree)
    start_scan(tree.scan.space, tree.scan.node, SEARCH, &scan)
    start_binned_column(&scan, 0, NULL)
    for i in range(n):
        scores[i] = -1
    while peak >= 0 and (top < 0 or peak + error + 2 * scan.tolerance >= top):
        bar = max(peak - 2 * (error + scan.tolerance), 0.0)
        for i in range(n):
            if gains[i] < bar:
                continue
            trend, gains[i] = trend_of(scan.plan, column_of_tag(tree, tree.tags[cuts.first + i])), -1
            if not trend and (lefts[i] == top_left or lefts[i] == tree.rows ^ top_left):
                scores[i] = top
            elif not (trend and is_mirrored(tree, cuts.first + i)):
                scores[i] = score_set(tree, &scan, lefts[i], trend)
            if scores[i] > top:
                top, top_left = scores[i], lefts[i]
        peak = peak_of(gains, n)
    cut[0] = first_to_bar(tree, cuts, scores, top - scan.tolerance) if top >= 0 else SmallCut(-1, 0, 0, 0, 0)


cdef inline bint has_one_choice(const Subtree* tree, CutList cuts, SmallCut* best) noexcept nogil:
    """Whether all the cuts part the rows in one way. The first then wins, whatever it gains."""
    cdef intp first = cuts.first
    for i in range(cuts.first + 1, cuts.end):
        if tree.lefts[i] != tree.lefts[first] and tree.lefts[i] != tree.rows ^ tree.lefts[first]:
            return False
        first = i if tree.tags[i] < tree.tags[first] else first
    best[0] = listed_cut(tree, first, 0)
    return True


cdef inline int find_small_cut(Subtree* tree, CutList cuts, SmallCut* best) except -1 nogil:
    scan, node, lefts = &tree.scan, tree.scan.node, tree.lefts + cuts.first
    cdef intp n = cuts.end - cuts.first, room = (n + 3) & -4, n_words = scan.packing.n_words, first = 0
    cdef Word* sums = <Word*>reserve(&scan.scratch.set_sums, (n_words + 3) * room * sizeof(Word))
    cdef double* gains = <double*>(sums + n_words * room)
    lefts[n] = lefts[n + 1] = lefts[n + 2] = 0
    sum_sets(tree, lefts, room, sums)
    check_interrupts(scan.space, room * n_words)
    cdef Gauge gauge = make_gauge(scan, node.stats)
    cdef double peak = estimate_packed(&gauge, Lefts(sums, n, room), gains)
    if node.plan.monotonic != NULL:
        for i in range(1, n + 1):
            if i == n or (tree.tags[cuts.first + i] ^ tree.tags[cuts.first + first]) >> 32:  # a column ends
                trend = trend_of(node.plan, column_of_tag(tree, tree.tags[cuts.first + first]))
                apply_trend(&gauge, trend, sums + first, i - first, gains + first)
                first = i
        peak = peak_of(gains, room)
    if peak < 0:
        return 0
    cdef double error = packing_error(node, &scan.packing, peak), bar = peak - scan.tolerance - 2 * error
    best[0] = first_to_bar(tree, cuts, gains, bar)
    best.error = 3 * error
    if trend_of(node.plan, best.column) or not allows_all_estimated(scan) or error and (
        fabs(best.gain - least_gain(scan)) <= best.error
        or has_rival(tree, cuts, gains, max(bar - scan.tolerance, 0.0), best.left)
    ):
        score_best(tree, cuts, gains, error, best)
