"""Running a saved model on a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fasttree._cli import meanings
from fasttree._cli.percentages import check_scales
from fasttree._cli.phrases import listed, option, quoted, rows_left_out
from fasttree._cli.reading.header import find_name, name_key
from fasttree._cli.reading.matching import MatchedTable, read_for_model
from fasttree._cli.report import lost_cells
from fasttree._cli.settings import Conventions
from fasttree._data.schema import Column
from fasttree._explain.rules import row_conditions
from fasttree._fitted import Fitted
from fasttree._model.model import Model
from fasttree._words import counted, printable
from fasttree.tree import face_of


@dataclass(frozen=True)
class Rows:
    """A file's rows, as a model's columns."""

    fitted: Any  # the model, which takes `X`
    table: MatchedTable
    target: str | None = None  # if there is one, it is the last of the table's values

    @cached_property
    def X(self) -> pl.DataFrame:
        values = self.table.values[: len(self.fitted.model.schema.columns)]
        return pl.DataFrame({str(place): series for place, series in enumerate(values)})

    @property
    def y(self) -> pl.Series:
        return self.table.values[-1]

    @property
    def are_of_fit(self) -> bool:
        return bool(self.target) and meanings.are_rows_of_fit(self.fitted.model, self.table.values)

    @property
    def weights(self) -> Any:
        return self.table.weights


def read_rows(fitted: Fitted, data: bytes, conventions: Conventions) -> Rows:
    model = _by_position(fitted.model)
    table = read_for_model(data, model.schema.columns, meanings.recall(fitted.model, conventions))
    check_scales(model, model.schema.columns, table)
    return Rows(face_of(model), table)


def read_known_rows(
    fitted: Fitted, data: bytes, conventions: Conventions, target: str | None, weight: str | None
) -> Rows:
    """The rows that have a target."""
    model, target = _by_position(fitted.model), target or fitted.model.schema.target
    if target is None:
        raise ValueError("The model does not name its target. Name the column of true values with --target.")
    truth = (
        Column(target, "category", tuple(model.classes[0].tolist()))
        if model.classes
        else Column(target, "number")
    )
    columns = [*model.schema.columns, truth]
    table = read_for_model(data, columns, meanings.recall(fitted.model, conventions, target), target, weight)
    check_scales(model, columns, table)
    _check_classes(truth, table)
    return Rows(face_of(model), table, target)


def check_additions(
    model: Model, proba: bool = False, rule: bool = False, interval: float | None = None
) -> None:
    """Refuse, before the file is read, what the model cannot give."""
    if proba and not model.classes:
        raise ValueError(f"A regression {model.noun} has no probabilities. Leave out --proba.")
    if rule and model.is_forest:
        raise ValueError("A forest has no one rule for a row. Leave out --rule, or fit a single tree.")
    if interval and model.kept_targets is None:
        raise ValueError("--interval needs a model of amounts from fit --algorithm forest --intervals.")


def predict(rows: Rows, proba: bool, rule: bool, interval: float | None) -> list[pl.Series]:
    """The columns of predictions to set beside the rows."""
    fitted, X = rows.fitted, rows.X
    predictions = [pl.Series("prediction", fitted.predict(X).tolist())]
    if proba:
        names = (f"probability_{label}" for label in fitted.model.classes[0].tolist())
        predictions += map(pl.Series, names, fitted.predict_proba(X).T)
    if interval:
        predictions += map(pl.Series, ("lower", "upper"), fitted.predict_interval(X, interval).T)
    return predictions + (_leaves(fitted, rows.table, X) if rule else [])


def _leaves(tree: Fitted, table: MatchedTable, X: pl.DataFrame) -> list[pl.Series]:
    """The node where each row ends, or where a missing value divides it, and the conditions on the way."""
    leaves, nodes = tree.apply(X), tree.model.nodes
    ended, divided = row_conditions(tree.model)
    conditions = pl.Series(leaves).replace_strict(ended, default=None, return_dtype=pl.String)
    inner = np.flatnonzero(~nodes.is_leaf[leaves])
    tested = nodes.column[nodes.test_start[leaves[inner]]]
    for place in np.unique(tested).tolist():
        rows = inner[tested == place]
        rows = rows[table.values[place].gather(rows).is_null().to_numpy()]
        conditions.scatter(
            rows, pl.Series([divided[node] for node in leaves[rows].tolist()], dtype=pl.String)
        )
    return [pl.Series("leaf", leaves), conditions.alias("condition")]


def _check_classes(truth: Column, table: MatchedTable) -> None:
    """A new class is scored as an error, unless the classes are just written another way."""
    name = find_name(str(truth.name), table.sheet.columns)
    if (new := table.unseen.get(name)) is None:
        return
    has_words = not isinstance(truth.levels[0], str) and new.cast(pl.Float64, strict=False).has_nulls()
    if has_words or len(new) == len(table.values[-1]):
        raise ValueError(
            f"Column {quoted(name)} holds {listed(new.unique().sort())}, but the model's classes are "
            f"{listed(truth.levels)}. Write them as they were at fit."
        )


def summary(rows: Rows, source: str) -> str:
    """How the file was read, the levels in it that the model never saw, and whether it saw these rows."""
    table, model = rows.table, rows.fitted.model
    # A saved model forgets the levels that no test lists, so in such a column it cannot tell what is new.
    abridged = {name_key(str(model.schema.names[place])) for place in model.abridged}
    n_unseen, details = 0, []
    for name, cells in table.unseen.items():
        levels, is_sure = cells.unique().sort(), name_key(name) not in abridged
        n_unseen += len(levels) * is_sure
        fact = "Unseen in" if is_sure else "Unseen or untested in"
        details.append(f"{fact} {quoted(name)}, in {counted(len(cells), 'row')}: {listed(levels)}")
    n_rows = len(table.sheet.rows)
    facts = ", ".join([counted(n_rows, "row"), *table.sheet.layout])
    lines = [f"Read {printable(source)}: {facts}; {counted(n_unseen, 'unseen level')}.", *details]
    read = {name_key(str(name)) for name in (rows.target, *(model.schema.names[at] for at in model.tested))}
    lines += lost_cells(table.sheet, [name for name in table.sheet.columns if name_key(name) in read])
    lines += rows_left_out(n_rows - len(table.values[0]), table.weights is not None)
    lines += _doubtful_centuries(rows)
    if rows.are_of_fit:
        lines.append("These are the rows that the model was fitted on, so new rows will score worse.")
    return "\n".join(lines)


def _doubtful_centuries(rows: Rows) -> Iterator[str]:
    """A model whose record has no version takes 55 for 2055 without asking."""
    if "version" not in (rows.fitted.model.reading or {}):
        for dates in (values for values in rows.table.values if values.dtype == pl.Datetime):
            last = dates.dt.year().fill_null(0).to_numpy().max(initial=0)
            if date.today().year + 10 < last <= 2068:
                mend = f"If its years of two digits are past, pass {option('--past', dates.name)}."
                yield f"{quoted(dates.name)} has a date in {last}. {mend}"


def _by_position(model: Model) -> Model:
    """The same model, for columns that the reader has already matched by name.

    Those that no test uses are marked as ignored, so that a file need not have them.
    """
    if model.n_outputs > 1:
        raise ValueError("The model has several outputs, and the command line takes one. Use it from Python.")
    tested = set(model.tested)
    columns = tuple(
        column if place in tested else replace(column, kind="ignored")
        for place, column in enumerate(model.schema.columns)
    )
    return replace(model, schema=replace(model.schema, columns=columns, named=False))
