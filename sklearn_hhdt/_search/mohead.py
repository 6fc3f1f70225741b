"""The search for a whole tree algorithm."""

from typing import Any, Self

import numpy as np

from .._classifiers import HeadDTClassifier
from .._evolution.ranking import STRATEGIES
from .._public import public
from .base import BaseSearch
from .design_space import DesignSpace
from .docstrings import with_shared_docs
from .template import Template


@public
@with_shared_docs
class MOHeadDTSearch(BaseSearch):
    """Evolve a whole decision-tree algorithm, for both score and tree size.

    This is MOHEAD-DT (Basgalupp, Barros and Podgorelec, SAC 2015); `paper` gives its settings.

    Parameters
    ----------
    estimator : HeadDTClassifier or Pipeline, default=None
        The classifier, or a pipeline ending in one. A parameter that is set away from its default
        holds for every candidate. None is ``HeadDTClassifier()``.
    search_space : dict, default=None
        Lists of values that replace the grids of the parameters named; one value fixes a
        parameter. ``criterion`` may list formulas.
    strategy : str, default="lexicographic"
        ``"single"`` (HEAD-DT), ``"lexicographic"`` (MOHEAD-L), ``"pareto"`` (MOHEAD-P),
        ``"weighted"``, ``"nsga2"``, ``"spea2"``, ``"random"`` as a control, or ``"exhaustive"``,
        which scores every design and keeps the Pareto front and the best 1,000.
    n_generations : int, default=20
    initialization : {"seeded", "random"}, default="seeded"
        ``"seeded"`` starts from the estimator's own design and others that often do well. Its space
        adds three formulas and one-against-the-rest splits, and has the two holdout pruners only
        if ``search_space`` names them or ``holdout_fraction``. ``"random"`` is the published start
        and space, which ``"exhaustive"`` searches too.
    {shared}
    n_designs_ : int
        The size of the space.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_hhdt import MOHeadDTSearch
    >>> X, y = load_wine(return_X_y=True)
    >>> search = MOHeadDTSearch(n_generations=5, random_state=0).fit(X, y)
    >>> search.score(X, y) > 0.9
    True
    """

    _classifiers = (HeadDTClassifier,)
    _strategies = (*STRATEGIES, "exhaustive")

    search_space: Any
    strategy: str
    initialization: str
    population_size: int

    def __init__(
        self,
        estimator: Any = None,
        *,
        search_space: dict[str, Any] | None = None,
        strategy: str = "lexicographic",
        n_generations: int = 20,
        initialization: str = "seeded",
        population_size: int = 100,
        crossover_rate: float = 0.9,
        mutation_rate: float = 0.05,
        tournament_size: int | None = None,
        n_elite: int | None = None,
        objectives: tuple[str, ...] = ("score", "n_nodes"),
        tolerances: dict[str, float] | None = None,
        objective_weights: dict[str, float] | None = None,
        selection: str = "all",
        scoring: Any = "f1_weighted",
        cv: Any = None,
        refit: Any = True,
        error_score: Any = np.nan,
        n_jobs: int | None = None,
        verbose: int = 0,
        max_time: float | None = None,
        max_cache_bytes: int = 2**29,
        checkpoint: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """Return a search with the published settings of MOHEAD-L, except for ``overrides``."""
        return cls(**{**cls._published(), "n_generations": 100, **overrides})

    def _published_selection(self) -> tuple[int, int]:
        return 2, 0 if self.strategy == "lexicographic" else max(1, self.population_size // 20)

    def _space(self, template: Template) -> DesignSpace:
        is_seeded = self.initialization == "seeded" and self.strategy != "exhaustive"
        return DesignSpace(template, self.search_space, is_seeded)

    def _space_facts(self, space: DesignSpace) -> dict[str, Any]:
        return {"n_designs_": space.size}
