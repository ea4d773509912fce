"""A tree as one offline web page: the picture, branches that fold, the importances and the rules."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from .._explain.outline import Branch, is_continued, sections, surrogate_lines
from .._explain.rules import rules
from .._explain.wording import column_name
from .._model.model import Model
from .._table import html_table
from .._words import counted, percent, printable
from .layout import depth_that_fits
from .scene import Scene
from .svg import FONTS, to_svg

_MOST_RULES_UNFOLDED = 1000  # a browser is slow to lay out a longer table


def to_html(model: Model, positive: Any = None, title: str | None = None) -> str:
    """The page. It starts unfolded to the depth of its picture."""
    scene = Scene(model, positive)
    outline, outcomes = scene.outline, scene.outcomes
    table = rules(model, positive=positive)
    open_depth = depth_that_fits(scene)
    return fill_page(
        "page.html",
        title or "Decision tree" + (scene.target() and f" for {scene.target()}"),
        summary=f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}, from {outcomes.rows(0)}.",
        picture=to_svg(model, positive=positive),
        legend=legend(scene.legend()),
        branches="\n".join(
            line for section in sections(outline.walk()) for line in _folding(scene, section, open_depth)
        ),
        notes=f'<p class="note">{escape(" ".join(scene.bar_notes() + outline.notes()))}</p>',
        importances="\n".join(_importance_rows(model)),
        rules_open=" open" if len(table) <= _MOST_RULES_UNFOLDED else "",
        rule_count=counted(len(table), "rule"),
        rules=html_table(table),
    )


def fill_page(template: str, title: str, **parts: str) -> str:
    """A template, after the head that all pages share. The title is text, and the parts are HTML."""
    text = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("head.html", template))
    return Template(text).substitute(parts, fonts=FONTS, title=escape(printable(title)))


def legend(entries: Iterable[tuple[str, str]]) -> str:
    """Each colour, and the text that it stands for."""
    return "".join(
        f'<span class="key">{_bar([(colour, 1)])}{escape(words)}</span>' for colour, words in entries
    )


def _folding(scene: Scene, section: list[Branch], open_depth: int) -> Iterator[str]:
    """Nested `details` elements. Browsers flatten very deep nesting, which is why there are sections."""
    head, n_open = section[0], 0
    for branch in section:
        yield "</details>" * (n_open - (branch.depth - head.depth))
        n_open = branch.depth - head.depth
        line = _line(scene, branch)
        if branch.split is None:
            yield f'<div><div class="line">{line}</div></div>'
        elif branch is not head and is_continued(branch):
            link = f'<a href="#node-{branch.node}">continued below</a>'
            yield f'<div><div class="line">{line} {link}</div></div>'
        else:
            state = " open" if branch.depth < open_depth else ""
            yield f'<details id="node-{branch.node}"{state}><summary>{line}</summary>'
            for words in surrogate_lines(scene.outline, branch.split):
                yield f'<div class="note">{escape(words)}</div>'
            n_open += 1
    yield "</details>" * n_open


def _line(scene: Scene, branch: Branch) -> str:
    outcomes, node = scene.outcomes, branch.node
    start = _bar(scene.bar(node)) + escape(scene.outline.label(branch))
    prediction = escape(outcomes.predicted(node))
    if branch.is_other:
        return f"{start} → <b>{prediction}</b>"
    evidence = f"{escape(outcomes.evidence(node))} [{node}]"
    if branch.split:
        return f"{start} <small>{prediction}, {evidence}</small>"
    return f"{start} → <b>{prediction}</b> <small>{evidence}</small>"


def _bar(parts: list[tuple[str, float]]) -> str:
    spans = (f'<i style="width:{length:.1%};background:{colour}"></i>' for colour, length in parts)
    return f'<span class="bar">{"".join(spans)}</span>'


def _importance_rows(model: Model) -> Iterator[str]:
    importances = model.feature_importances
    for column in np.argsort(-importances, kind="stable")[: np.count_nonzero(importances)].tolist():
        name, share = column_name(model.schema, column), importances[column]
        bar = _bar([("#5B6672", share)])
        yield f"<tr><td>{escape(name)}</td><td>{bar}{escape(percent(share))}</td></tr>"
