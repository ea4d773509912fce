# A node's search, told in full. The kernels that grow a tree give every number.

cdef list deviances_of_branches(const Node* node, const Test* test, int missing_side, dict cumulated):
    """From the node's centre. `cumulated` keeps each column's sorted values, and the deviance before each."""
    cdef double[::1] cells, terms
    if test.column not in cumulated:
        cells, terms = np.empty(node.rows.n), np.zeros(node.rows.n)
        for row in range(node.rows.n):
            cells[row] = value_of(node, test.column, row)
            for output in range(node.plan.n_outputs):
                target, centre = node.rows.targets[row * node.plan.n_outputs + output], node.centre[output]
                terms[row] += weight_of(node, row) * deviance(target - centre, centre)
        cumulated[test.column] = np.sort(cells), np.append(0, np.take(terms, np.argsort(cells)).cumsum())
    values, before = cumulated[test.column]
    ranges = [(level.code, level.code, level.branch) for level in test.levels[:test.n_levels]]
    if test.shape == CUT:
        ranges = [(-INFINITY, test.threshold, 0), (test.above, INFINITY, 1)][:1 + (test.below < INFINITY)]
    deviances = [0.0, 0.0]
    for low, high, branch in ranges:
        deviances[branch] += before[values.searchsorted(high, "right")] - before[values.searchsorted(low)]
    if missing_side != MISSING:
        deviances[missing_side] = before[len(values)] - deviances[1 - missing_side]
    return deviances


cdef object describe_candidate(
    const Scan* scan, const Candidate* candidate, const Candidate* best, bint is_chosen, observed_values,
    units, dict cumulated,
):
    """`best` is its column's best split, or NULL."""
    node, levels = scan.node, kept_levels(scan, candidate)
    cdef double weight = node.stats[WEIGHT], scale = weight * node.plan.n_outputs
    cdef Test test
    make_test(scan, candidate, &test)
    if node.plan.choice == RELEASE8 and test.shape == CUT:
        move_to_observed_value(&test, observed_values)
    branches = [(candidate.weights[side], candidate.costs[side]) for side in range(2)]
    if candidate.shape == MULTIWAY:
        branches = [(levels[i].weight, levels[i].cost) for i in range(candidate.n_levels)]
    if node.plan.criterion.needs_positive_means:
        parts = deviances_of_branches(node, &test, candidate.missing_side, cumulated)
        branches = [(size, max(total + float(part), 0.0)) for (size, total), part in zip(branches, parts)]
    gain, penalty, *impurities = units.true_impurity(np.array(
        [(max(candidate.gain, 0.0) - candidate.penalty) / scale]
        + [(candidate.penalty + candidate.shrinkage) / scale]
        + [total / size / node.plan.n_outputs if size > 0 else 0.0 for size, total in branches]
    )).tolist()
    cdef bint is_best = best != NULL and best.missing_side == candidate.missing_side
    if is_best and candidate.shape == CUT:
        is_best = best.rows_below == candidate.rows_below
    for i in range(candidate.n_levels if is_best else 0):
        is_best &= levels[i].level.branch == kept_levels(scan, best)[i].level.branch
    return DescribedCandidate(
        candidate.column, NamedShape(test.shape), test.threshold, test.below, test.above,
        level_code=tuple([levels[i].level.code for i in range(candidate.n_levels)]),
        level_branch=tuple([levels[i].level.branch for i in range(candidate.n_levels)]),
        missing_branch=None if candidate.missing_side == MISSING else candidate.missing_side,
        branch_weights=tuple([size * units.weight for size, _ in branches]),
        branch_impurities=tuple(impurities),
        gain=gain,
        penalty=penalty,
        split_info=max(candidate.split_info, 0.0) / weight,
        best_of_column=is_best,
        allowed=candidate.allowed,
        in_average=is_best and best.in_average,
        reaches_average=is_best and best.reaches_average,
        chosen=is_best and is_chosen,
    )


def describe_search(Job job, bint every_cut, observed_values, units):
    """The splits that a job's root weighs."""
    cdef Worker worker = Worker(job)
    cdef Workspace* space = &worker.space
    job.load_root(space, job.sample)
    cdef Node* node = space.current
    cdef Scan scan
    cdef Candidates found
    cdef const Candidate* best
    cdef intp chosen = -1
    if initialise(space, node, False):
        choose(space, node, &scan)
        chosen = scan.best.column if scan.best.column >= 0 and scan.best.gain >= least_gain(&scan) else -1
    start_scan(space, node, EACH_COLUMN, &scan)
    list_candidates(&scan, &found)
    cdef double average = NAN if node.plan.choice == GAIN else choose_by_ratio(&scan, found)
    listed, n = found.all, found.n
    if every_cut:
        forget_best(&scan)
        scan.detail = EVERY_CUT
        search_columns(&scan)
        listed, n = <Candidate*>space.scratch.cuts.data, <intp>(space.scratch.cuts.used // sizeof(Candidate))

    place_of, described, cumulated = {found.all[i].column: i for i in range(found.n)}, [], {}
    for i in range(n):
        column = listed[i].column
        best = &found.all[<intp>place_of[column]] if column in place_of else NULL
        if every_cut:
            rate_candidate(&scan, &listed[i])
        own = describe_candidate(&scan, &listed[i], best, column == chosen, observed_values, units, cumulated)
        described.append(own)
        check_interrupts(space, 1024)
    return CandidateSplits(
        weight=node.record.weight * units.weight,
        impurity=float(units.true_impurity(np.array(node.record.impurity))),
        average_gain=None if isnan(average) else average / node.stats[WEIGHT],
        candidates=tuple(sorted(described, key=attrgetter("column", "threshold"))),
    )
