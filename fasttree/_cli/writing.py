"""Writing a sheet's rows back out, with answers beside them."""

import io
from collections.abc import Iterator, Sequence
from itertools import count

import polars as pl

from fasttree._cli.reading.cells import as_text
from fasttree._cli.reading.sheet import Sheet
from fasttree._cli.streams import note

SUFFIXES = ("", ".txt", ".csv", ".tsv", ".parquet", ".xlsx")  # the first three are CSV

# A sign starts a formula unless no more than a number follows it.
_FORMULA = r"^\s*[=@+\-＝＠＋－]|^[\t\r]"
_SIGNED_NUMBER = r"^ *(?:[-+]\p{Sc}?[0-9.,'’\p{Zs}]*(?:[eE][-+]?[0-9]+)?[%\p{Sc}]?|[-+](?i:inf|infinity)) *$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_DATE_WIDTH = 19  # a worksheet shows ### for a date that is wider than its column


def with_answers(sheet: Sheet, answers: Sequence[pl.Series], suffix: str) -> Iterator[bytes]:
    """The pieces of a file of the kind that one of `SUFFIXES` names."""
    added = _unused_names([answer.name for answer in answers], list(sheet.columns))
    frame = pl.DataFrame([*sheet.columns.values(), *map(pl.Series.alias, answers, added)])
    if suffix == ".parquet":
        buffer = io.BytesIO()
        frame.write_parquet(buffer)
        yield buffer.getvalue()
    elif suffix == ".xlsx":
        yield _workbook(frame, sheet.headings + added)
    else:
        headings = pl.DataFrame([sheet.headings + added], orient="row")
        for rows in (headings, *frame.iter_slices(100_000)):
            buffer = io.BytesIO()
            cells = pl.DataFrame([_harmless(column) for column in rows])
            cells.write_csv(buffer, separator="\t" if suffix == ".tsv" else ",", include_header=False)
            yield buffer.getvalue()


def _unused_names(names: list[str], taken: list[str]) -> list[str]:
    """An earlier run's predictions are input like any other, so they stay and ours are numbered."""
    folded = {name.casefold() for name in taken}
    endings = ("" if number == 1 else f"_{number}" for number in count(1))
    ending = next(end for end in endings if folded.isdisjoint(f"{name}{end}".casefold() for name in names))
    if ending:
        note(f"The file has such a column already, so the predictions are in '{names[0]}{ending}'.")
    return [name + ending for name in names]


def _harmless(column: pl.Series) -> pl.Series:
    """The column as text, with an apostrophe before whatever a spreadsheet would run."""
    text = as_text(column)
    if column.dtype.is_numeric():
        return text
    runs = text.str.contains(_FORMULA)
    if runs.any():
        text = ("'" + text).zip_with((runs & ~text.str.contains(_SIGNED_NUMBER)).fill_null(False), text)
    return text.set(text == "", None).alias(column.name)


def _workbook(frame: pl.DataFrame, headings: list[str]) -> bytes:
    from xlsxwriter import Workbook

    longest = max(frame.select(pl.col(pl.String).str.len_chars().max().fill_null(0), _=0).row(0))
    if frame.height >= _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or longest > _EXCEL_CHARACTERS:
        raise ValueError("The table is more than a worksheet can hold. Write .csv or .parquet instead.")
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        worksheet = book.add_worksheet("predictions")
        worksheet.freeze_panes(1, 0)
        day, moment = (
            book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        for place, (heading, column) in enumerate(zip(headings, frame, strict=True)):
            worksheet.write_string(0, place, heading)
            text = as_text(column)
            numbers, dates = _plain_numbers(text), _plain_dates(text)
            if dates.count():
                worksheet.set_column(place, place, _DATE_WIDTH)
            for row, (cell, number, date) in enumerate(zip(text, numbers, dates, strict=True), 1):
                if number is not None:
                    worksheet.write_number(row, place, number)
                elif date is not None:
                    worksheet.write_datetime(row, place, date, moment if ":" in cell else day)
                elif cell:
                    worksheet.write_string(row, place, cell)
    return buffer.getvalue()


def _plain_numbers(text: pl.Series) -> pl.Series:
    """The cells that lose nothing as numbers, and null elsewhere: 007 and 1,5 stay as typed."""
    numbers = text.cast(pl.Float64, strict=False)
    is_plain = numbers.is_finite() & ~text.str.contains(r"^[-+]?0[0-9]|^\+|^-?[0-9]{16,}$")
    return numbers.set(~is_plain.fill_null(False), None)


def _plain_dates(text: pl.Series) -> pl.Series:
    """The cells that are ISO dates, to the second and with no zone, in years that a worksheet has."""
    day = r"(?:19[1-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}"
    plain = text.str.extract(rf"^({day}(?: [0-9]{{2}}:[0-9]{{2}}:[0-5][0-9])?)$")
    return (plain + " 00:00:00").str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
