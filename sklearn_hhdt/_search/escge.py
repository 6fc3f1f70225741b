"""The search for a split criterion."""

from typing import Any, Self

import numpy as np

from .._checks import check_integer, check_number
from .._compat.docstrings import with_shared_docs
from .._estimators import EvolvedSplitTreeClassifier, HeadDTClassifier
from .._evolution.codons import Codons
from .._limits import MAX_CODONS
from .._public import public
from .._storage.checkpoint import Checkpoint
from .base import BaseSearch
from .docstrings import SHARED_DOCS
from .execution.workload import Workload
from .run import Run
from .selection import unless_unproven
from .settings import Settings
from .spaces.formula_space import FormulaSpace, read_grammar
from .spaces.grammars import FOUNDERS

_MAX_WRAPS = 100
_INITIAL_DEPTH = 3


@public
@with_shared_docs(SHARED_DOCS)
class ESCGESearch(BaseSearch):
    """Evolve the split criterion of C4.5 from a grammar.

    This is ESC-GE (Basgalupp, Barros and Barabasz, GECCO 2014); `paper` gives its settings.
    By default the estimator's own criterion is kept, unless choosing another pays on datasets (or
    folds) that are left out of the choice.

    Parameters
    ----------
    estimator : classifier or Pipeline, default=None
        Either of this package's classifiers, or a pipeline ending in one. Only its criterion
        varies. None is ``EvolvedSplitTreeClassifier()``.
    grammar : str, default="extended"
        ``"extended"``, ``"paper"``, or BNF text whose sentences are formulas.
    strategy : str, default="single"
        ``"single"``, ``"lexicographic"``, ``"pareto"``, ``"weighted"``, ``"nsga2"``, ``"spea2"``,
        or ``"random"`` as a control.
    n_generations : int, default=20
    initialization : {"seeded", "random"}, default="seeded"
        ``"seeded"`` starts from shallow, valid formulas, and under the extended grammar from known
        criteria too. ``"random"`` starts from random codons, as published.
    codon_mutation_rate : float, default=0.1
        The chance that a mutation redraws each codon.
    min_codons : int, default=5
    codon_growth_rate : float, default=0.85
        A new genome has ``min_codons`` random codons, and keeps gaining another with this chance.
    max_wraps : int, default=2
        How often the mapping may reread a genome before that is invalid.
    {shared}

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn_hhdt import ESCGESearch
    >>> datasets = [load_iris(), load_wine()]
    >>> search = ESCGESearch(population_size=20, n_generations=3, random_state=0).fit(datasets)
    >>> len(search.estimators_), search.best_score_ > 0.9
    (2, True)
    """

    _trees = (EvolvedSplitTreeClassifier, HeadDTClassifier)

    grammar: str
    strategy: str
    initialization: str
    codon_mutation_rate: float
    min_codons: int
    codon_growth_rate: float
    max_wraps: int

    def __init__(
        self,
        estimator: Any = None,
        *,
        grammar: str = "extended",
        strategy: str = "single",
        n_generations: int = 20,
        initialization: str = "seeded",
        codon_mutation_rate: float = 0.1,
        min_codons: int = 5,
        codon_growth_rate: float = 0.85,
        max_wraps: int = 2,
        population_size: int = 100,
        crossover_rate: float = 0.9,
        mutation_rate: float = 0.05,
        tournament_size: int | None = None,
        n_elite: int | None = None,
        objectives: tuple[str, ...] = ("score", "n_nodes"),
        tolerances: dict[str, float] | None = None,
        objective_weights: dict[str, float] | None = None,
        selection: str = "auto",
        scoring: Any = "auto",
        cv: Any = None,
        refit: Any = True,
        error_score: Any = np.nan,
        n_jobs: int | None = None,
        verbose: int = 0,
        max_time: float | None = None,
        n_iter_no_change: int | None = None,
        max_cache_bytes: int = 2**29,
        checkpoint: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """Return a search with the published settings, except for ``overrides``."""
        return cls(**{**cls._published(), "grammar": "paper", **overrides})

    def _published_selection(self) -> tuple[int, int]:
        return 3, 2

    def _steady_winner(self, run: Run, winner: int) -> int:
        is_for_score = self.strategy == "single" or len(run.settings.columns) == 1
        is_for_score &= run.settings.columns[0] == 0
        is_new = run.checkpoint.started_in > 1  # an older run ends as it would have
        return unless_unproven(run, winner) if is_for_score and is_new else winner

    def _space(
        self, workload: Workload, checkpoint: Checkpoint, settings: Settings
    ) -> FormulaSpace:
        is_seeded = self.initialization == "seeded"
        codons = Codons(
            check_integer("min_codons", self.min_codons, 1, MAX_CODONS),
            check_number("codon_growth_rate", self.codon_growth_rate, 0, 1, "[)"),
            check_number("codon_mutation_rate", self.codon_mutation_rate, 0, 1),
            read_grammar(self.grammar),
            _INITIAL_DEPTH if is_seeded else None,
        )
        max_wraps = check_integer("max_wraps", self.max_wraps, 0, _MAX_WRAPS)
        founders = FOUNDERS.get(self.grammar, []) if is_seeded else []
        return FormulaSpace(workload.template, codons, max_wraps, founders)
