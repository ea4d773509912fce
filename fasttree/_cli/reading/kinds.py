"""Working out what a column holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from fasttree._cli.phrases import quoted
from fasttree._cli.reading.cells import Cells, as_levels
from fasttree._cli.reading.dates import ORDERS
from fasttree._cli.reading.numbers import LEADING_ZERO, are_whole, split_measures
from fasttree._cli.reading.values import (
    date_readings,
    decimal_mark,
    read_dates,
    read_numbers,
    read_truths,
)
from fasttree._data.columns import FEW_LEVELS
from fasttree._data.vectors import EXACT_IN_FLOAT64

_MONEY_OR_BOUND = r"(?:\p{Sc}|[<>=~≈≤≥]|USD|EUR|GBP|CNY|RMB|JPY|CHF|INR) ?$"


@dataclass(frozen=True)
class Reading:
    """A column's values, and a remark wherever reading them took a decision."""

    values: pl.Series
    kind: Literal["number", "date", "category"]
    remark: str = ""


def infer(cells: Cells, neighbours: Iterable[Cells], separator: str | None, text_option: str) -> Reading:
    """Read a column as the kind that its cells suggest. `text_option` is the option that reads it as text."""
    if cells.raw.dtype in (pl.Enum, pl.Categorical):
        return as_category(cells)
    other_mend = f", or {text_option} if the column is a category"
    if cells.is_numeric:
        if reason := _why_codes(cells):
            return Reading(cells.text, "category", reason)
        return as_number(cells, neighbours, separator, other_mend)

    # Most text shows at a glance that it holds no date.
    if cells.raw.dtype == pl.Datetime or cells.words.str.contains(r"\d\d").any():
        readings = date_readings(cells)
        order, dates = next(iter(readings.items()))
        if cells.mostly(dates.is_not_null()):
            return Reading(
                read_dates(cells, readings, other_mend), "date", "" if order == "ymd" else ORDERS[order]
            )
    if _holds_measures(cells):
        return as_number(cells, neighbours, separator, other_mend)
    return as_category(cells)


def as_number(
    cells: Cells, neighbours: Iterable[Cells], separator: str | None, other_mend: str = ""
) -> Reading:
    """Read a column as numbers, or refuse it."""
    mark = decimal_mark(cells, neighbours, separator)
    numbers = read_numbers(cells, mark, other_mend)
    if mark == "," and not are_whole(numbers):
        return Reading(numbers, "number", "decimal comma")
    return Reading(
        numbers, "number", "thousands marks" if cells.marks.doubtful and are_whole(numbers) else ""
    )


def as_category(cells: Cells) -> Reading:
    """Read a column as levels: truth values or whole numbers if all are, or else text."""
    if cells.raw.dtype == pl.Enum:
        return Reading(cells.raw, "category")
    n_gaps = cells.gaps.sum()
    if len(cells.words) <= FEW_LEVELS and (truths := read_truths(cells)).null_count() == n_gaps:
        return Reading(truths, "category")
    if cells.words.is_empty() and not _why_codes(cells) and not cells.marks.doubtful:
        levels = as_levels(cells.numbers("."))
        if levels.dtype.is_integer() and levels.null_count() == n_gaps:
            return Reading(levels, "category")
    return Reading(cells.text, "category")


def _why_codes(cells: Cells) -> str:
    """Why a column of digits holds codes, not amounts, or nothing."""
    numbers = cells.likely_numbers
    if cells.raw.dtype.is_numeric() or not are_whole(numbers):
        return ""
    zeros = cells.text.str.contains(LEADING_ZERO)
    if zeros.any():
        row, text = cells.first(zeros)
        return f"codes, for the leading zero of {quoted(text)} in row {row}"
    if (numbers.abs() >= EXACT_IN_FLOAT64).any() and cells.text.str.contains(r"^[0-9]{16,}$").any():
        return "codes, being too long for numbers"
    return ""


def _holds_measures(cells: Cells) -> bool:
    """Whether the cells are amounts with units (12 kg, $5), rather than names with numbers (Zone 3)."""
    if not cells.words.str.contains(r"\d").any():
        return False
    parts = split_measures(cells.text.drop_nulls().unique())
    fractional = pl.col("amount").str.contains(r"[.,]\d")
    before = pl.col("before")
    measures = parts.filter((before == "") | before.str.contains(_MONEY_OR_BOUND) | fractional)
    if 2 * measures.height <= parts.height:
        return False
    units = (measures["before"] + measures["after"]).str.strip_chars("-+ ")
    one_unit = measures.height == parts.height >= 3 and units.n_unique() == 1
    return one_unit or measures["amount"].n_unique() > FEW_LEVELS
