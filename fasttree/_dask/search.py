"""The driver's search for one node's split.

A bin is *open* while it holds several values, and a cut in or beside it could be the best. Open bins are
narrowed into parts, or fetched and so parted into their distinct values, until none is left. Other bins run
together, but never across the best cut so far. Both bins beside that cut have then been open, so its
neighbours are known exactly.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._model.nodes import starts_of
from .kernels import QUESTION, ROWS, Floats, Kernels, SplitFinder
from .passes import NO_EXTREMES, Inquiry, Refinement

FEWEST_PARTS, MOST_PARTS = 16, 256

_BIN = np.dtype(
    [
        ("extremes", "f8", 2),  # of a mixed bin that is yet to be narrowed, a guess
        ("column", "i4"),
        ("code", "i4"),
        ("n_narrowed", "i4"),
        ("is_mixed", "?"),
        ("stands_alone", "?"),  # a level, or a column's missing values
    ],
    align=True,
)


def first_bins(lowest: list[Floats], n_levels: NDArray[np.int32]) -> NDArray[np.void]:
    """The bins that the shards are coded by, from the lowest sampled value in each."""
    sizes = np.array(list(map(len, lowest)))
    bins = np.zeros(sizes.sum(), _BIN)
    bins["column"] = np.repeat(np.arange(len(sizes)), sizes)
    bins["code"] = np.concatenate(list(map(np.arange, sizes)))
    bins["stands_alone"] = np.repeat(n_levels > 0, sizes)
    bins["stands_alone"][sizes.cumsum() - 1] = True
    lows = np.concatenate(lowest)
    bins["extremes"][:, 0] = lows
    bins["extremes"][:, 1] = np.where(np.roll(bins["stands_alone"], -1), lows, np.roll(lows, -1))
    return bins


def check_rows(found: ArrayLike, expected: ArrayLike) -> None:
    if not np.array_equal(found, expected):
        raise RuntimeError(
            "A partition held other rows when Dask computed it again. "
            "Seed whatever is random in X and y, or write them to files first."
        )


class Search:
    def __init__(
        self,
        kernels: Kernels,
        finder: SplitFinder,
        centre: float,
        bins: NDArray[np.void],
        stats: Floats,
        is_mixed: NDArray[np.bool_],
    ) -> None:
        self._kernels, self._finder, self._centre = kernels, finder, centre
        self._bins, self._stats = bins.copy(), stats.copy()
        self.branch_rows: list[int] = []  # once no bin is open; none if there is no split to take

        extremes, is_empty = self._bins["extremes"], stats[:, ROWS] == 0
        extremes[~is_mixed, 1] = extremes[~is_mixed, 0]
        extremes[is_empty] = NO_EXTREMES
        self._bins["is_mixed"] = is_mixed & ~is_empty
        self._review()

    def inquire(self, allowance: int) -> Inquiry:
        """Ask about the open bins, for a reply of at most `allowance` rows and parts."""
        asked = np.flatnonzero(self._bins["is_mixed"])
        sizes = self._stats[asked, ROWS]
        n_parts = np.zeros(len(asked))
        if sizes.sum() > allowance:
            # Taking the smallest first keeps the open bins few, even if every cut ties.
            taken = np.sort(sizes.argsort(kind="stable")[: max(1, allowance // FEWEST_PARTS)])
            asked, sizes = asked[taken], sizes[taken]
            share = max(FEWEST_PARTS, allowance // len(asked))
            n_parts = (np.sqrt(sizes) // 4).clip(FEWEST_PARTS, min(share, MOST_PARTS))
            n_parts[(sizes <= n_parts) | (sizes.sum() <= allowance)] = 0

        bins, questions = self._bins[asked], np.empty(len(asked), QUESTION)
        questions["low"], questions["high"] = bins["extremes"].T
        for field in ("column", "code", "n_narrowed"):
            questions[field] = bins[field]
        questions["n_parts"], questions["first_part"] = n_parts, n_parts.cumsum() - n_parts
        self._asked, self._n_parts = asked, questions["n_parts"]
        return Inquiry(questions, self._centre)

    def learn(self, refinement: Refinement) -> None:
        """Replace each bin that was asked about with its parts or its distinct values."""
        is_found = refinement.parts[:, ROWS] > 0
        questions, values, value_stats = self._sum_by_value(refinement.fetched)
        questions = np.concatenate(
            [np.repeat(np.arange(len(self._asked)), self._n_parts)[is_found], questions]
        )
        stats = np.concatenate([refinement.parts[is_found], value_stats])
        check_rows(np.bincount(questions, stats[:, ROWS], len(self._asked)), self._stats[self._asked, ROWS])

        sources = self._asked[questions]
        bins = self._bins.take(sources)
        bins["extremes"] = np.concatenate([refinement.extremes[is_found], values.repeat(2).reshape(-1, 2)])
        bins["is_mixed"] = bins["extremes"][:, 0] < bins["extremes"][:, 1]
        bins["n_narrowed"] += 1
        places = np.concatenate([np.arange(len(self._bins)), sources])
        places[self._asked] = -1
        order = places.argsort(kind="stable")[len(self._asked) :]
        self._bins = np.concatenate([self._bins, bins]).take(order)
        self._stats = np.concatenate([self._stats, stats]).take(order, axis=0)
        self._review()

    def _sum_by_value(self, rows: NDArray[np.void]) -> tuple[NDArray[np.int64], Floats, Floats]:
        """The question, value and statistics of each distinct value of each fetched bin, in order."""
        order = rows["value"].argsort()
        small_keys = rows["question"].astype(np.min_scalar_type(len(self._asked)))  # which sort by radix
        rows = rows.take(order[small_keys[order].argsort(kind="stable")])
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows["value"][1:] != rows["value"][:-1]) | (
            rows["question"][1:] != rows["question"][:-1]
        )
        stats = np.zeros((np.count_nonzero(is_first), self._kernels.width))
        accumulator = self._kernels.accumulator()
        accumulator.take_up(
            is_first.cumsum(dtype=np.int32) - 1, rows["target"].copy(), rows["weight"].copy(), self._centre
        )
        accumulator.sum_by_id(stats)
        return rows["question"][is_first], rows["value"][is_first], stats

    def _review(self) -> None:
        bins, stats = self._bins, self._stats
        bin_start, extremes = starts_of(np.bincount(bins["column"])), bins["extremes"].copy()
        after_best, could_win = self._finder.weigh(bin_start, stats, bins["is_mixed"].copy())
        is_open = bins["is_mixed"] & could_win
        self.n_open_rows = int(stats[is_open, ROWS].sum())
        if not self.n_open_rows:
            self.branch_rows = self._finder.conclude(stats, extremes)
            return

        extremes[bins["is_mixed"] & ~could_win] = NO_EXTREMES  # they may be guesses, and no cut needs them
        is_first = is_open | bins["stands_alone"]
        is_first |= np.roll(is_first, 1)
        is_first[max(after_best, 0)] = True
        firsts = np.flatnonzero(is_first)
        self._bins, self._stats = bins.take(firsts), np.add.reduceat(stats, firsts)
        self._bins["is_mixed"] = is_open[firsts]
        self._bins["extremes"][:, 0] = np.minimum.reduceat(extremes[:, 0], firsts)
        self._bins["extremes"][:, 1] = np.maximum.reduceat(extremes[:, 1], firsts)
