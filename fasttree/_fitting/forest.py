"""A forest's settings, and the steps of its fit: draw seeds, tune, grow, join any earlier trees, score."""

import warnings
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from .._bagging import bags, out_of_bag
from .._bagging.bags import Bags, ByRow, Samples
from .._bagging.growing import Recipe
from .._bagging.in_memory import RowsInMemory
from .._bagging.out_of_bag import OutOfBag
from .._bagging.samples import Seed, plan_bootstrap
from .._bagging.tuning import TRIAL_TREES, Search, Source, Tuning, part_of
from .._data.columns import Fit
from .._data.costs import read_costs
from .._data.encoded import Columns
from .._data.groups import check_groups, number_groups
from .._data.schema import Schema
from .._data.targets import Targets
from .._data.weights import Weighting, Weights, weigh
from .._grow.problem import Policy, Training
from .._inspect.keeping import check_one_output, keep_targets
from .._model.levels import join
from .._model.model import Model
from .._model.nodes import Nodes
from .._parameters import FLAG, NONE, Rule, number, one_of, whole_from
from .._progress import Progress
from .._threads import thread_count
from .cart_policy import CARTGrowth, count_features
from .problem import Problem
from .relearning import learn_like
from .settings import BY_TASK, Result, draw_seeds, rows_of

_OOB = one_of(["oob"])
_PRESETS = Rule(
    lambda name: not isinstance(name, str) or name in ("balanced", "balanced_subsample"),
    "None, 'balanced', 'balanced_subsample', a dict from labels to weights, or a list of such dicts",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestResult(Result):
    bags: list[Bags]
    tuning: Tuning | None = None
    oob_score: float | None = None
    out_of_bag: OutOfBag | None = None  # with `oob_score`, in memory


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestSettings(CARTGrowth):
    """The defaults are a random forest's. Extra trees have `splitter="random"` and no `bootstrap`."""

    rules = CARTGrowth.rules | {
        "n_estimators": whole_from(1),
        "bootstrap": FLAG,
        "oob_score": FLAG | Rule(callable, "a function of (y_true, y_pred)"),
        "warm_start": FLAG,
        "keep_targets": FLAG,
        "max_samples": NONE | whole_from(1) | number(lambda share: 0 < share < inf, "above 0"),
        "max_features": CARTGrowth.rules["max_features"] | _OOB,
        "min_samples_split": CARTGrowth.rules["min_samples_split"] | _OOB,
        "class_weight": _PRESETS,
    }

    n_estimators: int = 100
    max_features: Any = BY_TASK
    bootstrap: bool = True
    oob_score: Any = False
    max_samples: float | None = None
    warm_start: bool = False
    keep_targets: bool = False
    earlier: ForestResult | None = None  # the fit whose trees `warm_start` keeps
    missing: str = field(default="learn", init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._default_by_task("max_features", "sqrt", 1.0)

    def check(self) -> None:
        super().check()
        needs = {
            "oob_score": self.oob_score,
            "max_samples": self.max_samples is not None,
            'max_features="oob"': self.max_features == "oob",
            'min_samples_split="oob"': self.min_samples_split == "oob",
        }
        for name, is_asked in needs.items():
            if is_asked:
                self._need_bootstrap(name)
        if self.n_estimators < (n_kept := len(self._kept_seeds)):
            raise ValueError(
                f"n_estimators={self.n_estimators} is below the {n_kept} trees that warm_start keeps. "
                "Raise it, or set warm_start=False."
            )
        if self.n_estimators == n_kept:
            warnings.warn("With warm_start, raise n_estimators to grow more trees.", stacklevel=5)

    def weigh(self, sample_weight: Any, targets: Targets) -> Weighting:
        """Costs weigh no row: they only choose among the probabilities."""
        return weigh(sample_weight, self._weighs_draws_by, targets)

    def read_columns(self, X: Any, fit: Fit) -> tuple[Schema, Columns]:
        if self.earlier is None:
            return super().read_columns(X, fit)
        return learn_like(self.earlier.model, X, self.categorical_features, fit)

    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy:
        """Of the full trees that any tuning starts from."""
        full: dict[str, Any] = {"max_features": None, "min_samples_split": 2}
        tuned = {name: value for name, value in full.items() if getattr(self, name) == "oob"}
        return CARTGrowth.policy(replace(self, **tuned), schema, training, targets)

    def learn(self, problem: Problem, progress: Progress) -> ForestResult:
        training, n_threads = problem.training, thread_count(self.n_jobs)
        seeds, by_row = self._draw_seeds(), self.by_row(problem)
        record, bootstrap = bags.describe_rows(training, by_row, n_threads), None
        if self.bootstrap:
            given = by_row["weights"], by_row["groups"], seeds[0].number
            bootstrap = plan_bootstrap(self.max_samples, len(training.targets), *given)
            record |= {"n_draws": bootstrap.n_draws, "aside": bootstrap.aside}
        if self._balances_samples:
            balanced = weigh(training.weights, "balanced", Targets(training.targets, problem.classes))
            problem = _with_class_weights(problem, balanced.classes)
        source = RowsInMemory(training, bootstrap, n_threads)
        result = self._grow(problem, source, seeds, record, part_of(progress, 0, self._share_of_growing))
        if not (self.oob_score or self.keep_targets):
            return result
        samples = Samples(result.bags, record)
        in_bag = samples.in_bag(n_threads)
        if self.keep_targets:
            rows = training.columns, training.targets, training.weights, samples.tree_weights
            step = part_of(progress, self._share_of_growing, 1)
            known = in_bag if self.bootstrap else None, self._earlier_model
            result = replace(result, model=keep_targets(result.model, *rows, *known, n_threads, step))
        if not self.oob_score:
            return result
        found = out_of_bag.predict_out_of_bag(result.model, training, in_bag, n_threads)
        tally = out_of_bag.tally(result.model, training, found, callable(self.oob_score))
        return replace(result, oob_score=out_of_bag.score([tally], self._metric), out_of_bag=found)

    def learn_on_dask(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, progress: Progress
    ) -> ForestResult:
        from .._dask.forests import RowsOnWorkers
        from .on_dask import like_earlier, reading_for

        if groups is not None:
            raise ValueError("A fit on Dask does not cover groups. Call compute() on the data first.")
        seeds = self._draw_seeds()
        reading: CARTGrowth = replace(self, class_weight=self._weighs_draws_by, costs=None)
        if self.earlier:
            X, reading = like_earlier(self.earlier.model.schema, X, reading)
        with reading_for(reading, X, y, sample_weight) as (table, problem):
            if self._balances_samples:
                problem = _with_class_weights(problem, table.weigh_classes("balanced"))
            source = RowsOnWorkers(table, self.bootstrap, self.max_samples, seeds[0].number)
            if self.keep_targets:
                source.check_whole("keep_targets")
            result = self._grow(problem, source, seeds, bags.on_dask(), progress)
            if self.keep_targets:
                result = replace(
                    result, model=source.keep_targets(result.model, self._new(seeds), self._earlier_model)
                )
            if not self.oob_score:
                return result
            tallies = source.tally(result.model, self._new(seeds), callable(self.oob_score))
        return replace(result, oob_score=out_of_bag.score(tallies, self._metric))

    def by_row(self, problem: Problem) -> ByRow:
        """What the samples depend on. It has copies of the arrays, as the forest keeps them."""
        weights, groups, n_rows = problem.training.weights, None, len(problem.training.targets)
        if problem.groups is not None:
            self._need_bootstrap("groups")
            check_groups(problem.groups, n_rows)
            rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
            groups = np.full(n_rows, -1, np.intp)
            groups[rows] = number_groups(problem.groups, rows)[0]
        given = problem.weighting.given
        weights_copy = None if weights is None else weights.copy()
        given_copy = weights_copy if given is weights else None if given is None else given.copy()
        return ByRow(weights=weights_copy, groups=groups, sample_weight=given_copy)

    def _grow(
        self, problem: Problem, source: Source, seeds: list[Seed], record: Bags, progress: Progress
    ) -> ForestResult:
        if self.earlier:
            _check_continues(self.earlier.model, problem)
        if self.keep_targets:
            check_one_output(problem.training.targets.shape[1])
        costs = None if self.costs is None else read_costs(self.costs, problem.classes)
        recipe = Recipe(problem.policy, float(self.ccp_alpha), self._balances_samples)
        new_seeds, chosen = self._new(seeds), None
        trees: tuple[Nodes, ...] = ()
        if self._is_tuned:
            search = self._search(problem, recipe)
            chosen = self.earlier.tuning if self.earlier else None
            if chosen is None or not search.allows(chosen):
                share = search.n_trials / (search.n_trials + len(new_seeds))
                chosen, trees = search.run(source, seeds, self.n_estimators, part_of(progress, 0, share))
                trees, progress = (
                    trees[len(self._kept_seeds) : self.n_estimators],
                    part_of(progress, share, 1),
                )
            recipe = search.recipe_for(*chosen.choice)
        if rest := new_seeds[len(trees) :]:
            trees += source.grow(recipe, rest, progress)

        model = replace(problem.model(trees, is_forest=True), costs=costs)
        if self.bootstrap:  # a tree weighs each row by its draws
            model = replace(model, has_sample_weights=True)
        record = record | {"seeds": [seed.number for seed in new_seeds]}
        return ForestResult(
            model=join(self.earlier.model, model) if self.earlier else model,
            bags=bags.extended(self.earlier.bags if self.earlier else [], record),
            tuning=chosen,
        )

    def _search(self, problem: Problem, recipe: Recipe) -> Search:
        features, size = self.max_features, self.min_samples_split
        return Search(
            problem.model((), is_forest=True),
            recipe,
            None if features == "oob" else count_features(features, len(problem.schema.columns)),
            None if size == "oob" else max(2, rows_of(size, problem.training)),
        )

    def _draw_seeds(self) -> list[Seed]:
        """Of every tree, and of the trial trees if they are more."""
        n_seeds = max(self.n_estimators, TRIAL_TREES if self._is_tuned else 0)
        numbers = self._kept_seeds + draw_seeds(self.random_state, n_seeds)[len(self._kept_seeds) :]
        return [Seed(number, position) for position, number in enumerate(numbers)]

    def _new(self, seeds: list[Seed]) -> list[Seed]:
        return seeds[len(self._kept_seeds) : self.n_estimators]

    @property
    def _kept_seeds(self) -> list[int]:
        return [seed for record in self.earlier.bags for seed in record["seeds"]] if self.earlier else []

    @property
    def _earlier_model(self) -> Model | None:
        return self.earlier.model if self.earlier else None

    @property
    def _share_of_growing(self) -> float:
        """Of the progress bar."""
        return 0.75 if self.keep_targets else 1.0

    @property
    def _is_tuned(self) -> bool:
        return "oob" in (self.max_features, self.min_samples_split)

    @property
    def _metric(self) -> out_of_bag.Metric:
        return self.oob_score if callable(self.oob_score) else None

    @property
    def _balances_samples(self) -> bool:
        """Without `bootstrap` each sample is the table, which "balanced" balances."""
        return self.bootstrap and isinstance(self.class_weight, str) and self.class_weight != "balanced"

    @property
    def _weighs_draws_by(self) -> Any:
        if isinstance(self.class_weight, str):
            return None if self._balances_samples else "balanced"
        return self.class_weight

    def _need_bootstrap(self, name: str) -> None:
        if not self.bootstrap:
            raise ValueError(f"{name} needs bootstrap=True. Set that, or leave {name} out.")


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
