"""A forest's out-of-bag importances, for which the rows of its fit are read and recognised again."""

import warnings
from dataclasses import replace
from typing import Any

from .._bagging.bags import Bags, Samples, describe_rows
from .._inspect import importances
from .._inspect.importances import Importance
from .._model.model import Model
from .._predict.predictions import encode_with_targets
from .._progress import progress_bar
from .._table import Table
from .._threads import thread_count
from .fit import read_problem
from .forest import ForestSettings
from .forest_steps import ForestResult, what_samples_need


def oob_importances(
    settings: ForestSettings,
    model: Model,
    records: list[Bags],
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    **options: Any,
) -> Table[Importance]:
    """`options` are those of `_inspect.importances`. Weights and groups default to any that the fit kept."""
    last, n_threads = records[-1], thread_count(settings.n_jobs)
    if last["table_checksum"] is None:
        raise ValueError(
            "oob_importances needs a fit in memory, by release 0.3 or later. "
            "Fit again, or pass held-out rows to forest_.permutation_importances."
        )
    if last["n_draws"] is None:
        raise ValueError(
            "oob_importances needs bootstrap=True. "
            "Fit with that, or pass held-out rows to forest_.permutation_importances."
        )
    columns, targets = encode_with_targets(model, X, y)
    if len(targets) != last["n_rows"]:
        raise _other_rows(f"The fit had {last['n_rows']:,} rows, and X has {len(targets):,}")
    kept = last["by_row"]
    if kept and sample_weight is None:
        sample_weight = kept["sample_weight"]
    settings = replace(settings, bootstrap=True, earlier=ForestResult(model=model, bags=records))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*looks like an identifier")  # the fit has said so
        problem = read_problem(settings, X, y, sample_weight, groups)
    by_row = what_samples_need(problem)
    if kept and groups is None:
        by_row["groups"] = kept["groups"]
    table = describe_rows(problem.training, by_row, n_threads)
    if (table["table_checksum"], table["weights_checksum"]) != (
        last["table_checksum"],
        last["weights_checksum"],
    ):
        lost = "" if kept else ". A pickle keeps no sample_weight or groups, so pass those of the fit too"
        raise _other_rows(f"These differ from the rows of the fit, or are in another order{lost}")
    in_bag = Samples(records, table).in_bag(n_threads)
    weights = model.weigh(targets, sample_weight) if model.class_weights else problem.training.weights
    with progress_bar(bool(settings.verbose), "oob_importances") as progress:
        options = {"progress": progress} | options | {"groups": by_row["groups"], "n_jobs": n_threads}
        return importances.oob_importances(model, columns, targets, weights, in_bag, **options)


def _other_rows(fault: str) -> ValueError:
    return ValueError(
        f"oob_importances needs the rows of the fit. {fault}. "
        "For other rows, call forest_.permutation_importances."
    )
