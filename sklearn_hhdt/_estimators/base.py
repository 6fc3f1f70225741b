"""What all the trees share, and what the two classifiers share besides."""

import copy
import warnings
from typing import Any, Self

import numpy as np
import scipy.sparse as sparse
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._checks import check_choice, check_number
from .._data.encoding import Encoded, encode_sample, make_training
from .._data.inputs import read_sample
from .._data.schema import Schema
from .._data.skeleton import describe_skeleton, flattened, is_deep, tests_in, unflattened
from .._design.checks import check_teacher_suits
from .._design.components import DEFAULTS, options_of
from .._design.description import describe, describe_constraints
from .._design.growers import refuse_unsupported
from .._design.parameters import check_parameters, data_parameters, to_plan
from .._induction.data.columns import TrainingData
from .._induction.induce import induce
from .._model.predictor import Predictor, importances_of
from .._model.running import ends_of
from .._model.targets import Target
from .._model.tree import Tree
from .._teaching.teacher import taught_table, teach
from .faults import warn_of_faults
from .model import BaseModel, Classifying


class BaseTree(BaseModel):
    _is_exact, _describe = False, staticmethod(describe)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow and prune the tree.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, strings, booleans, categories and dates, with any gaps, as they are.
        y : array-like of shape (n_samples,)
            The classes, or a regressor's amounts.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts, exposures or other weights; see ``weight_kind``.

        Returns
        -------
        self
        """
        params, seed = self._seeded(self._checked_params())
        plan = to_plan(params)
        encoded, training = self._prepare(params, X, y, sample_weight)
        refuse_unsupported(params, training.traits.has_multiway)
        self._adopt_fit(encoded, *induce(training, plan))
        self._seed = seed
        if params["skeleton"] is not None:
            warn_of_faults(self.tree_, training, plan.growth, encoded.schema)
        self._warn_if_thwarted(params)
        return self

    def _prepare(
        self, params: dict[str, Any], X: Any, y: Any, sample_weight: Any
    ) -> tuple[Encoded, TrainingData]:
        shaping = data_parameters(params)
        sample = read_sample(X, y, sample_weight, self._target)
        encoded, taught = encode_sample(sample, shaping, is_exact=self._is_exact), None
        if shaping["teacher"] is not None:
            taught = taught_table(teach(X, encoded, shaping), encoded, shaping["n_synthetic"])
        return encoded, make_training(encoded, taught)

    def _adopt_fit(self, encoded: Encoded, tree: Tree, cost: int) -> None:
        strategy = getattr(self, "missing_predict", DEFAULTS["missing_predict"])
        self._adopt(tree, encoded.schema, encoded.target, strategy, cost)
        self._remember_fit(encoded)

    def _warn_if_thwarted(self, params: dict[str, Any]) -> None:
        pass

    def _adopt(
        self, tree: Tree, schema: Schema, target: Target, missing_predict: str, cost: int
    ) -> None:
        self.tree_, self._missing_predict, self._cost = tree, missing_predict, cost
        self._adopt_columns(schema, target)

    def _checked_params(self) -> dict[str, Any]:
        """The parameters that shape the tree, checked."""
        params = {name: getattr(self, name) for name in DEFAULTS if hasattr(self, name)}
        self._check_design(params)
        return params

    def _check_design(self, params: dict[str, Any]) -> None:
        """Any of its parameters."""
        check_parameters(params)
        check_teacher_suits(params.get("teacher"), self._target)

    @property
    def _predictor(self) -> Predictor:
        strategy = options_of("missing_predict")[self._missing_predict].code
        return Predictor(self._target.as_fitted(self, self.tree_.costs), self.tree_, strategy)

    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches; see `decision_path` for missing values."""
        return self._send_down(X, lambda predictor, rows: ends_of(predictor.trees[0], rows))

    def decision_path(self, X: Any) -> sparse.csr_array:
        """Return which nodes each row passes, as a sparse (n_samples, n_nodes) array.

        Where a test has no branch for a missing value, the path follows the heaviest child,
        whatever prediction does there. `explain_rows` gives the true reason for every row.
        """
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
        """Each feature's share of the weighted decrease in entropy, or in a regressor's loss."""
        check_is_fitted(self)
        return importances_of(self.tree_, self._predictor.target, self.n_features_in_)

    def describe(self) -> str:
        """Return the design in plain words, with each constraint and cost. It needs no fitting."""
        params, edits = self._checked_params(), self._facts.get("edits")
        if edits is None:
            return describe(params, *self._known_data())
        design = describe(params | {"skeleton": None}, *self._known_data())
        return f"{design}. Then came {len(edits)} edit(s) by hand, and its tests are now held"

    def _making(self) -> list[str]:
        params = self._checked_params()
        design = params | dict.fromkeys(("monotonic_cst", "cost_matrix", "skeleton"))
        names = dict.fromkeys(str(x.get("column", "a sum")) for x in tests_in(params["skeleton"]))
        return [
            f"The design: {describe(design, *self._known_data())}",
            describe_skeleton(params["skeleton"]) or "No test was given before the fit",
            *([f"Those given are on: {', '.join(names)}"] if names else []),
        ]

    def __sklearn_clone__(self) -> Self:
        """A deep skeleton is too much for ``clone``, which recurses."""
        if not is_deep(skeleton := getattr(self, "skeleton", None)):
            return super().__sklearn_clone__()
        bare = copy.copy(self)
        bare.skeleton = None
        bare = bare.__sklearn_clone__()
        bare.skeleton = unflattened(flattened(skeleton))
        return bare


class BaseTreeClassifier(Classifying, BaseTree):
    def _check_design(self, params: dict[str, Any]) -> None:
        check_choice("loss", params.get("loss", "error"), ("error", "log_loss"))
        check_number("leaf_penalty", params.get("leaf_penalty", 1), 0)
        super()._check_design(params)

    def _warn_if_thwarted(self, params: dict[str, Any]) -> None:
        """A risk tree is easily lost to a pruner that counts plain errors."""
        wants_risk = params["loss"] != "error" or params["cost_matrix"] is not None
        counts_errors = params["pruning"] not in (None, "leaf_penalty")
        if self.tree_.node_count > 1 or len(self.classes_) == 1:
            return
        if rule := describe_constraints(DEFAULTS | params, self.classes_.tolist(), self._schema):
            warnings.warn(
                f"The tree is a single leaf, under this constraint: {rule}. If that is the wrong "
                "class, name the right one in positive_class.",
                stacklevel=3,
            )
        if wants_risk and counts_errors:
            warnings.warn(
                f"The tree is a single leaf. pruning={params['pruning']!r} counts plain errors, "
                "whatever loss and cost_matrix say; try pruning='leaf_penalty'.",
                stacklevel=3,
            )
