"""Which checkpoint log, and which seed, belong to a run."""

from typing import Any

from sklearn import get_config

from ..._checks import draw_seed
from ..._storage.checkpoint import Checkpoint
from ..._storage.fingerprint import changed_parameters, fingerprint
from ..._storage.format1_keys import format1_key, format1_seed
from ..data.dataset import Dataset
from ..data.template import Template

# Settings that do not change which candidates are met, or how they score.
_NOT_IN_KEY = (
    "checkpoint", "cv", "max_cache_bytes", "max_time", "n_generations", "n_iter_no_change",
    "n_jobs", "random_state", "refit", "selection", "verbose",
)  # fmt: skip


def _plain(datasets: list[Dataset]) -> list[tuple[Any, ...]]:
    return [
        (t.name, t.X, (t.labels.classes, t.labels.codes), t.weights, t.groups) for t in datasets
    ]


def choose_seed(search: Any, datasets: list[Dataset]) -> int:
    if search.random_state is None and search.checkpoint is not None:
        return format1_seed(_plain(datasets))  # from the data, or a rerun could not resume
    return draw_seed(search.random_state)


def open_checkpoint(
    search: Any, template: Template, datasets: list[Dataset], splits: Any, seed: int
) -> Checkpoint:
    if search.checkpoint is None:
        return Checkpoint()
    plain, changed = _plain(datasets), changed_parameters(search)
    settings = {name: value for name, value in changed.items() if name not in _NOT_IN_KEY}
    if settings.get("scoring") == "f1_weighted":  # the default of the first releases
        del settings["scoring"]
    settings = dict(sorted((settings | {"estimator": template.estimator}).items()))
    is_scored_unweighted = [t.weights is not None and t.test_weights is None for t in datasets]
    context = [template.weighted, is_scored_unweighted, get_config()["transform_output"]]
    if search.strategy == "exhaustive" and template.held_at_default:  # its steps go by number
        context.append(template.held_at_default)
    key, name = fingerprint([plain, splits, seed, settings, context])[:32], type(search).__name__
    is_as_released = template.weighted == ("",) and not any(is_scored_unweighted)
    is_as_released &= datasets[0].target.decides and not template.is_card
    is_as_released &= not isinstance(search.estimator, list | tuple)
    older = format1_key(search, plain, splits, seed) if is_as_released else None
    return Checkpoint(search.checkpoint, f"{name}-{key}", older and f"{name}-{older}")
