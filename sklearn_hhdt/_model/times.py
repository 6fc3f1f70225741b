"""Times to an event, as a target."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from sklearn.utils import Tags

from .._checks import check_times
from .._kernels.short_numbers import shortest
from .curves import Curve, entries_of, kaplan_meier, kaplan_meier_until, rows_by_group
from .intervals import Estimate, Groups
from .labels import Labels, read_times
from .losses import HAZARD
from .targets import Amounts, Target
from .tree import Tree


@dataclasses.dataclass(eq=False)
class Times(Target):
    """An answer is a hazard ratio, and then the survival at each horizon."""

    own_scoring = "concordance"

    curves: tuple[Curve, ...] = ()  # of the training rows, by node or by range of score
    events: tuple[float, ...] = ()  # likewise
    baseline: Curve | None = None  # of a card
    follow_up: tuple[float, float] = (np.nan, np.nan)  # a round time near its median, and its end
    horizons: tuple[float, ...] = ()

    @classmethod
    def of_groups(cls, y: np.ndarray, weights: Any, cases: Any, groups: Any) -> "Times":
        """``groups`` yields the rows of each."""
        curves, events = [], []
        for rows in groups:
            curves.append(kaplan_meier(y[rows], weights[rows], cases[rows]).thinned())
            events.append(float(cases[rows] @ y["event"][rows]))
        middle = float(np.quantile(y["time"], 0.5, weights=cases, method="inverted_cdf"))
        last = float(y["time"].max())
        usual = shortest(middle, middle / 4)
        return cls(tuple(curves), tuple(events), None, (usual if usual <= last else middle, last))

    @property
    def scoring(self) -> Any:
        return self.own_scoring

    @property
    def attributes(self) -> dict[str, Any]:
        stored = {"curves": list(map(list, self.curves)), "events": list(self.events)}
        stored |= {"baseline": list(self.baseline or ()), "follow_up": list(self.follow_up)}
        return {"_survival": stored}

    def as_fitted(self, estimator: Any, costs: np.ndarray) -> Target:
        stored = estimator._survival
        baseline = Curve(*stored["baseline"]) if stored["baseline"] else None
        curves = tuple(Curve(*each) for each in stored["curves"])
        return Times(curves, tuple(stored["events"]), baseline, tuple(stored["follow_up"]))

    def checked(self, times: Any) -> tuple[float, ...]:
        horizons = check_times(times)
        if max(horizons) > (last := self.follow_up[1]):
            warnings.warn(
                f"The training rows were followed until {last:g}, so survival at {max(horizons):g} "
                "is that at their last time.",
                stacklevel=3,
            )
        return horizons

    def read(self, y: Any, n_rows: int) -> Labels:
        """Each row is its own label."""
        return Labels(read_times(y, n_rows), np.arange(n_rows))

    def tagged(self, tags: Tags) -> Tags:
        tags.estimator_type = tags.classifier_tags = None
        tags.target_tags.required = True
        return tags

    def strata(self, labels: Labels) -> np.ndarray:
        return labels.classes["event"][labels.codes].astype(np.intp)

    @property
    def outcomes(self) -> dict[str, int]:
        return {f"survival_{time:.12g}": at for at, time in enumerate(self.horizons, 1)}

    def summarise(self, answers: np.ndarray) -> dict[str, np.ndarray]:
        return super().summarise(answers) | {x: answers[:, at] for x, at in self.outcomes.items()}

    def differ(self, ours: np.ndarray, theirs: np.ndarray, tolerance: float, y: Any) -> np.ndarray:
        """On the scale of the log hazard, whose spread counts as 1 if it has none."""
        ours, theirs = np.log(ours), np.log(theirs)
        return np.abs(ours - theirs) > tolerance * (np.std(ours) if np.ptp(ours) else 1.0)

    def observe(self, y: Any, n_rows: int) -> list[np.ndarray]:
        y, names = read_times(y, n_rows), "event,time,entry,horizon"
        fields = y["event"], y["time"], entries_of(y)
        return [
            np.asarray(np.rec.fromarrays([*fields, np.full(n_rows, time)], names=names))  # type: ignore[call-overload]
            for time in self.horizons
        ]

    def estimate(self, groups: Groups, observed: np.ndarray, tails: list[float]) -> Estimate:
        """Survival at the horizon; NaN for a group that was not followed so far."""
        n_groups, horizon, chances = len(groups.rows), observed["horizon"][0], np.array(tails)
        means, (lows, highs) = np.full(n_groups, np.nan), np.full((2, len(tails), n_groups), np.nan)
        by_group: Any = rows_by_group(groups.of_rows, n_groups) if n_groups > 1 else [slice(None)]
        for group, rows in enumerate(by_group):
            y, cases = observed[rows], groups.cases[rows]
            curve = kaplan_meier_until(y, groups.by_row[rows], cases, horizon)
            level, n_left = float(curve.at(horizon)), float(curve.n_at_risk(horizon))
            if level == 0:  # here and at 1, Greenwood's interval is a point
                n_events = max(1, cases @ (y["event"] & (y["time"] <= horizon)))
                means[group], lows[:, group], highs[:, group] = 0, 0, 1 - chances ** (1 / n_events)
            elif n_left:
                low, highs[:, group] = curve.interval(horizon, chances)
                means[group], lows[:, group] = level, low if level < 1 else chances ** (1 / n_left)
        return means, list(zip(lows, highs, strict=True))

    def gains(self, tree: Tree) -> np.ndarray:
        return Amounts(HAZARD).gains(tree)
