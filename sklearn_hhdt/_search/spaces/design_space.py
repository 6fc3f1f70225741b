"""A space of designs for MOHeadDTSearch: its axes, its genomes, and what the user asks of it."""

import itertools
import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._checks import suggestion
from ..._criteria import Criterion
from ..._design import genome
from ..._design.components import DEFAULTS, as_criterion
from ..._design.genome import Design
from ..._design.parameters import as_key
from ..._evolution.genes import Genes
from ..._evolution.loop import Species
from ..data.template import Template

Key = tuple[int, ...]  # a design on each axis

_PLAIN = {str, int, float, bool, type(None)}
# These change which rows and which kinds of column there are.
_INPUT_PARAMETERS = ("class_weight", "categorical_features", "ordered_categories", "weight_kind")


class Request(NamedTuple):
    own: Design  # the estimator's parameters
    named: dict[str, list[Any]]  # the grids of search_space, and the published genes that are held
    held: list[str]

    def grid(self, name: str, otherwise: Sequence[Any]) -> Sequence[Any]:
        if name in self.named:
            return self.named[name]
        return [self.own[name]] if name in self.held else otherwise

    def nearest(self, name: str) -> Any:
        """The estimator's own value, unless the user's grid lacks it."""
        grid = self.named.get(name, [self.own[name]])
        return next((value for value in grid if _are_equal(value, self.own[name])), grid[0])

    def mentions(self, name: str) -> bool:
        return name in self.named or name in self.held

    def turns_on(self, name: str) -> bool:
        """Whether any candidate is to have a parameter that by default is None or 0."""
        return any(self.grid(name, ()))


class Axis:
    """One choice in a design: a gene for the option, and perhaps a second for its parameter."""

    def __init__(self, options: list[list[Design]], has_parameter: bool = False) -> None:
        self.size = sum(map(len, options))  # counting repeats, as the paper does
        places: dict[Hashable, int] = {}
        self.designs: list[Design] = []
        n_values = max(genome.PARAMETER_GENE_VALUES, *map(len, options)) if has_parameter else 1
        self.gene_sizes = [len(options), n_values] if has_parameter else [len(options)]
        self.lookup = np.empty((len(options), n_values), np.intp)
        for option, grid in enumerate(options):
            keys = [as_key(design) for design in grid]
            for key, design in zip(keys, grid, strict=True):
                if places.setdefault(key, len(places)) == len(self.designs):
                    self.designs.append(design)
            self.lookup[option] = np.resize([places[key] for key in keys], n_values)

    def nearest(self, params: Design) -> int:
        """The design that agrees most with some parameters, the earlier ones above all."""
        agreement = [
            [_are_equal(params[name], v) for name, v in each.items()] for each in self.designs
        ]
        return agreement.index(max(agreement))

    def hold(self, values: Design) -> None:
        """Give some parameters one value in every design, and merge those that then agree."""
        changed = [design | values for design in self.designs]
        distinct = {as_key(design): design for design in changed}
        places = [list(distinct).index(as_key(design)) for design in changed]
        self.designs, self.lookup = list(distinct.values()), np.take(places, self.lookup)

    def genes(self, design: int) -> list[int]:
        return np.argwhere(self.lookup == design)[0, : len(self.gene_sizes)].tolist()


def single_axis(name: str, values: Sequence[Any]) -> Axis:
    return Axis([[{name: value}] for value in values])


class DesignSpace:
    """``axes`` have genes. Every genome stands for all the designs on ``path_axes``.

    ``start`` is the first candidate, if that is not the nearest to the estimator's own design.
    ``stopgap`` is what to score before it when time may run out, if it does not suit the scorer.
    """

    def __init__(
        self,
        request: Request,
        axes: list[Axis],
        founders: list[Design],
        path_axes: Sequence[Axis] = (),
        start: Design | None = None,
        stopgap: Design | None = None,
    ) -> None:
        self._genetic, self.axes = axes, [*axes, *path_axes]
        self._request, self._start, self._stopgap = request, start, stopgap
        self._path = list(itertools.product(*(range(len(axis.designs)) for axis in path_axes)))
        self.has_paths = bool(path_axes)
        self.size = math.prod(axis.size for axis in self.axes)
        sizes = np.array([n for axis in axes for n in axis.gene_sizes])
        self.species: Species = Genes(sizes)
        self.gene_sizes = sizes
        keys = dict.fromkeys(self._nearest(request.own | changes) for changes in founders)
        genomes = [self._genome(key) for key in keys]
        self.founders = np.array(genomes, int).reshape(len(keys), len(sizes))

    @property
    def is_default(self) -> bool:
        return self._start is not None

    @property
    def n_distinct(self) -> int:
        return math.prod(len(axis.designs) for axis in self.axes) + self.is_default

    @property
    def baseline(self) -> Key:
        return self._nearest(self._request.own) if self._start is None else ()

    @property
    def stopgap(self) -> Key | None:
        if self._stopgap is None:
            return None
        return tuple(axis.nearest(self._request.own | self._stopgap) for axis in self.axes)

    def drop_idle(self, idle: Collection[str]) -> None:
        """Leave as they are in the estimator the parameters that this data cannot judge."""
        own, named, _ = self._request
        for axis in self._genetic:
            held = {
                name: own[name] for name in axis.designs[0] if name in idle and name not in named
            }
            if held:
                axis.hold(held)

    def decode(self, genomes: np.ndarray) -> list[Key]:
        genes = iter(genomes.T)
        columns = [
            axis.lookup[next(genes), next(genes) if len(axis.gene_sizes) > 1 else 0].tolist()
            for axis in self._genetic
        ]
        return list(zip(*columns, strict=True))

    def path(self, key: Key) -> list[Key]:
        return [key + rest for rest in self._path]

    def params(self, key: Key) -> Design:
        if not key and self._start is not None:
            return self._start
        params: Design = {}
        for axis, design in zip(self.axes, key, strict=True):
            params |= axis.designs[design]
        return params

    def _nearest(self, params: Design) -> Key:
        return tuple(axis.nearest(params) for axis in self._genetic)

    def _genome(self, key: Key) -> list[int]:
        pairs = zip(self._genetic, key, strict=True)
        return [gene for axis, design in pairs for gene in axis.genes(design)]


def _are_equal(a: Any, b: Any) -> bool:
    are_plain = type(a) in _PLAIN and type(b) in _PLAIN
    return a == b if are_plain else as_key(a) == as_key(b)


def _plain(name: str, value: Any) -> Any:
    if name == "criterion" and isinstance(value, str | Criterion):
        return str(as_criterion(value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def varies_input(template: Template, search_space: Any) -> bool:
    """Whether candidates differ in how rows are weighted or encoded."""
    return any(name in read_request(template, search_space).named for name in _INPUT_PARAMETERS)


def read_request(template: Template, search_space: Any, holds_defaults: bool = True) -> Request:
    own = {name: _plain(name, x) for name, x in template.tree.get_params(False).items()}
    if search_space is not None and not isinstance(search_space, Mapping):
        raise ValueError(f"search_space must be a dict of lists of values; got {search_space!r}.")
    names = DEFAULTS | own
    changed = [name for name in names if template.is_changed(name)]
    held = [*changed, *template.held_at_default * holds_defaults]
    held = [name for name in names if name in held and name != "random_state"]
    grids = {name: [own[name]] for name in held if name in genome.GRIDS}
    for full_name, given in (search_space or {}).items():
        name = str(full_name).removeprefix(template.prefix)
        if name not in own:
            raise ValueError(
                f"search_space names {full_name!r}, which is not a parameter of "
                f"{type(template.tree).__name__}.{suggestion(name, own)}"
            )
        is_list = isinstance(given, list | tuple | range | np.ndarray)
        values = [_plain(name, value) for value in (given if is_list else [given])]
        if not values:
            raise ValueError(f"search_space gives no value for {full_name!r}.")
        is_own = len(values) == 1 and _are_equal(values[0], own[name])
        if name in held and name in changed and not is_own:
            raise ValueError(
                f"The estimator holds {name}={own[name]!r} for every candidate, but search_space "
                "varies it. Set it in only one of the two."
            )
        for value in values:
            template.tree._check_design({name: value})
        if name == "random_state" and not all(isinstance(value, int) for value in values):
            raise ValueError("search_space may give only integers for random_state.")
        grids[name] = values
    return Request(DEFAULTS | own, grids, held)


class Space(Protocol):
    """The candidates of a search. A key names one; None stands for an invalid genome."""

    species: Species
    founders: np.ndarray  # genomes for the first generation
    has_paths: bool

    @property
    def baseline(self) -> Hashable:
        """The estimator's own design."""

    @property
    def stopgap(self) -> Hashable:
        """One that suits the scorer better, for a run that may have time for no other."""

    def decode(self, genomes: np.ndarray) -> Sequence[Hashable]: ...

    def path(self, key: Any) -> Sequence[Hashable]:
        """The candidates that come almost free with one, as they share its grown tree."""

    def params(self, key: Any) -> dict[str, Any]: ...
