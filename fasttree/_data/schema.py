"""What a fitted tree remembers of the table that it was grown on."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Level: TypeAlias = str | bool | int | float


@dataclass(frozen=True)
class Column:
    """One input column.

    The engine reads a number as it is, a date as microseconds since 1970 (UTC), and a category as the
    position of its level in `levels`, or `len(levels)` for any other level. A gap is NaN. An ignored
    column (an identifier) is never read.
    """

    name: str | int
    kind: Literal["number", "date", "category", "ignored"]
    levels: tuple[Level, ...] = ()
    ordered: bool = False


@dataclass(frozen=True)
class Schema:
    """The input columns, in order. Without `named`, they came from an array and are called x0, x1, ..."""

    columns: tuple[Column, ...]
    named: bool
    target: str | None = None  # the column predicted; saved with the tree, for `fasttree evaluate` to find
