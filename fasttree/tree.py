"""The fitted tree."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._data.schema import Schema
from ._engine.answers import Answers
from ._engine.nodes import Nodes


class Tree:
    """A fitted decision tree."""

    _store: Nodes
    _schema: Schema
    _classes: tuple[NDArray[Any], ...]
    _criterion: str

    def __init__(
        self, nodes: Nodes, schema: Schema, classes: tuple[NDArray[Any], ...], criterion: str
    ) -> None:
        vars(self).update(_store=nodes, _schema=schema, _classes=classes, _criterion=criterion)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Tree cannot be changed; prune() returns a new one.")

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return int(np.count_nonzero(self._store.is_leaf))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return int(self._store.depth.max())

    @property
    def feature_names(self) -> tuple[str | int, ...]:
        """The names of the input columns, in order."""
        return tuple(column.name for column in self._schema.columns)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._store, [len(labels) for labels in self._classes])
