"""Opening the estimator pickles of earlier releases."""

import sys
from types import ModuleType
from typing import Any

from .._bagging.bags import Bags


class _Gone:
    """Stands for a private class of release 0.1.0, and keeps what was pickled of the object."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


# A pickle names the estimator's class first, so these are in place before it asks for them.
for _name, _classes in {
    "fasttree._engine.problem": ["Policy"],
    "fasttree._pruning.cross_validation": ["OutOfFold", "PruningStep", "PruningSteps"],
}.items():
    sys.modules[_name] = ModuleType(_name)
    vars(sys.modules[_name]).update(dict.fromkeys(_classes, _Gone))


def migrate_tree(state: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A pickled estimator's attributes, as they are kept today."""
    if "costs" in defaults:
        state = {"costs": defaults["costs"]} | state
    if "_fitted_policy" not in state:
        return state
    state = dict(state, _fitted_parameters={})
    state["_declared_classes"] = state.pop("_fitted_policy").state["declared_classes"]
    state.pop("_out_of_fold", None)
    if state.get("_pruning_steps") is not None:
        state["_pruning_steps"] = state["_pruning_steps"].state["columns"]
    return state


def migrate_forest(state: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Release 0.2.0 pickled the rows' weights, and knew a table by its targets alone, which is too little."""
    state = {name: defaults[name] for name in ("costs", "keep_targets") if name in defaults} | state
    if "_seeds" in state:  # an earlier form, with one sampling for all the trees
        seeds, n_rows, drawing = map(state.pop, ("_seeds", "_n_rows", "_bootstrap"))
        how = {name: drawing and getattr(drawing, name) for name in ("n_draws", "weights")}
        state["_batches"] = [{"seeds": seeds, "table": n_rows and (n_rows,), **how}]
    if "_batches" in state:
        state["_bags"] = [
            Bags(
                seeds=batch["seeds"],
                n_rows=batch["table"] and batch["table"][0],
                n_draws=batch["n_draws"],
                aside=None,
                table_checksum=None,
                weights_checksum=None,
                by_row={"weights": batch["weights"], "groups": None, "sample_weight": None},
                pickles_by_row=True,
            )
            for batch in state.pop("_batches")
        ]
        del state["_fitted_tree"]
        if "class_weight" in state:
            state["estimator_"].class_weight = None
    return state
