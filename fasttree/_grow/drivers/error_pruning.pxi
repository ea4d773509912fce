# C4.5's collapsing, error-based pruning and subtree raising.

cdef double COLLAPSE_MARGIN = 1e-3
cdef double PRUNE_MARGIN = 0.1 + CASE_TOLERANCE


cdef struct Case:
    int32_t id, label
    double weight, share


# A node that waits on the stack, below any of its children that are yet to be finished.
cdef struct Frame:
    Record* record
    intp start, n_cases  # among its parent's, until it is opened and takes a share of the missing ones
    Span missing  # those, with its share as the weight
    size_t cases_used  # before it was opened
    bint is_stale  # a subtree is raised or on trial here or above, so the record counts other cases
    bint is_open, saw_missing


cdef struct Pruner:
    Workspace* space  # its current node lends its statistics, for all classes
    Scratch* scratch
    double confidence, z
    bint raises
    bint has_missing  # whether any case has been divided so far


cdef int collapse(Workspace* space, Record* root) except -1 nogil:
    """Make a leaf of each subtree that gets no more training weight right than its root does."""
    for i in reversed(range(list_forks(root, &space.scratch.forks))):
        record = (<Record**>space.scratch.forks.data)[i]
        record.note.errors = 0
        for child in record.children[:record.n_children]:  # one that has collapsed counts as it was grown
            record.note.errors += child.note.errors if child.tests != NULL else misclassified(&child)
        if record.note.errors >= misclassified(record) - COLLAPSE_MARGIN:
            make_leaf(record)


cdef double charge(Pruner* pruner, double weight, double wrong) noexcept nogil:
    """The upper confidence limit of a leaf's errors."""
    cdef double z = pruner.z, half_more = wrong + 0.5
    if weight <= 0:
        return 0
    if wrong < 1:
        none_wrong = weight * (1 - pow(pruner.confidence, 1 / weight))
        return none_wrong + wrong * (charge(pruner, weight, 1) - none_wrong) if wrong > 0 else none_wrong
    if half_more >= weight:
        return max(weight, wrong)
    margin = z * sqrt(half_more * (1 - half_more / weight) + z * z / 4)
    return (half_more + z * z / 2 + margin) * (weight / (weight + z * z))


cdef inline Case* cases_at(const Pruner* pruner, intp start) noexcept nogil:
    return <Case*>pruner.scratch.cases.data + start


cdef inline Frame* top_frame(const Pruner* pruner) noexcept nogil:
    return <Frame*>(pruner.scratch.frames.data + pruner.scratch.frames.used) - 1


cdef int push_frame(Pruner* pruner, Record* record, Span own, Span missing, bint is_stale) except -1 nogil:
    cdef Frame* frame = <Frame*>append(&pruner.scratch.frames, sizeof(Frame))
    frame[0] = Frame(record, own.start, own.n_rows, missing, pruner.scratch.cases.used, is_stale, 0, 0)


cdef inline void pop_frame(Pruner* pruner) noexcept nogil:
    pruner.scratch.cases.used = top_frame(pruner).cases_used
    pruner.scratch.frames.used -= sizeof(Frame)


cdef bint add_empty_leaves(Pruner* pruner, const Frame* frame, const int32_t* branches) except -1 nogil:
    """Give a multiway node a branch for each level that its cases have, and it never saw. False if none."""
    record, test, cases = frame.record, frame.record.tests, cases_at(pruner, frame.start)
    cdef intp n_codes = test.n_levels, n = 0
    cdef Entry* codes = <Entry*>reserve(&pruner.scratch.unseen, (n_codes + frame.n_cases) * sizeof(Entry))
    for i in range(frame.n_cases):
        if branches[i] == MISSING:
            value = read(&pruner.space.current.plan.table, test.column, cases[i].id)
            if not isnan(value):
                codes[n_codes], n_codes = make_entry(<intp>value, 0), n_codes + 1
    if n_codes == test.n_levels:
        return False
    for i in range(test.n_levels):
        codes[i] = make_entry(test.levels[i].code, i + 1)
    sort_64(codes, n_codes, NULL)
    for i in range(n_codes):
        codes[n] = codes[i]
        n += n == 0 or codes[n - 1] != codes[i]
    cdef const Record* before = record.children
    record.children, test.levels = new_records(pruner.space.arena, n), new_levels(pruner.space.arena, n)
    record.n_children = test.n_levels = <int32_t>n
    for i in range(n):
        test.levels[i] = Level(key_of(codes[i]), <int32_t>i)
        if row_of(codes[i]):
            record.children[i] = before[row_of(codes[i]) - 1]
    return True


cdef void drop_empty_leaves(Record* record) noexcept nogil:
    cdef intp n = 0
    if record.tests.shape == MULTIWAY:
        for i in range(record.n_children):
            record.children[n] = record.children[i]
            record.tests.levels[n] = Level(record.tests.levels[i].code, n)
            n += record.children[i].weight > 0
        record.n_children = record.tests.n_levels = <int32_t>n


cdef int push_children(Pruner* pruner) except -1 nogil:
    """Sort the top frame's cases by branch, in place, and give a frame to each child that has some."""
    cdef Frame frame = top_frame(pruner)[0]
    scratch, plan, test = pruner.scratch, pruner.space.current.plan, frame.record.tests
    cdef intp n = frame.n_cases, n_branches = frame.record.n_children
    cdef Case* cases = cases_at(pruner, frame.start)
    cdef Case* before = <Case*>reserve(&scratch.moved_cases, n * sizeof(Case))
    cdef int32_t* branches = <int32_t*>reserve(&scratch.case_branches, n * sizeof(int32_t))
    cdef int32_t* places = <int32_t*>reserve(&scratch.case_places, n * sizeof(int32_t))
    for i in range(n):
        before[i], places[i] = cases[i], cases[i].id  # the ids, until the places are known
    route_by_values(pruner.space, plan, test[0], places, n, branches)
    cdef Span* spans = <Span*>reserve(&scratch.case_spans, (n_branches + 1) * sizeof(Span)) + 1
    place_rows(branches, n, n_branches, spans, places)
    if spans[MISSING].n_rows and test.shape != CUT and add_empty_leaves(pruner, &frame, branches):
        return push_children(pruner)

    for i in range(n):
        cases[places[i]] = before[i]
    cdef Span missing = Span(frame.start + spans[MISSING].start, spans[MISSING].n_rows, 0)
    cdef double known_weight = 0
    top_frame(pruner).saw_missing = missing.n_rows > 0
    for branch in range(n_branches if missing.n_rows else 0):
        for case in (cases + spans[branch].start)[:spans[branch].n_rows]:
            spans[branch].weight += case.weight
            known_weight += case.weight
    for branch in reversed(range(n_branches)):
        span, child = spans[branch], &frame.record.children[branch]
        if span.n_rows:
            missing.weight = span.weight / known_weight if missing.n_rows else 0
            push_frame(pruner, child, Span(frame.start + span.start, span.n_rows, 0), missing, frame.is_stale)
    return check_interrupts(pruner.space, 4 * n)


cdef intp copy_cases(Pruner* pruner, intp start, intp n, double share) except -1 nogil:
    """Append a share of some cases to the stack of cases, and return where they start."""
    cdef Case* copies = <Case*>append(&pruner.scratch.cases, n * sizeof(Case))
    cdef const Case* cases = cases_at(pruner, start)
    for i in range(n):
        copies[i] = Case(cases[i].id, cases[i].label, cases[i].weight * share, cases[i].share * share)
    return copies - cases_at(pruner, 0)


cdef Frame* descend(Pruner* pruner) except NULL nogil:
    """Open frames until the top one has no child left to finish, and return it."""
    cdef Frame* frame = top_frame(pruner)
    while not frame.is_open:
        frame.is_open, missing = True, frame.missing
        if missing.n_rows:
            frame.start, pruner.has_missing = copy_cases(pruner, frame.start, frame.n_cases, 1), True
            copy_cases(pruner, missing.start, missing.n_rows, missing.weight)
            frame.n_cases += missing.n_rows
        if frame.record.n_children:
            push_children(pruner)
        frame = top_frame(pruner)
    return frame


cdef double tally_cases(Pruner* pruner, const Frame* frame) noexcept nogil:
    """Put the cases' class weights in the current node's statistics, and return how many rows they make."""
    cdef double* stats = pruner.space.current.stats
    cdef double rows = 0, weight = 0
    clear(stats, pruner.space.current.width)
    for case in cases_at(pruner, frame.start)[:frame.n_cases]:
        stats[CLASSES + case.label] += case.weight
        rows, weight = rows + case.share, weight + case.weight
    stats[WEIGHT] = weight
    return rows


cdef double charge_with_cases(Pruner* pruner, const Frame* frame, bint keeps_own) noexcept nogil:
    """A leaf's charge for the frame's cases, with or without those that it already has."""
    cdef double* stats = pruner.space.current.stats
    cdef double heaviest = 0
    tally_cases(pruner, frame)
    for count in (<Count*>frame.record.summary)[:frame.record.n_counts * keeps_own]:
        stats[CLASSES + count.label] += count.weight
        stats[WEIGHT] += count.weight
    for weight in stats[CLASSES:pruner.space.current.width]:
        heaviest = max(heaviest, weight)
    return charge(pruner, stats[WEIGHT], stats[WEIGHT] - heaviest)


cdef double errors_if_raised(Pruner* pruner, intp branch) except? -1 nogil:
    """The estimate for a child's subtree, were it given all the top frame's cases.

    Without missing values its own cases stay where they are, so only the others need to pass through it.
    If one of those turns out to have a missing value, the trial starts again.
    """
    cdef Frame parent = top_frame(pruner)[0]
    cdef Record* child = &parent.record.children[branch]
    cdef size_t floor = pruner.scratch.frames.used
    cdef bint keeps_own = not pruner.has_missing
    cdef double total = child.note.errors if keeps_own else 0
    cdef intp n_before = 0, n_own = <intp>child.rows if keeps_own else 0
    push_frame(pruner, child, Span(parent.start, parent.n_cases - n_own, 0), Span(0, 0, 0), True)
    if keeps_own:  # then a record's rows are its cases, which lie in order of branch
        for sibling in parent.record.children[:branch]:
            n_before += <intp>sibling.rows
        top_frame(pruner).start = copy_cases(pruner, parent.start, n_before, 1)
        copy_cases(pruner, parent.start + n_before + n_own, parent.n_cases - n_before - n_own, 1)
    while pruner.scratch.frames.used > floor:
        frame = descend(pruner)
        if not frame.record.n_children:
            total += charge_with_cases(pruner, frame, keeps_own) - keeps_own * frame.record.note.errors
        pop_frame(pruner)
    return errors_if_raised(pruner, branch) if keeps_own and pruner.has_missing else total


cdef int prune_next(Pruner* pruner) except -1 nogil:
    """Decide on the next node whose children are pruned. If one is raised, its subtree is pruned anew."""
    cdef Frame* frame = descend(pruner)
    cdef Record* record = frame.record
    cdef intp heaviest = 0
    if frame.is_stale:
        record.rows = tally_cases(pruner, frame)
        record_counts(pruner.space.arena, record, pruner.space.current)
        record.saw_missing = frame.saw_missing
    cdef double as_leaf = charge(pruner, record.weight, misclassified(record)), as_tree = 0, raised = INFINITY
    for branch in range(record.n_children):
        as_tree += record.children[branch].note.errors
        if record.children[branch].weight > record.children[heaviest].weight - CASE_TOLERANCE:
            heaviest = branch
    if pruner.raises and record.n_children and record.children[heaviest].n_children:
        raised = errors_if_raised(pruner, heaviest)

    if not record.n_children or as_leaf <= min(as_tree, raised) + PRUNE_MARGIN:
        make_leaf(record)
        record.note.errors = as_leaf
    elif raised <= as_tree + PRUNE_MARGIN:
        record[0] = record.children[heaviest]
        top_frame(pruner).is_stale = True  # the trial may have moved the frames
        return push_children(pruner)
    else:
        record.note.errors = as_tree
    pop_frame(pruner)


cdef int prune(Workspace* space, Record* root, policy) except -1:
    """The current node has the root's rows."""
    scratch, node = &space.scratch, space.current
    cdef double z = NormalDist().inv_cdf(1 - policy.confidence)
    cdef Pruner pruner = Pruner(space, scratch, policy.confidence, z, policy.subtree_raising, False)
    cdef Case* cases = <Case*>append(&scratch.cases, node.rows.n * sizeof(Case))
    with nogil:
        for row in range(node.rows.n):
            cases[row] = Case(node.rows.ids[row], <int32_t>node.rows.targets[row], weight_of(node, row), 1)
        node.rows.weights = node.rows.shares = node.stats  # not NULL, as its counts will not be whole
        push_frame(&pruner, root, Span(0, node.rows.n, 0), Span(0, 0, 0), False)
        while scratch.frames.used:
            prune_next(&pruner)
        for i in reversed(range(list_forks(root, &scratch.forks))):
            drop_empty_leaves((<Record**>scratch.forks.data)[i])
