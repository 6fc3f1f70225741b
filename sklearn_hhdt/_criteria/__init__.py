"""Split criteria as values: names, parsing, opcodes, SymPy and a plain NumPy score."""

from .criterion import Criterion

__all__ = ["Criterion"]
