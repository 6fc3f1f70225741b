"""Who gets ``sample_weight`` and ``groups``, under scikit-learn's metadata routing."""

from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..._compat.libraries import own_requests
from ..._meta import final_step


def weight_request(consumer: Any, method: str) -> bool | None:
    """What it has said of ``sample_weight``; None if nothing, or if routing is off."""
    if not get_config()["enable_metadata_routing"]:
        return None
    request = _request(consumer, method, "sample_weight")
    if isinstance(request, str) and not request.startswith("$"):
        return False  # it wants other weights, under an alias
    return request if isinstance(request, bool) else None


def _request(consumer: Any, method: str, name: str) -> Any:
    of_method = getattr(get_routing_for_object(consumer), method, None)
    return getattr(of_method, "requests", {}).get(name)


def ask_for_parts(requests: Any, classifier: Any, scoring: Any, cv: Any) -> Any:
    """Where a search has made no request itself, it asks for what its parts do."""
    groups = _request(cv, "split", "groups") if hasattr(cv, "split") else False
    scoring = next(iter(scoring.values()), None) if isinstance(scoring, dict) else scoring
    scored = _request(scoring if callable(scoring) else classifier, "score", "sample_weight")
    fitted = _request(classifier, "fit", "sample_weight")
    wishes = {
        ("fit", "groups"): True if cv is None or isinstance(cv, float) else groups or False,
        ("fit", "sample_weight"): fitted if fitted is not False else scored is True,
        ("score", "sample_weight"): scored,
    }
    own = own_requests(requests)
    for (method, name), wish in wishes.items():
        is_usable = isinstance(wish, bool) or (name == "groups" and wish)
        if is_usable and getattr(own, method).requests.get(name) is None:
            getattr(own, method).add_request(param=name, alias=wish)
    return requests


def fit_parameters(method: Any, weights: Any, groups: Any) -> dict[str, Any]:
    """The keywords by which any estimator takes weights and groups."""
    given = {"sample_weight": weights, "groups": groups}
    given = {name: value for name, value in given.items() if value is not None}
    last, prefix = final_step(method)
    is_search = hasattr(last, "cv") and hasattr(last, "estimator")
    wraps = is_search and not has_fit_parameter(last, "sample_weight")
    inner, inner_prefix = final_step(last.estimator) if wraps else (last, "")
    takes_groups = has_fit_parameter(last, "groups") or (wraps and _splits_by_group(last.cv))
    if not get_config()["enable_metadata_routing"]:
        names = {"sample_weight": f"{prefix}{inner_prefix}sample_weight"}
        names |= {"groups": f"{prefix}groups"} if takes_groups else {}
        return {names[name]: value for name, value in given.items() if name in names}
    wanted = set(get_routing_for_object(method).consumes("fit", list(given)))
    # A request that is not set gets scikit-learn's error from a meta-estimator.
    wanted |= {"sample_weight"} if weight_request(inner, "fit") is None else set()
    wanted |= {"groups"} if takes_groups else set()
    return {name: value for name, value in given.items() if name in wanted}


def _splits_by_group(cv: Any) -> bool:
    return hasattr(cv, "split") and bool(get_routing_for_object(cv).consumes("split", ["groups"]))
