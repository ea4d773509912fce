"""A file of any format as named columns of cells."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fasttree._cli.phrases import quoted
from fasttree._cli.reading.cells import Cells
from fasttree._cli.reading.delimited import SEPARATORS, as_utf8, misfit, read_delimited
from fasttree._cli.reading.formats import ZIP, read_arff, read_parquet, read_workbook, unpack
from fasttree._cli.reading.header import Header, column_names, is_number
from fasttree._cli.settings import Conventions
from fasttree._words import counted

_ARFF = re.compile(rb"(?i)(?:\s|%.*+)*+@relation\s")
_PROSE = re.compile(r"^[*#©(]|\D[:：]|(?:[^\s,;|]+,? ){2}[^\W\d]")

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sheet:
    """The rows of a table as they were typed. A column is text unless the file itself gives it a type."""

    columns: dict[str, pl.Series]
    headings: list[str]  # the names as they were typed
    rows: NDArray[np.int64]  # each row's number in the file, as a spreadsheet counts
    form: str  # the separator, or else "ARFF", "Parquet" or "workbook"
    layout: tuple[str, ...]  # how the file was read, in phrases
    conventions: Conventions

    @cached_property
    def cells(self) -> dict[str, Cells]:
        """Every column, by name. None is looked at until it is used, or is to lose its strays."""
        every = (Cells(raw, self) for raw in self.columns.values())
        return {one.name: one.coerced() if one.key in self.conventions.coerce else one for one in every}

    def without(self, found: Mask, noun: str = "") -> "Sheet":
        """The sheet less the rows that are `found`. Its layout counts them, if they have a `noun`."""
        if not found.any():
            return self
        columns = {name: column.filter(~found) for name, column in self.columns.items()}
        said = (f"{counted(int(found.sum()), noun)} skipped",) if noun else ()
        return replace(self, columns=columns, rows=self.rows[~found], layout=self.layout + said)


def read_sheet(data: bytes, wanted: Sequence[str], conventions: Conventions) -> Sheet:
    """Read a file of any format, whose header is the row that holds the `wanted` names."""
    if (data := unpack(data)).startswith(b"PAR1") and b"\0" in data:
        return _named(read_parquet(data), "Parquet", conventions)
    short: dict[int, int] = {}
    if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        header, cells = read_workbook(data, wanted, conventions)
        form, said = "workbook", f"sheet {quoted(header.source)}"
    elif _ARFF.match(data := as_utf8(data, conventions.encoding)):
        return _named(read_arff(data.decode()), "ARFF", conventions)
    else:
        header, cells = read_delimited(data, wanted, conventions, short)
        form, said = header.source, f"separated by {SEPARATORS[header.source]}"

    # People put rows in and around a table of text or a worksheet.
    layout = (said, f"header in row {header.row}") if header.row > 1 else (said,)
    sheet = replace(_named(cells, form, conventions, header), layout=layout)
    sheet = sheet.without(_rows_of(sheet.columns.values(), len(sheet.rows)), "blank row")
    if header.row and len(sheet.columns) > 1:  # files that were joined end to end repeat their header
        repeated = _rows_of(sheet.columns.values(), len(sheet.rows), sheet.headings)
        sheet = sheet.without(repeated, "repeated header")
    sheet = sheet.without(_closing_notes(sheet), "closing note")
    for row in np.intersect1d(sheet.rows, list(short)).astype(int) if short else ():
        raise misfit(row, short[row], len(sheet.columns))
    return sheet


def _named(cells: pl.DataFrame, form: str, conventions: Conventions, header: Header | None = None) -> Sheet:
    header = header or Header("", 0, cells.columns)
    names, rows = column_names(header), np.arange(cells.height) + header.row + 1
    skipped = np.isin(rows, conventions.skip_row)
    for place, column in enumerate(cells.get_columns()[len(names) :], len(names) + 1):
        if (stray := ~skipped & ~_rows_of([column], len(rows))).any():
            raise ValueError(
                f"Row {rows[stray][0]} holds {quoted(column.filter(stray)[0])} in column {place}, which has "
                f"no name. Name the column, mend the row, or leave it out with --skip-row {rows[stray][0]}."
            )
    columns = {name: column.alias(name) for name, column in zip(names, cells, strict=False)}
    return Sheet(columns, list(header.cells[: len(names)]), rows, form, (form,), conventions).without(skipped)


def _rows_of(columns: Iterable[pl.Series], height: int, texts: Sequence[str] = ()) -> Mask:
    """The rows whose cells are `texts`; by default, the blank ones."""
    same = np.ones(height, dtype=bool)
    for place, column in enumerate(columns):
        if same.any():
            cells = column.filter(same).cast(pl.String).fill_null("").str.strip_prefix("\ufeff")
            same[same] = cells.str.strip_chars() == (texts[place].strip() if texts else "")
    return same


def _closing_notes(sheet: Sheet) -> Mask:
    """Last rows that hold one cell of new text, from the first that is prose or follows a blank row."""
    first, *others = (column.tail(100) for column in sheet.columns.values())
    notes = np.zeros(len(sheet.rows), dtype=bool)
    is_alone = _rows_of(others, len(first)) & (first.dtype == pl.String and bool(others))
    for back in range(1, len(first)):
        row, text = sheet.rows[-back], first[-back]
        is_kept = not is_alone[-back] or row in sheet.conventions.keep_row
        if is_kept or is_number(text.strip().partition(" ")[0]):
            break
        is_apart = {row - 1}.isdisjoint([sheet.rows[-back - 1], *sheet.conventions.skip_row])
        is_note = _PROSE.search(text) or (is_apart and not re.search(r"[,;\t|]\S", text))
        notes[-back:] |= bool(is_note) and text not in first.filter(~is_alone)
    return notes
