"""A fitted estimator to and from JSON."""

from typing import Any

from .._estimators import CARDS, TREES
from .._storage.model_json import read_model, write_model
from .._view.unwrapping import unwrap

_ESTIMATORS = {cls.__name__: cls for cls in (*TREES, *CARDS)}


def to_json(model: Any) -> str:
    """Return a fitted estimator, or a search's winner, as JSON text.

    Parameters
    ----------
    model : fitted tree or search

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, from_json, to_json
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["a", "a", "b", "b"])
    >>> from_json(to_json(tree)).predict([[3.5]]).tolist()
    ['b']
    """
    estimator, transformers, cutoff, *_ = unwrap(model)
    if cutoff is not None:
        raise ValueError(
            "JSON cannot hold a threshold classifier. Pickle it, or give the tree a cost_matrix."
        )
    if transformers:
        raise ValueError(
            "JSON cannot hold a pipeline's transformers. Pickle the pipeline, or pass only its "
            "last step and transform the rows yourself."
        )
    if type(estimator) not in _ESTIMATORS.values():
        raise ValueError(f"JSON cannot hold the subclass {type(estimator).__name__}; pickle it.")
    return write_model(estimator)


def from_json(text: str | bytes) -> Any:
    """Return the fitted estimator that `to_json` wrote.

    The text is checked in full, and nothing in it is executed. Damaged text, or a newer format,
    gives a ``ValueError``.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not the name of a file.
    """
    return read_model(text, _ESTIMATORS)
