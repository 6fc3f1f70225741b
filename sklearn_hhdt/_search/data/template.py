"""The estimator that a search varies: a model, or a pipeline that ends in one."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from sklearn import config_context
from sklearn.base import clone

from ..._cards.design import shared_parameters
from ..._design.parameters import as_key, data_parameters, is_default
from ..._estimators import CARDS, TREES, EvolvedSplitTreeClassifier, HeadDTRegressor
from ..._meta import final_step, leading_steps, open_seeds
from ..._model.losses import LOSSES
from ..._storage.state import constructor_defaults
from ..scoring.routing import weight_request

_TEACHING = ("teacher", "random_state", "loss", "n_synthetic")


class Preparation(NamedTuple):
    """The parameters that shape the training data, and keys for the stages of making it."""

    params: dict[str, Any]
    encoding: Hashable
    teacher: Hashable
    key: Hashable


class Template(NamedTuple):
    estimator: Any
    tree: Any  # the last step
    prefix: str  # of the classifier's parameters within the estimator's
    seeds: dict[str, int]  # for each random_state that was left open, by its full name
    own_params: dict[str, Any]  # the classifier's
    weighted: tuple[str, ...]  # the prefixes of the steps that get sample_weight

    @property
    def has_transformers(self) -> bool:
        return self.tree is not self.estimator

    @property
    def is_stock(self) -> bool:
        """A subclass may fit or predict in its own way, so no shortcut is safe for it."""
        return type(self.tree) in (*TREES, *CARDS)

    @property
    def is_card(self) -> bool:
        return isinstance(self.tree, CARDS)

    def is_changed(self, name: str) -> bool:
        """From the default of its own class."""
        defaults = constructor_defaults(type(self.tree))
        return name in defaults and not is_default(name, self.own_params[name], defaults)

    @property
    def held_at_default(self) -> list[str]:
        """The parameters that the user gave, though at their default values."""
        given = [name for name in self.tree._given if name in self.own_params]
        return [name for name in given if not self.is_changed(name)]

    def full_params(self, params: dict[str, Any]) -> dict[str, Any]:
        if not self.prefix:
            return self.seeds | params
        return self.seeds | {self.prefix + name: value for name, value in params.items()}

    def preparation(self, params: dict[str, Any]) -> Preparation:
        params = self.own_params | params
        shaping = data_parameters(shared_parameters(params) if self.is_card else params)
        encoding = as_key([value for name, value in shaping.items() if name not in _TEACHING])
        encoding = encoding, LOSSES.get(shaping["loss"])
        teacher = encoding, as_key(shaping["teacher"]), shaping["random_state"], shaping["loss"]
        return Preparation(shaping, encoding, teacher, (teacher, shaping["n_synthetic"]))

    def fit(self, estimator: Any, X: Any, y: Any, weights: Any) -> Any:
        """Fit a copy of the estimator."""
        extra = {} if weights is None else {p + "sample_weight": weights for p in self.weighted}
        with config_context(enable_metadata_routing=False):
            return estimator.fit(X, y, **extra)


def make_template(estimator: Any, allowed: tuple[type, ...], seed: int) -> Template:
    if type(final_step(estimator)[0]) is HeadDTRegressor and HeadDTRegressor not in allowed:
        raise ValueError(
            "This search evolves a criterion over class counts, which a regressor does not "
            "have. Use MOHeadDTSearch(HeadDTRegressor())."
        )
    if not isinstance(final_step(estimator)[0], allowed):
        names = " or ".join(cls.__name__ for cls in allowed)
        raise ValueError(
            f"estimator must be {names}, or a Pipeline ending in one; got {estimator!r}."
        )
    estimator = clone(estimator)
    seeds = open_seeds(estimator, seed)
    classifier, prefix = final_step(estimator)
    is_c45 = isinstance(classifier, EvolvedSplitTreeClassifier)
    if is_c45 and classifier.teacher is None and classifier.growth == "greedy":
        seeds.pop(prefix + "random_state", None)  # nothing in it is random
    estimator.set_params(**seeds)
    # The classifier gets the weights unless it declines them, and a transformer only if it asks.
    asking = (name for name, step in leading_steps(estimator) if weight_request(step, "fit"))
    weighted = [f"{name}__" for name in asking]
    weighted += [prefix] * (weight_request(classifier, "fit") is not False)
    return Template(
        estimator, classifier, prefix, seeds, classifier._checked_params(), tuple(weighted)
    )
