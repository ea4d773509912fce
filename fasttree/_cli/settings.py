"""What the user says: how a file is written, what its columns are for, and which tree to grow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fasttree._cli.phrases import quoted

Task = Literal["classification", "regression"]

USUAL_MARKERS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null", "\\N"}
)
_SPREADSHEET_ERRORS = frozenset(
    {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#FIELD!"}
)
_EXCLUSIVE_ROLES = (
    ("target", "ignore"),
    ("target", "weight"),
    ("target", "group"),
    ("weight", "ignore"),
    ("weight", "group"),
    ("only", "group"),
    ("only", "ignore"),
    ("categorical", "numeric"),
)


@dataclass(frozen=True)
class Conventions:
    """How a file is written. Where a field is None, the file must settle the matter itself."""

    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool | None = None
    decimal: str | None = None
    dates: str | None = None
    case: Literal["merge", "keep"] | None = None
    gap: tuple[str, ...] = ()
    not_gap: tuple[str, ...] = ()
    unit: tuple[str, ...] = ()
    skip_row: tuple[int, ...] = ()
    keep_row: tuple[int, ...] = ()
    totals: Literal["skip", "keep"] | None = None
    # The rest name columns, by `name_key`.
    coerce: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    future: tuple[str, ...] = ()
    currencies: Mapping[str, str] = field(default_factory=dict)  # the sign that a model knows
    column_units: Mapping[str, str] | None = None  # those that a model knows; None at a fit
    literal: tuple[str, ...] = ()  # whose levels a model learned as they were typed: quotes, errors and case

    def markers(self, is_literal: bool) -> frozenset[str]:
        """Every spelling of a missing value."""
        return USUAL_MARKERS.union(self.gap, () if is_literal else _SPREADSHEET_ERRORS).difference(
            self.not_gap
        )


@dataclass(frozen=True)
class Roles:
    """What the columns are for, by names in any case."""

    target: str
    task: Task | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    weight: str | None = None
    group: str | None = None

    def spelt(self, find: Callable[[str], str]) -> "Roles":
        """The same roles, with each name as `find` spells it, unless they contradict each other."""
        lists: dict[str, Any] = {
            role: tuple(map(find, getattr(self, role)))
            for role in ("ignore", "categorical", "numeric", "keep", "only")
        }
        singles: dict[str, Any] = {
            role: find(name)
            for role in ("target", "weight", "group")
            if (name := getattr(self, role)) is not None
        }
        roles = replace(self, **singles, **lists)
        named = lists | {role: [name] for role, name in singles.items()}
        for one, other in _EXCLUSIVE_ROLES:
            for name in set(named.get(one, ())) & set(named.get(other, ())):
                raise ValueError(f"{quoted(name)} cannot be both --{one} and --{other}.")
        return roles

    def ignores(self, name: str) -> bool:
        is_wanted = not self.only or name in (self.target, self.weight, *self.only)
        return name in self.ignore or not is_wanted

    def vouches_for(self, name: str) -> bool:
        """Whether the column was asked for by name, and so stays even if it looks like an identifier."""
        return name in self.keep + self.categorical + self.numeric + self.only


@dataclass(frozen=True)
class Recipe:
    """Which tree to grow."""

    algorithm: Literal["cart", "c45", "id3", "forest", "optimal"]
    trees: int | None
    no_tune: bool
    intervals: bool
    time_limit: float | None
    criterion: str | None
    max_depth: int | None
    max_leaves: int | None
    min_leaf: int | None
    no_prune: bool
    cv_se: float | None
    textbook: bool
    balanced: bool
    cost: tuple[str, ...]
    first_split: str | None
    level_search: str | None
    folds: int | None
    seed: int | None
    jobs: int | None

    @property
    def n_folds(self) -> int:
        """By default, fewer for the algorithms that take long over each."""
        return self.folds or (5 if self.algorithm in ("forest", "optimal") else 10)

    @property
    def categorical_split(self) -> str:
        """How the algorithm splits a column of levels, in the library's words."""
        return "multiway" if self.algorithm in ("c45", "id3") else self.level_search or "auto"
