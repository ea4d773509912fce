"""The formats that a library splits into cells: archives, Parquet, ARFF and workbooks."""

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Sequence
from typing import Any
from zipfile import BadZipFile, ZipFile

import arff
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError

from fasttree._cli.phrases import listed, quoted, suggestion
from fasttree._cli.reading.header import SEARCHED_ROWS, Header, Row, find_header, name_key
from fasttree._cli.settings import Conventions
from fasttree._cli.streams import muted_stderr
from fasttree._words import printable

ZIP = b"PK\x03\x04"
_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}


def unpack(data: bytes) -> bytes:
    """The file inside a compressed one. Any other file is left as it is, and so is a workbook."""
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        raise ValueError("The file is compressed with Zstandard. Unpack it first, or pipe it in as -.")
    try:
        if not data.startswith(ZIP):
            unpacked = (way.decompress(data) for start, way in _COMPRESSIONS.items() if re.match(start, data))
            return next(unpacked, data)
        with ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store", name)]
            if {"[Content_Types].xml", "mimetype"}.intersection(names):
                return data
            if len(names) == 1:
                return archive.read(names[0])
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"The archive or workbook cannot be unpacked ({printable(str(error))}).") from None
    raise ValueError(f"The archive holds several files: {listed(names)}. Unpack the one to read.")


def read_parquet(data: bytes) -> pl.DataFrame:
    """The columns of a Parquet file, with their types."""
    os.environ["POLARS_IGNORE_TIMEZONE_PARSE_ERROR"] = "1"  # or Polars panics at a zone such as +05:30
    try:
        with muted_stderr():
            cells = pl.read_parquet(io.BytesIO(data))
            offsets = (times for times in cells if ":" in str(getattr(times.dtype, "time_zone", "")))
            cells = cells.with_columns(times.dt.convert_time_zone("UTC") for times in offsets)
            # An instant beyond the calendar panics only once it is made text, so try the extremes now.
            dates = pl.selectors.date() | pl.selectors.datetime()
            cells.select(dates.min().cast(pl.String).name.prefix("<"), dates.max().cast(pl.String))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        is_panic = isinstance(error, pl.exceptions.PanicException)  # whose words are about Polars' own code
        cause = "" if is_panic else f" ({printable(str(error).partition(chr(10))[0])})"
        raise ValueError(f"The Parquet file is damaged{cause}. Copy it or write it again.") from None
    return cells


def read_arff(text: str) -> pl.DataFrame:
    """The attributes of an ARFF file. A nominal one keeps its declared levels, as an Enum."""
    # The library knows no dates, and would cut the fraction off an "integer", which Weka keeps.
    attribute = r"""(?im)^([ \t]*@attribute)\s+('.*?'|".*?"|\S+)\s+"""
    text = re.sub(attribute + r"(?:date|integer)\b.*", r"\1 \2 string", text)
    try:
        file = arff.loads(re.sub(attribute, r"\1 \2 ", text))
        schema = {
            name: pl.Enum(kind) if isinstance(kind, list) else pl.String if kind == "STRING" else pl.Float64
            for name, kind in file["attributes"]
        }
        return pl.DataFrame(file["data"], schema, orient="row")
    except (arff.ArffException, pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise ValueError(f"The ARFF file cannot be read. {printable(str(error))}") from None


def read_workbook(data: bytes, wanted: Row, conventions: Conventions) -> tuple[Header, pl.DataFrame]:
    """The header, on whichever worksheet holds it, and every row below it."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles, chosen = book.sheet_names, conventions.sheet
        if chosen is not None and chosen not in titles:
            raise ValueError(f"The workbook has no sheet {quoted(chosen)}. {suggestion(chosen, titles)}")
        grids = {title: _grid(book, title) for title in titles if chosen in (None, title)}
    except (CalamineError, OverflowError) as error:
        raise ValueError(f"The file is not a workbook that can be read ({error}). Save it as xlsx.") from None

    tops = {title: [list(map(_text, row)) for row in grid[:SEARCHED_ROWS]] for title, grid in grids.items()}
    header = find_header(tops, wanted, conventions.header)
    names = set(map(name_key, header.cells)) | {""}
    alike = [title for title, top in tops.items() if any({"", *map(name_key, row)} == names for row in top)]
    if not header.row:
        alike = [title for title, top in tops.items() if top and len(top[0]) == len(header.cells)]
    if len(alike) > 1:
        raise ValueError(f"The sheets {listed(alike)} have the same columns. Choose one with --sheet.")
    rows = grids[header.source][header.row :]
    columns = zip(*rows, strict=True) if rows else [()] * len(header.cells)
    return header, pl.DataFrame({str(place): _series(cells) for place, cells in enumerate(columns)})


def _grid(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A worksheet's rows. A cell that is merged down over several rows belongs to each of them."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _series(cells: Sequence[object]) -> pl.Series:
    """Numbers stay numbers, so that no decimal mark is in doubt. Any other column is read as its text."""
    values = [None if cell == "" else cell for cell in cells]
    if {type(value) for value in values} - {type(None)} <= {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
