"""What is sent to workers, and what comes back."""

import pickle
import traceback
from typing import Any, NamedTuple

import numpy as np

from ..._compat.libraries import dumps
from ..._induction.plan import Growth, Stops
from ..data.template import Preparation


class TreeJob(NamedTuple):
    """Grow one tree, and finish it in several ways."""

    fold: int
    preparation: Preparation
    growth: Growth
    stops: Stops  # no tighter than those of any finish
    finishes: np.ndarray


class FitJob(NamedTuple):
    """Fit one candidate, and call the scorers on it or on its answers."""

    fold: int
    preparation: Preparation
    params: dict[str, Any]
    stops: Stops


class Failure:
    """An exception that can cross between processes, whatever its class is like."""

    def __init__(self, error: Exception) -> None:
        self.error, self.text = error, f"{type(error).__name__}: {error}"

    def portable(self) -> Exception:
        """The error, or a stand-in with its words if it would not survive pickling."""
        try:
            pickle.loads(dumps(self.error))
        except Exception:
            stand_in = RuntimeError(self.text)
            stand_in.add_note("".join(traceback.format_exception(self.error)).rstrip())
            return stand_in
        return self.error

    def __getstate__(self) -> dict[str, Any]:
        error, forms = self.error, []
        for form in (error, (type(error), error.args), (type(error), (str(error),))):
            try:
                forms.append(dumps(form))
            except Exception:  # anything may go wrong in pickling a stranger's object
                continue
        return {"text": self.text, "forms": forms, "trace": traceback.format_exception(error)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.text, self.error = state["text"], RuntimeError(state["text"])
        for form in state["forms"]:
            try:
                found = pickle.loads(form)
                is_whole = type(found) is not tuple
                self.error = found if is_whole else found[0].__new__(found[0], *found[1])
            except Exception:
                continue
            break
        self.error.add_note("In a worker:\n" + "".join(state["trace"]).rstrip())


class Outcome(NamedTuple):
    measures: np.ndarray  # by line; NaN for a failure
    failures: dict[int, Failure]  # by line


def failed(n_lines: int, n_measures: int, error: Exception) -> Outcome:
    measures = np.full((n_lines, n_measures), np.nan)
    return Outcome(measures, dict.fromkeys(range(n_lines), Failure(error)))


class OutOfTime(Exception):
    """The deadline came before some jobs were done."""
