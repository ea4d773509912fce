"""Growing a tree, and listing the splits that one node weighs."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .._data.columns import column_values
from .._model.nodes import Nodes
from .._model.precisions import cover_both_precisions
from .candidates import CandidateSplits
from .coding import code
from .dispatch import Job, Worker, describe_search, follow_level_order
from .problem import Policy, Training
from .sample import Floats, Sample, draw_sample
from .thread_pool import ThreadPool, Trace


def grow(
    training: Training,
    policy: Policy,
    n_threads: int = 1,
    progress: Callable[[float], object] | None = None,
    trace: Trace | None = None,
) -> Nodes:
    """Grow a tree and, for C4.5, prune it. `progress` is told the fraction done, now and then."""
    sample = draw_sample(training, policy)
    pool = ThreadPool(_start_job(training, sample, policy, n_threads, may_bin=True), n_threads, progress)

    def work(lead: Worker, helpers: list[Worker]) -> Nodes:
        if policy.is_finished_in_pairs and (policy.max_leaves or not helpers):
            return lead.grow_alone(policy.seed)
        pool.grow()
        return lead.finish(helpers, _observed_values(training))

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
    return Job(training.coded or code(training, policy, n_threads, may_bin=may_bin), sample, policy)


def _observed_values(training: Training) -> Callable[[int], Floats]:
    @cache
    def sorted_values(column: int) -> Floats:
        values = column_values(training.columns, column)
        values = np.sort(values if training.weights is None else values[training.weights > 0])
        return values[: np.searchsorted(values, np.nan)].astype(np.float64, copy=False)

    return sorted_values


def candidate_splits(
    training: Training, policy: Policy, shares: Floats | None, every_cut: bool = False
) -> CandidateSplits:
    """The search at the node that each row reaches with its part in `shares`."""
    sample = draw_sample(training, policy, shares)
    job = _start_job(training, sample, policy, 1, may_bin=False)
    return describe_search(job, every_cut, _observed_values(training), sample.units)


def impurity(training: Training, criterion: str) -> float:
    """The impurity of all the rows together."""
    return float(grow(training, Policy(criterion, "multiway", "fractional", max_depth=0)).impurity[0])
