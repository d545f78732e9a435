"""One self-contained HTML page about a model and, if it has had one, its validation."""

from __future__ import annotations

import base64
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen import words
from treegen.boards import Board, find_board
from treegen.codegen.header.assemble import Header
from treegen.codegen.names import c_names
from treegen.codegen.render import render
from treegen.data.read.rows import read_labelled, read_samples
from treegen.data.table import Column
from treegen.device.sizing import sized_header
from treegen.errors import DoesNotFit, InputError
from treegen.files import bundled, write_atomically
from treegen.model.model import Model, Working
from treegen.model.tasks.figures import ClassQuality
from treegen.views import facts
from treegen.views.outline import Outline
from treegen.views.palette import LINE, class_colours
from treegen.views.plot import plot
from treegen.views.prototypes import Shown
from treegen.views.report.predictor import predictor_data
from treegen.views.report.quality import quality_values
from treegen.views.report.working import working_values
from treegen.views.text import summary
from treegen.views.text.working import WHY_NOT_THE_HIGHEST, splits_of

if TYPE_CHECKING:
    from treegen.device.validate.result import Validation
    from treegen.views.pictures.canvas import Picture

# These keep the page quick to open.
MAX_TREES = 12
MAX_LEAVES = 3000
MAX_DEPTH = 60
MAX_RULES = 5000
MAX_SPLITS = 200
OPEN_LEAVES = 20  # the first tree starts unfolded to about this many


def write_report(
    model: Model,
    validation: Validation | None,
    path: str | os.PathLike[str],
    working: Any = None,
    board: Board | None = None,
    signals: Any = None,
) -> None:
    """Without a validation, the report says that it was not checked, and gives the figures for `board`.

    `working` is a file or a table on which to work entropy and gain, in place of the training rows.
    `signals` holds labelled samples to draw. Without it, the report shows no sample.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report to {path}. End the name with .html.")
    write_atomically(path, report_html(model, validation, working, board, signals))


def report_html(
    model: Model,
    validation: Validation | None = None,
    working: Any = None,
    board: Board | None = None,
    signals: Any = None,
) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates") / "report"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        {name: getattr(words, name) for name in ("plain", "counted", "percent", "number", "duration")}
    )
    outlines = (
        []
        if model.rules or model.is_prototypes
        else [Outline(model, at) for at in range(min(len(model.trees), MAX_TREES))]
    )
    colours = _colours(model, outlines)
    quality = quality_values(model, validation, colours)
    board = validation.board if validation else board or find_board(model.board)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html.j2").render(
        **quality,
        **_checked(validation) if validation else {"header": _header(model, board)},
        model=model,
        size=model.size_text,
        board=board,
        validation=validation,
        confusion=_confusion(model, quality["by_class"]) if quality["by_class"] else None,
        predictor=None if model.window else predictor_data(model),
        middle=_middle,
        working=working_values(model, _working(model, working)),
        why_not=WHY_NOT_THE_HIGHEST,
        search=_image(plot(model, show="search")) if model.search else None,
        signals=_signals(model, signals),
        shows_samples=signals is not None,
        inputs=facts.ranked_inputs(model),
        unused=facts.unused_inputs(model),
        picture=_image(plot(model)) if outlines else None,
        prototypes=_image(plot(model, show="prototypes")) if Shown.of(model) else None,
        trees=[list(_tree_lines(outline, colours, MAX_LEAVES // len(outlines))) for outline in outlines],
        rules=_rules(model, colours),
        default=facts.default_answer(model),
        sketch=_sketch(model),
    )


def _checked(validation: Validation) -> dict[str, Any]:
    return {
        "verdict": summary.verdict(validation),
        "check_notes": summary.check_notes(validation),
        # A report is for sharing, so it gives the user's own rows by number alone.
        "mismatches": [
            (wrong, summary.mismatch_row(wrong) if wrong.is_probe else "")
            for wrong in validation.first_mismatches
        ],
        "memory": [(*use, (use[2] or 0) - (use[1] or 0)) for use in summary.memory_use(validation)],
    }


def _image(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture.render("svg")).decode()


def _confusion(model: Model, quality: ClassQuality) -> str:
    from treegen.views.pictures.canvas import house_style
    from treegen.views.pictures.charts import draw_confusion

    with house_style():
        return _image(draw_confusion(model, quality))


def _signals(model: Model, data: Any) -> str | None:
    from treegen.views.pictures.canvas import house_style
    from treegen.views.pictures.signal_picture import draw_signals
    from treegen.views.signals import signals_of_model

    if data is None and not model.held_samples:
        return None
    samples = read_samples(model.schema, data, labelled=True) if model.window and data is not None else None
    signals = signals_of_model(model, samples)
    if data is None:
        signals = signals.without_samples()
    with house_style():
        return _image(draw_signals(signals)) if signals.examples or signals.features else None


def _colours(model: Model, outlines: list[Outline]) -> dict[int, str]:
    weights = Counter(dict.fromkeys(range(len(model.schema.classes)), 0))
    weights.update(outlines[0].class_weights() if outlines else [rule.answer for rule in model.rules])
    return class_colours(len(model.schema.classes), weights)


def _header(model: Model, board: Board) -> Header | None:
    try:
        return sized_header(model, board)
    except DoesNotFit:  # the rest of the report still holds
        return None


def _middle(column: Column) -> str:
    """Write a round value from the middle of a column's range, for a reader to start from."""
    middle = (column.low or 0) / 2 + (column.high or 0) / 2
    return str(round(middle)) if column.whole else f"{middle:.4g}"


def _working(model: Model, data: Any) -> Sequence[Working]:
    if data is None:
        return model.working
    return [
        split.figures for split in islice(splits_of(model, read_labelled(model.schema, data)), MAX_SPLITS)
    ]


def _tree_lines(outline: Outline, colours: dict[int, str], leaves: int) -> Iterator[dict[str, Any]]:
    """The tree in reading order. Each line says how many open branches end after it."""
    outline.fold(min(outline.fitting_depth(leaves), MAX_DEPTH))
    items = list(outline.root.walk())
    opened = outline.fitting_depth(OPEN_LEAVES)
    for item, next_depth in zip(items, [*(item.depth for item in items[1:]), 0]):
        answer, favoured = ("", None) if item.children or item.hidden else outline.answer(item)
        counts = np.zeros(0) if item.counts is None else item.counts
        yield {
            "test": outline.test(item) or "All rows",
            "opens": bool(item.children),
            "is_open": item.depth < opened,
            "closes": 0 if item.children else item.depth - next_depth,
            "answer": answer,
            "colour": LINE if favoured is None else colours.get(favoured, LINE),
            "hidden": item.hidden,
            "evidence": outline.evidence(item),
            "bar": _gradient(counts, colours),
        }


def _gradient(counts: np.ndarray, colours: dict[int, str]) -> str:
    """The CSS colour stops of a bar of class shares."""
    present = np.flatnonzero(counts)
    ends = 100 * np.cumsum(counts[present]) / (counts.sum() or 1)
    return ",".join(f"{colours.get(int(at), LINE)} 0 {end:.0f}%" for at, end in zip(present, ends))


def _rules(model: Model, colours: dict[int, str]) -> list[dict[str, Any]]:
    names = facts.class_names(model)
    return [
        {
            "number": at,
            "tests": facts.rule_tests(model, rule),
            "answer": names[rule.answer],
            "colour": colours.get(rule.answer, LINE),
            "rows": rule.support,
            "votes": max(rule.scores),
            "right": rule.precision,
        }
        for at, rule in facts.ranked_rules(model)[:MAX_RULES]
    ]


def _sketch(model: Model) -> str:
    names = c_names(model)
    if window := model.window:
        channels = [(names.channels[at], window.channels[at]) for at in model.used_channels]
        return render("report/window_paste.ino.j2", name=model.name, readings=channels, classes=names.classes)
    readings = [(names.inputs[at], names.levels[at], model.schema.inputs[at]) for at in model.used_inputs]
    return render(
        "report/paste.ino.j2",
        name=model.name,
        smooths=model.schema.smooth,
        readings=readings,
        classes=names.classes,
    )
