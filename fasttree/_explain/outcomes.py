"""What a node predicts, and the training rows behind it, in words."""

import math
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.targets import class_position
from .._model.criteria import CRITERIA
from .._model.model import Model
from .._model.nodes import Nodes
from .._model.trends import as_observed
from .._words import counted, format_number, percent, printable


class Outcomes:
    """A tree's nodes, read one at a time."""

    def __init__(self, model: Model, positive: Any = None) -> None:
        self._model = model
        self._nodes = model.nodes
        self._node_values = model.node_values
        self._criterion = CRITERIA[model.criterion]
        self._classes = [classes.tolist() for classes in model.classes]
        self.labels = [label for classes in self._classes for label in classes]  # on through the outputs
        self.n_outputs = self._node_values.n_outputs
        self._digits = [_digits_to_tell_apart(values) for values in self._nodes.value.T]
        if positive is not None and len(model.classes) != 1:
            raise ValueError(
                "positive names a class, so it needs a tree of one output of classes. Leave it out."
            )
        self.positive = None if positive is None else class_position(positive, model.classes[0], "positive")

    @cached_property
    def spreads(self) -> NDArray[np.float64]:
        """The standard deviation of each node's targets; NaN under a criterion that does not record it."""
        impurity = self._nodes.impurity
        if self._criterion.loss != "squared_error":
            return np.full_like(impurity, math.nan)
        return impurity ** (1 / self._criterion.degree)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether a share of the weight is other than a share of the rows."""
        return (
            self._model.has_sample_weights
            or not self._follows_rows(self._nodes.weight)
            or any(np.ptp(factors) for factors in self._model.class_weights)
        )

    @cached_property
    def is_constrained(self) -> bool:
        """Whether a monotonic constraint may have moved some node's value.

        Early files tell of none, but there a moved value shows, as its parent's is no mean of its own.
        """
        nodes = self._nodes
        if (
            self.n_outputs > 1
            or len(self.labels) not in (0, 2)
            or self._criterion.uses_medians
            or "cart" not in self._criterion.algorithms
        ):
            return False
        if self._model.monotonic is not None:
            return bool(self._model.monotonic.any())
        values = self._node_values.dense(np.arange(len(nodes)))[:, -1]
        with np.errstate(all="ignore"):
            error = abs(nodes.sum_of_children(nodes.branch_share * values) - values)
            passes_all_on = np.isclose(nodes.sum_of_children(nodes.rows), nodes.rows)  # a refit's may stop
            return bool((error > 1e-9 * abs(values).max())[passes_all_on & ~nodes.is_leaf].any())

    @cached_property
    def recorded(self) -> Nodes:
        """The nodes as their rows were, before any constraint moved their values."""
        return as_observed(self._model) if self.is_constrained else self._nodes

    @cached_property
    def weighted_shares(self) -> NDArray[np.float64]:
        """Each class's share of its node's weight, beside `recorded.count_weight`."""
        if not self.is_constrained:
            return self._node_values.share
        return self.recorded.count_weight / np.repeat(self.recorded.weight, 2)

    @cached_property
    def observed_shares(self) -> NDArray[np.float64] | None:
        """The same as a share of the node's rows; None if the weights hide that."""
        model, nodes = self._model, self.recorded
        if not self.is_weighted:
            return self.weighted_shares
        if model.has_sample_weights or len(model.class_weights) != 1:
            return None
        factors = model.class_weights[0][nodes.count_class]
        with np.errstate(all="ignore"):
            counts = np.where(factors > 0, nodes.count_weight / factors, 0)
            totals = np.add.reduceat(counts, nodes.count_start[:-1])
            shares = counts / np.repeat(totals, np.diff(nodes.count_start))
        return shares if self._follows_rows(totals) else None

    def _follows_rows(self, amounts: NDArray[np.float64]) -> bool:
        """Whether the nodes' amounts are in proportion to their rows. Early files tell of no weights."""
        rows = self._nodes.rows
        with np.errstate(all="ignore"):
            is_close = np.isclose(amounts / amounts[0], rows / rows[0], rtol=1e-6, atol=1e-12)
        return bool(is_close[0] and (is_close | np.isnan(amounts)).all())

    def class_shares(self, node: int, shares: NDArray[np.float64] | None = None) -> dict[int, float]:
        """The share of every class in the node, by its place in `labels`; by default, its probability."""
        nodes, shares = (self._nodes, self._node_values.share) if shares is None else (self.recorded, shares)
        held = slice(nodes.count_start.item(node), nodes.count_start.item(node + 1))
        return dict(zip(nodes.count_class[held].tolist(), shares[held].tolist(), strict=True))

    def winners(self, node: int) -> list[int]:
        """For each output, the place in `labels` of the class that the node predicts."""
        firsts = accumulate(map(len, self._classes), initial=0)
        return [
            winner + first
            for winner, first in zip(self._node_values.winner[node].tolist(), firsts, strict=False)
        ]

    def prediction(self, node: int) -> list[Any]:
        """The node's label or value for each output."""
        if self.labels:
            return [self.labels[place] for place in self.winners(node)]
        return self._nodes.value[node].tolist()

    def predicted(self, node: int) -> str:
        return self.prediction_text(self.prediction(node))

    def prediction_text(self, outputs: list[Any]) -> str:
        words = map(printable, outputs) if self.labels else map(format_number, outputs, self._digits)
        return f"[{', '.join(words)}]" if self.n_outputs > 1 else next(words)

    def rows(self, node: int) -> str:
        return counted(self._nodes.rows.item(node), "row")

    def shares_of(self, places: Any, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each node's share of one class, or of a class for each node. `shares` is as `weighted_shares`."""
        nodes = self.recorded
        wanted = np.repeat(np.broadcast_to(places, len(nodes)), np.diff(nodes.count_start))
        return np.add.reduceat(shares * (nodes.count_class == wanted), nodes.count_start[:-1])

    @cached_property
    def _recorded_rates(self) -> NDArray[np.float64]:
        observed = self.observed_shares
        return self.shares_of(self.positive, self.weighted_shares if observed is None else observed)

    @cached_property
    def rates(self) -> NDArray[np.float64]:
        """The positive class's share of each node's rows; failing that of its weight, or as constrained."""
        rates = self._recorded_rates.copy()
        lost = np.flatnonzero(np.isnan(rates))
        rates[lost] = self._node_values.dense(lost)[:, self.positive]
        return rates

    def rate(self, node: int) -> str:
        assert self.positive is not None
        rate = self.rates.item(node)
        figure = f"{format_number(100 * rate, 2)}%" if 0 < rate < 0.0995 else percent(rate)
        basis = " by weight" * (self.observed_shares is None)
        if math.isnan(self._recorded_rates[node]):
            basis = " as constrained"
        return f"{figure} {printable(self.labels[self.positive])}{basis}"

    def evidence(self, node: int) -> str:
        """How far the node's rows bear out its prediction."""
        rows = self.rows(node)
        if not self._nodes.rows[node]:
            return "no rows"
        if self.positive is not None:
            lift = self.rates[node] / self.rates[0] if self.rates[0] else 0.0
            return f"{self.rate(node)}, lift {format_number(lift, 2)}, {rows}"
        if not self.labels:
            spread = self.spreads.item(node)
            if spread > 0 and self.n_outputs == 1:
                return f"± {format_number(spread, 3)}{' by weight' * self.is_weighted}, {rows}"
            return rows
        as_predicted = self._winning_shares(node)
        if self.is_constrained and math.isnan(self.weighted_shares[2 * node]):
            return f"{as_predicted} as constrained, {rows}"
        of_weight = self._winning_shares(node, self.weighted_shares) if self.is_constrained else as_predicted
        moved = f", {as_predicted} as constrained" * (as_predicted != of_weight)
        if self.observed_shares is None:
            return f"{of_weight} by weight{moved}, {rows}"
        if not self.is_weighted:
            return f"{of_weight} of {rows}{moved}"
        return f"{self._winning_shares(node, self.observed_shares)} of {rows}, {of_weight} by weight{moved}"

    def _winning_shares(self, node: int, shares: NDArray[np.float64] | None = None) -> str:
        by_place = self.class_shares(node, shares)
        return ", ".join(percent(by_place.get(place, 0)) for place in self.winners(node))

    def verdict(self, node: int) -> str:
        return f"{self.predicted(node)} ({self.evidence(node)})"


def _digits_to_tell_apart(values: NDArray[np.float64]) -> int:
    """Four significant digits, and one more for each that all the values share."""
    low, high = float(values.min()), float(values.max())
    ratio = max(-low, high) / (high - low) if high > low else 1
    return min(4 + int(math.log10(max(ratio, 1))), 17)
