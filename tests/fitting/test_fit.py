"""The free function that the estimators and the command line call."""

import dataclasses

import pytest
from common import ALL_ESTIMATORS, FORESTS, printed_by
from sklearn.base import is_classifier

EVERY_ALGORITHM = """
import sys, numpy as np
from fasttree._fitting import c45, cart, editing, forest, forest_importances, id3
from fasttree._fitting.fit import fit
X = np.random.default_rng(0).normal(size=(90, 3))
y, weights, groups, costs = X[:, 0] > 0, X[:, 1] ** 2, np.arange(90) // 3, {(True, False): 3}
for settings in (
    c45.C45Settings(for_classes=True),
    id3.ID3Settings(for_classes=False),
    cart.CARTSettings(for_classes=True, ccp_alpha="cv", costs=costs),
):
    model = fit(settings, X, y, weights, groups).model
    editing.split_table(settings, editing.with_split(settings, model, X, y, 0, "x1"), X, y)
settings = forest.ForestSettings(for_classes=False, max_features="oob", oob_score=True, keep_targets=True)
result = fit(settings, X, y, weights, groups)
forest_importances.oob_importances(settings, result.model, result.bags, X, y)
print(*sys.modules)
"""


def test_no_fit_imports_scikit_learn():
    assert not {"sklearn", "scipy", "pandas", "tqdm"}.intersection(printed_by(EVERY_ALGORITHM))


@pytest.mark.parametrize("estimator", [*ALL_ESTIMATORS, *FORESTS[:2]])
def test_the_settings_have_the_estimators_parameters_and_defaults(estimator):
    model = estimator()
    settings = estimator._settings_type(for_classes=is_classifier(model))
    assert model.get_params().items() <= dataclasses.asdict(settings).items()
