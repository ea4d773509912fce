"""The tables that the library returns."""

from dataclasses import asdict, dataclass

import pandas as pd
import polars as pl
import pytest

from fasttree._table import Table


@dataclass(frozen=True)
class Score:
    feature: str
    gain: float | None
    chosen: bool


SCORES = Table([Score("色泽", 0.108125, False), Score("a\nb", None, False), Score("R&D <5", 12.5, True)])


def test_columns_and_decimal_points_line_up_around_wide_characters():
    assert str(SCORES).splitlines() == [
        "feature     gain  chosen",
        "色泽      0.1081  False",
        "a\\nb              False",
        "R&D <5   12.5     True",
    ]


def test_one_huge_cell_does_not_widen_every_row():
    assert len(str(Table([*SCORES * 100, Score("x" * 10_000, 1.0, True)]))) < 20_000


def test_a_slice_is_a_table():
    assert str(SCORES[2:]) == "feature  gain  chosen\nR&D <5   12.5  True"
    assert str(SCORES[:0]) == "(no rows)"


@pytest.mark.parametrize("library", [pd, pl])
def test_a_table_passes_into_a_frame(library):
    frame = library.DataFrame(SCORES)
    assert frame.equals(library.DataFrame([asdict(row) for row in SCORES]))


def test_a_notebook_gets_escaped_text_and_the_head_of_a_long_table():
    page = Table(SCORES * 100)._repr_html_()
    assert "R&amp;D &lt;5" in page
    assert page.count("<tr>") == 201
    assert "100 more rows" in page
