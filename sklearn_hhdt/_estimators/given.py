"""Remembering which parameters the user gave, which a default value cannot show."""

import functools
import inspect
from typing import Any, Self, cast

from .._compat.jit import Function
from .._storage.state import constructor_defaults


class _Constructor:
    """scikit-learn prints the parameters that differ from the defaults of ``self.__init__``."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __get__(self, estimator: Any, owner: Any = None) -> Any:
        if estimator is None:
            return self._function
        bound: Any = functools.partial(self._function, estimator)
        bound.__signature__ = _without_defaults(self._function, estimator._given)
        return bound


@functools.lru_cache(maxsize=2**10)
def _without_defaults(function: Any, given: tuple[str, ...]) -> inspect.Signature:
    _, *parameters = inspect.signature(function).parameters.values()
    held = set(given) - {"random_state"}
    return inspect.Signature(
        [p.replace(default=p.empty) if p.name in held else p for p in parameters]
    )


def shows_given(constructor: Function) -> Function:
    """Have ``repr`` show what a search will hold, also within a pipeline or a search."""
    return cast(Function, _Constructor(constructor))


class RemembersGiven:
    """List it before ``BaseEstimator``. The names survive ``clone`` and pickling."""

    _given: tuple[str, ...] = ()

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        self = super().__new__(cls)
        self._remember([*["criterion"] * bool(positional), *named])
        return self

    def _remember(self, names: list[str]) -> None:
        # To give them all is to copy another estimator, which says nothing of any one.
        if names and not constructor_defaults(type(self)).keys() <= set(names):
            self._given = tuple(sorted({*self._given, *names}))

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A search holds each, even at its default value."""
        super().set_params(**params)  # type: ignore[misc]
        self._remember(list(params))
        return self

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()  # type: ignore[misc]
        copy._given = self._given
        return copy
