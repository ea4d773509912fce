"""Pieces of the messages that the commands write."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from fasttree._words import counted, format_number, printable, text_width

_LONGEST_QUOTE = 60
_LONGEST_NAME = 48


def quoted(value: object) -> str:
    """A cell or a name as it appears in a message."""
    text = str(value)
    return f"'{printable(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '...')}'"


def option(flag: str, *values: str) -> str:
    """An option with each of its values, ready to be pasted into a command."""
    return " ".join(f"{flag} {_for_a_shell(value)}" for value in values)


def _for_a_shell(value: str) -> str:
    return value if re.fullmatch(r"[\w.%+/-]+", value) else "'" + printable(value).replace("'", "'\\''") + "'"


def shortened(names: Iterable[object]) -> list[str]:
    """Names that fit in a table. Long ones keep both ends, since a survey's questions often begin alike."""
    short: dict[str, None] = {}
    for place, name in enumerate(map(str, names), 1):
        if len(name) > _LONGEST_NAME:
            name = f"{name[: _LONGEST_NAME // 2 - 2]}...{name[1 - _LONGEST_NAME // 2 :]}"
        short[f"{name} ({place})" if name in short else name] = None
    return list(short)


def listed(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted."""
    every = list(values)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest


def size(amount: float) -> str:
    """A number of rows, a weight or a cost."""
    return f"{amount:,.0f}" if amount % 1 == 0 or amount >= 1000 else format_number(amount)


def grid(lines: Sequence[Sequence[str]]) -> str:
    """Labels on the left, and figures aligned to the right."""
    widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]
    text = []
    for label, *figures in lines:
        pads = [
            " " * (width - text_width(cell)) for cell, width in zip([label, *figures], widths, strict=True)
        ]
        text.append("  ".join([label + pads[0], *map(str.__add__, pads[1:], figures)]).rstrip())
    return "\n".join(text)


def rows_left_out(count: int, is_weighted: bool) -> list[str]:
    """A line about the rows that do not count, if there are any."""
    why = "without a target or of weight 0" if is_weighted else "without a target"
    return [f"Left out {counted(count, 'row')} {why}."] if count else []


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """The name that was probably meant, or else the names that there are."""
    by_fold = {name.casefold(): name for name in names if name}
    close = get_close_matches(wanted.casefold(), by_fold, n=1, cutoff=0.5)
    return f"Did you mean {quoted(by_fold[close[0]])}?" if close else f"There are {listed(by_fold.values())}."
