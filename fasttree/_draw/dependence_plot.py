"""Partial dependence as a small picture: a line over numbers or dates, or a dot for each level."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from .._explain.wording import date_text, level_text
from .._inspect.review import Curve
from .._words import format_number, percent, printable
from .axes import Axis, LogAxis, Tick
from .layout import pixels
from .scene import clip

WIDTH, HEIGHT = 380, 250
_SIZE = 12  # of all text
_EDGE = 10
_AXIS_LINE = 22
_HISTOGRAM, _BINS = 24, 30
_LEVEL_LINE = 30  # at most
_LEVEL_CELLS = 20
_MISSING_WIDTH = 58
_SHARE_WIDTH = 44


@dataclass(frozen=True)
class Line:
    """One class, or a regression's prediction."""

    place: int  # among a curve's means
    colour: str
    label: str


class DependencePlots:
    """The plots share one scale of predictions, so that a steeper one means a stronger effect."""

    def __init__(self, curves: list[Curve], lines: list[Line], are_probabilities: bool) -> None:
        self.lines, self.are_probabilities = lines, are_probabilities
        means = np.concatenate([curve.means[:, [line.place for line in lines]] for curve in curves])
        self.low, self.high = float(means.min()), float(means.max())

    def svg(self, curve: Curve) -> str:
        parts = self._of_levels(curve) if curve.column.kind == "category" else self._of_numbers(curve)
        label = escape(f"The mean prediction by {printable(curve.column.name)}")
        return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'

    def _of_numbers(self, curve: Curve) -> Iterator[str]:
        floor = HEIGHT - _AXIS_LINE
        y = Axis(self.low, self.high, floor - _HISTOGRAM - _EDGE, _EDGE)
        ticks = y.number_ticks(7, self.are_probabilities)
        left = max((pixels(words, _SIZE) for _, words in ticks), default=0) + _EDGE
        for value, words in ticks:
            yield _rule(left, y.at(value), WIDTH, y.at(value)) + _text(
                left - 6, y.at(value) + 4, words, "end"
            )

        known = curve.grid.encoded[~np.isnan(curve.grid.encoded)].tolist()
        right = WIDTH - _EDGE - _MISSING_WIDTH * (len(known) < len(curve.grid.values))
        places = []
        if known:
            x = Axis(known[0], known[-1], left + _EDGE, right)
            if is_skewed(curve):
                x = LogAxis(x.low, x.high, x.start, x.end, known[0] or known[1])
            places = [x.at(value) for value in known]
            yield from _histogram(curve, x, floor)
            if curve.column.kind == "date":
                yield from _marks(x, x.date_ticks(6), floor, right + _EDGE)
            else:
                are_whole = isinstance(curve.grid.values[0], int)
                yield from _marks(x, x.number_ticks(6, are_whole=are_whole), floor, right + _EDGE)
        yield _rule(left, floor, right + _EDGE, floor, "axis")
        for line in self.lines:
            means = curve.means[: len(known), line.place].tolist()
            points = " ".join(f"{at:.1f},{y.at(mean):.1f}" for at, mean in zip(places, means, strict=True))
            yield f'<polyline points="{points}" stroke="{line.colour}"/>'
        if len(known) < len(curve.grid.values):
            places.append(WIDTH - _MISSING_WIDTH / 2 + 4)
            yield _text(places[-1], floor + 16, "missing")
            yield _text(places[-1], floor - 2, percent(float(np.isnan(curve.cells).mean())))
        for at, (value, place) in enumerate(zip(curve.grid.values, places, strict=True)):
            is_shown = value is None or len(known) <= 15
            for line in self.lines:
                yield self._dot(curve, at, line, place, y.at(curve.means.item(at, line.place)), is_shown)

    def _of_levels(self, curve: Curve) -> Iterator[str]:
        values, floor = curve.grid.values, HEIGHT - _AXIS_LINE
        order = list(range(len(values)))
        if not curve.column.ordered:
            order.sort(key=lambda at: (values[at] is None, -curve.means[at, self.lines[0].place]))
        names = ["missing" if value is None else clip(level_text(value), _LEVEL_CELLS) for value in values]
        left = max(pixels(name, _SIZE) for name in names) + _EDGE
        right = WIDTH - _SHARE_WIDTH
        x = Axis(self.low, self.high, left + _EDGE, right - _EDGE)
        ticks = x.number_ticks(5, self.are_probabilities)
        yield from (_rule(x.at(value), 0, x.at(value), floor) for value, _ in ticks)
        yield from _marks(x, ticks, floor, right + 2 * _EDGE)
        yield _rule(left, floor, right, floor, "axis") + _text(WIDTH, floor + 16, "rows", "end")
        step = min(_LEVEL_LINE, (floor - 4) / len(values))
        for row, at in enumerate(order):
            y = floor / 2 + step * (row + 0.5 - len(values) / 2)
            holds = np.isnan(curve.cells) if values[at] is None else curve.cells == curve.grid.encoded[at]
            looks = ' font-style="italic"' if values[at] is None else ' class="level"'
            name = _text(left - 6, y + 4, names[at], "end")
            yield f"<g{looks}><title>{escape(_value_text(curve, at))}</title>{name}</g>"
            yield _rule(left, y, right, y, "guide") + _text(WIDTH, y + 4, percent(float(holds.mean())), "end")
            for line in self.lines:
                yield self._dot(curve, at, line, x.at(curve.means.item(at, line.place)), y, True)

    def _dot(self, curve: Curve, at: int, line: Line, x: float, y: float, is_shown: bool) -> str:
        """Pointing at it shows its figures. One that is not shown appears then."""
        mean = curve.means.item(at, line.place)
        words = f"{mean:.1%} {line.label}" if self.are_probabilities else format_number(mean)
        looks = f'fill="{line.colour}"' + ("" if is_shown else ' class="hidden"')
        title = escape(f"{_value_text(curve, at)} → {words}")
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" {looks}><title>{title}</title></circle>'


def is_skewed(curve: Curve) -> bool:
    """Whether a linear axis would crowd most of the values into its first tenth."""
    known = curve.grid.encoded[~np.isnan(curve.grid.encoded)]
    if curve.column.kind != "number" or len(known) < 8 or known[0] < 0:
        return False
    return bool(known[len(known) // 2] < known[-1] / 10)


def _value_text(curve: Curve, at: int) -> str:
    value: Any = curve.grid.values[at]
    if value is None:
        return "missing"
    if curve.column.kind == "category":
        return level_text(value)
    return date_text(curve.grid.encoded.item(at)) if curve.column.kind == "date" else format_number(value, 6)


def _histogram(curve: Curve, x: Axis, floor: float) -> Iterator[str]:
    """Where the rows lie, since a curve means little where they are few."""
    inside = curve.cells[(curve.cells >= x.low) & (curve.cells <= x.high)].astype(np.float64)
    distinct, counts = np.unique(inside, return_counts=True)
    places, width = np.array([x.at(value) for value in distinct.tolist()]), (x.end - x.start) / _BINS
    if len(distinct) > 2 * _BINS:
        counts, edges = np.histogram(places, _BINS, (x.start, x.end), weights=counts)
        places = edges[:-1] + width / 2
    else:
        width = min(width, max(3, np.diff(places).min(initial=width)))
    for place, height in zip(places.tolist(), (counts / counts.max() * _HISTOGRAM).tolist(), strict=True):
        box = f'x="{place - width / 2 + 0.5:.1f}" y="{floor - height:.1f}" width="{width - 1:.1f}"'
        yield f'<rect {box} height="{height:.1f}"/>'


def _marks(x: Axis, ticks: list[Tick], floor: float, limit: float) -> Iterator[str]:
    """A label that would run into the one before it is left out."""
    taken = -_EDGE
    for value, words in ticks:
        half = pixels(words, _SIZE) / 2
        middle = min(max(x.at(value), half), limit - half)
        if middle - half >= taken + _EDGE:
            yield _rule(x.at(value), floor, x.at(value), floor + 4, "axis") + _text(middle, floor + 16, words)
            taken = int(middle + half)


def _rule(x1: float, y1: float, x2: float, y2: float, kind: str = "grid") -> str:
    return f'<path class="{kind}" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words, quote=False)}</text>'
