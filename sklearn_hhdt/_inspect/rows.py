"""Rows that are to be explained, both as the tree reads them and as the user knows them."""

from typing import Any, NamedTuple

import numpy as np

from .._data import columns
from .._data.frames import Categorical, Frame, Instants, read_frame
from .._data.schema import encode
from .._view.view import ModelView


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
