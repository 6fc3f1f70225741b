"""Text that several docstrings share."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def parameter_docs(cls: type, names: str) -> str:
    """The entries of some parameters in a class's docstring, as text for `with_shared_docs`."""
    entries = re.finditer(
        r"^(\w+) : .*(\n    .*)*", inspect.cleandoc(cls.__doc__ or ""), re.MULTILINE
    )
    return "\n".join(x[0] for x in entries if x[1] in names.split()).replace("\n", "\n    ")


def with_shared_docs(text: str) -> Callable[[_Class], _Class]:
    """Put some text in the place of ``{shared}`` in a class's docstring."""

    def fill(cls: _Class) -> _Class:
        if cls.__doc__:
            # Python 3.13 strips the indentation of docstrings.
            shared = text if "    {shared}" in cls.__doc__ else text.replace("\n    ", "\n")
            cls.__doc__ = cls.__doc__.replace("{shared}", shared)
        return cls

    return fill
