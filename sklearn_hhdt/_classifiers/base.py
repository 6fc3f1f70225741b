"""All that the two classifiers share, which is everything but their parameters."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sparse
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._induction.design import MISSING_PREDICT
from .._induction.tree import Tree, induce
from .._public import stamp, unstamp
from .description import describe
from .frames import read_frame
from .inputs import read_sample, training_set
from .parameters import DEFAULTS, check_parameters, to_design
from .schema import Schema, encode


class PlainState:
    """Stores an estimator as plain data, arrays and public classes, under a format version."""

    def __getstate__(self) -> dict[str, Any]:
        # Not BaseEstimator's state: it would warn on loading under any other scikit-learn.
        return stamp(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(unstamp(state))


def accept_any_table(tags: Tags) -> Tags:
    tags.input_tags.allow_nan = tags.input_tags.sparse = True
    return tags


class BaseTreeClassifier(PlainState, ClassifierMixin, BaseEstimator):
    categorical_features: Any
    class_weight: Any

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow and prune the tree.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, strings, booleans, categories and dates, with any gaps, as they are.
        y : array-like of shape (n_samples,)
            The classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which count as repeated rows. If the positive ones average below 1, they are
            scaled to average 1.

        Returns
        -------
        self
        """
        params = self._tree_params()
        design = to_design(params)
        sample = read_sample(X, y, sample_weight)
        data, schema, classes, places = training_set(
            sample, self.categorical_features, self.class_weight
        )
        tree, cost = induce(data, design, places, len(classes))
        self._adopt(tree, schema, classes, MISSING_PREDICT[design.finish.missing_predict], cost)
        return self

    def _adopt(
        self, tree: Tree, schema: Schema, classes: np.ndarray, missing_predict: str, cost: int
    ) -> None:
        self.tree_, self.classes_, self.n_features_in_ = tree, classes, len(schema.kinds)
        self._columns, self._missing_predict, self._cost = schema._asdict(), missing_predict, cost
        self.__dict__.pop("feature_names_in_", None)
        if schema.names:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _tree_params(self) -> dict[str, Any]:
        """The parameters that shape the tree, checked."""
        params = {name: getattr(self, name) for name in DEFAULTS if hasattr(self, name)}
        check_parameters(params)
        return params

    @property
    def _schema(self) -> Schema:
        return Schema(**self._columns)

    def _encode(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return encode(read_frame(X), self._schema, type(self).__name__)

    def _answers(self, X: Any, as_labels: bool) -> np.ndarray:
        rows = self._encode(X)
        return self.tree_._answers(rows, MISSING_PREDICT.index(self._missing_predict), as_labels)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row; of equals, the first in ``classes_``."""
        places = self._answers(X, as_labels=True)
        return self.classes_.take(places)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return class probabilities, of shape (n_samples, n_classes)."""
        return self._answers(X, as_labels=False)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches; a missing value follows the heaviest child."""
        rows = self._encode(X)
        return self.tree_._ends(rows)

    def decision_path(self, X: Any) -> sparse.csr_array:
        """Return which nodes each row passes, as a sparse (n_samples, n_nodes) array."""
        nodes = self.apply(X)
        bounds = np.concatenate([[0], np.cumsum(self.tree_.depth[nodes] + 1)])
        path, places = np.empty(bounds[-1], np.intp), bounds[1:] - 1
        while len(nodes):
            path[places] = nodes
            nodes, places = self.tree_.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        shape = (len(bounds) - 1, self.tree_.node_count)
        return sparse.csr_array((np.ones(len(path), np.intp), path, bounds), shape=shape)

    def get_depth(self) -> int:
        """Return the number of tests on the longest path."""
        check_is_fitted(self)
        return int(self.tree_.depth[-1])

    def get_n_leaves(self) -> int:
        """Return the number of leaves, including those that no training row reached."""
        check_is_fitted(self)
        return int((self.tree_.n_children == 0).sum())

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the weighted decrease in entropy, whatever the criterion."""
        check_is_fitted(self)
        return self.tree_._importances(self.n_features_in_)

    def describe(self) -> str:
        """Return the design in plain words. It needs no fitting."""
        return describe(self._tree_params())

    def __sklearn_tags__(self) -> Tags:
        return accept_any_table(super().__sklearn_tags__())
