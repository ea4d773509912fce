"""The splits that a node weighed, as the grower's own kernels scored them."""

from dataclasses import dataclass

from .._model.nodes import Shape


@dataclass(frozen=True)
class Candidate:
    """A column's best split, or one of its cuts. Impurities and gains are per unit of weight."""

    column: int
    shape: Shape
    threshold: float  # these three are as in `Nodes`
    below: float
    above: float
    level_code: tuple[int, ...]
    level_branch: tuple[int, ...]
    missing_branch: int | None  # where the score put missing values; None if it counted none
    branch_weights: tuple[float, ...]  # of the rows that the score counted
    branch_impurities: tuple[float, ...]
    gain: float  # as the choice uses it: scaled by the share counted, and less `penalty`
    penalty: float  # Release 8's charge for the number of cuts, or what shrinking many levels took off
    split_info: float  # in bits; missing values that the score left out are one more branch
    best_of_column: bool
    allowed: bool  # False where Release 8 finds too few cases, or no gain after the penalty
    in_average: bool  # C4.5: whether the gain counts towards the average
    reaches_average: bool
    chosen: bool

    @property
    def impurity(self) -> float:
        """The impurity of the branches, weighted."""
        total = sum(self.branch_weights)
        pairs = zip(self.branch_weights, self.branch_impurities, strict=True)
        return sum(weight / total * impurity for weight, impurity in pairs)

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_info if self.split_info else 0.0


@dataclass(frozen=True)
class CandidateSplits:
    """A node's search. A column with no split (constant, or within no size limit) has no candidate."""

    weight: float
    impurity: float
    average_gain: float | None  # C4.5 alone
    candidates: tuple[Candidate, ...]  # by column, then by threshold or level
