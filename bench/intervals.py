"""How well 90% intervals hold held-out rows: the tuned forest's, beside quantile-forest's.

Run as `python bench/intervals.py [TABLE ...]`. It prints a Markdown table. The interval score is the width
plus 20 times any miss (Gneiting and Raftery, 2007), as a share of that of one interval for all rows.
"""

import sys

import numpy as np
from inspection_tables import AMOUNTS, split
from joblib import Memory
from report import ruled

from fasttree import RandomForestRegressor

COVERAGE = 0.9
ENDS = [0.05, 0.95]
LEAST_COVERAGE, MOST_MEAN_COVERAGE, LEAST_GAIN = 0.87, 0.93, 0.04


def tuned_forest():
    return RandomForestRegressor(
        max_features="oob", min_samples_split="oob", keep_targets=True, random_state=0, n_jobs=1
    )


def quantile_forest():
    from quantile_forest import RandomForestQuantileRegressor

    return RandomForestQuantileRegressor(random_state=0, n_jobs=1)


def ours(name):
    train, test = split(name)
    return tuned_forest().fit(train.raw, train.y).predict_interval(test.raw, COVERAGE)


@Memory(".bench_cache", verbose=0).cache
def theirs(codes, y, test_codes):
    return quantile_forest().fit(codes, y).predict(test_codes, quantiles=ENDS)


def judge(intervals, y):
    """The coverage and the interval score."""
    low, high = np.transpose(intervals)
    miss = np.maximum(low - y, 0) + np.maximum(y - high, 0)
    return np.mean(miss == 0), np.mean(high - low + miss * 2 / (1 - COVERAGE))


def figures(name):
    train, test = split(name)
    constant = judge(np.quantile(train.y, ENDS), test.y)[1]
    sides = ours(name), theirs(train.codes, train.y, test.codes)
    return np.ravel([np.divide(judge(intervals, test.y), [1, constant]) for intervals in sides])


def show(*cells):
    print(*ruled([[cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells]]), flush=True)


if __name__ == "__main__":
    show("Table", "Coverage", "Interval score", "quantile-forest's coverage", "Its interval score")
    show(*["---"] * 5)
    table = []
    for name in sys.argv[1:] or AMOUNTS:
        table.append(figures(name))
        show(name, *table[-1])
    coverage, score, _, their_score = means = np.mean(table, axis=0)
    show("Mean", *means)
    print(f"\nLeast coverage {min(row[0] for row in table):.1%}; the aim is at least {LEAST_COVERAGE:.0%}.")
    print(f"Mean coverage {coverage:.1%}; the aim is at most {MOST_MEAN_COVERAGE:.0%}.")
    print(f"The mean score is {1 - score / their_score:.1%} better; the aim is {LEAST_GAIN:.0%}.")
