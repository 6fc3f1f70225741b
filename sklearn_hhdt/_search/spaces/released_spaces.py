"""The default space of release 0.2, whose checkpoints did not record it."""

import numpy as np

from ..._design.genome import Design
from ..execution.workload import Workload
from .default_space import Aims
from .design_space import Request
from .paths import Recipe, class_penalties, measure


def format2_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    n_rows, class_rows = measure(workload.datasets)
    taught: Design = {"binary_splits": "one_vs_rest", "missing_distribute": "learned"}
    taught |= {"teacher": "auto", "criterion": "mutual_information", "min_samples_branch": 1}
    untaught = taught | {"teacher": None}
    if aims.probabilities:
        common = {"loss": "log_loss", "min_samples_branch": max(2, round(n_rows / 2_000))}
        taught |= common | {"smoothing": 0.0}
        untaught |= common | {"smoothing": float(np.clip(round(n_rows / 100), 1, 30))}
    designs = [taught, untaught] if class_rows < 5_000 else [untaught]
    grouped = designs[0] | {"binary_splits": True}
    if not aims.probabilities and n_rows < 10_000:
        criterion = "gain * (1 + margin) / sqrt(split_info * B)"
        designs = [design | {"criterion": criterion} for design in designs]
    designs += [grouped] * (n_rows >= 2_000)
    penalties = class_penalties(n_rows, request.own["cost_matrix"])
    return Recipe(designs, penalties, {}, workload.idle_parameters, [], aims.probabilities)
