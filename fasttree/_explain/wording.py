"""Conditions in words, such as `20 < age <= 35` or `island in {Dream, Biscoe} or missing`."""

import math
import re

import numpy as np

from .._data.columns import FEW_LEVELS
from .._data.schema import Column, Level, Schema
from .._grow.candidates import Candidate
from .._model.model import Model
from .._model.nodes import Shape
from .._model.precisions import both_precisions, shown_threshold
from .._model.splits import Cut, Interval, Levels, Values, branch_values
from .._words import format_number, printable

# A cut keeps this many digits even between distant neighbours, since new rows will fall between them.
_FEWEST_DIGITS = 5
_MOST_COSTS = _MOST_TRENDS = 4
_MICROSECONDS = {"D": 86_400_000_000, "m": 60_000_000, "s": 1_000_000, "ms": 1_000}
_NEEDS_QUOTES = re.compile(r"^$|^\s|\s$|[,{}]| (and|or) ")


class LevelRange(Levels):
    """Several levels of an ordered category, with none between them left out."""


def in_order(column: Column, values: Values) -> Values:
    """The values as a `LevelRange`, if they are one. The column must list all its levels."""
    if not (column.ordered and isinstance(values, Levels)) or values.negated:
        return values
    codes = values.codes
    is_range = 1 < len(codes) < len(column.levels) and max(codes) - min(codes) == len(codes) - 1
    return LevelRange(codes) if is_range else values


def column_name(schema: Schema, column: int) -> str:
    return printable(schema.columns[column].name)


def level_text(level: Level) -> str:
    """A level as it is, or in quotes where it could be mistaken for part of the condition."""
    text = printable(level)
    return f'"{text}"' if _NEEDS_QUOTES.search(text) else text


def cut_text(column: Column, cut: Cut) -> str:
    """A threshold, as short as it can be and still part the training values on either side of it."""
    if column.kind == "date":
        return _date_cut_text(cut)
    threshold = shown_threshold(cut.threshold, cut.below)
    for digits in range(_FEWEST_DIGITS, 17):
        text = format_number(threshold, digits)
        if cut.below < float(text) < cut.above or float(text) == threshold:
            return text
    return repr(threshold)


def _date_cut_text(cut: Cut) -> str:
    instant, day = math.floor(cut.threshold), _MICROSECONDS["D"]
    for unit, step in _MICROSECONDS.items():
        # Among times of day, a bare date would read as if it took in all of that day.
        if instant - instant % step >= cut.below and (unit != "D" or cut.below % day == cut.above % day == 0):
            return _instant_text(instant, unit)
    return _instant_text(instant, "us")


def date_text(microseconds: float) -> str:
    """An instant in UTC, without the trailing parts that are zero."""
    unit = next((unit for unit, step in _MICROSECONDS.items() if microseconds % step == 0), "us")
    return _instant_text(int(microseconds), unit)


def _instant_text(microseconds: int, unit: str) -> str:
    return str(np.datetime64(microseconds, "us").astype(f"datetime64[{unit}]")).replace("T", " ")


def values_text(schema: Schema, column: int, values: Values, missing: str = "") -> str:
    """The known values that a column may hold, and then the words for any missing ones that pass."""
    name = column_name(schema, column)
    if values.is_empty:
        return f"{name} is missing"
    if isinstance(values, Interval):
        known = interval_text(name, schema.columns[column], values)
    elif isinstance(values, LevelRange):
        known = range_text(name, schema.columns[column], values)
    else:
        known = _levels_text(name, schema.columns[column], values)
    return f"{known} or {missing}" if missing else known


def _levels_text(name: str, column: Column, levels: Levels) -> str:
    if not levels.codes:
        return f"{name} is not missing"
    listed = ", ".join(level_text(column.levels[code]) for code in sorted(levels.codes))
    if len(levels.codes) == 1:
        return f"{name} {'≠' if levels.negated else '='} {listed}"
    return f"{name} {'not in' if levels.negated else 'in'} {{{listed}}}"


def range_text(name: str, column: Column, levels: LevelRange) -> str:
    """Both ends are levels of the range. An end that the column shares goes unsaid."""
    first, last = min(levels.codes), max(levels.codes)
    low, high = (level_text(column.levels[code]) for code in (first, last))
    low, high = (f'"{end}"' if re.match("[<=>]", end) else end for end in (low, high))
    if first == 0:
        return f"{name} <= {high}"
    return f"{name} >= {low}" if last == len(column.levels) - 1 else f"{low} <= {name} <= {high}"


def interval_text(name: str, column: Column, interval: Interval) -> str:
    lower, upper = (
        cut_text(column, cut) if cut and cut.threshold < math.inf else None
        for cut in (interval.lower, interval.upper)
    )
    if lower and upper:
        return f"{lower} < {name} <= {upper}"
    if lower or upper:
        return f"{name} > {lower}" if lower else f"{name} <= {upper}"
    return f"{name} is not missing"


def cost_notes(model: Model) -> list[str]:
    """Why a node may predict a class that is not its commonest."""
    if model.costs is None:
        return []
    names = [level_text(label) for label in model.classes[0].tolist()]
    pairs = np.argwhere(model.costs != 1 - np.eye(len(names)))
    costs = [
        f"{names[actual]} taken for {names[predicted]} costs {format_number(model.costs[actual, predicted])}"
        for actual, predicted in pairs[:_MOST_COSTS]
    ]
    if len(pairs) > _MOST_COSTS:
        costs.append(f"and {len(pairs) - _MOST_COSTS:,} more")
    elif len(pairs) < len(names) * (len(names) - 1):
        costs.append("any other error 1" if costs else "any error costs 1")
    return [f"Predictions have the least expected cost: {', '.join(costs)}."] if costs else []


def trend_notes(model: Model) -> list[str]:
    """What the monotonic constraints hold the prediction to. Of two classes, they are on the second."""
    if model.monotonic is None or (model.classes and len(model.classes[0]) < 2):
        return []
    ways = []
    for sign, verb in ((1, "falls"), (-1, "rises")):
        columns = np.flatnonzero(model.monotonic == sign).tolist()
        names = [column_name(model.schema, column) for column in columns[:_MOST_TRENDS]]
        names += [f"any of {len(columns) - _MOST_TRENDS:,} more"] * (len(columns) > _MOST_TRENDS)
        ways += [f"never {verb} as {' or '.join(names)} rises"] if names else []
    held = f"probability of {level_text(model.classes[0].tolist()[1])}" if model.classes else "prediction"
    return [f"The {held} {', and '.join(ways)}."] if ways else []


def candidate_labels(schema: Schema, candidate: Candidate, one_vs_rest: bool = False) -> tuple[str, ...]:
    """The condition of each branch of a split that a node weighed."""
    cut = Cut(candidate.threshold, candidate.below, candidate.above)
    if cut.threshold == cut.below and cut.threshold % 1 > 0:  # a training value, as C4.5 takes
        threshold, below = map(float, both_precisions(np.array(cut.threshold), cut.above))
        cut = Cut(threshold, below, cut.above)
    branches = list(branch_values(candidate.shape, cut, candidate.level_code, candidate.level_branch))
    column = schema.columns[candidate.column]
    if column.ordered:
        branches = [in_order(column, values) for values in branches]
    elif one_vs_rest:
        for branch, values in enumerate(branches):
            if isinstance(values, Levels) and len(values.codes) == 1:
                branches[1 - branch] = Levels(values.codes, negated=True)
                break
    elif (
        len(column.levels) > FEW_LEVELS
        and candidate.shape == Shape.SUBSET
        and candidate.missing_branch in (0, 1)
    ):
        # Rare levels may go unlisted, with the missing values.
        rest = branches[1 - candidate.missing_branch]
        assert isinstance(rest, Levels)
        if rest.codes and len(candidate.level_code) < len(column.levels):
            branches[candidate.missing_branch] = Levels(rest.codes, negated=True)
    return tuple(
        values_text(schema, candidate.column, values, "missing" if branch == candidate.missing_branch else "")
        for branch, values in enumerate(branches)
    )
