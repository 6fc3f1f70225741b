"""The designs that MOHeadDTSearch chooses among, and their genomes."""

import math
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np

from .._checks import suggestion
from .._classifiers import HeadDTClassifier, genome
from .._classifiers.genome import Setting
from .._classifiers.parameters import HOLDOUT_PRUNERS, as_criterion, check_parameters
from .._criteria import Criterion
from .._evolution.genes import Genes
from .._evolution.loop import Species
from .._induction.design import BINARY_SPLITS
from .template import Template

Key = tuple[int, ...]  # a setting on each axis

_INPUT_PARAMETERS = ("class_weight", "categorical_features")

# Textbook algorithms, as changes to C4.5, for the first generation.
_CLASSICS: list[Setting] = [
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
_PROVEN: list[Setting] = [
    {
        "criterion": criterion,
        "binary_splits": "one_vs_rest",
        "min_samples_branch": 1,
        "confidence_factor": confidence,
    }
    for criterion in (*_EXTRA_CRITERIA[:2], "mantaras", "mutual_information")
    for confidence in (0.03, 0.1, 0.25)
]


class Axis:
    """One choice in a design: a gene for the option, and perhaps a second for its parameter."""

    def __init__(self, options: list[list[Setting]], has_parameter: bool = False) -> None:
        self.size = sum(map(len, options))  # counting repeats, as the paper does
        places: dict[str, int] = {}
        self.settings: list[Setting] = []
        n_values = max(genome.PARAMETER_GENE_VALUES, *map(len, options)) if has_parameter else 1
        self.gene_sizes = [len(options), n_values] if has_parameter else [len(options)]
        self.lookup = np.empty((len(options), n_values), np.intp)
        for option, grid in enumerate(options):
            for setting in grid:
                if places.setdefault(repr(setting), len(places)) == len(self.settings):
                    self.settings.append(setting)
            self.lookup[option] = np.resize([places[repr(setting)] for setting in grid], n_values)

    def nearest(self, params: Setting) -> int:
        """The setting that agrees most with some parameters, the earlier ones above all."""
        agreement = [[params[name] == v for name, v in each.items()] for each in self.settings]
        return agreement.index(max(agreement))

    def pin(self, setting: int) -> None:
        """Make every value of the genes mean one setting."""
        self.settings = [self.settings[setting]]
        self.lookup[:] = 0

    def genes(self, setting: int) -> list[int]:
        return np.argwhere(self.lookup == setting)[0, : len(self.gene_sizes)].tolist()


class DesignSpace:
    def __init__(self, template: Template, search_space: Any, is_seeded: bool) -> None:
        own = {name: _plain(name, x) for name, x in template.classifier.get_params().items()}
        named = _named_grids(search_space, template, own)
        grids = {**genome.GRIDS, **(_seeded_grids(named) if is_seeded else {}), **named}
        # A stop parameter that the user names applies throughout, so it leaves the stop gene.
        free_stops = [name for name in genome.STOP_PARAMETERS if name not in named]
        unstopped = {name: own[name] for name in free_stops}
        unused = {
            name: own[name] if own[name] in grids[name] else grids[name][0]
            for names in genome.PRUNER_PARAMETERS.values()
            for name in names
        }

        def single(name: str) -> Axis:
            return Axis([[{name: value}] for value in grids[name]])

        stops = [[unstopped | s for s in grid] for grid in genome.stop_rules(free_stops, grids)]
        pruners = [[s | unused | s for s in grid] for grid in genome.pruners(grids)]
        others = [
            name for name in named if name not in genome.GRIDS or name in genome.STOP_PARAMETERS
        ]
        self.axes = [
            single("criterion"),
            single("binary_splits"),
            Axis(stops, has_parameter=True),
            *map(single, genome.MISSING_PARAMETERS),
            Axis(pruners, has_parameter=True),
            *map(single, others),
        ]
        self.size = math.prod(axis.size for axis in self.axes)
        self.varies_input = any(name in named for name in _INPUT_PARAMETERS)
        self.species: Species = Genes(np.array([n for axis in self.axes for n in axis.gene_sizes]))
        self.baseline: Hashable = self._nearest(own)
        self._own, self._named = own, named
        keys = dict.fromkeys(self._nearest(own | changes) for changes in _CLASSICS + _PROVEN)
        founders = np.array([self._genome(key) for key in keys])
        self.founders = founders if is_seeded else founders[:0]

    def drop_idle(self, idle: Collection[str]) -> None:
        """Leave as they are in the estimator the parameters that this data cannot judge."""
        for axis in self.axes:
            if any(name in idle and name not in self._named for name in axis.settings[0]):
                axis.pin(axis.nearest(self._own))
        self.baseline = self._nearest(self._own)

    def decode(self, genomes: np.ndarray) -> list[Key]:
        genes = iter(genomes.T)
        columns = [
            axis.lookup[next(genes), next(genes) if len(axis.gene_sizes) > 1 else 0].tolist()
            for axis in self.axes
        ]
        return list(zip(*columns, strict=True))

    def params(self, key: Key) -> Setting:
        params: Setting = {}
        for axis, setting in zip(self.axes, key, strict=True):
            params |= axis.settings[setting]
        return params

    def _nearest(self, params: Setting) -> Key:
        return tuple(axis.nearest(params) for axis in self.axes)

    def _genome(self, key: Key) -> list[int]:
        return [
            g for axis, setting in zip(self.axes, key, strict=True) for g in axis.genes(setting)
        ]


def _seeded_grids(named: Collection[str]) -> genome.Grids:
    """Where the default space differs from the published one."""
    # A holdout pruner wastes rows, and wins mostly by a lucky draw that the refit does not repeat.
    skipped = () if "holdout_fraction" in named else HOLDOUT_PRUNERS
    return {
        "criterion": (*genome.GRIDS["criterion"], *_EXTRA_CRITERIA),
        "binary_splits": BINARY_SPLITS,
        "pruning": [pruner for pruner in genome.GRIDS["pruning"] if pruner not in skipped],
    }


def _plain(name: str, value: Any) -> Any:
    if name == "criterion" and isinstance(value, str | Criterion):
        return str(as_criterion(value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _named_grids(search_space: Any, template: Template, own: Setting) -> dict[str, list[Any]]:
    """The grids that the user gives, and one value for each parameter that the estimator holds."""
    if search_space is not None and not isinstance(search_space, Mapping):
        raise ValueError(f"search_space must be a dict of lists of values; got {search_space!r}.")
    defaults = HeadDTClassifier().get_params()
    held = [name for name in defaults if name != "random_state" and own[name] != defaults[name]]
    grids = {name: [own[name]] for name in held if name in genome.GRIDS}
    for full_name, given in (search_space or {}).items():
        name = str(full_name).removeprefix(template.prefix)
        if name not in own:
            raise ValueError(
                f"search_space names {full_name!r}, which is not a parameter of "
                f"{type(template.classifier).__name__}.{suggestion(name, own)}"
            )
        is_list = isinstance(given, list | tuple | range | np.ndarray)
        values = [_plain(name, value) for value in (given if is_list else [given])]
        if not values:
            raise ValueError(f"search_space gives no value for {full_name!r}.")
        if name in held and values != [own[name]]:
            raise ValueError(
                f"The estimator holds {name}={own[name]!r} for every candidate, but search_space "
                "varies it. Set it in only one of the two."
            )
        for value in values:
            check_parameters({name: value})
        if name == "random_state" and not all(isinstance(value, int) for value in values):
            raise ValueError("search_space may give only integers for random_state.")
        grids[name] = values
    return grids
