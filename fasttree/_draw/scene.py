"""What the pictures share: the colours of the classes, and short labels for the branches."""

from functools import cached_property
from typing import Any

from .._explain.outcomes import Outcomes
from .._explain.outline import ANY_OTHER_LEVEL, Branch, Outline
from .._explain.wording import LevelRange, column_name, interval_text, level_text, range_text
from .._model.model import Model
from .._model.nodes import Shape
from .._model.splits import Interval, Levels, Split
from .._words import printable, text_width

# Okabe and Ito's palette, which the colour-blind can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
POSITIVE = "#D55E00"
OTHER_CLASSES = "#BBBBBB"
_MOST_CELLS = 30  # of a name or a level
_LINE_CELLS = 20  # of a line that lists several levels


def clip(text: str, cells: int = _MOST_CELLS) -> str:
    """Text cut down to a width. The middle goes, since long names tend to differ at one end or the other."""
    if text_width(text) <= cells:
        return text
    keep = cells // 2
    while text_width(clipped := f"{text[:keep]}…{text[-keep:]}") > cells:
        keep -= 1
    return clipped


class Scene:
    """A tree, as the pictures see it."""

    def __init__(self, model: Model, positive: Any = None) -> None:
        self.nodes = model.nodes
        self.outline = Outline(model)
        self.outcomes = outcomes = Outcomes(model, positive)
        self.colours: dict[int, str] = {}  # of the commonest classes
        self.span: tuple[float, float] | None = None  # of a regression's bars
        if outcomes.positive is not None:
            self.colours = {outcomes.positive: POSITIVE}
        elif outcomes.n_outputs == 1 and outcomes.labels:
            shares = outcomes.class_shares(0)
            commonest = sorted(shares, key=lambda place: -shares[place])[: len(PALETTE)]
            self.colours = dict(zip(sorted(commonest), PALETTE, strict=False))
        elif outcomes.n_outputs == 1:
            self.span = float(self.nodes.value.min()), float(self.nodes.value.max())

    def bar(self, node: int) -> list[tuple[str, float]]:
        """The colour and length of each part of a node's bar: its class shares, or its value in the span."""
        if self.span:
            low, high = (end / 2 for end in self.span)  # halved, so that the difference cannot overflow
            return [(PALETTE[0], (self.nodes.value.item(node) / 2 - low) / (high - low) if high > low else 1)]
        if not self.colours:
            return []
        if self.outcomes.positive is not None:
            return [(POSITIVE, self.outcomes.rates.item(node) / self._full_rate)]
        shares = self.outcomes.class_shares(node)
        parts = [(colour, shares.pop(place)) for place, colour in self.colours.items() if place in shares]
        return [*parts, (OTHER_CLASSES, sum(shares.values()))] if shares else parts

    @cached_property
    def _full_rate(self) -> float:
        """The highest rate, rounded up. It fills a bar, so that a rare class's rates can be told apart."""
        highest = self.outcomes.rates.max()
        return next((rate for rate in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if highest <= rate), 1.0)

    def target(self) -> str:
        """The name of what the tree predicts, if it has one."""
        return clip(printable(self.outline.schema.target or ""))

    def legend(self) -> list[tuple[str, str]]:
        """Each colour, and what it stands for."""
        if self.span:
            low, high = (self.outcomes.prediction_text([end]) for end in self.span)
            return [(PALETTE[0], f"prediction, from {low} (empty bar) to {high} (full)")]
        labels = self.outcomes.labels
        if self.outcomes.positive is not None:
            label = clip(printable(labels[self.outcomes.positive]))
            return [(POSITIVE, f"rate of {label} (a full bar is {self._full_rate:.0%})")]
        entries = [(colour, clip(printable(labels[place]))) for place, colour in self.colours.items()]
        return [*entries, (OTHER_CLASSES, "other classes")] if 0 < len(entries) < len(labels) else entries

    def bar_notes(self) -> list[str]:
        return ["Bars show shares of the weight, not of the rows."] * (
            bool(self.colours) and self.outcomes.is_weighted and self.outcomes.positive is None
        )

    def branches(self, split: Split, depth: int = 0) -> list[int]:
        """A picture shows "any other level" only where the node lacks a level that the tree knows."""
        branches = list(range(len(split.children)))
        column = split.tests[0].column
        lacks_one = (
            column in self.outline.with_unlisted_levels
            or len(branches) < self.outline.schema.n_levels[column]
        )
        return [*branches, ANY_OTHER_LEVEL] if split.is_multiway and lacks_one else branches

    def notes(self) -> list[str]:
        unlisted = ["A level with no branch gets the prediction at the fork."]
        return unlisted * bool((self.nodes.shape == Shape.MULTIWAY).any()) + self.outline.notes()

    def n_leaves_under(self, node: int) -> int:
        return int(self.nodes.is_leaf[node : self.nodes.subtree_end[node]].sum())

    def question(self, split: Split) -> str:
        return clip(column_name(self.outline.schema, split.tests[0].column))

    def reply(self, branch: Branch, most_lines: int) -> list[str]:
        """The lines of a branch's label, without the column's name."""
        assert branch.condition
        if branch.is_other:
            return ["any other level"]
        values = self.outline.values(branch)
        if values.is_empty:
            return ["missing"]
        if isinstance(values, Levels) and not values.codes:
            return ["not missing"]
        column = self.outline.schema.columns[branch.condition.column]
        if isinstance(values, Interval):
            lines = [interval_text("", column, values).strip().removeprefix("is ").replace("<=", "≤")]
        elif isinstance(values, LevelRange):
            ends = range_text("", column, values).strip().replace("<=", "≤").replace(">=", "≥")
            lines = [clip(ends, 2 * _MOST_CELLS)]
        else:
            levels = [clip(level_text(column.levels[code])) for code in sorted(values.codes)]
            if values.negated:
                levels[0] = f"{'not' if len(levels) == 1 else 'none of'} {levels[0]}"
            lines = _wrap(levels, most_lines)
        if not (missing := self.outline.missing(branch)):
            return lines
        joined = f"{lines[-1]} or {missing}"
        return [*lines[:-1], joined] if text_width(joined) <= _LINE_CELLS else [*lines, f"or {missing}"]


def _wrap(items: list[str], most_lines: int) -> list[str]:
    lines = [items[0]]
    for done, item in enumerate(items[1:], start=1):
        if text_width(f"{lines[-1]}, {item}") <= _LINE_CELLS:
            lines[-1] += f", {item}"
        elif len(lines) < most_lines:
            lines[-1] += ","
            lines.append(item)
        else:
            return [*lines, f"and {len(items) - done:,} more"]
    return lines
