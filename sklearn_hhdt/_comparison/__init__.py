"""Comparing methods over several datasets."""

from .baselines import make_baselines
from .compare import compare
from .diagram import plot_critical_difference
from .friedman import friedman_test

__all__ = ["compare", "friedman_test", "make_baselines", "plot_critical_difference"]
