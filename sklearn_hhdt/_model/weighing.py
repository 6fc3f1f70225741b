"""What a weight means. The fit, the search, the editor and every report ask here."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .targets import Target

WEIGHT_KINDS = AUTO, COUNTS, RELATIVE = "auto", "counts", "relative"


class Weighing(NamedTuple):
    """What a fitted model remembers of its weights."""

    declared: str = AUTO
    kind: str = AUTO  # as the training weights settled it; without any, as declared
    had_weights: bool = False  # that differ from row to row, or are counts

    def are_counts(self, weights: np.ndarray | None) -> bool:
        """Of any weights that are given with this model."""
        is_whole = weights is None or not (weights % 1).any()
        if self.declared == COUNTS and not is_whole:
            raise ValueError(
                "weight_kind='counts' needs whole numbers as sample_weight. For exposures, "
                "precisions or survey weights use weight_kind='relative'."
            )
        return is_whole and self.kind != RELATIVE

    def warn_if_lacking(self, sample_weight: Any, user: str) -> None:
        if self.had_weights and sample_weight is None:
            warnings.warn(
                f"The model was fitted with sample_weight, but {user} got none, so every row "
                "counts alike. Pass these rows' weights or exposure; or 1, if they have none.",
                stacklevel=3,
            )


def weigh(declared: str, weights: np.ndarray | None, target: Target) -> Weighing:
    kind = RELATIVE if declared == AUTO and not target.counts_cases else declared
    if weights is None:
        return Weighing(declared, kind)
    are_counts, positive = Weighing(declared, kind).are_counts(weights), weights[weights > 0]
    had_weights = bool((positive != (1 if are_counts else positive[0])).any())
    if had_weights or not are_counts:
        kind = COUNTS if are_counts else RELATIVE
    return Weighing(declared, kind, had_weights)


def is_scale_free(declared: str, target: Target) -> bool:
    """Whether a fit scales the weights to average 1. The released classifiers do not."""
    return declared == RELATIVE or (declared == AUTO and not target.decides)
