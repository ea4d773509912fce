"""Choosing alpha by cross-validation: grow once a fold, and score the whole path on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.costs import Costs
from .._grow.coding import share_codes
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model import topology
from .._model.class_counts import with_counts
from .._model.criteria import CRITERIA
from .._model.node_values import NodeValues
from .._model.nodes import Nodes
from .._predict.predictor import Predictor, by_rows, take_rows
from .._prune.losses import Loss
from .._prune.path import Path, Risk, totals_by_step
from .._prune.validation import sum_losses
from .folds import make_folds
from .pruning_table import Steps

ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fold's rows, in the tree that was grown without them and pruned as the other folds' losses advise."""

    rows: NDArray[np.intp]
    alpha: float
    leaves: NDArray[np.intp]  # where each row ends
    node_values: NodeValues
    predictions: NDArray[Any]  # (rows, outputs): positions in the classes, or numbers


@dataclass(frozen=True, eq=False)
class CrossValidation:
    nodes: Nodes  # the chosen tree
    alpha: float
    steps: Steps
    held_out: Callable[[], Iterator[HeldOut]]  # which holds much of the folds' trees, so do not keep it


@dataclass(frozen=True, eq=False)
class _Trial:
    """As much of a fold's tree as it takes to score its held-out rows at any step of the main path."""

    rows: NDArray[np.intp]
    stops: NDArray[np.intp]
    parent: NDArray[np.int32]
    leaf_from: NDArray[np.intp]
    own_steps: NDArray[np.intp]  # the step of its own path that stands for each of the main one
    node_values: NodeValues
    predictions: NDArray[Any]
    loss: Loss

    def leaves(self, step: int) -> NDArray[np.intp]:
        """Where each held-out row ends."""
        holders = topology.holders(self.parent, self.leaf_from <= self.own_steps[step])
        return holders[self.stops].astype(np.intp)

    def totals(self, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
        return totals_by_step(self.parent, self.leaf_from, amounts)[self.own_steps]


def cross_validate(
    training: Training,
    policy: Policy,
    *,
    cv: Any = 10,
    groups: Any = None,
    cv_se: float = 1.0,
    risk: Risk = "impurity",
    costs_for: Callable[[Nodes], Costs | None] = lambda nodes: None,
    seed: int = 0,
    n_threads: int = 1,
    progress: Callable[[float], object] | None = None,
) -> CrossValidation:
    """Grow a CART tree, and prune it to the smallest within `cv_se` standard errors of the best."""
    if CRITERIA[policy.criterion].degree == 2:
        _check_squares(training.targets)
    weights = np.ones(len(training.targets)) if training.weights is None else training.weights
    folds = make_folds(training, weights, cv, groups, seed)
    training = share_codes(training, policy, n_threads)

    def grow_turn(data: Training, turn: int) -> Nodes:
        report = progress and (lambda done: progress((turn + done) / (len(folds) + 1)))
        return grow(data, policy, n_threads, report)

    nodes = grow_turn(training, 0)
    costs = costs_for(nodes)
    path = Path(nodes, training.n_classes, risk, costs)
    scores = _Scores(training, weights, path, policy.criterion, risk, costs)
    for turn, fold in enumerate(folds, 1):
        nodes = grow_turn(replace(training, weights=fold.weights(weights)), turn)
        scores.add(Path(nodes, training.n_classes, risk, costs), fold.held_out)
    held_out_loss = scores.means()
    standard_error = scores.paired_errors(int(np.argmin(held_out_loss)))
    step = _last_within(held_out_loss, cv_se * standard_error) if folds else 0

    chosen = np.arange(len(path.alphas)) == step
    steps: Steps = [path.alphas, path.n_leaves, scores.training_loss(), held_out_loss, standard_error, chosen]
    held_out = partial(scores.held_out, cv_se * standard_error)
    return CrossValidation(path.tree(step), path.alphas.item(step), steps, held_out)


def _last_within(losses: NDArray[np.float64], margins: NDArray[np.float64]) -> int:
    """The last step, and so the smallest tree, whose loss is within its margin of the least."""
    best = np.argmin(losses)
    return int(np.flatnonzero(losses <= losses[best] + margins + ROUNDING * losses[: best + 1].max())[-1])


def _check_squares(targets: NDArray[np.float64]) -> None:
    span = float(targets.max()) - float(targets.min())
    if span and not 1e-152 < span < 1e152:
        raise ValueError(
            f'y spans {span:.3g}, so float64 cannot hold the squared errors that ccp_alpha="cv" compares. '
            "Scale y."
        )


class _Scores:
    """The held-out loss of each step of the main path, added up over the folds."""

    def __init__(
        self,
        training: Training,
        weights: NDArray[np.float64],
        path: Path,
        criterion: str,
        risk: Risk,
        costs: Costs | None,
    ) -> None:
        self.training, self.path, self.costs = training, path, costs
        self.columns = by_rows(training.columns)
        self.kind = "error" if training.n_classes and risk == "error" else CRITERIA[criterion].loss
        # Weights and losses are brought near 1, so that their squares neither overflow nor vanish.
        self.weights = weights / weights.max()
        self.unit = float(path.nodes.impurity[0]) or 1.0
        # A step is best over a range of alphas, and is judged at the geometric middle of that range.
        roots = np.sqrt(path.alphas)
        self.middles = np.append(roots[:-1] * roots[1:], np.inf)
        self.trials: list[_Trial] = []
        self.total = np.zeros(len(path.alphas))
        self.weight = self.squared_weight = 0.0

    def add(self, path: Path, rows: NDArray[np.intp]) -> None:
        """Score a fold's path on the rows that it held out."""
        nodes, weights = path.nodes, self.weights[rows]
        node_values = NodeValues(nodes, self.training.n_classes, self.costs)
        stops = Predictor(nodes, node_values).apply(take_rows(self.columns, rows))
        predictions = node_values.winner if node_values.has_classes else nodes.value
        loss = Loss(nodes, node_values, self.kind)
        own_steps = path.step_at(self.middles)
        trial = _Trial(rows, stops, nodes.parent, path.leaf_from, own_steps, node_values, predictions, loss)
        self.trials.append(trial)
        self.total += self._total(trial)
        self.weight += weights.sum()
        self.squared_weight += np.square(weights).sum()

    def _total(self, trial: _Trial) -> NDArray[np.float64]:
        targets, weights = self.training.targets[trial.rows], self.weights[trial.rows]
        return trial.totals(sum_losses(trial.loss, trial.stops, targets, weights, unit=self.unit)[0])

    def held_out(self, margins: NDArray[np.float64]) -> Iterator[HeldOut]:
        """Each fold, at a step that is chosen without its own losses, since those would flatter it."""
        for trial in self.trials:
            weight = self.weight - self.weights[trial.rows].sum()
            losses = np.maximum(self.total - self._total(trial), 0) * self.unit
            step = _last_within(losses, margins * weight) if len(self.trials) > 1 else 0
            leaves, alpha = trial.leaves(step), min(self.middles[step], np.finfo(float).max)
            yield HeldOut(trial.rows, float(alpha), leaves, trial.node_values, trial.predictions[leaves])

    def means(self) -> NDArray[np.float64]:
        """The weighted mean loss of each step; NaN where nothing was held out."""
        return np.maximum(self.total, 0) / (self.weight or np.nan) * self.unit

    def paired_errors(self, best: int) -> NDArray[np.float64]:
        """The standard error of each step's row-by-row excess over the loss of the best step.

        A row that is hard for every tree adds nothing to it, as it would to the error of the loss itself.
        """
        sums = np.zeros((2, len(self.total)))
        for trial in self.trials:
            targets = self.training.targets[trial.rows]
            baselines = trial.loss.at_stops(trial.leaves(best), targets)
            by_node = sum_losses(
                trial.loss, trial.stops, targets, self.weights[trial.rows], baselines, self.unit
            )
            sums += [trial.totals(amounts) for amounts in by_node[1:]]
        sums -= sums[:, [best]]  # zero but for rounding, which the neighbouring steps share
        weight = self.weight or np.nan
        excess = (self.total - self.total[best]) / weight
        scatter = sums[1] - 2 * excess * sums[0] + excess**2 * self.squared_weight
        return np.sqrt(np.maximum(scatter, 0)) / weight * self.unit

    def training_loss(self) -> NDArray[np.float64]:
        if self.kind != "brier":
            return self.path.risks
        # On its own rows, a node's Brier score is its Gini impurity, whichever criterion grew it.
        nodes = self.path.nodes
        gini = with_counts(nodes, nodes.count_weight, "gini", len(self.training.n_classes)).impurity
        return self.path.totals(nodes.weighted(gini))
