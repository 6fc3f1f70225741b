"""What all drawings share."""

from typing import Any

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
BLUE, ORANGE, GREEN, _, _, VERMILION, _, GREY = PALETTE

MAX_CATEGORIES_DRAWN = 5


def class_colour(label: int, share: float) -> str:
    """A tint light enough for black text, and deeper for a purer node."""
    colour, depth = PALETTE[label % len(PALETTE)], 0.1 + 0.45 * share**2
    channels = [int(colour[start : start + 2], 16) for start in (1, 3, 5)]
    return "#" + "".join(f"{round(255 - depth * (255 - value)):02x}" for value in channels)


def axes(ax: Any, size: tuple[float, float] = (6.4, 4.2)) -> Any:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install the 'plot' extra, sklearn-hhdt[plot], or run: "
            "pip install matplotlib"
        ) from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]
