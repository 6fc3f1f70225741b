"""The private names of scikit-learn, joblib and pandas. Each has a slower or plainer way out."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing as take_rows  # documented, despite its name

__all__ = ["take_rows"]


class ScorerParts(NamedTuple):
    """What ``make_scorer`` was given."""

    metric: Callable[..., Any]
    sign: int
    options: dict[str, Any]
    methods: tuple[str, ...]

    @property
    def positive_label(self) -> Any:
        """The ``pos_label`` that the metric will use, if it has one."""
        parameter = inspect.signature(self.metric).parameters.get("pos_label")
        return self.options.get("pos_label", parameter and parameter.default)


def scorer_parts(scorer: Any) -> ScorerParts | None:
    if type(scorer).__name__ != "_Scorer" or not type(scorer).__module__.startswith("sklearn."):
        return None
    try:
        methods = scorer._response_method
        methods = (methods,) if isinstance(methods, str) else tuple(methods)
        return ScorerParts(scorer._score_func, scorer._sign, dict(scorer._kwargs), methods)
    except AttributeError:
        return None


def own_requests(routing: Any) -> Any:
    """An estimator's own requests for metadata, which scikit-learn 1.10 wraps in a router."""
    return getattr(routing, "_self_request", routing)


def column_arrays(frame: Any) -> Iterable[Any]:
    """A pandas frame's columns. Making a Series of each would take longer than most fits."""
    if hasattr(frame, "_iter_column_arrays"):
        return frame._iter_column_arrays()
    return (series.array for _, series in frame.items())


def index_items(index: Any) -> list[Any]:
    """Of a pandas index, whose own way to list Arrow's strings is far slower."""
    if getattr(index.dtype, "storage", None) == "pyarrow" and index.dtype.kind in "OU":
        return index.array.__arrow_array__().to_pylist()
    return np.asarray(index, object).tolist()


def local_backend(backend: Any) -> bool:
    """Whether a joblib backend's workers are processes that share this machine's files."""
    return type(backend).__name__ in ("LokyBackend", "MultiprocessingBackend")


def dumps(value: Any) -> bytes:
    """Loky's pickler also handles the lambdas and notebook classes that scorers often are."""
    try:
        from joblib.externals.loky.backend.reduction import dumps as pickled
    except ImportError:
        from pickle import dumps as pickled
    return bytes(pickled(value))
