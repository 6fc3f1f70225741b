"""One colour scale for the numbers at all nodes, and its legend."""

from typing import Any

import numpy as np

from .._model.tree import node_answers
from .._view.wording import Wording
from .style import printable

LEGEND_WIDTH, LEGEND_HEIGHT = 30.0, 6.5  # in multiples of the font size
_TINTS = ("#ffffff", "#fdd9a8", "#f08a4b")  # all light enough for black text


class ColourScale:
    def __init__(self, words: Wording) -> None:
        from matplotlib import cm, colors, ticker

        self._words = words
        view = words.view
        self._values = node_answers(view.tree)[:, 0 if view.has_amounts else view.positive]
        shown = self._values[list(view.walk())]
        ends = (
            (shown.min(), shown.max()) if view.has_amounts else (0, max(*shown, view.decisive_risk))
        )
        self._ticks = ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*ends)
        tints = colors.LinearSegmentedColormap.from_list("tints", _TINTS)
        self._map = cm.ScalarMappable(colors.Normalize(self._ticks[0], self._ticks[-1]), tints)

    def colour(self, node: int) -> Any:
        return self._map.to_rgba(self._values[node])

    def draw_legend(self, ax: Any, top: float, font: dict[str, Any]) -> None:
        view = self._words.view
        bar = ax.inset_axes((1.5, top + 2.2, LEGEND_WIDTH - 4, 0.9), transform=ax.transData)
        bar.set_in_layout(False)
        ax.figure.colorbar(self._map, cax=bar, orientation="horizontal")
        if view.has_amounts:
            labels, title = list(map(self._words.amounts.number, self._ticks)), "Mean prediction"
        else:
            labels = [f"{np.round(100 * tick, 6):g}%" for tick in self._ticks]
            name, cutoff = view.classes[view.positive], view.decisive_risk
            bar.axvline(cutoff, color="black", linewidth=2.5)
            title = f"Risk of {name}; above the cut-off, {100 * cutoff:.3g}%, that is the decision"
        bar.set_xticks(self._ticks, labels, **font)
        ax.text(1.5, top + 1.8, printable(title), va="bottom", in_layout=False, **font)
