"""A picture of each class's signals, above the features that tell the classes apart."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.views.palette import INK, LINE, MUTED, PAPER, class_colours
from treegen.views.pictures.canvas import Picture

if TYPE_CHECKING:
    from treegen.views.signals import Signals

CELL_WIDTH = 1.7  # inches, as are the rest
CELL_HEIGHT = 0.85
ROW_HEIGHT = 0.2
MARGINS = 0.9
LEAST_WIDTH = 9
FEATURES_ACROSS = 3


def draw_signals(signals: Signals) -> Picture:
    """Use it within `house_style`."""
    colours = list(class_colours(signals.all_classes, dict.fromkeys(signals.classes, 1)).values())
    panels: list[tuple[Any, float]] = []
    if signals.examples:
        panels.append((_draw_examples, MARGINS + CELL_HEIGHT * len(signals.channels)))
    if signals.features:
        rows = -(-len(signals.features) // FEATURES_ACROSS)
        panels.append((_draw_features, 0.4 + rows * (MARGINS + ROW_HEIGHT * len(signals.classes))))
    heights = [height for _, height in panels]
    width = max(LEAST_WIDTH, CELL_WIDTH * len(signals.classes))
    picture = Picture(figsize=(width, sum(heights)), facecolor=PAPER, layout="constrained")
    for (draw, _), part in zip(
        panels, picture.subfigures(len(panels), height_ratios=heights, squeeze=False).flat
    ):
        draw(part, signals, colours)
    return picture


def _draw_examples(part: Any, signals: Signals, colours: list[str]) -> None:
    grid = part.subplots(
        len(signals.channels), len(signals.classes), sharex=True, sharey="row", squeeze=False
    )
    size = signals.examples[0].shape[1]
    times = 1000 * np.arange(size) / signals.rate if signals.rate else np.arange(size)
    for column, name, windows, colour in zip(grid.T, signals.classes.values(), signals.examples, colours):
        column[0].set_title(textwrap.shorten(name, 24, placeholder="…"), fontsize=9, color=INK)
        column[-1].set_xlabel("ms" if signals.rate else "samples", fontsize=8, color=MUTED)
        for at, axes in enumerate(column):
            axes.plot(times, windows[:, :, at].T, color=colour, alpha=0.25, linewidth=0.7)
            axes.plot(times, windows[0, :, at], color=colour, linewidth=1.1)
            _plain(axes)
    for axes, channel in zip(grid[:, 0], signals.channels):
        axes.set_ylabel(channel[:16], fontsize=9, color=INK)
    _heading(part, "A few windows of each class")


def _draw_features(part: Any, signals: Signals, colours: list[str]) -> None:
    rows = -(-len(signals.features) // FEATURES_ACROSS)
    grid = part.subplots(rows, FEATURES_ACROSS, sharey=True, squeeze=False).ravel()
    places = -np.arange(len(signals.classes))
    for axes, (title, quantiles) in zip(grid, signals.features):
        lowest, low, middle, high, highest = quantiles.T
        axes.hlines(places, lowest, highest, colors=colours, linewidth=1)
        axes.hlines(places, low, high, colors=colours, linewidth=6)
        axes.scatter(middle, places, marker="|", s=70, color=INK, linewidths=1, zorder=3)
        axes.set_yticks(places, [name[:24] for name in signals.classes.values()])
        axes.set_ylim(places[-1] - 0.6, 0.6)
        axes.set_title(textwrap.fill(title[:120], 40), fontsize=8.5, color=INK, loc="left")
        _plain(axes)
    for axes in grid[len(signals.features) :]:
        axes.set_visible(False)
    _heading(part, "The features that separate them: the median, the middle half, and 90% of the windows")


def _heading(part: Any, text: str) -> None:
    part.suptitle(text, x=0.01, ha="left", fontsize=11, fontweight="bold", color=INK)


def _plain(axes: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(LINE)
    axes.tick_params(color=LINE, labelcolor=MUTED, labelsize=8, length=2)
