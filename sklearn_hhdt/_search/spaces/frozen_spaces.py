"""The published space, and the defaults of the releases whose checkpoints did not record them."""

import numpy as np

from ..._design import genome
from ..._design.components import COMPONENTS, options_of
from ..._design.genome import Design
from ..execution.workload import Workload
from .default_space import Aims, class_recipe
from .design_space import Axis, DesignSpace, Request, single_axis
from .paths import Recipe, class_penalties, measure

# The first release's default search is kept, so that its checkpoints resume.
# Textbook algorithms, as changes to C4.5, for the first generation.
_CLASSICS: list[Design] = [
    {},
    {"binary_splits": True},
    {"criterion": "gini", "binary_splits": True},
    {"criterion": "mutual_information", "binary_splits": True},
]


# Criteria that resist features with many values, and prefer a wide gap among cuts that tie.
_EXTRA_CRITERIA = (
    "gain * (1 + margin) / sqrt(split_info * B)",
    "gain * (1 + margin) * (1 + separation) / sqrt(split_info * B)",
    "gini_gain * (1 + margin) / B",
)
# Growing in full and pruning hard does better than stopping early, on most tables.
_PROVEN: list[Design] = [
    {
        "criterion": criterion,
        "binary_splits": "one_vs_rest",
        "min_samples_branch": 1,
        "confidence_factor": confidence,
    }
    for criterion in (*_EXTRA_CRITERIA[:2], "mantaras", "mutual_information")
    for confidence in (0.03, 0.1, 0.25)
]


def published_space(request: Request) -> DesignSpace:
    return DesignSpace(request, _axes(request, genome.GRIDS), [])


def format1_space(request: Request) -> DesignSpace:
    holdouts = () if "holdout_fraction" in request.named else ("cost_complexity", "reduced_error")
    changes = {
        "criterion": (*genome.GRIDS["criterion"], *_EXTRA_CRITERIA),
        "binary_splits": (False, True, "one_vs_rest"),
        "pruning": [pruner for pruner in genome.GRIDS["pruning"] if pruner not in holdouts],
    }
    return DesignSpace(request, _axes(request, {**genome.GRIDS, **changes}), _CLASSICS + _PROVEN)


def _axes(request: Request, own_grids: genome.Grids) -> list[Axis]:
    own, named, _ = request
    grids = {**own_grids, **named}
    # A later pruner enters only by name, and then brings the grids of its parameters.
    uses = [name for pruner in grids["pruning"] for name in options_of("pruning")[pruner].uses]
    later = [name for name in dict.fromkeys(uses) if COMPONENTS[name].grid]
    grids |= {name: request.grid(name, COMPONENTS[name].grid) for name in later}
    unused = {
        name: own[name] if own[name] in grids[name] else grids[name][0]
        for name in (*genome.PRUNER_PARAMETERS, *later)
    }
    # A stop parameter that the user names applies throughout, so it leaves the stop gene.
    free_stops = [name for name in genome.STOP_PARAMETERS if name not in named]
    unstopped = {name: own[name] for name in free_stops}
    stops = [[unstopped | s for s in grid] for grid in genome.stop_rules(free_stops, grids)]
    in_genes = {name: grids[name] for name in ("pruning", *unused)}
    pruners = [[s | unused | s for s in grid] for grid in genome.pruners(in_genes)]
    in_axes = {*genome.GRIDS, *later} - {*genome.STOP_PARAMETERS}
    others = [name for name in named if name not in in_axes]
    return [
        *(single_axis(name, grids[name]) for name in ("criterion", "binary_splits")),
        Axis(stops, has_parameter=True),
        *(single_axis(name, grids[name]) for name in genome.MISSING_PARAMETERS),
        Axis(pruners, has_parameter=True),
        *(single_axis(name, grids[name]) for name in others),
    ]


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


def format3_recipe(request: Request, workload: Workload, aims: Aims) -> Recipe:
    """For classes."""
    recipe = class_recipe(request, workload, aims)
    for design in recipe.designs:
        design.pop("n_offspring", None)
    return recipe
