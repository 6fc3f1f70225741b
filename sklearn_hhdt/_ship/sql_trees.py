"""The trees of a lowered model as SQL expressions. Imported only on use.

A row that a gap blends has no leaf, and only such rows pay for the blend.
"""

from collections import Counter
from typing import Any

from sqlglot import exp

from .. import _limits as limits
from .._model.terms import Term, Terms, on_column
from .._view.lowering import Fork, Lowered
from .sql_values import MAX_OPERANDS, Values, as_double, case, is_null, too_large, total

BLENDED_LEAF = -1
# PostgreSQL would spend far longer compiling a blend to machine code than running it. It leaves
# alone a list of VALUES that has a subquery.
_UNCOMPILED = (
    "(SELECT p FROM (VALUES ({blend} * (SELECT 1 WHERE {leaf} < 0)), (NULL)) AS blend (p)"
    " WHERE p IS NOT NULL)"
)


class TreeSql:
    """One root. Its expressions read the columns of ``aliases``, and that of its ``leaf``."""

    def __init__(
        self, tree: Lowered, root: int, leaf: str, values: Values, aliases: dict[Terms, str]
    ) -> None:
        self._tree, self._root, self.alias = tree, root, leaf
        self._values, self._aliases, self._sizes = values, aliases, tree.sizes()
        self._leaves = tree.leaves(root)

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

    def leaf(self, node: int | None = None) -> Any:
        """The largest child goes on in the same CASE, so that even a deep tree hardly nests."""
        pairs, sizes, known, node = [], self._sizes, set(), node or self._root
        while (fork := self._tree.forks.get(node)) is not None:
            node, missing = max(fork.children, key=sizes.__getitem__), is_null(self._value(fork))
            tests = {child: self._test(fork, child) for child in fork.children if child != node}
            for_gaps = BLENDED_LEAF if len(fork.gaps) > 1 else min(fork.gaps)
            if for_gaps in tests:
                tests[for_gaps] = exp.Or(this=tests[for_gaps], expression=missing)
            elif for_gaps != node and fork.terms not in known:
                tests[for_gaps] = missing
                known.add(fork.terms)
            pairs += [(test, self.leaf(child)) for child, test in tests.items()]
        return case(pairs, exp.Literal.number(node))

    def by_leaf(self, values: list[Any], blended: Any = None) -> Any:
        """The commonest value is the default, which keeps a tree of many classes short."""
        literal, leaves = self._values.literal, self._leaves
        usual = Counter(values[leaf] for leaf in leaves).most_common(1)[0][0]
        pairs = [(literal(BLENDED_LEAF), blended)] if blended else []
        others = (leaf for leaf in leaves if values[leaf] != usual)
        pairs += [(literal(leaf), literal(values[leaf])) for leaf in others]
        return case(pairs, literal(usual), exp.column(self.alias))

    def answer(self, output: int) -> Any:
        """What it adds to one score."""
        tree, number, pairs = self._tree, self._values.number, []
        answers = tree.answers[:, output].tolist()
        if tree.formulas.keys().isdisjoint(self._leaves):
            return self.by_leaf(answers, self._blend(answers) if tree.blends else None)
        for leaf in self._leaves:
            answer = number(answers[leaf])
            if (formula := tree.formulas.get(leaf)) and formula.output == output:
                answer = total([number(formula.intercept), *map(self._term, formula.terms)])
                answer = exp.Exp(this=answer) if formula.is_log else answer
            pairs.append((exp.Literal.number(leaf), answer))
        return case(pairs, subject=exp.column(self.alias))

    def _term(self, term: Term) -> Any:
        return self._values.of_term(term, exp.column(self._aliases[on_column(term.feature)]))

    def _blend(self, answers: list[float]) -> Any:
        """A probability or an amount: at each fork, the sum over children of share times answer."""
        tree, number = self._tree, self._values.number
        built = {leaf: (number(answers[leaf]), 0) for leaf in self._leaves if answers[leaf]}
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
                depth += 6 * (len(terms) > MAX_OPERANDS)
                built[node] = exp.Paren(this=total(terms)), depth
        answer, depth = built.get(self._root, (number(0.0), 0))
        if depth > limits.MAX_SQL_NESTING:
            raise too_large(f"blends branches more than {limits.MAX_SQL_NESTING} brackets deep")
        if self._values.dialect == "postgres":
            return exp.var(
                _UNCOMPILED.format(
                    leaf=self.alias,
                    blend=as_double(answer).sql(
                        self._values.dialect, pretty=True, pad=0, indent=0, copy=False
                    ),
                )
            )
        return answer
