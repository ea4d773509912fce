"""A walk down a tree that words each branch in the light of those above it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .._model.model import Model
from .._model.nodes import Shape
from .._model.splits import Condition, Levels, Split, Splits, Values
from .._words import percent
from .wording import column_name, cost_notes, in_order, trend_notes, values_text

ANY_OTHER_LEVEL = -1  # stands for a branch's number
_SECTION_DEPTH = 32
_SHORT_LIST = 4  # so few levels read better listed than as "not in"


@dataclass(slots=True)
class Branch:
    """One line of a tree: the way into a node, or the levels that stop at a multiway node."""

    node: int  # whose prediction a row gets if it ends here
    depth: int
    split: Split | None  # the node's own; None where rows end
    condition: Condition | None = None  # None at the root
    merged: Condition | None = None  # with every condition above on the same column
    possible: Condition | None = None  # `condition`, with any unlisted levels that surrogates may bring
    is_last: bool = True  # among the branches of its parent that the walk takes
    is_other: bool = False


class Outline:
    """A tree's branches, and the words for them."""

    def __init__(self, model: Model) -> None:
        self._nodes = nodes = model.nodes
        self.schema = model.schema
        self.with_unlisted_levels = model.with_unlisted_levels
        self.splits = Splits(nodes)
        self._inner = np.flatnonzero(~nodes.is_leaf)
        self._tested = nodes.column[nodes.test_start[self._inner]]
        # Only these columns speak of missing values at every branch. One closing note serves for the rest.
        # After an edit, they may take the lighter branch, of which that note would be false.
        is_told = nodes.saw_missing | (nodes.missing_branch == 1 - nodes.heavier_branch)
        self.columns_with_missing = set(np.unique(self._tested[is_told[self._inner]]).tolist())
        self._policy_notes = cost_notes(model) + trend_notes(model)

    def every_branch(self, split: Split, depth: int = 0) -> list[int]:
        branches = list(range(len(split.children)))
        levels = self.schema.columns[split.tests[0].column].levels
        if split.is_multiway and not (len(levels) == 2 and all(isinstance(level, bool) for level in levels)):
            branches.append(ANY_OTHER_LEVEL)
        return branches

    def walk(self, choose: Callable[[Split, int], list[int]] | None = None) -> Iterator[Branch]:
        """The root and then, in preorder, the branches that `choose(split, depth)` lists; by default, all."""
        choose = choose or self.every_branch
        merged: dict[int, Condition | None] = {}
        # A pair on the stack restores a column's condition, once the subtree that narrowed it is done.
        stack: list[Branch | tuple[int, Condition | None]] = [Branch(0, 0, self.splits[0])]
        while stack:
            branch = stack.pop()
            if isinstance(branch, tuple):
                merged[branch[0]] = branch[1]
                continue
            if branch.condition:
                column = branch.condition.column
                above = merged.get(column)
                branch.merged = merged[column] = above & branch.condition if above else branch.condition
                if branch.possible:
                    merged[column] = above & branch.possible if above else branch.possible
                stack.append((column, above))
            yield branch
            if branch.split:
                for place, number in enumerate(reversed(choose(branch.split, branch.depth))):
                    stack.append(self._branch(branch.split, number, branch.depth + 1, is_last=place == 0))

    def _branch(self, split: Split, number: int, depth: int, is_last: bool) -> Branch:
        if number == ANY_OTHER_LEVEL:
            return Branch(split.node, depth, None, split.any_other_level(), is_last=is_last, is_other=True)
        child = split.children[number]
        branch = Branch(child, depth, self.splits[child], split.condition(number), is_last=is_last)
        if len(split.tests) > 1 and not split.is_multiway:
            own = split.tests[0]
            if isinstance(rest := own.branches[1 - number], Levels):  # a test below may list a rare level
                branch.possible = Condition(own.column, Levels(rest.codes, negated=True), None)
        return branch

    def label(self, branch: Branch) -> str:
        """The test that a row meets to take the branch."""
        if branch.condition is None:
            return "all"
        if branch.is_other:
            return f"{column_name(self.schema, branch.condition.column)} = any other level"
        return values_text(self.schema, branch.condition.column, self.values(branch), self.missing(branch))

    def values(self, branch: Branch) -> Values:
        """The branch's known values, less the levels that the branches above have ruled out."""
        assert branch.condition and branch.merged
        return self.plainest(branch.condition, branch.merged.values)

    def plainest(self, condition: Condition, reachable: Values) -> Values:
        """Name the levels that pass, unless it is plainer to name those that fail."""
        values = condition.values
        if not (isinstance(values, Levels) and isinstance(reachable, Levels)):
            return values
        if condition.column in self.with_unlisted_levels and (reachable.negated or not values.negated):
            return values if values.negated else reachable  # a stored model could not name those
        n_levels = len(self.schema.columns[condition.column].levels)
        if self.schema.columns[condition.column].ordered and reachable.negated:
            reachable = Levels(frozenset(range(n_levels)) - reachable.codes)
        if not values.negated or self.schema.columns[condition.column].ordered:
            is_all = len(reachable.codes) == n_levels
            return Levels(frozenset(), negated=True) if is_all else self.in_order(condition.column, reachable)
        n_passing = n_levels - len(reachable.codes) if reachable.negated else len(reachable.codes)
        if n_passing > (1 if len(values.codes) == 1 else max(len(values.codes), _SHORT_LIST)):
            return values
        return Levels(frozenset(range(n_levels)) - reachable.codes) if reachable.negated else reachable

    def in_order(self, column: int, values: Values) -> Values:
        """The values as a range of levels, if they are one, and storage can have left none out of it."""
        return (
            values if column in self.with_unlisted_levels else in_order(self.schema.columns[column], values)
        )

    def test_text(self, column: int, values: Values) -> str:
        """One branch of a surrogate."""
        return values_text(self.schema, column, self.in_order(column, values))

    def missing(self, branch: Branch) -> str:
        """The words for the missing ones that take the branch, if any come this far and do."""
        assert branch.condition and branch.merged
        return "" if branch.merged.missing_share == 0 else self.missing_words(branch.condition)

    def missing_words(self, condition: Condition) -> str:
        share = condition.missing_share
        if share == 0 or condition.column not in self.columns_with_missing:
            return ""
        if share is None:
            return "missing, by surrogate"
        return "missing" if share == 1 else f"{percent(share)} of missing"

    def notes(self) -> list[str]:
        """Where the values go that no branch speaks of, and any costs and constraints."""
        nodes, notes = self._nodes, []
        if (nodes.shape == Shape.SUBSET).any():
            notes.append("A level that neither branch lists counts as missing.")
        if not self.columns_with_missing.issuperset(np.unique(self._tested).tolist()):
            if nodes.divides_rows:
                way = "divides its row among the branches, by their weight"
            elif len(nodes.column) > len(self._inner):
                way = "follows the surrogates, then the heavier branch"
            else:
                way = "takes the heavier branch"
            notes.append(f"{'Any other' if self.columns_with_missing else 'A'} missing value {way}.")
        return notes + self._policy_notes


def sections(branches: Iterable[Branch]) -> list[list[Branch]]:
    """Part a walk into sections of bounded depth, so that indentation cannot grow without end.

    A branch that `is_continued` ends a line of one section, and heads another.
    """
    found: list[list[Branch]] = [[]]
    by_depth = {0: found[0]}
    for branch in branches:
        by_depth[max(branch.depth - 1, 0) // _SECTION_DEPTH].append(branch)
        if is_continued(branch):
            found.append([branch])
            by_depth[branch.depth // _SECTION_DEPTH] = found[-1]
    return found


def is_continued(branch: Branch) -> bool:
    return branch.split is not None and branch.depth > 0 and branch.depth % _SECTION_DEPTH == 0


def surrogate_lines(outline: Outline, split: Split) -> list[str]:
    """Where a row goes that lacks the value which a split tests, a line for each stand-in."""
    if len(split.tests) == 1 or split.tests[0].column not in outline.columns_with_missing:
        return []
    ways = [
        ", ".join(
            f"{outline.test_text(test.column, values)} → [{child}]"
            for values, child in zip(test.branches, split.children, strict=True)
        )
        for test in split.tests[1:]
    ]
    ways.append(f"→ [{split.children[split.missing_branch or 0]}]")
    return [
        f"if {column_name(outline.schema, test.column)} is missing{' too' if place else ''}: {way}"
        for place, (test, way) in enumerate(zip(split.tests, ways, strict=True))
    ]
