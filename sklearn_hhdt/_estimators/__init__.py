"""The trees and the scorecards as estimators."""

from .classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier
from .regressor import HeadDTRegressor
from .scorecards import ScorecardClassifier, ScorecardRegressor
from .survival import HeadDTSurvival, ScorecardSurvival

TREES = (EvolvedSplitTreeClassifier, HeadDTClassifier, HeadDTRegressor, HeadDTSurvival)
CARDS = (ScorecardClassifier, ScorecardRegressor, ScorecardSurvival)

__all__ = [
    "CARDS",
    "TREES",
    "EvolvedSplitTreeClassifier",
    "HeadDTClassifier",
    "HeadDTRegressor",
    "HeadDTSurvival",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "ScorecardSurvival",
]
