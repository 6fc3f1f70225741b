"""A scorecard's points and reasons, as SQL expressions. Imported only on use."""

from typing import Any

from sqlglot import exp

from .._view.card_view import MAX_REASONS, CardView
from .sql_query import QueryBuilder
from .sql_values import case, total

_COMMA = ", "


class CardReasonBuilder:
    """Its methods are those of `ReasonBuilder`."""

    def __init__(self, view: CardView, query: QueryBuilder) -> None:
        self._view, self._query, self._values = view, query, query.values

    def states(self) -> dict[str, Any]:
        return {}

    def leaves(self) -> dict[str, Any]:
        return {}

    def prepare(self) -> None:
        """Each column's points, less their mean. The step keeps the values that slopes read."""
        columns, owners = {}, self._view.predictor.owners
        for feature, means in self._view.mean_points.items():
            roots = [at for at, owner in enumerate(owners) if owner == feature]
            for output, mean in enumerate(means.tolist()):
                columns[f"move_{feature}_{output}"] = self._query.points(roots, output, -mean)
        if columns:
            self._query.keep(
                columns, self._query.aliases.values() if self._query.tree.formulas else ()
            )

    def results(self, answers: list[Any]) -> list[Any]:
        view, query, text = self._view, self._query, self._values.literal
        named = {f"answer_{at}": answer for at, answer in enumerate(answers)}
        blames = {f"blame_{feature}": self._blame(feature) for feature in view.mean_points}
        answers = query.keep(named | blames)[: len(answers)]
        ranks = {f"rank_{x}": self._rank(at, list(blames)) for at, x in enumerate(view.mean_points)}
        query.then((), ranks)
        parts = []
        for rank in range(min(MAX_REASONS, len(ranks))):
            names = (text(_COMMA * bool(rank) + view.features[x]) for x in view.mean_points)
            tests = (exp.column(alias).eq(rank) for alias in ranks)
            parts.append(case(zip(tests, names, strict=True), text("")))
        scores = [exp.column(f"score_{at}") for at in range(len(view.card.base))]
        return [*answers, *scores, total(parts or [text("")], exp.DPipe)]

    def _blame(self, feature: int) -> Any:
        view, number = self._view, self._values.number
        moves = [exp.column(f"move_{feature}_{at}") for at in range(len(view.card.base))]
        if len(moves) > 1:
            pairs = [(self._values.literal(at), move.copy()) for at, move in enumerate(moves)]
            blame = case(pairs, subject=self._query.place.copy()) - exp.Paren(
                this=total(moves)
            ) * number(1 / len(moves))
        else:
            blame = (
                number(view.risk_sign()) * moves[0] if view.risk_sign() else exp.Abs(this=moves[0])
            )
        return exp.Floor(this=exp.Paren(this=blame) * number(1 / view.reason_unit))

    def _rank(self, at: int, blames: list[str]) -> Any:
        """The columns that are blamed more, or as much but stand before it; NULL if it is not."""
        own, literal = exp.column(blames[at]), self._values.literal
        tests = [
            (exp.GTE if place < at else exp.GT)(this=exp.column(other), expression=own.copy())
            for place, other in enumerate(blames)
        ]
        count = total([case([(test, literal(1))], literal(0)) for test in tests])
        return case([(exp.GT(this=own, expression=literal(0)), count)])
