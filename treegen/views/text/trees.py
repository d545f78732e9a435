"""The views of a model as text for the terminal."""

from __future__ import annotations

import numpy as np

from treegen.model.model import Model
from treegen.model.rules import rule_text
from treegen.model.tasks.figures import ClassQuality
from treegen.views import facts
from treegen.views.outline import Item, Outline
from treegen.views.prototypes import Shown
from treegen.views.text.network import stages_text
from treegen.views.text.prototypes import prototypes_text
from treegen.words import columns, counted, folded, listing, percent, plain, terminal_width

SCREENFUL = 60  # leaves or rules
WIDEST_MATRIX = 88  # characters


def model_text(model: Model) -> str:
    """A heading, then the rules or the first tree."""
    heading = f"{model.name} ({plain(model.kind)}): {model.size_text}"
    if model.rules:
        return f"{heading}\n{rules_text(model)}"
    if (shown := Shown.of(model)) and model.is_prototypes:
        return f"{heading}\n{prototypes_text(shown)}"
    if model.network:
        return f"{heading}\n{stages_text(model, model.network)}"
    if not model.trees:
        return f"{heading}\nalways {facts.default_answer(model)}"
    return f"{heading}\n{tree_text(model)}"


def tree_text(model: Model, tree: int = 0, depth: int | None = None, x: np.ndarray | None = None) -> str:
    """One tree, folded at `depth` or else to about a screenful. The path of the coded row `x` is marked."""
    outline = Outline(model, tree, x)
    outline.fold(outline.fitting_depth(SCREENFUL) if depth is None else depth)
    target = plain(model.schema.target.name)
    title = target if outline.alone else f"{target}, tree {tree + 1} of {len(model.trees)}"
    lines = []
    starts = {outline.root: ("", "")}
    for item in outline.root.walk():
        own, below = starts.pop(item)
        lines.append(own + (outline.test(item) or title) + _ending(outline, item))
        for child in item.children:
            last = child is item.children[-1]
            starts[child] = (below + ("└── " if last else "├── "), below + ("    " if last else "│   "))
    return "\n".join(lines)


def _ending(outline: Outline, item: Item) -> str:
    note = outline.evidence(item)
    if item.children:
        text = ""
        note = "" if item.depth else note
    elif item.hidden:
        text = f" … {counted(item.hidden, 'leaf', 'leaves')} folded"
        note = ", ".join(filter(None, [note, outline.majority(item)]))
    else:
        text = f" → {outline.answer(item)[0]}"
    if note:
        text += f"  ({note})"
    if outline.on_path(item) and item.depth > 0:
        text += "  ◀ this row"
    return text


def rules_text(model: Model, top: int | None = None) -> str:
    """The rules that cover most training rows."""
    ranked = facts.ranked_rules(model)
    shown = ranked[: top or SCREENFUL]
    rows = [
        [
            str(at),
            f"{rule.support:,}",
            percent(rule.precision, 0),
            f"{max(rule.scores):,}",
            plain(rule_text(model, rule)),
        ]
        for at, rule in shown
    ]
    heading, *long_lines = columns([["rule", "rows", "right", "votes", ""], *rows], ">>>><", indent="")
    indent = " " * (len(heading) + 4)
    lines = [heading, *(part for line in long_lines for part in folded(line, terminal_width(), indent))]
    if len(ranked) > len(shown):
        lines.append(f"… and {counted(len(ranked) - len(shown), 'rule')} that cover no more rows than these")
    return "\n".join([*lines, f"With no rule met, the answer is {facts.default_answer(model)}."])


def importance_text(model: Model, top: int | None = None) -> str:
    ranked = facts.ranked_inputs(model)[:top]
    unused = facts.unused_inputs(model)
    rows = [[name, percent(share), "█" * round(40 * share / (ranked[0][1] or 1))] for name, share in ranked]
    lines = columns(rows, "<><", "")
    if unused:
        lines.append(f"Never used: {listing(unused, len(unused))}")
    return "\n".join(lines)


def confusion_text(model: Model, quality: ClassQuality) -> str:
    """The confusion matrix, with each class's recall, precision and F1 beside it."""
    names = facts.class_names(model)
    rows = [
        [*(f"{n:,}" if n else "·" for n in line), *("–" if np.isnan(s) else percent(s) for s in shares)]
        for line, *shares in zip(quality.confusion, quality.recall, quality.precision, quality.f1)
    ]

    def laid_out(across: list[str], down: list[str]) -> list[str]:
        heading = ["true \\ answer", *across, "recall", "precision", "F1"]
        body = [[name, *cells] for name, cells in zip(down, rows)]
        return columns([heading, *body], "<" + ">" * (len(heading) - 1), "")

    lines = laid_out(names, names)
    if len(lines[0]) > WIDEST_MATRIX:  # long names go down the side only
        numbers = [str(at) for at in range(1, len(names) + 1)]
        lines = laid_out(numbers, [f"{at} {name}" for at, name in zip(numbers, names)])
    return "\n".join(lines)


def search_text(model: Model) -> str:
    """The models that a search tried, numbered for --pick."""
    task = model.task
    rows = [
        [
            str(at),
            f"{point.flash:,}",
            f"{point.cycles:,}",
            task.score_text(task.score_of(point.error)),
            plain(point.title),
            "◀ chosen" if point.chosen else "",
        ]
        for at, point in enumerate(model.search, 1)
    ]
    heading = ["#", "bytes", "cycles", task.measure_title, "model", ""]
    title = "Search (scored within the training rows; --pick N takes another model)"
    return "\n".join([title, *columns([heading, *rows], ">>>><<")])
