"""The reason for a row's answer, as an SQL expression. Imported only on use."""

from typing import Any

from sqlglot import exp

from .._view.facts import IS_BLENDED, IS_HALTED, IS_MISSING, IS_UNSEEN, Fact, Facts
from .._view.lowering import lower
from .._view.view import TreeView
from .sql_query import QueryBuilder
from .sql_trees import TreeSql
from .sql_values import case, is_null, source_column, total

_AND = " and "


class ReasonBuilder:
    def __init__(self, view: TreeView, query: QueryBuilder) -> None:
        self._tree, self._values, self._facts = query.tree, query.values, Facts(view)
        self._applied, self._aliases = lower(view, as_applied=True), query.aliases
        self._alias = "leaf" if self._applied.forks == self._tree.forks else "applied"

    def leaves(self) -> dict[str, Any]:
        """The leaf of ``apply``, if it may be another than the query's."""
        root = TreeSql(self._applied, 0, self._alias, self._values, self._aliases)
        return {} if self._alias == "leaf" else {self._alias: root.leaf()}

    def prepare(self) -> None:
        pass

    def results(self, answers: list[Any]) -> list[Any]:
        return [*answers, exp.column(self._alias), self._reason(exp.column(self._alias))]

    def states(self) -> dict[str, Any]:
        """Columns from the source: what to say of each value that it lacks, and of fractions."""
        values, columns = self._values, dict[str, Any]()
        for place in self._tree.tested:
            given = self._tree.inputs[place]
            gap, unseen = (values.literal(f"{given.name} {x}") for x in (IS_MISSING, IS_UNSEEN))
            if given.keys is not None:
                gap = case([(is_null(source_column(given.name)), gap)], unseen)
            columns[f"gap_{place}"] = case([(is_null(values.of_input(given)), gap)])
        tests = []
        for place, step in self._facts.steps.items():
            value = values.of_input(self._tree.inputs[place])
            value = exp.Div(this=value, expression=values.number(step)) if step > 1 else value
            is_whole = exp.EQ(this=value, expression=exp.Round(this=value.copy()))
            is_usual = value.copy().isin(0, 1) if place in self._facts.flags else is_whole
            tests.append(exp.Not(this=exp.Paren(this=is_usual)))
        one, zero = values.literal(1), values.literal(0)
        return columns | {"has_fraction": case([(test, one.copy()) for test in tests], zero)}

    def _reason(self, applied: Any) -> Any:
        """Given the leaf of ``apply``, beside the column ``leaf`` and those of `states`."""
        tree, text, pairs = self._tree, self._values.literal, []
        for leaf in self._applied.leaves():
            pairs.append((text(leaf), self._all_of(self._facts.on_way_to(leaf))))
        reason = case(pairs, subject=applied)
        if applied.name == "leaf":
            return reason
        differs = exp.NEQ(this=exp.column("leaf"), expression=applied.copy())
        ending = text(IS_BLENDED if tree.blends else IS_HALTED)
        return self._joined([reason, case([(differs, ending)], text(""))])

    def _all_of(self, facts: list[Fact]) -> Any:
        """Each gap is named once, though several sums may read its column."""
        text, parts, named = self._values.literal, list[Any](), set[int]()
        if all(len(fact.features) == 1 for fact in facts) and len(
            {x.features for x in facts}
        ) == len(facts):
            for fact in facts:
                gap = exp.column(f"gap_{fact.features[0]}")
                parts += [text(_AND), exp.Coalesce(this=gap, expressions=[self._said(fact)])]
            return self._joined(parts[1:] or [text("always")])
        for fact in facts:
            gaps = {feature: exp.column(f"gap_{feature}") for feature in fact.features}
            for gap in (gaps[feature] for feature in fact.features if feature not in named):
                parts.append(
                    case([(is_null(gap.copy()), text(""))], self._joined([text(_AND), gap.copy()]))
                )
            lacking = [(exp.Not(this=is_null(gap)), text("")) for gap in gaps.values()]
            parts.append(case(lacking, self._joined([text(_AND), self._said(fact)])))
            named |= {*fact.features}
        return exp.Substring(this=self._joined(parts), start=text(len(_AND) + 1))

    def _said(self, fact: Fact) -> Any:
        said, has_fraction = self._values.literal(fact.text), exp.column("has_fraction").eq(1)
        return (
            said
            if fact.exact == fact.text
            else case([(has_fraction, self._values.literal(fact.exact))], said)
        )

    @staticmethod
    def _joined(parts: list[Any]) -> Any:
        return total(parts, exp.DPipe)
