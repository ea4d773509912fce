"""Reading the cells of an xlsx workbook."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError

from fasttree._cli.phrases import listed, quoted, suggestion
from fasttree._cli.reading.header import SEARCHED_ROWS, Header, find_header, tidy_name
from fasttree._cli.settings import Conventions


def read_workbook(
    data: bytes, wanted: Sequence[str], conventions: Conventions
) -> tuple[Header, pl.DataFrame]:
    """The header, on whichever worksheet holds it, and every row below it."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = book.sheet_names
        if conventions.sheet is not None:
            if conventions.sheet not in titles:
                advice = suggestion(conventions.sheet, titles)
                raise ValueError(f"The workbook has no sheet {quoted(conventions.sheet)}. {advice}")
            titles = [conventions.sheet]
        grids = {title: _grid(book, title) for title in titles}
    except (CalamineError, OverflowError) as error:
        raise ValueError(f"The file is not a workbook that can be read ({error}). Save it as xlsx.") from None

    tops = {title: [list(map(_text, row)) for row in grid[:SEARCHED_ROWS]] for title, grid in grids.items()}
    header = find_header(tops, wanted)
    alike = [title for title, top in tops.items() if _names(header.cells) in map(_names, top)]
    if len(alike) > 1:
        raise ValueError(f"The sheets {listed(alike)} have the same columns. Choose one with --sheet.")
    rows = grids[header.source][header.row :]
    columns = zip(*rows, strict=True) if rows else [()] * len(header.cells)
    return header, pl.DataFrame({str(place): _series(cells) for place, cells in enumerate(columns)})


def _names(cells: Sequence[str]) -> set[str]:
    return {tidy_name(cell).casefold() for cell in cells} - {""}


def _grid(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    """A worksheet's rows. A cell that is merged down over several rows belongs to each of them."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _series(cells: Sequence[object]) -> pl.Series:
    """Numbers stay numbers, so that no decimal mark is in doubt. Any other column is read as its text."""
    values = [None if cell == "" else cell for cell in cells]
    if {type(value) for value in values} - {type(None)} <= {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
