"""Working out what a column holds, and reading it so, with a refusal wherever a cell leaves a doubt."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import combinations
from typing import Literal, NamedTuple

import polars as pl

from fasttree._cli.phrases import option, quoted
from fasttree._cli.reading.cells import Cells
from fasttree._cli.reading.dates import ORDERS
from fasttree._cli.reading.numbers import CURRENCY, MAGNITUDES, are_whole, parse_numbers
from fasttree._data.columns import FEW_LEVELS
from fasttree._data.vectors import EXACT_IN_FLOAT64

# Case may be all that tells apart single letters, codes such as aB3, and genotypes such as Aa and aa.
_is_word = re.compile(r"(?i)(?!(?:(.)\1)+$).*\b[^\W\d_]{2,}\b").match


class Reading(NamedTuple):
    """A column's values, and a remark wherever reading them took a decision."""

    values: pl.Series
    kind: Literal["number", "date", "category"]
    remark: str = ""
    currency: str = ""
    unit: str = ""


def infer(cells: Cells) -> Reading:
    """A column that is mostly amounts or dates is read so, or refused. As text, it has a remark on why."""
    other_mend = f", or pass {option('--categorical', cells.name)} for categories"
    if cells.raw.dtype in (pl.Enum, pl.Categorical):
        return as_category(cells)
    if cells.is_numeric:
        why = _why_codes(cells)
        return respell(cells, cells.text, remark=why) if why else as_number(cells, other_mend)
    may_be_dates = cells.raw.dtype == pl.Datetime or cells.words.str.contains(r"\d\d").any()  # a quick look
    is_date = may_be_dates and any(map(cells.are_mostly, cells.dates.values()))
    return as_date(cells, other_mend) if is_date else as_category(cells)


def as_number(cells: Cells, other_mend: str = "") -> Reading:
    """Read a column as numbers. `other_mend` is one more way out."""
    mark, dropped = decimal_mark(cells), cells.conventions.unit
    numbers, unit = cells.numbers(mark), cells.unit * (cells.unit != MAGNITUDES)
    if len(strays := cells.strays(numbers)):
        mend, units = "Correct it", cells.spellings if cells.measures.height > 1 else []
        if not len(cells.strays(cells.numbers("," if mark == "." else "."))):
            mend = f"Pass --decimal {'comma' if mark == '.' else 'point'}"
        elif 0 < len(units) <= 4 and not parse_numbers(strays, mark, [*dropped, *units]).has_nulls():
            mend = f"Convert it, or pass {option('--unit', *units)} to take each number as it stands"
        raise _stray_fault(cells, strays, f"a number{unit and ' in '}{unit}", mend, other_mend)

    found = sorted(set(cells.words.str.extract(CURRENCY, 0).drop_nulls().unique()) - set(dropped))
    currency = cells.conventions.currencies.get(cells.key) or "".join(found[:1])
    for sign in set(found) - {currency}:
        mend = f"Convert it, or pass {option('--unit', *found)} to take it as it stands{other_mend}."
        raise cells.fault(cells.text.str.extract(CURRENCY, 0) == sign, f"is not in {currency}. {mend}")
    has_shares = "%" not in dropped and cells.words.str.contains("%").any()
    if has_shares and (bare := (numbers.abs() > 1) & ~cells.text.str.contains("%")).any():
        mend = ", or pass --unit % to drop it from every number" * (cells.conventions.column_units is None)
        raise cells.fault(bare, f"lacks the percent sign that other cells have. Add it{mend}{other_mend}.")
    remarks = {
        "decimal comma": mark == "," and not are_whole(numbers),
        "thousands marks": cells.marks["either"] and are_whole(numbers),
        "100% is 1": has_shares,
        f"in {currency}": currency,
        f"in {' or '.join(cells.spellings)}" if unit else "1K is 1,000": cells.unit,
    }
    return Reading(numbers, "number", ", ".join(filter(remarks.get, remarks)), currency, cells.unit)


def as_date(cells: Cells, other_mend: str = "") -> Reading:
    """Read a column as dates, unless the order of day and month, or the century, is in doubt."""
    order, dates = next(iter(cells.dates.items()))
    if len(strays := cells.strays(dates)):
        raise _stray_fault(cells, strays, "a date like 2024-01-31", "Correct it", other_mend)
    for pair in combinations(cells.dates, 2):
        if (differ := cells.dates[pair[0]] != cells.dates[pair[1]]).any():
            ways = (f"{cells.dates[way].filter(differ)[0]:%d %B %Y} (--dates {way})" for way in pair)
            raise cells.fault(differ, f"could be {' or '.join(way.lstrip('0') for way in ways)}. Say which.")
    is_past = cells.key in cells.conventions.past
    is_ahead = dates.dt.year().fill_null(0) > date.today().year + (0 if is_past else 10)
    if cells.key not in cells.conventions.future and is_ahead.any():
        is_ahead &= ~cells.text.str.contains(r"[2-9]\d{3}")  # only a year of two digits is in doubt
        if is_ahead.any() and not is_past:
            year = dates.filter(is_ahead)[0].year
            past, future = option("--past", cells.name), option("--future", cells.name)
            raise cells.fault(is_ahead, f"could be in {year - 100} ({past}) or {year} ({future}). Say which.")
        dates = dates.dt.offset_by("-100y").zip_with(is_ahead, dates)
    return Reading(dates, "date", "" if order == "ymd" else ORDERS[order])


def as_category(cells: Cells) -> Reading:
    """Read a column as levels: truth values or whole numbers if all are, or else text."""
    if cells.raw.dtype == pl.Enum:
        return Reading(cells.raw.zip_with(~cells.missing, cells.raw.clear(len(cells.raw))), "category")
    if len(cells.words) <= FEW_LEVELS and not len(cells.strays(truths := read_truths(cells))):
        return Reading(truths, "category")
    if cells.words.is_empty() and not _why_codes(cells) and not cells.marks["either"]:
        levels = as_levels(cells.numbers("."))
        if levels.dtype.is_integer() and not len(cells.strays(levels)):
            return Reading(levels, "category")
    return respell(cells, cells.text)


def as_levels(numbers: pl.Series) -> pl.Series:
    """Whole numbers as integers, which print as they were typed."""
    exact = are_whole(numbers) and bool((numbers.cast(pl.Float64).abs() < EXACT_IN_FLOAT64).all())
    return numbers.cast(pl.Int64) if exact else numbers


def read_truths(cells: Cells) -> pl.Series:
    """True and false in any case; null at any other cell."""
    return cells.text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)


def respell(cells: Cells, text: pl.Series, known: Sequence[str] = (), remark: str = "") -> Reading:
    """Read as one the levels that differ only in case, in a `known` spelling or else the commonest."""
    case, counts = cells.conventions.case, text.drop_nulls().alias("level").value_counts()
    keys = pl.Series(known, dtype=pl.String).append(counts["level"]).str.strip_chars().str.to_lowercase()
    is_few, alike = keys.n_unique() <= FEW_LEVELS, counts.filter(keys.is_duplicated()[len(known) :])
    found = alike.sort(["count", "level"], descending=[True, False])["level"].to_list()
    usual, changes = {level.strip().lower(): level for level in reversed(known or found)}, {}
    for new in sorted(set(found) - set(known)) if case != "keep" else ():
        if (old := usual.get(new.lower(), new)) == new:
            continue
        if case or (_is_word(new) and (is_few or cells.key not in cells.conventions.literal)):
            changes[new], remark = old, remark or f"case is ignored, so {quoted(new)} is {quoted(old)}"
        elif is_few:
            mend = "Pass --case merge if they are one level, or --case keep if they are two."
            raise cells.fault(text == new, f"differs only in case from {quoted(old)}. {mend}")
    return Reading(text.replace(changes) if changes else text, "category", remark)


def _why_codes(cells: Cells) -> str:
    """Why a column of digits holds codes, not amounts, or nothing."""
    if cells.raw.dtype.is_numeric() or not are_whole(numbers := cells.numbers()):
        return ""
    for at in cells.text.str.contains(r"^0[0-9]+$").arg_true()[:1]:
        return f"codes, for the leading zero of {quoted(cells.text[at])} in row {cells.sheet.rows[at]}"
    if (numbers.abs() >= EXACT_IN_FLOAT64).any() and cells.text.str.contains(r"^[0-9]{16,}$").any():
        return "codes, being too long for numbers"
    # Beside whole numbers, cells such as A/5 2117 and 3+ are more likely codes than slips.
    is_amount = numbers.is_not_null() | cells.text.cast(pl.Float64, strict=False).is_not_null()
    is_amount |= cells.is_any_of(cells.measures["cell"] if cells.unit else ())
    if not len(strays := cells.text.filter(~is_amount).drop_nulls()):
        return ""
    n_amounts = cells.text.filter(is_amount).n_unique()
    are_codes = 2 * strays.str.contains(r"\d").sum() > len(strays) and 10 * strays.n_unique() > n_amounts
    remark = f"text, for cells such as {quoted(strays[0])}; {option('--coerce', cells.name)} reads numbers"
    return remark if are_codes or n_amounts < (3 if cells.unit else 2) else ""


def decimal_mark(cells: Cells) -> str:
    """A column's decimal mark. Where it has cells such as 1,234, the rest of the file must settle it."""
    if cells.conventions.decimal or cells.marks["either"] < max(1, cells.marks["."], cells.marks[","]):
        return cells.conventions.decimal or cells.likelier_mark
    every, form = cells.sheet.cells.values(), cells.sheet.form
    seen = {one.likelier_mark for one in every if one.marks["."] + one.marks[","] and one.is_numeric}
    in_doubt = cells.numbers(".") != cells.numbers(",")
    is_point = form == "," or (form != ";" and not cells.text.filter(in_doubt).str.contains(",").any())
    if len(seen) == 1 or (is_point and not seen):
        return next(iter(seen), ".")
    point, comma = (cells.numbers(mark).filter(in_doubt)[0] for mark in ".,")
    ways = f"{point:g} (--decimal point) or {comma:g} (--decimal comma)"
    raise cells.fault(in_doubt, f"could be {ways}. Say which.")


def _stray_fault(cells: Cells, strays: pl.Series, kind: str, mend: str, other_mend: str) -> ValueError:
    """The error for cells that are not of their column's kind. Each option that it offers mends them all."""
    found = cells.is_any_of(strays)
    count = f" (one of {found.sum():,} such cells)" if found.sum() > 1 else ""
    if len(strays) <= 3 and all(map(str.isprintable, strays)):
        mend += f", or pass {option('--gap', *strays)} for a missing value"
    mend += f", or pass {option('--coerce', cells.name)} to make every such cell missing"
    return cells.fault(found, f"is not {kind}{count}. {mend}{other_mend}.")
