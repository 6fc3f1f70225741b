"""A design in plain words."""

from collections.abc import Mapping
from typing import Any

from .._criteria import Criterion
from .._criteria.named import NAMED
from .parameters import DEFAULTS, HOLDOUT_PRUNERS

_PHRASES: dict[str, Any] = {
    "min_samples_branch": "branches of {} or more rows",
    "min_fraction_split": "no split of a node with at most {percent} of the rows",
    "max_node_accuracy": "no split of a node that is {percent} pure",
    "max_depth": "depth at most {}",
    "missing_split": {
        "ignore": "missing values ignored in choosing splits",
        "impute": "missing values imputed in choosing splits",
        "impute_by_class": "missing values imputed by class in choosing splits",
    },
    "missing_distribute": {
        "drop": "training rows without a value dropped",
        "impute": "training rows without a value sent with the mean or mode",
        "impute_by_class": "training rows without a value sent with their class's mean or mode",
        "all_branches": "training rows without a value copied to every branch",
        "largest_branch": "training rows without a value sent to the largest branch",
        "largest_for_class": "training rows without a value sent with most of their class",
    },
    "missing_predict": {
        "halt": "prediction halts at a missing value",
        "largest_branch": "prediction follows the largest branch at a missing value",
    },
    "thresholds": {"j48": "J48's thresholds"},
}
_SPLITS = {
    False: "multiway splits",
    True: "binary splits",
    "one_vs_rest": "one-against-the-rest splits",
}
_PRUNERS = {
    None: "no pruning",
    "error_based": "error-based pruning",
    "minimum_error": "minimum-error pruning",
    "pessimistic": "pessimistic pruning",
    "cost_complexity": "cost-complexity pruning",
    "reduced_error": "reduced-error pruning",
}


def describe(params: Mapping[str, Any]) -> str:
    """Name the criterion, the kind of split, the pruner and all that differs from the defaults."""
    p = {**DEFAULTS, **params}
    text = str(Criterion(p["criterion"]))
    named = NAMED.get(text)
    title = named.title if named else f"the criterion {text}"
    binary = p["binary_splits"] or (named is not None and named.binary_only)
    parts = [title[0].upper() + title[1:], _SPLITS[binary]]
    for name, phrase in _PHRASES.items():
        if p[name] != DEFAULTS[name] and isinstance(phrase, dict):
            parts.append(phrase[p[name]])
        elif p[name] != DEFAULTS[name]:
            parts.append(phrase.format(p[name], percent=f"{100 * p[name]:g}%"))
    return ", ".join([*parts, _pruning(p)])


def _pruning(p: Mapping[str, Any]) -> str:
    pruning = p["pruning"]
    details = [
        (pruning == "error_based", "confidence_factor", f"confidence {p['confidence_factor']:g}"),
        (pruning == "error_based", "subtree_raising", "no subtree raising"),
        (pruning == "minimum_error", "m_estimate", f"m = {p['m_estimate']:g}"),
        (
            pruning in ("pessimistic", "cost_complexity"),
            "n_std_errors",
            f"{p['n_std_errors']:g} standard errors",
        ),
        (pruning in HOLDOUT_PRUNERS, "holdout_fraction", f"{p['holdout_fraction']:.0%} held out"),
    ]
    shown = [text for applies, name, text in details if applies and p[name] != DEFAULTS[name]]
    return _PRUNERS[pruning] + (f" ({', '.join(shown)})" if shown else "")
