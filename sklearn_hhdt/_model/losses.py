"""The table of losses, and the links between a score and an answer."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, kl_div, logit, softmax


class Link(NamedTuple):
    name: str
    of: Callable[[Any], Any]  # from answers to scores
    inverse: Callable[[Any], Any]


IDENTITY, LOG = Link("identity", np.asarray, np.asarray), Link("log", np.log, np.exp)
LOGIT = Link("logit", logit, expit)  # of the second of two classes
SOFTMAX = Link("softmax", np.log, lambda scores: softmax(scores, axis=1))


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
AMOUNT_LOSSES = {loss.name: loss for loss in (SQUARED_ERROR, POISSON, GAMMA, TWEEDIE)}
# Times to an event are counts of events, with the baseline's cumulative hazard as exposure.
HAZARD = POISSON._replace(name="hazard", title="proportional hazards")
LOSSES = AMOUNT_LOSSES | {HAZARD.name: HAZARD}


class LogLoss(NamedTuple):
    """For shares of classes, of which two need only one column. Its methods are as in `Loss`."""

    link: Link

    def of(self, y: Any, mean: Any) -> np.ndarray:
        own = -y * np.log(np.maximum(mean, 1e-300))
        return own - (1 - y) * np.log(np.maximum(1 - mean, 1e-300)) if self.link is LOGIT else own

    def gradient(self, y: Any, mean: Any) -> np.ndarray:
        return mean - y

    def hessian(self, mean: Any) -> np.ndarray:
        return mean * (1 - mean)


def loss_named_in(params: Mapping[str, Any]) -> Loss:
    """It is for the checks of parameters to refuse a name that is not known."""
    loss = LOSSES.get(str(params["loss"]), SQUARED_ERROR)
    return loss._replace(**{name: params[name] for name in loss.uses})
