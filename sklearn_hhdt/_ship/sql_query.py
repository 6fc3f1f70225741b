"""A lowered model as nested SELECTs: values, then leaves, then results. Imported only on use."""

from typing import Any

import numpy as np
from sqlglot import exp

from .. import _limits as limits
from .._kernels.arithmetic import TIE
from .._model.targets import Classes
from .._model.terms import on_column
from .._view.lowering import Lowered
from .sql_trees import BLENDED_LEAF, TreeSql
from .sql_values import Values, as_double, case, greatest, name, source_column, too_large, total

_LEAST_EXPONENT = -700.0  # below which PostgreSQL refuses to take an exponential


class QueryBuilder:
    def __init__(self, tree: Lowered, dialect: str) -> None:
        self.tree, self.values = tree, Values(dialect)
        subjects = [fork.terms for fork in tree.forks.values()]
        subjects += [on_column(x.feature) for each in tree.formulas.values() for x in each.terms]
        self.aliases = {terms: f"value_{at}" for at, terms in enumerate(dict.fromkeys(subjects))}
        self.roots = [
            TreeSql(tree, root, f"leaf_{root}" if root else "leaf", self.values, self.aliases)
            for root in tree.roots
        ]
        self._query: Any = None
        self._carried: list[str] = []
        self.place: Any = None  # of the predicted class, in the step of the results

    def build(self, table: list[str], keep: list[str], titles: list[str], reasoner: Any) -> Any:
        tree, width = self.tree, len(self.aliases) + 2 * len(self.roots)
        if len(keep) + max(width, 2 * len(tree.base) + 2) > limits.MAX_SQL_COLUMNS:
            raise too_large(f"would need more than {limits.MAX_SQL_COLUMNS:,} columns")
        if max(map(len, self.aliases), default=0) > (most := self.values.rules.max_summands):
            raise too_large(f"would add up more than {most} terms in a row")
        parts = dict(zip(("this", "db", "catalog"), map(name, reversed(table)), strict=False))
        source = exp.Table(**parts, alias=exp.TableAlias(this=exp.to_identifier("source")))
        kept = [f"kept_{place}" for place in range(len(keep))]
        first = dict(zip(kept, map(source_column, keep), strict=True))
        first |= reasoner.states() if reasoner else {}
        self._carried = list(first)
        for terms, alias in self.aliases.items():
            first[alias] = self.values.of_terms(terms, tree.inputs)
        self._query = _select(first or {"no_value": exp.Null()}, source)
        leaves = {root.alias: root.leaf() for root in self.roots}
        leaves |= reasoner.leaves() if reasoner else {}
        self.keep(
            leaves or {"no_leaf": exp.Null()},
            self.aliases.values() if tree.blends or tree.formulas else (),
        )
        if reasoner:
            reasoner.prepare()
        results = self._results()
        results = reasoner.results(results) if reasoner else results
        named = zip([*keep, *titles], [*map(exp.column, kept), *results], strict=True)
        outputs = [exp.Alias(this=value, alias=name(title)) for title, value in named]
        return exp.Select(expressions=outputs).from_(self._fenced(), copy=False)

    def then(self, passed: Any, columns: dict[str, Any]) -> None:
        """Add a step, which has new columns, and some of the last step's."""
        as_they_are = {alias: exp.column(alias) for alias in (*self._carried, *passed)}
        self._query = _select(as_they_are | columns, self._fenced())

    def keep(self, columns: dict[str, Any], passed: Any = ()) -> list[Any]:
        """Add a step, whose columns all later ones have too; return those."""
        self.then(passed, columns)
        self._carried += columns
        return list(map(exp.column, columns))

    def points(self, places: list[int], output: int, start: float) -> Any:
        """What some roots, by their places, add to one score."""
        parts = (self.roots[at].answer(output) for at in places if output in self.tree.outputs[at])
        return total([as_double(self.values.number(start)), *map(as_double, parts)])

    def _fenced(self) -> Any:
        for clause, count in self.values.rules.fence:
            self._query = getattr(self._query, clause)(count, copy=False)
        return self._query.subquery("step", copy=False)

    def _results(self) -> list[Any]:
        tree, number = self.tree, self.values.number
        first: Any = self.roots[0] if tree.is_one_tree else None
        if tree.decision is None:
            return [as_double(each) for each in self._answers(len(tree.titles))]
        k, labels = len(tree.decision.classes), tree.decision.classes.tolist()
        by_leaf = tree.decision.predict(tree.answers).tolist() if tree.is_one_tree else []
        if tree.is_one_tree and not tree.blends:
            return [first.by_leaf(by_leaf), *map(as_double, self._answers(k))]
        merits = shares = [f"p_{at}" for at in range(k)]
        is_halved = k == 2 and tree.is_one_tree  # which halves the text
        self.then((), dict(zip(shares, self._answers(1 if is_halved else k), strict=False)))
        if is_halved:
            rest = greatest([exp.Sub(this=number(1.0), expression=exp.column("p_0")), number(0.0)])
            self.then(["p_0"], {"p_1": first.by_leaf(tree.answers[:, 1].tolist(), rest)})
        if tree.decision.costs.size:
            self.then(shares, gains := self._gains(tree.decision.costs))
            merits = list(gains)
        if k > 2:
            best = self._if_open(greatest([exp.column(merit) for merit in merits]))
            self.then([*shares, *merits], {"best": best})
        decision = self._decision(tree.decision, list(map(self.values.literal, labels)), merits)
        self.place = self._decision(tree.decision, list(map(self.values.literal, range(k))), merits)
        decision = first.by_leaf(by_leaf, decision) if tree.is_one_tree else decision
        return [decision, *(as_double(exp.column(share)) for share in shares)]

    def _answers(self, count: int) -> list[Any]:
        """The first so many."""
        if self.tree.is_one_tree:
            return [self.roots[0].answer(output) for output in range(count)]
        tree, number, everything = self.tree, self.values.number, list(range(len(self.roots)))
        scores = {
            f"score_{at}": self.points(everything, at, x) for at, x in enumerate(tree.base.tolist())
        }
        linked = self.keep(scores)
        if tree.scaling != (0, 1):
            linked = [
                exp.Paren(this=number(tree.scaling[0]) + number(tree.scaling[1]) * x)
                for x in linked
            ]
        if tree.link == "identity":
            return linked
        if tree.link == "log":
            risk = self._exp(linked[0])
            return [risk, *(self._exp(number(-hazard) * risk) for hazard in tree.hazards)]
        linked = [number(0.0), *linked] if tree.link == "logit" else linked
        odds = self.keep({f"odds_{at}": self._exp(x) for at, x in enumerate(linked)})
        self.then((), {"all_odds": total([each.copy() for each in odds])})
        return [exp.Div(this=each, expression=exp.column("all_odds")) for each in odds]

    def _exp(self, value: Any) -> Any:
        return exp.Exp(this=greatest([as_double(value), self.values.number(_LEAST_EXPONENT)]))

    def _if_open(self, value: Any) -> Any:
        """Only for a row whose leaf does not give its class."""
        is_blended = exp.column("leaf").eq(BLENDED_LEAF)
        return case([(is_blended, value)]) if self.tree.is_one_tree else value

    def _gains(self, cost_matrix: np.ndarray) -> dict[str, Any]:
        """For each decision, minus its expected cost."""
        gains, number = {}, self.values.number
        for decision, costs in enumerate(cost_matrix.T.tolist()):
            shares = (exp.column(f"p_{true}") for true in range(len(costs)))
            terms = [number(-cost) * share for cost, share in zip(costs, shares, strict=True)]
            gains[f"gain_{decision}"] = self._if_open(total(terms))
        return gains

    def _decision(self, rule: Classes, labels: list[Any], merits: list[str]) -> Any:
        number = self.values.number
        if (cutoff := rule.cutoff) is not None:
            chance = exp.column(f"p_{cutoff.positive}")
            test = exp.GTE(this=chance, expression=number(cutoff.threshold))
            return case([(test, labels[cutoff.positive])], labels[1 - cutoff.positive])
        # The first within a tie of the best. With costs, merits are negative.
        slack = number(1 + TIE if rule.costs.size else 1 / (1 + TIE))
        bar = exp.Mul(this=exp.column("best" if len(merits) > 2 else merits[-1]), expression=slack)
        tests = [exp.GTE(this=exp.column(merit), expression=bar.copy()) for merit in merits[:-1]]
        return case(zip(tests, labels, strict=False), labels[-1])


def _select(columns: dict[str, Any], source: Any) -> Any:
    aliased = [exp.Alias(this=value, alias=exp.to_identifier(a)) for a, value in columns.items()]
    return exp.Select(expressions=aliased).from_(source, copy=False)
