"""What train, validate and run print: a few aligned facts, then what was written and what to do next."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from treegen.boards import find_board
from treegen.codegen.push import window_ram
from treegen.model.model import Model
from treegen.model.quality import ClassQuality, Quality, assess
from treegen.views import facts
from treegen.views.text.trees import confusion_text, search_text
from treegen.words import columns, counted, duration, listing, number, percent, plain, unbroken, wrap

if TYPE_CHECKING:
    from treegen.codegen.header.assemble import Header
    from treegen.device.validate.result import Mismatch, Validation

Fact = tuple[str, str]
WIDTH, TITLE_WIDTH = 100, 12
FEW_CLASSES = 8  # past this, only the worst recalls are printed
MISMATCHES_SHOWN = 3


def model_summary(model: Model, header: Header | None = None) -> str:
    found = _about(model)
    if model.holdout:
        found += _quality(model, assess(model, model.holdout), f"held-out {_row(model)}")
    else:
        found.append(("Accuracy", "not measured: no rows were held out"))
    if header and header.flash is not None:
        board = find_board(model.board)
        budget = f"the budget of {model.flash:,}" if model.flash else ""
        room = model.flash or board.flash
        share = f", {percent(header.flash / room)} of {budget or 'the ' + board.title}" if room else ""
        found.append(("Flash", f"{counted(header.flash, 'byte')}{share} (layout: {header.optimize})"))
    if header and header.cycles is not None:
        found.append(("Time", f"at most {counted(header.cycles, 'cycle')} a {_call(model)}"))
    if model.window:
        found.append(("RAM", f"{counted(window_ram(model), 'byte')} for the window"))
    return _with_search(model, _aligned(found))


def validation_summary(model: Model, validation: Validation) -> str:
    return _aligned(_about(model)[:1] + _findings(model, validation))


def run_summary(model: Model, validation: Validation) -> str:
    return _with_search(model, _aligned(_about(model) + _findings(model, validation)))


def closing(
    written: Sequence[tuple[str | os.PathLike[str], str]],
    next_steps: Sequence[tuple[Sequence[str | os.PathLike[str]], str]] = (),
) -> str:
    """The files written and the commands to try, each with a few words on it."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    rows = [[plain(os.fspath(path)), what] for path, what in written]
    rows += [[plain(join([os.fspath(word) for word in command])), why] for command, why in next_steps]
    lines = columns(rows, "<<")
    parts = ("Wrote", lines[: len(written)]), ("Next", lines[len(written) :])
    return "\n".join(f"\n{title}\n" + "\n".join(part) for title, part in parts if part)


def verdict(validation: Validation) -> str:
    """How the board's answers compared with the computer's."""
    checked = [
        (validation.mismatches, validation.rows, _row(validation.model)),
        (validation.probe_mismatches, validation.probe_rows, "probe row"),
    ]
    if validation.passed:
        return "0 mismatches on " + " and ".join(counted(rows, noun) for _, rows, noun in checked if rows)
    parts = [f"{wrong:,} of {counted(rows, noun)}" for wrong, rows, noun in checked if rows]
    if not (validation.mismatches or validation.probe_mismatches):
        parts = [listing([check.title for check in validation.failed_checks])]
    return f"the board differs from the model on {' and '.join(parts)}"


def check_notes(validation: Validation) -> list[str]:
    """What was found of the header's other functions, its constants and its text."""
    notes = [
        f"{check.title}: wrong in {check.mismatches:,} of {check.calls:,}; {plain(check.example)}"
        for check in validation.failed_checks
    ]
    if right := [check for check in validation.checks if check.device and not check.mismatches]:
        where = "" if right[0].device == validation.device else f" on {plain(right[0].device)}"
        notes.append(f"also right{where}: {', '.join(check.title for check in right)}")
    if skipped := [check.title for check in validation.checks if not check.device]:
        notes.append(f"not checked, for want of a virtual board: {', '.join(skipped)}")
    if validation.edited:
        notes.append(f"not the header that was generated: {plain(', '.join(validation.edited))}")
    return notes


def mismatch_row(mismatch: Mismatch) -> str:
    return plain(
        ", ".join(f"{name}={'?' if cell is None else cell}" for name, cell in mismatch.inputs.items())
    )


def memory_use(validation: Validation) -> list[tuple[str, int | None, int | None, int | None]]:
    """For flash and RAM: the bytes of the model, of the whole sketch with it, and of the board."""
    board = validation.board
    stack = (validation.model_ram or 0) - window_ram(validation.model)
    ram = None if validation.sketch_ram is None else validation.sketch_ram + stack
    return [
        ("Flash", validation.model_flash, validation.sketch_flash, board.flash),
        ("RAM", validation.model_ram, ram, board.ram),
    ]


def _row(model: Model) -> str:
    return "window" if model.window else "row"


def _call(model: Model) -> str:
    """What is timed."""
    return "push that fills the window" if model.window else "prediction"


def _about(model: Model) -> list[Fact]:
    used, unused = [name for name, _ in facts.ranked_inputs(model)], facts.unused_inputs(model)
    inputs = f"uses {len(used):,} of {len(model.schema.inputs):,}" + f": {listing(used, 8)}" * bool(used)
    found = [
        ("Model", f"{model.name} ({plain(model.kind)}): {model.size_text}"),
        ("Predicts", f"{plain(model.schema.target.name)}: {model.task.describe(model)}"),
        ("Inputs", inputs),
    ]
    if window := model.window:
        found.append(("Window", f"{window.size:,} samples, with an answer after every {window.stride:,}"))
        unused = [plain(c.name) for at, c in enumerate(window.channels) if at not in model.used_channels]
    return found + [("Unused", listing(unused, 24))] * bool(unused)


def _quality(model: Model, quality: Quality, noun: str) -> list[Fact]:
    rows = counted(quality.rows, noun)
    if not isinstance(quality, ClassQuality):
        figures = f"RMSE {number(quality.rmse)}, mean {number(quality.mae)}, R² {quality.r2:.3f}"
        return [("Error", f"{figures} on {rows}")]
    names, recall, sizes = facts.class_names(model), quality.recall, quality.confusion.sum(axis=1)
    tested, note = np.flatnonzero(sizes), ""
    if len(tested) > FEW_CLASSES:
        note = f"the lowest of {len(tested)} classes: "
        tested = tested[np.argsort(recall[tested], kind="stable")[:5]]
    found = [
        ("Accuracy", f"{percent(quality.accuracy)} on {rows}"),
        (
            "Recall",
            note + ", ".join(unbroken(f"{names[at]} {percent(recall[at])}") for at in tested) or "unknown",
        ),
    ]
    if missed := [names[at] for at in np.flatnonzero(recall == 0)]:
        rare = sizes[recall == 0].min() < sizes.max() / 2 and not model.kind.startswith("imported")
        advice = " (--class-weight balanced helps rare classes)" if rare else ""
        found.append(("", f"never found: {listing(missed)}{advice}"))
    if untested := [names[at] for at in np.flatnonzero(sizes == 0)]:
        found.append(("", f"no rows to test: {listing(untested)}"))
    return found


def _findings(model: Model, validation: Validation) -> list[Fact]:
    noun = "training row" if validation.on_training_rows else _row(model)
    found = _quality(model, validation.quality, noun) if validation.quality else []
    if validation.on_training_rows:
        found.insert(1, ("", "no rows were held out, so expect worse on new ones"))
    if isinstance(validation.quality, ClassQuality) and len(model.schema.classes) <= FEW_CLASSES:
        found.append(("Confusion", confusion_text(model, validation.quality)))
    found.append(("Board", plain(validation.device)))
    for title, own, whole, room in memory_use(validation):
        parts = [] if own is None else [f"model {counted(own, 'byte')}"]
        if whole is not None:
            parts.append(
                f"sketch {whole:,}" + (f" of {room:,} ({percent(whole / room, 0)})" if room else " bytes")
            )
        found += [(title, ", ".join(parts))] * bool(parts)
    if validation.microseconds is not None:
        found.append(
            (
                "Time",
                f"{duration(validation.microseconds)} a {_call(model)}"
                + ", simulated" * validation.simulated,
            )
        )
    if validation.instructions is not None:
        found.append(("Time", f"{validation.instructions:,.0f} instructions a {_call(model)}, simulated"))
    if validation.compiler:
        found.append(("", f"the model was measured with {validation.compiler}, at -Os"))
    found.append(("Verdict", f"{'PASSED' if validation.passed else 'FAILED'}: {verdict(validation)}"))
    for wrong in validation.first_mismatches[:MISMATCHES_SHOWN]:
        answers = f"the model says {plain(wrong.host)}, the board says {plain(wrong.board)}"
        found += [
            ("", f"{'probe ' * wrong.is_probe}row {wrong.row}: {answers}"),
            ("", "  " + mismatch_row(wrong)),
        ]
    return found + [("", note) for note in check_notes(validation)]


def _aligned(found: Sequence[Fact]) -> str:
    lines = []
    for title, text in found:
        parts = text.split("\n") if "\n" in text else wrap(text, WIDTH - TITLE_WIDTH)
        lines += [f"{'' if at else title:<{TITLE_WIDTH}}{part}" for at, part in enumerate(parts)]
    return "\n".join(lines)


def _with_search(model: Model, text: str) -> str:
    return f"{search_text(model)}\n\n{text}" if model.search else text
