"""The search for a whole tree algorithm."""

import logging
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._compat.docstrings import with_shared_docs
from .._estimators import CARDS, HeadDTClassifier, HeadDTRegressor
from .._estimators.survival import HeadDTSurvival
from .._evolution.ranking import STRATEGIES
from .._meta import final_step
from .._model.losses import loss_named_in
from .._model.targets import Amounts, Classes, Target
from .._model.times import Times
from .._public import public
from .._storage.checkpoint import Checkpoint
from .base import BaseSearch
from .data.dataset import Dataset
from .data.template import Template
from .docstrings import SHARED_DOCS
from .execution.objectives import OBJECTIVES
from .execution.workload import Workload
from .run import Run
from .scoring.scorers import counts_plain_errors, score_tolerance
from .selection import with_brier_score
from .settings import Settings
from .spaces.default_space import Aims, amount_recipe, card_recipe, class_recipe, survival_recipe
from .spaces.design_space import DesignSpace, read_request, varies_input
from .spaces.frozen_spaces import format1_space, format2_recipe, format3_recipe, published_space
from .spaces.paths import Recipe, space_of_paths
from .spaces.probing import asks_for_probabilities

_RECIPES = {Classes: class_recipe, Amounts: amount_recipe, Times: survival_recipe}
_OLDER_RECIPES = {2: format2_recipe, 3: format3_recipe}
_SPACE, _FIRST_OF_TODAYS_SPACE = "the space", 3


@public
@with_shared_docs(SHARED_DOCS)
class MOHeadDTSearch(BaseSearch):
    """Evolve a whole decision-tree algorithm, for both score and tree size.

    This is MOHEAD-DT (Basgalupp, Barros and Podgorelec, SAC 2015); `paper` gives its settings.

    Parameters
    ----------
    estimator : tree, scorecard, Pipeline or list of them, default=None
        None is ``HeadDTClassifier()``. A parameter that you give, even at its default value, holds
        for every candidate; a regressor's ``leaf_terms`` is only an upper bound. A list, such as
        ``[tree, card]``, puts all on one front, and each row's ``params`` then has
        ``"estimator"``. With a card, the size is ``n_rules``.
    search_space : dict, default=None
        Lists of values that replace the grids of the parameters named; one value fixes a
        parameter. ``criterion`` may list formulas. Of several estimators, each takes its own.
    strategy : str, default="lexicographic"
        ``"single"`` (HEAD-DT), ``"lexicographic"`` (MOHEAD-L), ``"pareto"`` (MOHEAD-P),
        ``"weighted"``, ``"nsga2"``, ``"spea2"``, ``"random"`` as a control, or ``"exhaustive"``,
        which scores every design and keeps the Pareto front and the best 1,000.
    n_generations : int, default=20
    initialization : {"seeded", "random"}, default="seeded"
        ``"seeded"`` is the default space: a few proven ways to grow a tree, most with a teacher,
        each with a whole path of sizes. It follows the scorer, and grows with ``search_space``.
        ``"random"`` is the published start and space, which ``"exhaustive"`` searches too.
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

    _trees = (HeadDTClassifier, HeadDTRegressor, HeadDTSurvival, *CARDS)
    _strategies = (*STRATEGIES, "exhaustive")

    search_space: Any
    strategy: str
    initialization: str
    population_size: int
    tolerances: Any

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
        """Return a search with the published settings of MOHEAD-L, except for ``overrides``."""
        return cls(**{**cls._published(), "n_generations": 100, **overrides})

    def _published_selection(self) -> tuple[int, int]:
        return 2, 0 if self.strategy == "lexicographic" else max(1, self.population_size // 20)

    @property
    def _target(self) -> Target:
        """If ``search_space`` lists losses, the first is the one to score by."""
        (tree, prefix), space = final_step(self._estimator()), self.search_space
        named = (
            {str(k).removeprefix(prefix): x for k, x in space.items()}
            if isinstance(space, Mapping)
            else {}
        )
        firsts = {
            x: np.ravel(named[x]).tolist()[0]
            for x in ("loss", "power")
            if np.size(named.get(x, ()))
        }
        is_ours = firsts and hasattr(tree, "power")
        return (
            Amounts(loss_named_in(tree.get_params(False) | firsts)) if is_ours else super()._target
        )

    def _varies_input(self, template: Template) -> bool:
        return varies_input(template, self._space_for(template))

    def _space_for(self, template: Template) -> Any:
        """Without the parameters that only the other estimators have."""
        if not isinstance(self.search_space, Mapping):
            return self.search_space
        own = template.tree.get_params(False)
        others = {
            name for each in self._estimators() for name in final_step(each)[0].get_params(False)
        }
        short = {name: str(name).rpartition("__")[2] for name in self.search_space}
        return {
            name: x
            for name, x in self.search_space.items()
            if short[name] in own or short[name] not in others
        }

    @property
    def _objectives(self) -> Any:
        """A card has no nodes, so by default its size is in rules."""
        has_card = any(isinstance(final_step(each)[0], CARDS) for each in self._estimators())
        is_default = isinstance(self.objectives, tuple) and self.objectives == ("score", "n_nodes")
        return ("score", "n_rules") if has_card and is_default else self.objectives

    def _space(self, workload: Workload, checkpoint: Checkpoint, settings: Settings) -> DesignSpace:
        format, template = checkpoint.started_in, workload.template
        request = read_request(template, self._space_for(template), holds_defaults=format > 2)
        is_published = self.initialization != "seeded" or self.strategy == "exhaustive"
        is_other = template.is_card or len(self._estimators()) > 1 or not self._target.decides
        if is_other and is_published:
            raise ValueError(
                "The published space, of paper(), initialization='random' and strategy="
                "'exhaustive', is made of criteria and pruners for one tree of classes. Search a "
                "regressor, a survival model or a scorecard in the default space."
            )
        if format < _FIRST_OF_TODAYS_SPACE and not is_published:
            logging.getLogger("sklearn_hhdt").warning(
                f"sklearn_hhdt: this checkpoint is from release 0.{format}, so the search goes on "
                "in that release's default space. Use a new folder for today's."
            )
        if is_published or format == 1:
            space = published_space(request) if is_published else format1_space(request)
            space.drop_idle(workload.idle_parameters)
            return space
        if _SPACE not in checkpoint.known:
            is_soft = asks_for_probabilities(settings.scoring, workload, checkpoint)
            make = card_recipe if template.is_card else _RECIPES[type(self._target)]
            make = _OLDER_RECIPES.get(format, make) if self._target.decides else make
            recipe = make(request, workload, Aims(is_soft, *_further_aims(settings)))
            checkpoint.record({_SPACE: recipe._asdict()})
        else:
            recipe = Recipe(**checkpoint.known[_SPACE])
        return space_of_paths(request, recipe)

    def _adapt(self, settings: Settings, space: DesignSpace, datasets: list[Dataset]) -> Settings:
        if not space.is_default or "score" in (self.tolerances or {}):
            return settings
        tree, is_soft = final_step(self._estimator())[0], space.stopgap is not None
        tolerances = [score_tolerance(settings.scoring, t, is_soft, tree) for t in datasets]
        return settings.with_score_tolerance(float(np.mean(tolerances)))

    def _steady_winner(self, run: Run, winner: int) -> int:
        """The Brier score helps only where it wants what the user does: few errors of any kind."""
        own = run.workload.template.own_params
        applies = (
            getattr(run.space, "is_default", False)
            and self.strategy not in ("single", "weighted")
            and len(run.settings.columns) > 1
            and "score" not in (self.tolerances or {})
            and run.settings.columns[0] == 0
            and counts_plain_errors(run.settings.scoring)
            and own["class_weight"] is own["cost_matrix"] is None
        )
        steadier = with_brier_score(run) if applies else None
        return winner if steadier is None else steadier

    def _space_facts(self, space: DesignSpace) -> dict[str, Any]:
        return {"n_designs_": space.size}


def _further_aims(settings: Settings) -> tuple[bool, bool]:
    """Whether the columns' cost is an objective, and whether a second score is."""
    n_scores = sum(not 0 < column < len(OBJECTIVES) for column in settings.columns)
    return OBJECTIVES.index("column_cost") in settings.columns, n_scores > 1
