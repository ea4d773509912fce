"""Growing the top of the tree one depth at a time, on the driver."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from distributed import Future

from .._model.nodes import Nodes, starts_of
from .cluster import Cluster, pack
from .kernels import ROWS, Floats, Kernels, SplitFinder
from .passes import ALL, FIRST_BIN, SQUARES, Finishing, Refinements, Sums, refine_bins, sum_nodes
from .search import Search, check_rows, first_bins
from .shards import Focus

REPLY_BYTES = 1 << 24  # about the most that a pass brings to the driver; more work takes more passes


@dataclass(eq=False)
class TopNode:
    """A node of the top of the tree, which the driver holds."""

    n_rows: int
    depth: int
    store: Nodes  # the node alone, if it has `children`; or else all of its subtree, or a placeholder
    children: list["TopNode"] = field(default_factory=list)


def assemble(root: TopNode) -> tuple[Nodes, dict[TopNode, int]]:
    """The whole tree, and each top node's number in it."""
    numbers: dict[TopNode, int] = {}
    parents, pending, n_nodes = [], [(root, -1)], 0
    while pending:
        node, parent = pending.pop()
        numbers[node] = n_nodes
        parents.append(np.where(node.store.parent < 0, parent, node.store.parent + n_nodes))
        pending += [(child, n_nodes) for child in reversed(node.children)]
        n_nodes += len(node.store)

    arrays: dict[str, Any] = {}
    for name in (entry.name for entry in fields(Nodes)):
        pieces = parents if name == "parent" else [getattr(node.store, name) for node in numbers]
        is_start = name.endswith("_start")
        arrays[name] = (
            starts_of(np.concatenate(list(map(np.diff, pieces)))) if is_start else np.concatenate(pieces)
        )
    return Nodes(**arrays), numbers


class Grower:
    def __init__(
        self, cluster: Cluster, kernels: Kernels, shards: list[Future], samples: list[Floats]
    ) -> None:
        self.cluster, self.kernels, self.shards = cluster, kernels, shards
        self.bins = first_bins(kernels.lowest_in_bins(samples), kernels.n_levels)
        self.placeholder = kernels.leaf()

    def grow(self, n_rows: int, row_bytes: int, progress: Callable[[float], object] | None) -> Nodes:
        self.root = self._new_node(n_rows, 0)
        waiting, max_depth = [self.root], self.kernels.policy.max_depth
        while True:
            budget_rows = self.cluster.budget() // row_bytes  # it falls if a smaller worker joins
            # Small nodes wait for the end, so that one shuffle serves them all.
            large = [node for node in waiting if node.n_rows > budget_rows or node.depth == max_depth]
            if not large:
                break
            depth = min(node.depth for node in large)
            shallowest = dict.fromkeys(node for node in large if node.depth == depth)
            with self.cluster.step(f"depth {depth}", len(shallowest)):
                self._split_depth(list(shallowest), is_last=depth == max_depth)
            waiting = [node for node in waiting if node not in shallowest]
            waiting += [child for node in shallowest for child in node.children]
            if progress:
                progress(self._estimate_progress(depth + 1, waiting, budget_rows))
        if waiting:
            with self.cluster.step("finishing", len(waiting)):
                self._finish(waiting, budget_rows)
        return self.kernels.units.true_nodes(assemble(self.root)[0])

    def _split_depth(self, nodes: list[TopNode], is_last: bool) -> None:
        node_bytes = 8 * self.kernels.width * (FIRST_BIN + (0 if is_last else len(self.bins)))
        for some in pack([node_bytes] * len(nodes), REPLY_BYTES):
            self._split(nodes[some], is_last)

    def _split(self, nodes: list[TopNode], is_last: bool) -> None:
        finders = {node: self.kernels.split_finder() for node in nodes}
        searches = self._start_searches(finders, is_last)
        while unsure := [node for node, search in searches.items() if search.n_open_rows]:
            unsure.sort(key=lambda node: searches[node].n_open_rows)
            self._refine(self._focus(unsure), [searches[node] for node in unsure])
        for node, finder in finders.items():
            node.store = finder.finish()
            if node in searches:
                node.children = [self._new_node(size, node.depth + 1) for size in searches[node].branch_rows]

    def _start_searches(self, finders: dict[TopNode, SplitFinder], is_last: bool) -> dict[TopNode, Search]:
        """Initialise the nodes, and start a search for each that may be split."""
        ask = partial(sum_nodes, self._focus(list(finders)), not is_last)
        sums = self.cluster.reduce(ask, Sums.merge, self.shards)
        check_rows(sums.stats[:, ALL, ROWS], [node.n_rows for node in finders])
        searches = {}
        for at, (node, finder) in enumerate(finders.items()):
            stats, centre, (lowest, highest) = sums.stats[at], sums.centres[at], sums.extremes[at]
            squares = stats[SQUARES].copy() if self.kernels.needs_squares else None
            if finder.initialise(stats[ALL].copy(), centre, lowest == highest, node.depth, squares):
                searches[node] = Search(
                    self.kernels, finder, centre, self.bins, stats[FIRST_BIN:], sums.is_mixed
                )
        return searches

    def _refine(self, focus: Focus, searches: list[Search]) -> None:
        """One pass for all the searches, which come in order of need: each leaves the rest what it can."""
        allowance, inquiries = REPLY_BYTES // (8 * (self.kernels.width + 2)), []
        for n_served, search in enumerate(searches):
            share = allowance // (len(searches) - n_served)
            inquiries.append(search.inquire(share))
            allowance -= min(share, search.n_open_rows)
        ask = partial(refine_bins, focus, inquiries)
        refinements = self.cluster.reduce(ask, Refinements.merge, self.shards)
        for search, refinement in zip(searches, refinements.of_nodes, strict=True):
            search.learn(refinement)

    def _finish(self, nodes: list[TopNode], budget_rows: int) -> None:
        sizes = [node.n_rows for node in nodes]
        groups = pack(sizes, min(budget_rows, sum(sizes) / self.cluster.count_threads()))
        finishing = Finishing(self._focus(nodes), groups)
        stores = self.cluster.shuffle(finishing.split, self.shards, len(groups), finishing.finish)
        for node, store in zip(nodes, chain.from_iterable(stores), strict=True):
            check_rows(store.rows[0], node.n_rows)
            node.store = store

    def _focus(self, nodes: list[TopNode]) -> Focus:
        tree, numbers = assemble(self.root)
        return Focus(self.kernels, tree, [numbers[node] for node in nodes])

    def _new_node(self, n_rows: int, depth: int) -> TopNode:
        return TopNode(n_rows, depth, replace(self.placeholder, rows=np.array([float(n_rows)])))

    def _estimate_progress(self, n_done: int, waiting: list[TopNode], budget_rows: int) -> float:
        """Each depth is taken to halve the largest node, and finishing to cost as much as two depths."""
        n_left = np.log2(max([1, *(node.n_rows / max(budget_rows, 1) for node in waiting)]))
        return n_done / (min(n_done + n_left, self.kernels.policy.max_depth or np.inf) + 2)
