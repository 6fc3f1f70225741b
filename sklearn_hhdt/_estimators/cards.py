"""What the scorecards share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._cards.description import describe_card, warn_of_given
from .._cards.design import check_card_parameters, read_design, shared_parameters
from .._cards.lesson import make_lesson, needs_no_teacher
from .._cards.points import finish
from .._cards.selection import Selection
from .._cards.size import best_stage
from .._cards.tallies import tally
from .._data.encoding import Encoded, encode_sample
from .._data.inputs import read_sample
from .._design.checks import check_teacher_suits
from .._design.parameters import data_parameters
from .._model.card_predictor import CardPredictor
from .._model.cards import Card
from .._model.targets import Target
from .._teaching.teacher import taught_table, teach
from .model import BaseModel


class BaseCard(BaseModel):
    _card: dict[str, Any]  # a `Card`, as plain data
    _costs: np.ndarray
    _fixed: dict[str, Any]  # the shared parameters that this kind of card does not have

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the rules, and fit their points.

        Parameters
        ----------
        X : DataFrame, array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, strings, booleans, categories and dates, with any gaps, as they are.
        y : array-like of shape (n_samples,)
            The classes, the amounts, or the events and times.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts, exposures or other weights; see ``weight_kind``.

        Returns
        -------
        self
        """
        params, seed = self._seeded(self._checked_params())
        encoded, lesson = self._prepare(params, X, y, sample_weight)
        selection = Selection(lesson, read_design(params, encoded))
        self._adopt_fit(encoded, card := best_card(selection, params))
        self._seed = seed
        warn_of_given(card, selection.design, self._facts["parts"], params)
        return self

    def _prepare(self, params: dict[str, Any], X: Any, y: Any, weights: Any) -> tuple[Encoded, Any]:
        shaping, taught = data_parameters(shared_parameters(params)), None
        encoded = encode_sample(read_sample(X, y, weights, self._target), shaping, is_exact=True)
        if is_taught(shaping, encoded):
            taught = taught_table(teach(X, encoded, shaping), encoded, shaping["n_synthetic"])
        return encoded, make_lesson(encoded, taught)

    def _adopt_fit(self, encoded: Encoded, card: Card) -> None:
        tallies, scores = tally(card, encoded)
        self._card, self._costs = card.stored(), encoded.costs
        self._adopt_columns(encoded.schema, self._fitted_target(encoded, card, tallies, scores))
        self._remember_fit(encoded)
        self._facts = {**self._facts, **tallies}

    def _fitted_target(self, encoded: Encoded, card: Card, tallies: Any, scores: Any) -> Target:
        return encoded.target

    def _checked_params(self) -> dict[str, Any]:
        params = self._fixed | self.get_params(deep=False)
        self._check_design(params)
        return params

    def _shared_params(self) -> dict[str, Any]:
        return shared_parameters(self._checked_params())

    def _check_design(self, params: dict[str, Any]) -> None:
        check_card_parameters(params)
        check_teacher_suits(params.get("teacher"), self._target)

    @property
    def _predictor(self) -> CardPredictor:
        return CardPredictor(self._target.as_fitted(self, self._costs), Card.restored(self._card))

    @property
    def n_rules_(self) -> int:
        """The number of steps and slopes."""
        check_is_fitted(self)
        return len(self._card["rules"])

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the mean distance of the rows' points from their average."""
        check_is_fitted(self)
        features = [part.feature for part in self._predictor.card.parts]
        spreads = [each["spread"] for each in self._facts["parts"]]
        totals = np.bincount(np.array(features, np.intp), spreads, self.n_features_in_)
        return totals / (totals.sum() or 1)

    def predict_points(self, X: Any) -> np.ndarray:
        """Return each row's score: the base and its points. Over two classes, each has a column."""
        scores = self._send_down(X, lambda predictor, rows: predictor.scores(rows))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def describe(self) -> str:
        """Return the design in plain words, with each constraint and cost. It needs no fitting."""
        edits = self._facts.get("edits")
        design = describe_card(self._checked_params(), *self._known_data())
        return design + (f". Then came {len(edits)} edit(s) by hand" if edits else "")

    _describe = staticmethod(describe_card)

    def _making(self) -> list[str]:
        design = self._checked_params() | dict.fromkeys(("monotonic_cst", "cost_matrix"))
        return [f"The design: {describe_card(design, *self._known_data())}"]


def is_taught(shaping: dict[str, Any], encoded: Encoded) -> bool:
    teacher = shaping["teacher"]
    return teacher is not None and not (teacher == "auto" and needs_no_teacher(encoded))


def best_card(selection: Selection, params: dict[str, Any]) -> Card:
    penalty = None if params["rule_penalty"] == "auto" else params["rule_penalty"]
    return finish(selection, best_stage(selection, params["max_rules"], penalty))
