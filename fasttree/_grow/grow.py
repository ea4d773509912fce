"""Growing a tree, and listing the splits that one node weighs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import isnan
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .._data.columns import column_values
from .._model.nodes import Nodes, Shape
from .._model.precisions import cover_both_precisions
from .candidates import Candidate, CandidateSplits
from .coding import code
from .dispatch import Job, Worker
from .level_order import follow_level_order
from .problem import Policy, Training
from .sample import Sample, draw_sample
from .thread_pool import ThreadPool, Trace

_CELLS_A_THREAD = 20_000  # below this, starting a thread costs more than it saves


def grow(
    training: Training,
    policy: Policy,
    n_threads: int = 1,
    progress: Callable[[float], object] | None = None,
    trace: Trace | None = None,
) -> Nodes:
    """Grow a tree and, for C4.5, prune it. `progress` is told the fraction done, now and then."""
    sample = draw_sample(training, policy)
    n_rows, n_columns = len(sample.targets), len(training.n_levels)
    if not policy.shares_all_work:
        n_threads = max(1, min(n_threads, n_rows * n_columns // _CELLS_A_THREAD))
    job = _start_job(training, sample, policy, n_threads, may_bin=True)
    pool = ThreadPool(job, n_rows, n_columns, n_threads, progress)

    def work(lead: Worker) -> Nodes:
        root, is_open = lead.make_root(sample)
        if is_open and policy.is_finished_in_pairs and (n_threads == 1 or policy.max_leaves):
            return lead.grow_alone(root)
        if is_open:
            pool.grow(root)
        if policy.choice == "release8":
            lead.collapse(_observed_values(training))
        if policy.confidence is not None:
            z = NormalDist().inv_cdf(1 - policy.confidence)
            lead.prune(sample, policy.confidence, z, policy.subtree_raising)
        return lead.nodes()

    nodes = in_users_terms(pool.run(work, trace), training, sample)
    if policy.choice == "release8":
        nodes = cover_both_precisions(nodes)
    if progress:
        progress(1.0)
    return nodes


def in_users_terms(nodes: Nodes, training: Training, sample: Sample) -> Nodes:
    nodes = sample.units.true_nodes(nodes)
    if len(nodes.level_code) and training.ordered.any():
        return follow_level_order(nodes, training.n_levels, training.ordered)
    return nodes


def _start_job(training: Training, sample: Sample, policy: Policy, n_threads: int, may_bin: bool) -> Job:
    table = training.coded or code(training, policy, n_threads, may_bin=may_bin)
    return Job(table, sample.labels, sample.units.own_policy(policy))


def _observed_values(training: Training) -> Callable[[int], NDArray[np.float64]]:
    return cache(partial(_sorted_values, training))


def _sorted_values(training: Training, column: int) -> NDArray[np.float64]:
    values = column_values(training.columns, column)
    values = np.sort(values if training.weights is None else values[training.weights > 0])
    return values[: np.searchsorted(values, np.nan)].astype(np.float64, copy=False)


def candidate_splits(
    training: Training, policy: Policy, shares: NDArray[np.float64] | None, every_cut: bool = False
) -> CandidateSplits:
    """The search at the node that each row reaches with its part in `shares`."""
    sample = draw_sample(training, policy, shares)
    job = _start_job(training, sample, policy, 1, may_bin=False)
    worker, units = Worker(job), sample.units
    root, is_open = worker.make_root(sample)
    average, described = worker.describe_search(root, is_open, every_cut, _observed_values(training))

    def in_true_units(candidate: Candidate) -> Candidate:
        gain, penalty, *impurities = units.true_impurity(
            np.array([candidate.gain, candidate.penalty, *candidate.branch_impurities])
        ).tolist()
        return replace(
            candidate,
            shape=Shape(candidate.shape),
            gain=gain,
            penalty=penalty,
            branch_impurities=tuple(impurities),
            branch_weights=tuple(weight * units.weight for weight in candidate.branch_weights),
        )

    candidates = sorted(
        (in_true_units(Candidate(**fields)) for fields in described), key=lambda c: (c.column, c.threshold)
    )
    return CandidateSplits(
        weight=job.weight * units.weight,
        impurity=float(units.true_impurity(np.array(job.impurity))),
        average_gain=None if isnan(average) else average,
        candidates=tuple(candidates),
    )


def impurity(training: Training, criterion: str) -> float:
    """The impurity of all the rows together."""
    return float(grow(training, Policy(criterion, "multiway", "fractional", max_depth=0)).impurity[0])
