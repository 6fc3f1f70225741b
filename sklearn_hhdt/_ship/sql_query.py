"""A lowered tree as nested SELECTs: tested values, then a leaf, then the results.

A row that a gap blends has no leaf, and only such rows pay for the blend. Imported only on use.
"""

from collections import Counter
from typing import Any

from sqlglot import exp

from .. import _limits as limits
from .._kernels.arithmetic import TIE
from .._model.terms import Term, on_column
from .._model.tree import formulas_of
from .._view.lowering import Fork, Lowered, lower
from .sql_reasons import ReasonBuilder
from .sql_values import Values, as_double, case, is_null, name, source_column

_MAX_OPERANDS = 32  # in one chain of additions or one call, as parsers have limits on both
_BLENDED = -1
# PostgreSQL would spend far longer compiling a blend to machine code than running it. It leaves
# alone a list of VALUES that has a subquery.
_UNCOMPILED = (
    "(SELECT p FROM (VALUES ({} * (SELECT 1 WHERE leaf < 0)), (NULL)) AS blend (p)"
    " WHERE p IS NOT NULL)"
)


class QueryBuilder:
    def __init__(self, tree: Lowered, dialect: str) -> None:
        self._tree, self._dialect, self._values = tree, dialect, Values(dialect)
        self._classes = [] if tree.view.has_amounts else tree.view.estimator.classes_.tolist()
        self._formulas = formulas_of(tree.view.tree)
        subjects = dict.fromkeys(fork.terms for fork in tree.forks.values())
        subjects |= {on_column(t.feature): None for x in self._formulas.values() for t in x.terms}
        self._aliases = {terms: f"value_{place}" for place, terms in enumerate(subjects)}

    def build(self, table: list[str], keep: list[str], titles: list[str], reasons: bool) -> Any:
        tree, k = self._tree, len(self._classes)
        if len(keep) + max(len(self._aliases) + 1, 2 * k + 2) > limits.MAX_SQL_COLUMNS:
            raise _too_large(f"would need more than {limits.MAX_SQL_COLUMNS:,} columns")
        if max(map(len, self._aliases), default=0) > (most := self._values.rules.max_summands):
            raise _too_large(f"would add up more than {most} terms in a row")
        parts = dict(zip(("this", "db", "catalog"), map(name, reversed(table)), strict=False))
        source = exp.Table(**parts, alias=exp.TableAlias(this=exp.to_identifier("source")))
        kept = [f"kept_{place}" for place in range(len(keep))]
        first = dict(zip(kept, map(source_column, keep), strict=True))
        reasoner = ReasonBuilder(tree, self._values) if reasons else None
        first |= reasoner.states() if reasoner else {}
        carried = list(first)
        for terms, alias in self._aliases.items():
            first[alias] = self._values.of_terms(terms, tree.inputs)
        query = _select(first or {"nothing": exp.Null()}, source)

        def then(passed: Any, columns: dict[str, Any]) -> Any:
            as_they_are = {alias: exp.column(alias) for alias in (*carried, *passed)}
            return _select(as_they_are | columns, self._fenced(query))

        leaves = {"leaf": self._leaf(tree, 0)}
        if reasons and (tree.view.gap_branches != tree.view.applied_branches).any():
            leaves["applied"] = self._leaf(lower(tree.view, as_applied=True), 0)
        query = then([*self._aliases.values()] * bool(tree.blends or self._formulas), leaves)
        carried += list(leaves)[1:]
        labels = [self._classes[at] for at in (tree.labels if k else ())]
        columns = tree.answers.T.tolist()
        if not k:
            results = [as_double(self._amount(columns[0]))]
        elif tree.blends:
            merits = shares = [f"p_{at}" for at in range(k)]
            blends = [self._by_leaf(x, self._blend(x)) for x in columns[: 1 if k == 2 else k]]
            query = then(["leaf"], dict(zip(shares, blends, strict=False)))
            if k == 2:  # which halves the text
                rest = exp.Sub(this=self._values.number(1.0), expression=exp.column("p_0"))
                rest = _greatest([rest, self._values.number(0.0)])
                query = then(["leaf", "p_0"], {"p_1": self._by_leaf(columns[1], rest)})
            if tree.view.tree.costs.size:
                query, merits = then(["leaf", *shares], self._gains()), list(self._gains())
            if k > 2:
                best = _if_blended(_greatest([exp.column(merit) for merit in merits]))
                query = then(["leaf", *shares, *merits], {"best": best})
            results = [self._by_leaf(labels, self._decision(merits))]
            results += [as_double(exp.column(share)) for share in shares]
        else:
            results = [self._by_leaf(labels), *(as_double(self._by_leaf(x)) for x in columns)]
        if reasoner:
            applied = exp.column(list(leaves)[-1])
            results += [applied, reasoner.reason(applied.copy())]
        named = zip([*keep, *titles], [*map(exp.column, kept), *results], strict=True)
        outputs = [exp.Alias(this=value, alias=name(title)) for title, value in named]
        return exp.Select(expressions=outputs).from_(self._fenced(query), copy=False)

    def _fenced(self, query: Any) -> Any:
        for clause, count in self._values.rules.fence:
            query = getattr(query, clause)(count, copy=False)
        return query.subquery("step", copy=False)

    def _value(self, fork: Fork) -> Any:
        return exp.column(self._aliases[fork.terms])

    def _test(self, fork: Fork, child: int) -> Any:
        """True of the child's known values, and NULL of a missing one."""
        if fork.threshold is not None:
            kind = exp.LTE if child == fork.children[0] else exp.GT
            return kind(this=self._value(fork), expression=self._values.number(fork.threshold))
        if child == fork.otherwise:
            return exp.Not(this=self._value(fork).isin(*fork.listed))
        codes = fork.listed if len(fork.children) == 2 else [child - fork.children[0]]
        return self._value(fork).isin(*codes)

    def _leaf(self, tree: Lowered, node: int) -> Any:
        """The largest child goes on in the same CASE, so that even a deep tree hardly nests."""
        pairs, sizes, known = [], tree.view.sizes, set()
        while (fork := tree.forks.get(node)) is not None:
            node, missing = max(fork.children, key=sizes.__getitem__), is_null(self._value(fork))
            tests = {child: self._test(fork, child) for child in fork.children if child != node}
            for_gaps = _BLENDED if len(fork.gaps) > 1 else min(fork.gaps)
            if for_gaps in tests:
                tests[for_gaps] = exp.Or(this=tests[for_gaps], expression=missing)
            elif for_gaps != node and fork.terms not in known:
                tests[for_gaps] = missing
                known.add(fork.terms)
            pairs += [(test, self._leaf(tree, child)) for child, test in tests.items()]
        return case(pairs, exp.Literal.number(node))

    def _by_leaf(self, values: list[Any], blended: Any = None) -> Any:
        """The commonest value is the default, which keeps a tree of many classes short."""
        literal, leaves = self._values.literal, self._tree.leaves
        usual = Counter(values[leaf] for leaf in leaves).most_common(1)[0][0]
        pairs = [(literal(_BLENDED), blended)] if blended else []
        others = (leaf for leaf in leaves if values[leaf] != usual)
        pairs += [(literal(leaf), literal(values[leaf])) for leaf in others]
        return case(pairs, literal(usual), exp.column("leaf"))

    def _amount(self, means: list[float]) -> Any:
        if not self._formulas:
            return self._by_leaf(means, self._blend(means) if self._tree.blends else None)
        number, pairs = self._values.number, []
        for leaf in self._tree.leaves:
            answer = number(means[leaf])
            if formula := self._formulas.get(leaf):
                answer = _total([number(formula.intercept), *map(self._term, formula.terms)])
                answer = exp.Exp(this=answer) if self._tree.view.tree.is_log else answer
            pairs.append((exp.Literal.number(leaf), answer))
        return case(pairs, subject=exp.column("leaf"))

    def _term(self, term: Term) -> Any:
        return self._values.of_term(term, exp.column(self._aliases[on_column(term.feature)]))

    def _blend(self, answers: list[float]) -> Any:
        """A probability or an amount: at each fork, the sum over children of share times answer."""
        tree, number = self._tree, self._values.number
        built = {leaf: (number(answers[leaf]), 0) for leaf in tree.leaves if answers[leaf]}
        for node, fork in reversed(tree.forks.items()):
            terms, depth, children = list[Any](), 0, [c for c in fork.children if c in built]
            # The deepest first: an opening bracket costs a parser less than a pending sum.
            for child in sorted(children, key=lambda each: -built[each][1]):
                answer, below = built.pop(child)
                cases = [(is_null(self._value(fork)), number(fork.gaps.get(child, 0.0)))]
                share = case([*cases, (self._test(fork, child), number(1.0))], number(0.0))
                depth = max(depth, below + (3 if terms else 1))
                share = share if self._values.rules.needs_exponent else as_double(share)
                terms.append(exp.Mul(this=answer, expression=share))
            if terms:
                depth += 6 * (len(terms) > _MAX_OPERANDS)
                built[node] = exp.Paren(this=_total(terms)), depth
        answer, depth = built.get(0, (number(0.0), 0))
        if depth > limits.MAX_SQL_NESTING:
            raise _too_large(f"blends branches more than {limits.MAX_SQL_NESTING} brackets deep")
        if self._dialect == "postgres":
            return exp.var(_UNCOMPILED.format(as_double(answer).sql(self._dialect, copy=False)))
        return answer

    def _gains(self) -> dict[str, Any]:
        """For each decision, minus its expected cost."""
        gains, number = {}, self._values.number
        for decision, costs in enumerate(self._tree.view.tree.costs.T.tolist()):
            shares = (exp.column(f"p_{true}") for true in range(len(costs)))
            terms = [number(-cost) * share for cost, share in zip(costs, shares, strict=True)]
            gains[f"gain_{decision}"] = _if_blended(_total(terms))
        return gains

    def _decision(self, merits: list[str]) -> Any:
        labels, number = [self._values.literal(each) for each in self._classes], self._values.number
        if (cutoff := self._tree.view.cutoff) is not None:
            chance = exp.column(f"p_{cutoff.positive}")
            test = exp.GTE(this=chance, expression=number(cutoff.threshold))
            return case([(test, labels[cutoff.positive])], labels[1 - cutoff.positive])
        # The first within a tie of the best. With costs, merits are negative.
        slack = number(1 + TIE if self._tree.view.tree.costs.size else 1 / (1 + TIE))
        bar = exp.Mul(this=exp.column("best" if len(merits) > 2 else merits[-1]), expression=slack)
        tests = [exp.GTE(this=exp.column(merit), expression=bar.copy()) for merit in merits[:-1]]
        return case(zip(tests, labels, strict=False), labels[-1])


def _if_blended(value: Any) -> Any:
    return case([(exp.column("leaf").eq(_BLENDED), value)])


def _select(columns: dict[str, Any], source: Any) -> Any:
    aliased = [exp.Alias(this=value, alias=exp.to_identifier(a)) for a, value in columns.items()]
    return exp.Select(expressions=aliased).from_(source, copy=False)


def _in_groups(items: list[Any]) -> list[list[Any]]:
    return [items[start : start + _MAX_OPERANDS] for start in range(0, len(items), _MAX_OPERANDS)]


def _total(terms: list[Any]) -> Any:
    if len(terms) > _MAX_OPERANDS:
        return _total([exp.Paren(this=_total(group)) for group in _in_groups(terms)])
    total = terms[0]
    for term in terms[1:]:
        total = exp.Add(this=total, expression=term)
    return total


def _greatest(values: list[Any]) -> Any:
    if len(values) > _MAX_OPERANDS:
        return _greatest([_greatest(group) for group in _in_groups(values)])
    return exp.Greatest(this=values[0], expressions=values[1:]) if values[1:] else values[0]


def _too_large(reason: str) -> ValueError:
    return ValueError(
        f"A database could not run this tree: its SQL {reason}. Set max_leaf_nodes or max_terms, "
        "use missing_distribute='learned', or use export_python."
    )
