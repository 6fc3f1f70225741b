"""The two searches: folds, fitness, sharing work, results and checkpoints."""

from .escge import ESCGESearch
from .mohead import MOHeadDTSearch

__all__ = ["ESCGESearch", "MOHeadDTSearch"]
