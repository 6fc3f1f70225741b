"""How new rows differ from a tree's training rows, where the tree looks."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._compat.filters import kept_filters
from .._data.frames import Categorical, Instants
from .._model.running import ends_of
from .._model.tree import features_read
from .._view.answers import words_for
from .._view.view import TreeView
from .rows import Rows, read_rows

_LEAST_SHARE = 1e-4  # keeps the index finite where a leaf is empty
_N_UNSEEN_NAMED = 5


def drift_report(model: Any, X: Any) -> Bunch:
    """Compare new rows with the training rows. It needs no labels.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)

    Returns
    -------
    Bunch
        ``leaves``: a DataFrame by node, with its ``rule``, its ``training_share`` of the rows and
        its ``share`` of ``X``. ``psi``: the population stability index of those shares, each taken
        as at least 0.0001; by custom, 0.1 calls for a look and 0.25 for action. ``columns``: a
        DataFrame by tested column, with the shares ``training_missing``, ``missing`` and
        ``unseen``, and the commonest ``unseen_values``. What an older release did not record is
        NaN.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, drift_report
    >>> tree = HeadDTClassifier().fit([["a"], ["a"], ["b"], ["b"]], [0, 0, 1, 1])
    >>> drift_report(tree, [["a"], ["c"]]).columns.to_dict("records")
    [{'training_missing': 0.0, 'missing': 0.0, 'unseen': 0.5, 'unseen_values': ['c']}]
    """
    import pandas as pd

    view = TreeView(model)
    with kept_filters(".* was not seen in fit"):  # the report says so
        rows = read_rows(view, X)
    tree, words, rules = view.tree, words_for(view), dict(view.rules())
    trained = np.array([view.n_rows(node) for node in rules], float)
    counts = np.bincount(ends_of(tree, rows.encoded), minlength=tree.node_count)[list(rules)]
    shares = {"training_share": trained / trained.sum(), "share": counts / counts.sum()}
    before, after = np.maximum(list(shares.values()), _LEAST_SHARE)
    leaves = {"rule": [words.rule(conditions) for conditions in rules.values()], **shares}
    tested = features_read(tree)
    return Bunch(
        leaves=pd.DataFrame(leaves, pd.Index(list(rules), name="node")),
        psi=float((after - before) @ np.log(after / before)),
        columns=pd.DataFrame(
            [_of_column(view, rows, place) for place in tested],
            pd.Index([view.features[place] for place in tested], name="column"),
            ["training_missing", "missing", "unseen", "unseen_values"],
        ),
    )


def _of_column(view: TreeView, rows: Rows, place: int) -> tuple[float, float, float, list[Any]]:
    import pandas as pd

    is_blank, values = rows.is_blank(place), []
    if (is_unseen := np.isnan(rows.encoded[:, place]) & ~is_blank).any():
        column = rows.frame.column(place)
        if isinstance(column, Categorical):
            found = pd.Series([column.categories[code] for code in column.codes[is_unseen]])
        else:
            found = pd.Series(
                (column.values if isinstance(column, Instants) else column)[is_unseen]
            )
        values = found.value_counts().index[:_N_UNSEEN_NAMED].tolist()
    trained = np.nan if view.schema.missing is None else float(view.schema.missing[place])
    return trained, float(is_blank.mean()), float(is_unseen.mean()), values
