"""Small, accurate, readable decision trees, designed by evolution."""

from ._classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier
from ._criteria import Criterion
from ._induction.tree import Tree
from ._search import ESCGESearch, MOHeadDTSearch

__version__ = "0.1.0"
__all__ = ["Criterion", "EvolvedSplitTreeClassifier", "HeadDTClassifier", "Tree", "ESCGESearch", "MOHeadDTSearch"]
