"""Fuzz the command line's table reader: any bytes must be read, or refused with a ValueError.

Run as `python fuzz/table_reader.py CORPUS -max_total_time=900`. The folder CORPUS keeps its progress.
"""

import gzip
import io
import sys
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import atheris
import polars as pl

with atheris.instrument_imports(include=["fasttree"]):
    from fasttree._cli.reading.matching import read_for_model
    from fasttree._cli.reading.training import read_training
    from fasttree._cli.settings import Conventions, Roles
    from fasttree._data.schema import Column

SEEDS = [
    "y,n,c,d\nyes,1.5,a,2024-01-31\nno,-2e3,b,2024-02-01T10:00:00+01:00\nyes,NA,,\n",
    'Title\n\ny;n;c;d\r\n1;"1.234,5 €";"a\n""b""";31.01.2024\r\n'
    "0;(12);色泽;1.2.24 10:30\r\nTotal;1222,5;;\r\n",
    "\ufeffy\tn\tc\td\n0.5\t12%\tTRUE\t31 Jan 2024\n7\t3%\tfalse\tFeb 1, 2024\ny\tn\tc\td\n9\tinf\t?\t?\n",
    "y|n|c|d|\na|$1,200|007|1/13/2024 3:04 PM|\nb|5 kg|7|20240131|\n",
    "y   n   c\n0  a  1.5   b\n1  b  $-    a\n\nSource: a note\n",
    "y,n\na,1\na,2\na Total,3\nb,4\nb Total,4\nGrand Total,7\n",
    "y,n,c,d\n,kg,Response,\n'a',1.5 kg,No,3/14/55\nb,2 Kg,no,3/15/88\n"
    "a,$1.2M,110xx,\nb,#REF!,4G,\na,3 lb,A,\n",
    "@relation r\n@attribute y {a,b}\n@attribute n real\n@attribute d date\n@data\na,1,?\n{0 b}\n",
]
COLUMNS = [Column("n", "number"), Column("c", "category", ("a", "b")), Column("d", "date")]
WORKSHEET = "xl/worksheets/sheet1.xml"
workbook_parts = {}


def seed(corpus):
    for number, text in enumerate(SEEDS):
        (corpus / f"seed{number}.csv").write_bytes(text.encode())
    (corpus / "seed.csv.gz").write_bytes(gzip.compress(SEEDS[0].encode()))
    frame = pl.read_csv(SEEDS[0].encode())
    frame.write_parquet(corpus / "seed.parquet", compression="uncompressed")
    frame.write_excel(corpus / "seed.xlsx")
    with ZipFile(corpus / "seed.xlsx") as book:
        workbook_parts.update({name: book.read(name) for name in book.namelist()})
    (corpus / "seed.xml").write_bytes(workbook_parts[WORKSHEET])


def as_workbook(worksheet):
    """A change to a zipped workbook only breaks its checksum, so worksheets are changed bare."""
    file = io.BytesIO()
    with ZipFile(file, "w") as book:
        for name, content in (workbook_parts | {WORKSHEET: worksheet}).items():
            book.writestr(name, content)
    return file.getvalue()


def read(data):
    if data.startswith(b"<?xml"):
        data = as_workbook(data)
    with suppress(ValueError):
        read_training(data, Roles("y"), Conventions())
    with suppress(ValueError):
        read_training(data, Roles("1", weight="2"), Conventions(header=False, totals="skip"))
    with suppress(ValueError):
        read_training(data, Roles("y", group="c"), Conventions(coerce=("n", "d"), past=("d",)))
    with suppress(ValueError):
        read_for_model(data, COLUMNS, Conventions(column_units={"n": "kg"}))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    seed(Path(sys.argv[1]))
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
