"""Reading a table by a model's schema, which leaves no kind to guess."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from fasttree._cli.reading.cells import Cells, as_text, tidy
from fasttree._cli.reading.header import Names
from fasttree._cli.reading.sheet import Sheet, read_sheet
from fasttree._cli.reading.totals import refuse_totals
from fasttree._cli.reading.training import rows_with_target
from fasttree._cli.reading.values import (
    date_readings,
    decimal_mark,
    read_dates,
    read_numbers,
    read_truths,
    respell,
)
from fasttree._cli.settings import Conventions
from fasttree._data.schema import Column, Level


@dataclass(frozen=True)
class MatchedTable:
    """A file's rows, with each of a model's columns in the model's terms."""

    sheet: Sheet
    values: list[pl.Series]  # one for each column asked for
    unseen: dict[str, pl.Series]  # the text of each cell whose level is new, for the columns that have any


def read_for_model(
    data: bytes, columns: Sequence[Column], conventions: Conventions, last_is_target: bool = False
) -> MatchedTable:
    """Read a file's bytes as `columns`. With `last_is_target`, rows that lack the last are left out."""
    wanted = [str(column.name) for column in columns if column.kind != "ignored"]
    sheet = read_sheet(data, wanted, conventions)
    names = Names(list(sheet.columns))
    found = {name: names.find(name) for name in wanted}
    nested = tuple(
        name for name, raw in sheet.columns.items() if not _is_flat(raw) and name not in found.values()
    )
    if last_is_target:
        every = rows_with_target(sheet, found[wanted[-1]], conventions, nested)
    else:
        every = {
            name: Cells(raw, sheet.rows, conventions)
            for name, raw in sheet.columns.items()
            if name not in nested
        }
        refuse_totals(list(every.values()))

    n_rows = len(every[found[wanted[0]]].rows)
    values, unseen = [], {}
    for column in columns:
        name = str(column.name)
        if column.kind == "ignored":
            values.append(pl.Series(name, dtype=pl.String).extend_constant(None, n_rows))
            continue
        cells = every[found[name]]
        if column.kind == "number":
            series = read_numbers(cells, decimal_mark(cells, every.values(), sheet.separator))
        elif column.kind == "date":
            series = read_dates(cells, date_readings(cells))
        else:
            series, is_new = _read_levels(cells, column.levels)
            if is_new.any():
                unseen[cells.name] = cells.text.filter(is_new)
        values.append(series.alias(name))
    return MatchedTable(sheet, values, unseen)


def _is_flat(raw: pl.Series) -> bool:
    return not raw.dtype.is_nested() and raw.dtype != pl.Binary


def _read_levels(cells: Cells, levels: Sequence[Level]) -> tuple[pl.Series, pl.Series]:
    """The column in the type of `levels`, and which cells are none of them."""
    if all(isinstance(level, str) for level in levels):
        values = _text_levels(cells, pl.Series(levels, dtype=pl.String))
    elif isinstance(levels[0], bool):
        values = read_truths(cells)
        strays = values.is_null() & ~cells.gaps
        if strays.any():
            raise cells.fault(strays, "is neither true nor false, as the model expects. Correct the cell.")
    else:
        # A word among numbered levels is one more unseen level, for which any new number can stand.
        values = cells.likely_numbers
        words = values.is_null() & ~cells.gaps
        if words.any():
            values = values.cast(pl.Float64).set(words, 2.0 * max(abs(float(level)) for level in levels) + 1)
        return values, ~values.cast(pl.Float64).is_in([float(level) for level in levels]).fill_null(True)
    return values, ~values.is_in(list(levels)).fill_null(True)


def _text_levels(cells: Cells, levels: pl.Series) -> pl.Series:
    # A model made in Python may have levels that are untidy, or that are spelt like a gap.
    typed = as_text(cells.raw)
    text = typed.zip_with(typed.is_in(levels.to_list()).fill_null(False), cells.text)
    tidied = dict(zip(tidy(levels), levels, strict=True))
    new = set(text.drop_nulls().unique()).difference(levels)
    if untidy := {level: tidied[level] for level in new if level in tidied}:
        text = text.replace(untidy)
    lowered = {tidy_level.lower(): level for tidy_level, level in tidied.items()}
    usual = {level: lowered[level.lower()] for level in new.difference(tidied) if level.lower() in lowered}
    return respell(cells, text, usual)
