"""C4.5's settings."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from .._data.encoded import Columns
from .._data.schema import Schema
from .._data.targets import Targets
from .._data.weights import Weights
from .._grow.problem import Policy, Training
from .._parameters import FLAG, number, one_of
from .settings import Settings, capped


@dataclass(frozen=True, eq=False, kw_only=True)
class C45Settings(Settings):
    rules = Settings.rules | {
        "variant": one_of(["release8", "textbook"]),
        "min_cases": number(lambda cases: 0 < cases < inf, "above 0"),
        "prune": FLAG,
        "confidence": number(lambda confidence: 0 < confidence <= 0.5, "above 0, up to 0.5"),
        "subtree_raising": FLAG,
    }

    variant: str = "release8"
    min_cases: float = 2
    prune: bool = True
    confidence: float = 0.25
    subtree_raising: bool = True
    costs: None = field(default=None, init=False)

    def row_weights(
        self, schema: Schema, columns: Columns, targets: Targets, weights: Weights | None
    ) -> Weights | None:
        return None if weights is None else _case_counts(weights)

    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy:
        is_release8 = self.variant == "release8"
        return Policy(
            criterion="entropy",
            categories="multiway",
            missing="fractional",
            choice="release8" if is_release8 else "ratio",
            max_depth=capped(self.max_depth),
            min_rows_split=0 if is_release8 else 2,  # Release 8 stops by weight alone
            min_cases=float(self.min_cases) if is_release8 else 0.0,
            declared_classes=targets.declared_classes or _classes_with_weight(training),
            confidence=float(self.confidence) if self.prune else None,
            subtree_raising=bool(self.subtree_raising),
        )


def _case_counts(weights: Weights) -> Weights:
    """Scale the positive weights up to a mean of 1, if theirs is lower."""
    highest = weights.max()
    relative = weights / highest  # equal weights become exactly 1, and no sum overflows
    mean = relative.sum() / np.count_nonzero(weights)
    return relative / mean if mean * highest < 1 else weights


def _classes_with_weight(training: Training) -> int:
    if training.weights is None:
        return training.n_classes[0]
    return int(np.count_nonzero(np.bincount(training.targets[:, 0].astype(np.intp), training.weights)))
