"""The parameter ``skeleton``: tests in the user's terms, to and from the engine's.

docs/editing.md gives its form.
"""

import math
from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from .._checks import check_choice, check_integer, check_number
from .._kernels.nodes import BEST_CUT, FREE, LEAF, NO_BRANCH
from .._limits import MAX_TERMS
from .._model.terms import Term, on_column
from .._model.tests import Test
from .columns import DATETIME, DURATION, NOMINAL, NUMERIC, ORDINAL, encode_ordered
from .schema import Schema, place_of

_KEYS = ("column", "terms", "threshold", "categories", "missing", "branches")
_TERM_KEYS = ("column", "coefficient", "log_floor", "share")
_MAX_NESTED = 40
KNOWN = "known"  # as a threshold: any value against none


def tests_in(skeleton: Any) -> Iterator[Any]:
    pending = [skeleton]
    for node in pending:
        if isinstance(node, Mapping):
            yield node
            pending += node["branches"] if _is_list(node.get("branches")) else ()


def is_deep(skeleton: Any) -> bool:
    """Whether it may be too deep for whatever walks it by recursion, such as pickle."""
    return isinstance(skeleton, dict) and len(list(tests_in(skeleton))) > _MAX_NESTED


def flattened(skeleton: Any) -> list[Any]:
    """Its parts, breadth first. A test has the number of its branches in their place."""
    parts = [skeleton]
    for place, part in enumerate(parts):
        if isinstance(part, Mapping) and _is_list(part.get("branches")):
            parts += part["branches"]
            parts[place] = {**part, "branches": len(part["branches"])}
    return parts


def unflattened(parts: list[Any]) -> Any:
    parts, start = [dict(x) if isinstance(x, Mapping) else x for x in parts], 1
    for part in parts:
        if isinstance(part, dict) and isinstance(count := part.get("branches"), int):
            part["branches"], start = parts[start : start + max(count, 0)], start + max(count, 0)
    return parts[0]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0


def _check_branch(name: str, node: Any) -> None:
    if not (
        node is None or isinstance(node, Mapping) or (isinstance(node, str) and node == "leaf")
    ):
        raise ValueError(f"Each part of {name} must be a dict, 'leaf' or None; got {node!r}.")


def check_skeleton(name: str, skeleton: Any) -> None:
    """As far as that needs no data."""
    _check_branch(name, skeleton)
    for test in tests_in(skeleton):
        for key in test:
            check_choice(f"Each key of {name}", key, _KEYS)
        groups, branches = test.get("categories"), test.get("branches")
        if ("column" in test) == ("terms" in test):
            raise ValueError(f"Each test of {name} needs a 'column', or else 'terms'; got {test}.")
        if groups is not None and test.get("threshold") is not None:
            raise ValueError(f"A test of {name} takes a threshold or categories, not both.")
        if not (groups is None or (_is_list(groups) and all(map(_is_list, groups)))):
            raise ValueError(
                f"categories must be a list of values for each branch; got {groups!r}."
            )
        if strays := [x for group in groups or () for x in group if not isinstance(x, Hashable)]:
            raise ValueError(f"categories in {name} must hold single values; got {strays[0]!r}.")
        if "terms" in test and not (_is_list(test["terms"]) and len(test["terms"]) <= MAX_TERMS):
            raise ValueError(f"'terms' in {name} must be a list of 1 to {MAX_TERMS:,} terms.")
        width = max(2, len(groups or ()))
        is_cut = groups is not None or test.get("threshold") is not None
        if branches is not None and not (
            _is_list(branches) and (len(branches) == width or not is_cut)
        ):
            raise ValueError(f"The test of {_title(test)} in {name} must have {width} branches.")
        for branch in branches or ():
            _check_branch(name, branch)
        if test.get("missing") is not None:
            check_integer(f"'missing' in {name}", test["missing"], 0, width - 1)
        if not is_cut and ("terms" in test or test.get("missing") is not None):
            raise ValueError(
                f"The test of {_title(test)} in {name} needs its threshold or categories."
            )
        for term in test.get("terms", ()):
            if not (
                isinstance(term, Mapping) and {*_TERM_KEYS[:2]} <= term.keys() <= {*_TERM_KEYS}
            ):
                raise ValueError(
                    f"Each term in {name} must be a dict of {_TERM_KEYS}; got {term!r}."
                )
            check_number("coefficient", term["coefficient"], -1e300)
            check_number(f"'share' in {name}", term.get("share", 0), 0, 1)
            if term.get("log_floor") is not None:
                check_number("log_floor", term["log_floor"], 0, ends="(]")


def _title(test: Mapping[str, Any]) -> str:
    return repr(test["column"]) if "column" in test else "a sum"


def is_whole(skeleton: Any) -> bool:
    return all(None not in (test.get("branches") or [None]) for test in tests_in(skeleton))


def describe_skeleton(skeleton: Any) -> str:
    tests = list(tests_in(skeleton))
    if not tests:
        return "" if skeleton is None else "The single leaf was given, not learned"
    if is_whole(skeleton):
        return "The tests were given, not learned"
    return f"{len(tests)} of the tests {'was' if len(tests) == 1 else 'were'} given, not learned"


def column_place(column: Any, schema: Schema) -> int:
    return place_of("skeleton", column, schema)


def add_named_categories(skeleton: Any, schema: Schema) -> list[tuple[Any, Any]]:
    """Make known the categories that only the skeleton has, as in a fold; return them."""
    added = []
    for test in (test for test in tests_in(skeleton) if test.get("categories")):
        place = column_place(test["column"], schema)
        if schema.kinds[place] == NOMINAL:
            known = dict.fromkeys(schema.categories[place])
            new = [value for group in test["categories"] for value in group if value not in known]
            schema.categories[place] = list(known | dict.fromkeys(new))
            added += [(test["column"], value) for value in new]
    return added


def read_skeleton(skeleton: Any, schema: Schema) -> Test | int:
    built: dict[int, Test] = {}

    def branch(node: Any) -> Test | int:
        return FREE if node is None else LEAF if isinstance(node, str) else built[id(node)]

    for test in reversed(list(tests_in(skeleton))):
        width = max(2, len(test.get("categories") or ()))
        built[id(test)] = read_test(
            test, tuple(map(branch, test.get("branches") or [None] * width)), schema
        )
    return branch(skeleton)


def read_test(given: Mapping[str, Any], branches: tuple[Any, ...], schema: Schema) -> Test:
    missing = NO_BRANCH if given.get("missing") is None else given["missing"]
    threshold, groups = given.get("threshold"), given.get("categories")
    if "terms" in given:
        terms = tuple(_read_term(term, len(given["terms"]), schema) for term in given["terms"])
        place = terms[0].feature
    else:
        terms = on_column(place := column_place(given["column"], schema))
    test, kind = Test(terms, branches, missing_branch=missing), schema.kinds[place]
    if threshold is None and groups is None:
        return test._replace(role=BEST_CUT)
    if isinstance(threshold, str) and threshold == KNOWN:
        return test._replace(threshold=math.inf, missing_branch=1)
    if groups is None and kind != NOMINAL:
        return test._replace(threshold=read_threshold(threshold, place, _title(given), schema))
    if groups is None or kind not in (NOMINAL, ORDINAL):
        needs = "categories" if groups is None else "a threshold"
        raise ValueError(f"{_title(given)} is {kind}, so its test in skeleton needs {needs}.")
    return _with_groups(test, groups, _title(given), schema)


def _read_term(term: Mapping[str, Any], n_terms: int, schema: Schema) -> Term:
    if schema.kinds[place := column_place(term["column"], schema)] != NUMERIC:
        raise ValueError(
            f"A sum in skeleton has the term {term['column']!r}, which is not numeric."
        )
    return Term(place, term["coefficient"], term.get("log_floor"), term.get("share", 1 / n_terms))


def read_threshold(value: Any, place: int, title: str, schema: Schema) -> float:
    import pandas as pd

    kind = schema.kinds[place]
    if kind == ORDINAL and value in schema.categories[place]:
        return schema.categories[place].index(value) + 0.5
    if kind != ORDINAL and isinstance(value, Real) and not math.isnan(value):
        return float(value)
    if kind in (DATETIME, DURATION):
        try:
            time = (pd.Timestamp if kind == DATETIME else pd.Timedelta)(value)
            if kind == DATETIME and time.tz is None and place in schema.zones:
                time = time.tz_localize(schema.zones[place])
            return float(encode_ordered(np.array([time], object), kind, title)[0])
        except (TypeError, ValueError, KeyError):
            pass
    raise ValueError(f"{title} is {kind}, so {value!r} cannot be its threshold in skeleton.")


def _with_groups(test: Test, groups: Any, title: str, schema: Schema) -> Test:
    """A category that no group names goes with the gaps, or else down the last branch."""
    known = schema.categories[test.terms[0].feature]
    set_of_known = set(known)
    branch_of = {value: branch for branch, group in enumerate(groups) for value in group}
    if len(branch_of) < sum(map(len, groups)):
        raise ValueError(f"The test of {title} in skeleton names a category twice.")
    if strays := [value for value in branch_of if value not in set_of_known]:
        raise ValueError(f"skeleton names {strays[0]!r}, which is not a category of {title}.")
    if len(groups) > 2:
        if len(branch_of) > len(groups):
            raise ValueError(
                f"The test of {title} in skeleton must have two groups, or one category in each. "
                "For more groups, put one test below another."
            )
        branches = tuple(test.branches[branch_of[x]] if x in branch_of else LEAF for x in known)
        gaps = NO_BRANCH if test.missing_branch < 0 else known.index(groups[test.missing_branch][0])
        return test._replace(branches=branches, missing_branch=gaps)
    rest = 1 if test.missing_branch < 0 or len(groups) == 1 else test.missing_branch
    sides = np.array([branch_of.get(value, rest) for value in known])
    if schema.kinds[test.terms[0].feature] == ORDINAL:
        if (np.diff(sides) < 0).any():
            raise ValueError(
                f"{title} is ordered, so its groups in skeleton must follow its order."
            )
        return test._replace(threshold=np.count_nonzero(sides == 0) - 0.5)
    listed = int(0 < np.count_nonzero(sides) < len(sides) / 2)
    return test._replace(
        listed=tuple(np.flatnonzero(sides == listed).tolist()), listed_branch=listed
    )


def write_skeleton(root: Test | int, schema: Schema) -> Any:
    top: list[Any] = []
    pending = [(root, top)]
    for node, siblings in pending:
        if not isinstance(node, Test):
            siblings.append("leaf" if node == LEAF else None)
            continue
        siblings.append(_write_test(node, schema) | {"branches": []})
        pending += [(branch, siblings[-1]["branches"]) for branch in node.branches]
    return top[0]


def _write_test(test: Test, schema: Schema) -> dict[str, Any]:
    def name(place: int) -> Any:
        is_plain = not schema.labels or schema.labels[place] == str(place)
        return schema.names[place] if schema.names else place if is_plain else f"x{place}"

    place = test.terms[0].feature
    written: dict[str, Any] = {"column": name(place)}
    if test.is_sum:
        terms = [(name(x.feature), x.coefficient, x.floor, x.importance) for x in test.terms]
        written = {"terms": [dict(zip(_TERM_KEYS, term, strict=True)) for term in terms]}
    if test.threshold == math.inf:
        return written | {"threshold": KNOWN}
    if (known := schema.categories.get(place)) is None:
        written["threshold"] = test.threshold
    elif schema.kinds[place] == ORDINAL:
        written["threshold"] = known[math.floor(test.threshold)]
    elif test.listed:
        listed = set(test.listed)
        groups = [
            [x for code, x in enumerate(known) if (code in listed) == wanted]
            for wanted in (True, False)
        ]
        written["categories"] = [
            group for group in groups[:: -1 if test.listed_branch else 1] if group
        ]
    else:
        written["categories"] = [[value] for value in known]
    return written | ({} if test.missing_branch < 0 else {"missing": test.missing_branch})
