"""The trees as estimators."""

from .classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier
from .regressor import HeadDTRegressor

TREES = (EvolvedSplitTreeClassifier, HeadDTClassifier, HeadDTRegressor)
__all__ = ["TREES", "EvolvedSplitTreeClassifier", "HeadDTClassifier", "HeadDTRegressor"]
