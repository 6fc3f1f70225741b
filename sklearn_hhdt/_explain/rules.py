"""A tree as a table of rules."""

from typing import Any

from .view import Test, TreeView


def export_rules(
    model: Any, *, feature_names: Any = None, class_names: Any = None, max_depth: int | None = None
) -> Any:
    """Return a DataFrame with a rule for each leaf, indexed by the node that ``apply`` gives.

    Repeated tests of one feature are merged. A row without gaps or unseen categories meets
    exactly one rule, which gives what ``predict`` does.

    Parameters
    ----------
    model : fitted classifier or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.

    Returns
    -------
    DataFrame
        ``rule`` is text. ``conditions`` is the same as a list of ``(feature, operator, value)``,
        with ``">"`` or ``"<="`` and an exact threshold (in seconds for times), or with ``"in"`` or
        ``"not in"`` and a list of categories. Then come ``prediction``, its ``probability``, and
        the training ``weight``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_rules
    >>> tree = HeadDTClassifier().fit([[1], [1], [2], [2], [3], [3]], list("aabbcc"))
    >>> export_rules(tree)["rule"].tolist()
    ['x0 <= 1.5', '1.5 < x0 <= 2.5', 'x0 > 2.5']
    """
    import pandas as pd

    view = TreeView(model, feature_names, class_names, max_depth)
    classes = view.classifier.classes_ if class_names is None else view.classes
    paths: dict[int, dict[int, Test]] = {0: {}}
    rules = {}
    for node in view.walk():
        path = paths.pop(node)
        for child in view.children(node):
            test = view.test(child)
            paths[child] = {**path, test.feature: _both(path.get(test.feature, test), test)}
        if not view.children(node):
            rules[node] = {
                "rule": " and ".join(map(view.condition, path.values())) or "always",
                "conditions": [part for test in path.values() for part in _exact(view, test)],
                "prediction": classes[view.label(node)],
                "probability": view.share(node),
                "weight": float(view.tree._weight[node]),
            }
    return pd.DataFrame(list(rules.values()), index=pd.Index(list(rules), name="node"))


def _both(a: Test, b: Test) -> Test:
    excluded = {*a.excluded, *b.excluded}
    if allowed := [set(test.codes) for test in (a, b) if test.codes is not None]:
        return Test(a.feature, codes=tuple(sorted(set.intersection(*allowed) - excluded)))
    if excluded:
        return Test(a.feature, excluded=tuple(sorted(excluded)))
    above = max(filter(None, (a.above, b.above)), default=None)
    return Test(a.feature, above, min(filter(None, (a.at_most, b.at_most)), default=None))


def _exact(view: TreeView, test: Test) -> list[tuple[str, str, Any]]:
    name = view.features[test.feature]
    if test.codes is not None or test.excluded:
        return [(name, "not in" if test.excluded else "in", view.categories(test))]
    return [(name, op, b.value) for op, b in ((">", test.above), ("<=", test.at_most)) if b]
