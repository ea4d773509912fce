"""A forest's results as SQL: the mean over its trees, by the way that suits the database.

DuckDB and PostgreSQL walk arrays of nodes (`sql_walks.py`). The others add up a CASE for each tree. Where
they can join a row to values worked out from it, they read each column, and take each sum, only once.

A sum has CASEs of its own for each class. With over two classes, SQLite and MySQL instead take one CASE a
tree, which lists its leaf's votes as text, and add those up as the rows of a JSON array.
"""

from collections.abc import Sequence

import numpy as np

from .._model.model import Model
from .._model.splits import Splits
from .plain import sparse_node_values, sum_scale
from .sql_cases import case_of, fill, leaf_numbers
from .sql_choice import choose, choose_of_two
from .sql_conditions import Encoded, Predicates, Routes, routes
from .sql_dialects import Dialect, in_groups
from .sql_walks import WALKS, Totals, has_plain_tests

MAX_CASE_NODES = 1_000_000
MAX_WALKED_NODES = 20_000_000
ENCODED, SUMMED = "v", "fasttree_sums"  # the aliases of a row's values, and of its results
VOTE = "votes.value"


def forest_results(
    model: Model,
    tested: dict[int, Predicates],
    literals: list[str],
    proba: bool,
    leaf: bool,
    dialect: Dialect,
    source: str,
) -> tuple[list[str], Totals]:
    """The prediction, any probabilities and any leaves; and the totals that they refer to."""
    walk = WALKS.get(dialect.name) if has_plain_tests(model) else None
    limit = MAX_WALKED_NODES if walk else MAX_CASE_NODES
    if (n_nodes := sum(map(len, model.trees))) > limit:
        raise ValueError(
            f"This {model.noun} has {n_nodes:,} nodes, and the limit for one {dialect.name} query is "
            f"{limit:,}. Grow fewer or smaller trees, or use to_python or to_onnx."
        )
    # Two probabilities add up to 1, so only the rarer class's is summed.
    rarer = int(model.members[0].node_values.dense(np.zeros(1, np.intp)).argmin())
    summed = [rarer] if len(literals) == 2 and model.is_forest else list(range(model.width))
    totals = (walk or _add_cases)(model, tested, summed, leaf, dialect, source)

    means = [f"{total} / {dialect.number(len(model.trees) * sum_scale(model))}" for total in totals.sums]
    if len(literals) < 2:
        prediction = (literals or means)[0]
    elif len(summed) == 1:
        prediction = choose_of_two(means[0], rarer, model.costs, literals, dialect)
        means.insert(1 - rarer, f"1 - {means[0]}")
    else:
        prediction = choose(means, model.costs, literals, dialect)
    return [prediction, *(means if proba else []), *totals.leaves], totals


def _add_cases(
    model: Model, tested: dict[int, Predicates], summed: list[int], leaf: bool, dialect: Dialect, source: str
) -> Totals:
    habits = dialect.habits
    is_staged = bool((habits.lateral or dialect.name == "sqlite") and tested and has_plain_tests(model))
    casts_votes = is_staged and len(summed) > 1 and dialect.name in ("sqlite", "mysql")
    encodings = []
    if is_staged:
        encodings = [own.encoded(model.listed_levels.get(j, [])) for j, own in tested.items()]
        tested = {
            j: Encoded(own.column, dialect, f"{ENCODED}.v{at}") for at, (j, own) in enumerate(tested.items())
        }
    terms: dict[int, list[str]] = {k: [] for k in summed}
    votes, leaves, scale = [], [], sum_scale(model)
    for tree in model.members:
        ways = [routes(split, tested) if split else None for split in Splits(tree.nodes)]
        if casts_votes:
            votes.append(_votes(tree, ways))
        else:
            for k, case in _class_cases(tree, ways, summed, scale, dialect).items():
                terms[k].append(case)
        if leaf:
            leaves.append(leaf_numbers(case_of(ways, indents=False)))
    if casts_votes:
        sums = [
            f"SUM(CASE WHEN {VOTE} BETWEEN {2 * k} AND {2 * k + 1} THEN {VOTE} - {2 * k} ELSE 0 END)"
            for k in summed
        ]
    else:
        sums = [in_groups(some or [dialect.number(0.0)], "\n    + ", "({})") for some in terms.values()]

    if not is_staged:
        return Totals(source, sums, leaves)
    join = _join_in_sqlite if dialect.name == "sqlite" else _join_laterally
    return join(source, encodings, votes, sums, leaves, dialect)


def _votes(tree: Model, ways: Sequence[Routes | None]) -> str:
    """One CASE for all the classes. It lists a vote for each class k in the leaf: 2k, plus k's share."""
    node_values = sparse_node_values(tree)

    def listed(node: int) -> str:
        votes = (repr(2 * k + share).removesuffix(".0") for k, share in node_values[node].items())
        return f"'{','.join(votes)}'"

    return fill(case_of(ways, indents=False), listed)


def _class_cases(
    tree: Model, ways: Sequence[Routes | None], summed: list[int], scale: float, dialect: Dialect
) -> dict[int, str]:
    """A CASE for the share of each of these classes that the tree has. A branch without it needs no tests."""
    node_values = sparse_node_values(tree)
    held = [set() if way else set(value) for way, value in zip(ways, node_values, strict=True)]
    for node, parent in reversed(list(enumerate(tree.nodes.parent.tolist()))[1:]):
        held[parent] |= held[node]

    def case(k: int) -> str:
        pieces = case_of([way if k in below else None for way, below in zip(ways, held, strict=True)], False)
        return fill(
            pieces, lambda node: dialect.number(scale * node_values[node].get(k, 0) * (k in held[node]))
        )

    return {k: case(k) for k in summed if k in held[0]}


def _join_laterally(
    source: str, encodings: list[str], votes: list[str], sums: list[str], leaves: list[str], dialect: Dialect
) -> Totals:
    summing = _count_in_mysql(votes, sums, dialect) if votes else dialect.lateral(SUMMED, sums)
    joined = ",\n".join([source, dialect.lateral(ENCODED, encodings), summing])
    return Totals(joined, [f"{SUMMED}.v{at}" for at in range(len(sums))], leaves)


def _count_in_mysql(votes: list[str], sums: list[str], dialect: Dialect) -> str:
    """MariaDB has no LATERAL, and MySQL's JSON_TABLE no subquery, so each reads a comment of its own."""
    listed = "CONCAT('[', CONCAT_WS(',', {}), ']')".format(",\n    ".join(votes))
    ballot = f"JSON_TABLE(JSON_ARRAY({listed}), '$' COLUMNS (votes LONGTEXT PATH '$[0]')) AS fasttree_ballot"
    rows = "JSON_TABLE(fasttree_ballot.votes, '$[*]' COLUMNS (value DOUBLE PATH '$')) AS votes"
    fields = ", ".join(f"{total} AS v{at}" for at, total in enumerate(sums))
    in_mariadb = dialect.lateral(SUMMED, sums, f"(SELECT JSON_ARRAY({', '.join(sums)}) FROM {rows})")
    return f"{ballot},\n/*!80014 LATERAL (SELECT {fields} FROM {rows}) AS {SUMMED} */\n/*M! {in_mariadb} */"


def _join_in_sqlite(
    source: str, encodings: list[str], votes: list[str], sums: list[str], leaves: list[str], dialect: Dialect
) -> Totals:
    """SQLite has no lateral join but to a table function, so a row's results pass through a JSON array."""

    def listed(texts: list[str]) -> str:
        return in_groups(texts, "\n  || ',' || ", "({})")

    fields = ",\n    ".join(f"{value} AS v{at}" for at, value in enumerate(encodings))
    tables = f"(SELECT {fields}) AS {ENCODED}"
    if votes:
        tables += f",\n  JSON_EACH('[' || {listed(votes)} || ']') AS votes"
    results = listed([f"QUOTE({value})" for value in sums + leaves])
    join = f"JSON_EACH((SELECT '[[' || {results} || ']]'\n  FROM {tables})) AS {SUMMED}"
    named = [f"JSON_EXTRACT({SUMMED}.value, '$[{at}]')" for at in range(len(sums) + len(leaves))]
    return Totals(f"{source},\n{join}", named[: len(sums)], named[len(sums) :])
