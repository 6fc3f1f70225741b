"""A report on a model, for the people who sign it off."""

import datetime
import importlib.resources
import string
import sys
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from .._search.data.dataset import naming
from .._view.card_view import CardView, view_of
from .._view.view import or_usual
from . import markup
from .report_evidence import Sample
from .report_model import View, making, model_sections, policy, purpose
from .stability_plot import check_stability_result, draw_stability

_TITLE = "Decision tree"


def export_report(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    title: str = "Decision tree",
    samples: Mapping[str, Any] | None = None,
    baselines: Mapping[str, Any] | None = None,
    stability: Any = None,
    notes: Any = None,
    signers: Any = (),
    times: Any = None,
) -> str:
    """Return an HTML page that opens offline and prints well. It needs the ``plot`` extra.

    Its first page says what the model decides, how well it does on each sample, and what needs a
    second look. Then come the model, calibration and cut-offs, stability, drift, how it was made
    and edited, and lines to sign. The text is ASCII, so any encoding can save it.

    Parameters
    ----------
    model : fitted model or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features), default=None
        One sample: rows that the model was neither fitted nor edited on.
    y : array-like of shape (n_samples,), default=None
    sample_weight : array-like of shape (n_samples,), default=None
        Such as their exposure.
    title : str, default="Decision tree"
        For a scorecard, the default stands for "Scorecard".
    samples : dict, default=None
        By name: ``(X, y)``, or ``(X, y, sample_weight)``.
    baselines : dict, default=None
        By name: other fitted models, such as those of `make_baselines`, to measure beside it.
    stability : Bunch, default=None
        From `check_stability`.
    notes : str or list of str, default=None
        Paragraphs of your own, for the first page.
    signers : sequence of str, default=()
        A role or a name for each line to sign.
    times : sequence of float, default=None
        For a survival model: the horizons to show, of which the first is checked.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_report
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> export_report(tree).splitlines()[0]
    '<!DOCTYPE html>'
    """
    view, given = view_of(model, times=or_usual(times)), _given(X, y, sample_weight, samples)
    if not isinstance(baselines, Mapping | None):
        raise ValueError("baselines must be a dict of fitted models by name.")
    if baselines and not given:
        raise ValueError("baselines need rows to be measured on. Pass X and y, or samples.")
    read = [_read(name, model, view, rows) for name, rows in given.items()]
    concerns = markup.listing(each for sample in read for each in sample.concerns())
    first_page = {
        "What it decides": purpose(view),
        "How well it does": "".join(sample.performance(baselines or {}) for sample in read),
        "What needs a second look": concerns,
        "Notes": "".join(f"<p>{markup.text(note)}</p>" for note in _texts(notes)),
    }
    later = {
        "Calibration and cut-offs" if len(view.classes) == 2 else "Calibration": "".join(
            x.details() for x in read
        ),
        "Stability": "" if stability is None else _stability(stability),
        "Drift": "".join(sample.shifts() for sample in read),
        "How it was made": making(view),
        "Constraints and costs": policy(view),
    }
    first, rest = ("".join(markup.headed(*each) for each in x.items()) for x in (first_page, later))
    body = f'<section class="first">{first}</section>' if read else first
    body += model_sections(model, view) + rest
    body += (
        f'<section class="whole">{markup.headed("Signing off", _signing(view, signers))}</section>'
    )
    title = "Scorecard" if title == _TITLE and isinstance(view, CardView) else title
    template = (importlib.resources.files(__package__) / "report.html").read_text("utf-8")
    page = string.Template(template).substitute(title=markup.text(title), body=body)
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _given(X: Any, y: Any, weights: Any, samples: Any) -> dict[str, Any]:
    if (X is None) != (y is None):
        raise ValueError("export_report needs both X and y, or neither.")
    pairs = samples.values() if isinstance(samples, Mapping) else [] if samples is None else [None]
    if not all(isinstance(each, tuple | list) and len(each) in (2, 3) for each in pairs):
        raise ValueError("samples must be a dict by name of (X, y), or of (X, y, sample_weight).")
    return ({} if X is None else {"On the rows given": (X, y, weights)}) | dict(samples or {})


def _read(name: Any, model: Any, view: View, rows: Any) -> Sample:
    with naming(str(name)):
        return Sample(str(name), model, view, rows[0], rows[1], rows[2] if len(rows) > 2 else None)


def _texts(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) else list(() if given is None else given)


def _stability(result: Any) -> str:
    check_stability_result(result)
    return markup.figure(lambda axes: draw_stability(result, axes((10, 6)).figure))


def _signing(view: View, signers: Any) -> str:
    estimator = view.estimator
    seed = (
        estimator.random_state if isinstance(estimator.random_state, Integral) else estimator._seed
    )
    facts = {
        "Date of this report": datetime.date.today().isoformat(),
        "Version of sklearn_hhdt": sys.modules["sklearn_hhdt"].__version__,
        "Seed": "none" if seed is None else seed,
        "Fingerprint of the training data": view.facts.get(
            "fingerprint", "not recorded by its release"
        ),
    }
    lines = [[signer, "", ""] for signer in _texts(signers) or [""]]
    table = markup.table(["Approved by", "Signature", "Date"], lines, range(3))
    return (
        markup.table(list(facts), [list(facts.values())], range(4))
        + f'<div class="sign">{table}</div>'
    )
