"""The reason for a row's answer, as an SQL expression. Imported only on use."""

import functools
from typing import Any

from sqlglot import exp

from .._view.facts import IS_BLENDED, IS_HALTED, IS_MISSING, IS_UNSEEN, Fact, Facts
from .._view.lowering import lower
from .._view.view import TreeView
from .sql_query import QueryBuilder
from .sql_trees import TreeSql
from .sql_values import case, is_null, source_column


class ReasonBuilder:
    def __init__(self, view: TreeView, query: QueryBuilder) -> None:
        self._tree, self._values, self._facts = query.tree, query.values, Facts(view)
        self._applied, self._aliases = lower(view, as_applied=True), query.aliases
        self._alias = "leaf" if self._applied.forks == self._tree.forks else "applied"

    def leaves(self) -> dict[str, Any]:
        """The leaf of ``apply``, if it may be another than the query's."""
        root = TreeSql(self._applied, 0, self._alias, self._values, self._aliases)
        return {} if self._alias == "leaf" else {self._alias: root.leaf()}

    def results(self) -> list[Any]:
        return [exp.column(self._alias), self._reason(exp.column(self._alias))]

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
            tests.append(exp.NEQ(this=value, expression=exp.Round(this=value.copy())))
        one, zero = values.literal(1), values.literal(0)
        return columns | {"has_fraction": case([(test, one.copy()) for test in tests], zero)}

    def _reason(self, applied: Any) -> Any:
        """Given the leaf of ``apply``, beside the column ``leaf`` and those of `states`."""
        tree, text, pairs = self._tree, self._values.literal, []
        for leaf in self._applied.leaves():
            facts = [self._fact(fact) for fact in self._facts.on_way_to(leaf)] or [text("always")]
            parts = [part for fact in facts for part in (text(" and "), fact)][1:]
            pairs.append((text(leaf), self._joined(parts)))
        reason = case(pairs, subject=applied)
        if applied.name == "leaf":
            return reason
        differs = exp.NEQ(this=exp.column("leaf"), expression=applied.copy())
        ending = text(IS_BLENDED if tree.blends else IS_HALTED)
        return self._joined([reason, case([(differs, ending)], text(""))])

    def _fact(self, fact: Fact) -> Any:
        said = self._values.literal(fact.text)
        if fact.exact != fact.text:
            has_fraction = exp.column("has_fraction").eq(1)
            said = case([(has_fraction, self._values.literal(fact.exact))], said)
        gaps = [exp.column(f"gap_{feature}") for feature in fact.features]
        return exp.Coalesce(this=gaps[0], expressions=[*gaps[1:], said])

    @staticmethod
    def _joined(parts: list[Any]) -> Any:
        return functools.reduce(lambda a, b: exp.DPipe(this=a, expression=b), parts)
