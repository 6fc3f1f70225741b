"""The two classifiers, and the teacher."""

from .classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier

__all__ = ["EvolvedSplitTreeClassifier", "HeadDTClassifier"]
