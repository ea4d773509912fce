"""Noticing a column that only tells rows apart: running numbers and codes."""

import re

import numpy as np
import polars as pl

from fasttree._cli.phrases import option
from fasttree._cli.reading.kinds import Reading
from fasttree._cli.reading.numbers import are_whole
from fasttree._data.columns import FEW_LEVELS, is_identifier
from fasttree._words import counted

_NAME_OF_AN_ID = re.compile(r"(?i:(?:^|[\W_])id)$|[a-z]I[dD]$|[编序学工]号$")
_FEWEST_ROWS_TO_TELL = 5


def why_identifier(reading: Reading, rows_left_out: int = 0) -> str:
    """Why a column only tells rows apart, or nothing."""
    known = reading.values.drop_nulls()
    if len(known) < _FEWEST_ROWS_TO_TELL:
        return ""
    is_named_so = _NAME_OF_AN_ID.search(known.name)
    if reading.kind == "category":
        n_distinct, alone = known.n_unique(), int(known.is_unique().sum())
        spread = f"{counted(n_distinct, 'value')} in {counted(len(known), 'row')}"
        if alone == len(known) or is_identifier(np.array([n_distinct, alone, len(known)])):
            return f"unique codes ({spread})"
        if is_named_so and is_thinly_spread(known):
            return f"identifiers ({spread})"
    elif reading.kind == "number" and are_whole(known) and known.n_unique() == len(known):
        if _is_running(known, rows_left_out):
            return "a running number"
        if is_named_so:
            return "unique codes"
    return ""


def is_thinly_spread(known: pl.Series) -> bool:
    """Whether many levels have so few rows each that a tree would learn them by heart."""
    return known.n_unique() > max(FEW_LEVELS, len(known) / 5)


def keeping_option(reading: Reading) -> str:
    """The option that keeps a column in spite of `why_identifier`."""
    return option("--categorical" if reading.kind == "category" else "--keep", reading.values.name)


def _is_running(distinct: pl.Series, rows_left_out: int) -> bool:
    """Whether whole numbers mostly count on by one, or fill their range in any order."""
    numbers = distinct.cast(pl.Float64).to_numpy()
    steps = numbers[1:] - numbers[:-1]
    counts_on = any((sign * steps > 0).all() and (sign * steps == 1).mean() >= 0.8 for sign in (1, -1))
    return counts_on or numbers.max() - numbers.min() < len(numbers) + min(rows_left_out, len(numbers) // 4)
