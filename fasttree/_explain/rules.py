"""A tree as a table of rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._model.model import Model
from .._model.nodes import FRACTIONAL
from .._table import Table
from .measures import given_measures, recorded_measures
from .outcomes import Outcomes
from .outline import Branch, Outline
from .wording import column_name, values_text

Clauses: TypeAlias = dict[int, tuple[str, bool]]  # by column, the words and whether they hold an "or"


@dataclass(frozen=True, slots=True)
class ClassRule:
    """A rule of a classification tree. What no row measures is NaN."""

    node: int
    condition: str
    prediction: Any
    rows: float  # that meet the condition; a divided row counts as its fraction
    support: float  # their share of all the rows
    confidence: float  # the share of them that has the predicted class
    lift: float  # the confidence over that class's share of all the rows


@dataclass(frozen=True, slots=True)
class RateRule:
    """A rule of a classification tree, as it bears on one class."""

    node: int
    condition: str
    prediction: Any
    rows: float
    support: float
    events: float  # those of the rows that have the positive class
    rate: float  # their share
    low: float  # the ends of a 95% interval for the rate
    high: float
    lift: float


@dataclass(frozen=True, slots=True)
class ValueRule:
    """A rule of a regression tree. What no row measures is NaN."""

    node: int
    condition: str
    prediction: float
    rows: float
    support: float
    mean: float
    spread: float  # the standard deviation


@dataclass(frozen=True, slots=True)
class WeightedClassRule(ClassRule):
    """Where the rows have weights, the same measures follow by weight."""

    weighted_support: float
    weighted_confidence: float
    weighted_lift: float


@dataclass(frozen=True, slots=True)
class WeightedValueRule(ValueRule):
    """Where the rows have weights, the same measures follow by weight."""

    weighted_support: float
    weighted_mean: float
    weighted_spread: float


@dataclass(frozen=True, slots=True)
class WeightedRateRule(RateRule):
    """Where the rows have weights, the same measures follow by weight."""

    weighted_support: float
    weighted_events: float
    weighted_rate: float
    weighted_low: float
    weighted_high: float
    weighted_lift: float


def rules(
    model: Model, X: Any = None, y: Any = None, sample_weight: Any = None, positive: Any = None
) -> Table[Any]:
    """A rule for each place where rows end, measured on the training rows or on those given."""
    outcomes = Outcomes(model, positive)
    if (X is None) != (y is None) or (X is None and sample_weight is not None):
        raise ValueError("rules() measures on both X and y. Pass both, or neither for the training rows.")
    if X is None:
        measures = recorded_measures(model, outcomes)
    else:
        measures = given_measures(model, outcomes, X, y, sample_weight)
    is_weighted = outcomes.is_weighted if X is None else sample_weight is not None
    kinds: Any = (ValueRule, WeightedValueRule)
    if outcomes.labels:
        kinds = (ClassRule, WeightedClassRule) if positive is None else (RateRule, WeightedRateRule)
    conditions = [(end.node, _joined(clauses)) for end, clauses in _paths(Outline(model)) if not end.split]
    found = [
        kinds[is_weighted](node, condition, outcomes.prediction(node)[0], *measures[node].tolist())
        for node, condition in conditions
    ]
    if positive is not None:
        by_weight = is_weighted and (X is not None or outcomes.observed_shares is None)
        field = "weighted_rate" if by_weight else "rate"
        found.sort(key=lambda rule: 1 if math.isnan(rate := getattr(rule, field)) else -rate)
    return Table(found)


def row_conditions(model: Model) -> tuple[dict[int, str], dict[int, str]]:
    """By node, the condition of a row that ends there, and of one that a missing value divides there."""
    outline, nodes = Outline(model), model.nodes
    ended, divided = {}, {}
    for branch, clauses in _paths(outline):
        if branch.split is None:
            ended[branch.node] = _joined(clauses)
        elif nodes.missing_branch[branch.node] == FRACTIONAL:
            column = branch.split.tests[0].column
            missing = f"{column_name(model.schema, column)} is missing", False
            divided[branch.node] = _joined(clauses | {column: missing})
    return ended, divided


def _paths(outline: Outline) -> Iterator[tuple[Branch, Clauses]]:
    """Each branch, and the conditions on the way to it, merged into one for each column."""
    clauses: Clauses = {}
    replaced: list[tuple[int, tuple[str, bool] | None]] = []  # by each branch of the path
    for branch in outline.walk():
        if branch.merged:
            while len(replaced) >= branch.depth:
                column, earlier = replaced.pop()
                if earlier:
                    clauses[column] = earlier
                else:
                    del clauses[column]
            column = branch.merged.column
            replaced.append((column, clauses.get(column)))
            clauses[column] = _clause(outline, branch)
        yield branch, clauses


def _joined(clauses: Clauses) -> str:
    words = (f"({text})" if has_or and len(clauses) > 1 else text for text, has_or in clauses.values())
    return " and ".join(words) or "always"


def _clause(outline: Outline, branch: Branch) -> tuple[str, bool]:
    merged = branch.merged
    assert merged
    if branch.is_other:
        return f"{values_text(outline.schema, merged.column, merged.values)} (any other level)", False
    values, missing = outline.plainest(merged, merged.values), outline.missing_words(merged)
    return values_text(outline.schema, merged.column, values, missing), bool(missing) and not values.is_empty
