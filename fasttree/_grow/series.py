"""Many trees of one table, which one thread grows in the same memory."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from .._model.nodes import Nodes
from .dispatch import Job, Worker
from .grow import grow, in_users_terms
from .problem import Policy, Training
from .sample import Floats, Sample, draw_sample, for_weights, sample_of_draws

_ROOM_FOR_DRAWS = 3  # for each row, where whole weights have no fixed total


class Series(AbstractContextManager["Series"]):
    """The trees differ in their seeds and weights. `progress` is told the fraction done of the one in hand.

    A small tree takes less time than the steps that `grow` takes in Python, so where it can, this takes them
    once. That needs a coded table. `n_draws` is the draws that each tree's weights count, or 0 where the
    trees take the table's own weights. It is None where they are any others.
    """

    def __init__(
        self, training: Training, policy: Policy, n_draws: int | None, progress: Callable[[float], object]
    ) -> None:
        self._training, self._policy, self._n_draws, self._progress = training, policy, n_draws, progress
        self._workers: dict[int, Worker] = {}  # by the `whole_total` of their samples
        self._sample: Sample | None = None
        if training.coded is None or not policy.is_finished_in_pairs:
            return
        if n_draws == 0:
            self._sample = draw_sample(training, policy)
        elif n_draws:
            self._sample = sample_of_draws(training, policy, n_draws)
        # A job that serves many trees has one total for its limits, and one unit for its copies.
        elif not (policy.min_weight_fraction_leaf or policy.min_decrease) and policy.copy_weights is None:
            self._sample = sample_of_draws(training, policy, _ROOM_FOR_DRAWS * len(training.targets))

    def __exit__(self, *_: object) -> None:
        vars(self).clear()  # the worker refers back to this, so it would wait for the garbage collector

    def grow(self, seed: int, weights: Floats | None) -> Nodes:
        sample, own = self._sample, weights
        if sample and weights is not None and self._n_draws is None:
            sample, own = for_weights(sample, self._policy, weights)
        if sample is None:
            training = self._training if weights is None else replace(self._training, weights=weights)
            return grow(training, replace(self._policy, seed=seed), 1, self._progress)
        if sample.whole_total not in self._workers:
            job = Job(self._training.coded, sample, self._policy)
            self._workers[sample.whole_total] = Worker(job, self._report)
        self._worker = self._workers[sample.whole_total]
        return in_users_terms(self._worker.grow_alone(seed, own), self._training, sample)

    def _report(self) -> None:
        self._progress(min(1.0, self._worker.share_done))
