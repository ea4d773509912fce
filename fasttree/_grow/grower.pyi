from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns
from .._model.nodes import Nodes
from .problem import Policy
from .sample import Labels, Sample

SLOTS: dict[str, int]

def width_of(n_classes: int, n_outputs: int) -> int: ...

class CodedTable:
    n_columns: int
    n_uncoded: int
    capsule: object
    def __init__(self, columns: Columns, n_levels: NDArray[np.int32], ordered: NDArray[np.bool_]) -> None: ...
    def code_columns(self, first: int, end: int, most_ranks: int, bins_others: bool) -> None: ...
    def ranks(self, column: int) -> NDArray[np.uint8 | np.uint16] | None: ...
    def widen_codes(self) -> None: ...
    def lay_out(self, most_bins: int, is_by_row: bool) -> None: ...
    def code_rows(self, first: int, end: int) -> None: ...

class Job:
    policy: Policy
    rows: float
    weight: float
    impurity: float
    def __init__(self, table: CodedTable, labels: Labels, policy: Policy) -> None: ...

class OpenNode: ...
class Task: ...

class Worker:
    job: Job
    report: Callable[[], object]
    finished_rows: float
    paths: set[str]
    def __init__(
        self,
        job: Job,
        report: Callable[[], object] | None = ...,
        delegate: Callable[[Worker, Task, int], object] | None = ...,
    ) -> None: ...
    def take_sample(self, sample: Sample) -> None: ...
    def grow_alone(self, root: OpenNode) -> Nodes: ...
    def grow_anew(self, seed: int, counts: NDArray[np.float64] | None) -> Nodes: ...
    def make_root(self, sample: Sample) -> tuple[OpenNode, bool]: ...
    def help_with(self, task: Task, first: int, end: int) -> None: ...
    def grow(
        self, start: OpenNode, offer: Callable[[OpenNode], bool] | None = ..., offer_rows: int = ...
    ) -> None: ...
    def collapse(self, observed_values: Callable[[int], NDArray[np.float64]]) -> None: ...
    def prune(self, sample: Sample, confidence: float, z: float, raises: bool) -> None: ...
    def describe_search(
        self,
        owner: OpenNode,
        is_open: bool,
        every_cut: bool,
        observed_values: Callable[[int], NDArray[np.float64]],
    ) -> tuple[float, list[dict[str, Any]]]: ...
    def nodes(self) -> Nodes: ...

QUESTION: np.dtype[np.void]
FETCHED: np.dtype[np.void]

def lowest_in_bins(
    n_levels: NDArray[np.int32], samples: list[NDArray[np.float64]]
) -> list[NDArray[np.float64]]: ...
def code_shard(
    columns: Columns, n_levels: NDArray[np.int32], samples: list[NDArray[np.float64]]
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]: ...
def shard_table(
    columns: Columns,
    n_levels: NDArray[np.int32],
    ordered: NDArray[np.bool_],
    codes: NDArray[np.uint8],
    bin_start: NDArray[np.int64],
) -> CodedTable: ...

class ShardAccumulator(Worker):
    def group(self, owners: NDArray[np.int32], n_owners: int) -> list[NDArray[np.int32]]: ...
    def take_up(
        self,
        ids: NDArray[np.int32],
        targets: NDArray[np.float64],
        weights: NDArray[np.float64] | None,
        centre: float,
    ) -> None: ...
    def sum_all(self, stats: NDArray[np.float64]) -> None: ...
    def sum_by_id(self, stats: NDArray[np.float64]) -> None: ...
    def sum_bins(self, histogram: NDArray[np.float64]) -> None: ...
    def look_into(
        self, questions: NDArray[np.void], parts: NDArray[np.float64], extremes: NDArray[np.float64]
    ) -> NDArray[np.void]: ...

class SplitFinder(Worker):
    def initialise(
        self,
        stats: NDArray[np.float64],
        centre: float,
        is_constant: bool,
        depth: int,
        squares: NDArray[np.float64] | None = ...,
    ) -> bool: ...
    def weigh(
        self, bin_start: NDArray[np.int64], histogram: NDArray[np.float64], is_mixed: NDArray[np.bool_]
    ) -> tuple[int, NDArray[np.bool_]]: ...
    def conclude(
        self, bin_start: NDArray[np.int64], histogram: NDArray[np.float64], extremes: NDArray[np.float64]
    ) -> list[int]: ...
