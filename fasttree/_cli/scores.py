"""How well predictions match the truth, beside a baseline that always gives the same prediction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fasttree._cli.phrases import grid, quoted, shortened, size
from fasttree._data.costs import Costs
from fasttree._fitted import Fitted
from fasttree._inspect.scores import area_under_curve
from fasttree._model.model import Model
from fasttree._predict.predictions import winners
from fasttree._table import Table
from fasttree._words import format_number, printable, text_width

MOST_CLASSES_RANKED = 100  # beyond this, a probability for each row and class costs more than the fit
_MOST_CLASSES_IN_A_MATRIX = 30
_WIDEST_MATRIX = 100
_CONFUSIONS_LISTED = 15

Floats = NDArray[np.float64]
Pairs = Counter[tuple[Any, Any]]  # the weight of each actual and predicted label


class Predicted(NamedTuple):
    values: NDArray[Any]  # positions in the model's classes, or numbers
    probabilities: Floats | None

    @staticmethod
    def by(fitted: Fitted, X: pl.DataFrame) -> "Predicted":
        values, model = fitted.predict(X), fitted.model
        if not model.classes:
            return Predicted(values, None)
        probabilities = fitted.predict_proba(X) if model.width <= MOST_CLASSES_RANKED else None
        return Predicted(np.searchsorted(model.classes[0], values), probabilities)

    @staticmethod
    def joined(parts: Sequence["Predicted"]) -> "Predicted":
        values, shares = zip(*parts, strict=True)
        return Predicted(np.concatenate(values), None if shares[0] is None else np.concatenate(shares))


@dataclass(frozen=True)
class _Confusion:
    actual: object
    predicted: object
    rows: float


@dataclass(frozen=True)
class Scored:
    """Some rows' true values, and a model's predictions for them."""

    model: Model
    truth: pl.Series
    predicted: Predicted
    given_weights: Floats | None

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.truth)) if self.given_weights is None else self.given_weights

    @property
    def labels(self) -> list[Any]:
        return self.model.classes[0].tolist()

    def describe(
        self, scored_on: str, positive: Any = None, costs: Mapping[tuple[Any, Any], float] | None = None
    ) -> list[str]:
        """Paragraphs that give the score. `costs` stand in for any that the model has."""
        title = f"Score {scored_on}" if self.given_weights is None else f"Weighted score {scored_on}"
        if not self.model.classes:
            return [f"{title}\n{self._errors()}"]
        pairs = self._pairs(self.predicted.values)
        matrix = _cost_matrix(costs, self.labels) if costs else self.model.costs
        return [
            f"{title}\n{self._accuracy(pairs, positive)}",
            "" if matrix is None else self._cost(pairs, matrix, is_new=bool(costs)),
            _confusion(pairs),
        ]

    def lift_by_tenths(self, positive: Any) -> str:
        """For a forest, which has no leaves to list: how a class gathers in the rows that it ranks first."""
        if self.predicted.probabilities is None:
            return ""
        chances, is_event = self.predicted.probabilities[:, self.labels.index(positive)], self._is(positive)
        # Rows that tie share their tenths evenly, whatever order the file has them in.
        ranks = np.unique(-chances, return_inverse=True)[1]
        rows, events = (np.append(0, np.bincount(ranks, self.weights * n).cumsum()) for n in (1, is_event))
        shares = np.arange(1, 11) / 10
        lines = [["top", "rate", "lift", "found"]]
        for share, found in zip(shares, np.interp(shares * rows[-1], rows, events), strict=True):
            recall = found / (events[-1] or np.nan)
            lines.append(
                [f"{share:.0%}", f"{found / share / rows[-1]:.1%}", f"{recall / share:.2f}", f"{recall:.1%}"]
            )
        return (
            f"Lift of {quoted(positive)} in the rows most likely to be so\n{grid(lines)}"
            if events[-1]
            else ""
        )

    def coverage(self, asked: float, ends: Floats) -> str:
        """How often the intervals, whose `ends` are two columns, hold the true value."""
        truth, (lower, upper) = self.truth.cast(pl.Float64).to_numpy(), ends.T
        covered = np.average((lower <= truth) & (truth <= upper), weights=self.weights)
        width = format_number(np.average(upper - lower, weights=self.weights))
        return f"Coverage of {100 * asked:g}% intervals: {covered:.1%}, at a mean width of {width}"

    def _is(self, label: Any) -> NDArray[np.bool_]:
        return self.truth.eq_missing(label).to_numpy()

    def _pairs(self, positions: NDArray[Any]) -> Pairs:
        rows = pl.DataFrame({"actual": self.truth, "predicted": positions, "weight": self.weights})
        labels, sums = self.labels, rows.group_by("actual", "predicted").sum().rows()
        return Counter({(actual, labels[at]): weight for actual, at, weight in sorted(sums)})

    def _errors(self) -> str:
        truth, weights = self.truth.cast(pl.Float64).to_numpy(), self.weights
        mean = np.average(truth, weights=weights)
        variance = np.average((truth - mean) ** 2, weights=weights)

        def measures(errors: Floats) -> list[str]:
            squared, absolute = (np.average(size, weights=weights) for size in (errors**2, np.abs(errors)))
            explained = f"{round(1 - squared / variance, 3) + 0:.3f}" if variance else "n/a"
            return [format_number(squared**0.5), format_number(absolute), explained]

        return grid(
            [
                ["", "RMSE", "MAE", "R2"],
                [self.model.noun, *measures(self.predicted.values - truth)],
                [f"baseline (always the mean, {format_number(mean)})", *measures(truth - mean)],
            ]
        )

    def _accuracy(self, pairs: Pairs, positive: Any) -> str:
        actual, predicted = _totals(pairs)

        def measures(right: float) -> list[str]:
            return [f"{right / pairs.total():.1%}", f"{size(right)} of {size(pairs.total())}"]

        [(majority, most)] = actual.most_common(1)
        text = grid(
            [
                ["", "accuracy", "rows right" if self.given_weights is None else "weight right"],
                [self.model.noun, *measures(sum(pairs[label, label] for label in actual))],
                [f"baseline (always the majority, {quoted(majority)})", *measures(most)],
            ]
        )
        ranked = self.labels[1:] if len(self.labels) == 2 else self.labels
        area = self._area(ranked if positive is None else [positive])
        if positive is None:
            mean = ", the mean of each class against the rest" * (len(ranked) > 1)
            return f"{text}\nAUC {area}{mean} (chance is 0.5)" if area else text
        hits = pairs[positive, positive]
        shares = f"precision {_share(hits, predicted[positive])}, recall {_share(hits, actual[positive])}"
        return f"{text}\nFor {quoted(positive)}: {shares}, AUC {area or 'n/a'} (chance is 0.5)"

    def _area(self, labels: Sequence[Any]) -> str:
        """The mean AUC of those of the classes that some rows have and some have not."""
        if (probabilities := self.predicted.probabilities) is None:
            return ""
        sides = (
            (probabilities[:, self.labels.index(label)], self.weights * self._is(label)) for label in labels
        )
        areas = [area_under_curve(chances, own, self.weights - own) for chances, own in sides]
        known = [area for area in areas if area is not None]
        return f"{np.mean(known):.3f}" if known else ""

    def _cost(self, pairs: Pairs, matrix: Costs, is_new: bool) -> str:
        labels = self.labels
        costs_of, unknown = dict(zip(labels, matrix, strict=True)), np.ones(len(labels))

        def total(pairs: Pairs) -> float:
            return sum(costs_of.get(pair[0], unknown)[labels.index(pair[1])] * pairs[pair] for pair in pairs)

        totals = {self.model.noun: total(pairs)}
        if is_new and self.predicted.probabilities is not None:
            cheapest = winners(self.predicted.probabilities, matrix)
            if (cheapest != self.predicted.values).any():
                totals["if it chose by these costs"] = total(self._pairs(cheapest))
        constants = sum(costs_of.get(actual, unknown) * weight for (actual, _), weight in pairs.items())
        totals[f"baseline (always the cheapest, {quoted(labels[np.argmin(constants)])})"] = np.min(constants)
        lines = ([name, format_number(cost / pairs.total()), size(cost)] for name, cost in totals.items())
        return grid([["", "mean cost", "total cost"], *lines])


def _cost_matrix(costs: Mapping[tuple[Any, Any], float], labels: list[Any]) -> Costs:
    """Unlike a fit, a score may give a right prediction a cost, or no cost to any error on a class."""
    matrix = 1 - np.eye(len(labels))
    for (actual, predicted), cost in costs.items():
        matrix[labels.index(actual), labels.index(predicted)] = cost
    return matrix


def _totals(pairs: Pairs) -> tuple[Counter[Any], Counter[Any]]:
    """The weight of each actual class, and of each predicted one."""
    actual, predicted = Counter[Any](), Counter[Any]()
    for pair, weight in pairs.items():
        actual[pair[0]] += weight
        predicted[pair[1]] += weight
    return actual, predicted


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "n/a"


def _confusion(pairs: Pairs) -> str:
    labels = sorted({label for pair in pairs for label in pair})
    if len(labels) > _MOST_CLASSES_IN_A_MATRIX:
        wrong = [_Confusion(*pair, rows) for pair, rows in pairs.most_common() if pair[0] != pair[1]]
        title = f"Commonest confusions ({len(labels):,} classes are too many for a matrix)"
        return f"{title}\n{Table(wrong[:_CONFUSIONS_LISTED])}"

    names = heads = shortened(map(printable, labels))
    if sum(text_width(name) + 2 for name in names) + max(map(text_width, names)) > _WIDEST_MATRIX:
        heads = [
            chr(ord("a") + place) if len(labels) <= 26 else f"#{place + 1}" for place in range(len(labels))
        ]
        names = [f"{head}: {name}" for head, name in zip(heads, names, strict=True)]
    lines, totals = [["", *heads, "recall", "precision"]], _totals(pairs)
    for name, actual in zip(names, labels, strict=True):
        shares = (_share(pairs[actual, actual], total[actual]) for total in totals)
        lines.append([name, *(size(pairs[actual, predicted]) for predicted in labels), *shares])
    return f"Confusion matrix (a row for each actual class, a column for each predicted one)\n{grid(lines)}"
