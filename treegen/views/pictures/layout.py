"""A tidy tree layout: parents centred on their children, and subtrees as close as their outlines allow."""

from __future__ import annotations

from collections.abc import Mapping

from treegen.views.outline import Item

Contour = list[tuple[float, float]]  # a subtree's extent at each depth, from its root's centre
COUSIN_GAP = 1.6  # times the gap between siblings


def tidy(root: Item, breadth: Mapping[Item, float], gap: float) -> dict[Item, float]:
    """Each item's centre across the tree, with the outermost edge at 0."""
    offset = dict[Item, float]()
    contours = dict[Item, Contour]()
    for item in reversed(list(root.walk())):
        parts = [contours.pop(child) for child in item.children]
        below = Contour()
        # The mean of packing from each side spreads small subtrees evenly between large ones.
        mirrored = [[(-high, -low) for low, high in part] for part in reversed(parts)]
        for child, part, a, b in zip(item.children, parts, _pack(parts, gap), _pack(mirrored, gap)[::-1]):
            offset[child] = (a - b) / 2
            below = _joined(below, part, offset[child])
        contours[item] = [(-breadth[item] / 2, breadth[item] / 2), *below]
    centre = {root: -min(low for low, _ in contours[root])}
    for item in root.walk():
        centre |= {child: centre[item] + offset[child] for child in item.children}
    return centre


def _pack(parts: list[Contour], gap: float) -> list[float]:
    """Push each subtree up against those before it. The first and last end up either side of 0."""
    shifts = []
    placed = Contour()
    for part in parts:
        needs = [a[1] - b[0] + gap * (COUSIN_GAP if at else 1) for at, (a, b) in enumerate(zip(placed, part))]
        shifts.append(max(needs, default=0.0))
        placed = _joined(placed, part, shifts[-1])
    return [shift - shifts[-1] / 2 for shift in shifts]


def _joined(placed: Contour, part: Contour, shift: float) -> Contour:
    moved = [(low + shift, high + shift) for low, high in part]
    shared = [(a[0], b[1]) for a, b in zip(placed, moved)]
    return shared + placed[len(shared) :] + moved[len(shared) :]
