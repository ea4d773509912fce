"""Numbers as people write them. Each function takes tidy text, and works on the whole series at once."""

from collections.abc import Sequence

import numpy as np
import polars as pl

LEADING_ZERO = r"^0[0-9]+$"
_AMOUNT = r"[-+−]?(?:\d(?:[\d.,' ]*\d)?|[.,]\d+)"
_MEASURE = rf"^(?<before>\D{{0,20}}?)(?<amount>{_AMOUNT})(?<after>\D{{0,20}}?[23]?)$"


def parse_numbers(text: pl.Series, mark: str, units: Sequence[str] = ()) -> pl.Series:
    """Each cell's value when `mark` is the decimal mark, or null where it is then no number."""
    for unit in sorted(units, key=len, reverse=True):
        word = pl.escape_regex(unit)
        text = text.str.replace(rf"^([-+(]?){word}\s*|\s*{word}(\)?)$", "${1}${2}")
    if text.str.len_bytes().sum() != text.str.len_chars().sum():  # full-width digits, no-break spaces
        text = (
            text.str.replace_all(r"[\p{No}]", "x")
            .str.normalize("NFKC")
            .str.replace_many({"−": "-", "’": "'"})
        )
    text = text.str.replace(r"^\(([0-9.,' ]+)\)$|^([0-9.,' ]+)-$", "-${1}${2}")  # accountants' negatives

    other = "," if mark == "." else "."
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:[{other}][0-9]{{2}})+[{other}][0-9]{{3}}"
    )
    pattern = rf"^[-+]?(?:(?:{grouped}|[0-9]*)(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
    plain = text.str.replace_many({other: "", "'": "", " ": "", mark: "."})
    return plain.cast(pl.Float64, strict=False).set(~text.str.contains(pattern).fill_null(False), None)


def split_measures(text: pl.Series) -> pl.DataFrame:
    """The `amount` in each cell that is one number among words, and the words `before` and `after` it."""
    return text.str.extract_groups(_MEASURE).struct.unnest()


def are_whole(numbers: pl.Series) -> bool:
    """Whether every number is a whole one."""
    values = numbers.drop_nulls().to_numpy()
    return all(np.isfinite(part).all() and (part == np.floor(part)).all() for part in (values[:100], values))
