"""The columns that a model leans on, the most useful first."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttree._cli.meanings import checked_reading
from fasttree._cli.phrases import listed, shortened
from fasttree._cli.progress import step
from fasttree._cli.reading.training import TrainingTable
from fasttree._model.model import Model
from fasttree._table import Table
from fasttree._words import format_number

if TYPE_CHECKING:
    from fasttree._cli.growing import Grown

_BAR_LENGTH = 30


@dataclass(frozen=True)
class _Share:
    column: str
    share: str
    bar: str


@dataclass(frozen=True)
class _Rise:
    column: str
    rise: float
    error: str
    bar: str


def out_of_bag(grown: "Grown", table: TrainingTable) -> list[list[Any]]:
    """Each column of a forest, with its importance and standard error, as a model records them."""
    from fasttree._fitting.forest_importances import oob_importances

    rows = table.X, table.target.values, table.weights, grown.problem.groups
    try:
        with step("Measuring importances") as progress:
            found = oob_importances(
                grown.plan.settings, grown.model, grown.result.bags, *rows, progress=progress
            )
    except ValueError:  # too few rows were out of bag to shuffle
        return []
    figures = np.nan_to_num([(row.importance, row.standard_error) for row in found]).tolist()
    return [[str(row.feature), *pair] for row, pair in zip(found, figures, strict=True)]


def describe(model: Model) -> str:
    """A forest's importances out of bag, if its fit recorded them; or else by the fall in impurity."""
    names = dict(zip(map(str, model.schema.names), shortened(model.schema.names), strict=True))
    used = [str(model.schema.names[place]) for place in model.tested]
    rows: list[Any]
    if model.is_forest and (measured := checked_reading(model).get("importances")):
        loss = "Brier score" if model.classes else "squared error"
        title = f"the rise in the trees' {loss} out of bag when a column is shuffled, and its standard error"
        total = sum(max(rise, 0) for _, rise, _ in measured) or 1
        rows = [
            _Rise(names[name], rise, "± " + format_number(float(f"{error:.2g}")), _bar(rise / total))
            for name, rise, error in sorted(measured, key=lambda row: -row[1])
            if name in used
        ]
    else:
        title = "each column's share of the fall in impurity"
        shares = dict(zip(names, model.feature_importances, strict=True))
        used = sorted(filter(shares.get, names), key=lambda name: -shares[name])
        rows = [_Share(names[name], f"{shares[name]:6.1%}", _bar(shares[name])) for name in used]
    lines = [f"Importances ({title})", *str(Table(rows)).splitlines()[1:]]
    if unused := sorted(set(names) - set(used), key=list(names).index):
        lines.append(f"Not used: {listed(unused)}")
    return "\n".join(lines)


def _bar(share: float) -> str:
    return "#" * round(_BAR_LENGTH * share)
