"""Writing a sheet's rows back out, with predictions beside them; and a tree's rules."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from itertools import count
from typing import Any

import polars as pl

from fasttree._cli.reading.cells import as_text
from fasttree._cli.reading.header import name_key
from fasttree._cli.reading.sheet import Sheet
from fasttree._cli.streams import note
from fasttree._data.schema import Schema

SUFFIXES = ("", ".txt", ".csv", ".tsv", ".parquet", ".xlsx")  # the first three are CSV

# A sign starts a formula unless no more than a number follows it.
_FORMULA = r"^\s*[=@+\-＝＠＋－]|^[\t\r]"
_SIGNED_NUMBER = r"^ *(?:[-+]\p{Sc}?[0-9.,'’\p{Zs}]*(?:[eE][-+]?[0-9]+)?[%\p{Sc}]?|[-+](?i:inf|infinity)) *$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHARES = ("support", "confidence", "rate")
_WIDEST_PIXELS = 900
_DATE_WIDTH = 19  # a worksheet shows ### for a date that is wider than its column


def with_predictions(
    sheet: Sheet, schema: Schema, predictions: Sequence[pl.Series], suffix: str, is_file: bool
) -> Iterator[bytes]:
    """The pieces of a document of the kind that one of `SUFFIXES` names."""
    added = [column.name for column in predictions]
    frame = pl.DataFrame([*sheet.columns.values(), *predictions])
    if suffix == ".parquet":
        buffer = io.BytesIO()
        frame.write_parquet(buffer)
        yield buffer.getvalue()
    elif suffix == ".xlsx":
        yield _workbook(frame, sheet.headings + added, schema)
    else:
        yield from _marked(
            _delimited(frame, sheet.headings + added, "\t" if suffix == ".tsv" else ","), is_file
        )


def of_rules(rules: Sequence[Any], kind: str, is_file: bool) -> Iterator[bytes]:
    """The pieces of a "csv" or "xlsx" document of rules, with the shares as percentages."""
    columns = (
        pl.Series(field.name, [getattr(rule, field.name) for rule in rules], strict=False)
        for field in fields(rules[0])
    )
    frame = pl.DataFrame([column.fill_nan(None) if column.dtype.is_float() else column for column in columns])
    frame = frame.select(column.name for column in frame if column.count())
    shares = [name for name in frame.columns if name.removeprefix("weighted_") in _SHARES]
    if kind == "xlsx":
        yield _rules_workbook(frame, shares)
        return
    percents = ((pl.col(name) * 100).round(2).cast(pl.String) + "%" for name in shares)
    frame = frame.with_columns(*percents, pl.col("^(weighted_)?lift$").round(3))
    yield from _marked(_delimited(frame, frame.columns, ","), is_file)


def _rules_workbook(frame: pl.DataFrame, shares: list[str]) -> bytes:
    buffer = io.BytesIO()
    with _worksheet(buffer, "rules", frame, frame.columns) as (book, worksheet):
        for place, column in enumerate(frame):
            form = "0.0%" if column.name in shares else "0.00" if column.name.endswith("lift") else "General"
            write = worksheet.write_string if column.dtype == pl.String else worksheet.write
            looks = book.add_format({"num_format": form})
            for row, cell in enumerate(column, 1):
                write(row, place, cell, looks)
        worksheet.autofit(_WIDEST_PIXELS)
    return buffer.getvalue()


def _marked(pieces: Iterable[bytes], is_file: bool) -> Iterator[bytes]:
    if is_file:
        pieces = list(pieces)
        if not all(piece.isascii() for piece in pieces):
            yield codecs.BOM_UTF8  # without which Excel takes the file for the system's old code page
    yield from pieces


def _delimited(frame: pl.DataFrame, headings: list[str], separator: str) -> Iterable[bytes]:
    for rows in (pl.DataFrame([headings], orient="row"), *frame.iter_slices(100_000)):
        buffer = io.BytesIO()
        cells = pl.DataFrame([_harmless(column) for column in rows])
        cells.write_csv(buffer, separator=separator, include_header=False)
        yield buffer.getvalue()


def with_unused_names(predictions: Sequence[pl.Series], sheet: Sheet) -> list[pl.Series]:
    """An earlier run's predictions are input like any other, so they stay and ours are numbered."""
    names, folded = [column.name for column in predictions], {name.casefold() for name in sheet.columns}
    endings = ("" if number == 1 else f"_{number}" for number in count(1))
    ending = next(end for end in endings if folded.isdisjoint(f"{name}{end}".casefold() for name in names))
    if ending:
        note(f"The file has such a column already, so the predictions are in '{names[0]}{ending}'.")
    return [column.alias(column.name + ending) for column in predictions]


def _harmless(column: pl.Series) -> pl.Series:
    """The column as text, with an apostrophe before whatever a spreadsheet would run."""
    text = as_text(column)
    if column.dtype.is_numeric():
        return text
    runs = text.str.contains(_FORMULA)
    if runs.any():
        text = ("'" + text).zip_with((runs & ~text.str.contains(_SIGNED_NUMBER)).fill_null(False), text)
    return text.set(text == "", None).alias(column.name)


@contextmanager
def _worksheet(file: io.BytesIO, title: str, frame: pl.DataFrame, headings: list[str]) -> Iterator[Any]:
    """A workbook, and its one worksheet, which has headings and awaits the frame's cells."""
    from xlsxwriter import Workbook

    longest = max(frame.select(pl.col(pl.String).str.len_chars().max().fill_null(0), _=0).row(0))
    if frame.height >= _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or longest > _EXCEL_CHARACTERS:
        raise ValueError("The table is more than a worksheet can hold. Write .csv or .parquet instead.")
    with Workbook(file, {"in_memory": True}) as book:
        worksheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
        worksheet.freeze_panes(1, 0)
        for place, heading in enumerate(headings):
            worksheet.write_string(0, place, heading, bold)
        yield book, worksheet


def _workbook(frame: pl.DataFrame, headings: list[str], schema: Schema) -> bytes:
    buffer = io.BytesIO()
    with _worksheet(buffer, "predictions", frame, headings) as (book, worksheet):
        day, moment = (
            book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        amounts = {name_key(str(column.name)) for column in schema.columns if column.kind == "number"}
        for place, column in enumerate(frame):
            text = as_text(column)
            holds_amounts = column.dtype.is_numeric() or name_key(column.name) in amounts
            numbers, dates = _plain_numbers(text, holds_amounts), _plain_dates(text)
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


def _plain_numbers(text: pl.Series, holds_amounts: bool) -> pl.Series:
    """The cells that lose nothing as numbers, and null elsewhere: 007 and 1,5 stay as typed.

    Unless they are known to be amounts, 1.10 and 12E3 may be codes. Their whole column then stays text, as a
    sum over a mixed one would be wrong.
    """
    numbers = text.cast(pl.Float64, strict=False)
    is_plain = (numbers.is_finite() & ~text.str.contains(r"^[-+]?0[0-9]|^\+|^-?[0-9]{16,}$")).fill_null(False)
    if (
        not holds_amounts
        and ((text != as_text(numbers)) & (text != numbers.cast(pl.String)) & is_plain).any()
    ):
        return numbers.clear(len(numbers))
    return numbers.set(~is_plain, None)


def _plain_dates(text: pl.Series) -> pl.Series:
    """The cells that are ISO dates, to the second and with no zone, in years that a worksheet has."""
    day = r"(?:19[1-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}"
    plain = text.str.extract(rf"^({day}(?: [0-9]{{2}}:[0-9]{{2}}:[0-5][0-9])?)$")
    return (plain + " 00:00:00").str.head(19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
