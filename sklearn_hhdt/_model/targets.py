"""What a model's answers mean. Other code asks a target, rather than which one it has."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import entr
from sklearn.metrics import d2_tweedie_score, make_scorer
from sklearn.utils import RegressorTags, Tags

from .intervals import Estimate, Groups, Interval
from .labels import Labels, read_amounts, read_classes
from .losses import LOG, SQUARED_ERROR, Loss, loss_named_in
from .running import decisions_of
from .tree import Tree, formulas_of, weights_of


class Target:
    """Answers are a table, with a line for each row."""

    decides: ClassVar[bool] = False  # the answers are probabilities, which lead to a class
    counts_cases: ClassVar[bool] = True  # by default, whole weights are counts
    own_scoring: ClassVar[str] = "r2"  # of an estimator's ``score``
    method: ClassVar[str] = "predict"  # by which any estimator gives such answers
    horizons: tuple[float, ...] = ()  # the times at which it also gives survival

    @property
    def names(self) -> list[str]:
        """Of the columns of the answers, if there are several."""
        return []

    @property
    def outcomes(self) -> dict[str, int]:
        """By name: the columns of the answers that rows can bear out."""
        return {name: at for at, name in enumerate(self.names or [""])}

    @property
    def scoring(self) -> Any:
        raise NotImplementedError

    @property
    def attributes(self) -> dict[str, Any]:
        """The plain data by which a fitted estimator remembers it."""
        raise NotImplementedError

    def as_fitted(self, estimator: Any, costs: np.ndarray) -> "Target":
        """The one of this kind that an estimator remembers."""
        raise NotImplementedError

    def read(self, y: Any, n_rows: int) -> Labels:
        raise NotImplementedError

    def tagged(self, tags: Tags) -> Tags:
        """With what scikit-learn is to know of it."""
        return tags

    def strata(self, labels: Labels) -> np.ndarray:
        """By row: a code whose shares folds and resamples keep."""
        return np.zeros_like(labels.codes)

    def predict(self, answers: np.ndarray) -> np.ndarray:
        return answers[:, 0]

    def summarise(self, answers: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table that reports them."""
        return {"prediction": self.predict(answers)}

    def differ(self, ours: np.ndarray, theirs: np.ndarray, tolerance: float, y: Any) -> np.ndarray:
        """Which predictions differ. Numbers do by more than this multiple of the spread of ours,
        or, if those are all equal, of that of ``y``.
        """
        spread = np.std(ours if np.ptp(ours) else self.observe(y, len(ours))[0])
        return np.abs(ours - theirs) > tolerance * spread + 1e-12 * np.abs(ours)

    def observe(self, y: Any, n_rows: int) -> list[np.ndarray]:
        """For each of the outcomes: what the rows show."""
        raise NotImplementedError

    def estimate(self, groups: Groups, observed: np.ndarray, tails: list[float]) -> Estimate:
        return groups.mean(observed), [self._interval(groups, observed, tail) for tail in tails]

    def _interval(self, groups: Groups, observed: np.ndarray, tail: float) -> Interval:
        raise NotImplementedError

    def gains(self, tree: Tree) -> np.ndarray:
        """By node: the loss that its test saves."""
        raise NotImplementedError


class Cutoff(NamedTuple):
    """A threshold classifier's rule: the class ``positive``, from this probability on."""

    positive: int
    threshold: float


@dataclasses.dataclass(eq=False)
class Classes(Target):
    """Before a fit it knows no classes."""

    decides, own_scoring, method = True, "accuracy", "predict_proba"

    classes: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0))
    costs: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 0)))
    cutoff: Cutoff | None = None

    @property
    def names(self) -> list[str]:
        return list(map(str, self.classes))

    @property
    def scoring(self) -> Any:
        return "f1_weighted"

    @property
    def attributes(self) -> dict[str, Any]:
        return {"classes_": self.classes}

    def as_fitted(self, estimator: Any, costs: np.ndarray) -> Target:
        return Classes(estimator.classes_, costs)

    def read(self, y: Any, n_rows: int) -> Labels:
        return read_classes(y, n_rows)

    def strata(self, labels: Labels) -> np.ndarray:
        return labels.codes

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The place of the class that each row of probabilities leads to."""
        if self.cutoff is None:
            return decisions_of(probabilities, self.costs)
        positive, threshold = self.cutoff
        return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)

    def predict(self, answers: np.ndarray) -> np.ndarray:
        return self.classes.take(self.decide(answers))

    def summarise(self, answers: np.ndarray) -> dict[str, np.ndarray]:
        places = self.decide(answers)
        chances = answers[np.arange(len(places)), places]
        return {"prediction": self.classes[places], "probability": chances}

    def differ(self, ours: np.ndarray, theirs: np.ndarray, tolerance: float, y: Any) -> np.ndarray:
        return ours != theirs

    def observe(self, y: Any, n_rows: int) -> list[np.ndarray]:
        labels, known = self.read(y, n_rows), self.classes.tolist()
        if strays := [label for label in labels.classes.tolist() if label not in known]:
            raise ValueError(f"y holds {strays[0]!r}, but the model's classes are {known}.")
        places = np.array([known.index(label) for label in labels.classes.tolist()])[labels.codes]
        return [places == place for place in range(len(known))]

    def _interval(self, groups: Groups, observed: np.ndarray, tail: float) -> Interval:
        return groups.wilson_interval(observed, tail)

    def gains(self, tree: Tree) -> np.ndarray:
        weights, parents = weights_of(tree), tree.parent[1:]
        entropy = entr(tree.class_weights).sum(axis=1) - entr(weights)
        below, carried = (np.bincount(parents, x[1:], tree.node_count) for x in (entropy, weights))
        # Children can weigh more or less than their parent, if rows were copied or dropped.
        return entropy - below * weights / np.where(carried > 0, carried, 1)


@dataclasses.dataclass(eq=False)
class Amounts(Target):
    counts_cases = False

    loss: Loss = SQUARED_ERROR

    @property
    def scoring(self) -> Any:
        """The share of its own loss that a model explains."""
        return make_scorer(d2_tweedie_score, power=self.loss.power) if self.loss.power else "r2"

    @property
    def attributes(self) -> dict[str, Any]:
        return {
            "_loss": {"loss": self.loss.name} | {x: getattr(self.loss, x) for x in self.loss.uses}
        }

    def as_fitted(self, estimator: Any, costs: np.ndarray) -> Target:
        return Amounts(loss_named_in(estimator._loss))

    def read(self, y: Any, n_rows: int) -> Labels:
        return read_amounts(y, n_rows)

    def tagged(self, tags: Tags) -> Tags:
        tags.estimator_type, tags.classifier_tags = "regressor", None
        tags.regressor_tags = RegressorTags()
        tags.target_tags.positive_only = self.loss.link is LOG
        return tags

    def strata(self, labels: Labels) -> np.ndarray:
        """Under a deviance, 1 for the rows with events, unless all have some."""
        has_zeros = self.loss.link is LOG and labels.classes[0] == 0
        return ((labels.codes > 0) & has_zeros).astype(np.intp)

    def observe(self, y: Any, n_rows: int) -> list[np.ndarray]:
        self.loss.check(amounts := self.read(y, n_rows).y)
        return [amounts]

    def _interval(self, groups: Groups, observed: np.ndarray, tail: float) -> Interval:
        if self.loss.link is LOG:
            return groups.rate_interval(observed, self.loss.power, tail)
        return groups.student_interval(observed, tail)

    def gains(self, tree: Tree) -> np.ndarray:
        is_older = formulas_of(tree) and not tree.test_gains.size  # whose terms' gains are squares
        loss = SQUARED_ERROR if is_older else self.loss
        weights = weights_of(tree)
        if tree.test_gains.size:  # which count weights that average 1
            weights = weights * tree.class_rows[0, 0] / weights[0]
        steps = 2 * weights[1:] * loss.of(tree.value[1:], tree.value[tree.parent[1:]])
        by_means = np.bincount(tree.parent[1:], steps, tree.node_count)
        return np.maximum(by_means, tree.test_gains) if tree.test_gains.size else by_means
