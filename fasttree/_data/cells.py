"""Single values: what a Python object means, and the number that the engine reads for it."""

import datetime
import re
from collections.abc import Collection, Mapping
from math import nan
from numbers import Integral, Number, Real
from typing import Any, TypeAlias

import numpy as np

from .schema import Column, Level, Schema

Cell: TypeAlias = Level | np.datetime64 | None  # a date is in microseconds, UTC; None is missing
NewLevels: TypeAlias = dict[str | int, list[Level]]  # by column name, the values that are no level

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)


def read_cell(value: Any, owner: str) -> Cell:
    """Reduce any value to a `Cell`. A duration or a time of day is its number of seconds."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float | np.floating):
        return float(value) if value == value else None
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values, known without importing it
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else value.astype("datetime64[us]")
    if isinstance(value, np.timedelta64):
        return read_cell(seconds(value), owner)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError(
                f"{owner} holds bytes that are not UTF-8, such as {value[:20]!r}. Decode them to text."
            ) from None
    if type(value).__name__ == "Period":
        return read_cell(value.start_time, owner)
    if isinstance(value, datetime.date):
        if isinstance(value, datetime.datetime) and value.tzinfo is not None:
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)
        return np.datetime64(value, "us")
    if isinstance(value, datetime.timedelta):
        return value // _MICROSECOND / 1e6
    if isinstance(value, datetime.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if isinstance(value, Collection | complex | np.complexfloating):
        raise TypeError(
            f"{owner} holds a {type(value).__name__}. Each value in the argument must be a string, "
            "a number, a Boolean or a date: convert it, or leave the column out."
        )
    if isinstance(value, Real | Number):  # a Decimal or a Fraction; whole ones keep every digit
        exact: Any = value
        is_whole = float(exact).is_integer() and exact == int(exact)
        return int(exact) if is_whole else read_cell(float(exact), owner)
    return str(value)  # an interval, a UUID


def read_iso_date(text: str) -> int | None:
    """The microseconds since 1970 of a date in ISO text, UTC unless it has an offset; None for other text."""
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        return None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)) - _EPOCH) // _MICROSECOND


def date_level(text: str) -> Level | None:
    """The level that stands for a date in ISO text, however that is spelled; None for other text."""
    microseconds = read_iso_date(text)
    return None if microseconds is None else as_level(np.datetime64(microseconds, "us"))


def seconds(durations: Any) -> Any:
    """NumPy durations as seconds, rounded alike whatever their unit."""
    return durations.astype("timedelta64[us]") / np.timedelta64(1, "s")


def kind_of(cell: Cell) -> str:
    """Name a known cell's kind, as messages do."""
    return "text" if isinstance(cell, str) else "dates" if isinstance(cell, np.datetime64) else "numbers"


def list_kinds(examples: Mapping[str, Cell]) -> str:
    """Word a mixture for a message, from an example of each kind."""
    return " and ".join(f"{kind} (such as {cell!r})" for kind, cell in sorted(examples.items()))


def as_level(cell: Level | np.datetime64) -> Level:
    """The level that a known cell stands for: 7.0 is 7, and a date is its ISO text."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return str(np.datetime_as_string(cell, unit="auto")) if isinstance(cell, np.datetime64) else cell


def describe(name: str | int) -> str:
    """A column, as messages name it."""
    return f"Column {name!r}"


def encode_cell(value: Any, column: Column, new: NewLevels | None = None) -> float:
    """The number that the engine reads for a raw value of a fitted column."""
    kind = column.kind
    if kind == "number" and type(value) in (float, int):
        return value
    if kind == "ignored":
        return 0.0
    cell = value if type(value) is str else read_cell(value, describe(column.name))
    if cell is None:
        return nan
    if kind == "category":
        level = as_level(cell)
        if level in column.codes:
            return column.codes[level]
        if isinstance(cell, float) and cell in column.float32_twins:
            return column.float32_twins[cell]
        if isinstance(cell, np.datetime64) and cell in column.period_starts:
            return column.period_starts[cell]
        if isinstance(cell, str) and (date := date_level(cell)) in column.codes:
            return column.codes[date]
        if kind_of(level) in column.level_kinds:
            if new is not None:
                new.setdefault(column.name, []).append(level)
            return len(column.levels)
    elif isinstance(cell, np.datetime64):
        if kind == "date":
            return float(cell.astype(np.int64))
    elif isinstance(cell, str):
        if kind == "date" and (microseconds := read_iso_date(cell)) is not None:
            return float(microseconds)
    elif kind == "number":
        return float(cell)
    expected = min(column.level_kinds) if kind == "category" else f"{kind}s"
    or_text = ", or to ISO text such as '2024-01-31' or '2024-01-31T09:30:00Z'" if kind == "date" else ""
    raise TypeError(
        f"{describe(column.name)} held {expected} at fit, but now holds {kind_of(cell)}, such as {value!r}. "
        f"Convert it to {expected}{or_text}."
    )


def encode_row(row: Mapping[Any, Any], schema: Schema) -> list[float]:
    """The numbers that the engine reads for a mapping from column names to raw values.

    A column that the mapping lacks is missing; predicting the row refuses that where a test needs it.
    """
    return [encode_cell(row.get(column.name), column) for column in schema.columns]


def check_present(names: Collection[Any], schema: Schema, wanted: list[int]) -> None:
    """Refuse input that lacks a wanted column."""
    absent = [schema.names[at] for at in wanted if schema.names[at] not in names]
    if absent:
        listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        raise ValueError(
            f"The input lacks columns that the tree was fitted on: {listed}. Add or rename them."
        )
