"""How one database spells names, values and the reading of a column. sqlglot does all the quoting."""

import dataclasses
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._extras import require

sqlglot = require("sqlglot", "sql")
exp = sqlglot.exp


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
    """What sqlglot cannot know of a database. In each pattern, {x} is a column or a literal.

    A column is read as the database's usual driver reads it, so that the query and `predict` see one value.
    """

    read_number: str  # as a float64; NULL if it is missing
    read_text: str  # so that it compares letter for letter
    max_nesting: int  # of the sum for a divided row; see `Term`
    read_date: str | None = None  # as microseconds since 1970; None if no way is known to be exact
    read_iso_text: str | None = None  # a date or a text, as text; None to compare dates as the database does
    read_exactly: str = "{x}"  # a Boolean, or a whole number that a float64 would round
    # By kind, what holds of a value that is read rightly. It may lack a kind where others raise an error.
    is_kind: Mapping[str, str] = dataclasses.field(default_factory=dict)
    error: str = ""  # raises one that shows {message}
    max_columns: int | None = None  # of a result
    max_characters: int | None = None  # of a query
    max_terms: int | None = None  # the names and constants in one expression
    text_level: str = "{x}"  # what `read_text` is compared with
    number: Callable[[float], str] = _with_exponent
    infinity: str | None = None  # None if no column can hold it
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    text: Callable[[str], str] = str  # amends a quoted text
    join_texts: str = "{} || {}"
    nests_cases_freely: bool = True
    greatest: str = "GREATEST"
    let: str | None = None  # names values, so that each is written once
    lateral: str | None = None  # the same in a FROM clause, where several results can share them
    field: str = "{value} AS {name}"
    member: str = "{name}.{field}"
    name: str = ".+"  # a regular expression for the names that it takes
    name_key: Callable[[str], Any] = str.lower  # names with the same key are one column


_SUBQUERY = "(SELECT {body} FROM (SELECT {fields}) AS {name})"
_NAN_IS_MISSING = "NULLIF(CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE))"
_JSON_TABLE = "JSON_TABLE({array}, '$' COLUMNS ({fields})) AS {name}"
_UNNEST = "UNNEST([STRUCT({fields})]) AS {name}"
_MYSQL_NUMBER = "CAST({x} AS CHAR) REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
_MYSQL_DATE = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {x})"
_POSTGRES_TYPES = "PG_TYPEOF({{x}})::OID IN (SELECT oid FROM pg_catalog.pg_type WHERE {})"
_SQLITE_NUMBER = "CAST({x} AS NUMERIC) = {x}"  # the comparison converts text only if all of it is a number
# A date is ISO text. Its fraction of a second is read apart, as STRFTIME rounds it to milliseconds.
_SQLITE_DATE = (
    "(STRFTIME('%s', SUBSTR({x}, 1, 19) || LTRIM(SUBSTR({x}, 20), '.0123456789')) * 1000000"
    " + ROUND(('0' || SUBSTR({x}, 20, 7)) * 1e6))"
)

HABITS = {
    "duckdb": Habits(
        read_number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
        read_date="CAST(EPOCH_US({x}) AS DOUBLE)",
        read_text='CAST({x} AS TEXT) COLLATE "binary"',
        read_iso_text="CAST({x} AS TEXT)",
        is_kind={
            "text": "TYPEOF({x}) IN ('VARCHAR', 'UUID') OR TYPEOF({x}) LIKE 'ENUM%)'",
            "dates": "TYPEOF({x}) = 'DATE' OR TYPEOF({x}) LIKE 'TIMESTAMP%'",
        },
        error="ERROR({message} || TYPEOF({x}))",
        max_nesting=200,
        infinity="CAST('{sign}Infinity' AS DOUBLE)",
        # A subquery would become a join, which may reorder the rows.
        let="[{body} FOR {name} IN [{{{fields}}}]][1]",
        field="{name}: {value}",
        member="{name}['{field}']",  # with a dot, a column of the same name would win
        name_key=lambda name: name.encode().lower(),
    ),
    "mysql": Habits(
        read_number="CAST(CAST({x} AS CHAR) AS DOUBLE)",  # a FLOAT's 4.9 would widen to 4.9000001
        read_date=_MYSQL_DATE,
        read_text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        read_iso_text="CAST({x} AS CHAR)",
        is_kind={
            "numbers": _MYSQL_NUMBER,
            "Booleans": _MYSQL_NUMBER + " OR HEX({x}) IN ('0', '1')",  # the latter is a BIT
            "text": "COERCIBILITY({x}) <> COERCIBILITY(0)",  # numbers and dates have that of 0
            "dates": "CAST({x} AS CHAR) REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T][0-9:.]+)?$'"
            f" AND {_MYSQL_DATE} IS NOT NULL",
        },
        error="~0 + LENGTH(CONCAT({message}, {x}))",  # the message of an overflow quotes its expression
        join_texts="CONCAT({}, {})",
        max_nesting=100,
        text_level="CONVERT({x} USING utf8mb4)",
        # In MariaDB, no other table in a subquery can read the outer row. RAND stops it from caching the
        # result, which it would share among rows that are equal under a collation.
        let="(SELECT {body} FROM " + _JSON_TABLE + " WHERE RAND() >= 0)",
        lateral=_JSON_TABLE,
        field="{name} DOUBLE PATH '$[{position}]'",
        name=r"[^\U00010000-\U0010ffff]{1,255}",
    ),
    "postgres": Habits(
        # A REAL's 4.9 would widen to 4.9000001. Other types are spared the slow way through text.
        read_number=(
            "NULLIF(CASE PG_TYPEOF({x}) WHEN 'real'::REGTYPE THEN {x}::TEXT::FLOAT8"
            " ELSE {x}::FLOAT8 END, 'NaN')"
        ),
        read_date="CAST(EXTRACT(EPOCH FROM {x}) * 1000000 AS FLOAT8)",
        # A cast to TEXT would drop the padding of a CHAR(n).
        read_text='CASE WHEN {x} IS NOT NULL THEN CONCAT({x}) END COLLATE "C"',
        read_iso_text="(TO_JSON({x}) #>> '{{}}')",  # whatever the session's DateStyle
        is_kind={
            "text": _POSTGRES_TYPES.format("typcategory IN ('S', 'E', 'I') OR typname = 'uuid'"),
            "dates": _POSTGRES_TYPES.format("typcategory = 'D' AND typname NOT IN ('time', 'timetz')"),
        },
        error="({message} || PG_TYPEOF({x}))::BOOLEAN",
        max_columns=1664,
        max_nesting=500,
        number=lambda x: f"{x!r}::FLOAT8",
        infinity="'{sign}Infinity'::FLOAT8",
        let="(SELECT {body} FROM (SELECT {fields} OFFSET 0) AS {name})",  # OFFSET stops inlining
        name_key=lambda name: name.encode()[:63],
    ),
    "sqlite": Habits(
        read_number="CAST({x} AS REAL)",
        read_date=_SQLITE_DATE,
        read_text="{x} COLLATE BINARY",
        read_iso_text="{x}",
        read_exactly="({x} + 0)",
        is_kind={
            "numbers": _SQLITE_NUMBER,
            "Booleans": _SQLITE_NUMBER,
            "text": "TYPEOF({x}) = 'text'",
            "dates": "DATE(SUBSTR({x}, 1, 10), '+0 days') = SUBSTR({x}, 1, 10)"
            f" AND {_SQLITE_DATE} IS NOT NULL",
        },
        error="JSON_EXTRACT('0', {message} || QUOTE({x}))",  # the message of a bad path quotes it
        max_columns=2000,
        max_nesting=50,  # before release 3.46, its parser has a stack of 100 entries
        number=_sqlite_number,
        infinity="{sign}9e999",
        greatest="MAX",
        let=_SUBQUERY,
        name_key=lambda name: name.encode().lower(),
    ),
    # No test runs those below. They follow their vendors' manuals.
    "bigquery": Habits(
        read_number="IF(IS_NAN({x}), NULL, CAST({x} AS FLOAT64))",
        read_text="COLLATE({x}, '')",
        max_nesting=50,
        infinity="CAST('{sign}inf' AS FLOAT64)",
        max_columns=10_000,
        max_characters=1024 * 1024,
        let="(SELECT {body} FROM " + _UNNEST + ")",
        lateral=_UNNEST,
        name=r"[\w\s&%=+:'<>#|-]{1,300}",
    ),
    "snowflake": Habits(
        read_number=_NAN_IS_MISSING,
        read_text="COLLATE({x}, 'utf8')",
        max_nesting=50,
        number=lambda x: f"'{x!r}'::DOUBLE",
        infinity="'{sign}inf'::DOUBLE",
        name=".{1,255}",
        name_key=str,
    ),
    "spark": Habits(
        read_number=_NAN_IS_MISSING,
        read_text="CAST({x} AS BINARY)",
        max_nesting=50,
        text_level="CAST({x} AS BINARY)",
        infinity="CAST('{sign}inf' AS DOUBLE)",
        # It puts a setting in the place of ${name}, even within quotes.
        text=lambda quoted: quoted.replace("${", r"$\{"),
        let="TRANSFORM(ARRAY(NAMED_STRUCT({fields})), {name} -> {body})[0]",
        field="'{name}', {value}",
        name=r"(?!.*\$\{).+",
    ),
    "tsql": Habits(
        read_number="CAST({x} AS FLOAT)",
        # Every collation ignores spaces at the end, so both sides end in a dot.
        read_text="(CAST({x} AS NVARCHAR(MAX)) + N'.') COLLATE Latin1_General_BIN2",
        max_nesting=50,
        max_columns=4096,
        max_terms=65_535,
        text_level="{x} + N'.'",
        booleans=("0", "1"),
        # A backslash at the end of a line would join it to the next, even within quotes.
        text=lambda quoted: "N" + re.sub(r"\\(?=[\r\n])", r"\\' + N'", quoted),
        nests_cases_freely=False,
        let=_SUBQUERY,
        name=".{1,128}",
    ),
}
SYNONYMS = {"databricks": "spark", "mariadb": "mysql", "postgresql": "postgres"}


def in_groups(values: list[str], separator: str, pattern: str) -> str:
    """Combine values a hundred at a time. SQLite takes at most 127 arguments, and a chain of 1,000."""
    while len(values) > 1:
        groups = [values[start : start + 100] for start in range(0, len(values), 100)]
        values = [pattern.format(separator.join(group)) if len(group) > 1 else group[0] for group in groups]
    return values[0]


class Dialect:
    """Writes the smallest parts of a query."""

    def __init__(self, name: str) -> None:
        self.name = SYNONYMS.get(name.lower(), name.lower())
        if self.name not in HABITS:
            raise ValueError(
                f"There is no SQL export for the dialect {name!r}. Choose one of {', '.join(HABITS)}; "
                "or use to_python or to_onnx."
            )
        self.habits = HABITS[self.name]
        self._generator = sqlglot.Dialect.get_or_raise(self.name).generator()

    def _write(self, make: Callable[[str], Any], text: str) -> str:
        if "\0" in text:
            raise ValueError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and fit again.")
        return self._generator.generate(make(text), copy=False)

    def identifier(self, name: str) -> str:
        if not name:
            raise ValueError("SQL cannot hold an empty name. Name the column or the table.")
        if not re.fullmatch(self.habits.name, name, re.DOTALL):
            raise ValueError(
                f"The name {name!r} is too long for {self.name}, or has a character that it does not allow. "
                "Rename the column, the class or the table."
            )
        return self._write(lambda text: exp.to_identifier(text, quoted=True), name)

    def holds(self, value: Any) -> bool:
        """Whether a column can hold this value."""
        return self.habits.infinity is not None or value not in (math.inf, -math.inf)

    def number(self, x: float) -> str:
        if math.isfinite(x):
            return self.habits.number(x)
        if self.habits.infinity is None:
            raise ValueError(f"This tree predicts {x}, which {self.name} cannot hold.")
        return self.habits.infinity.format(sign="-" if x < 0 else "")

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return self.habits.text(self._write(exp.Literal.string, value))
        if isinstance(value, bool):
            return self.habits.booleans[value]
        return self.number(value) if isinstance(value, float) else str(value)

    def let(self, name: str, values: Sequence[str], body: str) -> str:
        """Evaluate `body`, which refers to the values by `member`."""
        if self.habits.let is None:
            raise ValueError(
                f"The {self.name} export takes at most two classes in a forest, or if missing values "
                "divide rows. Fit a CART tree, or use to_python or to_onnx."
            )
        return self._naming(self.habits.let, name, values, body)

    def lateral(self, name: str, values: Sequence[str], array: str | None = None) -> str:
        """A table of one row, with these values as v0, v1 and so on. They may read the tables before it.

        In MySQL they pass through a JSON array, which another `array` of their length may replace.
        """
        assert self.habits.lateral
        return self._naming(self.habits.lateral, name, values, array=array)

    def _naming(
        self, pattern: str, name: str, values: Sequence[str], body: str = "", array: str | None = None
    ) -> str:
        fields = (self.habits.field.format(name=f"v{i}", position=i, value=x) for i, x in enumerate(values))
        array = array or f"JSON_ARRAY({', '.join(values)})"
        return pattern.format(name=name, fields=", ".join(fields), array=array, body=body)

    def member(self, name: str, position: int) -> str:
        return self.habits.member.format(name=name, field=f"v{position}")

    def greatest(self, values: list[str]) -> str:
        return in_groups(values, ", ", self.habits.greatest + "({})")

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
