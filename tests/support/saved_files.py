"""Small files in each format that the command line reads, and what it reads from them."""

import csv
import io
import zipfile
from datetime import datetime

import xlsxwriter

from fasttree._cli.reading.training import read_training
from fasttree._cli.settings import Conventions, Roles

CLEAN = """\
day,price,town,zip,paid
2024-01-15,1234.5,北京,00123,yes
2024-02-03,2.25,"Rio, São Paulo",00456,no
2024-03-20,,北京,00123,yes
2024-04-07,-15.125,Oslo,10001,no
"""
VALUES = [
    [datetime(2024, 1, 15), datetime(2024, 2, 3), datetime(2024, 3, 20), datetime(2024, 4, 7)],
    [1234.5, 2.25, None, -15.125],
    ["北京", "Rio, São Paulo", "北京", "Oslo"],
    ["00123", "00456", "00123", "10001"],
    ["yes", "no", "yes", "no"],
]
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(text, target="paid", roles=None, **conventions):
    data = text.encode() if isinstance(text, str) else text
    return read_training(data, Roles(target, **(roles or {})), Conventions(**conventions))


def values(table):
    return [reading.values.to_list() for reading in (*table.features, table.target)]


def column_file(cells, separator=","):
    return written(
        [("x", "y"), *((cell, "ab"[row % 2]) for row, cell in enumerate(cells))], delimiter=separator
    )


def column(cells, separator=",", **conventions):
    return values(read(column_file(cells, separator), "y", {"keep": ("x",)}, **conventions))[0]


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def parquet(frame):
    data = io.BytesIO()
    frame.write_parquet(data)
    return data.getvalue()


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()
