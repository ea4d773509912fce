"""The one table of criteria. Their formulas are in `_grow/targets/criteria.pxi`."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Criterion:
    """An impurity. Each trait lets the grower take a fast path, so a new criterion is right without any."""

    for_classes: bool
    algorithms: tuple[str, ...]  # whose estimators take it
    degree: int = 0  # the power of the target's unit in which it is measured
    loss: str = "brier"  # of a held-out row, by its name in `_prune/losses.pyx`

    uses_medians: bool = False  # then its cost is no function of sums, and it works from the rows
    needs_positive_means: bool = False

    is_concave: bool = False  # in the sums: so no split raises the cost, and levels may be ordered by mean
    is_quadratic: bool = False  # it is the squared error of the targets, or of the class indicators
    is_below_chi_squared: bool = False  # its gain is at most what `gain_per_square` makes of squared error
    packs: bool = False  # `packed_estimates.pxi` can estimate its gain from packed sums
    bounds_bins: bool = False  # `bounds.pxi` holds for it, which a fit on Dask needs too
    subtracts: bool = False  # it can bear the rounding errors of a histogram that was found by subtraction


_SMOOTH: dict[str, Any] = dict.fromkeys(
    ["is_concave", "is_below_chi_squared", "packs", "bounds_bins", "subtracts"], True
)

CRITERIA = {
    "gini": Criterion(True, ("id3", "cart"), is_quadratic=True, **_SMOOTH),
    "entropy": Criterion(True, ("id3", "c45", "cart"), **_SMOOTH),
    "squared_error": Criterion(False, ("id3", "cart"), 2, "squared_error", is_quadratic=True, **_SMOOTH),
    "std": Criterion(False, ("id3",), 1, "squared_error", bounds_bins=True),
    "poisson": Criterion(
        False,
        ("cart",),
        1,
        "poisson",
        needs_positive_means=True,
        is_concave=True,
        is_below_chi_squared=True,
        packs=True,
    ),
    "absolute_error": Criterion(False, ("cart",), 1, "absolute_error", uses_medians=True),
}


def criteria_of(algorithm: str, for_classes: bool) -> list[str]:
    return [
        name
        for name, row in CRITERIA.items()
        if algorithm in row.algorithms and row.for_classes == for_classes
    ]
