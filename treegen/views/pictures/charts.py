"""Pictures of input importance, rule coverage and the confusion matrix."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest

import numpy as np

from treegen.model.model import Model
from treegen.model.rules import Rule
from treegen.model.tasks.figures import ClassQuality
from treegen.views import facts
from treegen.views.palette import ACCENT, FAINT, INK, MUTED, PAPER, WARNING, class_colours, tint
from treegen.views.pictures.canvas import Canvas, Picture, Words
from treegen.words import counted, listing, percent, unbroken

USUAL_BARS = 25
MAX_BARS = 150
MAX_CLASSES = 30  # in a confusion matrix


def draw_importance(model: Model, top: int | None = None) -> Picture:
    ranked = facts.ranked_inputs(model)
    unused = facts.unused_inputs(model)
    shown = ranked[: min(top or USUAL_BARS, MAX_BARS)]
    names = [Words(name, wrap=32) for name, _ in shown]
    left = max((name.width for name in names), default=0) + 8
    canvas = Canvas()
    subtitle = f"It uses {len(ranked):,} of {counted(len(model.schema.inputs), 'input')}."
    y = canvas.heading(f"{model.name}: what each input contributes", subtitle, left + 360)
    for name, (_, share) in zip(names, shown):
        middle = y + name.height / 2
        length = 320 * share / (shown[0][1] or 1)
        canvas.write(name, left - 8, y, "right")
        canvas.block(left, middle - 6, length, 12, ACCENT)
        canvas.write_level(Words(percent(share), 8, MUTED), left + length + 5, middle)
        y += name.height + 6
    rest = ranked[len(shown) :]
    notes = []
    if rest:
        notes.append(f"{counted(len(rest), 'more input')}: {percent(sum(s for _, s in rest))} together.")
    if unused:
        notes.append(f"Never used: {listing(unused)}.")
    for note in notes:
        canvas.write(Words(note, 9, MUTED, wrap=int((left + 360) / 5)), 0, canvas.bottom + 10)
    return canvas.finish()


def draw_rules(model: Model, top: int | None = None) -> Picture:
    """Each class's widest rules, with bars of the training rows that they cover."""
    shown = _widest_rules(model, min(top or USUAL_BARS, MAX_BARS))
    names = facts.class_names(model)
    widest = max(rule.support for _, rule in shown) or 1
    weights: Counter[int] = Counter()
    for _, rule in shown:
        weights.update({at: rows for at, rows in enumerate(rule.counts) if rows})
        weights[rule.answer] += 1
    colours = class_colours(len(names), weights)
    tests = [
        Words("  and  ".join(map(unbroken, facts.rule_tests(model, rule))), wrap=80) for _, rule in shown
    ]
    answers = [Words(names[rule.answer], bold=True) for _, rule in shown]
    test_x = Words(str(len(model.rules)), 8).width + 22
    answer_x = test_x + max(words.width for words in tests) + 18
    bar_x = answer_x + max(30, *(words.width for words in answers)) + 14
    width = bar_x + 250

    canvas = Canvas()
    size = counted(len(model.rules), "rule")
    which = size if len(shown) == len(model.rules) else f"{len(shown)} of {size}, the widest of each class"
    subtitle = f"{which}. With no rule met, the answer is {facts.default_answer(model)}."
    canvas.heading(f"{model.name}: what each rule covers", subtitle, width)
    y = canvas.legend(names, colours, len(weights) - len(colours), width) - 4
    for title, x in ("If", test_x), ("Then", answer_x), ("Training rows covered", bar_x):
        canvas.write(Words(title, 8, MUTED, bold=True), x, y)
    y += 15
    for at, ((number, rule), test, answer) in enumerate(zip(shown, tests, answers)):
        height = max(test.height, answer.height) + 9
        middle = y + height / 2
        length = 140 * rule.support / widest
        canvas.block(0, y, width, height, PAPER if at % 2 else FAINT)
        canvas.write_level(Words(str(number), 8, MUTED), test_x - 12, middle, "right")
        canvas.write_level(test, test_x, middle)
        canvas.write_level(answer, answer_x, middle)
        canvas.shares(bar_x, middle - 5, length, 10, np.array(rule.counts), colours)
        precision = rule.precision
        note = f"{rule.support:,}, {percent(precision, 0)} right" if precision < 1 else f"{rule.support:,}"
        canvas.write_level(Words(note, 8, MUTED), bar_x + length + 5, middle)
        y += height
    return canvas.finish()


def _widest_rules(model: Model, most: int) -> list[tuple[int, Rule]]:
    """The classes take turns, so that a common one does not fill the page."""
    by_class: dict[int, list[tuple[int, Rule]]] = {}
    for number, rule in facts.ranked_rules(model):
        by_class.setdefault(rule.answer, []).append((number, rule))
    turns = [pair for turn in zip_longest(*by_class.values()) for pair in turn if pair]
    return sorted(turns[:most], key=lambda pair: pair[1].answer)


def draw_confusion(model: Model, quality: ClassQuality) -> Picture:
    """Right answers are blue and wrong ones orange. With many classes, those most confused are shown."""
    confusion = quality.confusion
    names = facts.class_names(model)
    errors = confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * np.diag(confusion)
    shown = np.sort(np.argsort(-errors, kind="stable")[:MAX_CLASSES])
    labels = [Words(names[at]) for at in shown]
    longest = max(label.width for label in labels)
    tallest = max(label.height for label in labels)
    cell = max(Words(f"{confusion.max():,}", 8).width + 8, tallest + 6, min(56, 300 / len(shown)))
    left = longest + 28
    side = cell * len(shown)
    turned = longest > cell - 4

    canvas = Canvas()
    subtitle = f"{percent(quality.accuracy)} right on {counted(quality.rows, 'row')}."
    if len(shown) < len(names):
        subtitle += f" These are the {len(shown)} most confused of {len(names)} classes."
    top = canvas.heading(f"{model.name}: confusion matrix", subtitle, left + side)
    canvas.write(Words("The model's answer", 9, MUTED, bold=True), left + side / 2, top, "center")
    top += 22 + (longest if turned else tallest)
    truth = Words("True class", 9, MUTED, bold=True)
    canvas.write_upward(truth, 6, top + (side + truth.width) / 2)
    canvas.write(Words("Recall", 9, MUTED, bold=True), left + side + 10, top - 17)
    for down, (true, label) in enumerate(zip(shown, labels)):
        middle = (down + 0.5) * cell
        rows = confusion[true].sum()
        canvas.write_level(label, left - 6, top + middle, "right")
        if turned:
            canvas.write_upward(label, left + middle, top - 5)
        else:
            canvas.write(label, left + middle, top - 5 - label.height, "center")
        recall = percent(quality.recall[true]) if rows else "no rows"
        canvas.write_level(Words(recall, 8.5), left + side + 44, top + middle, "right")
    canvas.block(left, top, side, side, FAINT)
    for down, across in np.argwhere(confusion[np.ix_(shown, shown)]):
        rows = confusion[shown[down], shown[across]]
        strength = 0.12 + 0.88 * (rows / confusion[shown[down]].sum()) ** 0.7
        x, y = left + across * cell, top + down * cell
        canvas.block(x, y, cell, cell, tint(ACCENT if down == across else WARNING, strength))
        words = Words(f"{rows:,}", 8 if cell < 40 else 10, PAPER if strength > 0.7 else INK)
        canvas.write_level(words, x + cell / 2, y + cell / 2, "center")
    for line in range(1, len(shown)):
        canvas.block(left + line * cell - 0.5, top, 1, side, PAPER)
        canvas.block(left, top + line * cell - 0.5, side, 1, PAPER)
    return canvas.finish()
