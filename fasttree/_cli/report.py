"""The paragraphs that the commands print about a table and a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fasttree._cli.phrases import grid, listed, option, quoted, rows_left_out, shortened, size
from fasttree._cli.reading.cells import as_text
from fasttree._cli.reading.kinds import Reading
from fasttree._cli.reading.sheet import Sheet
from fasttree._cli.reading.training import TrainingTable
from fasttree._cli.settings import USUAL_MARKERS, Recipe
from fasttree._data.columns import FEW_LEVELS
from fasttree._explain.rules import rules
from fasttree._explain.text import to_text
from fasttree._model.model import Model
from fasttree._table import Table
from fasttree._words import counted, format_number, printable

if TYPE_CHECKING:  # the commands that fit nothing start sooner without it
    from fasttree._cli.growing import Grown

_MOST_NODES_PRINTED = 80
_MOST_LEAVES_LISTED = 50


@dataclass(frozen=True)
class _Column:
    column: str
    kind: str
    missing: int
    values: str


@dataclass(frozen=True)
class _Candidate:
    test: str
    impurity: float
    gain: float
    split_info: float
    gain_ratio: float
    reason: str


@dataclass(frozen=True)
class _Branches:
    column: str
    branches: tuple[object, ...]


def how_read(table: TrainingTable, recipe: Recipe, source: str) -> list[str]:
    """The rows, each column's kind and missing values, what was left out, and the task."""
    n_rows = len(table.sheet.rows)
    names = shortened(reading.values.name for reading in table.features)
    columns = Table(
        _Column(name, reading.kind, reading.values.null_count(), _values(reading))
        for name, reading in zip(names, table.features, strict=True)
    )
    target = table.target
    warnings = [
        f"{quoted(values.name)} has few rows for each level, which can mislead this tree. "
        f"Compare {option('--ignore', values.name)}."
        for values in (reading.values for reading in table.features if reading.kind == "category")
        if _may_mislead(values.drop_nulls(), recipe)
    ]
    warnings += _partly_numbers(table)
    return [
        f"Read {printable(source)}: {', '.join([counted(n_rows, 'row'), *table.sheet.layout])}\n{columns}",
        left_out(table),
        "\n".join(lost_cells(table.sheet, [reading.values.name for reading in (*table.features, target)])),
        "\n".join(warnings),
        f"Task: {table.task} of {quoted(target.values.name)}, {_values(target, 'classes')}",
    ]


def _partly_numbers(table: TrainingTable) -> Iterator[str]:
    """A column with too many words to be read as amounts may still be meant as them."""
    for reading in table.features:
        cells = table.sheet.cells[reading.values.name]
        if reading.values.dtype == cells.raw.dtype == pl.String and not cells.is_numeric:
            share = cells.numbers().count() / cells.text.count()
            if share >= 0.25:
                mend = f"{option('--coerce', cells.name)} reads those, and makes the rest missing"
                yield f"{quoted(cells.name)} is text, though {share:.0%} of its cells are numbers. {mend}."


def _may_mislead(known: pl.Series, recipe: Recipe) -> bool:
    """Whether a tree could learn a column's levels by heart. CART guards against that if they are many."""
    n_levels = known.n_unique()
    return recipe.categorical_split != "auto" and n_levels > FEW_LEVELS and 5 * n_levels > len(known)


def left_out(table: TrainingTable) -> str:
    """The columns and rows that the tree does not see, and why."""
    lines = [f"Left out column {quoted(name)}: {why}." for name, why in table.left_out.items()]
    lines += rows_left_out(len(table.sheet.rows) - len(table.target.values), table.weights is not None)
    return "\n".join(lines)


def lost_cells(sheet: Sheet, names: Iterable[str]) -> Iterator[str]:
    """A line for each column in which cells that say something, such as #DIV/0!, were taken as missing."""
    for name in (
        name for name in names if sheet.cells[name].missing.sum() > sheet.columns[name].null_count()
    ):
        typed = as_text(sheet.columns[name].filter(sheet.cells[name].missing)).drop_nulls().str.strip_chars()
        if len(lost := typed.filter(~typed.is_in(list(USUAL_MARKERS)))):
            found = listed(lost.unique(maintain_order=True), 4)
            yield f"Read as missing in {quoted(name)}, in {counted(len(lost), 'row')}: {found}"


def _with_short_names(model: Model) -> Model:
    columns = zip(model.schema.columns, shortened(model.schema.names), strict=True)
    return replace(
        model,
        schema=replace(model.schema, columns=tuple(replace(column, name=name) for column, name in columns)),
    )


def tree(grown: "Grown", positive: Any) -> str:
    """The tree, or the top of a large one."""
    model, plan = grown.model, grown.plan
    lines = [f"Tree: {plan.title}; {counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}"]
    if hasattr(grown.result, "is_optimal"):
        lines.append(_proof(grown.result, plan.settings))
    elif plan.is_small:
        lines.append("The table is small, so trust the tree's upper splits most.")
    if model.n_leaves == 1 and plan.prunes:
        lines.append("No split was worth keeping. Pass --no-prune --max-depth 2 to see the best ones anyway.")
    nodes_down_to = np.bincount(model.nodes.depth).cumsum()
    depth = max(1, int((nodes_down_to <= _MOST_NODES_PRINTED).sum()) - 1)
    if depth < model.depth:
        lines.append(f"Shown down to depth {depth}; fasttree show prints all of a saved model.")
    return "\n".join([*lines, to_text(_with_short_names(model), depth, positive)])


def _proof(result: Any, settings: Any) -> str:
    rivals = f"tree of depth up to {settings.max_depth}"
    rivals += f" and up to {settings.max_leaf_nodes} leaves" if settings.max_leaf_nodes else ""
    rivals += f", with at least {settings.min_samples_leaf} rows a leaf," * (settings.min_samples_leaf > 1)
    if result.is_optimal:
        return f"Proved the best: no {rivals} fits these rows better."
    return (
        f"Not proved the best in {settings.time_limit:g} s. Its loss on these rows is "
        f"{format_number(result.loss)}, and no {rivals} has under {format_number(result.lower_bound)}.\n"
        "For a proof, raise --time-limit or lower --max-depth."
    )


def leaves(model: Model, X: pl.DataFrame, y: pl.Series, weights: Any, positive: Any) -> str:
    """What each leaf of a tree of classes does for some rows."""
    found = [rule for rule in rules(_with_short_names(model), X, y, weights, positive) if rule.rows]
    largest = {rule.node for rule in sorted(found, key=lambda rule: -rule.rows)[:_MOST_LEAVES_LISTED]}
    kept = [rule for rule in found if rule.node in largest]
    share, by = "confidence" if positive is None else "rate", "" if weights is None else "weighted_"
    figures = [["leaf", "rows", "predicts", "precision" if positive is None else "rate", "lift"]]
    for rule in kept:
        rate, lift = getattr(rule, by + share), getattr(rule, by + "lift")
        shown = f"{rate:.1%}", "n/a" if np.isnan(lift) else f"{lift:.2f}"
        figures.append([f"[{rule.node}]", size(rule.rows), *shortened([printable(rule.prediction)]), *shown])
    conditions = ["condition", *(rule.condition for rule in kept)]
    title = "Leaves on these rows" + ("" if positive is None else f", by their rate of {quoted(positive)}")
    title += f" (the {len(kept)} largest of {len(found):,})" * (len(kept) < len(found))
    return "\n".join([title, *map("  ".join, zip(grid(figures).split("\n"), conditions, strict=True))])


def forest(grown: "Grown") -> str:
    """The forest's summary, and what it chose for itself."""
    if grown.result.tuning is None:
        return forest_summary(grown.model)
    n_drawn, fewest = grown.result.tuning.choice
    columns = f"{n_drawn} of the {counted(len(grown.model.schema.columns), 'column')}"
    choice = f"each node weighs {columns}, and needs {fewest:,} rows to split"
    return f"{forest_summary(grown.model)}\nTuned out of bag: {choice}"


def forest_summary(model: Model) -> str:
    n_trees, target = len(model.trees), model.schema.target
    task = ("classification" if model.classes else "regression") + (f" of {quoted(target)}" if target else "")
    return (
        f"Forest: {counted(n_trees, 'tree')} for {task}; "
        f"{counted(round(model.n_leaves / n_trees), 'leaf', 'leaves')} a tree, depth up to {model.depth}"
    )


def splits(grown: "Grown", table: TrainingTable, node: int, every_cut: bool) -> list[str]:
    """The candidates at a node, and apart from them, to suit a terminal's width, their branches."""
    from fasttree._fitting.editing import split_table

    given = table.X, table.target.values, node, every_cut, table.weights
    rows = split_table(
        grown.plan.settings, grown.model, *given, declared_classes=grown.result.declared_classes
    )
    names = list(map(str, grown.model.schema.names))
    changed = [(name, new) for name, new in zip(names, shortened(names), strict=True) if name != new]

    def short(text: object) -> str:
        return reduce(lambda text, pair: text.replace(*pair), changed, str(text))

    scores = Table(
        _Candidate(
            f"{'*' if row.chosen else ' '} {short(row.test or row.feature)}",
            row.impurity,
            row.gain,
            row.split_info,
            row.gain_ratio,
            short(row.reason),
        )
        for row in rows
    )
    branches = Table(
        _Branches(short(row.feature), tuple(map(short, row.branches))) for row in rows if row.branches
    )
    return [
        f"Splits weighed at node {node} (* marks the best)\n{scores}",
        f"Each branch's weight and impurity\n{branches}" if branches else "",
    ]


def _values(reading: Reading, plural: str = "levels") -> str:
    known = reading.values.drop_nulls()
    if reading.kind == "category":
        levels = known.unique().sort()
        most = next(count for count in (4, 3, 2, 1) if count == 1 or len(listed(levels[:count])) <= 60)
        text = (
            f"{len(levels):,} {plural}: {listed(levels, most)}"
            if len(levels) > 1
            else f"only {listed(levels)}"
        )
    elif reading.kind == "date":
        text = " to ".join(known.sort()[[0, -1]].dt.to_string("%Y-%m-%d"))
    else:
        text = f"{format_number(known.min())} to {format_number(known.max())}"  # type: ignore[arg-type]
    return f"{text} ({reading.remark})" if reading.remark else text
