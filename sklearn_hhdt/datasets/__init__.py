"""Readers for ARFF files, gene-expression tables and folders of either."""

from ._arff import load_arff
from ._expression import load_expression
from ._folder import load_folder

__all__ = ["load_arff", "load_expression", "load_folder"]
