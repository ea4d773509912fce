"""One tree, a random forest and extra trees under each option and shape of table, on one thread."""

from functools import cache, partial

import option_cases
from option_cases import CASES, MODELS, Case
from timing import Rival, each, rival, timed

SKLEARN = "scikit-learn"
# The least ratio for each pair, and as a geometric mean.
WORK = {"fit": (2, 6), "predict": (1.5, 4.5)}


@cache
def times(name, model, is_ours, scale):
    fit, X = CASES[name].fit(model, is_ours, scale)
    seconds, fitted = timed(fit)
    return {"fit": seconds, "predict": timed(lambda: fitted.predict(X))[0]}


def rivals_on(work, scale, pair):
    def measure():
        return {"seconds": times(*pair, False, scale)[work]}

    return [Rival(SKLEARN, measure, SKLEARN, f"{work} {pair}")]


@each("name", CASES)
@each("model", MODELS)
@each("work", WORK)
def test_every_option(enter, scale, work, model, name):
    ours = {"seconds": times(name, model, True, scale)[work]}
    enter(f"{work}, {model}, {name}", ours, rivals_on(work, scale, (name, model)), {SKLEARN: WORK[work][0]})


@each("work", WORK)
def test_geometric_means_over_every_option(enter_means, scale, work):
    ours = {(name, model): times(name, model, True, scale)[work] for name in CASES for model in MODELS}
    enter_means(work, ours, partial(rivals_on, work, scale), {SKLEARN: WORK[work][1]})


# Each makes a table of the given multiple of its least size.
GROWTH = {
    "rows": lambda n: option_cases.normal(5000 * n, 20),
    "columns": lambda n: option_cases.normal(2000, 20 * n),
    "columns of 60 rows": lambda n: option_cases.normal(60, 1000 * n),
    "sparse rows": lambda n: option_cases.words(400 * n, 20_000),
    "sparse columns": lambda n: option_cases.words(2000, 8000 * n),
    "outputs": lambda n: option_cases.outputs(10 * n, 4000),
    "labels": lambda n: option_cases.labels(5 * n, 4000),
    "classes": lambda n: option_cases.classes(10 * n),
}


@each("name", GROWTH)
@each("model", MODELS)
def test_ten_times_the_size(race, scale, model, name):
    def fit(multiple):
        return Case(partial(GROWTH[name], multiple), n_trees=5).fit(model, True, scale)[0]

    tenth = rival("a tenth of the size", partial(fit, 1))
    race(f"{model}, {name}", fit(10), [tenth], {tenth.name: 1 / 15})
