# Partitioning a node's rows among its children.

cdef enum:
    FEW_BRANCHES = 4  # with more, sorting each child afresh is cheaper than filtering the lists for each


cdef struct Span:  # one branch's rows, among rows grouped by branch with the missing values last
    intp start, n_rows
    double weight


cdef inline void place_rows(
    const int32_t* branches, intp n_rows, intp n_branches, Span* spans, int32_t* places
) noexcept nogil:
    """Each row's place once they are grouped. `spans[MISSING]`, before the others, is for missing values."""
    cdef intp start = 0
    for branch in range(MISSING, n_branches):
        spans[branch] = Span(0, 0, 0)
    for row in range(n_rows):
        span = &spans[branches[row]]
        places[row], span.n_rows = <int32_t>span.n_rows, span.n_rows + 1
    for branch in range(n_branches):
        spans[branch].start, start = start, start + spans[branch].n_rows
    spans[MISSING].start = start
    for row in range(n_rows):
        places[row] += <int32_t>spans[branches[row]].start


cdef inline int group_rows(
    Workspace* space, const int32_t* branches, intp n_rows, intp n_branches, Span* spans, int32_t* members
) except -1 nogil:
    """A stable counting sort."""
    cdef int32_t* places = <int32_t*>reserve(&space.scratch.places, n_rows * sizeof(int32_t))
    place_rows(branches, n_rows, n_branches, spans, places)
    for row in range(n_rows):
        members[places[row]] = <int32_t>row


cdef inline uint64_t branch_seed(uint64_t seed, intp branch) noexcept nogil:
    return scramble(seed, branch + 1)


cdef inline void enter_branch(Node* child, const Node* parent, intp branch) noexcept nogil:
    child.record, child.depth = &parent.record.children[branch], parent.depth + 1
    child.seed = branch_seed(parent.seed, branch)
    child.lowest, child.highest = parent.lowest, parent.highest


cdef inline Node* new_child(const Node* parent, intp branch, intp n_rows, bint divides) except NULL nogil:
    """A child with all but its rows."""
    plan, divided = parent.plan, <bint>(divides or parent.rows.shares != NULL)
    cdef intp n_columns = plan.max_features if draws_columns(plan) else parent.n_columns * (n_rows > 1)
    child = new_node(plan, n_rows, n_columns, parent.width, divided or parent.rows.weights != NULL, divided)
    enter_branch(child, parent, branch)
    child.histogram.is_wanted, child.constant_columns = parent.histogram.is_wanted, parent.constant_columns
    copy_few(child.centre, parent.centre, plan.n_outputs)
    memcpy(child.classes, parent.classes, parent.width * sizeof(int32_t))
    if n_columns and not draws_columns(plan):
        memcpy(child.columns, parent.columns, n_columns * sizeof(int32_t))
    return child


cdef inline void close_node(Workspace* space, Node** slot) noexcept nogil:
    space.finished_rows += slot[0].record.rows
    free_node(slot[0])
    slot[0] = NULL


cdef inline void copy_rows(
    const Node* parent, Node* child, intp first, const int32_t* members, intp n, double share
) noexcept nogil:
    cdef intp n_outputs = parent.plan.n_outputs
    cdef Rows rows = parent.rows, copies = child.rows
    for i in range(n):
        copies.ids[first + i] = rows.ids[members[i]]
        copy_few(copies.targets + (first + i) * n_outputs, rows.targets + members[i] * n_outputs, n_outputs)
    for i in range(n if copies.weights != NULL else 0):
        copies.weights[first + i] = max(weight_of(parent, members[i]) * share, DBL_MIN)
    for i in range(n if copies.shares != NULL else 0):
        copies.shares[first + i] = (rows.shares[members[i]] if rows.shares != NULL else 1) * share


# Two children that share no row: the usual case. The parent becomes the larger, in its own memory.

cdef inline int move_rows(Workspace* space, Node* node, Node* other, const int32_t* branches) except -1 nogil:
    """Copy out the other child's rows, and close up the rest."""
    cdef Rows rows = node.rows, others = other.rows
    cdef int32_t kept = node.record > other.record
    cdef intp n = 0
    if node.plan.n_outputs == 1 and rows.shares == NULL:
        for row in range(rows.n):  # each goes to both, and one side advances
            others.ids[n] = rows.ids[row - n] = rows.ids[row]
            others.targets[n] = rows.targets[row - n] = rows.targets[row]
            if rows.weights != NULL:
                others.weights[n] = rows.weights[row - n] = rows.weights[row]
            n += <uint32_t>(branches[row] ^ kept)
        return 0
    cdef int32_t* members = <int32_t*>reserve(&space.scratch.members, (rows.n + 1) * sizeof(int32_t))
    for is_kept in range(2):
        n = 0
        for row in range(rows.n):
            members[n], n = <int32_t>row, n + (branches[row] ^ kept ^ is_kept)
        copy_rows(node, node if is_kept else other, 0, members, n, 1)


cdef inline void split_stats(Node* node, Node* other, int32_t kept) noexcept nogil:
    """Whole weights of classes add up exactly, so those that were scored need no second tally."""
    cdef const double* left = node.split.left
    cdef double sides[2]
    for slot in range(WEIGHT, node.width):
        sides[0], sides[1] = left[slot], node.stats[slot] - left[slot]
        node.stats[slot], other.stats[slot] = sides[kept], sides[1 - kept]
    node.stats[ROWS], other.stats[ROWS] = node.rows.n, other.rows.n


cdef inline void narrow_bounds(Node* child, intp branch, int trend, double middle) noexcept nogil:
    """Under a constraint, nothing below either child may cross the middle of their values."""
    if trend and (trend > 0) == branch:
        child.lowest = middle
    elif trend:
        child.highest = middle


cdef inline int keep_trend(RecordArena* arena, Node* left, Node* right, int trend) except -1 nogil:
    cdef double middle = predicted(left) / 2 + predicted(right) / 2
    narrow_bounds(left, 0, trend, middle)
    narrow_bounds(right, 1, trend, middle)
    clip_prediction(arena, left)  # the rows that surrogates placed may have reversed the two
    return clip_prediction(arena, right)


cdef inline int pass_histogram_on(Workspace* space, Node* larger, Node* smaller) except -1 nogil:
    if smaller.rows.n == 1:  # a lone row has no columns of its own
        smaller.columns, smaller.n_columns = larger.columns, larger.n_columns
    split_histogram(space, larger, smaller)
    if larger.histogram.narrowed != NULL:
        count_into_parts(space, smaller[0], larger.histogram.narrowed, -1)
    if not suits_histogram(smaller, smaller.rows.n, smaller.depth) or smaller.rows.n == 1:
        drop_histogram(smaller)


cdef inline int partition_pair(Workspace* space, int32_t* branches, intp n_right) except -1 nogil:
    node, plan, record = space.current, space.current.plan, space.current.record
    cdef intp n = node.rows.n, n_smaller = min(n_right, n - n_right)
    cdef int32_t larger = 2 * n_right > n
    cdef bint has_stats = has_exact_sums(node) and plan.choice == GAIN and plan.missing == LEARNED
    has_stats &= record.tests.shape != MULTIWAY
    if node.histogram.bins != NULL:
        if not (suits_histogram(node, n - n_smaller, node.depth + 1) and can_subtract(node)):
            drop_histogram(node)
    push_slot(space)
    cdef Node** children = push_slot(space) - 1
    cdef Node* other = new_child(node, 1 - larger, n_smaller, False)
    children[0], children[1], space.current = node, other, NULL
    enter_branch(node, node, larger)
    if not has_stats or node.depth < plan.max_depth:
        move_rows(space, node, other, branches)
    node.rows.n -= n_smaller
    if has_stats:
        split_stats(node, other, larger)
    if node.histogram.bins != NULL:
        pass_histogram_on(space, node, other)
    if node.packed_sums != NULL:
        split_packed_sums(space, node, other)

    is_open, is_other_open = initialise(space, node, has_stats), initialise(space, other, has_stats)
    if plan.monotonic != NULL:
        keep_trend(space.arena, children[larger], children[1 - larger], plan.monotonic[record.tests.column])
    if plan.missing == SURROGATE or plan.missing == LEARNED and not record.saw_missing:
        record.missing_branch = heavier_branch(record.children[0].weight, record.children[1].weight)
    if node.lists.segments != NULL:
        to_other = is_other_open and takes_lists(other)
        split_lists(space, node, other, branches, is_open and takes_lists(node), to_other)
    if not is_other_open:
        close_node(space, &children[1])
    if not is_open:
        close_node(space, &children[0])
    return check_interrupts(space, 4 * n)


# Any other split.

cdef int make_child(
    Workspace* space, Node** slot, Node* parent, const int32_t* members, const Span* spans, double known
) except -1 nogil:
    """Make the parent's next child from its grouped rows, and close it at once if it is a leaf."""
    cdef intp branch = parent.split.next_branch
    cdef Span own = spans[branch], missing = spans[MISSING]
    slot[0] = child = new_child(parent, branch, own.n_rows + missing.n_rows, missing.n_rows > 0)
    parent.split.next_branch += 1
    copy_rows(parent, child, 0, members + own.start, own.n_rows, 1)
    if missing.n_rows:
        copy_rows(parent, child, own.n_rows, members + missing.start, missing.n_rows, own.weight / known)
    check_interrupts(space, child.rows.n + parent.width)
    if not initialise(space, child, False):
        close_node(space, slot)
    elif parent.lists.segments != NULL and keeps_lists(child):
        inherit_lists(space, parent, child, members + own.start, own.n_rows, members + missing.start)


cdef int partition_any(Workspace* space, const int32_t* branches, intp n_missing) except -1 nogil:
    """Every child holds all the missing values, so they are made in batches of about the parent's size."""
    cdef Node* node = space.current
    cdef intp n_branches = node.record.n_children, room = FEW_BRANCHES * (node.rows.n + node.width)
    cdef int32_t* members = <int32_t*>reserve(&space.scratch.members, node.rows.n * sizeof(int32_t))
    cdef Span* spans = <Span*>reserve(&space.scratch.spans, (n_branches + 1) * sizeof(Span)) + 1
    cdef size_t place = space.open_nodes.used
    cdef double known = 0  # the weight of the rows that have a branch
    group_rows(space, branches, node.rows.n, n_branches, spans, members)
    for i in range(node.rows.n if n_missing else 0):
        spans[branches[i]].weight += weight_of(node, i)
    for i in range(n_branches if n_missing else 0):
        known += spans[i].weight
    drop_histogram(node)
    drop_packed_sums(node)
    if n_branches > FEW_BRANCHES:
        drop_lists(node)

    push_slot(space)
    while node.split.next_branch < n_branches and room > 0:
        slot = push_slot(space)
        make_child(space, slot, node, members, spans, known)
        room -= slot[0].rows.n + node.width if slot[0] != NULL else 0
    if node.split.next_branch < n_branches:
        (<Node**>(space.open_nodes.data + place))[0] = node
    else:
        free_node(node)
    space.current = NULL


cdef inline int add_children(Workspace* space, const Node* node) except -1 nogil:
    cdef Record* record = node.record
    record.n_tests, record.missing_branch = 1, <int8_t>node.split.missing_side
    record.n_children = record.tests.n_levels if record.tests.shape == MULTIWAY else 2
    record.children = new_records(space.arena, record.n_children)


cdef inline int partition(Workspace* space) except -1 nogil:
    """Put the current node's children on the stack, above the node itself if more are yet to be made."""
    node, record, n = space.current, space.current.record, space.current.rows.n
    cdef int32_t* branches = <int32_t*>reserve(&space.scratch.branches, n * sizeof(int32_t))
    cdef int32_t n_missing = 0, n_right = 0
    if not node.split.next_branch:
        add_children(space, node)
    route(space, node, record.tests, branches)
    for row in range(n):
        n_missing, n_right = n_missing + (branches[row] < 0), n_right + (branches[row] > 0)
    record.saw_missing = n_missing > 0
    if node.plan.missing == SURROGATE:
        place_by_surrogates(space, node, branches, n_missing)
    cdef int32_t missing_branch = record.missing_branch
    if n_missing and missing_branch != MISSING:
        n_missing = n_right = 0
        for row in range(n):
            branches[row] = missing_branch if branches[row] == MISSING else branches[row]
            n_right += branches[row]
    if record.n_children == 2 and not n_missing:
        return partition_pair(space, branches, n_right)
    return partition_any(space, branches, n_missing)


cdef inline bint take_split(const Scan* scan) except -1 nogil:
    """Give the node's record its test, if the scan found one that is worth taking."""
    node, best = scan.node, &scan.best
    if best.column < 0 or best.gain < least_gain(scan):
        return False
    node.record.tests = new_tests(scan.space.arena, 1)
    make_test(scan, best, node.record.tests)
    node.split = ChosenSplit(best.gain, best.bin, best.rows_below, best.missing_side, node.split.left, 0)
    return True


cdef inline bint find_split(Workspace* space, Node* node) except -1 nogil:
    cdef Scan scan
    choose(space, node, &scan)
    return take_split(&scan)
