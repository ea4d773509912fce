"""One column of a sheet, and the ways in which its cells could be read."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any

import polars as pl

from fasttree._cli.phrases import quoted
from fasttree._cli.reading.dates import ORDERS, parse_dates
from fasttree._cli.reading.header import SINGLE_QUOTED, name_key
from fasttree._cli.reading.numbers import MAGNITUDES, parse_numbers, split_measures, usual_unit, without_unit

if TYPE_CHECKING:
    from fasttree._cli.reading.sheet import Sheet

_SURELY_DECIMAL = re.compile(r"-?(?:0[.,]\d+|\d+[.,](?:\d{1,2}|\d{4,}))")


class Cells:
    """A column as it was typed. Only the cells that are not plain numbers get any slow treatment."""

    def __init__(self, raw: pl.Series, sheet: "Sheet") -> None:
        self.name, self.key, self.raw = raw.name, name_key(raw.name), _simplest_type(raw)
        self.sheet, self.conventions = sheet, sheet.conventions
        self._top = list(filter(None, self.raw.head(100))) if self.raw.dtype == pl.String else []
        self._has_commas = any("," in cell for cell in self._top)
        # A marker given as -999 is also one when written -999.0.
        self._gaps = pl.Series(self.conventions.gap).cast(pl.Float64, strict=False).drop_nulls().to_list()
        self._numbers: dict[str, pl.Series] = {}

    @cached_property
    def _plain(self) -> pl.Series:
        """The value of each cell that is a number as programs write them, with whichever mark it has."""
        raw = self.raw if self.raw.dtype.is_numeric() else as_text(self.raw)
        if self._has_commas:
            raw = raw.replace(dict.fromkeys(self.conventions.gap)).str.replace(",", ".", literal=True)
        plain = raw.cast(pl.Float64, strict=False)
        plain = plain.fill_nan(None) if isnan(plain.sum()) else plain
        return plain.set(plain.is_in(self._gaps).fill_null(False), None) if self._gaps else plain

    @cached_property
    def text(self) -> pl.Series:
        """The cells without the spaces around them, and null at a missing value."""
        typed, odd = as_text(self.raw), self._plain.is_null()
        if odd.sum() == typed.null_count():
            return typed
        return _by_distinct(typed.set(~odd, None), self._without_markers).zip_with(odd, typed)

    @cached_property
    def missing(self) -> pl.Series:
        return (self._plain if self.raw.dtype.is_numeric() else self.text).is_null()

    @cached_property
    def words(self) -> pl.Series:
        """The distinct cells that are neither missing nor plain numbers."""
        return pl.Series(dtype=pl.String) if self.raw.dtype == pl.Datetime else self.strays(self._plain)

    @cached_property
    def measures(self) -> pl.DataFrame:
        return split_measures(self.words)

    @cached_property
    def unit(self) -> str:
        """The model's unit, or else that of most amounts, unless --unit has a say in the column."""
        if self.conventions.column_units is not None:
            return self.conventions.column_units.get(self.key, "")
        if not self._shows_units:
            return ""
        n_bare = self.text.unique().str.contains(r"\d").sum() - self.measures.height
        unit = usual_unit(self.measures, n_bare > 0)
        return unit if unit == MAGNITUDES or n_bare < self.measures.height else ""

    @cached_property
    def spellings(self) -> list[str]:
        """The column's units as they were typed."""
        return sorted(set(pl.concat(self.measures["before", "after"]).str.strip_chars().unique()) - {""})

    @property
    def _shows_units(self) -> bool:
        return bool(len(self.words) and self.spellings) and set(self.spellings).isdisjoint(
            self.conventions.unit
        )

    def numbers(self, mark: str = "") -> pl.Series:
        """Each cell's value under a decimal mark, or null. The likelier mark tells numbers from words."""
        if self.raw.dtype.is_numeric():
            return (
                self.raw.set(self.missing, None) if self.missing.sum() > self.raw.null_count() else self.raw
            )
        if (mark := mark or self.conventions.decimal or self.likelier_mark) not in self._numbers:
            known = self._plain
            if mark == "," or self._has_commas:
                known = known.set(self.text.str.contains("," if mark == "." else ".", literal=True), None)
            if known.null_count() > self.text.null_count():
                rest, dropped = self.text.set(known.is_not_null(), None), self.conventions.unit
                rest = rest.replace(without_unit(self.measures, self.unit)) if self.unit else rest
                known = known.fill_null(_by_distinct(rest, lambda text: parse_numbers(text, mark, dropped)))
            if self.unit not in ("", MAGNITUDES) and self._shows_units:
                # A bare number among kilograms, unless it is 0, may be in any unit.
                known = known.set(~self.is_any_of(self.measures["cell"]) & known.ne_missing(0), None)
            self._numbers[mark] = known
        return self._numbers[mark]

    @cached_property
    def marks(self) -> dict[str, Any]:
        """How many cells are numbers only with a decimal ".", only with a ",", and differ with "either"."""
        is_decimal = any(map(_SURELY_DECIMAL.fullmatch, self._top))
        is_plain = is_decimal and not self._has_commas and self.words.is_empty()
        possible = "" if self.raw.dtype != pl.String else "." if is_plain else ".,"
        used = [mark for mark in possible if is_plain or self.text.str.contains(mark, literal=True).any()]
        if len(used) <= is_decimal:  # the usual column, which needs no second reading
            return {".": 0, ",": 0, "either": 0} | dict.fromkeys(used, len(self.raw))
        point, comma = self.numbers("."), self.numbers(",")
        both = (point == comma).count()
        return {".": point.count() - both, ",": comma.count() - both, "either": (point != comma).sum()}

    @property
    def likelier_mark(self) -> str:
        return "," if self.marks[","] > self.marks["."] else "."

    @cached_property
    def dates(self) -> dict[str, pl.Series]:
        """Each cell's instant, or null, under each order of day and month that reads the most cells."""
        if self.raw.dtype == pl.Datetime:
            return {"ymd": self.raw}
        is_open = self.words.str.contains(r"^\D{0,12}\d\d?[-/.]\d\d?[-/.]\d").any()
        orders = [self.conventions.dates] if self.conventions.dates else [*ORDERS] if is_open else ["ymd"]
        found = {order: _by_distinct(self.text, parse_dates, order) for order in orders}
        most = max(dates.count() for dates in found.values())
        years = {order: dates.dt.year().n_unique() for order, dates in found.items() if dates.count() == most}
        # 31/01/24 reads year first too, but days mistaken for years scatter a column over decades.
        return {way: found[way] for way, n in years.items() if way != "ymd" or n == min(years.values())}

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are mostly amounts, if need be in a few units."""
        is_measured = bool(self.unit) and self.measures["unit"].n_unique() <= 4
        measured = self.text.set(~self.is_any_of(self.measures["cell"]), None) if is_measured else None
        return self.are_mostly(self.numbers()) or (measured is not None and self.are_mostly(measured))

    def strays(self, values: pl.Series) -> pl.Series:
        """The distinct cells that are not missing, but have no value in `values`."""
        if values.null_count() == self.missing.sum():
            return pl.Series(dtype=pl.String)
        return self.text.filter(values.is_null()).drop_nulls().unique(maintain_order=True)

    def are_mostly(self, values: pl.Series) -> bool:
        """Whether `values` reads most of the cells, or at least half of the distinct ones."""
        is_most = 2 * values.count() > len(values) - self.missing.sum()
        return values.count() > 0 and (is_most or len(self.strays(values)) <= values.drop_nulls().n_unique())

    def is_any_of(self, texts: Iterable[str]) -> pl.Series:
        return self.text.is_in(list(texts)).fill_null(False)

    def fault(self, found: pl.Series, problem: str) -> ValueError:
        """An error about the first cell marked in `found`."""
        row, text = self.sheet.rows[found.arg_true()[0]], self.text.filter(found)[0] or ""
        return ValueError(f"Row {row}, column {quoted(self.name)}: {quoted(text)} {problem}")

    def coerced(self) -> "Cells":
        """The column with nothing in each cell that is not of its kind, be that numbers or dates."""
        values = max(self.numbers(), *self.dates.values(), key=pl.Series.count)
        rest = Cells(self.raw.zip_with(values.is_not_null(), self.raw.clear(len(values))), self.sheet)
        rest.unit = self.unit  # the cells that are left may be too few to show it
        return rest

    def _without_markers(self, text: pl.Series) -> pl.Series:
        is_literal = self.key in self.conventions.literal
        text = tidy(text) if is_literal else tidy(text).str.replace(SINGLE_QUOTED, "$1")
        # A declared level is a value, even if it is spelt NA.
        markers = self.conventions.gap if self.raw.dtype == pl.Enum else self.conventions.markers(is_literal)
        is_missing = text.is_in(list(markers)) | text.cast(pl.Float64, strict=False).is_in(self._gaps)
        return text.set(is_missing.fill_null(False), None)


def is_readable(column: pl.Series) -> bool:
    """Whether a column's type is one that a spreadsheet has."""
    return not isinstance(column.dtype, pl.List | pl.Array | pl.Struct | pl.Binary | pl.BaseExtension)


def tidy(text: pl.Series) -> pl.Series:
    """Text without the differences that nobody can see."""
    return text.str.replace_all("[\x1a\u200b\ufeff]", "").str.strip_chars().str.normalize("NFC")


def as_text(column: pl.Series) -> pl.Series:
    """A typed column as a spreadsheet would show it."""
    if not is_readable(column):
        raise ValueError(f"Column {quoted(column.name)} holds {quoted(column.dtype)}, which no cell can.")
    text = column.dt.to_string("iso") if column.dtype == pl.Duration else column.cast(pl.String)
    text = text.str.replace(r" 00:00:00\.0+$|\.0+\b", "") if column.dtype == pl.Datetime else text
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _simplest_type(raw: pl.Series) -> pl.Series:
    if raw.dtype == pl.Duration:
        return raw.dt.total_microseconds() / 1e6
    simpler = {pl.Decimal: pl.Float64(), pl.Date: pl.Datetime("us")}
    return raw.cast(simpler.get(raw.dtype.base_type(), raw.dtype))


def _by_distinct(text: pl.Series, convert: Callable[..., pl.Series], *more: object) -> pl.Series:
    """Convert each distinct cell once, where that saves work."""
    if 4 * int(text.approx_n_unique() or 0) >= len(text):  # type: ignore[arg-type]
        return convert(text, *more).alias(text.name)
    converted = convert(distinct := text.unique(), *more)
    return text.replace_strict(distinct, converted, return_dtype=converted.dtype)
