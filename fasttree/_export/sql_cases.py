"""A CASE that follows a whole row down a tree.

Databases limit how deeply expressions nest, so it nests as little as it can. It is joined as text, since
sqlglot recurses on depth.
"""

from collections.abc import Callable, Sequence
from typing import Any

from .sql_conditions import Routes

MAX_CASE_NESTING = 8  # SQL Server allows 10, and counts the COALESCE around and the surrogates' CASE within


def fill(case: list[str | int], value_at: Callable[[int], str]) -> str:
    return "".join(piece if isinstance(piece, str) else value_at(piece) for piece in case)


def leaf_numbers(case: list[str | int]) -> str:
    """The CASE that gives what `apply` does."""
    return fill(case, lambda node: str(max(node, ~node)))


def case_of(ways: Sequence[Routes | None], indents: bool = True) -> list[str | int]:
    """The pieces of a CASE: text, the node where a row stops, or `~node` where it divides.

    A node's most nested child needs no CASE of its own: it goes on with its parent's. So a CASE nests only
    log2(leaves) deep, whatever the tree's depth; past `MAX_CASE_NESTING`, conditions are joined by AND.
    """
    nesting = [0] * len(ways)
    for node, way in reversed(list(enumerate(ways))):
        if way:
            *others, deepest = sorted(nesting[child] for child in way.children)
            nesting[node] = max(deepest, 1 + max(others, default=0))

    pieces: list[str | int] = []
    waiting: list[Any] = ["\n  END" if indents else " END", (0, (), 1), "CASE"] if ways[0] else [0]
    while waiting:
        piece = waiting.pop()
        if not isinstance(piece, tuple):
            pieces.append(piece)
            continue
        node, guards, level = piece  # what holds of every row that these WHENs are to catch
        way, line = ways[node], "\n" + "  " * (level + 1) if indents else " "

        def when(*conditions: str, line: str = line, guards: tuple[str, ...] = guards) -> str:
            return f"{line}WHEN {' AND '.join(guards + conditions)} THEN "

        if way is None:
            pieces += [when() if guards else f"{line}ELSE ", node]
            continue
        pieces += [when(way.divides), ~node] if way.divides else []
        pieces += [when(way.stops), node] if way.stops else []
        last = max(reversed(way.children), key=nesting.__getitem__)
        waiting.append((last, guards, level))
        for child, takes in reversed(list(zip(way.children, way.takes, strict=True))):
            if child == last:
                continue
            if 0 < nesting[child] <= MAX_CASE_NESTING - level:
                waiting += [f"{line}END", (child, (), level + 1), when(takes) + "CASE"]
            else:
                waiting.append((child, (*guards, takes), level))
    return pieces
