import html.parser

import numpy as np
import pytest
from sklearn.model_selection import FixedThresholdClassifier
from support import amount_table, mixed_table, steps, survival_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, edit_tree, export_report, export_rules, plot_tree
from sklearn_hhdt._show.report_evidence import Sample
from sklearn_hhdt._view.view import TreeView

X, y = mixed_table(0, 400, 0.1, 2)
RISK = {"loss": "log_loss", "pruning": None, "max_leaf_nodes": 8, "missing_distribute": "learned"}


def texts(ax):
    return "\n".join(text.get_text() for text in ax.texts)


def test_the_risk_figure_has_the_numbers_of_the_tables():
    model = HeadDTClassifier(**RISK, positive_class=0, cost_matrix={0: {1: 3}}).fit(X, y)
    drawn = texts(plot_tree(model, risk=True))
    for node, rule in export_rules(model).iterrows():
        box = drawn.partition(f"leaf {node}: ")[2].splitlines()
        assert box[1].endswith(f"risk {rule['probability_0']:.1%}")
    assert f"400 rows, risk {np.mean(y == 0):.1%}" in drawn
    assert "Risk of 0; above the cut-off, 25%" in drawn
    cut = FixedThresholdClassifier(HeadDTClassifier(**RISK), threshold=0.2).fit(X, y)
    assert "Risk of 1; above the cut-off, 20%" in texts(plot_tree(cut, risk=True))
    with pytest.raises(ValueError, match="two classes"):
        plot_tree(HeadDTClassifier().fit(*mixed_table(0)), risk=True)


def test_only_subtrees_of_one_decision_are_merged():
    rows, shares = np.repeat([0, 1, 2, 3], 10)[:, None], np.repeat([0, 3, 7, 10], 10)
    model = HeadDTClassifier(**RISK).fit(rows, np.tile(np.arange(10), 4) < shares)
    assert model.get_n_leaves() == 4
    assert texts(plot_tree(model, merge=True)).count("2 leaves merged") == 2


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [x for name, x in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_report_stands_alone_and_keeps_text_as_text(n_classes):
    name, (X, y) = "<script>$x & é", mixed_table(0, 400, 0.1, n_classes)
    X, y = X.rename(columns={"real": name}), np.array(["<b>", "</td>", "c"])[y]
    model = HeadDTClassifier(**RISK, cost_matrix={"<b>": {"</td>": 3}}, min_samples_leaf=5).fit(
        X, y
    )
    model = edit_tree(model, X, y).round_thresholds().model
    source = export_report(model, X, y, title="<i>")
    page = Page(source)
    assert source.isascii()
    assert not page.tags & {"script", "b", "i", "link", "img"}
    assert all(link.startswith(("#", "data:")) for link in page.links)
    expected = [
        "The thresholds were rounded",
        "3 for </td> when it is <b>",
        "at least 5 rows",
        "Calibration",
    ]
    for words in [*export_rules(model)["rule"], *expected, "A gap goes with"]:
        assert words in page.text
    assert "Calibration" not in export_report(model)
    with pytest.raises(ValueError, match="both X and y"):
        export_report(model, X)


@pytest.mark.parametrize(
    ("model", "make", "metric"),
    [
        (HeadDTClassifier(**RISK), lambda n: mixed_table(0, n, 0.1, 2), "AUC"),
        (hhdt.ScorecardClassifier(teacher=None), lambda n: mixed_table(0, n, 0.1, 2), "AUC"),
        (hhdt.ScorecardClassifier(teacher=None), lambda n: mixed_table(0, n), "Accuracy"),
        (hhdt.ScorecardRegressor(loss="gamma"), lambda n: amount_table(0, n), "Deviance explained"),
        (hhdt.HeadDTSurvival(teacher=None), lambda n: survival_table(0, n), "Concordance"),
        (hhdt.ScorecardSurvival(teacher=None), lambda n: survival_table(0, n), "Concordance"),
    ],
)
def test_page_one_has_the_figures_and_the_last_has_lines_to_sign(model, make, metric):
    X, y = make(900)
    X = X.rename(columns={"real": "<b>x</b>"})
    train, test = (X[:600], y[:600]), (X[600:], y[600:])
    linear = hhdt.make_baselines(model.set_params(random_state=7).fit(*train))["linear"].fit(*train)
    source = export_report(
        model,
        samples={"<i>old": train, "new": test},
        baselines={"<script>": linear},
        stability=hhdt.check_stability(model, *train, n_resamples=2, verbose=False),
        notes="<img src=x>",
        signers=["<b>Risk"],
    )
    first, page = Page(source.partition("</section>")[0]).text, Page(source)
    assert not page.tags & {"script", "b", "i", "img"}
    for each in (model, linear):
        assert f"{hhdt.performance_report(each, *test).metrics['value'].iloc[0]:.3f}" in first
    assert metric in first
    assert "<i>old: these seem to be the training rows" in first
    assert "new: these seem" not in first
    assert all(x in page.text for x in ("<b>Risk", hhdt.__version__, "Stability", "Drift"))
    assert not any(x in export_report(model) for x in ("Stability", "Drift", "second look"))


def test_the_curves_of_the_training_rows_are_drawn_once():
    X, y = survival_table(0, 600)
    model = hhdt.HeadDTSurvival(teacher=None, max_leaf_nodes=3).fit(X[:300], y[:300])
    old, new = (export_report(model, X[rows], y[rows]) for rows in (slice(300), slice(300, 600)))
    assert old.count("<svg") == new.count("<svg") - 1


def test_a_second_look_is_asked_where_it_is_needed_and_seldom_elsewhere():
    def concerns(seed, n_rows, shift=0.0):
        X, noisy, _ = steps(seed, n_rows)
        view, y = TreeView(model), noisy + shift * (X["a"] > 0.5) > 1
        return " ".join(Sample("new", model, view, X, y, None).concerns())

    X, noisy, _ = steps(0, 20_000)
    model = HeadDTClassifier(**RISK).fit(X, noisy > 1)
    assert sum(bool(concerns(seed, 400)) for seed in range(1, 41)) <= 4
    assert "is observed" in concerns(1, 400, 0.5)
    assert "too few" in concerns(1, 60)


def test_the_fingerprint_follows_the_rows_and_their_labels():
    def fingerprint(X, y):
        return HeadDTClassifier().fit(X, y)._facts["fingerprint"]

    X, y = mixed_table(0)
    assert fingerprint(X, y) == fingerprint(X[::-1], y[::-1])
    assert len({fingerprint(*x) for x in [(X, y), (X, y[::-1]), (X[1:], y[1:])]}) == 3
