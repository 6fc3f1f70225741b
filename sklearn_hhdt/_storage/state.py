"""The pickled state of estimators, and its migration."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._data.skeleton import flattened, is_deep, unflattened
from .._model.tree import UNKNOWN_ROWS, Tree, changed
from .._public import stamp, unstamp

FLAT_SKELETON = "_flat_skeleton"


class PlainState:
    """Stores an estimator as plain data, arrays and public classes, under a format version."""

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments, given its ``locals()``."""
        for name, value in arguments.items():
            if name not in ("self", "__class__"):
                setattr(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        # Not BaseEstimator's state: it would warn on loading under any other scikit-learn.
        state = stamp(vars(self))
        if isinstance(state.get("cv"), Iterator) and "splits_" in state:
            # A generator cannot be pickled, and the fit has used it up.
            state["cv"] = state["splits_"][0] if state["_is_general"] else state["splits_"]
        if is_deep(state.get("skeleton")):
            state[FLAT_SKELETON] = flattened(state.pop("skeleton"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = constructor_defaults(type(self)) | unstamp(state)
        if FLAT_SKELETON in state:
            state["skeleton"] = unflattened(state.pop(FLAT_SKELETON))
        if "tree_" in state:
            state["tree_"] = with_row_counts(state["tree_"], state.get("class_weight"))
            if "classes_" not in state and "_survival" not in state:
                state.setdefault("_loss", loss_of_format_3(state["tree_"]))
        if "best_estimator_" in state:
            state.setdefault("refit_time_", np.nan)
        vars(self).update(state)


def constructor_defaults(cls: type) -> dict[str, Any]:
    """Those of our class that ``cls`` is or extends. Older state lacks the newer of them."""
    ours = next(base for base in cls.__mro__ if base.__module__ == "sklearn_hhdt")
    return _defaults(ours)


@functools.cache
def _defaults(cls: Any) -> dict[str, Any]:
    _, *parameters = inspect.signature(cls.__init__).parameters.values()
    return {each.name: each.default for each in parameters}


def with_row_counts(tree: Tree, class_weight: Any) -> Tree:
    """Format 1 has weights alone. Whole ones count rows, unless classes were weighted."""
    is_known = tree.class_rows.flat[0] != UNKNOWN_ROWS
    if is_known or class_weight is not None or (tree.class_weights % 1).any():
        return tree
    return changed(tree, class_rows=tree.class_weights)


def loss_of_format_3(tree: Tree) -> dict[str, Any]:
    return {"loss": "poisson" if tree.is_log else "squared_error"}
