"""What the report says of the model itself."""

from typing import Any

import numpy as np

from .._data.encoding import costs_of_columns
from .._design.components import DEFAULTS
from .._design.description import describe_constraints, describe_costs, phrases_of
from .._model.times import Times
from .._view.answers import Words, words_for
from .._view.card_tables import card_notes, points_table, scale_table
from .._view.card_view import CardView
from .._view.conditions import subject_at
from .._view.outline import footnotes
from .._view.unwrapping import making_of
from .._view.view import TreeView
from .._view.wording import percent
from . import markup
from .card_plot import draw_card
from .survival_plot import draw_survival
from .tree_plot import draw_tree

View = TreeView | CardView
_MAX_NODES_DRAWN, _MAX_CURVES_DRAWN, _MAX_COLUMNS_NAMED = 100, 12, 15
_LIMITS = ("max_leaf_nodes", "max_depth", "min_samples_leaf", "min_events_leaf", "column_budget")


def purpose(view: View) -> str:
    names = [view.features[place] for place in view.predictor.features]
    listed = ", ".join(names[:_MAX_COLUMNS_NAMED]) + " and others" * (
        len(names) > _MAX_COLUMNS_NAMED
    )
    if isinstance(view, CardView):
        size = len(view.card.rules)
        shape = f"A scorecard of {size:,} {'rule' if size == 1 else 'rules'}"
    else:
        size = view.estimator.get_n_leaves()
        shape = f"A tree of {size:,} {'leaf' if size == 1 else 'leaves'}"
    reads = f"It reads {len(names):,} of {len(view.features):,} columns{': ' * bool(names)}{listed}"
    return markup.paragraphs(f"{shape} {_task(view)}. {reads}")


def _task(view: View) -> str:
    if len(view.classes) == 2:
        name, other = view.classes[view.positive], view.classes[1 - view.positive]
        cutoff = percent(view.decisive_risk, 1)
        return f"gives the risk of {name}. It decides {name} above {cutoff}, and {other} below"
    if view.classes:
        named = ", ".join(view.classes[:_MAX_COLUMNS_NAMED])
        return f"decides among {len(view.classes):,} classes: {named}"
    if isinstance(view.target, Times):
        return f"gives the hazard of an event, and survival up to time {view.target.follow_up[1]:g}"
    return f"predicts an amount, under the {view.target.loss.title}"


def model_sections(model: Any, view: View) -> str:
    if isinstance(view, CardView):
        shown = markup.headed(
            "The scorecard", markup.figure(lambda axes: draw_card(view, [], axes))
        )
        for table in filter(None, (points_table(view), scale_table(view))):
            shown += markup.table(table.titles, table.rows, range(table.n_texts))
        shown += markup.paragraphs(*card_notes(view))
    else:
        words = words_for(view, numbers=True)
        words.shows_level = words.has_one_scale
        shown = markup.headed("The tree", _tree_figure(model, words))
        shown += markup.headed("Rules", _rules(words)) + markup.headed(
            "Missing values", _gaps(words)
        )
    return shown + markup.headed("Survival of the training rows", curves(view, None))


def curves(view: View, evidence: Any) -> str:
    is_few = isinstance(view, CardView) or view.estimator.get_n_leaves() <= _MAX_CURVES_DRAWN
    if not (isinstance(view.target, Times) and is_few):
        return ""
    return markup.figure(lambda axes: draw_survival(view, evidence, None, axes))


def _tree_figure(model: Any, words: Words) -> str:
    depths, note = words.view.tree.depth, ""
    if len(depths) > _MAX_NODES_DRAWN:
        view = TreeView(model, max_depth=max(1, int(depths[_MAX_NODES_DRAWN]) - 1))
        words = words_for(view, words.shows_level, words.numbers)
        note = "The figure has the top of the tree, and the table of rules all of it"
    return markup.figure(lambda axes: draw_tree(words, [], axes)) + markup.paragraphs(note)


def _rules(words: Words) -> str:
    """From the highest risk down; with more classes, by decision."""
    view, rules = words.view, dict(words.view.rules())
    order = sorted(
        rules, key=lambda x: (0 if words.has_one_scale else view.labels[x], -words.level(x))
    )
    rows = [[x, words.rule(rules[x]), *words.cells(x).values(), words.own_rows(x)] for x in order]
    wrapping = (1, len(rows[0]) - 1, *[2] * bool(view.formulas))
    table = markup.table(["Leaf", "Rule", *words.cells(0), "Training"], rows, wrapping)
    return table + markup.paragraphs(*footnotes(words, on_gaps=False))


def _gaps(words: Words) -> str:
    view, notes, rows = words.view, footnotes(words), []
    for node in np.flatnonzero(view.tree.n_children > 0).tolist():
        if (branch := view.gap_branches[node]) >= 0 and view.had_gaps(subject_at(view.tree, node)):
            condition = view.condition(view.children(node)[branch])
            rows.append([node, words.subject(condition), words.outcome(condition, says_gaps=False)])
    on_gaps = notes[: len(notes) - len(footnotes(words, on_gaps=False))]
    return markup.paragraphs(*on_gaps) + markup.table(
        ["Node", "Test", "A gap goes with"], rows, (1, 2)
    )


def making(view: View) -> str:
    n_rows = view.n_rows(0) if isinstance(view, TreeView) else sum(view.facts["ranges"]["rows"])
    rows = f" on {n_rows:,.0f} rows" if n_rows else ""
    weights = f", with weights that are {view.weighing.kind}" * view.weighing.had_weights
    edits = markup.listing(view.facts.get("edits", ()), "ol")
    fitted = (
        f"{type(view.estimator).__name__} was fitted{rows}{weights * ('weighing' in view.facts)}"
    )
    made = markup.paragraphs(fitted, *making_of(view.found))
    return made + ("<p>It was then edited by hand:</p>" + edits if edits else "")


def policy(view: View) -> str:
    params, (classes, schema) = (
        DEFAULTS | view.estimator._shared_params(),
        view.estimator._known_data(),
    )
    prices = costs_of_columns(params["column_costs"], schema)[view.predictor.features]
    phrases = ", ".join(phrases_of(params, _LIMITS))
    phrases = phrases.replace("a leaf", "a band") if isinstance(view, CardView) else phrases
    return markup.paragraphs(
        describe_constraints(params, classes, schema),
        f"The model is held to {phrases}" * bool(phrases),
        f"The columns that it reads cost {prices.sum():g}" * (params["column_costs"] is not None),
        describe_costs(params["cost_matrix"], classes),
        f"The classes are weighted: {params['class_weight']}" * bool(params["class_weight"]),
    )
