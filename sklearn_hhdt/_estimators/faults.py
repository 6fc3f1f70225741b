"""Where the rows do not bear out the tests that were given by hand."""

import math
import warnings
from collections.abc import Iterator

from .._data.schema import Schema
from .._induction.data.columns import TrainingData
from .._induction.plan import Growth
from .._kernels.nodes import FREE
from .._model.tests import Test
from .._model.tree import Tree, node_answers, weights_of


def warn_of_faults(tree: Tree, data: TrainingData, growth: Growth, schema: Schema) -> None:
    """At most one warning of each kind."""
    for message in dict(reversed(list(_faults(tree, data, growth, schema)))).values():
        warnings.warn(message, stacklevel=3)


def _faults(
    tree: Tree, data: TrainingData, growth: Growth, schema: Schema
) -> Iterator[tuple[str, str]]:
    floor, n_rows = growth.least_rows(len(data.real.y)), tree.class_rows.sum(axis=1)
    pending = [(0, data.skeleton)]
    for node, test in pending:
        if not isinstance(test, Test):
            continue
        feature = test.terms[0].feature
        name = "a sum" if test.is_sum else repr(schema.names[feature] if schema.names else feature)
        if not tree.n_children[node]:
            yield "cut", f"skeleton tests {name} at node {node}, but the rows there allow no cut."
            continue
        first = int(tree.first_child[node])
        children = range(first, first + tree.n_children[node])
        for child, below in zip(children, [*test.branches, *[FREE] * len(children)], strict=False):
            where, weight = (
                f"Node {child}, below the given test of {name},",
                weights_of(tree)[child],
            )
            if not weight and (len(children) == 2 or isinstance(below, Test)):
                yield "empty", f"{where} gets no rows, so it is a leaf that answers as its parent."
            elif weight and n_rows[child] < floor:
                yield "few", f"{where} has {n_rows[child]} row(s), but min_samples_leaf is {floor}."
            elif 0 < weight < growth.min_branch and len(children) == 2:
                yield "few", f"{where} has fewer rows than min_samples_branch={growth.min_branch}."
            pending += [(child, below)] * bool(weight)
        is_cut = math.isfinite(tree.threshold[node]) and weights_of(tree)[children].all()
        if is_cut and data.columns.features["direction"][feature] and not test.is_sum:
            left, right = node_answers(tree)[children]
            stats = tree.class_weights[children] / weights_of(tree)[children, None]
            if (left == right).all() and (len(left) == 1 or (stats[0] != stats[1]).any()):
                yield (
                    "direction",
                    f"At node {node}, the rows on the two sides of the given test of {name} go "
                    "against monotonic_cst, so both get the same answer.",
                )
