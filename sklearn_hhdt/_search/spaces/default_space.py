"""The default space of MOHeadDTSearch. docs/accuracy.md has the ablations behind it."""

from typing import Any, NamedTuple

import numpy as np

from ..._design.genome import Design
from ..._design.growers import EVOLVED, follows_all
from ..._model.weighing import COUNTS
from ..._teaching.synthetic import count_synthetic
from ..execution.workload import Workload
from .design_space import Request
from .paths import Recipe, class_penalties, measure, penalty_path

_ROWS_FOR_A_TEACHER, _SMOOTHING = 10_000, 10.0
_SYNTHETIC_FOR_FORMULAS = 1_000  # their few leaves need fewer rows, and are slower to grow
_LEAST_PENALTY = 0.02  # which only a target that is nearly free of noise can afford

_COMMON: Design = {"missing_distribute": "learned", "thresholds": "rounded", "min_samples_leaf": 1}
# It resists features with many values, and prefers a wide gap among cuts that tie. But it likes
# small branches, which waste the leaves of a budget.
_WIDE_MARGIN = "gain * (1 + margin) / sqrt(split_info * B)"
# With fewer rows, groups of categories memorise a column that has many.
_ROWS_FOR_GROUPS = 2_000
# With more, cuts seldom tie, and the formula's taste for small branches makes deep, slow trees.
_ROWS_FOR_PLAIN_GAIN = 10_000
# With so many rows in a class, the tree knows more than a teacher whose time is bounded.
_CLASS_ROWS_WITHOUT_TEACHER = 5_000
# With more, the best tree is larger than any that evolves, unless a budget keeps it small.
_ROWS_FOR_EVOLUTION = 5_000
# More gain nothing on new rows, unless a budget makes every split count.
_OFFSPRING_WITHOUT_BUDGET = 120
_N_BUDGETS, _LEANINGS = 7, (2.0, 4.0, 10.0)


_CARD_SIZES, _INTERACTIONS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20), 6
_RULE_PENALTIES = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0]


class Aims(NamedTuple):
    probabilities: bool
    cheap_columns: bool
    several_scores: bool


def _designs(
    request: Request, for_probabilities: bool, n_rows: float, class_rows: float
) -> list[Design]:
    """The one without a teacher is for rules that an ensemble blurs."""
    has_leaf_budget, has_column_budget = map(request.turns_on, ("max_leaf_nodes", "column_budget"))
    # Risk trees gain next to nothing from evolution, unless it chooses their columns.
    pays = not for_probabilities and (has_leaf_budget or n_rows < _ROWS_FOR_EVOLUTION)
    evolves = (pays or has_column_budget) and can_evolve(request)
    taught: Design = _COMMON | {"binary_splits": "one_vs_rest", "teacher": "auto"}
    taught |= {"criterion": "mutual_information", "min_samples_branch": 1}
    taught |= {"growth": "evolved" if evolves else "greedy"}
    if evolves and not (has_leaf_budget or has_column_budget):
        taught |= {"n_offspring": _OFFSPRING_WITHOUT_BUDGET}
    untaught = taught | {"teacher": None}
    if for_probabilities:
        common = {"loss": "log_loss", "min_samples_branch": max(2, round(n_rows / 2_000))}
        taught |= common | {"smoothing": 0.0}
        untaught |= common | {"smoothing": float(np.clip(round(n_rows / 100), 1, 30))}
    grouped = (taught if class_rows < _CLASS_ROWS_WITHOUT_TEACHER else untaught) | {
        "binary_splits": True,
        "growth": taught["growth"] if has_leaf_budget or has_column_budget else "greedy",
    }
    if not for_probabilities and (has_leaf_budget or n_rows < _ROWS_FOR_PLAIN_GAIN):
        taught |= {"criterion": "gini" if has_leaf_budget else _WIDE_MARGIN}
        untaught |= {"criterion": "gini"}
    designs = [taught, untaught] if class_rows < _CLASS_ROWS_WITHOUT_TEACHER else [untaught]
    return [*designs, grouped] if n_rows >= _ROWS_FOR_GROUPS else designs


def can_evolve(request: Request) -> bool:
    """Not if the user asks for something that evolved growth refuses, or would override."""
    return follows_all(EVOLVED, lambda name: request.grid(name, ()))


def column_grids(request: Request, workload: Workload, aims: Aims) -> dict[str, list[Any]]:
    is_wanted = aims.cheap_columns and not request.mentions("column_budget")
    return {"column_budget": _column_budgets(workload)} if is_wanted else {}


def _column_budgets(workload: Workload) -> list[float | None]:
    """From the cheapest column to a dozen of the dearest, and then no budget at all."""
    costs = np.sort(workload.column_costs[workload.column_costs > 0])
    if len(costs) < 2:
        return [None]
    steps = np.geomspace(costs[0], min(costs[-12:].sum(), costs[1:].sum()), _N_BUDGETS)
    digits = ".3g" if (costs % 1).any() else ".0f"
    return [*sorted({max(float(costs[0]), float(f"{step:{digits}}")) for step in steps}), None]


def class_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    datasets, idle = workload.datasets, workload.idle_parameters
    n_rows, class_rows = measure(datasets)
    grids = column_grids(request, workload, aims)
    leans = aims.several_scores and not aims.probabilities and not request.mentions("cost_matrix")
    if leans and all(len(each.labels.classes) == 2 for each in datasets):
        # Two scores of labels trade one kind of error against the other.
        costs = [[[0, a], [b, 0]] for x in _LEANINGS for a, b in ((1.0, x), (x, 1.0))]
        grids["cost_matrix"] = [None, *costs]
    request = request._replace(named=request.named | grids)
    # The refit on a table of frequencies would give a teacher too few rows.
    is_tally = any(each.original and each.weight_kind != COUNTS for each in datasets)
    class_rows = np.inf if is_tally else class_rows
    designs = _designs(request, aims.probabilities, n_rows, class_rows)
    # New rows may have gaps where these had none, and each should still get one leaf.
    ensured = ["missing_distribute"] * ("missing_distribute" in idle)
    ensured += ["min_samples_leaf"] * (request.nearest("teacher") is not None)
    idle = [name for name in idle if name != "missing_distribute"]
    penalties = class_penalties(n_rows, request.own["cost_matrix"])
    return Recipe(designs, penalties, grids, idle, ensured, aims.probabilities)


def amount_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    n_rows = measure(workload.datasets)[0]
    grids = column_grids(request, workload, aims)
    if (most := request.own["leaf_terms"]) and "leaf_terms" not in request.named:
        fewer = (most + 1) // 2 if most > 3 else 1
        grids["leaf_terms"] = sorted({most, fewer, 0}, reverse=True)
    request = request._replace(named=request.named | grids)
    n_synthetic = count_synthetic("auto", int(n_rows), len(workload.column_costs))
    designs = _amount_designs(request, n_rows, _SMOOTHING, n_synthetic)
    penalties = penalty_path(_LEAST_PENALTY, n_rows / min(n_rows / 15, 50))
    return Recipe(designs, penalties, grids, [], [], has_stopgap=False)


def _amount_designs(
    request: Request, n_rows: float, smoothing: float, n_synthetic: int
) -> list[Design]:
    """For crisp rules, for noise, and for smooth slopes."""
    plain: Design = {"thresholds": "rounded", "min_samples_leaf": 1, "teacher": None}
    plain |= {"growth": "greedy", "smoothing": 0.0}
    is_small = n_rows < _ROWS_FOR_A_TEACHER
    if request.turns_on("leaf_terms"):
        plain |= {"n_synthetic": min(n_synthetic, _SYNTHETIC_FOR_FORMULAS)}
        return [plain, plain | {"teacher": "auto"}] if is_small else [plain]
    # Evolution pays only under a budget. On few rows, and without a teacher, it fits their noise.
    is_budgeted = request.turns_on("max_leaf_nodes") or request.turns_on("column_budget")
    growth = {"growth": "evolved" if is_budgeted and can_evolve(request) else "greedy"}
    smoothed = plain | {"min_samples_leaf": 5, "smoothing": smoothing}
    if not is_small:
        return [plain | growth, smoothed]
    chooses_columns = growth if request.turns_on("column_budget") else {}
    return [plain, smoothed | chooses_columns, plain | growth | {"teacher": "auto"}]


def survival_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    n_rows = measure(workload.datasets)[0]
    designs: list[Design] = [{"teacher": "auto"}, {"teacher": None}]
    penalties = penalty_path(_LEAST_PENALTY, max(2.0, n_rows / 30))
    return Recipe(
        designs, penalties, column_grids(request, workload, aims), [], [], False, "leaf_penalty"
    )


def card_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    """Under a given ``max_rules`` the path is one of penalties."""
    n_rows, own = measure(workload.datasets)[0], request.own
    teacher = own["teacher"] if n_rows < _ROWS_FOR_A_TEACHER else None
    other = None if teacher else "auto" if n_rows < _ROWS_FOR_A_TEACHER else teacher
    usual: Design = {"teacher": teacher, "slopes": "auto", "interactions": 0, "rule_penalty": 0.0}
    designs = [
        usual,
        usual | {"teacher": other},
        usual | {"teacher": None, "interactions": _INTERACTIONS},
    ]
    if not any(map(request.turns_on, ("max_points", "scale"))):
        designs.append(usual | {"teacher": None, "slopes": False})
    grids = column_grids(request, workload, aims)
    if "max_rules" in request.held and "max_rules" not in request.named:
        designs = [
            {name: x for name, x in each.items() if name != "rule_penalty"} for each in designs
        ]
        return Recipe(designs, _RULE_PENALTIES, grids, [], [], aims.probabilities, "rule_penalty")
    least = workload.n_given_rules  # type: ignore[attr-defined]
    sizes = sorted({max(size, least) for size in _CARD_SIZES})
    return Recipe(designs, sizes, grids, [], [], aims.probabilities, "max_rules")
