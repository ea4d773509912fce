"""Amounts as people write them. Each function takes tidy text, and works on the whole series at once."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from fasttree._data.columns import FEW_LEVELS

CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc})"
MAGNITUDES = "K, M and B"  # the unit of a column in which such letters multiply the amounts
_POWERS = {"k": 3, "thousand": 3, "m": 6, "M": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_MEASURE = (
    r"^(?<before>(?:USD|EUR|GBP|CNY|RMB|JPY|CHF|INR|Rs\.?)\s?)?"
    rf"(?<amount>[-+−(]?(?:{CURRENCY}\s?-?)?(?:\d(?:[\d.,'\s]*\d)?|[.,]\d+))"
    r"""(?<after>\p{Zs}*[\p{L}\p{Sc}°℃/"″][^\d)\p{C}]{0,19}?(?:m[23]|ft[23]|100 ?km)?)?(?<end>\)?)$"""
)
_NO_UNIT = r"^(?i:|xx+|st|nd|rd|th|\s?[ap]\.?m\.?)$"  # masks, ranks and times of day


def parse_numbers(text: pl.Series, mark: str, units: Sequence[str] = ()) -> pl.Series:
    """Each cell's value when `mark` is the decimal mark, or null where it is then no number."""
    signs = [pl.escape_regex(unit) for unit in sorted(units, key=len, reverse=True)]
    if text.str.contains(r"\p{Sc}").any():
        text = text.str.replace(rf"^(?:{CURRENCY}\s*-|-\s*{CURRENCY})$", "0")  # accountants' zero
        signs.append(CURRENCY)
    for sign in signs:
        text = text.str.replace(rf"^([-+−(]?){sign}\s*|\s*{sign}(\)?)$", "${1}${2}")
    if text.str.len_bytes().sum() != text.str.len_chars().sum():  # full-width digits, no-break spaces
        text = text.str.replace_all(r"\p{No}", "x").str.normalize("NFKC")  # or ² would become 2
        text = text.str.replace_many({"−": "-", "’": "'"})
    text = text.str.replace(r"^\(([0-9.,' e]+%?)\)$|^([0-9.,' ]+)-$", "-${1}${2}")  # accountants' negatives
    text = text.str.replace(r" ?%$", "e-2")  # which rounds once, as a spreadsheet does

    other = "," if mark == "." else "."
    whole = rf"[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:[{other}]\d{{2}})+[{other}]\d{{3}}|[0-9]*"
    pattern = rf"(?-u)^[-+]?(?:(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
    plain = text.str.replace_many({other: "", "'": "", " ": "", mark: "."})
    return plain.cast(pl.Float64, strict=False).set(~text.str.contains(pattern).fill_null(False), None)


def split_measures(words: pl.Series) -> pl.DataFrame:
    """Each `cell` such as 998 CC, with its `amount`, the text `before` and `after` that, and its `unit`."""
    cells = words.filter(words.str.contains(_MEASURE))
    parts = cells.str.extract_groups(_MEASURE).struct.unnest().fill_null("")
    typed = (parts["before"] + parts["after"]).str.replace(rf"\s?{CURRENCY}", "")
    # Kg is kg and years is year, but mW is not MW.
    folded = {unit: unit if re.fullmatch(r"\s*[mM].?", unit) else unit.lower() for unit in typed.unique()}
    units = typed.replace(folded).str.strip_chars().str.replace(r"(..)s$", "$1")
    return parts.with_columns(cell=cells, unit=units).filter(~typed.str.contains(_NO_UNIT))


def usual_unit(measures: pl.DataFrame, has_bare: bool) -> str:
    """The commonest unit; or nothing if the cells are names, as 4G, 2WD, 12A, 1101x and 1 Poor are."""
    cells, units, n_units = measures["cell"], measures["unit"], measures["unit"].n_unique()
    are_magnitudes = units.is_in(list(_POWERS)).all()
    if are_magnitudes and cells.str.contains(r"\p{Sc}|^\p{L}").any():
        return MAGNITUDES
    is_clear = cells.str.contains(r"[\s.,\p{Sc}]").any()
    fewest = (1 if are_magnitudes else n_units) + (1 if is_clear else 2)  # a unit recurs
    if not is_clear and (units.str.len_chars() == 1).all():
        fewest = FEW_LEVELS + 1 if are_magnitudes or (n_units == 1 and "x" not in units) else len(cells) + 1
    # With no currency, m is a metre, and a K on every cell may be a kelvin.
    is_scaled = are_magnitudes and "m" not in units and (has_bare or n_units > 1)
    return "" if len(cells) < fewest else MAGNITUDES if is_scaled else units.mode().sort()[0]


def without_unit(measures: pl.DataFrame, unit: str) -> dict[str, str]:
    """Each cell that is in `unit`, as a bare number."""
    powers, rows = _POWERS if unit == MAGNITUDES else {unit: 0}, measures["cell", "amount", "unit", "end"]
    return {cell: f"{amount}e{powers[own]}{end}" for cell, amount, own, end in rows.rows() if own in powers}


def are_whole(numbers: pl.Series) -> bool:
    """Whether every number is a whole one."""
    values = numbers.drop_nulls().to_numpy()
    return all(np.isfinite(part).all() and (part == np.floor(part)).all() for part in (values[:100], values))
