"""One colour scale for the numbers at all nodes, and its legend."""

from typing import Any

import numpy as np

from .._view.answers import Words
from .style import printable

LEGEND_WIDTH, LEGEND_HEIGHT = 30.0, 6.5  # in multiples of the font size
_TINTS = ("#ffffff", "#fdd9a8", "#f08a4b")  # all light enough for black text


class ColourScale:
    def __init__(self, words: Words) -> None:
        from matplotlib import cm, colors, ticker

        self._words = words
        levels = [*map(words.level, words.view.walk()), *words.scale_marks()]
        ends = min(levels), max(levels)
        self._ticks = ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*ends)
        tints = colors.LinearSegmentedColormap.from_list("tints", _TINTS)
        self._map = cm.ScalarMappable(colors.Normalize(self._ticks[0], self._ticks[-1]), tints)

    def colour(self, node: int) -> Any:
        return self._map.to_rgba(np.array(self._words.level(node)))

    def draw_legend(self, ax: Any, top: float, font: dict[str, Any]) -> None:
        words = self._words
        bar = ax.inset_axes((1.5, top + 2.2, LEGEND_WIDTH - 4, 0.9), transform=ax.transData)
        bar.set_in_layout(False)
        ax.figure.colorbar(self._map, cax=bar, orientation="horizontal")
        percents = [f"{np.round(100 * tick, 6):g}%" for tick in self._ticks]
        labels = percents if words.scale_unit else list(map(words.number, self._ticks))
        for mark in words.scale_marks()[1:]:
            bar.axvline(mark, color="black", linewidth=2.5)
        bar.set_xticks(self._ticks, labels, **font)
        ax.text(1.5, top + 1.8, printable(words.scale_title), va="bottom", in_layout=False, **font)
