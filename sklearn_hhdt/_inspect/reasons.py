"""The reason for each prediction, in words."""

from typing import Any

import numpy as np

from .._view.answers import Words, words_for
from .._view.card_view import MAX_REASONS, CardView, view_of
from .._view.facts import IS_MISSING, IS_UNSEEN, Facts
from .._view.lowering import Lowered, lower, shares_of_rows
from .._view.view import TreeView
from .._view.wording import percent
from .rows import Rows, read_rows

_MAX_LEAVES_NAMED = 4
_KNOWN, _MISSING, _UNSEEN, _FRACTION = range(4)
_STATES = {_MISSING: IS_MISSING, _UNSEEN: IS_UNSEEN}


def explain_rows(model: Any, X: Any, *, times: Any = None) -> Any:
    """Return a DataFrame with each row's ``prediction``, its ``probability`` and the ``reason``.

    A reason states only what is true of the row. Where a missing value blends several leaves, it
    says so, and gives their shares. A regression tree has no ``probability``. If the model has a
    ``positive_class``, ``risk`` is always that class's probability.

    A scorecard also gives ``points``. Its reason names up to four columns that make the row riskier
    than the average row, worst first; for amounts, those that move it furthest; and with more
    than two classes, those that speak most for the predicted one.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
        A pandas index is kept.
    times : sequence of float, default=None
        For a survival model: the horizons at which to give the survival.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, explain_rows
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(*explain_rows(tree, [[3], [None]])["reason"], sep="\\n")
    x0 >= 3
    x0 is missing, so 2 leaves are blended: 50% of leaf 1 (low), 50% of leaf 2 (high)
    """
    import pandas as pd

    rows = read_rows(view := view_of(model, times=times), X)
    found = _of_card(view, rows) if isinstance(view, CardView) else {"reason": _of_tree(view, rows)}
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(
        view.target.summarise(rows.answers) | found | view.risks(rows.answers), index
    )


def _of_card(view: CardView, rows: Rows) -> dict[str, Any]:
    X, features = rows.encoded, list(view.mean_points)
    blames, scores = np.zeros((len(X), len(features))), view.card.scores(X)
    predicted = view.target.decide(rows.answers) if scores.shape[1] > 1 else None
    for at, (feature, mean) in enumerate(view.mean_points.items()):
        moves = sum(part.of(X) for part in view.card.parts if part.feature == feature) - mean
        if predicted is not None:
            blames[:, at] = moves[np.arange(len(X)), predicted] - moves.mean(axis=1)
        else:
            blames[:, at] = (
                view.risk_sign() * moves[:, 0] if view.risk_sign() else np.abs(moves[:, 0])
            )
    blames = np.floor(blames / view.reason_unit)
    worst = np.argsort(-blames, axis=1, kind="stable")[:, :MAX_REASONS]
    worst[np.take_along_axis(blames, worst, axis=1) <= 0] = -1
    names = [view.features[feature] for feature in features]
    reasons = [", ".join([names[at] for at in row if at >= 0]) for row in worst.tolist()]
    return dict(zip(view.score_names, scores.T, strict=True)) | {"reason": reasons}


def _of_tree(view: TreeView, rows: Rows) -> list[str]:
    tree, words, facts = lower(view), words_for(view), Facts(view)
    states = np.zeros((len(rows.encoded), len(tested := tree.tested)), np.int8)
    for at, place in enumerate(tested):
        if_absent = np.where(rows.is_blank(place), _MISSING, _UNSEEN)
        states[:, at] = np.isnan(rows.encoded[:, place]) * if_absent
        if step := facts.steps.get(place):
            values = np.nan_to_num(rows.encoded[:, place])
            is_odd = (values != 0) & (values != 1) if place in facts.flags else values % step > 0
            states[is_odd, at] = _FRACTION
    known: dict[Any, str] = {}
    reasons = []
    for ends, state in zip(_ends(tree, rows.encoded), states, strict=True):
        if (key := (*ends.items(), state.tobytes())) not in known:
            by_feature = dict(zip(tested, state.tolist(), strict=True))
            leaves = sorted(ends, key=lambda leaf: (-ends[leaf], leaf))
            truths = {leaf: _true_of_row(tree, facts, leaf, by_feature) for leaf in leaves}
            known[key] = _reason(tree, words, ends, truths)
        reasons.append(known[key])
    return reasons


def _ends(tree: Lowered, X: np.ndarray) -> list[dict[int, float]]:
    """For each row: the leaves that it reaches, with their shares."""
    ends: list[dict[int, float]] = [{} for _ in X]
    pending = [(0, np.arange(len(X)), np.ones(len(X)))]
    while pending:
        node, rows, shares = pending.pop()
        if node not in tree.forks:
            for row, share in zip(rows.tolist(), shares.tolist(), strict=True):
                ends[row][node] = share
            continue
        for child, parts in shares_of_rows(tree.forks[node], X, rows).items():
            if (goes := parts > 0).any():
                pending.append((child, rows[goes], shares[goes] * parts[goes]))
    return ends


def _reason(
    tree: Lowered, words: Words, ends: dict[int, float], facts: dict[int, list[str]]
) -> str:
    view, first = words.view, next(iter(facts))
    common = [fact for fact in facts[first] if all(fact in others for others in facts.values())]
    reason = " and ".join(common) or "always"
    if len(ends) == 1:
        halts = first >= view.tree.node_count
        return reason + f", so the answer is that of node {tree.origins[first]}" * halts
    parts = []
    for leaf in list(facts)[:_MAX_LEAVES_NAMED]:
        own = " and ".join(fact for fact in facts[leaf] if fact not in common)
        answer = words.answer(leaf) + f", as {own}" * bool(own)
        parts.append(f"{percent(ends[leaf])} of leaf {leaf} ({answer})")
    parts += [f"and {len(ends) - len(parts)} more"] * (len(ends) > len(parts))
    return f"{reason}, so {len(ends)} leaves are blended: {', '.join(parts)}"


def _true_of_row(tree: Lowered, facts: Facts, leaf: int, states: dict[int, int]) -> list[str]:
    view, node, truths = facts.view, int(tree.origins[leaf]), []
    halts = node != leaf
    for features, text, exact in facts.on_way_to(view.children(node)[0] if halts else node):
        gaps = [
            f"{view.features[f]} {_STATES[states[f]]}" for f in features if states[f] in _STATES
        ]
        truths += gaps or [exact if _FRACTION in states.values() else text]
    return list(dict.fromkeys(truths))
