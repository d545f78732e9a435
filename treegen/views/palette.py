"""The colours of pictures and the report."""

from __future__ import annotations

from collections.abc import Mapping

INK = "#1F2933"
MUTED = "#5B6673"
LINE = "#C9CED6"
FAINT = "#F3F5F7"
PAPER = "#FFFFFF"
ACCENT = "#0072B2"
WARNING = "#D55E00"

# Okabe and Ito's seven. Each later one is as far as can be from those before it, in normal sight and in
# the three kinds of colour blindness.
CLASS_COLOURS = (
    "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#553311", "#770044",
    "#003388", "#99EE88", "#886633", "#44EEAA", "#665577", "#88AA55", "#8899FF", "#884444", "#DDBB55",
    "#EECCFF", "#661166", "#EE7788", "#994400", "#005588", "#999933", "#CCBB88", "#AAAACC",
)  # fmt: skip


def class_colours(classes: int, weights: Mapping[int, float]) -> dict[int, str]:
    """Colours for the classes in `weights`. If there are too few, the lightest classes go without."""
    if classes <= len(CLASS_COLOURS):
        return {at: CLASS_COLOURS[at] for at in sorted(weights)}
    heaviest = sorted(weights, key=lambda at: -weights[at])[: len(CLASS_COLOURS)]
    return dict(zip(sorted(heaviest), CLASS_COLOURS))


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()
