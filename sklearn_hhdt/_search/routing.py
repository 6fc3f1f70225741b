"""Who gets ``sample_weight``, under scikit-learn's metadata routing."""

from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object


def weight_request(consumer: Any, method: str) -> bool | None:
    """What it has said of ``sample_weight``; None if nothing, or if routing is off."""
    if not get_config()["enable_metadata_routing"]:
        return None
    routing = get_routing_for_object(consumer)
    request = getattr(getattr(routing, method, None), "requests", {}).get("sample_weight")
    if isinstance(request, str) and not request.startswith("$"):
        return False  # it wants other weights, under an alias
    return request if isinstance(request, bool) else None
