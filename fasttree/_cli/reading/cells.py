"""One column of a sheet, and the ways in which its cells could be read."""

import re
from collections.abc import Callable
from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fasttree._cli.phrases import option, quoted
from fasttree._cli.reading.dates import parse_dates
from fasttree._cli.reading.numbers import are_whole, parse_numbers
from fasttree._cli.settings import Conventions
from fasttree._data.columns import FEW_LEVELS
from fasttree._data.vectors import EXACT_IN_FLOAT64

_SURELY_DECIMAL = re.compile(r"-?(?:0[.,]\d+|\d+[.,](?:\d{1,2}|\d{4,}))")


class Marks(NamedTuple):
    """How many cells are numbers only with a decimal point, only with a comma, and differ with each."""

    point: int
    comma: int
    doubtful: int

    @property
    def likelier(self) -> str:
        return "," if self.comma > self.point else "."


class Cells:
    """A column as it was typed. Only the cells that are not plain numbers get any slow treatment."""

    def __init__(self, raw: pl.Series, rows: NDArray[np.int64], conventions: Conventions) -> None:
        self.name = raw.name
        self.raw = _simplest_type(raw)
        self.rows = rows
        self.conventions = conventions
        self._numbers: dict[str, pl.Series] = {}

    @cached_property
    def _plain(self) -> pl.Series:
        """The value of each cell that is a number as programs write them, with whichever mark it has."""
        raw = self.raw if self.raw.dtype.is_numeric() else self._untidy
        if self._has_commas:
            raw = raw.str.replace(",", ".", literal=True)
        plain = raw.cast(pl.Float64, strict=False)
        if isnan(plain.sum()):
            plain = plain.fill_nan(None)
        return plain.set(self._is_gap_number(plain), None) if self.conventions.gap else plain

    @cached_property
    def _top(self) -> list[str]:
        return list(filter(None, self.raw.head(100).to_list())) if self.raw.dtype == pl.String else []

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in cell for cell in self._top)

    @property
    def _is_plain(self) -> bool:
        return self._plain.null_count() == self.raw.null_count()

    @cached_property
    def _untidy(self) -> pl.Series:
        return as_text(self.raw)

    @cached_property
    def text(self) -> pl.Series:
        """The cells without the spaces around them, and null at a gap."""
        if self._is_plain:
            return self._untidy
        odd = self._plain.is_null()
        return _by_distinct(self._untidy.set(~odd, None), self._without_gaps).zip_with(odd, self._untidy)

    @cached_property
    def gaps(self) -> pl.Series:
        return (self._plain if self.raw.dtype.is_numeric() else self.text).is_null()

    @cached_property
    def words(self) -> pl.Series:
        """The distinct cells that are neither gaps nor plain numbers."""
        if self.raw.dtype.is_numeric() or self.raw.dtype == pl.Datetime or self._is_plain:
            return pl.Series(dtype=pl.String)
        return self.text.filter(self._plain.is_null()).drop_nulls().unique()

    def numbers(self, mark: str) -> pl.Series:
        """Each cell's value under a decimal mark, or null."""
        if self.raw.dtype.is_numeric():
            return self.raw if self._is_plain else self.raw.set(self.gaps, None)
        if mark not in self._numbers:
            known = self._plain
            if mark == "," or self._has_commas:
                known = known.set(self.text.str.contains("," if mark == "." else ".", literal=True), None)
            if known.null_count() > self.text.null_count():
                rest = self.text.set(known.is_not_null(), None)
                units = self.conventions.unit
                known = known.fill_null(_by_distinct(rest, lambda text: parse_numbers(text, mark, units)))
            self._numbers[mark] = known
        return self._numbers[mark]

    @cached_property
    def marks(self) -> Marks:
        if self.raw.dtype != pl.String:
            return Marks(0, 0, 0)
        # The usual columns use one mark at most, and need no second reading.
        is_decimal = any(map(_SURELY_DECIMAL.fullmatch, self._top))
        if is_decimal and self._is_plain and not self._has_commas:
            used = ["."]
        else:
            used = [mark for mark in ".," if self.text.str.contains(mark, literal=True).any()]
        if not used:
            return Marks(0, 0, 0)
        if len(used) == 1 and is_decimal:
            return Marks(len(self.raw), 0, 0) if used == ["."] else Marks(0, len(self.raw), 0)
        point, comma = self.numbers("."), self.numbers(",")
        only_point, only_comma = point.is_not_null() & comma.is_null(), comma.is_not_null() & point.is_null()
        return Marks(int(only_point.sum()), int(only_comma.sum()), int((point != comma).sum()))

    @property
    def likely_numbers(self) -> pl.Series:
        """The values under the column's own best guess at a mark: enough to tell numbers from words."""
        return self.numbers(self.conventions.decimal or self.marks.likelier)

    def dates(self, order: str) -> pl.Series:
        """Each cell's instant when days, months and years come in this order, or null."""
        return _by_distinct(self.text, lambda text: parse_dates(text, order))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are mostly numbers."""
        return self.mostly(self.likely_numbers.is_not_null())

    def mostly(self, found: pl.Series) -> bool:
        """Whether the cells marked in `found` are most of the known ones, or most of many distinct ones."""
        count = int(found.sum())
        if count == 0 or 2 * count >= len(self.raw) - self.gaps.sum():
            return count > 0
        distinct = self.text.filter(found).n_unique()
        return distinct > FEW_LEVELS and 2 * distinct >= self.text.drop_nulls().n_unique()

    def first(self, found: pl.Series) -> tuple[int, str]:
        """The row and the text of the first cell marked in `found`."""
        place = found.arg_true()[0]
        return int(self.rows[place]), self.text[place]

    def fault(self, found: pl.Series, problem: str) -> ValueError:
        """An error about the first cell marked in `found`."""
        row, text = self.first(found)
        return ValueError(f"Row {row}, column {quoted(self.name)}: {quoted(text)} {problem}")

    def _without_gaps(self, text: pl.Series) -> pl.Series:
        text = tidy(text)
        is_gap = text.is_in(self.conventions.gaps) | self._is_gap_number(text.cast(pl.Float64, strict=False))
        return text.set(is_gap.fill_null(False), None)

    def _is_gap_number(self, numbers: pl.Series) -> pl.Series:
        """A gap given as -999 is also one when written -999.0."""
        given = pl.Series(self.conventions.gap, dtype=pl.String).cast(pl.Float64, strict=False)
        return numbers.is_in(given.drop_nulls().to_list()).fill_null(False)


def tidy(text: pl.Series) -> pl.Series:
    """Text without the differences that nobody can see."""
    return text.str.replace_all("[\u200b\ufeff]", "").str.strip_chars().str.normalize("NFC")


def as_text(column: pl.Series) -> pl.Series:
    """A typed column as a spreadsheet would show it."""
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Datetime:
        return column.cast(pl.String).str.replace(r" 00:00:00\.0+$|\.0+\b", "")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        raise ValueError(
            f"Column {quoted(column.name)} holds {column.dtype.base_type()} values, not numbers, words "
            f"or dates. Take it out of the file, or pass {option('--ignore', column.name)} to fit."
        )
    return column.cast(pl.String)


def as_levels(numbers: pl.Series) -> pl.Series:
    """Whole numbers as integers, which print as they were typed."""
    exact = are_whole(numbers) and bool((numbers.cast(pl.Float64).abs() < EXACT_IN_FLOAT64).all())
    return numbers.cast(pl.Int64) if exact else numbers


def _simplest_type(raw: pl.Series) -> pl.Series:
    if raw.dtype == pl.Decimal:
        return raw.cast(pl.Float64)
    if raw.dtype == pl.Duration:
        return raw.dt.total_microseconds() / 1e6
    return raw.cast(pl.Datetime("us")) if raw.dtype == pl.Date else raw


def _by_distinct(text: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct cell once, where that saves work."""
    if 4 * int(text.approx_n_unique() or 0) >= len(text):  # type: ignore[arg-type]
        return convert(text).alias(text.name)
    distinct = text.unique()
    converted = convert(distinct)
    return text.replace_strict(distinct, converted, return_dtype=converted.dtype)
