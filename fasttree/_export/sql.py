"""A tree or a forest as a SELECT, within the database's limits."""

import re
import warnings
from collections.abc import Sequence

from .._model.model import Model
from .plain import class_labels
from .sql_choice import MAX_COSTED_CLASSES
from .sql_conditions import ROW, Predicates
from .sql_dialects import Dialect
from .sql_forest import forest_results
from .sql_tree import tree_results
from .sql_walks import WALKS, has_plain_tests

MAX_WIDTH = 1600  # classes or trees that each need a column; PostgreSQL allows 1,664 in all
LARGE_TREE = 2000  # nodes. A larger tree is walked as a forest is, where the database can do that.
MARIADB_PACKET = 16 * 2**20  # bytes, by default
# What SQL Server may count: a text, a quoted name, a number, the table's alias, or a collation's name.
_NAME_OR_CONSTANT = re.compile(rf"'(?:[^']|'')*'|\[(?:[^]]|]])*]|\b\d[\d.]*(?:e[-+]?\d+)?|\b{ROW}\.|COLLATE")


def to_sql(
    model: Model, table: str | Sequence[str], dialect_name: str, proba: bool, leaf: bool = False
) -> str:
    dialect, labels = Dialect(dialect_name), class_labels(model)
    if proba and not labels:
        raise ValueError(f"A regression {model.noun} has no probabilities. Leave proba out.")
    leaves = [f"leaf_{tree}" for tree in range(len(model.trees))] if model.is_forest else ["leaf"]
    names = ["prediction", *(f"probability_{label}" for label in labels if proba), *(leaves if leaf else [])]
    dialect.check_distinct([*map(str, model.schema.names), *names])
    _check_width(len(labels) if proba or model.is_forest or model.nodes.divides_rows else 0, "classes")
    _check_width(len(leaves) if leaf else 0, "trees")
    _check_result_width(model, len(names), dialect)

    tested = {j: Predicates(model.schema.columns[j], dialect) for j in model.tested}
    source, own_columns = _source(table, list(tested.values()), dialect), f"{ROW}.*"
    literals = list(map(dialect.literal, labels))
    if model.is_forest or _is_better_walked(model, dialect):
        results, totals = forest_results(model, tested, literals, proba, leaf, dialect, source)
        source, own_columns = totals.source, totals.own_columns
    else:
        results = tree_results(model, tested, literals, proba, leaf, dialect)
    columns = (f"{value} AS {dialect.identifier(name)}" for value, name in zip(results, names, strict=True))
    query = ",\n  ".join([f"SELECT\n  {own_columns}", *columns]) + f"\nFROM {source}"
    _check_size(model, query, results, dialect)
    return query


def _source(table: str | Sequence[str], tested: list[Predicates], dialect: Dialect) -> str:
    """The table's rows. Reading one raises an error if a value is not of the kind that the model expects."""
    name = ".".join(map(dialect.identifier, table.split(".") if isinstance(table, str) else table))
    checks = "".join(f"\n  {check}" for column in tested if (check := column.type_check()))
    if not checks:
        return f"{name} AS {ROW}"
    return f"(SELECT * FROM {name} AS {ROW} WHERE CASE{checks}\n  ELSE TRUE END) AS {ROW}"


def _is_better_walked(tree: Model, dialect: Dialect) -> bool:
    is_large = len(tree.nodes) > LARGE_TREE and tree.width <= MAX_COSTED_CLASSES
    return is_large and dialect.name in WALKS and has_plain_tests(tree)


def _check_width(count: int, things: str) -> None:
    if count > MAX_WIDTH:
        raise ValueError(
            f"This query needs a column for each of {count:,} {things}, and the limit is "
            f"{MAX_WIDTH:,}. Use to_python or to_onnx."
        )


def _check_result_width(model: Model, n_added: int, dialect: Dialect) -> None:
    """The table is taken to hold the columns of the fit or, if it could not, those that are tested."""
    if (limit := dialect.habits.max_columns) is None:
        return
    n_own = len(model.schema.columns) if len(model.schema.columns) < limit else len(model.tested)
    if n_own + n_added > limit:
        raise ValueError(
            f"This query would return the table's {n_own:,} columns and {n_added:,} more, and the limit in "
            f"{dialect.name} is {limit:,}. Leave out proba or leaf, or use to_python or to_onnx."
        )


def _check_size(model: Model, query: str, results: list[str], dialect: Dialect) -> None:
    habits = dialect.habits
    sizes = [(len(query), habits.max_characters, "characters")]
    if habits.max_terms:
        n_terms = max(len(_NAME_OR_CONSTANT.findall(result)) for result in results)
        sizes.append((n_terms, habits.max_terms, "names and constants in one expression"))
    for size, limit, things in sizes:
        if limit and size > limit:
            raise ValueError(
                f"This {model.noun}'s query has {size:,} {things}, and the limit in {dialect.name} is "
                f"{limit:,}. Make the {model.noun} smaller, or use to_python or to_onnx."
            )
    if dialect.name == "mysql" and (n_bytes := len(query.encode())) >= MARIADB_PACKET:
        warnings.warn(
            f"This query has {n_bytes:,} bytes. A server drops the connection past its max_allowed_packet, "
            f"which in MariaDB is {MARIADB_PACKET:,} by default. Raise that, or export a smaller model.",
            stacklevel=4,
        )
