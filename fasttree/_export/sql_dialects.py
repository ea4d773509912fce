"""How one database spells names, values and the reading of a column. sqlglot does all the quoting."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from .._extras import require

sqlglot = require("sqlglot", "sql")
exp = sqlglot.exp


@cache
def _double_type(dialect: str) -> str:
    return exp.DataType.build("DOUBLE").sql(dialect)


def _with_exponent(x: float) -> str:
    """Without an exponent, most databases read a number as a decimal."""
    return repr(x) if "e" in repr(x) else f"{x!r}e0"


def _sqlite_number(x: float) -> str:
    """Some releases misread the shortest digits of a number by an ulp, and any digits of a tiny one."""
    if 0 < abs(x) < 1e-280:
        return f"({x * 2.0**200:.16e} * {2.0**-200:.16e})"
    return repr(x) if abs(x) < 1e9 and (x * 64).is_integer() else f"{x:.16e}"


@dataclass(frozen=True)
class Habits:
    """What sqlglot cannot know of a database. In each pattern, {x} is a column."""

    number: Callable[[float], str] = _with_exponent
    infinity: str = "CAST('{sign}Infinity' AS {double})"
    read_number: str = "CAST({x} AS {double})"  # NULL for a gap
    read_date: str | None = None  # microseconds since 1970, whatever the session's time zone
    read_text: str = "{x}"  # compared letter for letter
    greatest: str = "GREATEST"
    let: str = "(SELECT {body} FROM (SELECT {fields}) AS {name})"  # names values, so each is computed once
    field: str = "{value} AS {name}"
    member: str = "{name}.{field}"
    max_nesting: int = 60  # of the sum for a divided row; see `Term`
    name_key: Callable[[str], Any] = str.lower  # names with the same key are one column


_NAN_IS_A_GAP = "NULLIF(CAST({x} AS {double}), 'NaN')"

HABITS = {
    "duckdb": Habits(
        read_number=_NAN_IS_A_GAP,
        read_date="CAST(EPOCH_US({x}) AS DOUBLE)",
        # A subquery would become a join, which may reorder the rows.
        let="[{body} FOR {name} IN [{{{fields}}}]][1]",
        field="{name}: {value}",
        member="{name}['{field}']",  # with a dot, a column of the same name would win
        max_nesting=200,
        name_key=lambda name: name.encode().lower(),
    ),
    "postgres": Habits(
        number=lambda x: f"{x!r}::FLOAT8",
        read_number=_NAN_IS_A_GAP,
        read_date="CAST(EXTRACT(EPOCH FROM {x}) * 1000000 AS FLOAT8)",
        let="(SELECT {body} FROM (SELECT {fields} OFFSET 0) AS {name})",  # OFFSET stops inlining
        max_nesting=500,
        name_key=lambda name: name.encode()[:63],
    ),
    "sqlite": Habits(
        number=_sqlite_number,
        infinity="{sign}9e999",
        # A date is ISO text. Its fraction of a second is read apart, as STRFTIME rounds it to milliseconds.
        read_date=(
            "(STRFTIME('%s', SUBSTR({x}, 1, 19) || LTRIM(SUBSTR({x}, 20), '.0123456789')) * 1000000"
            " + ROUND(('0' || SUBSTR({x}, 20, 7)) * 1e6))"
        ),
        read_text="{x} COLLATE BINARY",
        greatest="MAX",
        max_nesting=50,  # before release 3.46, its parser has a stack of 100 entries
        name_key=lambda name: name.encode().lower(),
    ),
    "mysql": Habits(read_text="CAST({x} AS BINARY)"),
    "tsql": Habits(read_text="{x} COLLATE Latin1_General_BIN2"),
    **dict.fromkeys(("databricks", "redshift", "snowflake", "spark"), Habits(read_number=_NAN_IS_A_GAP)),
}


class Dialect:
    """Writes the smallest parts of a query."""

    def __init__(self, name: str) -> None:
        self.name = "postgres" if name.lower() == "postgresql" else name.lower()
        self.habits = HABITS.get(self.name, Habits())
        self._generator = sqlglot.Dialect.get_or_raise(self.name).generator()

    def _write(self, make: Callable[[str], Any], text: str) -> str:
        if "\0" in text:
            raise ValueError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and fit again.")
        return self._generator.generate(make(text), copy=False)

    def identifier(self, name: str) -> str:
        if not name:
            raise ValueError("SQL cannot hold an empty name. Name the column or the table.")
        return self._write(lambda text: exp.to_identifier(text, quoted=True), name)

    def number(self, x: float) -> str:
        if math.isinf(x):
            return self.fill(self.habits.infinity, sign="-" if x < 0 else "")
        return self.habits.number(x)

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return ("N" if self.name == "tsql" else "") + self._write(exp.Literal.string, value)
        if isinstance(value, bool):
            return str(int(value) if self.name == "tsql" else value).upper()
        return self.number(value) if isinstance(value, float) else str(value)

    def fill(self, pattern: str, **parts: str) -> str:
        return pattern.format(double=_double_type(self.name), **parts)

    def let(self, name: str, values: Sequence[str], body: str) -> str:
        """Evaluate `body`, which refers to the values by `member`."""
        fields = (self.habits.field.format(name=f"v{i}", value=value) for i, value in enumerate(values))
        return self.habits.let.format(name=name, fields=", ".join(fields), body=body)

    def member(self, name: str, position: int) -> str:
        return self.habits.member.format(name=name, field=f"v{position}")

    def greatest(self, values: list[str]) -> str:
        while len(values) > 1:  # in groups, as SQLite takes at most 127 arguments
            groups = [values[start : start + 100] for start in range(0, len(values), 100)]
            values = [f"{self.habits.greatest}({', '.join(g)})" if len(g) > 1 else g[0] for g in groups]
        return values[0]

    def check_distinct(self, names: Sequence[str]) -> None:
        seen: dict[Any, str] = {}
        for name in names:
            key = self.habits.name_key(name)
            if key in seen:
                raise ValueError(
                    f"{self.name} cannot tell the columns {seen[key]!r} and {name!r} apart. "
                    "Rename one, and fit again."
                )
            seen[key] = name
