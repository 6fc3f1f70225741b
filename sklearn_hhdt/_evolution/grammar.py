"""Context-free grammars in BNF, and the mapping from codons to their sentences."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from .._checks import suggestion
from .._limits import MAX_CODONS, MAX_GRAMMAR_ALTERNATIVES, MAX_GRAMMAR_CHARACTERS

Production = tuple[str, ...]  # symbols such as "<x>", and pieces of text

_SYMBOL = re.compile(r"(<[^<>\s|]+>)")
_RULE = re.compile(r"\s*(<[^<>\s|]+>)\s*::=(.*)")
# Rules with one production use no codon, so codons alone do not bound a derivation.
_MAX_STEPS = 20 * MAX_CODONS


class Grammar:
    """The first rule is the start. A rule of one production takes no codon."""

    def __init__(self, text: str) -> None:
        self.rules = _read_rules(text)
        self.start = next(iter(self.rules))
        self._depths, self._shallowest = _least_depths(self.rules)
        for symbol in self.rules:
            if symbol not in self._depths:
                raise ValueError(f"Invalid grammar: {symbol} has no finite sentence.")

    def sentence(self, codons: bytes, max_wraps: int) -> str | None:
        """Expand the leftmost symbol by each codon in turn; None if they run out."""
        supply = (codon for _ in range(max_wraps + 1) for codon in codons)
        try:
            return self._expand(
                [self.start], lambda symbol, _: next(supply) % len(self.rules[symbol])
            )
        except StopIteration:
            return None

    def random_derivation(self, depth: int, rng: np.random.Generator) -> bytes:
        """Codons that derive a sentence at most ``depth`` levels deeper than the shallowest."""
        codons = bytearray()
        limit = self._depths[self.start] + depth

        def choose(symbol: str, level: int) -> int:
            options = self.rules[symbol]
            room = max(limit - level, self._depths[symbol])
            fitting = [k for k, option in enumerate(options) if self._depth(option) <= room]
            choice = fitting[int(rng.random() * len(fitting))]
            # Any codon with this remainder will do; elsewhere in a genome it means something else.
            codons.append(choice + len(options) * int(rng.random() * (256 // len(options))))
            return choice

        self._expand([self.start], choose)
        return bytes(codons)

    def samples(self) -> Iterator[tuple[str, str | None]]:
        """For each reachable production, its rule and a shallow sentence that uses it."""
        contexts: dict[str, tuple[str, str]] = {self.start: ("", "")}
        queue = [self.start]
        for symbol in queue:
            before, after = contexts[symbol]
            for production in self.rules[symbol]:
                parts = [
                    self._expand([part], lambda s, _: self._shallowest[s]) for part in production
                ]
                texts = [part for part in parts if part is not None]
                is_finite = len(texts) == len(parts)
                yield symbol, before + "".join(texts) + after if is_finite else None
                for place, part in enumerate(production):
                    if is_finite and part in self.rules and part not in contexts:
                        left, right = "".join(texts[:place]), "".join(texts[place + 1 :])
                        contexts[part] = (before + left, right + after)
                        queue.append(part)

    def _depth(self, production: Production) -> int:
        return 1 + max((self._depths.get(part, 0) for part in production), default=0)

    def _expand(self, form: list[str], choose: Callable[[str, int], int]) -> str | None:
        pending = [(part, 0) for part in reversed(form)]
        text: list[str] = []
        for _ in range(_MAX_STEPS):
            if not pending:
                return "".join(text)
            part, level = pending.pop()
            if (options := self.rules.get(part)) is None:
                text.append(part)
            elif len(pending) < _MAX_STEPS:
                production = options[choose(part, level) if len(options) > 1 else 0]
                pending += [(piece, level + 1) for piece in reversed(production)]
            else:
                break
        return None


def _read_rules(text: str) -> dict[str, list[Production]]:
    if len(text) > MAX_GRAMMAR_CHARACTERS:
        raise ValueError(f"Invalid grammar: over the limit of {MAX_GRAMMAR_CHARACTERS} characters.")
    bodies: dict[str, str] = {}
    lines: dict[str, int] = {}
    symbol = None
    for number, full_line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = full_line.partition("#")[0]
        if rule := _RULE.match(line):
            symbol = rule[1]
            if symbol in bodies:
                raise ValueError(f"Invalid grammar, line {number}: {symbol} is defined twice.")
            bodies[symbol], lines[symbol] = rule[2], number
        elif line.strip() and (symbol is None or "::=" in line):
            raise ValueError(
                f"Invalid grammar, line {number}: expected '<symbol> ::= ...', but found "
                f"{line.strip()[:60]!r}. A grammar is 'paper', 'extended' or BNF text."
            )
        elif symbol is not None:
            bodies[symbol] += " " + line
    if not bodies:
        raise ValueError("Invalid grammar: it has no rule.")
    return {symbol: _read_productions(symbol, lines[symbol], bodies) for symbol in bodies}


def _read_productions(symbol: str, line: int, bodies: dict[str, str]) -> list[Production]:
    where = f"Invalid grammar, line {line}:"
    alternatives = [alternative.strip() for alternative in bodies[symbol].split("|")]
    if len(alternatives) > MAX_GRAMMAR_ALTERNATIVES:
        raise ValueError(f"{where} over the limit of {MAX_GRAMMAR_ALTERNATIVES} alternatives.")
    if not all(alternatives):
        raise ValueError(f'{where} {symbol} has an empty alternative. Write "" if that is meant.')
    for used in _SYMBOL.findall(bodies[symbol]):
        if used not in bodies:
            raise ValueError(f"{where} {used} is not defined.{suggestion(used, bodies)}")
    # Formulas hold no quotes, so those that some BNF puts round its text can simply go.
    unquoted = [re.sub("[\"']", "", alternative) for alternative in alternatives]
    return [tuple(filter(None, _SYMBOL.split(alternative))) for alternative in unquoted]


def _least_depths(rules: dict[str, list[Production]]) -> tuple[dict[str, int], dict[str, int]]:
    """Each symbol's least depth of derivation, and the production that gives it."""
    users, waiting, ready = defaultdict(list), {}, []
    for symbol, productions in rules.items():
        for choice, production in enumerate(productions):
            needed = {part for part in production if part in rules}
            waiting[symbol, choice] = len(needed)
            for part in needed:
                users[part].append((symbol, choice))
            if not needed:
                ready.append((1, choice, symbol))
    heapq.heapify(ready)
    depths: dict[str, int] = {}
    choices: dict[str, int] = {}
    while ready:
        depth, choice, symbol = heapq.heappop(ready)
        if depth < depths.get(symbol, math.inf):
            depths[symbol], choices[symbol] = depth, choice
            for user, its_choice in users[symbol]:
                waiting[user, its_choice] -= 1
                if not waiting[user, its_choice]:
                    heapq.heappush(ready, (depth + 1, its_choice, user))
    return depths, choices
