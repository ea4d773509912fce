"""Reading a column as a given kind, with a refusal wherever a cell leaves a doubt."""

from collections.abc import Iterable
from itertools import combinations

import polars as pl

from fasttree._cli.phrases import option, quoted
from fasttree._cli.reading.cells import Cells
from fasttree._cli.reading.dates import ORDERS
from fasttree._cli.reading.numbers import split_measures


def read_numbers(cells: Cells, mark: str, other_mend: str = "") -> pl.Series:
    """The column's numbers. `other_mend` is one more way out, to be offered at a cell that is none."""
    numbers = cells.numbers(mark)
    if numbers.null_count() > cells.gaps.sum():
        strays = numbers.is_null() & ~cells.gaps
        row, text = cells.first(strays)
        before, amount, after = split_measures(pl.Series([text])).row(0)
        if cells.numbers("," if mark == "." else ".").filter(strays)[0] is not None:
            mend = (
                f"The decimal mark here is {quoted(mark)}: correct the cell, or set the mark with --decimal"
            )
        elif amount and not text.startswith("#") and (unit := before.strip("-+ ") or after.strip()):
            mend = f"Correct the cell, or pass {option('--unit', unit)} to drop that from every number"
        else:
            mend = f"Correct the cell, or pass {option('--gap', text)} if it marks a gap"
            if row == cells.rows[0]:
                mend += f", or --skip-row {row} if the row belongs to the header"
        raise cells.fault(strays, f"is not a number{_others(strays)}. {mend}{other_mend}.")
    return numbers


def decimal_mark(cells: Cells, neighbours: Iterable[Cells], separator: str | None) -> str:
    """A column's decimal mark. Where it has cells such as 1,234, the rest of the file must settle it."""
    if cells.conventions.decimal:
        return cells.conventions.decimal
    point, comma, doubtful = cells.marks
    if not doubtful or max(point, comma) > doubtful:
        return cells.marks.likelier

    seen = {
        other.marks.likelier
        for other in (cells, *neighbours)
        if other.raw.dtype == pl.String and other.marks.point + other.marks.comma and other.is_numeric
    }
    if len(seen) == 1:
        return seen.pop()
    in_doubt = cells.numbers(".") != cells.numbers(",")
    has_comma = cells.text.filter(in_doubt).str.contains(",", literal=True).any()
    if not seen and (separator == "," or (separator != ";" and not has_comma)):
        return "."
    with_point, with_comma = (cells.numbers(mark).filter(in_doubt)[0] for mark in ".,")
    raise cells.fault(
        in_doubt, f"could be {with_point:g} (--decimal point) or {with_comma:g} (--decimal comma). Say which."
    )


def date_readings(cells: Cells) -> dict[str, pl.Series]:
    """The column's dates under each order of day and month that reads the most cells."""
    if cells.raw.dtype == pl.Datetime:
        return {"ymd": cells.raw}
    if cells.conventions.dates:
        return {cells.conventions.dates: cells.dates(cells.conventions.dates)}
    if not cells.words.str.contains(r"^\D{0,12}\d\d?[-/.]\d\d?[-/.]\d").any():
        return {"ymd": cells.dates("ymd")}
    readings = {order: cells.dates(order) for order in ORDERS}
    fewest = min(dates.null_count() for dates in readings.values())
    readings = {order: dates for order, dates in readings.items() if dates.null_count() == fewest}
    # 31/01/24 reads year first too, but days mistaken for years scatter a column over decades.
    years = {order: dates.dt.year().n_unique() for order, dates in readings.items()}
    if years.get("ymd", 0) > min(years.values()):
        del readings["ymd"]
    return readings


def read_dates(cells: Cells, readings: dict[str, pl.Series], other_mend: str = "") -> pl.Series:
    """The column's dates, if `readings` agree on them."""
    dates = next(iter(readings.values()))
    strays = dates.is_null() & ~cells.gaps
    if strays.any():
        gap = option("--gap", cells.first(strays)[1])
        mend = f"Write it like 2024-01-31, or pass {gap} if it marks a gap{other_mend}"
        raise cells.fault(strays, f"is not a date{_others(strays)}. {mend}.")
    for (order, one), (other_order, other) in combinations(readings.items(), 2):
        differ = one != other
        if differ.any():
            first, second = (f"{reading.filter(differ)[0]:%d %B %Y}".lstrip("0") for reading in (one, other))
            raise cells.fault(
                differ, f"could be {first} (--dates {order}) or {second} (--dates {other_order}). Say which."
            )
    return dates


def read_truths(cells: Cells) -> pl.Series:
    """True and false in any case; null at any other cell."""
    return cells.text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)


def read_levels(cells: Cells) -> pl.Series:
    """The column's text, unless two levels differ only in case and nothing says what that means."""
    if cells.conventions.case == "keep":
        return cells.text
    levels = (
        cells.text.drop_nulls()
        .alias("level")
        .value_counts()
        .sort(["count", "level"], descending=[True, False])
        .with_columns(usual=pl.col("level").first().over(pl.col("level").str.to_lowercase()))
    )
    unusual = levels.filter(pl.col("level") != pl.col("usual"))
    return respell(cells, cells.text, dict(unusual.select("level", "usual").rows()))


def respell(cells: Cells, text: pl.Series, usual: dict[str, str]) -> pl.Series:
    """Deal with the levels that differ only in case from their `usual` spelling."""
    if not usual or cells.conventions.case == "keep":
        return text
    if cells.conventions.case == "merge":
        return text.replace(usual)
    unusual = text.is_in(list(usual))
    raise cells.fault(
        unusual,
        f"differs only in case from {quoted(usual[text.filter(unusual)[0]])}. "
        "Pass --case merge if they are one level, or --case keep if they are two.",
    )


def _others(strays: pl.Series) -> str:
    count = int(strays.sum()) - 1
    if count == 1:
        return ", and nor is one more cell"
    return f", and nor are {count:,} more cells" if count else ""
