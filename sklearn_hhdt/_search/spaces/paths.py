"""A space of a few ways to grow a tree, each with a path of sizes that one grown tree serves."""

from typing import Any, NamedTuple

import numpy as np

from ..._data.costs import cost_values
from ..._design import genome
from ..._design.components import COMPONENTS, options_of
from ..._design.genome import Design
from ..data.dataset import Dataset
from .design_space import Axis, DesignSpace, Request, single_axis

_N_PENALTIES, _MAX_OTHER_VALUES = 18, 8


class Recipe(NamedTuple):
    """All that a release chooses of a default space, as plain data that a checkpoint keeps."""

    designs: list[Design]  # which all have the same keys
    penalties: list[Any]
    grids: dict[str, list[Any]]  # besides the user's
    idle: list[str]  # the parameters that the data cannot judge
    ensured: list[str]  # those in which the estimator's own design follows the first of ours
    has_stopgap: bool
    size: str = ""  # the one parameter of the path, whose values are then ``penalties``


def measure(datasets: list[Dataset]) -> tuple[float, float]:
    """The rows of a typical dataset, and of each of its lesser classes."""
    sizes = [(_total_weight(each), _rows_of_a_lesser_class(each)) for each in datasets]
    return tuple(np.median(sizes, axis=0).tolist())


def space_of_paths(request: Request, recipe: Recipe) -> DesignSpace:
    designs, request = recipe.designs, request._replace(named=request.named | recipe.grids)
    own, named, _ = request
    if any(map(request.mentions, options_of("missing_distribute")["learned"].overrides)):
        designs = [design | {"missing_distribute": own["missing_distribute"]} for design in designs]
    # What the user sets or lists replaces the designs' own choice.
    given = [name for name in designs[0] if request.mentions(name)]
    designs = [{name: x for name, x in each.items() if name not in given} for each in designs]
    if recipe.size:  # of a model that has no pruners to choose among
        sizes = single_axis(recipe.size, request.grid(recipe.size, recipe.penalties))
    else:
        sizes = _size_path(request, recipe.penalties)
    others = [name for name in dict.fromkeys([*given, *named]) if name not in sizes.designs[0]]
    axes = [Axis([[each] for each in _distinct(designs)])]
    axes += [single_axis(name, request.grid(name, ())) for name in others]
    start = {name: request.nearest(name) for axis in (*axes, sizes) for name in axis.designs[0]}
    start |= {name: designs[0][name] for name in recipe.ensured if name in designs[0]}
    quickest = min(
        designs, key=lambda each: (bool(each.get("teacher")), each.get("growth") == "evolved")
    )
    stopgap = quickest | sizes.designs[len(sizes.designs) // 2] if recipe.has_stopgap else None
    space = DesignSpace(request, axes, designs, [sizes], start, stopgap)
    space.drop_idle(recipe.idle)
    return space


def _distinct(designs: list[Design]) -> list[Design]:
    return [each for place, each in enumerate(designs) if each not in designs[:place]]


def _total_weight(dataset: Dataset) -> float:
    if dataset.weights is None:
        return len(dataset.labels.codes)
    n_rows = int(np.count_nonzero(dataset.weights))
    return n_rows if dataset.is_scale_free else float(max(dataset.weights.sum(), n_rows))


def _rows_of_a_lesser_class(dataset: Dataset) -> float:
    """The mean size of the classes other than the commonest."""
    sizes = np.bincount(dataset.labels.codes)
    return (sizes.sum() - sizes.max()) / max(1, len(sizes) - 1)


def _size_path(request: Request, penalties: list[float]) -> Axis:
    """Leaf penalties; or the pruners that the user asks for, by name or through a parameter."""
    options = options_of("pruning")
    implied = [pruner for pruner in options if any(map(request.mentions, options[pruner].uses))]
    if not request.mentions("holdout_fraction"):  # a holdout wins mostly by a lucky draw
        implied = [pruner for pruner in implied if "holdout_fraction" not in options[pruner].uses]
    grids = {"pruning": request.grid("pruning", implied or ["leaf_penalty"])}
    for name in (name for pruner in grids["pruning"] for name in options[pruner].uses):
        values = genome.GRIDS.get(name) or COMPONENTS[name].grid or [request.own[name]]
        values = values[:: -(-len(values) // _MAX_OTHER_VALUES)]
        grids[name] = request.grid(name, penalties if name == "leaf_penalty" else values)
    unused = {name: request.nearest(name) for name in grids}
    return Axis([[unused | design] for grid in genome.pruners(grids) for design in grid])


def class_penalties(n_rows: float, cost_matrix: Any) -> list[float]:
    """From a nearly full tree to a few leaves, in even steps of the logarithm."""
    costs = np.ones(1) if cost_matrix is None else cost_values(cost_matrix).ravel()
    low, high = (costs[costs > 0].min(), costs.max()) if costs.any() else (1.0, 1.0)
    return penalty_path(low * max(0.18, n_rows / 50_000), (low * high) ** 0.5 * max(2, n_rows / 25))


def penalty_path(least: float, most: float) -> list[float]:
    return sorted({float(f"{each:.2g}") for each in np.geomspace(least, most, _N_PENALTIES)})
