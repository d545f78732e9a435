"""The picture of nested membranes, with their objects at one step."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from itertools import accumulate

from treegen.membrane.rules import ENVIRONMENT
from treegen.membrane.system import Configuration, children_of
from treegen.views.membranes import contents, fired_text
from treegen.views.palette import ACCENT, CLASS_COLOURS, MUTED, PAPER, WARNING, tint
from treegen.views.pictures.canvas import Canvas, Picture, Words, house_style
from treegen.words import counted, plain

MAX_MEMBRANES = 120
MAX_RULES = 12  # listed under the picture
PAD = 8
GAP = 7


@dataclass(eq=False)
class Region:
    label: Words
    objects: Words
    note: Words  # what is folded away
    depth: int
    inside: list[Region] = field(default_factory=list)
    x: float = 0  # within the region around it, until it is drawn
    y: float = 0
    width: float = 0
    height: float = 0


def plot_membranes(
    now: Configuration, path: str | os.PathLike[str] | None = None, title: str = "P system"
) -> Picture:
    """A large system is folded, but the way to its first objects stays open."""
    with house_style():
        regions = _regions(now)
        for region in reversed(regions):
            _pack(region)
        canvas = Canvas()
        subtitle = counted(len(now.parents), "membrane")
        regions[0].y = canvas.heading(
            f"{title}: step {now.step}" if now.objects else title, subtitle, regions[0].width
        )
        regions[0].x = -PAD  # the environment has no edge
        for region in regions:
            _draw(canvas, region)
        _list_fired(canvas, now, regions[0])
        picture = canvas.finish()
    if path is not None:
        picture.save(path)
    return picture


def _list_fired(canvas: Canvas, now: Configuration, environment: Region) -> None:
    rules = list(dict.fromkeys(now.fired))
    if not rules:
        return
    lines = [Words(f"{counted(len(rules), 'rule')} fired in this step:", 8.5, MUTED, wrap=90)]
    lines += [Words(fired_text(rule), 9, wrap=90) for rule in rules[:MAX_RULES]]
    if len(rules) > MAX_RULES:
        lines.append(Words(f"and {len(rules) - MAX_RULES:,} more", 8.5, MUTED))
    y = environment.y + environment.height
    for words in lines:
        canvas.write(words, 0, y)
        y += words.height + 2


def _regions(now: Configuration) -> list[Region]:
    """List the regions to draw, outer ones first."""
    children = children_of(now.parents)
    shown = {ENVIRONMENT}
    for label in now.objects:
        way = []
        while label not in shown:
            way.append(label)
            label = now.parents[label]
        shown.update(way[::-1][: max(0, MAX_MEMBRANES - len(shown))])
    queue = [ENVIRONMENT]
    for label in queue:
        if len(shown) + len(children[label]) <= MAX_MEMBRANES:
            shown.update(children[label])
        queue += [child for child in children[label] if child in shown]
    regions: dict[str, Region] = {}
    for label in queue:
        hidden = sum(child not in shown for child in children[label])
        outer = regions.get(now.parents.get(label, ""))
        regions[label] = Region(
            Words(plain(label), 8.5, MUTED, wrap=30),
            Words(contents(now, label), 9.5, bold=True, wrap=44),
            Words(f"+ {hidden:,} folded" if hidden else "", 7.5, MUTED),
            outer.depth + 1 if outer else 0,
        )
        if outer:
            outer.inside.append(regions[label])
    return list(regions.values())


def _pack(region: Region) -> None:
    """Lay the inner membranes in rows, of the length that gives a compact shape, wider than it is tall."""
    texts = region.label, region.objects, region.note
    top = PAD - 3 + sum(words.height for words in texts) + 4
    least = max(44, *(words.width for words in texts))

    def place(limit: float) -> float:
        region.width, region.height = least + 2 * PAD, top
        x, y = 0.0, top
        for inner in region.inside:
            if x and x + inner.width > limit:
                x, y = 0, region.height
            inner.x = PAD + x
            inner.y = y
            x = x + inner.width + GAP
            region.width = max(region.width, x - GAP + 2 * PAD)
            region.height = max(region.height, y + inner.height + GAP)
        region.height = max(region.height + 1, 38)
        return region.width * region.height * max(region.width / 3, region.height) ** 0.7

    place(min(accumulate(inner.width + GAP for inner in region.inside), key=place, default=0))


def _draw(canvas: Canvas, region: Region) -> None:
    full = bool(region.objects.text)
    if region.depth:
        fill = tint(CLASS_COLOURS[0], 0.25) if full else tint(ACCENT, 0.07) if region.depth % 2 else PAPER
        line = {"edgecolor": WARNING if full else tint(ACCENT, 0.7), "linewidth": 1.8 if full else 1}
        canvas.box(region.x, region.y, region.width, region.height, 11, facecolor=fill, **line)
    y = region.y + PAD - 3
    for words in region.label, region.objects, region.note:
        canvas.write(words, region.x + PAD, y)
        y += words.height
    for inner in region.inside:
        inner.x, inner.y = region.x + inner.x, region.y + inner.y
