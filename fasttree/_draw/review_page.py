"""One offline web page for held-out rows: the score, the importances, and the leading dependences."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np

from .._data.targets import class_position
from .._explain.wording import cost_notes
from .._inspect.importances import Importance
from .._inspect.review import MOST_LEVELS, Curve, Review, is_clear, review
from .._inspect.scores import COVERAGE, ClassScores, NumberScores
from .._model.model import Model
from .._progress import Progress
from .._words import counted, format_number, printable
from .axes import Axis
from .dependence_plot import DependencePlots, Line, is_skewed
from .page import fill_page, legend
from .scene import PALETTE, POSITIVE, clip
from .svg import to_svg

_MOST_UNFOLDED = 20  # importances, or classes
_NAME_CELLS = 44


def to_html(
    model: Model,
    given: tuple[Any, Any, Any],
    positive: Any,
    title: str | None,
    n_jobs: int | None,
    progress: Progress,
) -> str:
    """`given` is X, y and the sample weights."""
    if positive is not None and not model.classes:
        raise ValueError(f"positive names a class, and a regression {model.noun} has none. Leave it out.")
    place = None if positive is None else class_position(positive, model.classes[0], "positive")
    found = review(model, *given, n_jobs, progress)
    target = clip(printable(model.schema.target or ""), _NAME_CELLS)
    size = f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}."
    rows = counted(found.n_rows, "row") + (", by their weights" if found.is_weighted else "")
    sampled = f" From a random {found.n_sampled:,} of the rows." * (found.n_sampled < found.n_rows)
    # An error in squared units means little to a reader, so it is shown as a share of the variance.
    spread = found.scores.spread if isinstance(found.scores, NumberScores) else 0
    change = "fall in R²" if spread else f"rise in the {'Brier score' if model.classes else 'squared error'}"
    lines = _lines(model, found.scores, place)
    plots = found.curves and DependencePlots(found.curves, lines, bool(model.classes))
    picture = "" if model.is_forest else to_svg(model, positive=positive)
    return fill_page(
        "review_page.html",
        title or ("Forest" if model.is_forest else "Decision tree") + (target and f" for {target}"),
        summary=f"{counted(len(model.trees), 'tree')}, " * model.is_forest + f"{size} Measured on {rows}.",
        tree_link=picture and '<a href="#tree">Tree</a>',
        tree=picture and f'<section id="tree">\n<h2>Tree</h2>\n<p class="scroll">{picture}</p>\n</section>',
        scores="\n".join(
            f'<div class="card"><small>{name}</small><b>{figure}</b><small>{escape(note)}</small></div>'
            for name, figure, note in _scores(model, found.scores)
        ),
        classes=_class_table(model, found.scores) if isinstance(found.scores, ClassScores) else "",
        change=change + " under the fit's class weights" * bool(model.class_weights),
        sampled=sampled,
        importances=_importance_tables(found, spread or 1),
        legend=legend((line.colour, _line_words(model, line, target)) for line in lines),
        plots="\n".join(_figure(curve, plots) for curve in found.curves)
        if plots
        else "<p>Shuffling no column made the predictions worse, so there is nothing to plot.</p>",
    )


def _scores(model: Model, scores: ClassScores | NumberScores) -> Iterator[tuple[str, str, str]]:
    """Each one's name, its figure, and what to compare that with."""
    if isinstance(scores, ClassScores):
        yield (
            "Accuracy",
            f"{scores.right.sum():.1%}",
            f"{scores.actual.max():.1%} by the commonest class alone",
        )
        plain = 1 - np.square(scores.actual).sum()
        yield "Brier score", f"{scores.brier:.3f}", f"{plain:.3f} by the classes' shares alone"
        if scores.area_under_curve is not None:
            yield "Area under the ROC curve", f"{scores.area_under_curve:.3f}", "0.5 by chance; 1 is perfect"
        if scores.cost is not None and model.costs is not None:
            least = (scores.actual @ model.costs).min() + 1 - scores.actual.sum()
            yield "Mean cost", _figure_text(scores.cost), f"{_figure_text(least)} by the cheapest class alone"
        return
    if scores.spread:
        ratio = scores.root_squared_error / scores.spread
        yield "R²", f"{1 - ratio * ratio:.3f}", "0 by the mean alone; 1 is perfect"
    for name, error, plain, constant in (
        ("Root mean squared error", scores.root_squared_error, scores.spread, "mean"),
        ("Mean absolute error", scores.absolute_error, scores.absolute_spread, "median"),
    ):
        yield name, _figure_text(error), f"{_figure_text(plain)} by the {constant} alone"
    if scores.covered is not None and scores.width is not None:
        width = f"of the rows, with a mean width of {_figure_text(scores.width)}"
        yield f"{COVERAGE:.0%} intervals hold", f"{scores.covered:.1%}", width


def _figure_text(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else format_number(number)


def _class_table(model: Model, scores: ClassScores) -> str:
    commonest = np.sort(np.argsort(-scores.actual, kind="stable")[:_MOST_UNFOLDED]).tolist()
    rows = []
    for at in commonest:
        wholes = (scores.actual[at], scores.predicted[at])
        cells = [f"{share:.1%}" for share in wholes] + [
            f"{scores.right[at] / n:.1%}" if n else "" for n in wholes
        ]
        rows.append(f"<tr>{_name_cell(model.classes[0].item(at))}<td>{'</td><td>'.join(cells)}</td></tr>\n")
    notes = cost_notes(model)
    if len(commonest) < len(scores.actual):
        notes.append(f"These are the {len(commonest)} commonest of {len(scores.actual):,} classes.")
    if (unknown := 1 - scores.actual.sum()) > 1e-9:
        notes.append(f"{unknown:.1%} of the rows have a label that the fit never saw, and count as errors.")
    head = "<tr><th>Class</th><th>Actual</th><th>Predicted</th><th>Recall</th><th>Precision</th></tr>"
    return f'{_table(head, rows)}\n<p class="note">{escape(" ".join(notes))}</p>'


def _table(head: str, rows: list[str]) -> str:
    table = f"<table>\n<thead>{head}</thead>\n<tbody>\n{''.join(rows)}</tbody>\n</table>"
    return f'<div class="scroll">{table}</div>'


def _name_cell(name: object) -> str:
    return f"<td>{_name(name)}</td>"


def _name(name: object) -> str:
    """Shortened if long, with the whole of it for whoever points at it."""
    text = printable(name)
    return f'<bdi title="{escape(text)}">{escape(clip(text, _NAME_CELLS))}</bdi>'


def _importance_tables(found: Review, spread: float) -> str:
    table = [
        Importance(row.feature, row.importance / spread / spread, row.standard_error / spread / spread)
        for row in found.importances
    ]
    axis = Axis(0, max(0, *(row.importance + 2 * row.standard_error for row in table)) or 1, 0, 100)
    head = "<tr><th>Column</th><th></th><th>Importance</th><th>Standard error</th></tr>"
    rows = [_importance_row(row, axis) for row in table]
    html = _table(head, rows[:_MOST_UNFOLDED])
    if rest := rows[_MOST_UNFOLDED:]:
        html += (
            f"\n<details><summary>{counted(len(rest), 'more column')}</summary>{_table(head, rest)}</details>"
        )
    return html


def _importance_row(row: Importance, axis: Axis) -> str:
    low, end, high = (
        min(100, max(0, axis.at(row.importance + steps * row.standard_error))) for steps in (-2, 0, 2)
    )
    bar = f'<i style="width:{end:.1f}%"></i><u style="left:{low:.1f}%;width:{high - low:.1f}%"></u>'
    figures = f"<td>{round(row.importance, 4) + 0.0:.4f}</td><td>{row.standard_error:.4f}</td>"
    kind = "" if is_clear(row) else ' class="unclear"'
    return f'<tr{kind}>{_name_cell(row.feature)}<td><span class="rise">{bar}</span></td>{figures}</tr>\n'


def _lines(model: Model, scores: ClassScores | NumberScores, positive: int | None) -> list[Line]:
    """Of two classes, one tells all: by default the rarer."""
    if isinstance(scores, NumberScores):
        return [Line(0, PALETTE[0], "")]
    labels = [clip(printable(label)) for label in model.classes[0].tolist()]
    commonest = np.argsort(-scores.actual, kind="stable").tolist()
    if positive is not None:
        return [Line(positive, POSITIVE, labels[positive])]
    places = sorted(commonest[: len(PALETTE)])
    lines = [Line(place, colour, labels[place]) for place, colour in zip(places, PALETTE, strict=False)]
    return [lines[commonest[1]]] if len(labels) == 2 else lines


def _line_words(model: Model, line: Line, target: str) -> str:
    return (
        f"probability of {line.label}" if model.classes else f"predicted {target}" if target else "prediction"
    )


def _figure(curve: Curve, plots: DependencePlots) -> str:
    n_levels = len(np.unique(curve.cells[~np.isnan(curve.cells)])) if curve.column.kind == "category" else 0
    notes = {
        f"the {MOST_LEVELS} commonest of {n_levels:,} levels": n_levels > MOST_LEVELS,
        "on a log scale": is_skewed(curve),
        "without its infinite values": np.isinf(curve.cells).any(),
    }
    note = ", ".join(words for words, holds in notes.items() if holds)
    caption = f"<figcaption><b>{_name(curve.column.name)}</b> <small>{note}</small></figcaption>"
    return f'<figure class="card">{caption}{plots.svg(curve)}</figure>'
