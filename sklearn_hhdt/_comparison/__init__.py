"""Comparing methods over several datasets."""

from .compare import compare
from .diagram import plot_critical_difference
from .friedman import friedman_test

__all__ = ["compare", "friedman_test", "plot_critical_difference"]
