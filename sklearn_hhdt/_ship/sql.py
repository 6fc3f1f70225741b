"""A model as one SQL query."""

import warnings
from collections.abc import Sequence
from typing import Any

from .._checks import check_choice
from .._compat.extras import need
from .._view.card_view import CardView, view_of
from .._view.lowering import lower_for
from .sql_dialects import DIALECTS, Dialect
from .sql_names import check_input_names, result_names


def export_sql(
    model: Any,
    table: str | Sequence[str],
    *,
    dialect: str = "postgres",
    keep: Sequence[str] = (),
    reasons: bool = False,
    times: Any = None,
) -> str:
    """Return a ``SELECT`` that gives the model's answers for the rows of a table.

    Its columns are those of ``keep``, then ``prediction``, then ``probability_<class>`` in the
    order of ``classes_``, if it has classes, or ``survival_<time>``.
    NULL, NaN and unseen categories are missing. It needs
    the ``sql`` extra.

    Parameters
    ----------
    model : fitted tree or search
    table : str or sequence of str
        The table or view, which has the tested columns under their names in ``fit``. Dots part a
        schema from its table; pass the parts as a tuple if a name holds a dot.
    dialect : str, default="postgres"
        ``"postgres"``, ``"duckdb"``, ``"sqlite"`` and ``"mysql"`` (on MariaDB) are tested. Any
        other that sqlglot knows is written as best it can, with a warning.
    keep : sequence of str, default=()
        Columns to pass through, such as a key.
    reasons : bool, default=False
        Add two columns at the end: ``leaf``, as ``apply`` gives it, and ``reason``, in words. A
        scorecard has ``points`` in place of ``leaf``.
    times : sequence of float, default=None
        For a survival model: the horizons at which to give the survival.

    Examples
    --------
    >>> import sqlite3
    >>> from sklearn_hhdt import HeadDTClassifier, export_sql
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE doses AS SELECT 3.5 AS x0")
    >>> database.execute(export_sql(tree, "doses", dialect="sqlite")).fetchall()
    [('high', 1.0, 0.0)]
    >>> database.close()
    """
    sqlglot = need("sqlglot", "sql", "export_sql")
    from .sql_card_reasons import CardReasonBuilder
    from .sql_query import QueryBuilder
    from .sql_reasons import ReasonBuilder

    check_choice("dialect", dialect, [each.value for each in sqlglot.Dialects if each.value])
    parts = table.split(".") if isinstance(table, str) else table
    if not (_are_names(parts) and 1 <= len(parts) <= 3):
        raise ValueError(f"table must be a name, such as 'loans' or 'risk.loans'; got {table!r}.")
    keep = [keep] if isinstance(keep, str) else list(keep)
    if not _are_names(keep):
        raise ValueError(f"keep must be a list of column names; got {keep!r}.")
    view = view_of(model, times=times)
    tree = lower_for("export_sql", view)
    rules = DIALECTS.get(dialect, Dialect())
    check_input_names(tree, keep, rules)
    further = [*(view.score_names if isinstance(view, CardView) else ["leaf"]), "reason"]
    titles = result_names(tree.titles + further * bool(reasons), keep, rules)
    builder = QueryBuilder(tree, dialect)
    kind: Any = CardReasonBuilder if isinstance(view, CardView) else ReasonBuilder
    reasoner = kind(view, builder) if reasons else None
    query = builder.build(list(parts), keep, titles, reasoner)
    if not rules.is_tested:
        warnings.warn(
            f"No test runs the {dialect} dialect. Compare the query's answers with predict_proba, "
            "also on gaps and on categories that differ only in case.",
            stacklevel=2,
        )
    # Indenting would put spaces after the line breaks within names, and grow with a blend's depth.
    texts = [*parts, *keep, *view.classes, *(str(tree.inputs[place]) for place in tree.tested)]
    indent = 0 if tree.blends or any("\n" in text or "\\n" in text for text in texts) else 2
    return query.sql(dialect, pretty=True, pad=indent, indent=indent, copy=False)


def _are_names(names: Any) -> bool:
    return isinstance(names, Sequence) and all(isinstance(name, str) and name for name in names)
