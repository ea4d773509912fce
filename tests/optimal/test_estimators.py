"""Optimal trees as estimators, and as trees like any other."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from fasttree import OptimalTreeClassifier, OptimalTreeRegressor


@parametrize_with_checks([OptimalTreeClassifier(), OptimalTreeRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
