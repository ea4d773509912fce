"""What a file's values meant, which a model keeps so that new files are read alike."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from fasttree._cli.percentages import has_percent_signs
from fasttree._cli.reading.cells import as_text
from fasttree._cli.reading.header import name_key
from fasttree._cli.reading.numbers import MAGNITUDES
from fasttree._cli.reading.training import TrainingTable
from fasttree._cli.settings import Conventions
from fasttree._model.model import Model

_VERSION = 2
_ROWS_SUMMED = 1000
_LISTS = {  # each key, and its option
    "missing": "gap",
    "not_missing": "not_gap",
    "units": "unit",
    "coerced": "coerce",
    "past": "past",
    "future": "future",
}
_OPPOSITES = {"gap": "not_gap", "not_gap": "gap", "past": "future", "future": "past"}


def record(table: TrainingTable, model: Model, importances: list[list[Any]]) -> dict[str, Any]:
    """A model's `reading`. A file's own form, such as its encoding or decimal mark, is no part of it."""
    conventions = table.sheet.conventions
    amounts = {read.values.name: read for read in (*table.features, table.target) if read.kind == "number"}
    reading: dict[str, Any] = {key: list(getattr(conventions, field)) for key, field in _LISTS.items()}
    reading["case"] = conventions.case
    reading["currencies"] = {name: read.currency for name, read in amounts.items() if read.currency}
    reading["column_units"] = {name: read.unit for name, read in amounts.items() if read.unit}
    reading["percentages"] = [name for name in amounts if has_percent_signs(table.sheet, name)]
    reading["checksum"] = _checksum(model, [read.values for read in (*table.features, table.target)])
    reading["importances"] = importances
    return {"version": _VERSION} | {key: value for key, value in reading.items() if value}


def are_rows_of_fit(model: Model, values: Sequence[pl.Series]) -> bool:
    """`values` are the model's columns, and then its target."""
    return (model.reading or {}).get("checksum") == _checksum(model, values)


def _checksum(model: Model, values: Sequence[pl.Series]) -> str:
    """Of the number of rows, and of the first rows of the target and of a few columns that tests use."""
    cells = [as_text(values[at].head(_ROWS_SUMMED)).to_list() for at in (*model.tested[:3], -1)]
    return f"{zlib.crc32(repr((len(values[-1]), cells)).encode()):08x}"


def checked_reading(model: Model) -> dict[str, Any]:
    for key, value in (model.reading or {}).items():
        if not _is_valid(key, value):
            raise ValueError(f"The model's reading has a {key!r} that this version cannot use. Fit it again.")
    return model.reading or {}


def recall(model: Model, given: Conventions, target: str | None = None) -> Conventions:
    """A model's `reading`, joined to the options given now. Where the two differ, the options win.

    `target` is the column that stands for the model's own target.
    """
    reading = checked_reading(model)
    if "version" not in reading:  # it learned its levels as they were typed, and years up to 2068
        reading = reading | {"future": _keys_of(model, "date")}
        given = replace(given, literal=tuple(_keys_of(model, "category")))

    def joined(key: str, field: str) -> tuple[str, ...]:
        overruled = getattr(given, _OPPOSITES[field]) if field in _OPPOSITES else ()
        recorded = [text for text in reading.get(key, []) if text not in overruled]
        return tuple(dict.fromkeys([*recorded, *getattr(given, field)]))

    def by_key(signs: dict[str, str]) -> dict[str, str]:
        return {
            name_key(target if target and name == model.schema.target else name): signs[name]
            for name in signs
        }

    lists: dict[str, Any] = {field: joined(key, field) for key, field in _LISTS.items()}
    currencies = reading.get("currencies", {})
    # $1.2K is an amount even if the fit had none like it, unless --unit may have dropped such letters.
    scaled = {} if lists["unit"] else dict.fromkeys(currencies, MAGNITUDES)
    return replace(
        given,
        **lists,
        case=given.case or reading.get("case"),
        currencies=by_key(currencies),
        column_units=by_key(scaled | reading.get("column_units", {})),
    )


def _keys_of(model: Model, kind: str) -> list[str]:
    return [name_key(str(column.name)) for column in model.schema.columns if column.kind == kind]


def _is_valid(key: str, value: object) -> bool:
    if key in (*_LISTS, "percentages"):
        return isinstance(value, list) and all(isinstance(text, str) for text in value)
    if key in ("currencies", "column_units"):
        return isinstance(value, dict) and all(isinstance(sign, str) for sign in value.values())
    if key == "importances":
        rows = value if isinstance(value, list) else [value]
        return all(isinstance(row, list) and [*map(type, row)] == [str, float, float] for row in rows)
    if key == "checksum":
        return isinstance(value, str)
    return (key, value) in (("case", "merge"), ("case", "keep"), ("version", _VERSION))
