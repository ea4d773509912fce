"""Finding the header, which is the row that holds the names that we are looking for."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fasttree._cli.phrases import listed, quoted, suggestion

SEARCHED_ROWS = 200


@dataclass(frozen=True)
class Header:
    """A row of names. `source` is the separator, or the worksheet, under which the row reads so."""

    source: str
    row: int  # from 1, as a spreadsheet counts
    cells: Sequence[str]


def tidy_name(cell: str) -> str:
    """A header cell as a name, on one line and with single spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def find_header(tops: Mapping[str, Sequence[Sequence[str]]], wanted: Sequence[str]) -> Header:
    """Choose among the top rows of each way to read a file.

    A title or a note may hold a wanted name too, but it is narrower than the table, or mostly empty. A row
    of data may hold one, but it comes later.
    """
    keys = set(map(_key, wanted))
    rows = [Header(source, row, cells) for source, top in tops.items() for row, cells in enumerate(top, 1)]
    rows = [header for header in rows if reach(header.cells)]
    if not rows:
        raise ValueError("The file is empty.")

    def merit(header: Header) -> tuple[int, bool, int]:
        found = keys.intersection(map(_key, header.cells))
        width = reach(header.cells)
        return len(found), 2 * sum(bool(cell.strip()) for cell in header.cells) >= width, width

    best = max(rows, key=merit)
    if not keys.intersection(map(_key, best.cells)):
        advice = suggestion(wanted[0], map(tidy_name, best.cells))
        raise ValueError(f"No row near the top of the file holds the name {quoted(wanted[0])}. {advice}")
    return best


def column_names(header: Header) -> list[str]:
    """A distinct name for each column up to the last named one."""
    cells = header.cells[: reach(header.cells)]
    names = [tidy_name(cell) or f"column {place}" for place, cell in enumerate(cells, 1)]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"Row {header.row} names more than one column {listed(repeated)}. Rename them.")
    return names


class Names:
    """A file's column names, to be looked up whatever their case and spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(_key(name), []).append(name)

    def find(self, wanted: str) -> str:
        alike = self._by_key.get(_key(wanted), [])
        if len(alike) == 1:
            return alike[0]
        if tidy_name(wanted) in alike:
            return tidy_name(wanted)
        if alike:
            raise ValueError(f"{quoted(wanted)} could be any of the columns {listed(alike)}. Match its case.")
        advice = suggestion(wanted, (names[0] for names in self._by_key.values()))
        raise ValueError(f"The file has no column {quoted(wanted)}. {advice}")


def _key(cell: str) -> str:
    return tidy_name(cell).casefold()
