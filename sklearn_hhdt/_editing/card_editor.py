"""The editor of scorecards. Each edit changes the rules, whose points are then fitted again."""

import copy
import html
from typing import Any

import numpy as np
from sklearn.base import clone

from .._cards.bands import given_rules
from .._cards.description import warn_of_given
from .._cards.design import read_design
from .._cards.points import finish
from .._cards.selection import Selection, Stage
from .._cards.size import Judge
from .._checks import check_integer
from .._data.schema import place_of
from .._model.cards import GROUP, MISSING, SPECIAL, Rule
from .._public import public
from .._show.text import card_as_text
from .._view.card_view import CardView
from .._view.unwrapping import column_names
from .._view.view import USUAL
from .calibration import calibrated_card
from .history import History, compared, open_for_editing, own_copy

_MAX_FOUND = 3  # the steps that the fit may choose for a column


def edit_card(model: Any, X: Any, y: Any, sample_weight: Any = None) -> "CardEditor":
    """Return a `CardEditor` for a fitted scorecard. The model itself is never changed.

    Parameters
    ----------
    model : fitted scorecard or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
        The rows on which the points are fitted, usually the training rows. Judge the edited card
        on others.
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_hhdt import ScorecardRegressor, edit_card
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> editor = edit_card(ScorecardRegressor().fit(X, y), X, y).drop("sex")
    >>> editor.set_bands("bmi", [25, 30]).model.edits_
    ['The column sex was dropped', 'The bands of bmi were set to: <= 25; > 25 and <= 30; > 30']
    """
    return CardEditor(model, X, y, sample_weight)


@public
class CardEditor:
    """A scorecard and its rows. Each edit returns a new editor, with all points fitted again.

    Printed, or in a notebook, it shows the card. docs/editing.md is the guide.

    Parameters
    ----------
    model, X, y, sample_weight : as for `edit_card`
    """

    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> None:
        self._found = found = open_for_editing(model, sample_weight, "edit_card")
        if hasattr(original := found.estimator, "tree_"):
            raise ValueError("edit_card is for scorecards. For a tree, use edit_tree.")
        original.predict(X := own_copy(found.transform(X)))  # which checks the columns
        # The same seed gives the same teacher.
        seed = {} if original._seed is None else {"random_state": original._seed}
        self._design = clone(original).set_params(**seed)
        params = self._design._checked_params()
        self._encoded, self._lesson = self._design._prepare(params, X, y, sample_weight)
        self._history, card = History.of(found), original._predictor.card
        self._rules = [
            _recoded(rule, original._schema, self._encoded.schema) for rule in card.rules
        ]
        self._skeleton = {
            self._place(column): bands for column, bands in (original.skeleton or {}).items()
        }
        # On its own rows a card stays as it is, to the last digit.
        self._card = card.changed(rules=self._rules)
        facts = self._holding(self._card)._facts
        if any(facts[name] != original._facts[name] for name in ("fingerprint", "parts")):
            self._refit()

    @property
    def model(self) -> Any:
        """The fitted estimator, after any transformers.

        Its ``edits_`` say what was done to it. Its ``skeleton`` has the bands that were set and the
        columns that were dropped, so that a refit keeps those.
        """
        return self._history.written_on(self._final(), self._found)

    def set_bands(self, column: Any, cuts_or_groups: Any = None) -> "CardEditor":
        """Give a column these bands in place of its rules, or add it to the card.

        A cut ends a band; a group is a list of categories. Without either, the fit chooses up to
        three steps. Gaps and special values keep any points of their own.
        """
        feature = self._place(column)
        if np.iterable(cuts_or_groups) and not list(cuts_or_groups):
            raise ValueError("set_bands needs a cut or a group. To take a column out, use drop.")
        editor = self._with(feature, cuts_or_groups)
        editor._rules = [
            rule
            for rule in self._rules
            if rule.feature != feature or (rule.kind in (MISSING, SPECIAL) and rule.when is None)
        ]
        editor._rules, name = editor._with_bands(feature), self._name(feature)
        refusal = f"The rows allow no bands of {name!r}."
        if all(rule.feature != feature for rule in editor._rules):  # a refit would warn of it
            raise ValueError(refusal)
        editor._refit()
        view = editor._view()
        parts = [x for x in view.card.parts if x.feature == feature]
        if not (parts and parts[0].n_bands > 1):
            raise ValueError(refusal)
        return editor._noting(f"The bands of {name} were set to: {'; '.join(view.bands(parts[0]))}")

    def drop(self, column: Any) -> "CardEditor":
        """Take a column off the card, with each rule that has it as its further step."""
        feature = self._place(column)
        if feature not in self._card.features:
            raise ValueError(f"The card does not have the column {self._name(feature)!r}.")
        editor = self._with(feature, [])
        editor._rules = [rule for rule in self._rules if feature not in rule.features]
        editor._refit()
        return editor._noting(f"The column {self._name(feature)} was dropped")

    def rivals(self, n: int = 5) -> Any:
        """Return a DataFrame of the best ``rule`` on each of ``n`` columns that the card lacks.

        ``merit`` is about the share of the real rows' present loss that adding it would remove.
        """
        import pandas as pd

        lesson = self._lesson._replace(taught=self._lesson.sample, teachers_share=0.0)
        design = self._selection().design._replace(bands={}, required=[], budget=np.inf)
        selection = Selection(lesson, design._replace(interactions=0), self._rules)
        best: dict[int, tuple[Rule, float]] = {}
        offers, used = selection.offers(stage := selection.first), set(self._card.features)
        for at in np.argsort(offers.charges - offers.gains[:, 0], kind="stable").tolist():
            if (rule := offers.rules[at]).feature not in used and offers.gains[at, 0] > 0:
                best.setdefault(rule.feature, (rule, offers.gains[at, 0] * stage.noise))
        view, loss = self._view(), max(abs(stage.real_loss), 1e-300)
        found = [
            (view.features[x.feature], view.rule_text(x), gain / loss) for x, gain in best.values()
        ]
        table = pd.DataFrame(found[: check_integer("n", n, 1)], columns=["column", "rule", "merit"])
        return table.sort_values("merit", ascending=False, ignore_index=True)

    def calibrate(self, rate: float) -> "CardEditor":
        """Shift the base so that the mean answer on the editor's rows is this rate, or amount.

        The order of the rows stays, and later edits keep the rate. A refit does not.
        """
        editor = copy.copy(self)
        editor._history = self._history.calibrated(rate, self._found.estimator)
        return editor

    def compare(self, X: Any, y: Any, sample_weight: Any = None, *, scoring: Any = None) -> Any:
        """Return a Series that sets the edited card beside the original, on any rows.

        It has ``score`` and ``n_rules``, each ``_before`` and ``_after``, and the share of
        predictions that ``changed``. The scorer is chosen as for `TreeEditor.compare`.
        """
        sizes = {"n_rules": lambda model: model.n_rules_}
        return compared(self._found, self._final(), sizes, X, y, sample_weight, scoring)

    def _place(self, column: Any) -> int:
        return place_of("The editor", column, self._encoded.schema)

    def _name(self, feature: int) -> str:
        return column_names(self._found)[feature]

    def _with(self, feature: int, bands: Any) -> "CardEditor":
        editor = copy.copy(self)
        editor._skeleton = self._skeleton | {feature: copy.deepcopy(bands)}
        return editor

    def _noting(self, sentence: str) -> "CardEditor":
        self._history = self._history.noting(sentence)
        return self

    def _params(self) -> dict[str, Any]:
        names = self._encoded.schema.names
        skeleton = {names[x] if names else f"x{x}": bands for x, bands in self._skeleton.items()}
        return self._design._checked_params() | {"skeleton": skeleton or None}

    def _selection(self, warn: bool = False, **changes: Any) -> Selection:
        design = read_design(self._params(), self._encoded, warn)._replace(**changes)
        return Selection(self._lesson, design, self._rules)

    def _with_bands(self, feature: int) -> list[Rule]:
        selection = self._selection(True, slopes=False, interactions=0)
        if feature in selection.design.bands:
            return [*given_rules(selection.column(feature), selection.design), *self._rules]
        stage: Stage = selection.first  # which has the one rule that the column must have
        for _ in range(_MAX_FOUND - 1):
            more = selection.added(stage, selection.offers(stage, [feature]), 0.0)
            if more is None or Judge(selection).profit(stage, more, None) <= 0:
                break
            stage = more
        return list(stage.rules)

    def _refit(self) -> None:
        selection = self._selection()
        selection.limits.refuse_if_too_many(selection.first.rules, len(selection.first.rules))
        self._card = finish(selection, selection.first)
        self._rules = list(self._card.rules)
        tallies = self._holding(self._card)._facts["parts"]
        warn_of_given(self._card, selection.design, tallies, self._params())

    def _holding(self, card: Any) -> Any:
        model = copy.copy(self._design)
        model.skeleton, model.max_rules = (
            self._params()["skeleton"],
            max(model.max_rules, len(card.rules)),
        )
        model._adopt_fit(self._encoded, card)
        return model

    def _final(self) -> Any:
        if (rate := self._history.rate) is None:
            return self._holding(self._card)
        return self._holding(calibrated_card(self._card, rate, self._encoded, self._params()))

    def _view(self) -> CardView:
        return CardView(self._final(), column_names(self._found), times=USUAL)

    def __repr__(self) -> str:
        return card_as_text(self._view())

    def _repr_html_(self) -> str:
        return f"<pre style='text-align:left'>{html.escape(repr(self))}</pre>"


def _recoded(rule: Rule, old: Any, new: Any) -> Rule:
    """For rows whose categories may be others than in training."""
    rule = rule.under(rule.when and _recoded(rule.when, old, new))
    if rule.kind != GROUP:
        return rule
    code_of = {value: code for code, value in enumerate(new.categories[rule.feature])}
    values = [old.categories[rule.feature][code] for code in rule.codes]
    if not (codes := sorted(code_of[value] for value in values if value in code_of)):
        raise ValueError(f"The card has points for {values[0]!r}, but the editor's rows lack it.")
    return rule._replace(codes=tuple(codes))
