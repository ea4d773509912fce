"""The tables that the library returns."""

import datetime
import html
import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeVar

from ._words import format_number, printable, text_width

Row = TypeVar("Row")

_NOTEBOOK_ROWS = 200
_WIDEST_COLUMN = 400  # a longer cell sticks out, rather than have every row padded to match


class Table(tuple[Row, ...]):
    """A sequence of frozen dataclass rows, all of one type.

    It prints aligned, renders in a notebook, and passes straight into `pandas.DataFrame` or
    `polars.DataFrame`. The display leaves out a field that has `repr=False`, or is NaN in every row.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Score:
    ...     feature: str
    ...     gain: float
    >>> Table([Score("outlook", 0.246749), Score("windy", 0.048127)])
    feature     gain
    outlook  0.2467
    windy    0.04813
    """

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Table(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        if not self:
            return "(no rows)"
        padded = [_pad(cells, is_numeric) for cells, is_numeric in _columns(self)]
        return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))

    def _repr_html_(self) -> str:
        left_out = len(self) - _NOTEBOOK_ROWS
        note = f"<p>… and {left_out:,} more rows</p>" if left_out > 0 else ""
        return html_table(self[:_NOTEBOOK_ROWS]) + note


def html_table(rows: Sequence[Any]) -> str:
    """Every row of a table, as an HTML element."""
    if not rows:
        return "<p>(no rows)</p>"
    columns = []
    for (header, *cells), is_numeric in _columns(rows):
        style = f' style="text-align:{"right" if is_numeric else "left"}"'
        body = (f"<td{style}>{html.escape(cell)}</td>" for cell in cells)
        columns.append([f"<th{style}>{html.escape(header)}</th>", *body])
    head, *lines = (f"<tr>{''.join(cells)}</tr>\n" for cells in zip(*columns, strict=True))
    return f"<table>\n<thead>{head}</thead>\n<tbody>\n{''.join(lines)}</tbody>\n</table>"


def _columns(rows: Sequence[Any]) -> list[tuple[list[str], bool]]:
    """Each column's header and cells, and whether it holds numbers."""
    columns = []
    for name in (field.name for field in fields(rows[0]) if field.repr):
        values = [getattr(row, name) for row in rows]
        if all(map(_is_nan, values)):
            continue
        kinds = set(map(type, values)) - {type(None)}
        is_numeric = bool not in kinds and all(issubclass(kind, int | float) for kind in kinds)
        cells = [_cell(value) for value in values]
        columns.append(([name, *(_align_points(cells) if is_numeric else cells)], is_numeric))
    return columns


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _cell(value: object) -> str:
    if value is None or _is_nan(value):
        return ""
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, tuple | list):
        return "; ".join(map(_cell, value))
    return printable(value)


def _align_points(cells: list[str]) -> list[str]:
    """Pad numbers on the right, so that their decimal points line up."""
    tails = [len(cell.lstrip("-0123456789")) for cell in cells]
    longest = max(tails)
    return [cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)]


def _pad(cells: list[str], to_right: bool) -> list[str]:
    widths = [text_width(cell) for cell in cells]
    widest = max(width for width in widths if width <= _WIDEST_COLUMN)
    spaces = (" " * (widest - width) for width in widths)
    return [space + cell if to_right else cell + space for cell, space in zip(cells, spaces, strict=True)]
