"""The options that several commands share. Each group reaches its command as one object."""

import codecs
import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from fasttree._cli.reading.header import name_key
from fasttree._cli.settings import Conventions, Recipe, Roles

Command = Callable[..., None]

data_argument = click.argument("data", type=click.File("rb"))
model_argument = click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
weight_option = click.option("--weight", metavar="COL", help="The column of each row's weight.")
cost_option = click.option(
    "--cost",
    metavar="ACTUAL:PREDICTED=N",
    multiple=True,
    help="An error's cost; any other costs 1. Repeatable.",
)
positive_option = click.option("--positive", metavar="CLASS", help="Show this class's rate and lift.")


target_option = click.option(
    "--target", "-t", metavar="COL", help="The true values; by default, the model's own target."
)
title_option = click.option("--title", metavar="TEXT", help="The heading of a picture or a page.")


def interval_option(help: str) -> Callable[[Command], Command]:
    share = click.FloatRange(0, 1, min_open=True, max_open=True)
    return click.option("--interval", metavar="SHARE", type=share, help=help)


def out_option(help: str) -> Callable[[Command], Command]:
    """`--out FILE`, where `-` means standard output."""
    path = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
    return click.option(
        "--out", "-o", type=path, help=help, callback=lambda _, __, out: None if out == Path("-") else out
    )


def _group(name: str, kind: type, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Add `options` to a command, which gets their values as the dataclass `kind`, under `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> None:
            group = kind(
                **{field.name: values.pop(field.name) for field in fields(kind) if field.name in values}
            )
            command(**values, **{name: group})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _repeated(flag: str, metavar: str, help: str, kind: Any = str) -> Callable[[Command], Command]:
    return click.option(flag, metavar=metavar, type=kind, multiple=True, help=f"{help} Repeatable.")


def _count(flag: str, help: str, least: int = 1) -> Callable[[Command], Command]:
    return click.option(flag, metavar="N", type=click.IntRange(least), help=help)


def _choice(flag: str, choices: str, help: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(flag, type=click.Choice(choices.split(), case_sensitive=False), help=help, **more)


def _known_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not known. Try cp1252, utf-16 or gb18030.") from None
    return codecs.lookup(name).name


column_options = _group(
    "roles",
    Roles,
    click.option("--target", "-t", metavar="COL", required=True, help="The column to predict."),
    _choice("--task", "classification regression", "By default, whichever suits the target."),
    _repeated("--ignore", "COL", "Leave a column out."),
    _repeated("--only", "COL", "Predict from these columns alone."),
    weight_option,
    click.option("--group", metavar="COL", help="Hold out together the rows that share a value here."),
    _repeated("--categorical", "COL", "Read a column as categories."),
    _repeated("--numeric", "COL", "Read a column as numbers."),
    _repeated("--keep", "COL", "Keep a column that looks like an identifier."),
)

tree_options = _group(
    "recipe",
    Recipe,
    _choice("--algorithm", "cart c45 id3 forest optimal", "By default, cart.", default="cart"),
    _count("--trees", "The number of trees; 100 by default (forest)."),
    click.option("--no-tune", is_flag=True, help="Grow full trees, with the usual draw of columns (forest)."),
    click.option("--intervals", is_flag=True, help="Keep the targets, for predict --interval (forest)."),
    click.option(
        "--time-limit",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        help="How long to search; 60 by default (optimal).",
    ),
    click.option("--criterion", metavar="NAME", help="Such as gini, entropy or absolute_error."),
    _count("--max-depth", "The most tests on a path; 3 by default for optimal."),
    _count("--max-leaves", "The most leaves (cart, forest, optimal).", least=2),
    _count("--min-leaf", "The fewest rows in a leaf (all but id3)."),
    click.option("--no-prune", is_flag=True, help="Keep the whole tree."),
    click.option(
        "--cv-se",
        metavar="X",
        type=click.FloatRange(0),
        help="Prune to within X standard errors of the best; 1 by default (cart).",
    ),
    click.option("--textbook", is_flag=True, help="C4.5 as textbooks give it (c45)."),
    click.option("--balanced", is_flag=True, help="Weigh the classes equally."),
    cost_option,
    click.option(
        "--first-split",
        metavar="COL[=VALUE]",
        help="Test this column first: at its best split, a threshold, or levels A,B.",
    ),
    click.option(
        "--categorical-split",
        "level_search",
        type=click.Choice(["auto", "subset", "one_vs_rest"], case_sensitive=False),
        help="subset is the plain search, even of many levels (cart, forest).",
    ),
    _count("--folds", "Folds of cross-validation; 10 by default, or 5 (forest, optimal).", least=2),
    _count("--seed", "Deals the rows into folds, or seeds a forest.", least=0),
    _count("--jobs", "Threads to grow on; all cores by default."),
)

reading_options = _group(
    "conventions",
    Conventions,
    click.option(
        "--encoding",
        metavar="NAME",
        default="utf-8",
        callback=_known_encoding,
        help="If not UTF-8: cp1252, utf-16, gb18030...",
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet of an xlsx file."),
    click.option("--header/--no-header", default=None, help="With no header, the columns are 1, 2..."),
    _choice(
        "--decimal",
        "point comma",
        "The decimal mark.",
        callback=lambda _, __, name: {"point": ".", "comma": ","}.get(name),
    ),
    _choice("--dates", "dmy mdy ymd", "The order of day, month and year."),
    _repeated("--past", "COL", "Its years of two digits are never in the future.", name_key),
    _repeated("--future", "COL", "Its years of two digits run up to 2068.", name_key),
    _choice("--case", "merge keep", "For levels that differ only in case."),
    _repeated("--gap", "TEXT", "Another spelling of a missing value."),
    _repeated("--not-gap", "TEXT", "A value, such as NA, that is not missing."),
    _repeated("--coerce", "COL", "Its cells that are not numbers, or dates, are missing.", name_key),
    _repeated("--unit", "TEXT", "A unit to drop from numbers."),
    _choice("--totals", "skip keep", "For all the rows that look like totals."),
    _repeated("--skip-row", "N", "Leave out a row of the file.", int),
    _repeated("--keep-row", "N", "Keep a row that looks like a total or a note.", int),
)
