"""The default space for a regressor. docs/accuracy.md has the ablations behind it."""

import numpy as np

from ..._design.genome import Design
from ..._teaching.synthetic import count_synthetic
from ..execution.workload import Workload
from .default_space import Aims, can_evolve, column_grids
from .design_space import Request
from .paths import Recipe, measure, penalty_path

_ROWS_FOR_A_TEACHER = 10_000
_SYNTHETIC_FOR_FORMULAS = 1_000  # their few leaves need fewer rows, and are slower to grow
_LEAST_PENALTY = 0.02  # which only a target that is nearly free of noise can afford


def amount_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    weight = measure(workload.datasets)[0]
    n_rows = float(np.median([len(each.labels.codes) for each in workload.datasets]))
    grids = column_grids(request, workload, aims)
    if (most := request.own["leaf_terms"]) and "leaf_terms" not in request.named:
        fewer = (most + 1) // 2 if most > 3 else 1
        grids["leaf_terms"] = sorted({most, fewer, 0}, reverse=True)
    request = request._replace(named=request.named | grids)
    n_synthetic = count_synthetic("auto", int(n_rows), len(workload.column_costs))
    designs = _designs(request, n_rows, round(10 * weight / n_rows, 1), n_synthetic)
    penalties = penalty_path(_LEAST_PENALTY * weight / n_rows, weight / min(n_rows / 15, 50))
    return Recipe(designs, penalties, grids, [], [], has_stopgap=False)


def _designs(request: Request, n_rows: float, smoothing: float, n_synthetic: int) -> list[Design]:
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
