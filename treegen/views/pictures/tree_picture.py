"""The picture of one tree."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from treegen.errors import InputError
from treegen.model.model import Model
from treegen.views.facts import class_names
from treegen.views.outline import Item, Outline
from treegen.views.palette import ACCENT, FAINT, INK, LINE, MUTED, PAPER, class_colours, tint
from treegen.views.pictures.canvas import Canvas, Picture, Words
from treegen.views.pictures.layout import tidy
from treegen.words import counted, plain

# A tree within both of these limits is drawn whole.
WHOLE_TIPS = 36
WHOLE_DEPTH = 9
FOLDED_TIPS = 24
FOLDED_DEPTH = 6
WIDEST = 30  # branches of one question
MAX_BOXES = 300
UPRIGHT_WIDTH = 950  # a wider tree is laid on its side, where it can be scrolled like a page
PAD = 6
BAR = 6


@dataclass
class Card:
    """An item's box, with the label of the branch that leads to it."""

    label: Words
    title: Words
    note: Words
    colour: str | None  # of a leaf's answer
    has_bar: bool
    x: float = 0
    y: float = 0

    @property
    def width(self) -> float:
        return max(self.title.width, self.note.width, 50) + 2 * PAD + 4

    @property
    def height(self) -> float:
        return self.title.height + self.note.height + (BAR + 5) * self.has_bar + 2 * PAD - 3


def draw_tree(model: Model, tree: int = 0, depth: int | None = None, x: np.ndarray | None = None) -> Picture:
    outline = _folded(Outline(model, tree, x), depth)
    weights = outline.class_weights()
    colours = class_colours(len(model.schema.classes), weights)
    leaf_colours = _value_colours(outline) if model.task.answer == "number" else None
    cards = {item: _card(outline, item, colours, leaf_colours) for item in outline.root.walk()}
    edges = _place(outline.root, cards, upright=True)
    if (width := max(card.x + card.width for card in cards.values())) > UPRIGHT_WIDTH:
        edges = _place(outline.root, cards, upright=False)
        width = max(card.x + card.width for card in cards.values())

    canvas = Canvas()
    top = canvas.heading(*_titles(outline, tree), width)
    if colours:
        top = canvas.legend(class_names(model), colours, len(weights) - len(colours), width)
    left = max(0, canvas.right - width) / 2
    for item in sorted(edges, key=outline.on_path):
        points, label_x, label_y = edges[item]
        colour = INK if outline.on_path(item) else LINE
        thickness = 1 + 7 * min(1, item.rows / outline.root.rows) if outline.root.rows else 1.5
        canvas.curve([(a + left, b + top) for a, b in points], colour, thickness)
        canvas.write_level(cards[item].label, label_x + left, label_y + top, "center")
    for item, card in cards.items():
        _draw_card(canvas, item, card, card.x + left, card.y + top, colours, outline.on_path(item))
    return canvas.finish()


def _folded(outline: Outline, depth: int | None) -> Outline:
    full_depth = max(item.depth for item in outline.root.walk())
    if depth is None:
        is_small = outline.leaves[0] <= WHOLE_TIPS and full_depth <= WHOLE_DEPTH
        depth = full_depth if is_small else min(outline.fitting_depth(FOLDED_TIPS, WIDEST), FOLDED_DEPTH)
    elif min(depth, full_depth) > (deepest := outline.fitting_depth(MAX_BOXES // 2, WIDEST)):
        raise InputError(
            f"At depth {depth} this tree has too many boxes to read: a picture holds {MAX_BOXES}. "
            f"Use a depth of {deepest} or less, or print the tree as text, which has no limit."
        )
    outline.fold(depth, WIDEST)
    boxes = 0
    for item in outline.root.walk():  # a very long path is cut short too
        boxes += len(item.children)
        if boxes > MAX_BOXES and item.children and item.depth >= depth:
            item.children = []
            item.hidden = outline.leaves[item.node]
    return outline


def _titles(outline: Outline, tree: int) -> tuple[str, str]:
    model = outline.model
    hidden = sum(item.hidden for item in outline.root.walk())
    title = model.name if outline.alone else f"{model.name}: tree {tree + 1} of {len(model.trees):,}"
    size = counted(outline.leaves[0], "leaf", "leaves")
    parts = [f"Predicts {plain(model.schema.target.name)}", model.kind]
    parts.append(f"{size}, {hidden:,} of them folded into dashed boxes" if hidden else size)
    if outline.path:
        parts.append("the dark line is the row's path")
    return title, plain("  ·  ".join(parts))


def _value_colours(outline: Outline) -> dict[int, str]:
    """A regressor's leaves are darker where their values are higher."""
    leaves = outline.tree.leaves
    values = outline.tree.scores[leaves, 0].astype("f8")
    ranks = (values - values.min()) / (np.ptp(values) or 1)
    return {int(leaf): tint(ACCENT, 0.3 + 0.7 * rank) for leaf, rank in zip(leaves, ranks)}


def _card(outline: Outline, item: Item, colours: dict[int, str], by_leaf: dict[int, str] | None) -> Card:
    note = outline.evidence(item)
    colour = None
    if item.children:
        title = Words(outline.question(item).rstrip("?？ ") + "?", 10, bold=True, wrap=20)
    elif item.hidden:
        title = Words(f"+ {counted(item.hidden, 'leaf', 'leaves')}", 9, MUTED)
        note = ", ".join(filter(None, [note, outline.majority(item)]))
    else:
        answer, favoured = outline.answer(item)
        title = Words(answer, 10, bold=True, wrap=20)
        colour = by_leaf[item.node] if by_leaf else colours.get(-1 if favoured is None else favoured, LINE)
    label = Words(outline.edge_label(item), bold=outline.on_path(item), wrap=22)
    has_bar = item.counts is not None and bool(colours)
    return Card(label, title, Words(note, 7.5, MUTED, wrap=26), colour, has_bar)


# A branch's points, and the centre of its label.
Edge = tuple[list[tuple[float, float]], float, float]


def _by_depth(sizes: dict[Item, float]) -> list[float]:
    """The largest size at each depth."""
    largest = [0.0] * (1 + max(item.depth for item in sizes))
    for item, size in sizes.items():
        largest[item.depth] = max(largest[item.depth], size)
    return largest


def _place(root: Item, cards: dict[Item, Card], upright: bool) -> dict[Item, Edge]:
    """Put the cards in levels. Branches bend only between levels, so they cross no card or label."""

    def across(thing: Card | Words) -> float:
        return thing.width if upright else thing.height

    def along(thing: Card | Words) -> float:
        return thing.height if upright else thing.width

    def point(a: float, b: float) -> tuple[float, float]:
        return (a, b) if upright else (b, a)

    gap = 2 if upright else 4  # either side of a label
    centre = tidy(
        root, {item: max(across(c), across(c.label)) for item, c in cards.items()}, 12 if upright else 7
    )
    sizes = _by_depth({item: along(card) for item, card in cards.items()})
    labels = _by_depth({item: along(card.label) + 2 * gap for item, card in cards.items()})
    reach = _by_depth({item: centre[(item.children or [item])[-1]] - centre[item] for item in cards})
    steps = (size + 30 + far / 11 + label for size, far, label in zip(sizes, reach, labels[1:]))
    starts = list(accumulate(steps, initial=0.0))
    edges = {}
    for item, card in cards.items():
        a = centre[item]
        start = starts[item.depth]
        card.x, card.y = point(a - across(card) / 2, start)
        for child in item.children:
            b = centre[child]
            end = starts[child.depth]
            label = cards[child].label
            leave = start + sizes[item.depth]
            arrive = end - labels[child.depth]
            bend = (leave + arrive) / 2
            label_start = end - gap - along(label)
            way = [
                (a, start + along(card)),
                (a, leave),
                (a, bend),
                (b, bend),
                (b, arrive),
                (b, label_start - gap),
            ]
            x, y = point(b, label_start + along(label) / 2)
            edges[child] = ([point(*stop) for stop in way], x, y)
    return edges


def _draw_card(
    canvas: Canvas, item: Item, card: Card, x: float, y: float, colours: dict[int, str], marked: bool
) -> None:
    fill = tint(card.colour, 0.2) if card.colour else FAINT if item.hidden else PAPER
    edge = INK if marked else card.colour or tint(MUTED, 0.6)
    dashes = (0, (3, 2)) if item.hidden else "solid"
    line = 2 if marked else 1.3 if card.colour else 0.9
    canvas.box(
        x, y, card.width, card.height, facecolor=fill, edgecolor=edge, linewidth=line, linestyle=dashes
    )
    middle = x + card.width / 2
    y = y + PAD - 2
    canvas.write(card.title, middle, y, "center")
    y += card.title.height
    if card.has_bar and item.counts is not None:
        canvas.shares(x + PAD, y + 2.5, card.width - 2 * PAD, BAR, item.counts, colours)
        y += BAR + 5
    canvas.write(card.note, middle, y, "center")
