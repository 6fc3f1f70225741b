"""The names that the first release gave its logs. This is frozen: it only finds those logs."""

import functools
import hashlib
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sparse

from .._data.frames import Categorical, read_frame
from .state import PlainState, constructor_defaults

_MAX_DEPTH = 12
_PLAIN = (type(None), bool, int, float, str, bytes)

_SHARED_SETTINGS = (
    "crossover_rate error_score estimator initialization mutation_rate n_elite objective_weights "
    "objectives population_size scoring strategy tolerances tournament_size "
)
_SHARED_PARAMETERS = (
    "binary_splits categorical_features class_weight confidence_factor criterion max_depth "
    "min_samples_branch pruning subtree_raising thresholds "
)
# What each class put into the key.
_KEYED = {
    "ESCGESearch": _SHARED_SETTINGS
    + "codon_growth_rate codon_mutation_rate grammar max_wraps min_codons",
    "MOHeadDTSearch": _SHARED_SETTINGS + "search_space",
    "EvolvedSplitTreeClassifier": _SHARED_PARAMETERS,
    "HeadDTClassifier": _SHARED_PARAMETERS
    + "holdout_fraction m_estimate max_node_accuracy min_fraction_split missing_distribute "
    "missing_predict missing_split n_std_errors random_state",
}


class _Unsound(Exception):
    """That release's key missed something here, so one log may have mixed different runs."""


def format1_seed(datasets: list[tuple[Any, ...]]) -> int:
    """The seed of a checkpointed search that is given none.

    A dataset is ``(name, X, (classes, codes), weights, groups)``.
    """
    return int(_digest(datasets, strict=False)[:7], 16)


def format1_key(search: Any, datasets: list[tuple[Any, ...]], splits: Any, seed: int) -> str | None:
    """None if that release could not have run this search, or keyed it unsoundly."""
    owner = next(base for base in type(search).__mro__ if base.__module__ == "sklearn_hhdt")
    names = _KEYED[owner.__name__].split()
    names += [name for name in search.get_params(False) if name not in constructor_defaults(owner)]
    settings = {name: getattr(search, name) for name in names}
    if settings["scoring"] == "auto":
        settings["scoring"] = "f1_weighted"
    try:
        return _digest([datasets, splits, seed, settings], strict=True)[:32]
    except _Unsound:
        return None


def _digest(value: Any, strict: bool) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, _MAX_DEPTH, strict):
        digest.update(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()


def _pieces(value: Any, depth: int, strict: bool) -> Iterator[Any]:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
        yield f"{value.dtype.str}{value.shape}"
        yield np.ascontiguousarray(value).tobytes()
    elif depth:
        parts = _parts(value, strict)
        yield f"[{len(parts)}"
        for part in parts:
            yield from _pieces(part, depth - 1, strict)
    elif strict:
        raise _Unsound


def _parts(value: Any, strict: bool) -> Any:
    """What an object consists of, as far as it can change a score."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if sparse.issparse(value):
        rows = value.tocsr()
        return rows.shape, rows.indptr, rows.indices, rows.data
    if isinstance(value, type | types.ModuleType):
        return [value.__name__]
    if hasattr(value, "get_params"):
        return type(value).__name__, _parameters(value) if strict else value.get_params(deep=False)
    if hasattr(value, "columns"):
        *head, others = read_frame(value)[:5]
        return *head, {p: c[:2] if isinstance(c, Categorical) else c for p, c in others.items()}
    if hasattr(value, "to_numpy") and hasattr(value, "__len__"):
        return [value.to_numpy()]
    return _parts_of_code(value)


def _parameters(estimator: Any) -> dict[str, Any]:
    """Only a plain classifier of ours was sure to fit within the depth."""
    if not isinstance(estimator, PlainState) or type(estimator).__module__ != "sklearn_hhdt":
        raise _Unsound
    names = _KEYED[type(estimator).__name__].split()
    for name, default in constructor_defaults(type(estimator)).items():
        value = getattr(estimator, name)
        if name not in names and not (
            value is default or (np.isscalar(value) and value == default)
        ):
            raise _Unsound
    return {name: getattr(estimator, name) for name in names}


def _parts_of_code(value: Any) -> Any:
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, types.FunctionType):
        if value.__module__.partition(".")[0] in ("sklearn", "numpy", "scipy"):
            return [value.__qualname__]
        code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in code.co_names]
        # Not lists or dicts, in which a scorer may well keep a count or a log.
        bound = [x for x in (*cells, *used) if not isinstance(x, list | dict) and x is not value]
        return code, value.__defaults__, value.__kwdefaults__, bound
    state = getattr(value, "__dict__", None)
    text = repr(value)
    return type(value).__name__, state or ("" if " at 0x" in text else text)
