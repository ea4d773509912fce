"""Seeded tables for the engine, and the policies that the estimators give it."""

from dataclasses import replace

import numpy as np

from fasttree._grow.problem import PATHS, Policy, Training
from fasttree._model.criteria import CRITERIA

CLASS_CRITERIA = [name for name, row in CRITERIA.items() if row.for_classes]
ID3_CRITERIA, CART_CRITERIA = (
    [name for name, row in CRITERIA.items() if algorithm in row.algorithms] for algorithm in ("id3", "cart")
)

POLICIES = {
    **{f"id3-{name}": Policy(name, "multiway", "fractional") for name in ID3_CRITERIA},
    "c45-textbook": Policy("entropy", "multiway", "fractional", "ratio"),
    **{
        f"cart-{name}-{categories}-{missing}": Policy(name, categories, missing)
        for name in CART_CRITERIA
        for categories in ("subset", "one_vs_rest")
        for missing in ("learn", "surrogate")
    },
}
RELEASE8 = Policy(
    "entropy", "multiway", "fractional", "release8", min_cases=2, confidence=0.25, subtree_raising=True
)


def paths_for(policy):
    """The paths that docs/search.md says can search a dense table under a policy."""
    traits, by_gain = CRITERIA[policy.criterion], policy.choice == "gain"
    packs = by_gain and policy.criterion not in ("std", "absolute_error")
    is_valid = {
        "plain": True,
        "sorted": True,
        "histogram": not (traits.uses_medians or policy.random_cuts),
        "bounded": by_gain and traits.bounds_bins and not policy.random_cuts,
        "counts": not by_gain,
        "packed": packs and not policy.random_cuts,
        "small": packs and policy.missing == "learn",
        "random": policy.random_cuts and not traits.uses_medians,
    }
    return [path for path in PATHS if is_valid[path]]


def fit_to(policy, training):
    """Release 8 is told the number of classes."""
    return replace(policy, declared_classes=training.n_classes[0]) if policy.choice == "release8" else policy


def take(training, rows):
    weights = None if training.weights is None else training.weights[rows]
    return replace(training, columns=training.columns[rows], targets=training.targets[rows], weights=weights)


def _training(rng, policy, columns, n_levels, signal, *, n_classes, n_outputs=1, missing=0.0, weights=None):
    """Add noisy whole-number targets of `n_classes` values, and missing values in half of the columns."""
    n_rows, n_columns = columns.shape
    noisy = signal[:, None] + rng.normal(size=(n_rows, n_outputs)) * (signal.std() or 1) * 0.7
    targets = np.floor(noisy.argsort(axis=0).argsort(axis=0) * n_classes / n_rows)
    columns[rng.random(columns.shape) < missing * rng.integers(2, size=n_columns)] = np.nan
    return Training(
        columns,
        np.array(n_levels, dtype=np.int32),
        (np.array(n_levels) > 0) & (rng.random(n_columns) < 0.3),
        np.ascontiguousarray(targets),
        (n_classes,) * n_outputs if policy.criterion in CLASS_CRITERIA else (),
        weights,
    )


def small_table(rng, policy, *, missing=True, weights=True, categories=True):
    """A few dozen rows, full of ties."""
    n_rows = rng.integers(12, 45)
    n_levels = rng.choice([0, 0, 0, 2, 3, 6] if categories else [0], size=rng.integers(1, 5))
    columns = np.column_stack(
        [
            rng.integers(n, size=n_rows) if n else rng.integers(-2, rng.choice([1, 5, 30]), n_rows) / 4
            for n in n_levels
        ]
    ).astype(rng.choice([np.float32, np.float64]))
    if rng.random() < 0.2:
        columns[:, -1], n_levels[-1] = columns[:, 0], n_levels[0]
    choices = [None, rng.integers(4, size=n_rows) * 1.0, rng.integers(1, 20, size=n_rows) / 8]
    return _training(
        rng,
        policy,
        columns,
        n_levels,
        np.sin(2 * columns).sum(axis=1),
        n_classes=int(rng.choice([2, 2, 3, 5, 11])),
        n_outputs=1 if policy.missing == "fractional" else rng.choice([1, 1, 1, 2]),
        missing=rng.choice([0, 0.15, 0.4]) * missing,
        weights=choices[rng.integers(3) * weights],
    )


def small_limits(rng, policy):
    """The policy, with each of its size and gain limits set now and then."""
    limits = {"max_depth": int(rng.integers(1, 5)), "min_rows_split": int(rng.integers(3, 10))}
    if policy.missing != "fractional":
        limits |= {
            "min_rows_leaf": int(rng.integers(2, 6)),
            "min_weight_fraction_leaf": rng.choice([0.1, 0.125, 0.25]),
            "min_decrease": rng.uniform(0, 0.03),
        }
    elif policy.choice == "gain":
        limits["min_gain"] = rng.uniform(0, 0.1)
    return replace(policy, **{name: value for name, value in limits.items() if rng.random() < 0.2})


def odd_table(rng, policy, n_rows=20_000, *, n_classes=2, **options):
    """Columns that strain binning and sorting, each with a say in the target."""
    plain = rng.normal(size=(12, n_rows))
    plain[0].sort()
    columns = [
        plain[0],
        np.exp(8 * plain[1]),
        np.round(plain[2]),
        np.round(plain[3], 2),
        plain[4] * 3e307,
        plain[5] * 1e-310,
        np.where(np.abs(plain[6]) > 1.5, plain[6] * np.inf, plain[6]),
        1 + np.round(plain[7] * 300) * 2.0**-52,  # neighbouring floats
        np.where(plain[8] > 1, plain[8], plain[8] * 0),  # mostly 0.0 and -0.0
        np.full(n_rows, 7.0),
        np.digitize(plain[10], [-1, -0.3, 0, 0.8]),
        np.digitize(plain[11], np.linspace(-2, 2, 39)) * 7 % 40,
    ]
    signal = plain[1:].sum(axis=0) / 2 + np.sin(3 * plain[0]) + plain[1] * plain[3]
    n_levels = [0] * 10 + [5, 40]
    return _training(rng, policy, np.column_stack(columns), n_levels, signal, n_classes=n_classes, **options)
