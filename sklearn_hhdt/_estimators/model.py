"""What the estimators of every shape share: a predictor, and the columns that it reads."""

from collections.abc import Callable, Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import draw_seed
from .._compat.display import ExtendedDisplay, tree_as_html
from .._data.encoding import Encoded
from .._data.frames import read_frame
from .._data.profiles import profile_columns, summarise_rows
from .._data.schema import Schema, check_columns, encode
from .._kernels.interruption import batches
from .._model.predictor import Predictor
from .._model.targets import Classes, Target
from .._model.weighing import AUTO, RELATIVE, Weighing, weigh
from .._storage.state import PlainState
from .given import RemembersGiven


def accept_any_table(tags: Tags) -> Tags:
    tags.input_tags.allow_nan = tags.input_tags.sparse = True
    return tags


class BaseModel(RemembersGiven, PlainState, ExtendedDisplay, BaseEstimator):
    random_state: Any
    skeleton: Any
    _columns: dict[str, Any]
    _seed: int | None = None  # if one was drawn for a teacher
    _is_exact: ClassVar[bool] = True  # as for `encode_sample`; the released trees are not
    # Plain data that came with format 4, by name. Older models have none of it.
    _facts: Mapping[str, Any] = MappingProxyType({})

    @property
    def _target(self) -> Target:
        """That of its next fit."""
        raise NotImplementedError

    @property
    def _predictor(self) -> Predictor:
        raise NotImplementedError

    def _checked_params(self) -> dict[str, Any]:
        """Those that shape the model."""
        raise NotImplementedError

    def _shared_params(self) -> dict[str, Any]:
        """Those that are in the table of components."""
        return self._checked_params()

    def _seeded(self, params: dict[str, Any]) -> tuple[dict[str, Any], int | None]:
        """A seed that is drawn now is kept, so that an editor can have the same teacher."""
        if params["teacher"] is None or isinstance(self.random_state, Integral):
            return params, None
        return params | {"random_state": (seed := draw_seed(self.random_state))}, seed

    @property
    def _schema(self) -> Schema:
        return Schema(**self._columns)

    def _adopt_columns(self, schema: Schema, target: Target) -> None:
        self._columns, self.n_features_in_ = schema._asdict(), len(schema.kinds)
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(target.attributes)
        if schema.names:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _remember_fit(self, encoded: Encoded) -> None:
        table = encoded.table
        X, weights, read = table.X, encoded.given.weights, self._predictor.features
        are_counts = encoded.weighing.kind != RELATIVE
        cases = weights if are_counts else np.ones(len(weights))
        self._facts = {
            "weighing": list(encoded.weighing),
            "cases": float(cases.sum()),
            "profiles": profile_columns(X, cases, read, encoded.schema),
            **summarise_rows(X, table.amounts if encoded.scale else 1.0 * table.y, cases),
        }

    @property
    def _weighing(self) -> Weighing:
        if "weighing" in self._facts:
            return Weighing(*self._facts["weighing"])
        (tree,), target = self._predictor.trees, self._target
        is_plain = getattr(self, "class_weight", None) is None and tree.class_rows.min() >= 0
        had_weights = is_plain and not np.isclose(
            tree.class_weights[0].sum(), tree.class_rows[0].sum()
        )
        return weigh(AUTO, None, target)._replace(had_weights=bool(had_weights))

    @property
    def edits_(self) -> list[str]:
        """What was done to an edited model by hand, in sentences."""
        if "edits" not in self._facts:
            raise AttributeError("Only a model from an editor has edits_.")
        return list(self._facts["edits"])

    def _making(self) -> list[str]:
        """Sentences on its design, but for its constraints and costs."""
        raise NotImplementedError

    def _send_down(self, X: Any, answer: Callable[[Predictor, Any], np.ndarray]) -> np.ndarray:
        """Encode rows, and return what the predictor answers for them."""
        check_is_fitted(self)
        predictor, schema, owner = self._predictor, self._schema, type(self).__name__
        if not (sparse.issparse(X) and X.ndim == 2 and min(X.shape)):
            return answer(predictor, encode(read_frame(X), schema, owner))
        # Only the columns that are read are made dense, and only some rows at a time.
        check_columns(None, X.shape[1], schema, owner)
        places = predictor.features or [0]
        rows, schema, narrow = (
            X.tocsr()[:, places],
            schema.select(places),
            predictor.narrowed(places),
        )
        parts = (read_frame(rows[part]) for part in batches(X.shape[0], len(places)))
        return np.concatenate([answer(narrow, encode(part, schema, owner)) for part in parts])

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's amount, for one unit of any exposure; or its class.

        That is the most probable one, or with ``cost_matrix`` the least costly; of equals, the
        first in ``classes_``.
        """
        return self._send_down(X, lambda predictor, rows: predictor.predict(rows))

    def _known_data(self) -> tuple[list[Any], Schema | None]:
        classes = self.classes_.tolist() if hasattr(self, "classes_") else []
        return classes, self._schema if hasattr(self, "_columns") else None

    def _more_html(self) -> str:
        return tree_as_html(self) if hasattr(self, "_columns") else ""

    def __sklearn_tags__(self) -> Tags:
        return self._target.tagged(accept_any_table(super().__sklearn_tags__()))


class Classifying(ClassifierMixin):
    """List it before a `BaseModel`."""

    _send_down: Callable[..., np.ndarray]

    @property
    def _target(self) -> Target:
        return Classes()

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return class probabilities, of shape (n_samples, n_classes)."""
        return self._send_down(X, lambda predictor, rows: predictor.answers(rows))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
