"""The fitted attributes by which a scikit-learn estimator describes its input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema
from .cuts import categorical_mask


def input_attributes(schema: Schema, classes: tuple[NDArray[Any], ...], n_outputs: int) -> dict[str, Any]:
    found: dict[str, Any] = {"n_features_in_": len(schema.columns), "n_outputs_": n_outputs}
    mask = categorical_mask(schema)
    found["is_categorical_"] = mask if mask.any() else None
    if schema.named and all(isinstance(name, str) for name in schema.names):
        found["feature_names_in_"] = np.array(schema.names, dtype=object)
    if len(classes) == 1:
        found.update(classes_=classes[0].copy(), n_classes_=len(classes[0]))
    elif classes:
        found.update(classes_=list(map(np.copy, classes)), n_classes_=np.array(list(map(len, classes))))
    return found
