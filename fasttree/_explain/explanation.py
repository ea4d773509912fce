"""Why one row got its prediction."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from .._data.cells import encode_row
from .._data.rows import read_row
from .._model import topology
from .._model.model import Model
from .._model.splits import Split
from .._predict.predictions import predictions_of
from .._table import Table
from .._words import percent
from .outcomes import Outcomes
from .outline import ANY_OTHER_LEVEL, Branch, Outline
from .wording import column_name, date_text, level_text, values_text

_DEEPEST_INDENT = 20
_MOST_CLASSES = 5  # in the headline


@dataclass(frozen=True, slots=True)
class Step:
    """A branch that the row, or a part of it, took."""

    node: int  # that it reached
    feature: str
    value: str  # the row's own, in words
    test: str
    reason: str  # why it came this way without a value that meets the test; otherwise empty
    share: float  # of the row that came this far
    outcome: str  # the node's prediction, if the row ends there; otherwise empty
    divisions: int = field(repr=False)  # how many missing values have divided the row so far
    is_part: bool = field(repr=False)  # whether this step is one of those divisions


class Explanation(Table[Step]):
    """The steps that a row took, in order, and its `prediction`.

    `probabilities` maps each class to its probability. It is empty in regression and with several outputs.
    """

    prediction: Any
    probabilities: dict[Any, float]
    _headline: str

    def __repr__(self) -> str:
        return "\n".join([self._headline, *map(_sentence, self)])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def _sentence(step: Step) -> str:
    indent = "  " * min(step.divisions, _DEEPEST_INDENT) + ("- " if step.is_part else "  ")
    facts = f"it is {step.value}; {step.reason}" if step.reason else f"it is {step.value}"
    is_plain = step.test in (f"{step.feature} = {step.value}", f"{step.feature} is {step.value}")
    words = step.test if is_plain and not step.reason else f"{step.test} ({facts})"
    return f"{indent}[{step.node}] {words}" + (f" → {step.outcome}" if step.outcome else "")


def explain(model: Model, row: Any) -> Explanation:
    """Follow a row down the tree. The prediction itself is `predict`'s."""
    raw = read_row(row, model.schema)
    outcomes = Outcomes(model)
    trail = _Trail(model, raw)
    explanation = Explanation(trail.steps(outcomes))
    explanation.prediction = prediction = predictions_of(model).one(raw)
    explanation.probabilities = {}
    outputs = list(prediction) if outcomes.n_outputs > 1 else [prediction]
    headline = f"Predicted {outcomes.prediction_text(outputs)}"
    if outcomes.labels and outcomes.n_outputs == 1:
        [shares] = predictions_of(model).probabilities(trail.values[None], 1)
        explanation.probabilities = dict(zip(outcomes.labels, shares.tolist(), strict=True))
        headline += f" ({_odds(explanation.probabilities)}{', by weight' * outcomes.is_weighted})"
    if model.costs is not None:
        headline += " at the least expected cost"
    n_ends = sum(bool(step.outcome) for step in explanation)
    if n_ends > 1:
        headline += f", a weighted average of {n_ends} outcomes"
    explanation._headline = headline + (", because:" if explanation else ", as is every row.")
    return explanation


def _odds(probabilities: dict[Any, float]) -> str:
    likeliest = sorted(probabilities.items(), key=lambda entry: -entry[1])[:_MOST_CLASSES]
    return ", ".join(f"{level_text(label)} {percent(share)}" for label, share in likeliest if share)


class _Trail:
    """One row's way down a tree, which the predictor finds, in words."""

    def __init__(self, model: Model, raw: Mapping[Any, Any]) -> None:
        self._outline = Outline(model)
        self._raw = raw
        self.values = np.array(encode_row(raw, model.schema), np.float64)
        nodes, stops = model.nodes, predictions_of(model).predictor.stops(self.values[None])
        self._entered = set(topology.paths(nodes.parent, nodes.depth, stops.start, stops.node)[1].tolist())
        self._turns: dict[int, tuple[float, str]] = {}  # the part of a row that enters a node, and why

    def steps(self, outcomes: Outcomes) -> Iterator[Step]:
        path = [(1.0, 0)]  # the share that reaches each node of the path, and the divisions so far
        for branch in self._outline.walk(self._choose):
            if branch.condition is None:
                continue
            part, reason = (1, "") if branch.is_other else self._turns[branch.node]
            share, divisions = path[branch.depth - 1]
            share, divisions = share * part, divisions + (part < 1)
            path[branch.depth :] = [(share, divisions)]
            yield Step(
                node=branch.node,
                feature=column_name(self._outline.schema, branch.condition.column),
                value=self._value_text(branch.condition.column),
                test=self._test(branch),
                reason=reason.format(percent(share)) if part < 1 else reason,
                share=share,
                outcome="" if branch.split else outcomes.verdict(branch.node),
                divisions=divisions,
                is_part=part < 1,
            )

    def _test(self, branch: Branch) -> str:
        assert branch.condition
        if branch.is_other:
            return self._outline.label(branch)
        return values_text(self._outline.schema, branch.condition.column, self._outline.values(branch))

    def _choose(self, split: Split, depth: int) -> list[int]:
        taken = [branch for branch, child in enumerate(split.children) if child in self._entered]
        self._turns.update((split.children[branch], self._turn(split, branch)) for branch in taken)
        return taken or [ANY_OTHER_LEVEL]

    def _turn(self, split: Split, branch: int) -> tuple[float, str]:
        """The part of the row that took a branch, and the reason."""
        own = split.tests[0]
        for test in split.tests:
            if (values := test.branches[branch]).holds(self.values[test.column]):
                surrogate = self._outline.test_text(test.column, values)
                return 1, "" if test is own else f"the surrogate {surrogate} holds"
        if split.missing_branch is None:
            return split.missing_shares[branch], "{} of the row comes this way"
        if not math.isnan(self.values[own.column]):
            return 1, "levels that are rare or new here go this way"
        return 1, "" if own.branches[branch].is_empty else "missing values go this way"

    def _value_text(self, position: int) -> str:
        column, value = self._outline.schema.columns[position], self.values[position]
        if math.isnan(value):
            return "missing"
        if column.kind == "category":
            return level_text(
                self._raw[column.name] if value == len(column.levels) else column.levels[int(value)]
            )
        return date_text(value) if column.kind == "date" else str(self._raw[column.name]).removesuffix(".0")
