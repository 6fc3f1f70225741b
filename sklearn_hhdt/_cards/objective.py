"""A loss on some rows, and the points that make it least."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize

from .._model.cards import Rule
from .._model.curves import RiskSets
from .._model.losses import HAZARD, IDENTITY, SOFTMAX

_MAX_SCORE = 60.0  # beyond which an exponential is of no use
_MAX_STEPS, _MAX_HALVINGS = 60, 20
_MAX_COUPLED = 400  # unknowns, past which each class is solved for on its own


class Local(NamedTuple):
    """The loss at some scores; and by row and score, its gradient and its curvature."""

    loss: float
    gradient: np.ndarray
    hessian: np.ndarray
    means: np.ndarray


class Objective:
    def __init__(self, X: np.ndarray, y: np.ndarray, weights: Any, cases: Any, loss: Any) -> None:
        """``y`` has a column for each score. A row may stand for several ``cases``."""
        # By column, here and in the scores, as NumPy is slow to add up a few classes in each row.
        self.X, self.y = X, np.asfortranarray(y)
        self.weights, self.cases, self.loss = weights, cases, loss

    def take(self, rows: np.ndarray, factors: np.ndarray) -> "Objective":
        weights, cases = self.weights[rows] * factors, self.cases[rows]
        return type(self)(self.X[rows], self.y[rows], weights, cases, self.loss)

    @property
    def n_scores(self) -> int:
        return self.y.shape[1]

    @property
    def _is_deviance(self) -> bool:
        return hasattr(self.loss, "power")

    def classes(self) -> np.ndarray | None:
        """A number for each row; None for amounts."""
        if self._is_deviance:
            return None
        return (self.y @ np.arange(1, self.n_scores + 1)).astype(np.intp)

    def means(self, scores: np.ndarray) -> np.ndarray:
        link = self.loss.link
        return scores if link is IDENTITY else link.inverse(scores.clip(-_MAX_SCORE, _MAX_SCORE))

    def by_row(self, scores: np.ndarray, rows: np.ndarray, around: Local) -> np.ndarray:
        """The losses of some rows at other scores, while all else stays."""
        return self.weights[rows] * self.loss.of(self.y[rows], self.means(scores)).sum(axis=1)

    def at(self, scores: np.ndarray) -> Local:
        means, weights = self.means(scores), self.weights[:, None]
        total = float(np.sum(weights * self.loss.of(self.y, means)))
        slopes, curves = self.loss.gradient(self.y, means), self.loss.hessian(means)
        return Local(total, weights * slopes, weights * curves, means)

    def noise(self, local: Local, n_unknowns: int) -> float:
        """Twice the loss that a needless rule saves on average, for each of its free points."""
        if not self._is_deviance:  # the spread of classes follows from their shares
            return self._noise_of_weights(local)
        n_cases = self.cases.sum()
        spread = np.sum(local.gradient[:, 0] ** 2 / self.cases) / local.hessian.sum()
        return max(float(spread * n_cases / max(n_cases - n_unknowns, 1)), 1e-14)

    def _noise_of_weights(self, local: Local) -> float:
        curvature = local.hessian.sum(axis=1) + 1e-300
        return float(np.average(self.weights / self.cases, weights=curvature))


class CoxObjective(Objective):
    """The partial likelihood, with Breslow's ties. ``y`` holds events and times."""

    n_scores = 1

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: Any, cases: Any, loss: Any) -> None:
        super().__init__(X, y, weights, cases, HAZARD)
        self._sets, self._events = RiskSets(y), weights * y["event"]

    def classes(self) -> np.ndarray:
        return self.y["event"].astype(np.intp)

    def exposures(self, hazards: np.ndarray) -> np.ndarray:
        return self._sets.exposures(self._sets.jumps(self.weights, hazards))

    def by_row(self, scores: np.ndarray, rows: np.ndarray, around: Local) -> np.ndarray:
        expected = around.hessian[rows] * self.means(scores) / around.means[rows]
        return expected[:, 0] - self._events[rows] * scores[:, 0]

    def at(self, scores: np.ndarray) -> Local:
        hazards = self.means(scores)[:, 0]
        jumps = self._sets.jumps(self.weights, hazards)
        total = -self._events @ np.log(hazards) - self._sets.events(self.weights) @ np.log(jumps)
        expected = (self.weights * self._sets.exposures(jumps) * hazards)[:, None]
        return Local(float(total), expected - self._events[:, None], expected, hazards[:, None])

    def noise(self, local: Local, n_unknowns: int) -> float:
        return self._noise_of_weights(local)


class Fit(NamedTuple):
    points: np.ndarray  # by column of the table, and by score
    scores: np.ndarray
    local: Local
    cost: float  # the loss and the ridge


def column_of(rule: Rule, X: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return rule.of(X) / rule.span


def table_of(rules: Any, X: np.ndarray) -> np.ndarray:
    """A line of ones, for the base, and one for each rule."""
    table = np.ones((1 + len(rules), len(X)))
    for line, rule in zip(table[1:], rules, strict=True):
        line[:] = column_of(rule, X)
    return table


def solve(
    objective: Objective,
    table: np.ndarray,
    start: np.ndarray,
    ridge: np.ndarray,
    signs: np.ndarray,
    tolerance: float,
    offset: Any = 0.0,
) -> Fit:
    """Newton's method. A line of the table with a sign gets no points of the other sign."""

    def tried(points: np.ndarray) -> Fit:
        local = objective.at(scores := (points.T @ table).T + offset)
        return Fit(points, scores, local, local.loss + float(np.sum(ridge @ points**2)) / 2)

    fit, step_for = tried(start), None
    for _ in range(_MAX_STEPS):
        slope = table @ fit.local.gradient + ridge[:, None] * fit.points
        # The last curvature is near enough to tell that no step is left to take.
        if step_for and -np.sum(slope * step_for(fit.points, slope)) <= tolerance:
            break
        step_for = _newton_steps(objective, table, fit.local, ridge, signs)
        step = step_for(fit.points, slope)
        if -np.sum(slope * step) <= 2 * tolerance:
            break
        trials = (tried(fit.points + step / 2**halvings) for halvings in range(_MAX_HALVINGS))
        if (better := next((each for each in trials if each.cost < fit.cost), None)) is None:
            break
        fit = better
    return fit


def curvatures(table: np.ndarray, hessian: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """A matrix for each score."""
    matrices = np.array([(table * each) @ table.T for each in hessian.T]) + np.diag(ridge)
    return matrices + np.eye(len(ridge)) * (1e-11 * matrices.max() + 1e-300)


def _newton_steps(
    objective: Objective, table: np.ndarray, local: Local, ridge: Any, signs: Any
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From points and their slope to a step, under the curvature at one place."""
    if objective.loss.link is not SOFTMAX:
        return functools.partial(_bounded_step, curvatures(table, local.hessian, ridge)[0], signs)
    blocks = curvatures(table, local.means * objective.weights[:, None], ridge)
    if len(blocks) * len(table) > _MAX_COUPLED:  # alone they overstate it, and so are safe
        return lambda _, slope: -np.linalg.solve(blocks, slope.T[:, :, None])[:, :, 0].T
    coupled = _coupled(blocks, table, local.means.T * np.sqrt(objective.weights))
    return lambda _, slope: -np.linalg.solve(coupled, slope.T.ravel()).reshape(len(blocks), -1).T


def _bounded_step(curvature: np.ndarray, signs: Any, points: Any, slope: Any) -> np.ndarray:
    goal = points[:, 0] - np.linalg.solve(curvature, slope[:, 0])
    if (signs * goal < 0).any():
        root = linalg.cholesky(curvature / curvature.max())
        bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
        goal = np.clip(optimize.lsq_linear(root, root @ goal, bounds, "bvls").x, *bounds)
    return goal[:, None] - points


def _coupled(blocks: np.ndarray, table: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The curvature between all lines of all classes. ``shares`` are times the root of weight."""
    (n_classes, n_lines, _), classes = blocks.shape, np.arange(len(blocks))
    mixed = (shares[:, None] * table).reshape(n_classes * n_lines, -1)
    curvature = -(mixed @ mixed.T)
    # Onto the diagonal in place: SciPy's block_diag would add a few percent to a search.
    curvature.reshape(n_classes, n_lines, n_classes, n_lines)[classes, :, classes] += blocks
    return curvature
