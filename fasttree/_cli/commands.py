"""The commands."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import click

from fasttree._cli import options
from fasttree._cli.progress import step
from fasttree._cli.settings import Conventions, Recipe, Roles
from fasttree._cli.streams import check_output, note, say, write

# Each kind of export, and the options that it takes.
_FORMATS = {
    "sql": ("proba", "leaf"),
    "python": (),
    "onnx": (),
    "svg": ("positive", "title"),
    "png": ("positive", "title"),
    "html": ("positive", "title"),
    "dot": (),
    "csv": ("positive",),
    "xlsx": ("positive",),
}


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="fasttree")
def fasttree() -> None:
    """Decision trees, from a spreadsheet and back.

    DATA is a CSV, TSV, Parquet, xlsx or ARFF file, compressed or not, or - for standard input.
    MODEL is a file saved by fit.

    \b
      fasttree fit penguins.csv --target species --out model.json
      fasttree predict model.json new.csv --out predictions.csv
    """


@fasttree.command()
@options.data_argument
@options.column_options
@options.out_option("Save the model here: as JSON, or smaller and faster as .npz.")
@options.tree_options
@options.positive_option
@options.reading_options
def fit(
    data: BinaryIO,
    out: Path | None,
    positive: str | None,
    roles: Roles,
    recipe: Recipe,
    conventions: Conventions,
) -> None:
    """Grow a tree or a forest, and print it with its score.

    The default is CART, pruned by cross-validation.
    """
    from fasttree._cli import growing, held_out, importances, meanings, policy, report, scores
    from fasttree.tree import face_of

    check_output(out, data)
    with step("Reading"):
        table = growing.read_table(data.read(), roles, recipe, conventions)
        plan, description = growing.plan(table, recipe), report.how_read(table, recipe, _name(data))
    label = policy.find_class(positive, policy.classes_of(table))
    say(*description)
    grown = growing.grow(plan, table)
    say(report.forest(grown) if grown.model.is_forest else report.tree(grown, label))
    measured = importances.out_of_bag(grown, table) if grown.model.is_forest else []
    model = replace(grown.model, reading=meanings.record(table, grown.model, measured))
    if out:
        with step("Saving"):
            face_of(model).save(out)
    if found := held_out.predict(grown, table, recipe):
        rows, predicted, scored_on = found
        weights = None if table.weights is None else table.weights[rows]
        scored = scores.Scored(model, table.target.values[rows], predicted, weights)
        say(*scored.describe(scored_on, label))
        say(scored.lift_by_tenths(label) if model.is_forest and label is not None else "")
    say(importances.describe(model))
    suffix = "npz" if model.is_forest else "json"
    note(f"Saved the model as {out}." if out else f"To save the model, pass --out model.{suffix}.")


@fasttree.command()
@options.model_argument
@options.data_argument
@options.out_option("A .csv, .tsv, .parquet or .xlsx file; by default, CSV on standard output.")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option("--rule", is_flag=True, help="Add each row's leaf, and the leaf's condition.")
@options.interval_option("Add the two ends of a range that holds this share of true values, such as 0.9.")
@options.reading_options
def predict(model: Path, data: BinaryIO, out: Path | None, conventions: Conventions, **added: Any) -> None:
    """Write a table's rows, each with its prediction."""
    from fasttree._cli import applying, writing

    check_output(out, model, data)
    suffix = out.suffix.lower() if out else ""
    if suffix not in writing.SUFFIXES:
        raise click.UsageError(f"predict cannot write {suffix}. End --out in .csv, .tsv, .parquet or .xlsx.")
    fitted = _load(model)
    applying.check_additions(fitted.model, **added)
    with step("Reading"):
        rows = applying.read_rows(fitted, data.read(), conventions)
    with step("Predicting"):
        predictions = applying.predict(rows, **added)
    predictions = writing.with_unused_names(predictions, rows.table.sheet)
    pieces = writing.with_predictions(rows.table.sheet, fitted.model.schema, predictions, suffix, bool(out))
    with step("Writing") if out else nullcontext():
        write(pieces, out)
    note(applying.summary(rows, _name(data)))


@fasttree.command()
@options.model_argument
@options.data_argument
@options.target_option
@options.weight_option
@options.cost_option
@options.positive_option
@options.interval_option("The share of true values that intervals should hold; 0.9 by default.")
@options.reading_options
def evaluate(
    model: Path,
    data: BinaryIO,
    cost: tuple[str, ...],
    positive: str | None,
    interval: float | None,
    conventions: Conventions,
    **columns: str | None,
) -> None:
    """Score a model on rows whose targets are known."""
    from fasttree._cli import applying, policy, report, scores

    fitted = _load(model)
    label, costs = _class_of(fitted, positive), policy.read_costs(cost, _labels(fitted))
    applying.check_additions(fitted.model, interval=interval)
    with step("Reading"):
        rows = applying.read_known_rows(fitted, data.read(), conventions, **columns)
    say(applying.summary(rows, _name(data)))
    with step("Scoring"):
        scored = scores.Scored(fitted.model, rows.y, scores.Predicted.by(rows.fitted, rows.X), rows.weights)
        paragraphs = scored.describe("on these rows", label, costs)
        if fitted.model.kept_targets is not None and (interval or len(fitted.model.kept_targets.margin)):
            share = interval or 0.9
            paragraphs.append(scored.coverage(share, rows.fitted.predict_interval(rows.X, share)))
        if fitted.model.classes and not fitted.model.is_forest:
            paragraphs.append(report.leaves(rows.fitted.model, rows.X, rows.y, rows.weights, label))
        elif label is not None:
            paragraphs.append(scored.lift_by_tenths(label))
    say(*paragraphs)


@fasttree.command()
@options.model_argument
@options.data_argument
@options.out_option("An .html file; by default, standard output.")
@options.target_option
@options.weight_option
@options.positive_option
@options.title_option
@options.reading_options
def explain(
    model: Path,
    data: BinaryIO,
    out: Path | None,
    positive: str | None,
    title: str | None,
    conventions: Conventions,
    **columns: str | None,
) -> None:
    """Write a page on what drives a model.

    It gives the score, each column's importance, and how the prediction depends on the leading ones.
    DATA should be rows that the model was not fitted on, with their targets.
    """
    from fasttree._cli import applying

    if out is None and sys.stdout.isatty():
        raise click.UsageError("Name a file for the page, as in --out page.html.")
    check_output(out, model, data)
    fitted = _load(model)
    label = _class_of(fitted, positive)
    with step("Reading"):
        rows = applying.read_known_rows(fitted, data.read(), conventions, **columns)
    note(applying.summary(rows, _name(data)))
    if rows.are_of_fit:  # the page may be passed on without the note
        title = f"{title or f'{fitted.model.noun.capitalize()} for {rows.target}'}, on the rows of its fit"
    with step("Explaining"):
        page = rows.fitted.to_html(rows.X, rows.y, rows.weights, positive=label, title=title)
    write([page.encode()], out)
    if out:
        note(f"Wrote {out}. Open it in a browser.")


@fasttree.command()
@options.model_argument
@click.option("--rules", is_flag=True, help="Print a rule for each leaf instead.")
@options.positive_option
def show(model: Path, rules: bool, positive: str | None) -> None:
    """Print a model's tree, or a forest's summary and importances."""
    from fasttree import Tree

    fitted = _load(model)
    if isinstance(fitted, Tree):
        from fasttree._explain.text import to_text

        label = _class_of(fitted, positive)
        say(str(fitted.rules(positive=label)) if rules else to_text(fitted.model, positive=label))
    elif rules or positive is not None:
        flag = "--rules" if rules else "--positive"
        raise click.UsageError(f"A forest has no one set of rules. Leave out {flag}, or fit a single tree.")
    else:
        from fasttree._cli import importances, report

        say(report.forest_summary(fitted.model), importances.describe(fitted.model))


@fasttree.command()
@options.model_argument
@click.option(
    "--to", type=click.Choice(list(_FORMATS), case_sensitive=False), help="By default, --out's kind."
)
@options.out_option("By default, standard output.")
@click.option("--table", metavar="NAME", default="data", show_default=True, help="The table that SQL reads.")
@click.option("--dialect", metavar="NAME", default="duckdb", show_default=True, help="Or sqlite, postgres...")
@click.option("--proba", is_flag=True, help="Add each class's probability to SQL.")
@click.option("--leaf", is_flag=True, help="Add each row's leaf to SQL.")
@options.positive_option
@options.title_option
def export(model: Path, to: str | None, out: Path | None, table: str, dialect: str, **given: Any) -> None:
    """Write a model as code, as a picture, or as a table of rules (csv, xlsx)."""
    from fasttree import Tree

    suffix = out.suffix.lower()[1:] if out else None
    to = to or next((name for name in _FORMATS if suffix == {"python": "py"}.get(name, name)), None)
    if to is None:
        raise click.UsageError(f"Say what to write, with --to {'|'.join(_FORMATS)}.")
    given = {name: value for name, value in given.items() if value not in (None, False)}
    for name in set(given).difference(_FORMATS[to]):
        kinds = "|".join(kind for kind, taken in _FORMATS.items() if name in taken)
        raise click.UsageError(f"--{name} applies only to --to {kinds}.")
    if to in ("onnx", "png", "xlsx") and out is None and sys.stdout.isatty():
        raise click.UsageError(f"{to.upper()} is binary, so name a file for it with --out.")
    check_output(out, model)
    tree = _load(model)
    if not isinstance(tree, Tree) and to not in ("sql", "python", "onnx"):
        raise click.UsageError(
            "A forest cannot be drawn or listed. Export it with --to sql, python or onnx, or run explain."
        )
    if "positive" in given:
        given["positive"] = _class_of(tree, given["positive"])
    if isinstance(tree, Tree) and to in ("csv", "xlsx"):
        from fasttree._cli.writing import of_rules

        return write(of_rules(tree.rules(**given), to, is_file=out is not None), out)
    with step("Exporting"):
        made: Any = (
            tree.to_sql(table, dialect, **given) if to == "sql" else getattr(tree, f"to_{to}")(**given)
        )
    if to == "onnx":
        made = made.SerializeToString()
    write([made.rstrip("\n").encode(), b"\n"] if isinstance(made, str) else [made], out)


@fasttree.command()
@options.data_argument
@options.column_options
@click.option("--node", metavar="N", type=click.IntRange(0), default=0, help="By default 0, the root.")
@click.option("--every-cut", is_flag=True, help="List every cut and level, not just each column's best.")
@options.tree_options
@options.reading_options
def splits(
    data: BinaryIO, node: int, every_cut: bool, roles: Roles, recipe: Recipe, conventions: Conventions
) -> None:
    """Show the splits weighed at a node, and why one won.

    The tree is the one that fit grows with the same options.
    """
    from fasttree._cli import growing, report

    if recipe.algorithm in ("forest", "optimal"):
        raise click.UsageError(
            "splits shows one tree's search, node by node. Pass --algorithm cart, c45 or id3."
        )
    with step("Reading"):
        table = growing.read_table(data.read(), roles, recipe, conventions)
    grown = growing.grow(growing.plan(table, recipe), table)
    say(report.left_out(table), *report.splits(grown, table, node, every_cut))


def _load(path: Path) -> Any:
    from fasttree import load

    with step("Loading"):
        return load(path)


def _name(data: BinaryIO) -> str:
    return "standard input" if data.name == "<stdin>" else click.format_filename(data.name)


def _class_of(fitted: Any, text: str | None) -> Any:
    if text is None:
        return None
    from fasttree._cli.policy import find_class

    return find_class(text, _labels(fitted))


def _labels(fitted: Any) -> list[Any]:
    return [label for labels in fitted.model.classes for label in labels.tolist()]
