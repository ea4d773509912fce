"""One tree's results as SQL expressions.

Each is a CASE that follows a whole row to its node. Where a missing value divides the row, the CASE gives
NULL, and a weighted sum that names each node once takes over.
"""

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

from .._model.model import Model
from .._model.splits import Splits
from .plain import sparse_node_values
from .sql_cases import case_of, fill, leaf_numbers
from .sql_choice import likeliest
from .sql_conditions import Predicates, Routes, routes
from .sql_dialects import Dialect


def tree_results(
    model: Model,
    tested: dict[int, Predicates],
    literals: list[str],
    proba: bool,
    leaf: bool,
    dialect: Dialect,
) -> list[str]:
    """The prediction, any probabilities, and any leaf. `literals` are the classes."""
    ways = [routes(split, tested) if split else None for split in Splits(model.nodes)]
    case = case_of(ways)
    leaves = [leaf_numbers(case)] if leaf else []
    if len(literals) == 1:
        return literals + [dialect.number(1.0)] * proba + leaves
    divides = model.nodes.divides_rows
    node_values = sparse_node_values(model)
    sums = _weighted_sums(ways, node_values, max(len(literals), 1), dialect) if divides else []

    def result(values: list[str], divided: str | None) -> str:
        whole = fill(case, lambda node: values[node] if node >= 0 else "NULL")
        return f"COALESCE({whole},\n  {divided})" if divided else whole

    def amount(position: int) -> str:
        values = [dialect.number(value.get(position, 0.0)) for value in node_values]
        return result(values, sums[position] if divides else None)

    if not literals:
        return [amount(0), *leaves]
    winners = [literals[winner] for winner in model.node_values.winner[:, 0].tolist()]
    prediction = result(winners, likeliest(sums, literals, dialect) if divides else None)
    return [prediction, *map(amount, range(len(literals) if proba else 0)), *leaves]


class Term(NamedTuple):
    """A part of a weighted sum."""

    nesting: int  # the entries that it puts on a parser's stack: one for "(", three for "a + ("
    node: int  # which orders terms of equal nesting
    text: Any  # a string, or a tuple of such texts, so that wrapping it copies nothing


def _weighted_sums(
    ways: list[Routes | None], node_values: list[dict[int, float]], width: int, dialect: Dialect
) -> list[str]:
    """For each class, the sum over all the nodes of reach * share."""
    for skipping in (True, False) if dialect.habits.nests_cases_freely else (False,):
        terms = _terms(ways, node_values, dialect, skipping)
        nesting = max(term.nesting for term in terms.values())
        if nesting <= dialect.habits.max_nesting:
            return [_flatten(terms[k].text) if k in terms else dialect.number(0.0) for k in range(width)]
    raise ValueError(
        f"This tree is too deep for {dialect.name}: the sum for a divided row nests {nesting} deep, and "
        f"the limit is {dialect.habits.max_nesting}. Prune the tree, or use to_python or to_onnx."
    )


def _terms(
    ways: list[Routes | None], node_values: list[dict[int, float]], dialect: Dialect, skipping: bool
) -> dict[int, Term]:
    """The root's term for each class. With `skipping`, which nests deeper, a row passes by side branches."""
    number = dialect.number
    below: dict[int, dict[int, Term]] = {}
    for node, way in reversed(list(enumerate(ways))):
        if way is None:
            continue
        whens: dict[int, list[str]] = defaultdict(list)  # for the rows that stop here, or at a leaf below
        blend: dict[int, float] = defaultdict(float)
        subtrees: dict[int, list[tuple[Term, str, float]]] = defaultdict(list)
        for child, takes, share in zip(way.children, way.takes, way.shares, strict=True):
            for k, term in below.pop(child, {}).items():
                subtrees[k].append((term, takes, share))
            for k, amount in node_values[child].items() if ways[child] is None else ():
                whens[k].append(f"WHEN {takes} THEN {number(amount)}")
                blend[k] += share * amount
        for k, amount in node_values[node].items() if way.stops else ():
            whens[k].append(f"WHEN {way.stops} THEN {number(amount)}")

        below[node] = {}
        for k in whens.keys() | subtrees.keys():
            terms = []
            if k in whens:
                divided = f"WHEN {way.divides} THEN {number(blend[k])} " if way.divides else ""
                terms.append(Term(0, node, f"CASE {divided}{' '.join(whens[k])} ELSE 0 END"))
            for rank, (term, takes, share) in enumerate(sorted(subtrees[k], reverse=True)):
                divided = f"WHEN {way.divides} THEN {number(share)} " if way.divides else ""
                text = ("(", term.text, f") * CASE {divided}WHEN {takes} THEN 1 ELSE 0 END")
                if skipping and rank:
                    enters = f"{way.divides} OR {takes}" if way.divides else takes
                    skipped = (f"CASE WHEN {enters} THEN ", text, " ELSE 0 END")
                    terms.append(Term(term.nesting + 6, term.node, skipped))
                else:
                    terms.append(Term(term.nesting + 1, term.node, text))
            below[node][k] = _add(terms)._replace(node=node)
    return below[0]


def _add(terms: list[Term]) -> Term:
    """Add terms in pairs, the least nested first, and the more nested of a pair on the left."""
    heapq.heapify(terms)
    while len(terms) > 1:
        right, left = heapq.heappop(terms), heapq.heappop(terms)
        text = (left.text, "\n    + (", right.text, ")")
        heapq.heappush(terms, Term(max(left.nesting, right.nesting + 3), left.node, text))
    return terms[0]


def _flatten(text: Any) -> str:
    pieces, waiting = [], [text]
    while waiting:
        piece = waiting.pop()
        if isinstance(piece, str):
            pieces.append(piece)
        else:
            waiting += reversed(piece)
    return "".join(pieces)
