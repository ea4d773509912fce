"""Trees as arrays in the query, and a loop that takes each row down them.

DuckDB takes minutes to plan a forest's CASEs, and PostgreSQL's compiler (JIT) longer still. Arrays are only
constants, so the query has the same few operations whatever the size of the forest.

Every step is a comparison. A row is an array with two entries for each tested column: where the value is
missing, the first is lower than any threshold, and the second higher. A category's value is the position
of its level in a list, and a test of levels is a binary search for it. Arrays count from 1, as SQL's do.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._model.model import Model
from .._model.nodes import Nodes, Shape
from .plain import sparse_node_values, sum_scale
from .sql_conditions import ROW, Predicates
from .sql_dialects import Dialect

MAX_AMOUNTS = 50_000_000  # classes times kinds of leaf


class Totals(NamedTuple):
    """A FROM clause, and what it offers for each row."""

    source: str
    sums: list[str]  # over the trees, of a class's share or of the value
    leaves: list[str]  # the row's node in each tree, if asked for
    own_columns: str = f"{ROW}.*"


def has_plain_tests(model: Model) -> bool:
    """Whether every node has one two-way test, and sends a row wholly one way."""
    return all(
        len(nodes.column) == np.count_nonzero(~nodes.is_leaf)
        and not (nodes.divides_rows or (nodes.shape == Shape.MULTIWAY).any())
        for nodes in model.trees
    )


class Steps:
    """The arrays. A place is a step's number, or minus the number of an outcome, where a walk ends."""

    def __init__(self, model: Model, tested: dict[int, Predicates], summed: list[int], leaf: bool) -> None:
        self.roots: list[int] = []
        self.slots: list[int] = []  # the entry of the row that each step reads
        self.thresholds: list[float] = []
        self.onward: list[int] = []  # two places a step: for a value up to the threshold, and for one above
        self.depth = 0  # the most steps in a walk
        self._first_slot = {j: 2 * at + 1 for at, j in enumerate(tested)}
        self._spans = {j: own.spans(model.listed_levels[j]) for j, own in tested.items() if own.column.levels}
        self._outcomes: dict[tuple[int, tuple[tuple[int, float], ...]], int] = {}  # by node, and its values
        for tree in model.members:
            self._add_tree(tree, leaf)

        if (size := len(summed) * len(self._outcomes)) > MAX_AMOUNTS:
            raise ValueError(
                f"This {model.noun} needs {size:,} probabilities in its query, and the limit is "
                f"{MAX_AMOUNTS:,}. Grow fewer or smaller trees, or use to_python or to_onnx."
            )
        scale, values = sum_scale(model), [dict(held) for _, held in self._outcomes]
        self.amounts = [[scale * held.get(k, 0) for held in values] for k in summed]  # by class and outcome
        self.node_numbers = [node for node, _ in self._outcomes]

    def _add_tree(self, tree: Model, leaf: bool) -> None:
        """Add the nodes from the last to the first, so that each finds its children's places."""
        nodes, values, outcomes = tree.nodes, sparse_node_values(tree), self._outcomes
        test_of, missing_branch = nodes.test_start.tolist(), nodes.missing_branch.tolist()
        columns, thresholds, children = nodes.column.tolist(), nodes.threshold.tolist(), nodes.child.tolist()
        place, height = [0] * len(nodes), [0] * len(nodes)
        for node in reversed(range(len(nodes))):
            test = test_of[node]
            if test == test_of[node + 1]:
                outcome = node if leaf else 0, tuple(values[node].items())
                place[node] = -outcomes.setdefault(outcome, len(outcomes) + 1)
                continue
            first, second = children[2 * test : 2 * test + 2]
            slot, branch = self._first_slot[columns[test]], missing_branch[node]
            if columns[test] in self._spans:
                usual, other = (place[second], place[first]) if branch else (place[first], place[second])
                place[node], n_steps = self._add_subset(
                    slot, self._borders(nodes, test, branch), usual, other
                )
            else:
                place[node], n_steps = (
                    self._add(slot + branch, thresholds[test], place[first], place[second]),
                    1,
                )
            height[node] = n_steps + max(height[first], height[second])
        self.roots.append(place[0])
        self.depth = max(self.depth, height[0])

    def _add(self, slot: int, threshold: float, up_to: int, above: int) -> int:
        self.slots.append(slot)
        self.thresholds.append(threshold)
        self.onward += up_to, above
        return len(self.slots)

    def _borders(self, nodes: Nodes, test: int, missing_branch: int) -> list[int]:
        """The positions after which the branch changes. Before the first, it is that of missing values."""
        listed = slice(nodes.level_start.item(test), nodes.level_start.item(test + 1))
        spans = self._spans[nodes.column.item(test)]
        borders: list[int] = []
        for code in nodes.level_code[listed][nodes.level_branch[listed] != missing_branch].tolist():
            before, last = spans[code]
            if borders and borders[-1] == before:
                borders[-1] = last
            else:
                borders += before, last
        # No level lies past the last. But where the first border goes instead, missing values need this one.
        is_spare = borders and borders[0] > 0 and borders[-1] == next(reversed(spans.values()))[1]
        return borders[:-1] if is_spare else borders

    def _add_subset(self, slot: int, borders: list[int], usual: int, other: int) -> tuple[int, int]:
        """Add a search among the borders. Return its place, and the most steps that it takes."""
        # No level lies before the first, so a border there goes, if missing values count as high instead.
        first = int(borders[:1] == [0])

        def search(low: int, high: int) -> int:
            if low == high:
                return other if low % 2 else usual
            middle = (low + high) // 2
            return self._add(slot + first, borders[middle], search(low, middle), search(middle + 1, high))

        return search(first, len(borders)), (len(borders) - first).bit_length()


def _listed(numbers: Iterable[float]) -> str:
    return f"{','.join(map(repr, numbers))},".replace(".0,", ",")[:-1]


def _row(model: Model, tested: dict[int, Predicates], dialect: Dialect, position: str, nan: str) -> str:
    """The entries of a row's array. `position` finds a value among levels. NaN is above all numbers."""
    entries: list[str] = []
    for j, own in tested.items():
        value = own.value
        if own.column.levels:
            value = position.format(levels=", ".join(own.spelled(model.listed_levels[j])), x=value)
        entries += (f"COALESCE({value}, {missing})" for missing in (dialect.number(-np.inf), nan))
    return ",\n    ".join(entries or [nan])


def _in_duckdb(
    model: Model, tested: dict[int, Predicates], summed: list[int], leaf: bool, dialect: Dialect, source: str
) -> Totals:
    """Lists are columns of a subquery, since a lambda would rebuild a constant on every call."""
    steps = Steps(model, tested, summed, leaf)
    lists: dict[str, tuple[Iterable[float], str]] = {
        "slots": (steps.slots, "INTEGER"),
        "thresholds": (steps.thresholds, "DOUBLE"),
        "onward": (steps.onward, "INTEGER"),
        **{f"amounts_{k}": (amounts, "DOUBLE") for k, amounts in enumerate(steps.amounts)},
        **({"nodes": (steps.node_numbers, "INTEGER")} if leaf else {}),
    }
    constants = "".join(
        f"  CAST('[{_listed(numbers)}]' AS {kind}[]) AS fasttree_{name},\n"
        for name, (numbers, kind) in lists.items()
    )
    row = _row(model, tested, dialect, "LIST_POSITION([{levels}], {x})", "CAST('NaN' AS DOUBLE)")
    walks = f"""(SELECT *, LIST_TRANSFORM([{_listed(steps.roots)}], lambda fasttree_root: -LIST_REDUCE(
  CAST(RANGE({steps.depth}) AS INTEGER[]),
  lambda fasttree_at, fasttree_turn: CASE WHEN fasttree_at < 0 THEN fasttree_at ELSE fasttree_onward[
    2 * fasttree_at
    - (fasttree_row[fasttree_slots[fasttree_at]] <= fasttree_thresholds[fasttree_at])::INTEGER
  ] END,
  fasttree_root)) AS fasttree_ends
FROM (SELECT *,
{constants}  [{row}] AS fasttree_row
FROM {source})) AS {ROW}"""
    helpers = ", ".join(f"fasttree_{name}" for name in [*lists, "row", "ends"])
    return Totals(
        walks,
        [f"LIST_SUM(LIST_SELECT(fasttree_amounts_{k}, fasttree_ends))" for k in range(len(summed))],
        [f"fasttree_nodes[fasttree_ends[{tree + 1}]]" for tree in range(len(model.trees) * leaf)],
        f"{ROW}.* EXCLUDE ({helpers})",
    )


def _in_postgres(
    model: Model, tested: dict[int, Predicates], summed: list[int], leaf: bool, dialect: Dialect, source: str
) -> Totals:
    """A recursive query for each row. OFFSET stops the row's array from being built anew at each step."""
    steps = Steps(model, tested, summed, leaf)

    def array(numbers: Iterable[float], kind: str = "INT") -> str:
        return f"('{{{_listed(numbers)}}}'::{kind}[])"

    totals = [
        f"SUM({array(amounts, 'FLOAT8')}[-place]) AS fasttree_{k}" for k, amounts in enumerate(steps.amounts)
    ]
    totals += [f"ARRAY_AGG({array(steps.node_numbers)}[-place] ORDER BY tree) AS fasttree_nodes"] * leaf
    selected = ",\n    ".join(totals)
    tree, numbered = (", tree", " WITH ORDINALITY") if leaf else ("", "")
    row = _row(model, tested, dialect, "ARRAY_POSITION(ARRAY[{levels}], {x})", "'NaN'::FLOAT8")
    walks = f"""{source},
LATERAL (SELECT ARRAY[{row}] AS fasttree_row OFFSET 0) AS fasttree_encoded,
LATERAL (WITH RECURSIVE walk (place{tree}) AS (
    SELECT * FROM UNNEST({array(steps.roots)}){numbered}
    UNION ALL
    SELECT {array(steps.onward)}[2 * place - (
      fasttree_row[{array(steps.slots)}[place]]
      <= {array(steps.thresholds, "FLOAT8")}[place]
    )::INT]{tree} FROM walk WHERE place > 0)
  SELECT {selected}
  FROM walk WHERE place < 0) AS fasttree_sums"""
    return Totals(
        walks,
        [f"fasttree_{k}" for k in range(len(summed))],
        [f"fasttree_nodes[{at + 1}]" for at in range(len(model.trees) * leaf)],
    )


WALKS = {"duckdb": _in_duckdb, "postgres": _in_postgres}
