"""The public value that stands for a split criterion."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._public import public, stamp, unstamp
from .expression import EMPTY_COUNT, VALUE_TERMS, Expression, to_text, walk
from .named import NAMED, named_merit
from .parser import parse
from .protected import formula_score

_ALIASES = {"entropy": "info_gain"}
_NAMED_FORMULAS = {"esc_ge_2014": "sum_cells(-N * (1 / (N - n_bc)) * (1 / n_bc))"}


@public
class Criterion:
    """A split criterion: a name or a formula. Immutable and hashable.

    Parameters
    ----------
    text : str or Criterion
        One of the fifteen names (such as ``"gain_ratio"`` or ``"gini"``), ``"entropy"``,
        ``"esc_ge_2014"``, or a formula to maximise. A formula may use ``N``, ``K``, ``B``,
        ``gain``, ``split_info``, ``gini_gain``, ``margin`` and ``separation``; the sums
        ``sum_cells``, ``sum_branches`` and ``sum_classes`` over ``n_bc``, ``n_b`` and ``n_c``;
        numbers, ``+ - * / **``, ``log10``, ``log2``, ``sqrt``, ``exp``, ``sin``, ``cos``,
        ``abs``, ``min`` and ``max``. The text is never executed.

    Examples
    --------
    >>> from sklearn_hhdt import Criterion
    >>> round(Criterion("gini").score([[5, 0], [2, 4], [1, 3]]), 2)
    0.22
    >>> Criterion("gain * margin + margin * gain").simplify()
    2*gain*margin
    """

    _text: str
    _formula: Expression | None

    def __init_subclass__(cls) -> None:
        if cls.score is not Criterion.score:
            raise ValueError(
                f"{cls.__name__} overrides Criterion.score, which the compiled engine would "
                "ignore. Write the criterion as a formula instead."
            )

    def __init__(self, text: "str | Criterion") -> None:
        if not isinstance(text, str | Criterion):
            raise ValueError(f"criterion must be a name, a formula or a Criterion; got {text!r}.")
        text = str(text).strip()
        text = _ALIASES.get(text, text)
        formula = None if text in NAMED else parse(_NAMED_FORMULAS.get(text, text))
        if formula is not None and text not in _NAMED_FORMULAS:
            text = to_text(formula)
        vars(self).update(_text=text, _formula=formula)

    @property
    def length(self) -> int:
        """The number of terms, numbers and operators in the formula; 1 for a standard name."""
        return 1 if self._formula is None else sum(1 for _ in walk(self._formula))

    def score(self, table: ArrayLike, margin: float = 0.0, *, separation: float = 0.0) -> float:
        """Return the merit that trees maximise.

        Parameters
        ----------
        table : array-like of shape (n_branches, n_classes)
            The weight of each class in each branch.
        margin, separation : float, default=0.0
            The values of these terms in a formula.

        Returns
        -------
        float
            The merit; ``-inf`` if a formula is not finite here, which disqualifies the split.
        """
        counts = np.asarray(table, dtype=float)
        if counts.ndim != 2 or not counts.size or not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError("table must hold finite, non-negative weights, branches by classes.")
        counts = np.where(counts < EMPTY_COUNT, 0.0, counts)
        if self._formula is None:
            return named_merit(self._text, counts)
        values = {"margin": float(margin), "separation": float(separation)}
        return formula_score(self._formula, counts, values)

    def to_sympy(self) -> Any:
        """Return the criterion as a SymPy expression.

        ``n[i, j]`` is the weight in branch ``i`` and class ``j``; ``r[i]`` and ``c[j]`` are the
        branch and class totals. Indices start at 1.
        """
        return self._symbolic(simplify=False)[0]

    def simplify(self) -> Any:
        """Return a short SymPy expression that equals the criterion away from its ``guards``.

        It is for reading: trees always run the formula as written.
        """
        return self._symbolic(simplify=True)[0]

    @property
    def guards(self) -> tuple[Any, ...]:
        """SymPy expressions at whose zeros a protected operator departs from plain algebra."""
        return self._symbolic(simplify=True)[1]

    def latex(self) -> str:
        """Return the simplified form as LaTeX, without surrounding dollar signs."""
        import sympy

        words = {"gain": "gain", "split_info": "split info", "gini_gain": "Gini gain"}
        words |= {term: term for term in VALUE_TERMS}
        names = {sympy.Symbol(name): rf"\text{{{shown}}}" for name, shown in words.items()}
        return sympy.latex(self.simplify(), symbol_names=names, mul_symbol=r"\,")

    def _symbolic(self, simplify: bool) -> tuple[Any, tuple[Any, ...]]:
        # SymPy takes as long to import as scikit-learn, so it loads on first use.
        from .notation import named_form
        from .symbolic import formula_form

        if self._formula is None:
            return named_form(self._text)
        return formula_form(self._formula, simplify)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Criterion({self._text!r})"

    def __eq__(self, other: object) -> bool:
        return self._text == other._text if isinstance(other, Criterion) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Criterion cannot be changed; make a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return stamp({"text": self._text})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Criterion(unstamp(state)["text"])))
