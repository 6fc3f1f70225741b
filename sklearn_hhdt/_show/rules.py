"""A model as a table of rules."""

from typing import Any

import numpy as np

from .._model.losses import LOG
from .._view.answers import Words, words_for
from .._view.card_tables import multiplier
from .._view.card_view import CardView, view_of
from .._view.conditions import Condition


def export_rules(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    times: Any = None,
) -> Any:
    """Return a DataFrame with a rule for each leaf, indexed by the node that ``apply`` gives.

    Repeated tests of one feature are merged. A row without gaps or unseen categories meets
    exactly one rule, which gives what ``predict`` does.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    times : sequence of float, default=None
        For a survival model: the horizons to show.

    Returns
    -------
    DataFrame
        ``rule`` is text. ``conditions`` is the same as a list of ``(feature, operator, value)``,
        with ``">"`` or ``"<="`` and an exact threshold (in seconds for times), or with ``"in"`` or
        ``"not in"`` and a list of categories. For a sum, the feature is its printed form. Then come
        ``prediction``, its ``probability``, the ``weight`` that the leaf was grown on, and its real
        training ``rows``. ``gaps`` says, for each feature of the rule, what becomes of a missing
        value or an unseen category: it comes ``"here"``, goes ``"elsewhere"``, is ``"blended"``
        over several leaves, or ``"halts"`` above. Last is a ``probability_<class>`` for each class.
        A regression tree has no probabilities. If it has formulas, ``prediction`` is the leaf's
        mean, and ``formula`` its answer. Under a deviance, ``weight`` is the exposure, and
        ``events`` the total that it saw. If a teacher, smoothing or class weights made the answers
        estimates, ``observed`` is the rows' own mean, or share of the positive or predicted class.
        A survival tree has ``events``, ``median`` (infinite if it is not reached) and any
        ``survival_<time>``.

        A scorecard has a row for the base and for each printed line: ``column``, ``rule``,
        ``points`` (or ``points_<class>``) and ``rows``; the further step, ``when``; a slope's
        ``low`` and ``high``, between which its points are for each unit; and under a log link, the
        ``multiplier``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_rules
    >>> tree = HeadDTClassifier().fit([[1], [1], [2], [2], [3], [3]], list("aabbcc"))
    >>> export_rules(tree)["rule"].tolist()
    ['x0 <= 1', 'x0 = 2', 'x0 >= 3']
    """
    import pandas as pd

    view = view_of(model, feature_names, class_names, times, max_depth=max_depth)
    if isinstance(view, CardView):
        return pd.DataFrame(_lines(view))
    words, rules = words_for(view), {}
    totals = view.tree.real_totals
    columns = [f"probability_{name}" for name in view.classes]
    for node, conditions in view.rules():
        rules[node] = {
            "rule": words.rule(conditions),
            "conditions": [part for each in conditions for part in _exact(words, each)],
            **words.fields(node),
            "weight": words.weight(node),
            "rows": view.n_rows(node),
            "gaps": {words.subject(each): each.gaps for each in conditions},
            **dict(zip(columns, view.tree.probabilities[node].tolist(), strict=True)),
            **({"observed": words.observed(node)} if words.is_estimate else {}),
            **({"events": float(totals[node])} if view.tree.is_log and totals.size else {}),
        }
    return pd.DataFrame(list(rules.values()), index=pd.Index(list(rules), name="node"))


def _lines(view: CardView) -> list[dict[str, Any]]:
    card, rows = view.card, []
    for line in (None, *view.lines):
        part, slope = line and card.parts[line.part], line and line.slope
        rows.append(
            {
                "column": view.features[part.feature] if part else "",
                "rule": line.text if line else "base",
                **dict(zip(view.score_names, line.points if line else card.base, strict=True)),
                "rows": round(
                    view.tally(line, "rows") if line else sum(view.facts["ranges"]["rows"])
                ),
                "when": view.rule_text(part.when) if part and part.when else "",
                "low": slope.low if slope else np.nan,
                "high": slope.high if slope else np.nan,
            }
        )
        if card.link is LOG:
            rows[-1]["multiplier"] = multiplier(view, line) if line else card.answers(card.base)[0]
    return rows


def _exact(words: Words, condition: Condition) -> list[tuple[str, str, Any]]:
    name = words.subject(condition)
    if condition.codes is None:
        bounds = ((">", condition.above), ("<=", condition.at_most))
        return [(name, operator, bound.value) for operator, bound in bounds if bound]
    known = words.view.schema.categories[condition.feature]
    values = [known[code] for code in sorted(condition.codes)]
    return [(name, "not in" if condition.excludes else "in", values)]
