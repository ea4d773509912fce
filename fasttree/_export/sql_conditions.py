"""A split as SQL predicates. Each is true when it holds, and false or NULL when it does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from .._data.cells import date_level
from .._data.schema import Column
from .._model.splits import Interval, Levels, Split, Values
from .sql_dialects import HABITS, Dialect

ROW = "t"  # the table's alias. SQLite would take a bare name that it cannot find for a piece of text.
NEVER = "1 = 0"
MIDNIGHT = "YYYY-MM-DD 00:00:00.000000"  # a date that is a level is filled out from this, to compare it


@dataclass(frozen=True, slots=True)
class Routes:
    """When a row goes each way. Exactly one predicate holds of it; None stands for one that never does."""

    children: tuple[int, ...]
    takes: tuple[str, ...]  # the whole row enters this child
    divides: str | None  # it enters every child, by `shares`
    stops: str | None
    shares: tuple[float, ...]


class Predicates:
    """Predicates on one column."""

    def __init__(self, column: Column, dialect: Dialect) -> None:
        _check(column, dialect)
        self.column, self.dialect = column, dialect
        habits, levels = dialect.habits, column.levels
        self._name = name = self.value = known = f"{ROW}.{dialect.identifier(str(column.name))}"
        self._level_pattern = "{x}"
        self._iso_text = ""  # of a column whose levels are dates, if they are compared as text
        if column.kind == "date":
            assert habits.read_date
            self._kind = "dates"
            self.value = known = habits.read_date.format(x=name)
        elif "text" not in column.level_kinds:
            self._kind = "Booleans" if any(isinstance(level, bool) for level in levels) else "numbers"
            known = name if self._kind == "Booleans" else habits.read_number.format(x=name)
            would_round = any(isinstance(level, int) and abs(level) >= 2**53 for level in levels)
            self.value = (
                habits.read_exactly.format(x=name) if self._kind == "Booleans" or would_round else known
            )
        elif not _has_dates_as_levels(column):
            self._kind = "text"
            self.value, self._level_pattern = habits.read_text.format(x=name), habits.text_level
        else:
            self._kind = "dates as levels"
            if habits.read_iso_text:
                self._iso_text = text = habits.read_iso_text.format(x=name)
                rest = f"SUBSTR('{MIDNIGHT}', LENGTH({text}) + 1)"
                padded = habits.join_texts.format(f"REPLACE({text}, 'T', ' ')", rest)
                self.value = f"SUBSTR({padded}, 1, {len(MIDNIGHT)})"
        self.is_missing, self.is_known = f"{known} IS NULL", f"{known} IS NOT NULL"
        self._literals: dict[int, list[str]] = {}
        self._twins = {code: [twin] for twin, code in column.float32_twins.items()}

    def within(self, values: Values) -> str:
        """The value is known, and is one of these."""
        if isinstance(values, Interval):
            cut = values.upper or values.lower
            assert cut is not None
            if cut.threshold == math.inf or not self.dialect.holds(cut.threshold):
                return self.is_known if (cut is values.upper) == (cut.threshold > 0) else NEVER
            return f"{self.value} {'<=' if values.upper else '>'} {self.dialect.number(cut.threshold)}"
        listed = ", ".join(self.spelled(sorted(values.codes)))
        if not listed:
            return self.is_known if values.negated else NEVER
        if values.negated:
            return f"({self.is_known} AND {self.value} NOT IN ({listed}))"
        return f"{self.value} IN ({listed})"

    def or_missing(self, predicate: str) -> str:
        return self.is_missing if predicate == NEVER else f"({predicate} OR {self.is_missing})"

    def spelled(self, codes: Iterable[int]) -> list[str]:
        """The literals that the value is compared with, for these levels in turn."""
        return [literal for code in codes for literal in self._spellings(code)]

    def spans(self, codes: list[int]) -> dict[int, tuple[int, int]]:
        """For each of these levels, how many of the `spelled` literals precede its own, and include them."""
        ends = accumulate((len(self._spellings(code)) for code in codes), initial=0)
        return dict(zip(codes, pairwise(ends), strict=True))

    def encoded(self, codes: list[int]) -> str:
        """The value as a number. A level is its code if that is one of these, and otherwise missing."""
        if not self.column.levels:
            return self.value
        whens = "".join(f" WHEN {literal} THEN {code}" for code in codes for literal in self._spellings(code))
        return f"CASE {self.value}{whens} END" if whens else "NULL"

    def type_check(self) -> str | None:
        """A WHEN that raises an error for a value of another kind, which would be misread in silence."""
        habits, kind = self.dialect.habits, self._kind
        if self._iso_text:
            # A zone would make the text differ from the level's, which is in UTC.
            no_zone = (f"{self._iso_text} NOT LIKE '____-__-__%:%{mark}%'" for mark in "+-Z")
            either = " OR ".join(habits.is_kind[each].format(x=self._name) for each in ("text", "dates"))
            fits, kind = " AND ".join([f"({either})", *no_zone]), "dates without a time zone"
        elif kind in habits.is_kind:
            fits = habits.is_kind[kind].format(x=self._name)
        else:
            return None
        message = f'Column "{self.column.name}" must hold {kind}, as it did at fit. Convert it. It holds '
        error = habits.error.format(message=self.dialect.literal(message), x=self._name)
        return f"WHEN {self._name} IS NOT NULL AND ({fits}) IS NOT TRUE\n    THEN {error}"

    def _spellings(self, code: int) -> list[str]:
        if code not in self._literals:
            level = self.column.levels[code]
            if self._iso_text:
                level = str(level).replace("T", " ") + MIDNIGHT[len(str(level)) :]
            held = filter(self.dialect.holds, [level, *self._twins.get(code, [])])
            self._literals[code] = [self._level_pattern.format(x=self.dialect.literal(x)) for x in held]
        return self._literals[code]


class Encoded(Predicates):
    """Predicates on a column that has been read once, as `Predicates.encoded` does, and given a name."""

    def __init__(self, column: Column, dialect: Dialect, name: str) -> None:
        self.column, self.dialect, self.value = column, dialect, name
        self.is_missing, self.is_known = f"{name} IS NULL", f"{name} IS NOT NULL"

    def _spellings(self, code: int) -> list[str]:
        return [str(code)]


def _has_dates_as_levels(column: Column) -> bool:
    return all(isinstance(level, str) and date_level(level) == level for level in column.levels)


def _check(column: Column, dialect: Dialect) -> None:
    if len(column.level_kinds) > 1:
        raise ValueError(
            f"Column {column.name!r} mixes text and numbers, which no SQL column can. "
            "Convert it to one kind, and fit again."
        )
    has_times = _has_dates_as_levels(column) and any("T" in str(level) for level in column.levels)
    if (column.kind == "date" or has_times) and not dialect.habits.read_date:
        able = ", ".join(name for name, habits in HABITS.items() if habits.read_date)
        raise ValueError(
            f"Column {column.name!r} holds dates, which only these dialects are known to compare exactly: "
            f"{able}. Use one of those, or fit on the dates as numbers."
        )


def routes(split: Split, columns: dict[int, Predicates]) -> Routes:
    branches = range(len(split.children))
    own = columns[split.tests[0].column]
    divides = stops = None
    if len(split.tests) > 1 or (split.missing_branch is None and _is_subset(split)):
        whens = " ".join(
            f"WHEN {columns[test.column].within(values)} THEN {branch}"
            for test in split.tests
            for branch, values in enumerate(test.branches)
        )
        chosen = f"CASE {whens} ELSE {-1 if split.missing_branch is None else split.missing_branch} END"
        takes = [f"{chosen} = {branch}" for branch in branches]
        divides = f"{chosen} = -1" if split.missing_branch is None else None
    else:
        takes = [own.within(split.condition(branch).values) for branch in branches]
        if split.missing_branch is None:
            divides = own.is_missing
        else:
            takes[split.missing_branch] = own.or_missing(takes[split.missing_branch])
        if split.is_multiway:
            stops = own.within(split.any_other_level().values)
    return Routes(split.children, tuple(takes), divides, stops, split.missing_shares)


def _is_subset(split: Split) -> bool:
    return isinstance(split.tests[0].branches[0], Levels) and not split.is_multiway
