"""A criterion, weights and costs, as whole numbers that each row adds to the sums of a leaf.

Sums of whole numbers are the same in any order, so ties fall alike on every machine.
"""

from dataclasses import dataclass
from math import ceil, frexp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.costs import Costs, cost_factors
from .dispatch import Formula

Floats = NDArray[np.float64]

_LOSS_BITS = 58  # of the sum of all the bases, which leaves room for arithmetic in 64 bits
_EXACT_BITS = 52  # of a sum that a float64 holds
_ROUGH_BITS = 30  # of a sum in a lane
_MOST_COPIES = 1 << 24
_SAFELY_ABOVE = 1 + 2.0**-46  # so that a rounded score never passes the base


@dataclass(frozen=True, eq=False)
class Amounts:
    """A leaf has `width` sums. A row adds its amounts to neighbouring ones, from its `slot` on."""

    formula: int
    width: int
    slot: NDArray[np.int32]
    label: NDArray[np.int32]  # a bit for the row's class; several bits where it has none of its own
    weight: Floats
    base: NDArray[np.int64]
    exact: Floats  # (rows, terms)
    unit: float  # the loss that one unit of score saves
    rough: NDArray[np.int32]  # the same amounts in coarser units, for the lanes
    rough_unit: float
    lightest: int  # the least that a row adds to a leaf's weight in the lanes
    margin: float  # the most loss that a row's rough amounts can add


def of_classes(
    classes: NDArray[np.intp], weights: Floats, criterion: str, costs: Costs | None, min_rows: int = 1
) -> Amounts:
    """`weights` include the factors of any costs. With two classes, that is all there is to them."""
    weight = _whole(weights[:, None])[:, 0]
    if criterion == "error" and costs is not None and len(costs) > 2:
        savings = costs.max(axis=1, keepdims=True) - costs  # of each prediction, against the worst
        exact = _whole((weights / cost_factors(costs)[classes])[:, None] * savings[classes])
        formula, width, slot = Formula.GREATEST, len(costs), np.zeros_like(classes)
    else:
        is_present = np.bincount(classes) > 0
        classes, width = (np.cumsum(is_present) - 1)[classes], int(is_present.sum())
        formula, slot, exact = (
            Formula.GINI if criterion == "gini" else Formula.GREATEST,
            classes,
            weight[:, None],
        )
        if criterion == "error" and width <= 2 and min_rows == 1:  # one sum cannot tell a leaf's size
            formula, width, slot = Formula.SIGNED, 1, np.zeros_like(classes)
            exact = exact * (2 * classes - 1)[:, None]
    unit, step = 2.0 ** (_LOSS_BITS - _EXACT_BITS), _step(exact)
    rough = np.trunc(exact / step)
    return Amounts(
        formula,
        width,
        slot.astype(np.int32),
        np.where(classes < 31, 1 << np.minimum(classes, 30), -1).astype(np.int32),
        weight,
        np.ceil(np.abs(exact).max(axis=1) * unit * (_SAFELY_ABOVE if criterion == "gini" else 1)).astype(
            np.int64
        ),
        exact,
        unit,
        rough.astype(np.int32),
        unit * step,
        int(np.abs(rough).sum(axis=1).min()),
        unit * 2 * float(np.abs(exact - rough * step).max()),
    )


def of_numbers(targets: Floats, weights: Floats) -> Amounts:
    are_copies = weights.sum() <= _MOST_COPIES and bool((weights == np.rint(weights)).all())
    weight = weights if are_copies else _whole(weights[:, None])[:, 0]
    offsets = _scaled(targets, np.abs(targets).max(), 0)
    mean = (weight * offsets).sum() / weight.sum()
    offsets -= offsets[
        np.lexsort((offsets, np.abs(offsets - mean)))[0]
    ]  # a target, so that whole ones stay so
    offsets = _scaled(offsets, (weight * np.abs(offsets)).sum(), _EXACT_BITS)
    amount = weight * np.rint(offsets) if are_copies else np.rint(weight * offsets)
    squares = amount * amount / weight
    unit = 2.0 ** (_LOSS_BITS - frexp(squares.sum())[1])

    # A lower weight can only raise a score. A change in an amount moves it by at most twice the leaf's mean.
    weight_step, amount_step = _step(weight[:, None]), _step(amount[:, None])
    rough_weight = np.floor(weight / weight_step)
    rough_amount = np.where(rough_weight > 0, np.rint(amount / amount_step), 0)
    margin = 2 * np.abs(amount / weight).max() * np.abs(amount - rough_amount * amount_step).max()
    return Amounts(
        Formula.MEAN,
        2,
        np.zeros(len(weight), np.int32),
        np.full(len(weight), -1, np.int32),
        weight,
        np.ceil(squares * unit * _SAFELY_ABOVE).astype(np.int64),
        np.column_stack([weight, amount]),
        unit,
        np.column_stack([rough_weight, rough_amount]).astype(np.int32),
        unit * amount_step * amount_step / weight_step,
        int(rough_weight.min()),
        unit * float(margin),
    )


def _scaled(values: Floats, total: Any, bits: int) -> Floats:
    """Times the power of two that brings `total` just under so many bits."""
    return np.ldexp(values, bits - frexp(total)[1])


def _whole(amounts: Floats) -> Floats:
    """Rounded to as many digits as their sums can keep. None that is positive becomes 0."""
    return np.maximum(np.rint(_scaled(amounts, amounts.max(axis=1).sum(), _EXACT_BITS)), amounts > 0)


def _step(amounts: Floats) -> float:
    """A unit in which sums fit in a lane: if possible, one that divides every amount."""
    least = np.abs(amounts).sum() / 2**_ROUGH_BITS
    return float(max(np.gcd.reduce(amounts.astype(np.int64), axis=None), ceil(least), 1))
