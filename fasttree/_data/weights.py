"""Sample weights and class weights, as one weight a row."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .costs import Costs, cost_factors, read_costs
from .limits import MAX_TOTAL_WEIGHT, MIN_TOTAL_WEIGHT
from .tables import refuse_dask
from .targets import Targets

Weights = NDArray[np.float64]


def read_weights(sample_weight: Any, n_rows: int, is_partition: bool = False) -> Weights | None:
    """Check `sample_weight`. The result may be the caller's own array, so it must not be written to."""
    if sample_weight is None:
        return None
    refuse_dask(sample_weight)
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers, with none missing: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_rows} rows. Give each a weight."
        )
    if not is_partition or weights.any():
        check_weights(weights, "sample_weight")
    if not is_partition:
        check_total_weight(weights, "sample_weight")
    return np.require(weights, requirements=["C", "A"])


class Weighting(NamedTuple):
    """How a fit weighs its rows."""

    rows: Weights | None  # each sample weight times those of the row's classes; None if neither is given
    classes: tuple[Weights, ...]  # for each output, if `class_weight` is given
    has_sample_weights: bool  # whether the rows that count differ in sample weight
    has_copies: bool = False  # whether sample weights are given, and are whole numbers
    costs: Costs | None = None  # whose `cost_factors` are in `rows` too
    given: Weights | None = None  # the sample weights alone

    @property
    def factors(self) -> tuple[Weights, ...]:
        """The weight that the grower gives each class."""
        if self.costs is None:
            return self.classes
        return (cost_factors(self.costs) * (self.classes[0] if self.classes else 1),)

    @property
    def of_copies(self) -> Weights | None:
        """The weight of one copy of a row, or of one of each class; None where the rows count instead."""
        if not self.has_copies or len(self.classes) > 1:
            return None
        return self.factors[0] if self.factors else np.ones(1)


UNWEIGHTED = Weighting(None, (), False)


def weigh(sample_weight: Any, class_weight: Any, targets: Targets, costs: Any = None) -> Weighting:
    if costs is not None:
        return _with_costs(weigh(sample_weight, class_weight, targets), costs, targets)
    if sample_weight is None and class_weight is None:
        return UNWEIGHTED
    weights = read_weights(sample_weight, len(targets.values))
    is_uneven = weights is not None and are_uneven(weights)
    has_copies = weights is not None and are_copies(weights)
    if class_weight is None:
        return Weighting(weights, (), is_uneven, has_copies, given=weights)
    product = np.ones(len(targets.values)) if weights is None else weights.copy()
    choices, factors = choice_per_output(class_weight, len(targets.classes)), []
    for choice, classes, values in zip(choices, targets.classes, targets.values.T, strict=True):
        codes = values.astype(np.intp)
        factors.append(class_factors(choice, classes, codes, weights))
        with np.errstate(over="ignore"):
            product *= factors[-1][codes]
    check_weights(product, "sample_weight times class_weight")
    check_total_weight(product, "sample_weight times class_weight")
    return Weighting(product, tuple(factors), is_uneven, has_copies, given=weights)


def _with_costs(weighting: Weighting, costs: Any, targets: Targets) -> Weighting:
    matrix = read_costs(costs, targets.classes)
    rows = cost_factors(matrix)[targets.values[:, 0].astype(np.intp)]
    if weighting.rows is not None:
        with np.errstate(over="ignore"):
            rows *= weighting.rows
        check_total_weight(rows, "The weight times the cost")
    return weighting._replace(rows=rows, costs=matrix)


def are_uneven(sample_weight: NDArray[np.float64]) -> bool:
    """Whether the rows that count differ in weight."""
    return bool(((sample_weight > 0) & (sample_weight < sample_weight.max())).any())


def are_copies(sample_weight: NDArray[np.float64]) -> bool:
    """Whether the weights say how often each row was seen. No others are evidence that a level repeats."""
    return bool((sample_weight == np.floor(sample_weight)).all())


def class_factors(
    choice: Any, classes: NDArray[Any], codes: NDArray[np.intp], weights: Weights | None
) -> Weights:
    """The weight of each of one output's classes."""
    return (
        _balanced(codes, weights, len(classes)) if choice == "balanced" else _given(choice, classes.tolist())
    )


def check_weights(weights: Weights, owner: str) -> None:
    lowest, highest = weights.min(), weights.max()
    if not (lowest >= 0 and highest < np.inf):
        row = int(((weights >= 0) & (weights < np.inf)).argmin())
        raise ValueError(
            f"{owner} is {weights[row]} in row {row}. Make every weight finite and not negative."
        )
    if highest == 0:
        raise ValueError(f"{owner} is zero in every row. Make at least one weight non-zero.")


def check_total_weight(weights: Weights, owner: str, unit: float = 1.0) -> None:
    """Refuse weights, given in units of `unit`, whose sum the nodes could not hold."""
    with np.errstate(over="ignore"):
        total = weights.sum() * unit
    if total > MAX_TOTAL_WEIGHT:
        raise ValueError(
            f"{owner} adds up to more than {MAX_TOTAL_WEIGHT:g}, which is too much for float64. "
            "Divide every weight by the same large number."
        )
    if total < MIN_TOTAL_WEIGHT:
        raise ValueError(
            f"{owner} adds up to less than {MIN_TOTAL_WEIGHT:g}, where float64 loses its digits. "
            "Multiply every weight by the same large number."
        )


def choice_per_output(class_weight: Any, n_outputs: int) -> list[Any]:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return [class_weight] * n_outputs
    choices = list(class_weight) if isinstance(class_weight, list | tuple) else [class_weight]
    if len(choices) != n_outputs or not all(isinstance(choice, Mapping) for choice in choices):
        raise ValueError(
            'class_weight must be None, "balanced", a dict from labels to weights, or a list with a dict '
            f"for each output (y has {n_outputs}), not {class_weight!r}."
        )
    return choices


def _balanced(codes: NDArray[np.intp], weights: Weights | None, n_classes: int) -> Weights:
    """Factors that give each class the same total, and leave the sum of the weights as it is."""
    totals = np.bincount(codes, None if weights is None else weights / weights.max(), n_classes)
    each = totals.sum() / np.count_nonzero(totals)
    return np.divide(each, totals, out=np.zeros(len(totals)), where=totals > 0)


def _given(weight_of: Mapping[Any, Any], labels: list[Any]) -> Weights:
    for label, weight in weight_of.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(
                f"class_weight is {weight!r} for {label!r}. Make it a finite number, not negative."
            )
    # A fold may lack a class, so a spare key is taken for a slip only when some class has no key.
    spare = set(weight_of).difference(labels)
    if spare and (unweighted := [label for label in labels if label not in weight_of]):
        raise ValueError(
            f"class_weight names {sorted(spare, key=repr)}, which y lacks, and leaves out {unweighted[:10]}. "
            "Use the labels of y as its keys."
        )
    return np.array([weight_of.get(label, 1.0) for label in labels], dtype=np.float64)


def check_counts(targets: NDArray[np.float64], weights: Weights | None) -> None:
    counted = targets if weights is None else targets[weights > 0]
    if targets.min() < 0 or not counted.any():
        raise ValueError(
            'criterion="poisson" needs a y that is never negative and not all zero. Choose another criterion.'
        )
