# C4.5's collapsing, error-based pruning and subtree raising.

cdef double COLLAPSE_MARGIN = 1e-3
cdef double PRUNE_MARGIN = 0.1 + CASE_TOLERANCE

cdef enum:
    KEPT_CHARGES = 32


cdef struct Case:
    int32_t id
    int32_t label
    double weight
    double share


# A node on the way down. Its cases are part of its parent's, unless missing values were divided.
cdef struct Frame:
    Record* record
    intp start, n_cases
    intp first_span
    intp next_branch
    double known_weight
    size_t cases_used  # before the frame was entered
    bint is_stale  # a subtree is raised or on trial here or above, so the record counts other cases


cdef struct Pruner:
    Workspace* space
    Node* tally  # lends its statistics, for all classes
    double confidence, z
    bint raises
    bint has_missing
    bint sums_exactly  # so that the order of the cases does not matter
    double pure_charges[KEPT_CHARGES][2]  # a weight, and its charge


cdef int collapse(Workspace* space, Record* root) except -1 nogil:
    """Make a leaf of each subtree that gets no more training weight right than its root does."""
    cdef intp n = list_forks(root, &space.scratch.forks), branch
    cdef Record* record
    for i in reversed(range(n)):
        record = (<Record**>space.scratch.forks.data)[i]
        record.note.errors = 0
        for branch in range(record.n_children):
            child = &record.children[branch]  # one that has collapsed still counts as it was grown
            record.note.errors += child.note.errors if child.tests != NULL else misclassified(child)
        if record.note.errors >= misclassified(record) - COLLAPSE_MARGIN:
            make_leaf(record)


cdef inline double charge_when_pure(Pruner* pruner, double weight) noexcept nogil:
    """Most such leaves have one of a few weights, so the last answers are kept."""
    cdef double* known = pruner.pure_charges[<int64_t>min(weight, KEPT_CHARGES - 1.0)]
    if known[0] != weight:
        known[0], known[1] = weight, weight * (1 - pow(pruner.confidence, 1 / weight))
    return known[1]


cdef double charge(Pruner* pruner, double weight, double wrong) noexcept nogil:
    """The upper confidence limit of a leaf's errors."""
    cdef double z = pruner.z, half_more = wrong + 0.5
    if weight <= 0:
        return 0
    if wrong < 1:
        none_wrong = charge_when_pure(pruner, weight)
        return none_wrong + wrong * (charge(pruner, weight, 1) - none_wrong) if wrong > 0 else none_wrong
    if half_more >= weight:
        return max(weight, wrong)
    return (half_more + z * z / 2 + z * sqrt(half_more * (1 - half_more / weight) + z * z / 4)) * (
        weight / (weight + z * z)
    )


cdef inline double charge_as_leaf(Pruner* pruner, const Record* record) noexcept nogil:
    return charge(pruner, record.weight, misclassified(record))


cdef inline Case* cases_at(const Pruner* pruner, intp start) noexcept nogil:
    return <Case*>pruner.space.scratch.cases.data + start


cdef inline Frame* top_frame(const Pruner* pruner) noexcept nogil:
    return <Frame*>(pruner.space.scratch.frames.data + pruner.space.scratch.frames.used) - 1


cdef inline Span* spans_of(const Pruner* pruner, const Frame* frame) noexcept nogil:
    return <Span*>pruner.space.scratch.case_spans.data + frame.first_span + 1


cdef int add_empty_leaves(Workspace* space, Record* record, Entry* codes, intp n_codes) except -1 nogil:
    """Give a multiway node a branch for each of some levels that it never saw."""
    cdef Test* test = record.tests
    cdef intp n = 0
    for i in range(test.n_levels):
        codes[n_codes + i] = make_entry(test.levels[i].code, i + 1)
    n_codes += test.n_levels
    sort_64(codes, n_codes, NULL)
    for i in range(n_codes):
        codes[n] = codes[i]
        n += n == 0 or codes[n - 1] != codes[i]
    cdef Record* children = new_records(space.arena, n)
    test.levels = new_levels(space.arena, n)
    for i in range(n):
        test.levels[i] = Level(key_of(codes[i]), <int32_t>i)
        if row_of(codes[i]):
            children[i] = record.children[row_of(codes[i]) - 1]
    record.children = children
    record.n_children = test.n_levels = <int32_t>n


cdef void drop_empty_leaves(Record* record) noexcept nogil:
    cdef intp n = 0, i
    if record.tests.shape == MULTIWAY:
        for i in range(record.n_children):
            record.children[n] = record.children[i]
            record.tests.levels[n] = Level(record.tests.levels[i].code, n)
            n += record.children[i].weight > 0
        record.n_children = record.tests.n_levels = <int32_t>n


cdef inline const int32_t* route_cases(Pruner* pruner, const Frame* frame) except NULL nogil:
    cdef Workspace* space = pruner.space
    cdef const Plan* plan = pruner.tally.plan
    cdef const Test* test = frame.record.tests
    cdef const Case* cases = cases_at(pruner, frame.start)
    cdef int32_t* branches = <int32_t*>reserve(&space.scratch.case_branches, frame.n_cases * sizeof(int32_t))
    cdef int32_t* table = spread_levels(space, plan, test)
    cdef int32_t ids[GATHER_ROWS]
    cdef intp first = 0
    while first < frame.n_cases:
        n = min(<intp>GATHER_ROWS, frame.n_cases - first)
        for i in range(n):
            ids[i] = cases[first + i].id
        route_block(&plan.table, test[0], table, ids, n, branches + first)
        first += n
    wipe_levels(table, test)
    return branches


cdef bint add_unseen_levels(Pruner* pruner, const Frame* frame, const int32_t* branches) except -1 nogil:
    """A case that has a value but no branch shows a level that the node never saw."""
    cdef const Test* test = frame.record.tests
    cdef const Case* cases = cases_at(pruner, frame.start)
    cdef intp most_levels = frame.n_cases + test.n_levels, n_unseen = 0
    cdef Entry* unseen = <Entry*>reserve(&pruner.space.scratch.unseen, most_levels * sizeof(Entry))
    for i in range(frame.n_cases if test.shape != CUT else 0):
        value = read(&pruner.tally.plan.table, test.column, cases[i].id) if branches[i] == MISSING else NAN
        if not isnan(value):
            unseen[n_unseen] = make_entry(<intp>value, 0)
            n_unseen += 1
    if n_unseen:
        add_empty_leaves(pruner.space, frame.record, unseen, n_unseen)
    return n_unseen > 0


cdef int group_cases(Pruner* pruner, Frame* frame) except -1 nogil:
    """Sort the top frame's cases by branch, in place."""
    cdef Scratch* scratch = &pruner.space.scratch
    cdef const int32_t* branches = route_cases(pruner, frame)
    cdef intp n = frame.n_cases, n_branches = frame.record.n_children
    cdef int32_t* places = <int32_t*>reserve(&scratch.case_places, n * sizeof(int32_t))
    scratch.case_spans.used = frame.first_span * sizeof(Span)
    cdef Span* spans = <Span*>append(&scratch.case_spans, (n_branches + 1) * sizeof(Span)) + 1
    place_rows(branches, n, n_branches, spans, places)
    if spans[MISSING].n_rows and add_unseen_levels(pruner, frame, branches):
        return group_cases(pruner, frame)

    cdef Case* cases = cases_at(pruner, frame.start)
    cdef Case* before = <Case*>memcpy(
        reserve(&scratch.moved_cases, n * sizeof(Case)), cases, n * sizeof(Case)
    )
    for i in range(n):
        cases[places[i]] = before[i]
    frame.next_branch, frame.known_weight = 0, 0
    for branch in range(n_branches if spans[MISSING].n_rows else 0):
        for i in range(spans[branch].start, spans[branch].start + spans[branch].n_rows):
            spans[branch].weight += cases[i].weight
            frame.known_weight += cases[i].weight
    return check_interrupts(pruner.space, 4 * n)


cdef inline bint has_grandchildren(const Record* record) noexcept nogil:
    cdef intp n = 0, branch
    for branch in range(record.n_children):
        n += record.children[branch].n_children
    return n > 0


cdef inline int enter(
    Pruner* pruner, Record* record, intp start, intp n_cases, size_t cases_used, bint is_stale
) except -1 nogil:
    cdef Scratch* scratch = &pruner.space.scratch
    cdef Frame* frame = <Frame*>append(&scratch.frames, sizeof(Frame))
    cdef intp i
    frame[0] = Frame(
        record, start, n_cases, scratch.case_spans.used // sizeof(Span), 0, 0, cases_used, is_stale
    )
    if record.n_children and (is_stale or not pruner.sums_exactly or has_grandchildren(record)):
        return group_cases(pruner, frame)
    frame.next_branch = record.n_children  # nothing can be raised, so the leaves need no cases
    for i in range(record.n_children):
        record.children[i].note.errors = charge_as_leaf(pruner, &record.children[i])


cdef inline void leave(Pruner* pruner) noexcept nogil:
    cdef Scratch* scratch = &pruner.space.scratch
    cdef const Frame* frame = top_frame(pruner)
    scratch.cases.used, scratch.case_spans.used = frame.cases_used, frame.first_span * sizeof(Span)
    scratch.frames.used -= sizeof(Frame)


cdef intp copy_cases(Pruner* pruner, intp start, intp n, double share) except -1 nogil:
    """Append a share of some cases to the stack of cases, and return where they start."""
    cdef Case* copies = <Case*>append(&pruner.space.scratch.cases, n * sizeof(Case))
    cdef const Case* cases = cases_at(pruner, start)
    for i in range(n):
        copies[i] = Case(cases[i].id, cases[i].label, cases[i].weight * share, cases[i].share * share)
    return copies - cases_at(pruner, 0)


cdef bint enter_next_child(Pruner* pruner) except -1 nogil:
    cdef Frame* frame = top_frame(pruner)
    cdef size_t cases_used = pruner.space.scratch.cases.used
    while frame.next_branch < frame.record.n_children:
        span, missing = spans_of(pruner, frame)[frame.next_branch], spans_of(pruner, frame)[MISSING]
        frame.next_branch += 1
        if span.n_rows:
            start = frame.start + span.start
            if missing.n_rows:
                start = copy_cases(pruner, start, span.n_rows, 1)
                copy_cases(
                    pruner, frame.start + missing.start, missing.n_rows, span.weight / frame.known_weight
                )
            enter(
                pruner, &frame.record.children[frame.next_branch - 1], start, span.n_rows + missing.n_rows,
                cases_used, frame.is_stale,
            )
            return True
    return False


cdef double tally_cases(Pruner* pruner, const Frame* frame) noexcept nogil:
    """Put the cases' class weights in the pruner's tally, and return how many rows they make."""
    cdef double* stats = pruner.tally.stats
    cdef const Case* cases = cases_at(pruner, frame.start)
    cdef double rows = 0, weight = 0
    clear(stats, pruner.tally.width)
    for i in range(frame.n_cases):
        stats[CLASSES + cases[i].label] += cases[i].weight
        weight += cases[i].weight
        rows += cases[i].share
    stats[WEIGHT] = weight
    return rows


cdef double charge_with_cases(Pruner* pruner, const Frame* frame, bint keeps_own) noexcept nogil:
    """A leaf's charge for the frame's cases, with or without those that it already has."""
    cdef double* stats = pruner.tally.stats
    cdef const Count* counts = <Count*>frame.record.summary
    cdef double heaviest = 0
    tally_cases(pruner, frame)
    for i in range(frame.record.n_counts if keeps_own else 0):
        stats[CLASSES + counts[i].label] += counts[i].weight
        stats[WEIGHT] += counts[i].weight
    for i in range(CLASSES, pruner.tally.width):
        heaviest = max(heaviest, stats[i])
    return charge(pruner, stats[WEIGHT], stats[WEIGHT] - heaviest)


cdef double errors_if_raised(Pruner* pruner, intp branch) except? -1 nogil:
    """The estimate for a child's subtree, were it given all the top frame's cases.

    Without missing values its own cases stay where they are, so only the others need to pass through it.
    """
    cdef Scratch* scratch = &pruner.space.scratch
    cdef Frame parent = top_frame(pruner)[0]
    cdef Record* child = &parent.record.children[branch]
    cdef Span own = spans_of(pruner, &parent)[branch]
    cdef size_t cases_used = scratch.cases.used, frames_used = scratch.frames.used
    cdef bint keeps_own = not pruner.has_missing
    cdef intp start = parent.start, n_cases = parent.n_cases
    cdef double total = 0
    if keeps_own:
        total, n_cases = child.note.errors, n_cases - own.n_rows
        start = copy_cases(pruner, parent.start, own.start, 1)
        copy_cases(pruner, parent.start + own.start + own.n_rows, n_cases - own.start, 1)
    enter(pruner, child, start, n_cases, cases_used, True)
    while scratch.frames.used > frames_used:
        if not enter_next_child(pruner):
            frame = top_frame(pruner)
            if not frame.record.n_children:
                total += charge_with_cases(pruner, frame, keeps_own) - keeps_own * frame.record.note.errors
            leave(pruner)
    return total


cdef bint prune_top(Pruner* pruner) except -1 nogil:
    """Decide on a node whose children are pruned. False means that it was raised, and needs pruning anew."""
    cdef Frame* frame = top_frame(pruner)
    cdef Record* record = frame.record
    cdef intp heaviest = 0, branch
    if frame.is_stale:
        record.rows = tally_cases(pruner, frame)
        record_counts(pruner.space.arena, record, pruner.tally)
        record.saw_missing = record.n_children > 0 and spans_of(pruner, frame)[MISSING].n_rows > 0
    cdef double as_leaf = charge_as_leaf(pruner, record), as_tree = 0, raised = INFINITY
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
        frame = top_frame(pruner)
        frame.is_stale = True
        group_cases(pruner, frame)
        return False
    else:
        record.note.errors = as_tree
    return True


cdef bint has_missing_values(const Table* table, intp column, Rows rows) noexcept nogil:
    cdef Codes codes = table.codings[column].by_column
    cdef int missing_code = <int>table.codings[column].n_bins - 1
    if is_ranked(table, column) and codes.size == 1 and rows.n == table.n_rows:
        return missing_code < 256 and memchr(codes.first, missing_code, rows.n) != NULL
    for i in range(rows.n):
        if isnan(read(table, column, rows.ids[i])):
            return True
    return False


cdef bint has_any_missing(const Node* node) noexcept nogil:
    cdef const Table* table = &node.plan.table
    if table.views == NULL:
        for i in range(table.sparse.start[node.plan.n_columns]):
            if isnan(table.sparse.values[i]):
                return True
        return False
    for i in range(node.plan.n_columns):
        if has_missing_values(table, i, node.rows):
            return True
    return False


cdef int prune(Pruner* pruner, Record* root, const Node* root_rows) except -1 nogil:
    cdef Scratch* scratch = &pruner.space.scratch
    scratch.cases.used = scratch.frames.used = scratch.case_spans.used = 0
    cdef Case* cases = <Case*>append(&scratch.cases, root_rows.rows.n * sizeof(Case))
    for row in range(root_rows.rows.n):
        cases[row] = Case(
            root_rows.rows.ids[row], <int32_t>root_rows.rows.targets[row], weight_of(root_rows, row), 1
        )
    pruner.has_missing = has_any_missing(root_rows)
    pruner.sums_exactly = has_whole_weights(root_rows) and not pruner.has_missing

    enter(pruner, root, 0, root_rows.rows.n, 0, False)
    while scratch.frames.used:
        if not enter_next_child(pruner) and prune_top(pruner):
            leave(pruner)
    for i in reversed(range(list_forks(root, &scratch.forks))):
        drop_empty_leaves((<Record**>scratch.forks.data)[i])
