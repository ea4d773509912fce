"""Exact decision trees: ID3, C4.5, CART and optimal trees, and forests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import criteria
    from .c45 import C45Classifier
    from .cart import CARTClassifier, CARTRegressor
    from .forests import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from .id3 import ID3Classifier, ID3Regressor
    from .optimal import OptimalTreeClassifier, OptimalTreeRegressor
    from .tree import Forest, Tree, load

# Each name is imported on first use, so that loading a tree and predicting never wait for scikit-learn.
_HOMES = {
    "C45Classifier": ".c45",
    "CARTClassifier": ".cart",
    "CARTRegressor": ".cart",
    "ExtraTreesClassifier": ".forests",
    "ExtraTreesRegressor": ".forests",
    "Forest": ".tree",
    "ID3Classifier": ".id3",
    "ID3Regressor": ".id3",
    "OptimalTreeClassifier": ".optimal",
    "OptimalTreeRegressor": ".optimal",
    "RandomForestClassifier": ".forests",
    "RandomForestRegressor": ".forests",
    "Tree": ".tree",
    "load": ".tree",
}

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "Forest",
    "ID3Classifier",
    "ID3Regressor",
    "OptimalTreeClassifier",
    "OptimalTreeRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Tree",
    "criteria",
    "load",
]


def __getattr__(name: str) -> Any:
    if name == "criteria":
        return import_module(".criteria", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(_HOMES[name], __name__), name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
