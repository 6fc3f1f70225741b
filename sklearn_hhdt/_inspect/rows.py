"""Rows that are to be explained, both as the model reads them and as the user knows them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._data import columns
from .._data.frames import Categorical, Frame, Instants, read_frame
from .._data.inputs import read_weights
from .._data.schema import encode
from .._model.running import ends_of
from .._model.weighing import COUNTS
from .._view.answers import words_for
from .._view.card_view import CardView
from .._view.view import ModelView, TreeView


class Rows(NamedTuple):
    frame: Frame
    encoded: np.ndarray
    answers: np.ndarray  # probabilities, or a column of amounts

    def is_blank(self, place: int) -> np.ndarray:
        """Where a column has no value, as against an unseen one."""
        return columns.blanks(self.frame.column(place))

    def displayed(self) -> np.ndarray:
        if not self.frame.others:
            return self.encoded
        table = self.encoded.astype(object)
        for place, column in self.frame.others.items():
            if isinstance(column, Categorical):
                names = np.array([*map(str, column.categories), np.nan], object)
                table[:, place] = names[column.codes]
            elif isinstance(column, Instants):
                table[:, place] = np.datetime_as_string(column.values, "auto")
            else:
                shown = column.astype(str) if column.dtype.kind in "bm" else column
                table[:, place] = np.where(self.is_blank(place), np.nan, shown.astype(object))
        return table


def read_rows(view: ModelView, X: Any) -> Rows:
    frame, estimator = read_frame(view.found.transform(X)), view.estimator
    encoded = encode(frame, view.schema, type(estimator).__name__)
    return Rows(frame, encoded, view.predictor.answers(encoded))


def weights_for(view: ModelView, given: Any, n_rows: int, user: str) -> tuple[Any, bool]:
    """The weights of some rows, and whether they are counts."""
    view.weighing.warn_if_lacking(given, user)
    weights = read_weights(given, n_rows)
    return weights, view.weighing.are_counts(weights)


class Segments(NamedTuple):
    """The parts into which a model divides rows: a tree's leaves, or a card's ranges of score."""

    index: Any  # of a table about them
    rules: list[str]
    answers: np.ndarray
    trained: np.ndarray  # cases; NaN if they were not recorded
    of: Callable[[np.ndarray], np.ndarray]  # from encoded rows to their places here


def segments_of(view: TreeView | CardView) -> Segments:
    import pandas as pd

    if isinstance(view, CardView):
        index, sizes = pd.RangeIndex(len(view.ranges), name="range"), view.facts["ranges"]["rows"]
        return Segments(
            index,
            view.ranges,
            view.range_answers,
            np.array(sizes),
            lambda X: view.ranges_of(view.card.scores(X)),
        )
    tree, words, rules = view.tree, words_for(view), dict(view.rules())
    nodes, places = list(rules), np.zeros(tree.node_count, np.intp)
    places[nodes] = np.arange(len(nodes))
    trained = np.array([view.n_rows(node) for node in nodes], float)
    if view.weighing.kind == COUNTS and tree.real_weights.size:
        trained = tree.real_weights[nodes].sum(axis=1)
    index, titles = pd.Index(nodes, name="node"), list(map(words.rule, rules.values()))
    return Segments(index, titles, view.answers[nodes], trained, lambda X: places[ends_of(tree, X)])
