"""What all drawings share."""

import colorsys
import re
from typing import Any

from .._compat.extras import need
from .._view.answers import ClassWords, Words

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
BLUE, ORANGE, GREEN, _, _, VERMILION, _, GREY = PALETTE

MAX_CATEGORIES_DRAWN = 5
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # users' text stays text


def leaf_colour(words: Words, node: int) -> str:
    """A tint light enough for black text, and deeper for a purer node."""
    if not isinstance(words, ClassWords):
        return "#fdd9a8"
    label, n_classes = int(words.view.labels[node]), len(words.view.classes)
    if n_classes <= len(PALETTE):
        colour = [int(PALETTE[label][start : start + 2], 16) / 255 for start in (1, 3, 5)]
    else:  # evenly round the wheel, with neighbours in turn darker and brighter
        colour = list(colorsys.hsv_to_rgb(label / n_classes, 1, 1 if label % 2 else 0.6))
    depth = 0.1 + 0.45 * words.share(node) ** 2
    return "#" + "".join(f"{round(255 * (1 - depth * (1 - value))):02x}" for value in colour)


def printable(text: str) -> str:
    """With the characters that no drawing can hold written as escapes."""
    unprintable = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
    return re.sub(unprintable, lambda match: ascii(match[0])[1:-1], text)


def shortened(name: str, most: int = 32) -> str:
    return printable(name if len(name) <= most else name[: most - 1] + "…")


def axes(ax: Any, size: tuple[float, float] = (6.4, 4.2)) -> Any:
    if ax is not None:
        return ax
    pyplot = need("matplotlib.pyplot", "plot", "Plotting")
    return pyplot.subplots(figsize=size, layout="constrained")[1]
