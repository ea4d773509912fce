"""A decision tree or a forest, exported by fasttree. It needs nothing but Python.

Call `predict(row)` with a dict from column names to values. A missing value is None or NaN, and a date
may be ISO text.
"""

import datetime
import re
from math import inf, isnan  # noqa: F401 (the tables below may hold inf)
from numbers import Number
from typing import Any

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def predict(row: Any) -> Any:
    """The row's class, or its value in a regression."""
    if not CLASSES:
        return _blend(row)[0]
    probabilities = predict_proba(row)
    if COSTS:
        expected = [sum(p * cost for p, cost in zip(probabilities.values(), costs)) for costs in COSTS]  # noqa: B905
        limit = min(expected) * (1 + TIE)
        return next(CLASSES[i] for i, cost in enumerate(expected) if cost <= limit)
    return max(probabilities, key=probabilities.__getitem__)


def predict_proba(row: Any) -> Any:
    """A dict from each class to its probability."""
    if not CLASSES:
        raise TypeError("A regression has no probabilities. Call predict.")
    shares = _blend(row)
    largest = max(shares)
    return {label: largest if shares[i] >= largest - TIE else shares[i] for i, label in enumerate(CLASSES)}


def _blend(row: Any) -> Any:
    """Add up the values of the nodes where the row, or a part of it, stops, and take the trees' mean."""
    given = {name if name in COLUMNS else str(name): name for name in row.keys()}  # noqa: SIM118 (a pandas row)
    values = {name: _read(name, row[given[name]]) for name in COLUMNS}
    total = [0.0] * max(len(CLASSES), 1)
    unit = 0.5 ** len(TREES).bit_length() if len(TREES) > 1 else 1.0  # so that the sum cannot overflow
    parts = [(nodes, 0, unit) for nodes in reversed(TREES)]
    while parts:
        nodes, node, reach = parts.pop()
        onward = _follow(nodes[node], values)
        parts.extend((nodes, child, reach * share) for child, share in reversed(onward))
        if not onward:
            for position, amount in nodes[node][2].items():
                total[position] += reach * amount
    return [amount / (len(TREES) * unit) for amount in total]


def _follow(node: Any, values: Any) -> Any:
    """The children that the row enters, each with its share; none where it stops."""
    tests, if_missing, can_stop = node
    for name, threshold, children in tests:
        value = values[name]
        if value is None:
            continue
        if threshold is not None:
            return [(children[value > threshold], 1.0)]
        if value in children:
            return [(children[value], 1.0)]
        if can_stop:
            return []
    return if_missing


def _read(name: Any, given: Any) -> Any:
    """A value as the tests compare it: a float, a level, or None where it is missing."""
    kind, value = COLUMNS[name], _plain(given)
    if value is None:
        return None
    if isinstance(value, str) and (moment := _read_iso(value)):
        dates = DATE_LEVELS.get(name, ())
        if kind == "date" or (value not in dates and _shortest_iso(moment) in dates):
            value = moment
    if isinstance(value, datetime.datetime):
        if kind == "date":
            return float((value - EPOCH) // MICROSECOND)
        if kind in ("text level", "level"):
            return _shortest_iso(value)
    elif isinstance(value, str):
        if kind in ("text level", "level"):
            return value
    elif kind in ("number", "numeric level", "level"):
        return float(value) if kind == "number" else value
    raise TypeError(f"Column {name!r} must hold a {kind}, not {given!r}.")


def _plain(value: Any) -> Any:
    """Reduce a value, NumPy's and pandas' too, to text, a number, a naive UTC datetime or None."""
    unit = getattr(getattr(value, "dtype", None), "kind", None)
    if unit is not None:
        value = (value.astype(f"{unit}8[us]") if unit in "Mm" else value).item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str | int):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if type(value).__name__ == "Period":
        value = value.start_time
    if isinstance(value, datetime.datetime):
        naive = datetime.datetime.combine(value.date(), value.time())
        return naive - (value.utcoffset() or datetime.timedelta())
    if isinstance(value, datetime.date):
        return datetime.datetime(value.year, value.month, value.day)
    if isinstance(value, datetime.timedelta):
        return value // MICROSECOND / 1e6
    if isinstance(value, datetime.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if not isinstance(value, Number):
        return str(value)
    exact: Any = value  # a whole Decimal keeps every digit
    if float(exact).is_integer() and exact == int(exact):
        return int(exact)
    return None if isnan(exact) else float(exact)


def _read_iso(text: str) -> Any:
    """The naive UTC datetime of a date in ISO text; None for other text."""
    try:
        return ISO_DATE.fullmatch(text) and _plain(datetime.datetime.fromisoformat(text))
    except ValueError:
        return None


def _shortest_iso(moment: datetime.datetime) -> str:
    if moment.time() == datetime.time():
        return moment.date().isoformat()
    if moment.microsecond:
        return moment.isoformat(timespec="microseconds" if moment.microsecond % 1000 else "milliseconds")
    return moment.isoformat(timespec="seconds" if moment.second else "minutes")


# The model. Probabilities within TIE of the largest are tied, and the first such class wins. A tree is a list
# of nodes, the root first, and a node is (tests, if_missing, values):
#   tests       (column, threshold, (child if at most, child if above)) or (column, None, {level: child});
#               a date is in microseconds since 1970, UTC
#   if_missing  (child, share) pairs, for a row that no test can place
#   values      {position of a class: share} or {0: value}, where a row can stop
# With COSTS[predicted][actual], the class of least expected cost wins instead. DATE_LEVELS has each
# column's levels that are dates in ISO text.
TIE = 0.0
COLUMNS: Any = {}
DATE_LEVELS: Any = {}
CLASSES: Any = []
COSTS: Any = []
TREES: Any = []
