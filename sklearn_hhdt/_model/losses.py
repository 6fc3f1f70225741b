"""The table of losses for amounts, and the links between a score and an answer."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import kl_div


class Link(NamedTuple):
    name: str
    of: Callable[[Any], Any]  # from answers to scores
    inverse: Callable[[Any], Any]


IDENTITY, LOG = Link("identity", np.asarray, np.asarray), Link("log", np.log, np.exp)


class Loss(NamedTuple):
    """A deviance, under which the variance of an amount goes as its mean to some power."""

    name: str
    title: str
    power: float
    link: Link
    domain: str = ""  # in words
    allows_zero: bool = True
    uses: tuple[str, ...] = ()  # its fields that are parameters of an estimator

    def check(self, y: np.ndarray) -> None:
        if self.link is IDENTITY:
            return
        if (lowest := y.min()) < 0 or not (lowest or self.allows_zero):
            found = f"the negative {lowest}" if lowest else "a 0"
            raise ValueError(f"loss={self.name!r} needs {self.domain}, but y has {found}.")

    def of(self, y: Any, mean: Any) -> np.ndarray:
        """Half the deviance, by row. The weighted mean of ``y`` is the best constant."""
        if 1 < (p := self.power) < 2:
            return ((y ** (2 - p) - mean ** (2 - p)) / (2 - p) - (y - mean) * mean ** (1 - p)) / (
                1 - p
            )
        if self.power == 2:
            return np.log(mean / y) + y / mean - 1
        return kl_div(y, mean) if self.power else (y - mean) ** 2 / 2

    def gradient(self, y: Any, mean: Any) -> np.ndarray:
        """With respect to the score."""
        return (mean - y) * mean ** (1 - self.power) if self.power else mean - y

    def hessian(self, mean: Any) -> np.ndarray:
        """Its expectation, which is never negative."""
        return mean ** (2 - self.power) if self.power else np.ones_like(mean)


SQUARED_ERROR = Loss("squared_error", "squared error", 0.0, IDENTITY)
POISSON = Loss("poisson", "Poisson deviance", 1.0, LOG, "counts or rates")
GAMMA = Loss("gamma", "gamma deviance", 2.0, LOG, "amounts above 0", allows_zero=False)
TWEEDIE = Loss("tweedie", "Tweedie deviance", 1.5, LOG, "amounts from 0 up", uses=("power",))
LOSSES = {loss.name: loss for loss in (SQUARED_ERROR, POISSON, GAMMA, TWEEDIE)}


def loss_named_in(params: Mapping[str, Any]) -> Loss:
    """It is for the checks of parameters to refuse a name that is not known."""
    loss = LOSSES.get(str(params["loss"]), SQUARED_ERROR)
    return loss._replace(**{name: params[name] for name in loss.uses})
