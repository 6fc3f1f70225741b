"""A tree as indented lines, and the notes that a reader needs to get the model's answers."""

import math
import textwrap

import numpy as np

from .._kernels.predict import EXPLORE, FOLLOW_HEAVIEST, HALT
from .._model.tree import terms_at
from .answers import Words

_FATES = {
    EXPLORE: "follows every branch, in proportion",
    HALT: "stops there, with that node's {1}",
    FOLLOW_HEAVIEST: "follows the branch with the most {0}",
}
_MAX_NAMED, _WIDTH = 6, 88


def outline(words: Words, on_gaps: bool = True) -> str:
    view, lines = words.view, []
    for node in view.walk():
        parts = [words.condition(view.condition(node))] if node else ["all rows"] * words.numbers
        parts += [] if view.children(node) else [_leaf(words, node)]
        if words.numbers and view.children(node):  # its number names this test, not the one above
            parts.append(f"splits by {words.test(node)}")
        indent = "|   " * (view.tree.depth[node] - 1 + words.numbers)
        lines += [indent + f"[{node}] " * words.numbers + ": ".join(parts)] * bool(parts)
        if below := "" if view.children(node) else words.below(node):
            margin = indent + "|   " * bool(node)
            lines += [
                margin + line for line in textwrap.wrap(below, _WIDTH, break_long_words=False)
            ]
    notes = footnotes(words, on_gaps)
    return "\n".join([*lines, *[""] * bool(notes), *notes])


def _leaf(words: Words, node: int) -> str:
    details, cut = ", ".join(words.details(node)), words.cut_note(node)
    facts = ": ".join(filter(None, (words.own_rows(node), details)))
    return f"{words.answer(node)} ({facts})" + (f" [{cut}]" if cut else "")


def footnotes(words: Words, on_gaps: bool = True) -> list[str]:
    view, tree, notes = words.view, words.view.tree, []
    forks = [node for node in view.walk() if view.children(node)]
    if on_gaps and forks:
        notes.append(_on_learned_gaps(words, forks) if words.learned_gaps else _on_gaps(words))
        notes += _on_whole_numbers(words, list(filter(view.whole_step, forks)))
    by_floor: dict[float, dict[str, None]] = {}
    for feature, floor in zip(tree.term_features, tree.term_floors.tolist(), strict=True):
        if not math.isnan(floor):
            by_floor.setdefault(floor, {})[view.features[feature]] = None
    for floor, names in sorted(by_floor.items()):
        which = "" if len(by_floor) == 1 else f" of {', '.join(names)}"
        notes.append(f"log is natural, and counts a value{which} below {floor:g} as {floor:g}.")
    samplers = [f"The rows are those that {name} left or made." for name in view.found.samplers]
    return notes + words.notes() + samplers


def _on_whole_numbers(words: Words, forks: list[int]) -> list[str]:
    view, tree = words.view, words.view.tree
    note = "A value between two whole bounds goes with the nearer, or else the lower"
    exact = {
        f"{view.features[tree.feature[node]]} {view.bound(node).lower[1]}": None
        for node in forks
        if tree.threshold[node] % view.whole_step(node) == 0
    }
    if exact:
        note += f"; but one just above {_some(list(exact), len(exact))} goes with the higher"
    if any(view.is_flag(tree.feature[node]) for node in forks):
        note += ". Beyond 0 and 1, it goes with the nearer too"
    return [f"{note}."] if forks else []


def _some(names: list[str], most: int = _MAX_NAMED) -> str:
    if len(names) > most:
        names = [*names[: _MAX_NAMED - 1], f"{len(names) - _MAX_NAMED + 1} more"]
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _on_learned_gaps(words: Words, forks: list[int]) -> str:
    view, tree = words.view, words.view.tree
    takers = {node: int(tree.first_child[node] + view.gap_branches[node]) for node in forks}
    unsaid = [node for node in forks if not view.had_gaps(terms_at(tree, node))]
    parts = ['takes the branch that says "missing"'] * (len(unsaid) < len(forks))
    if unsaid:
        rows = tree.class_rows.sum(axis=1)
        fullest = {
            node: max(reversed(view.children(node)), key=rows.__getitem__) for node in unsaid
        }
        odd = [takers[node] for node in unsaid if takers[node] != fullest[node]]
        has_ties = any((rows[view.children(n)] == rows[fullest[n]]).sum() > 1 for n in unsaid)
        rule = "the one" if parts else "takes the branch"
        rule += " with the most rows" + " (the last of equals)" * has_ties
        if odd:
            rule += (
                f", except that it takes {_some([words.condition(view.condition(n)) for n in odd])}"
            )
        parts.append(rule)
    has_nominal = np.isin(tree.feature[forks], list(view.schema.categories)).any()
    unseen = " So does an unseen category." * bool(has_nominal)
    return f"A missing value {', or else '.join(parts)}.{unseen}"


def _on_gaps(words: Words) -> str:
    view, tree = words.view, words.view.tree
    is_open = (tree.n_children > 0) & ~words.is_singled
    fate = _FATES[view.strategy].format(
        "weight" if words.is_weighted else "rows", words.answer_noun
    )
    has_unseen = bool((np.isin(tree.feature, list(view.schema.categories)) & is_open).any())
    parts, lacks = [], "a tested value"
    if words.is_singled.any():
        parts.append("A missing or unseen category takes the != branch.")
        lacks = "any other tested value" if has_unseen else "a tested number"
    if is_open.any():
        parts.append(
            f"A row that lacks {lacks}{', or has an unseen category,' * has_unseen} {fate}."
        )
    return " ".join(parts)
