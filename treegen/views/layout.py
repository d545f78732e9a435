"""A tidy tree layout: parents centred on their children, and subtrees as close as their outlines allow."""

from __future__ import annotations

from collections.abc import Mapping

from treegen.views.outline import Item


def tidy(root: Item, breadth: Mapping[Item, float], gap: float) -> dict[Item, float]:
    """Each item's centre across the tree, with the outermost edge at 0. Cousins keep a wider gap."""
    offset, outlines = {root: 0.0}, dict[Item, list[tuple[float, float]]]()
    for item in reversed(list(root.walk())):
        below: list[tuple[float, float]] = []  # at each depth, the extent of the children placed so far
        for child in item.children:
            extents = outlines.pop(child)
            needs = [a[1] - b[0] + gap * (1.6 if at else 1) for at, (a, b) in enumerate(zip(below, extents))]
            shift = offset[child] = max(needs, default=0.0)
            moved = [(low + shift, high + shift) for low, high in extents]
            shared = [(a[0], b[1]) for a, b in zip(below, moved)]
            below = shared + below[len(shared) :] + moved[len(shared) :]
        middle = offset[item.children[-1]] / 2 if item.children else 0.0
        for child in item.children:
            offset[child] -= middle
        half = breadth[item] / 2
        outlines[item] = [(-half, half), *((low - middle, high - middle) for low, high in below)]
    centre = {root: -min(low for low, _ in outlines[root])}
    for item in root.walk():
        centre |= {child: centre[item] + offset[child] for child in item.children}
    return centre
