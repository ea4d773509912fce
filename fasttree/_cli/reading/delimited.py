"""Splitting CSV and its kin into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from fasttree._cli.reading.header import SEARCHED_ROWS, Header, Row, find_header, reach
from fasttree._cli.settings import Conventions
from fasttree._words import counted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SEARCHED_BYTES = 1 << 18  # the row in which these end is searched too
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")

csv.field_size_limit(2**31 - 1)


def read_delimited(
    data: bytes, wanted: Sequence[str], conventions: Conventions, short: dict[int, int]
) -> tuple[Header, pl.DataFrame]:
    """The header and the text of every row below it. `short` gets the number of cells in each short row."""
    line_end = re.compile(rb"[\r\n]").search(data, _SEARCHED_BYTES)
    top = data[: line_end.start() if line_end else None].decode()
    tops = {mark: _take_rows(io.StringIO(top, newline=""), mark, SEARCHED_ROWS) for mark in SEPARATORS}
    lines = [line for line in top.splitlines()[:SEARCHED_ROWS] if line.strip()]
    if 2 * sum(bool(re.search(r"[;\t|]|\D,|,\D|^\S*$", line)) for line in lines) > len(lines):
        del tops[" "]  # spaces separate cells only where nothing else does
    header = find_header(tops, wanted, conventions.header)
    _take_rows(stream := io.StringIO(top, newline=""), header.source, header.row)
    above = top[: stream.tell()]
    if header.source == " ":
        # pandas and R leave the column of row names without a heading.
        if set(map(reach, tops[" "][header.row :])) - {0} == {reach(header.cells) + 1}:
            header = header._replace(cells=["", *header.cells])
    elif (cells := _split_regular(data, above, header)) is not None:
        return header, cells
    rows = _fitted_rows(data.decode()[len(above) :], header, conventions.skip_row, short)
    schema = {str(place): pl.String for place in range(reach(header.cells))}
    blocks = iter(lambda: list(islice(rows, 5_000)), [])
    frames = [pl.DataFrame(list(zip(*block, strict=True)), schema, orient="col") for block in blocks]
    return header, pl.concat([pl.DataFrame(schema=schema), *frames], rechunk=True)


def misfit(row: int, n_cells: int, width: int) -> ValueError:
    """The error for a row that is not as wide as the table."""
    mend = f"Mend its separators and quotes, or leave it out with --skip-row {row}."
    return ValueError(f"Row {row} has {counted(n_cells, 'cell')}, but the table has {width}. {mend}")


def as_utf8(data: bytes, encoding: str) -> bytes:
    """The same text in UTF-8, with no byte-order mark."""
    try:
        if encoding != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        if b"\0" not in data:
            return data
        above, fault = data[: data.index(b"\0")].decode(), "holds a NUL byte, and so "
    except UnicodeDecodeError as error:
        above, fault = data[: error.start].decode(encoding, "replace"), ""
    others = ", ".join(name for name in ("cp1252", "utf-8", "utf-16", "gb18030") if name != encoding)
    line = len(re.findall(r"\r\n?|\n", above)) + 1
    raise ValueError(f"Line {line} {fault}is not {encoding} text. Name its --encoding, such as {others}.")


def _take_rows(lines: io.StringIO, separator: str, count: int) -> list[Row]:
    """Read the first rows leniently, since a title may hold anything."""
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), count))


def _split_regular(data: bytes, above: str, header: Header) -> pl.DataFrame | None:
    """Split at full speed a file whose rows are all as wide as its header; None if this is not one."""
    separator, n_above = header.source, above.removesuffix("\n").count("\n") + bool(above)
    has_loose_quotes = b'"' in data and any(f'{mark} "'.encode() in data for mark in (separator, "\n", " "))
    if has_loose_quotes or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
        return None
    schema = {str(place): pl.String for place in range(len(header.cells))}
    try:
        cells = pl.read_csv(data, separator=separator, has_header=False, schema=schema, skip_lines=n_above)
    except (pl.exceptions.PolarsError, OSError):
        return None
    may_be_short, start = cells[:, -1].has_nulls(), len(above.encode())
    return cells if not may_be_short or _has_every_separator(data, start, separator, cells) else None


def _has_every_separator(data: bytes, start: int, separator: str, cells: pl.DataFrame) -> bool:
    """Polars pads a short row with nulls. Only an empty line may be short."""
    between = data.count(separator.encode(), start)
    n_rows = cells.height - len(_EMPTY_LINE.findall(data, max(start - 1, 0)))
    if b'"' in data:
        between -= sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
        if any(cells.select(pl.all().str.contains(r"\n\r?\n").any()).row(0)):
            return False
    return between == n_rows * (cells.width - 1)


def _fitted_rows(text: str, header: Header, skipped: Sequence[int], short: dict[int, int]) -> Iterator[Row]:
    """Split a file row by row. A short row, which may be a note, stays in one cell and is put in `short`."""
    separator, width, row = header.source, reach(header.cells), header.row
    if separator != " " and ('" ' in text or ' "' in text):
        inside_cell = rf"[^{separator}\r\n]"
        text = re.sub(rf'(?<!{inside_cell}) *+("(?:[^"]++|"")*+") *+(?!{inside_cell})', r"\1", text)
    lines = io.StringIO(text, newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=separator == " ", strict=True)
    try:
        for row, cells in enumerate(rows, header.row + 1):
            if len(cells) == width or reach(cells) <= width < len(cells):
                yield cells[:width]
            elif not reach(cells) or row in skipped:
                yield [""] * width
            elif reach(cells) > width:
                raise misfit(row, len(cells), width)
            else:
                short[row] = len(cells)
                yield [separator.join(cells), *[""] * (width - 1)]
    except csv.Error:
        mend = 'Close it, and write a quote inside a cell as "".'
        raise ValueError(f"Row {row + 1} has a cell that opens with a quote and never ends. {mend}") from None
