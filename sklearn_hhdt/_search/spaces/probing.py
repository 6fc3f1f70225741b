"""Finding out whether a scorer judges probabilities, by watching what it asks of a small tree."""

import functools
from typing import Any

from ..._storage.checkpoint import Checkpoint
from ..execution.workload import Workload
from ..scoring.scorers import method_of, parts_of

_NAME = "the scorer asks for probabilities"
_STUMP = {"max_depth": 1, "teacher": None, "growth": "greedy", "skeleton": None}


def asks_for_probabilities(scoring: Any, workload: Workload, checkpoint: Checkpoint) -> bool:
    if not workload.datasets[0].target.decides:
        return False
    if (parts := parts_of(scoring)) is not None:
        return method_of(parts) != "predict"
    if checkpoint.started_in == 2:  # it has only the candidates that the answer led to
        return any('"smoothing"' in name and '"loss"' in name for name in checkpoint.known)
    if _NAME in checkpoint.known:  # as in format 3
        return checkpoint.known[_NAME]
    calls: list[None] = []
    try:
        classifier = workload.fit(0, {"teacher": None} if workload.template.is_card else _STUMP)
        method = classifier.predict_proba

        @functools.wraps(method)
        def watched(X: Any) -> Any:
            calls.append(None)
            return method(X)

        classifier.predict_proba = watched
        workload.score(0, classifier, scoring)
    except Exception:  # the search will meet it again, and report it
        pass
    return bool(calls)
