"""A file of any format as named columns of cells."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fasttree._cli.phrases import quoted
from fasttree._cli.reading.delimited import read_delimited
from fasttree._cli.reading.header import Header, column_names, find_header
from fasttree._cli.reading.workbook import read_workbook
from fasttree._cli.settings import Conventions
from fasttree._cli.streams import muted_stderr
from fasttree._words import counted, printable

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # gzip, xz and Zstandard
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


@dataclass(frozen=True)
class Sheet:
    """The rows of a table as they were typed. A column is text unless the file itself gives it a type."""

    columns: dict[str, pl.Series]
    headings: list[str]  # the names as they were typed
    rows: NDArray[np.int64]  # each row's number in the file, as a spreadsheet counts
    separator: str | None
    layout: tuple[str, ...]  # how the file was read, in phrases


def read_sheet(data: bytes, wanted: Sequence[str], conventions: Conventions) -> Sheet:
    """Read CSV, TSV, Parquet or xlsx, whose header is the row that holds the `wanted` names."""
    if data.startswith(_COMPRESSED):
        raise ValueError("The file is compressed. Unpack it first, or pipe the unpacked table in as -.")
    separator = None
    if data.startswith(_PARQUET) and b"\0" in data:
        cells = _read_parquet(data)
        header = replace(find_header({"": [cells.columns]}, wanted), row=0)
        layout = ["Parquet"]
    elif data.startswith(_WORKBOOKS):
        header, cells = read_workbook(data, wanted, conventions)
        layout = [f"sheet {quoted(header.source)}"]
    else:
        header, cells = read_delimited(data, wanted, conventions)
        separator = header.source
        layout = [f"separated by {_SEPARATOR_NAMES[separator]}"]
    if header.row > 1:
        layout.append(f"header in row {header.row}")

    names = column_names(header)
    columns = cells.get_columns()
    rows = np.arange(cells.height) + header.row + 1
    kept = ~np.isin(rows, conventions.skip_row)
    for place, column in enumerate(columns[len(names) :], len(names) + 1):
        stray = kept & ~_is_blank(column)
        if stray.any():
            raise ValueError(
                f"Row {rows[stray][0]} holds {quoted(column.filter(stray)[0])} in column {place}, which has "
                f"no name. Name the column, mend the row, or leave it out with --skip-row {rows[stray][0]}."
            )
    columns = columns[: len(names)]

    # A Parquet row of nulls was put there on purpose.
    fillers = {"blank row": _blank_rows(columns), "repeated header": _header_rows(columns, header)}
    for noun, found in fillers.items() if header.row else ():
        if (found & kept).any():
            layout.append(f"{counted(int((found & kept).sum()), noun)} skipped")
            kept &= ~found
    if not kept.all():
        columns = [column.filter(kept) for column in columns]
    named = {name: column.alias(name) for name, column in zip(names, columns, strict=True)}
    return Sheet(named, list(header.cells[: len(names)]), rows[kept], separator, tuple(layout))


def _read_parquet(data: bytes) -> pl.DataFrame:
    try:
        with muted_stderr():
            cells = pl.read_parquet(io.BytesIO(data))
            # An instant beyond the calendar panics only once it is made text, so try the extremes now.
            dates = pl.selectors.date() | pl.selectors.datetime()
            for extreme in (dates.min(), dates.max()):
                cells.select(extreme.cast(pl.String))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        is_panic = isinstance(error, pl.exceptions.PanicException)  # whose words are about Polars' own code
        cause = "" if is_panic else f" ({printable(str(error).partition(chr(10))[0])})"
        raise ValueError(f"The Parquet file is damaged{cause}. Copy it or write it again.") from None
    return cells


def _is_blank(column: pl.Series) -> NDArray[np.bool_]:
    blank = column.str.strip_chars().fill_null("") == "" if column.dtype == pl.String else column.is_null()
    return blank.to_numpy()


def _blank_rows(columns: list[pl.Series]) -> NDArray[np.bool_]:
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if blank.any():
            blank[blank] = _is_blank(column.filter(blank))
    return blank


def _header_rows(columns: list[pl.Series], header: Header) -> NDArray[np.bool_]:
    """Files that were joined end to end repeat their header."""
    same = np.full(len(columns[0]), len(columns) > 1 and all(column.dtype == pl.String for column in columns))
    for column, heading in zip(columns, header.cells, strict=False):
        if same.any():
            same[same] = (
                column.filter(same).fill_null("").str.strip_chars("\ufeff ") == heading.strip()
            ).to_numpy()
    return same
