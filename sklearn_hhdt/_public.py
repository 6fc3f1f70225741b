"""What keeps stored objects readable while the internals move."""

from typing import Any, TypeVar

PICKLE_VERSION = 4
_VERSION_KEY = "_hhdt_format"

_Class = TypeVar("_Class", bound=type)


def public(cls: _Class) -> _Class:
    """Make pickles name a class by its public path rather than by the file that defines it."""
    cls.__module__ = "sklearn_hhdt"
    return cls


def stamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of an object's state that carries the format version."""
    return {**state, _VERSION_KEY: PICKLE_VERSION}


def unstamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return stored state without its version, unless that is newer than this release."""
    state = dict(state)
    version = state.pop(_VERSION_KEY, None)
    if version not in range(1, PICKLE_VERSION + 1):
        raise ValueError(
            f"This object was stored in format {version!r}, but this release of sklearn_hhdt "
            f"reads formats up to {PICKLE_VERSION}. Upgrade sklearn_hhdt to open it."
        )
    return state
