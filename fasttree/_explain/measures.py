"""The figures of each node's rule, from the training rows as the tree records them, or from given rows.

Each result has a row for each node: its count of rows, its figures by row, and any figures by weight. The
figures are the support and then those of the rule's kind, in the order of its fields.
"""

import math
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data.weights import read_weights
from .._model.criteria import CRITERIA
from .._model.model import Model
from .._predict.predictions import encode_with_targets, predictions_of
from .._predict.predictor import by_rows, take_rows
from .outcomes import Outcomes

Floats: TypeAlias = NDArray[np.float64]

_BLOCK_ROWS = 8192  # a row with missing values may reach thousands of leaves
_Z = NormalDist().inv_cdf(0.975)


@np.errstate(invalid="ignore", divide="ignore")
def recorded_measures(model: Model, outcomes: Outcomes) -> Floats:
    """From the training rows. None of them ended at an inner node."""
    nodes = outcomes.recorded
    has_rows = nodes.is_leaf & (nodes.rows > 0)
    rows, weight, if_rows = nodes.rows * has_rows, nodes.weight * has_rows, np.where(has_rows, 1, math.nan)
    if model.classes:
        shares, units = outcomes.observed_shares, _recorded_units(model, outcomes)
        if shares is None:
            shares = np.full(len(nodes.count_weight), math.nan)
        by_row = _of_shares(model, outcomes, shares, rows, (1, 1))
        by_weight = _of_shares(model, outcomes, outcomes.weighted_shares, weight, units)
    else:
        means = math.nan if CRITERIA[model.criterion].uses_medians else nodes.value[:, 0]
        by_weight = [means * if_rows, outcomes.spreads * if_rows]
        by_row = [math.nan * if_rows] * 2 if outcomes.is_weighted else by_weight
    if not outcomes.is_weighted:
        return np.column_stack([rows, weight / nodes.weight[0], *by_row])
    return np.column_stack([rows, rows / nodes.rows[0], *by_row, weight / nodes.weight[0], *by_weight])


def _of_shares(model: Model, outcomes: Outcomes, shares: Floats, amount: Floats, units: Any) -> list[Floats]:
    nodes, measured = outcomes.recorded, _class_measured(model, outcomes)
    at_root = slice(nodes.count_start[1])
    overall = np.bincount(nodes.count_class[at_root], shares[at_root], len(model.classes[0]))
    hits = outcomes.shares_of(measured, shares) * amount
    hits = np.where(np.isclose(hits, np.rint(hits), rtol=1e-7, atol=0), np.rint(hits), hits)
    return _of_hits(outcomes, np.minimum(hits, amount), amount, overall[measured], units)


def _recorded_units(model: Model, outcomes: Outcomes) -> tuple[Any, Any]:
    """What an event and another row weigh in each node. The tree has only their mean sample weight."""
    nodes = outcomes.recorded
    if outcomes.positive is None:
        return 1, 1
    factors = model.class_weights[0] if model.class_weights else np.ones(len(model.classes[0]))
    factor, firsts = factors[nodes.count_class], nodes.count_start[:-1]
    sample_weight = np.add.reduceat(np.where(factor > 0, nodes.count_weight / factor, 0), firsts) / nodes.rows
    others = outcomes.weighted_shares * (nodes.count_class != outcomes.positive)
    other_factor = np.add.reduceat(others * factor, firsts) / np.add.reduceat(others, firsts)
    other_factor = np.nan_to_num(other_factor, nan=np.nan_to_num(other_factor[0], nan=1))
    return sample_weight * (factors[outcomes.positive] or 1), sample_weight * other_factor


def given_measures(model: Model, outcomes: Outcomes, X: Any, y: Any, sample_weight: Any) -> Floats:
    """From new rows. As in a fit, a row of weight 0 is left out."""
    columns, targets = encode_with_targets(model, X, y)
    weights = read_weights(sample_weight, len(targets))
    given = model, outcomes, by_rows(columns), targets[:, 0]
    if weights is None:
        return _weighed(*given, np.ones(len(targets)))
    return np.hstack([_weighed(*given, np.sign(weights)), _weighed(*given, weights)[:, 1:]])


@np.errstate(invalid="ignore")  # 0 / 0 where no row ends
def _weighed(model: Model, outcomes: Outcomes, columns: Any, targets: Floats, weights: Floats) -> Floats:
    """Each node's weight, its share of all, and the figures of its targets."""

    def totals(*amounts: Any) -> Floats:
        """Add up each `amount(row, node)` by weight, over the parts of rows that end at each node."""
        sums = np.zeros((len(amounts), len(model.nodes)))
        for first in range(0, len(targets), _BLOCK_ROWS):
            block = np.arange(first, min(first + _BLOCK_ROWS, len(targets)))
            stops = predictions_of(model).predictor.stops(take_rows(columns, block))
            row = np.repeat(block, np.diff(stops.start))
            for total, amount in zip(sums, amounts, strict=True):
                np.add.at(total, stops.node, stops.reach * weights[row] * amount(row, stops.node))
        return sums

    if not model.classes:
        value = model.nodes.value[:, 0]
        weight, excess = totals(lambda row, node: 1, lambda row, node: targets[row] - value[node])
        mean = value + excess / weight
        [squares] = totals(lambda row, node: (targets[row] - mean[node]) ** 2)
        return np.column_stack([weight, weight / weights.sum(), mean, np.sqrt(squares / weight)])

    measured, units = _class_measured(model, outcomes), [np.ones(1)] * 2
    weight, hits = totals(lambda row, node: 1, lambda row, node: targets[row] == measured[node])
    if outcomes.positive is not None and ((weights != 0) & (weights != 1)).any():
        # The weights are scaled, so that their squares stay finite.
        scaled, is_event = weights / weights.max(), targets == outcomes.positive
        for at, is_counted in enumerate([is_event, ~is_event]):
            amounts = (is_counted, is_counted * scaled)
            own, squares = totals(*(lambda row, node, x=x: x[row] for x in amounts))
            overall = np.nan_to_num(squares.sum() / own.sum(), nan=1)
            units[at] = weights.max() * np.nan_to_num(squares / own, nan=overall)
    by_class = np.bincount(targets.astype(np.intp) + 1, weights, len(model.classes[0]) + 1)
    figures = _of_hits(outcomes, hits, weight, by_class[measured + 1] / weights.sum(), units)
    return np.column_stack([weight, weight / weights.sum(), *figures])


def _class_measured(model: Model, outcomes: Outcomes) -> NDArray[np.int32]:
    """The class whose share each node's rule gives."""
    winner = model.node_values.winner[:, 0]
    return winner if outcomes.positive is None else np.full_like(winner, outcomes.positive)


def _of_hits(outcomes: Outcomes, hits: Floats, amount: Floats, overall: Any, units: Any) -> list[Floats]:
    """A class rule's figures, from how much of each node's rows or weight has the class."""
    share = hits / amount
    if outcomes.positive is None:
        return [share, share / overall]
    return [hits, share, *_interval(hits, np.maximum(amount - hits, 0), *units), share / overall]


def _interval(events: Floats, others: Floats, event_unit: Any, other_unit: Any) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for the share of events.

    A unit is the sum of some rows' squared weights over that of their weights, so that their weight over it
    is Kish's effective number of rows. The interval is found for those numbers, and its ends weighed again.
    """
    k, m = events / event_unit, others / other_unit
    reach = _Z * np.sqrt(k * m / (k + m) + _Z**2 / 4)
    ends = []
    for sign in (-1, 1):
        for_events = np.where((k == 0) & (sign < 0), 0, k + _Z**2 / 2 + sign * reach) * event_unit
        for_others = np.where((m == 0) & (sign > 0), 0, m + _Z**2 / 2 - sign * reach) * other_unit
        ends.append(for_events / (for_events + for_others))
    return ends[0], ends[1]
