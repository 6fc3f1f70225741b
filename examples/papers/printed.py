"""Our tables and critical-difference diagrams, beside those that a paper prints."""

from difflib import SequenceMatcher

import matplotlib.pyplot as plt
import pandas as pd
from scipy.optimize import linear_sum_assignment

from sklearn_hhdt import friedman_test, plot_critical_difference

HELP = "a CSV of the papers' results, with columns paper, table, measure, dataset, method and value"
MEASURES = {"f_measure": "F", "nodes": "nodes", "accuracy": "accuracy"}


def read(path, paper, names):
    """The printed tables by (number, measure), with their rows under our datasets' names."""
    if path is None:
        return {}
    values, tables = pd.read_csv(path).query("paper == @paper"), {}
    for (number, measure), rows in values.groupby(["table", "measure"]):
        table = rows.pivot_table("value", "dataset", "method", sort=False)
        # The papers spell the names differently, even from one table to the next.
        likeness = [[SequenceMatcher(a=a, b=b.lower()).ratio() for b in table.index] for a in names]
        ours, theirs = linear_sum_assignment(likeness, maximize=True)
        tables[number, MEASURES[measure]] = table.iloc[theirs].set_axis([names[i] for i in ours])
    return tables


def compare(results, wanted, printed, image):
    """For each table, ``(number, measure): methods``, print it and draw a row of diagrams."""
    shape = (len(wanted), 2 if printed else 1)
    size = (5.5 * shape[1], 2.3 * shape[0])
    figure, axes = plt.subplots(*shape, figsize=size, layout="constrained", squeeze=False)
    for ((number, measure), methods), row in zip(wanted.items(), axes, strict=True):
        sides = {"ours": results.pivot_table(measure, "dataset", "method", sort=False)[[*methods]]}
        if printed:
            sides["printed"] = printed[number, measure]
        both = pd.concat(sides, axis=1)
        both.loc["mean"] = both.mean()
        print(f"\nTable {number}, {measure}\n{both.round(3).to_string()}")
        for (side, table), ax in zip(sides.items(), row, strict=True):
            if len(table) > 1:
                test = friedman_test(table, higher_is_better=measure != "nodes")
                print(
                    f"Mean ranks, {side}: {test.ranks.round(2).to_dict()}; p = {test.p_value:.2g}"
                )
                plot_critical_difference(test, ax=ax)
                ax.set_xlabel(f"Table {number}, {side}: mean rank by {measure}", weight="bold")
    figure.savefig(image, dpi=90)
