"""A forest's settings."""

import warnings
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from .._bagging.bags import seeds_of
from .._data.columns import Fit
from .._data.encoded import Columns
from .._data.schema import Schema
from .._data.targets import Targets
from .._data.weights import Weighting, weigh
from .._grow.problem import Policy, Training
from .._parameters import FLAG, NONE, Rule, number, one_of, whole_from
from .._progress import Progress
from .cart_policy import CARTGrowth
from .forest_steps import ForestFit, ForestResult
from .problem import Problem
from .relearning import learn_like
from .settings import BY_TASK

_OOB = one_of(["oob"])
_PRESETS = Rule(
    lambda name: not isinstance(name, str) or name in ("balanced", "balanced_subsample"),
    "None, 'balanced', 'balanced_subsample', a dict from labels to weights, or a list of such dicts",
)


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
        if self.n_estimators < (n_kept := len(seeds_of(self.earlier.bags)) if self.earlier else 0):
            raise ValueError(
                f"n_estimators={self.n_estimators} is below the {n_kept} trees that warm_start keeps. "
                "Raise it, or set warm_start=False."
            )
        if self.n_estimators == n_kept:
            warnings.warn("With warm_start, raise n_estimators to grow more trees.", stacklevel=5)

    def weigh(self, sample_weight: Any, targets: Targets) -> Weighting:
        """Costs weigh no row: they only choose among the probabilities."""
        return weigh(sample_weight, self.class_weight_of_rows, targets)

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
        if problem.groups is not None:
            self._need_bootstrap("groups")
        return ForestFit(self).in_memory(problem, progress)

    def learn_on_dask(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, progress: Progress
    ) -> ForestResult:
        if groups is not None:
            raise ValueError("A fit on Dask does not cover groups. Call compute() on the data first.")
        return ForestFit(self).on_dask(X, y, sample_weight, progress)

    @property
    def is_tuned(self) -> bool:
        return "oob" in (self.max_features, self.min_samples_split)

    @property
    def balances_samples(self) -> bool:
        """Without `bootstrap` each sample is the table, which "balanced" balances."""
        return self.bootstrap and isinstance(self.class_weight, str) and self.class_weight != "balanced"

    @property
    def class_weight_of_rows(self) -> Any:
        """The part of `class_weight` that goes into the rows' weights, before any are drawn."""
        if isinstance(self.class_weight, str):
            return None if self.balances_samples else "balanced"
        return self.class_weight

    def _need_bootstrap(self, name: str) -> None:
        if not self.bootstrap:
            raise ValueError(f"{name} needs bootstrap=True. Set that, or leave {name} out.")
