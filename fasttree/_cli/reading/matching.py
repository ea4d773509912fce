"""Reading a table by a model's schema, which leaves no kind to guess."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from fasttree._cli.problems import for_each
from fasttree._cli.reading.cells import Cells, as_text, tidy
from fasttree._cli.reading.header import find_name
from fasttree._cli.reading.kinds import as_date, as_levels, as_number, read_truths, respell
from fasttree._cli.reading.odd_rows import only_cases
from fasttree._cli.reading.sheet import Sheet, read_sheet
from fasttree._cli.reading.training import Weights, rows_that_count
from fasttree._cli.settings import Conventions
from fasttree._data.schema import Column, Level

_ZEROS = r"^(-?[0-9]+)\.0+$"


class MatchedTable(NamedTuple):
    """A file's rows, with each of a model's columns in the model's terms."""

    sheet: Sheet
    values: list[pl.Series]  # one for each column asked for
    weights: Weights
    unseen: dict[str, pl.Series]  # the text of each cell whose level is new, for the columns that have any


def read_for_model(
    data: bytes,
    columns: Sequence[Column],
    conventions: Conventions,
    target: str = "",
    weight: str | None = None,
) -> MatchedTable:
    """Read a file's bytes as `columns`. If one is the `target`, the rows that lack it are left out."""
    by_name = {str(column.name): column for column in columns}
    wanted = sorted(by_name, key=lambda name: by_name[name].kind == "ignored")
    sheet = only_cases(read_sheet(data, wanted, conventions))
    every, weights = rows_that_count(sheet, target, weight) if target else (sheet.cells, None)
    unseen = {}

    def read(name: str) -> pl.Series:
        column = by_name[name]
        if column.kind == "ignored" and conventions.header is not False:  # places shift if one is absent
            return pl.Series(dtype=pl.String).clear(len(next(iter(every.values())).raw))
        cells = every[find_name(name, every)]
        if column.kind == "ignored":
            return cells.raw
        if column.kind != "category":
            return (as_number if column.kind == "number" else as_date)(cells).values
        values, is_known = _read_levels(cells, column.levels)
        if (is_new := ~is_known.fill_null(True)).any():
            unseen[cells.name] = cells.text.filter(is_new)
        return values

    found = for_each(read, by_name)
    return MatchedTable(sheet, [found[str(column.name)] for column in columns], weights, unseen)


def _read_levels(cells: Cells, levels: Sequence[Level]) -> tuple[pl.Series, pl.Series]:
    """The column in the type of `levels`, and which cells are among them."""
    if texts := [level for level in levels if isinstance(level, str)]:
        # A model made in Python may have levels that are untidy, or that are spelt like a missing value.
        tidied = dict(zip(tidy(pl.Series(texts)), texts, strict=True))
        typed = as_text(cells.raw)
        is_level = typed.is_in(list(set(texts).difference(cells.conventions.gap))).fill_null(False)
        text = cells.text.replace({new: level for new, level in tidied.items() if new != level})
        text = typed.zip_with(is_level, text)
        text = text.replace(_numbered_alike(text, texts, cells.raw.dtype.is_numeric()))
        values = respell(cells, text, texts).values
        return values, values.is_in(texts)
    if isinstance(levels[0], bool):
        values = read_truths(cells)
        if (strays := values.is_null() & ~cells.missing).any():
            raise cells.fault(strays, "is neither true nor false, as the model expects. Correct the cell.")
        return values, values.is_in(list(levels))
    # A word among numbered levels is one more unseen level, for which any new number can stand.
    values, numbers = cells.numbers(), [float(level) for level in levels]
    if (words := values.is_null() & ~cells.missing).any():
        values = values.cast(pl.Float64).set(words, 2 * max(map(abs, numbers)) + 1)
    return as_levels(values), values.cast(pl.Float64).is_in(numbers)


def _numbered_alike(text: pl.Series, levels: list[str], is_typed: bool) -> dict[str, str]:
    """The level that each new cell is as a number: 3 is 3.0, and if the file keeps no spelling, 03 too."""
    known, new = pl.Series(levels), text.filter(~text.is_in(levels)).unique()
    keys = as_text(known.cast(pl.Float64, strict=False)) if is_typed else known.str.replace(_ZEROS, "$1")
    level_of = dict(zip(keys.filter(keys.is_unique()), known.filter(keys.is_unique()), strict=True))
    pairs = zip(new, new.str.replace(_ZEROS, "$1"), strict=True)
    return {cell: level_of[key] for cell, key in pairs if key in level_of}
