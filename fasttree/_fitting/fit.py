"""The one function that fits a model. The estimators and the command line call it."""

from dataclasses import replace
from typing import Any

from .._data.columns import Fit
from .._data.encoded import count_rows
from .._data.tables import is_dask
from .._data.targets import check_lengths, learn_labels, learn_numbers
from .._progress import progress_bar
from .problem import Problem
from .settings import Settings


def fit(settings: Settings, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
    """Fit the algorithm of `settings` on raw rows, in memory or on Dask, and return its `Result`."""
    settings.check()
    if is_dask(X):
        with progress_bar(bool(settings.verbose), settings.name) as progress:
            return settings.learn_on_dask(X, y, sample_weight, groups, progress)
    problem = read_problem(settings, X, y, sample_weight, groups)
    with progress_bar(bool(settings.verbose), settings.name) as progress:
        return settings.learn(problem, progress)


def read_problem(settings: Settings, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Problem:
    """Check and encode raw rows in memory."""
    targets = learn_labels(y) if settings.for_classes else learn_numbers(y)
    weighting = settings.weigh(sample_weight, targets)
    weights = weighting.rows
    counted = None if weights is None or weights.all() else weights > 0
    level_search = getattr(settings, "categorical_split", "multiway")
    schema, columns = settings.read_columns(X, Fit(counted, sample_weight, level_search))
    check_lengths(count_rows(columns), len(targets.values))
    if isinstance(name := getattr(y, "name", None), str) and name:
        schema = replace(schema, target=name)
    return settings.problem(schema, columns, targets, weighting, groups)
