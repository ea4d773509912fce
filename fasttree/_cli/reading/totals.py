"""Noticing a row that sums up the others, which would pass for one more case."""

from collections.abc import Iterator, Sequence
from math import isclose

import polars as pl

from fasttree._cli.phrases import quoted
from fasttree._cli.reading.cells import Cells

_TOTAL = (
    r"(?i)^(?:.+ |sub-?)?totals?\b[^\p{L}]*n?[^\p{L}]*$|^(?:sum|summe|gesamt|итого|[合总總小][计計])[:：]?$"
)
_AVERAGE = r"(?i)^(?:average|avg|mean|平均值?)[:：]?$"
_LAST_ROWS = 3


def refuse_totals(columns: Sequence[Cells]) -> None:
    """Raise if a row looks like a total or an average, unless the user has vouched for it."""
    if len(columns[0].rows) < 4:
        return
    for cells, place in (*_labelled_and_sparse(columns), *_summing_up(columns)):
        row = int(cells.rows[place])
        if row not in cells.conventions.keep_row:
            sign = f"{quoted(cells.text[place])} in column {quoted(cells.name)}"
            raise ValueError(
                f"Row {row} looks like a totals row ({sign}). "
                f"Leave it out with --skip-row {row}, or pass --keep-row {row} if it is data."
            )


def _labelled_and_sparse(columns: Sequence[Cells]) -> Iterator[tuple[Cells, int]]:
    """Rows called a total, which are the only ones to leave some column empty."""
    for cells in columns:
        if len(cells.words) and len(labels := cells.words.filter(cells.words.str.contains(_TOTAL))):
            labelled = cells.text.is_in(labels.to_list()).fill_null(False)
            if any((other.gaps == labelled).all() for other in columns):
                yield from ((cells, place) for place in labelled.arg_true())


def _summing_up(columns: Sequence[Cells]) -> Iterator[tuple[Cells, int]]:
    """Last rows whose numbers are the sums of those above, or under such a label, their means."""
    numeric = [cells for cells in columns if cells.is_numeric]
    height = len(columns[0].rows)
    for place in range(max(3, height - _LAST_ROWS), height):
        sums = [cells for cells in numeric if _is_summary(cells.likely_numbers, place, mean=False)]
        for cells in columns:
            if cells.words.is_empty():
                continue
            label = cells.text.slice(place, 1)
            if label.str.contains(f"{_TOTAL}|{_AVERAGE}").any() and (cells.text == label[0]).sum() == 1:
                means = (_is_summary(other.likely_numbers, place, mean=True) for other in numeric)
                if sums or cells in numeric or any(means):
                    yield cells, place
        filled = sum(not cells.gaps[place] for cells in numeric)
        has_blank = any(cells.gaps[place] for cells in columns)
        if 2 * len(sums) >= filled and len(sums) >= (1 if has_blank else 2):
            yield sums[0], place


def _is_summary(numbers: pl.Series, place: int, mean: bool) -> bool:
    value, above = numbers[place], numbers.head(place).cast(pl.Float64)
    summary = above.mean() if mean else above.sum()
    tolerance = 5e-3 if mean else 1e-4  # a typed summary is rounded
    if not (value and isinstance(summary, float) and isclose(value, summary, rel_tol=tolerance)):
        return False
    return (above != 0).sum() >= 3 and (mean or (above.abs() < abs(value)).all())
