"""The two classifiers: user input to arrays, and parameters to a design."""

from .estimators import EvolvedSplitTreeClassifier, HeadDTClassifier

__all__ = ["EvolvedSplitTreeClassifier", "HeadDTClassifier"]
