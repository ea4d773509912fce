"""Noticing the rows that would pass for more cases: totals, and a second header."""

from collections.abc import Collection

import numpy as np

from fasttree._cli.reading.cells import Cells, is_readable
from fasttree._cli.reading.sheet import Mask, Sheet

_AVERAGE = r"(?i)^(?:average|avg|mean|平均值?)[:：]?$"
_LABEL = (
    rf"{_AVERAGE}|^(?:.+ |sub-?)?totals?\b\P{{L}}*n?\P{{L}}*$|^(?:sub-?)?total |[合总總小][计計][:：]?$"
    r"|^(?:sum|summe|gesamt|итого)[:：]?$"
)


def only_cases(sheet: Sheet, ignore: Collection[str] = ()) -> Sheet:
    """The sheet, once the user has said what to do with any such rows."""
    readable = [cells for cells in sheet.cells.values() if is_readable(cells.raw)]
    # A model that took levels literally may have learned a second header as one more case.
    if len(sheet.rows) > 4 and not (sheet.conventions.literal or sheet.rows[0] in sheet.conventions.keep_row):
        _check_first_row(readable, sheet.rows[0])
    if sheet.conventions.totals == "keep" or len(sheet.rows) < 4:
        return sheet
    numeric = [cells for cells in readable if cells.name not in ignore and cells.is_numeric]
    found = np.zeros(len(sheet.rows), dtype=bool)
    labels = {cells: cells.words.filter(cells.words.str.contains(_LABEL)) for cells in readable}
    matches = {cells: cells.is_any_of(words).to_numpy() for cells, words in labels.items() if len(words)}
    labelled = {cells: rows for cells, rows in matches.items() if rows.mean() < 0.7}  # or else it is a name
    every = np.any([*labelled.values()], axis=0)
    for cells, marked in labelled.items():
        is_sparse = any((other.missing.to_numpy() == marked).all() for other in readable)
        is_average = marked.sum() == 1 and labels[cells].str.contains(_AVERAGE).all()
        agree = (_sums_up(other, every, marked[every], is_average) for other in numeric)
        if is_sparse or cells in numeric or any(agree):
            found |= marked
    for place in range(max(3, len(found) - 3), len(found)):  # a last row needs no label to give it away
        sums = sum(_is_sum(cells, place) for cells in numeric)
        least = 1 if any(cells.missing[place] for cells in readable) else 2
        found[place] |= sums >= max(least, sum(not cells.missing[place] for cells in numeric) / 2)

    found &= ~np.isin(sheet.rows, sheet.conventions.keep_row)
    if found.any() and sheet.conventions.totals is None:
        row, more = sheet.rows[found][0], f", and so do {found.sum() - 1:,} more" * int(found.sum() > 1)
        mend = "Pass --totals skip to leave out all such rows, or --totals keep if they are data."
        raise ValueError(f"Row {row} looks like a totals row{more}. {mend}")
    return sheet.without(found, "totals row")


def _check_first_row(columns: list[Cells], row: int) -> None:
    """A second header has no number, and stands out in columns that are numbers, few levels or full."""
    n_words = n_blanks = 0
    for cells in columns:
        first, rest = cells.text[0], cells.text[1:]
        if cells.numbers()[0] is not None or (first and first in rest):
            return
        n_words += bool(first) and (cells.is_numeric or 3 * rest.n_unique() <= len(rest))
        n_blanks += not first and not rest.has_nulls()
    if n_words and n_words + n_blanks > 1:
        mend = f"Pass --skip-row {row} to leave it out, or --keep-row {row} if it is data."
        raise ValueError(f"Row {row} is unlike the rows below it, and looks like a second header. {mend}")


def _sums_up(cells: Cells, labelled: Mask, chosen: Mask, is_average: bool) -> bool:
    """Whether the `chosen` labelled rows hold sums, or a mean, of the rows next to them or of all rows."""
    values = cells.numbers().to_numpy().astype(float)
    is_case, group, typed = ~labelled & np.isfinite(values), np.cumsum(labelled), values[labelled]
    sums, counts = np.bincount(group, np.where(is_case, values, 0)), np.bincount(group, is_case)
    n_summed = np.zeros(len(typed))
    for total, count in ((sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(), counts.sum())):
        expected, tolerance = (total / np.maximum(count, 1), 5e-3) if is_average else (total, 1e-4)
        n_summed = np.maximum(n_summed, count * (np.isclose(typed, expected, tolerance) & (typed != 0)))
    return bool((n_summed[chosen] > 0).mean() > 0.6 and n_summed[chosen].max() > 1)


def _is_sum(cells: Cells, place: int) -> bool:
    value, above = cells.numbers()[place], cells.numbers().head(place).cast(float)
    is_close = value and abs(value - float(above.sum())) <= 1e-4 * abs(value)
    return bool(is_close and (above != 0).sum() >= 3 and (above.abs() < abs(value)).all())
