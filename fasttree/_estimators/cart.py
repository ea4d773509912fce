"""What CART's estimators add to those of any tree: groups, and the results of cost-complexity pruning."""

from typing import Any, ClassVar, Self

from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from .._fitting.cart import CARTResult, CARTSettings
from .._fitting.cart_policy import count_features
from .._fitting.fit import read_problem
from .._fitting.pruning_table import PruningTable, Steps, thin
from .one_tree import TreeEstimator


class CARTEstimator(TreeEstimator):
    _settings_type = CARTSettings

    ccp_alpha: Any
    cv: Any
    max_features: Any
    _pruning_steps: Steps | None = None
    _pruning_table: PruningTable | None = None

    # Groups that are meant for a search around this estimator are no reason to refuse it.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow a tree, and prune it. If this fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : array, list of rows, data frame, sparse matrix or Dask collection of shape (rows, columns)
            Numbers, text, categories, Booleans, dates and missing values, as they are.
        y : array-like of shape (rows,) or (rows, outputs)
            The labels, or the numbers to predict.
        sample_weight : array-like of shape (rows,), optional
            A whole number stands for that many copies of the row.
        groups : array-like of shape (rows,), optional
            For `ccp_alpha="cv"`. A number of folds keeps each group in one fold; a splitter is given them.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, groups)

    def get_metadata_routing(self) -> Any:
        """What scikit-learn's tools must pass on: the groups too, if the splitter in `cv` asks for them."""
        if self.ccp_alpha != "cv" or not hasattr(self.cv, "get_metadata_routing"):
            return super().get_metadata_routing()
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))

    @property
    def pruning_table_(self) -> PruningTable:
        """Each tree on the pruning path, with its held-out loss."""
        if self._pruning_steps is None:
            raise AttributeError('pruning_table_ comes from a fit with ccp_alpha="cv".')
        if self._pruning_table is None:
            self._pruning_table = PruningTable.of(self._pruning_steps)
        return self._pruning_table

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_pruning_table", None)
        return state if self._pruning_steps is None else state | {"_pruning_steps": thin(self._pruning_steps)}

    def _forget_fit(self) -> None:
        super()._forget_fit()
        for name in ("_pruning_steps", "_pruning_table"):
            self.__dict__.pop(name, None)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow a tree as `fit` would, and find the alphas at which pruning changes it.

        Returns
        -------
        Bunch
            `ccp_alphas`, rising strictly from 0, and `impurities`, the `ccp_risk` of the tree at each.
            Subtrees that gain nothing go at the smallest positive float.

        Examples
        --------
        >>> from fasttree import CARTRegressor
        >>> path = CARTRegressor().cost_complexity_pruning_path([[0], [1], [2], [3]], [0, 1, 10, 11])
        >>> path.ccp_alphas.tolist()
        [0.0, 0.125, 25.0]
        """
        settings = self._settings()
        settings.check()
        path = settings.pruning_path(read_problem(settings, X, y, sample_weight))
        return Bunch(ccp_alphas=path.alphas, impurities=path.risks)

    def _attributes(self, result: CARTResult) -> dict[str, Any]:
        found = super()._attributes(result) | {
            "ccp_alpha_": result.ccp_alpha,
            "max_features_": count_features(self.max_features, len(result.model.schema.columns)),
        }
        if (folds := result.cross_validation) is not None:
            found["_pruning_steps"] = folds.steps
        return found
