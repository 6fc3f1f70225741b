"""How much each feature does in a fitted `Tree`."""

import numpy as np
from scipy.special import entr

from .tree import Tree, formulas_of, weights_of


def importances_of(tree: Tree, n_features: int) -> np.ndarray:
    """Each feature's share of the weighted decrease in entropy, or in a loss of amounts."""
    if not hasattr(tree, "value"):
        impurity = entr(tree.class_weights).sum(axis=1) - entr(weights_of(tree))
    elif tree.is_log and not formulas_of(tree):
        impurity = weights_of(tree) * entr(tree.value)
    else:  # but for a sum over the rows, which no split changes
        impurity = -weights_of(tree) * (tree.value - tree.value[0]) ** 2
    children = np.bincount(tree.parent[1:], impurity[1:], tree.node_count)
    carried = np.bincount(tree.parent[1:], weights_of(tree)[1:], tree.node_count)
    # Children can weigh more or less than their parent, if rows were copied or dropped.
    decrease = impurity - children * weights_of(tree) / np.where(carried > 0, carried, 1)
    decrease, single = np.maximum(decrease, 0), tree.feature >= 0
    features = np.concatenate([tree.feature[single], tree.term_features])
    by_term = np.repeat(decrease, tree.n_terms) * tree.term_shares
    totals = np.bincount(features, np.concatenate([decrease[single], by_term]), n_features)
    totals = totals.astype(float)
    for term in (term for formula in formulas_of(tree).values() for term in formula.terms):
        totals[term.feature] += term.importance
    return totals / (totals.sum() or 1)
