"""A teacher's answers, for real and synthetic rows, as the table that a tree is grown on."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from .._checks import draw_seed
from .._compat.libraries import take_rows
from .._data.encoding import Encoded
from .._design.checks import UNSTORED
from .._induction.data.table import Table
from .._limits import MAX_DENSE_CELLS
from .._meta import final_step, open_seeds
from .._model.curves import RiskSets
from .hazards import as_hazards
from .synthetic import assemble, count_synthetic, draw_donors

# All the synthetic rows together weigh at most this many times the real ones.
_MAX_SYNTHETIC_WEIGHT = 3.0


class Teacher(NamedTuple):
    """Its answers have a column for each class that has weight, or one of amounts."""

    real: np.ndarray  # its answers for the real rows
    answer: Callable[[np.ndarray], np.ndarray]  # from the donors of rows to its answers
    seed: int
    nbytes: int


def teach(X: Any, encoded: Encoded, params: Mapping[str, Any]) -> Teacher:
    """Fit a teacher. ``X`` is the sample's table, as the user gave it."""
    teacher = params["teacher"]
    if isinstance(teacher, str) and teacher.startswith(UNSTORED):
        raise ValueError(
            f"This model came from JSON, which does not hold its {teacher.removeprefix(UNSTORED)} "
            "teacher. Set teacher again before you refit it."
        )
    table, seed, places = encoded.table, draw_seed(params["random_state"]), encoded.class_places
    if len(table.y) * len(places) > MAX_DENSE_CELLS:
        raise ValueError(
            f"A teacher's answers for {len(table.y):,} rows and {len(places):,} classes would "
            f"exceed the limit of {MAX_DENSE_CELLS:,} cells."
        )
    # The teacher learns the true probabilities. Class weights are applied to its answers.
    weights = table.weights / encoded.class_factors[table.y]
    weights = weights if encoded.times is None else encoded.case_weights
    if not isinstance(teacher, str):
        return _ask_own(X, encoded, clone(teacher), weights, seed)
    from .ensemble import fit_ensemble  # here, as its imports would slow every start

    ensemble = fit_ensemble(encoded, weights, seed, params["loss"])
    return Teacher(
        ensemble.answer(table.X),
        lambda donors: ensemble.answer(np.take_along_axis(table.X, donors, axis=0)),
        seed,
        ensemble.nbytes,
    )


def _ask_own(X: Any, encoded: Encoded, teacher: Any, weights: np.ndarray, seed: int) -> Teacher:
    name = type(teacher).__name__
    if not np.array_equal(encoded.rows, np.arange(X.shape[0] if hasattr(X, "shape") else len(X))):
        X = take_rows(X.tocsr() if hasattr(X, "tocsr") else X, encoded.rows)
    (last, prefix), extra = final_step(teacher), {}
    if not np.allclose(weights, weights[0]):
        if has_fit_parameter(last, "sample_weight"):
            extra = {prefix + "sample_weight": weights}
        else:
            warnings.warn(
                f"The teacher {name} takes no sample_weight; the tree does.", stacklevel=4
            )

    def attempt(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            with config_context(enable_metadata_routing=False):
                return call(*arguments, **keywords)
        except Exception as error:
            raise ValueError(
                f"The teacher {name} failed in {call.__name__}: {type(error).__name__}: {error}\n"
                "It gets the rows as you gave them. If they have strings or gaps, put an encoder "
                "before it in a pipeline, or use teacher='auto'."
            ) from error

    def answer(rows: Any) -> np.ndarray:
        given = np.asarray(attempt(getattr(teacher, encoded.target.method), rows), float)
        if not np.isfinite(given).all():
            raise ValueError(f"The teacher {name} gave answers that are NaN or infinite.")
        return (
            _by_class(given, teacher, encoded) if encoded.target.decides else given.reshape(-1, 1)
        )

    teacher.set_params(**open_seeds(teacher, seed))
    attempt(teacher.fit, X, encoded.y, **extra)
    real = answer(X)
    then = np.asarray if encoded.times is None else as_hazards(real, encoded.times, weights)
    return Teacher(
        then(real), lambda donors: then(answer(assemble(X, donors))), seed, encoded.table.nbytes
    )


def _by_class(given: np.ndarray, teacher: Any, encoded: Encoded) -> np.ndarray:
    name, classes = type(teacher).__name__, encoded.classes[encoded.class_places].tolist()
    columns = {label: place for place, label in enumerate(np.asarray(teacher.classes_).tolist())}
    if given.shape[1:] != (len(columns),) or not columns.keys() & set(classes):
        raise ValueError(f"The teacher {name} does not answer for the classes {classes}.")
    given = np.column_stack([given, np.zeros(len(given))])
    given = given[:, [columns.get(label, -1) for label in classes]]
    if not ((given >= 0).all() and given.any(axis=1).all()):
        raise ValueError(f"The teacher {name} gave probabilities that are negative or all 0.")
    return given / given.sum(axis=1, keepdims=True)


def taught_table(teacher: Teacher, encoded: Encoded, n_synthetic: Any) -> Table:
    """Its rows together weigh what the real ones do, so that every parameter keeps its scale."""
    real, factors = encoded.table, encoded.class_factors
    X, answers, weights = real.X, teacher.real, real.weights / factors[real.y]
    unit = 1.0
    if encoded.times is not None:  # the exposures are those of the teacher's own baseline
        sets, given = RiskSets(encoded.times), encoded.case_weights
        weights = given * sets.exposures(sets.jumps(given, answers[:, 0]))
        unit = np.average(answers[:, 0], weights=weights)
    if count := count_synthetic(n_synthetic, *X.shape):
        starts, donors = draw_donors(X, encoded.features["n_values"] < 0, count, teacher.seed)
        X = np.concatenate([X, np.take_along_axis(X, donors, axis=0)])
        answers = np.concatenate([answers, teacher.answer(donors)])
        share = min(1.0, _MAX_SYNTHETIC_WEIGHT * len(weights) / count)
        weights = np.concatenate([weights, share * weights[starts]])
    return encoded.table_of(X, answers / unit, weights)
