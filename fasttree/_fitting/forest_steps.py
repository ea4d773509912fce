"""The steps of a forest's fit: draw seeds, tune, grow, join any earlier trees, keep targets, and score."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._bagging import bags, out_of_bag
from .._bagging.bags import Bags, ByRow, Samples
from .._bagging.growing import Recipe
from .._bagging.in_memory import RowsInMemory
from .._bagging.out_of_bag import OutOfBag, Tally
from .._bagging.samples import Seed, plan_bootstrap
from .._bagging.tuning import TRIAL_TREES, Search, Source, Tuning, part_of
from .._data.costs import read_costs
from .._data.groups import check_groups, number_groups
from .._data.targets import Targets
from .._data.weights import Weights, weigh
from .._inspect.keeping import check_one_output, keep_targets
from .._model.levels import join
from .._model.model import Model
from .._model.nodes import Nodes
from .._progress import Progress
from .._threads import thread_count
from .cart_policy import CARTGrowth, count_features
from .problem import Problem
from .settings import Result, draw_seeds, rows_of

if TYPE_CHECKING:
    from .forest import ForestSettings

_SHARE_OF_KEEPING = 0.25  # of the progress bar, with `keep_targets`


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestResult(Result):
    bags: list[Bags]
    tuning: Tuning | None = None
    oob_score: float | None = None
    out_of_bag: OutOfBag | None = None  # with `oob_score`, in memory


class ForestFit:
    """One call of `fit`. Making it draws the trees' seeds."""

    def __init__(self, settings: "ForestSettings") -> None:
        self.settings, self.earlier = settings, settings.earlier
        self.earlier_model = self.earlier.model if self.earlier else None
        kept = bags.seeds_of(self.earlier.bags) if self.earlier else []
        n_seeds = max(settings.n_estimators, TRIAL_TREES if settings.is_tuned else 0)
        numbers = kept + draw_seeds(settings.random_state, n_seeds)[len(kept) :]
        self.seeds = [Seed(number, position) for position, number in enumerate(numbers)]
        self.new = slice(len(kept), settings.n_estimators)  # the positions of the trees to grow

    def in_memory(self, problem: Problem, progress: Progress) -> ForestResult:
        settings, training, n_threads = self.settings, problem.training, thread_count(self.settings.n_jobs)
        by_row = what_samples_need(problem)
        record, bootstrap = bags.describe_rows(training, by_row, n_threads), None
        if settings.bootstrap:
            given = by_row["weights"], by_row["groups"], self.seeds[0].number
            bootstrap = plan_bootstrap(settings.max_samples, len(training.targets), *given)
            record |= {"n_draws": bootstrap.n_draws, "aside": bootstrap.aside}
        if settings.balances_samples:
            balanced = weigh(training.weights, "balanced", Targets(training.targets, problem.classes))
            problem = _with_class_weights(problem, balanced.classes)
        grown = 1 - _SHARE_OF_KEEPING * bool(settings.keep_targets)
        source = RowsInMemory(training, bootstrap, n_threads)
        result = self._grow(problem, source, record, part_of(progress, 0, grown))
        if not (settings.oob_score or settings.keep_targets):
            return result

        samples = Samples(result.bags, record)
        in_bag = samples.in_bag(n_threads)
        if settings.keep_targets:
            model = keep_targets(
                result.model,
                training.columns,
                training.targets,
                training.weights,
                samples.tree_weights,
                in_bag if settings.bootstrap else None,
                self.earlier_model,
                n_threads,
                part_of(progress, grown, 1),
            )
            result = replace(result, model=model)
        if not settings.oob_score:
            return result
        found = out_of_bag.predict_out_of_bag(result.model, training, in_bag, n_threads)
        tally = out_of_bag.tally(result.model, training, found, callable(settings.oob_score))
        return replace(result, oob_score=self._score([tally]), out_of_bag=found)

    def on_dask(self, X: Any, y: Any, sample_weight: Any, progress: Progress) -> ForestResult:
        from .._dask.forests import RowsOnWorkers
        from .on_dask import like_earlier, reading_for

        settings, new_seeds = self.settings, self.seeds[self.new]
        reading: CARTGrowth = replace(settings, class_weight=settings.class_weight_of_rows, costs=None)
        if self.earlier_model:
            X, reading = like_earlier(self.earlier_model.schema, X, reading)
        with reading_for(reading, X, y, sample_weight) as (table, problem):
            if settings.balances_samples:
                problem = _with_class_weights(problem, table.weigh_classes("balanced"))
            source = RowsOnWorkers(table, settings.bootstrap, settings.max_samples, self.seeds[0].number)
            if settings.keep_targets:
                source.check_whole("keep_targets")
            result = self._grow(problem, source, bags.on_dask(), progress)
            if settings.keep_targets:
                model = source.keep_targets(result.model, new_seeds, self.earlier_model)
                result = replace(result, model=model)
            if not settings.oob_score:
                return result
            tallies = source.tally(result.model, new_seeds, callable(settings.oob_score))
        return replace(result, oob_score=self._score(tallies))

    def _grow(self, problem: Problem, source: Source, record: Bags, progress: Progress) -> ForestResult:
        settings, new_seeds = self.settings, self.seeds[self.new]
        if self.earlier_model:
            _check_continues(self.earlier_model, problem)
        if settings.keep_targets:
            check_one_output(problem.training.targets.shape[1])
        costs = None if settings.costs is None else read_costs(settings.costs, problem.classes)

        recipe = Recipe(problem.policy, float(settings.ccp_alpha), settings.balances_samples)
        tuning: Tuning | None = None
        trees: tuple[Nodes, ...] = ()
        if settings.is_tuned:
            search = self._search(problem, recipe)
            tuning = self.earlier.tuning if self.earlier else None
            if tuning is None or not search.allows(tuning):
                share = search.n_trials / (search.n_trials + len(new_seeds))
                tuning, first = search.run(
                    source, self.seeds, settings.n_estimators, part_of(progress, 0, share)
                )
                trees, progress = first[self.new], part_of(progress, share, 1)
            recipe = search.recipe_for(*tuning.choice)
        if rest := new_seeds[len(trees) :]:
            trees += source.grow(recipe, rest, progress)

        model = replace(problem.model(trees, is_forest=True), costs=costs)
        if settings.bootstrap:  # a tree weighs each row by its draws
            model = replace(model, has_sample_weights=True)
        record = record | {"seeds": [seed.number for seed in new_seeds]}
        return ForestResult(
            model=join(self.earlier_model, model) if self.earlier_model else model,
            bags=bags.extended(self.earlier.bags if self.earlier else [], record),
            tuning=tuning,
        )

    def _search(self, problem: Problem, recipe: Recipe) -> Search:
        features, size = self.settings.max_features, self.settings.min_samples_split
        return Search(
            problem.model((), is_forest=True),
            recipe,
            None if features == "oob" else count_features(features, len(problem.schema.columns)),
            None if size == "oob" else max(2, rows_of(size, problem.training)),
        )

    def _score(self, tallies: list[Tally]) -> float:
        metric = self.settings.oob_score
        return out_of_bag.score(tallies, metric if callable(metric) else None)


def what_samples_need(problem: Problem) -> ByRow:
    """The weights and the groups, in arrays of their own, as the forest keeps them."""
    weights, given, groups = problem.training.weights, problem.weighting.given, None
    if problem.groups is not None:
        n_rows = len(problem.training.targets)
        check_groups(problem.groups, n_rows)
        rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
        groups = np.full(n_rows, -1, np.intp)
        groups[rows] = number_groups(problem.groups, rows)[0]
    own = None if given is None else given.copy()  # these may be the caller's array; a product is not
    return ByRow(weights=own if weights is given else weights, groups=groups, sample_weight=own)


def _with_class_weights(problem: Problem, factors: tuple[Weights, ...]) -> Problem:
    """For the model to record. They weigh no row of the problem."""
    return replace(problem, weighting=problem.weighting._replace(classes=factors))


def _check_continues(earlier: Model, problem: Problem) -> None:
    """Refuse a table that the trees which `warm_start` keeps could not share with new ones."""
    old, new = earlier.schema, problem.schema
    if old.names != new.names:
        raise ValueError(f"With warm_start, X must have the columns of the earlier fit: {old.names[:20]}.")
    for at in earlier.tested:
        if (kind := new.columns[at].kind) not in (old.columns[at].kind, "ignored"):
            raise ValueError(
                f"With warm_start, column {old.names[at]!r} must be a {old.columns[at].kind}, as in the "
                f"earlier fit, not a {kind}. Convert it."
            )
    old_classes, new_classes = ([labels.tolist() for labels in side.classes] for side in (earlier, problem))
    if old_classes != new_classes or earlier.n_outputs != problem.training.targets.shape[1]:
        raise ValueError("With warm_start, y must have the outputs and the classes of the earlier fit.")
