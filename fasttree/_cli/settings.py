"""What the user says: how a file is written, what its columns are for, and which tree to grow."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression"]

USUAL_GAPS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null", "\\N"}
)


@dataclass(frozen=True)
class Conventions:
    """How a file is written. Where a field is None, the file must settle the matter itself."""

    encoding: str = "utf-8"
    sheet: str | None = None
    decimal: str | None = None
    dates: str | None = None
    case: Literal["merge", "keep"] | None = None
    gap: tuple[str, ...] = ()
    not_gap: tuple[str, ...] = ()
    unit: tuple[str, ...] = ()
    skip_row: tuple[int, ...] = ()
    keep_row: tuple[int, ...] = ()

    @property
    def gaps(self) -> list[str]:
        """Every spelling of a gap."""
        return sorted(USUAL_GAPS.union(self.gap).difference(self.not_gap))


@dataclass(frozen=True)
class Roles:
    """What the columns are for, by names in any case."""

    target: str
    task: Task | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """Which tree to grow."""

    algorithm: Literal["cart", "c45", "id3"]
    criterion: str | None
    max_depth: int | None
    max_leaves: int | None
    min_leaf: int | None
    no_prune: bool
    cv_se: float | None
    textbook: bool
    balanced: bool
    folds: int
    seed: int | None
    jobs: int | None
