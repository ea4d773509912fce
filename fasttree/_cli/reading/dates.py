"""Dates as people write them."""

import polars as pl

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +|日 ?)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?|日)?"
)
_DAY, _MONTH, _YEAR = r"(?<day>\d\d?)(?:st|nd|rd|th)?", r"(?<month>\d\d?)", r"(?<year>\d{4}|\d\d)"
_FULL_YEAR, _NAME, _MARK = r"(?<year>[12]\d{3}|9999|0001)", r"(?<month>[a-z]{3,9})\.?", "[-/.]"

_CLEAR_SHAPES = (
    rf"{_FULL_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}",
    rf"{_DAY}[-/. ]*{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"{_FULL_YEAR}[-/]{_NAME}[-/]{_DAY}",
    rf"{_FULL_YEAR}(?:[-/]|年)(?<month>\d\d?)月?(?<day>)",
    rf"{_NAME}[-/ ]{_FULL_YEAR}(?<day>)",
)
_ORDERED_SHAPES = {
    "dmy": rf"{_DAY}{_MARK}{_MONTH}{_MARK}{_YEAR}",
    "mdy": rf"{_MONTH}{_MARK}{_DAY}{_MARK}{_YEAR}",
    "ymd": rf"(?<year>\d\d){_MARK}{_MONTH}{_MARK}{_DAY}",
}


def parse_dates(text: pl.Series, order: str) -> pl.Series:
    """Each cell's instant, or null. `order` settles dates such as 01/02/2024; a time with no zone is UTC."""
    text = text.str.normalize("NFKC").str.to_lowercase()
    dates = pl.Series([None], dtype=pl.Datetime("us")).new_from_index(0, len(text))
    for shape in (*_CLEAR_SHAPES, _ORDERED_SHAPES[order]):
        pattern = f"^{_WEEKDAY}{shape}{_TIME}$".replace(r"\d", "[0-9]")
        if text.str.contains(pattern).any():
            dates = dates.fill_null(_assemble(text.str.extract_groups(pattern).struct.unnest()))
    return dates


def _assemble(parts: pl.DataFrame) -> pl.Series:
    def number(name: str, default: int = 0) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(default)

    century = pl.when(number("year") < 69).then(2000).otherwise(1900)  # as POSIX has it
    year = number("year") + pl.when(pl.col("year").str.len_bytes() == 2).then(century).otherwise(0)
    month = pl.col("month").replace_strict(_MONTH_NUMBERS, default=number("month"))
    afternoon = (pl.col("half") == "pm") * 12
    hour = pl.when(pl.col("half").is_null()).then(number("hour")).otherwise(number("hour") % 12 + afternoon)
    clock = pl.format(
        "{}-{}-{} {}:{}:{}", year, month, number("day", 1), hour, number("minute"), number("second")
    ).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    fraction = pl.col("fraction").fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64)
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    east = sign * (number("zone_hour") * 60 + number("zone_minute"))
    return parts.select(clock + pl.duration(minutes=-east, microseconds=fraction)).to_series()
