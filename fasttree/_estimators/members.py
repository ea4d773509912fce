"""A forest's `estimators_`."""

from copy import copy
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from .._fitting.cart import CARTResult
from .._model.model import Model
from ..tree import Tree


class Members(list[Any]):
    """A list, as scikit-learn's is, which refuses changes that the forest would not follow."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "estimators_ cannot be changed, as the forest would not follow. "
            "Add trees with warm_start=True, or take a copy with list(model.estimators_)."
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def make_members(template: Any, forest: Model, seeds: list[int]) -> Members:
    """Each tree as a fitted copy of a CART estimator. As in scikit-learn, its classes are positions."""
    positions = tuple(np.arange(len(labels), dtype=np.float64) for labels in forest.classes)
    trees = [replace(tree, classes=positions) for tree in forest.members] if positions else forest.members
    first = copy(template)._keep(CARTResult(model=trees[0], ccp_alpha=float(template.ccp_alpha)))
    members = Members(copy(first) for _ in trees)
    for member, tree, seed in zip(members, trees, seeds, strict=True):
        member.tree_, member.random_state = Tree(tree), seed
    return members
