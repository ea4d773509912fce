"""Splitting CSV and its kin into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from fasttree._cli.reading.header import SEARCHED_ROWS, Header, find_header, reach
from fasttree._cli.settings import Conventions
from fasttree._words import counted

_SEPARATORS = ",;\t|"
_SEARCHED_BYTES = 1 << 18  # the row in which these end is searched too
_LINE_END = re.compile(rb"[\r\n]")
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_ENCODING_ADVICE = "Name its encoding with --encoding, such as gb18030, cp1252 or utf-16."

csv.field_size_limit(2**31 - 1)


def read_delimited(
    data: bytes, wanted: Sequence[str], conventions: Conventions
) -> tuple[Header, pl.DataFrame]:
    """The header, and the text of every row below it, blank or not."""
    data = _as_utf8(data, conventions.encoding)
    line_end = _LINE_END.search(data, _SEARCHED_BYTES)
    top = data[: line_end.start() if line_end else None].decode()
    tops = {
        separator: _take_rows(io.StringIO(top, newline=""), separator, SEARCHED_ROWS)
        for separator in _SEPARATORS
    }
    header = find_header(tops, wanted)
    cells = _split_regular(data, top, header)
    return header, _split_any(data.decode(), header, conventions) if cells is None else cells


def _as_utf8(data: bytes, encoding: str) -> bytes:
    if encoding != "utf-8" or not data.isascii():
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise ValueError(f"The file is not {encoding.upper()} text. {_ENCODING_ADVICE}") from None
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise ValueError(f"Line {line} holds a NUL byte, which text does not. {_ENCODING_ADVICE}")
    return data


def _take_rows(lines: io.StringIO, separator: str, count: int) -> list[list[str]]:
    """Read the first rows leniently, since a title may hold anything."""
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), count))


def _split_regular(data: bytes, top: str, header: Header) -> pl.DataFrame | None:
    """Split at full speed a file whose rows are all as wide as its header; None if this is not one."""
    separator, width = header.source, len(header.cells)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        return None
    if b'"' in data and any(f'{before} "'.encode() in data for before in (separator, "\n", " ")):
        return None

    lines = io.StringIO(top, newline="")
    _take_rows(lines, separator, header.row)
    above = top[: lines.tell()]
    n_above = above.removesuffix("\n").count("\n") + 1
    schema = {str(place): pl.String for place in range(width)}
    try:
        cells = pl.read_csv(data, separator=separator, has_header=False, schema=schema, skip_lines=n_above)
    except (pl.exceptions.PolarsError, OSError):
        return None
    if cells[:, -1].has_nulls() and not _has_every_separator(data, len(above.encode()), separator, cells):
        return None
    return cells


def _has_every_separator(data: bytes, start: int, separator: str, cells: pl.DataFrame) -> bool:
    """Polars pads a short row with nulls. Only an empty line may be short."""
    between = data.count(separator.encode(), start)
    n_rows = cells.height - len(_EMPTY_LINE.findall(data, start - 1))
    if b'"' in data:
        between -= sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
        if any(cells.select(pl.all().str.contains(r"\n\r?\n").any()).row(0)):
            return False
    return between == n_rows * (cells.width - 1)


def _split_any(text: str, header: Header, conventions: Conventions) -> pl.DataFrame:
    """Split a file row by row, so that a row that does not fit the header can be named."""
    width = reach(header.cells)
    rows = _fitted_rows(_trim_around_quotes(text, header.source), header, conventions.skip_row)
    schema = {str(place): pl.String for place in range(width)}
    blocks = iter(lambda: list(islice(rows, 5_000)), [])
    frames = [pl.DataFrame(list(zip(*block, strict=True)), schema, orient="col") for block in blocks]
    return pl.concat([pl.DataFrame(schema=schema), *frames], rechunk=True)


def _trim_around_quotes(text: str, separator: str) -> str:
    if '" ' not in text and ' "' not in text:
        return text
    inside_cell = rf"[^{separator}\r\n]"
    return re.sub(rf'(?<!{inside_cell}) *+("(?:[^"]++|"")*+") *+(?!{inside_cell})', r"\1", text)


def _fitted_rows(text: str, header: Header, skipped: Sequence[int]) -> Iterator[list[str]]:
    width = reach(header.cells)
    lines = io.StringIO(text, newline="")
    _take_rows(lines, header.source, header.row)
    row = header.row
    try:
        for row, cells in enumerate(csv.reader(lines, delimiter=header.source, strict=True), header.row + 1):
            if len(cells) == width:
                yield cells
            elif not reach(cells) or row in skipped:
                yield [""] * width
            elif reach(cells) <= width < len(cells):
                yield cells[:width]
            else:
                raise ValueError(
                    f"Row {row} has {counted(len(cells), 'cell')}, but the header has {width}. "
                    f"Mend its separators and quotes, or leave it out with --skip-row {row}."
                )
    except csv.Error:
        raise ValueError(
            f"Row {row + 1} has a cell that opens with a quote and does not end with one. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
