"""Finding the header, which is the row that holds the names that we are looking for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from fasttree._cli.phrases import listed, quoted, suggestion

SEARCHED_ROWS = 200
SINGLE_QUOTED = r"^'([^']*)'$"
Row = Sequence[str]
is_number = re.compile(r"\s*[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?\s*").fullmatch


class Header(NamedTuple):
    """A row of names. `source` is the separator, or the worksheet, under which the row reads so."""

    source: str
    row: int  # from 1, as a spreadsheet counts; 0 if no row holds the names
    cells: Row


def tidy_name(cell: str) -> str:
    """A header cell as a name: on one line, with single spaces, and without single quotes around it."""
    return re.sub(SINGLE_QUOTED, r"\1", " ".join(unicodedata.normalize("NFC", cell).split()))


def reach(cells: Row) -> int:
    """The number of cells up to the last that holds anything."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def find_header(tops: Mapping[str, Sequence[Row]], wanted: Sequence[str], has_header: bool | None) -> Header:
    """Choose among the top rows of each way to read a file.

    A title or a note may hold a wanted name too, but it is narrower than the table, or mostly empty. A row
    of data may hold one, but it comes later.
    """
    keys = set(map(name_key, wanted))
    rows = [Header(source, row, cells) for source, top in tops.items() for row, cells in enumerate(top, 1)]
    if not (rows := [header for header in rows if reach(header.cells)]):
        raise ValueError("The file is empty.")
    if has_header is False:
        # The commonest shape is the table's. A tie goes against the comma, which may be a decimal mark.
        shapes = Counter((header.source, len(header.cells)) for header in rows)
        source, width = max(shapes, key=lambda shape: (shape[1] > 1, shapes[shape], shape[0] != ","))
        return Header(source, 0, [str(place + 1) for place in range(width)])

    def score(header: Header) -> tuple[int, bool, int]:
        found, width = keys.intersection(map(name_key, header.cells)), reach(header.cells)
        return len(found), 2 * sum(bool(cell.strip()) for cell in header.cells) >= width, width

    best = max(rows, key=score)
    is_found = score(best)[0]
    is_sure = has_header or (best.row == 1 and is_found == len(keys) > 1)
    if not is_sure and _is_data(best, tops[best.source]):
        raise ValueError(
            f"The file seems to have no header: row {best.row} reads as data. Pass --no-header to call the "
            "columns 1, 2 and so on" + (", or --header if that row does hold names." if is_found else ".")
        )
    if not is_found:
        advice = suggestion(wanted[0], map(tidy_name, best.cells))
        if any(map(is_number, [wanted[0], *best.cells])):
            advice += " If the file has no header, pass --no-header."
        raise ValueError(f"No row near the top of the file holds the name {quoted(wanted[0])}. {advice}")
    return best


def _is_data(header: Header, top: Sequence[Row]) -> bool:
    """Whether a row has numbers just where its neighbours do. Names may be numbers too, if they rise."""
    shapes = [[bool(is_number(cell)) for cell in row] for row in ([], *top, [])]
    above, shape, below = shapes[header.row - 1 : header.row + 2]
    if not any(shape) or shape not in (above, below):
        return False
    names = [float(cell.replace(",", "").replace(".", "")) for cell in compress(header.cells, shape)]
    words = {(place, cell) for place, cell in enumerate(header.cells) if not shape[place] and cell.strip()}
    recurs = any(words.intersection(enumerate(row)) for row in top[header.row :] if row != header.cells)
    return shape == above or recurs or not (words or names == sorted(set(names)))


def column_names(header: Header) -> list[str]:
    """A distinct name for each column up to the last named one."""
    cells = header.cells[: reach(header.cells)]
    names = [tidy_name(cell) or f"column {place}" for place, cell in enumerate(cells, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Row {header.row} names more than one column {listed(repeated)}. Rename them.")
    return names


def find_name(wanted: str, names: Collection[str]) -> str:
    """A name as the file spells it, whatever its case and spacing."""
    alike = [wanted] if wanted in names else [name for name in names if name_key(name) == name_key(wanted)]
    if len(alike) > 1:
        raise ValueError(f"{quoted(wanted)} could be any of the columns {listed(alike)}. Match its case.")
    if not alike:
        raise ValueError(f"The file has no column {quoted(wanted)}. {suggestion(wanted, names)}")
    return alike[0]


@lru_cache(1 << 16)
def name_key(cell: str) -> str:
    """What the spellings of a name have in common."""
    return tidy_name(cell).casefold()
