"""What train, validate and run print: a few aligned facts, then what was written and what to do next."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from treegen.boards import find_board
from treegen.codegen.push import window_ram
from treegen.model.model import Model
from treegen.model.tasks.figures import Evaluation
from treegen.model.tasks.task import Fact
from treegen.signals.features.units import short
from treegen.views import facts
from treegen.views.text.quality import confusion_facts, known_evaluation, quality_facts
from treegen.views.text.streams import stream_facts
from treegen.views.text.trees import search_text
from treegen.words import columns, counted, duration, listing, percent, plain, wrap

if TYPE_CHECKING:
    from treegen.codegen.header.assemble import Price
    from treegen.device.validate.result import Mismatch, Validation

WIDTH = 100
TITLE_WIDTH = 12
MISMATCHES_SHOWN = 3


def model_summary(model: Model, header: Price | None = None, command: str = "treegen train ...") -> str:
    found = _about(model) + quality_facts(model, known_evaluation(model), command)
    if header and header.flash is not None:
        board = find_board(model.board)
        budget = f"the budget of {model.flash:,}" if model.flash else ""
        room = model.flash or board.flash
        share = f", {percent(header.flash / room)} of {budget or 'the ' + board.title}" if room else ""
        found.append(("Flash", f"{counted(header.flash, 'byte')}{share} (layout: {header.optimize})"))
    if header and header.cycles is not None:
        found.append(("Time", f"at most {counted(header.cycles, 'cycle')} a {_call(model)}"))
    if model.window and header and header.cycles and not model.schema.rate:
        fastest = short(find_board(model.board).hertz / header.cycles)
        found.append(("Rate", f"readings are late above {fastest} Hz; give --rate, and it learns to keep up"))
    if model.window:
        found.append(("RAM", f"{counted(window_ram(model), 'byte')} for the window"))
    return _with_search(model, _aligned(found))


def validation_summary(model: Model, validation: Validation) -> str:
    evaluation = validation.evaluation or known_evaluation(model)
    return _two_questions(_about(model)[:1], evaluation, validation, "treegen train ...")


def run_summary(model: Model, validation: Validation, command: str = "treegen train ...") -> str:
    evaluation = known_evaluation(model) or validation.evaluation
    return _with_search(model, _two_questions(_about(model), evaluation, validation, command))


def command_line(words: Sequence[str | os.PathLike[str]]) -> str:
    """Quote a command so that it can be pasted into this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return plain(join([os.fspath(word) for word in words]))


def closing(
    written: Sequence[tuple[str | os.PathLike[str], str]],
    next_steps: Sequence[tuple[Sequence[str | os.PathLike[str]], str]] = (),
) -> str:
    """List the files written and the commands to try, each with a few words on it."""
    rows = [[plain(os.fspath(path)), what] for path, what in written]
    rows += [[command_line(command), why] for command, why in next_steps]
    lines = columns(rows, "<<")
    parts = ("Wrote", lines[: len(written)]), ("Next", lines[len(written) :])
    return "\n".join(f"\n{title}\n" + "\n".join(part) for title, part in parts if part)


def verdict(validation: Validation) -> str:
    """Say how the board's answers compared with the computer's."""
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
    """Say what was found of the header's other functions, its constants and its text."""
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
    """List, for flash and RAM, the bytes of the model, of the whole sketch with it, and of the board."""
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
    """Name what is timed."""
    return "push that fills the window" if model.window else "prediction"


def _about(model: Model) -> list[Fact]:
    used = [name for name, _ in facts.ranked_inputs(model)]
    unused = facts.unused_inputs(model)
    inputs = f"uses {len(used):,} of {len(model.schema.inputs):,}"
    if used:
        inputs += f": {listing(used, 8)}"
    found = [
        ("Model", f"{model.name} ({plain(model.kind)}): {model.size_text}"),
        ("Predicts", model.task.describe(model)),
        ("Inputs", inputs),
    ]
    if window := model.window:
        if not model.trigger:
            found.append(("Window", f"{window.size:,} samples, with an answer after every {window.stride:,}"))
        if window.blend:
            kinds = Counter(term.feature.kind for term in window.blend.terms)
            parts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
            found.insert(2, ("Features", f"a linear score for each class, over {kinds.total()}: {parts}"))
        unused = [plain(c.name) for at, c in enumerate(window.channels) if at not in model.used_channels]
    if unused:
        found.append(("Unused", listing(unused, 24)))
    return found + stream_facts(model)


def _two_questions(
    about: list[Fact], evaluation: Evaluation | None, validation: Validation, command: str
) -> str:
    """A board can agree perfectly with a useless model, so each question has its own heading."""
    model = validation.model
    parts = [_aligned(about)]
    good = (
        quality_facts(model, evaluation, command) + confusion_facts(model, evaluation) if evaluation else []
    )
    if validation.on_training_rows and not model.evaluation:
        good.insert(1, ("", "no rows were held out, so expect worse on new ones"))
    if validation.outside and validation.outside.rows:
        good.append(("Range", validation.outside.sentence()))
    if good:
        parts.append(f"How good is the model?\n{_aligned(good)}")
    agrees = _findings(model, validation)
    if validation.passed and evaluation and not model.task.beats_baseline(evaluation):
        agrees.append(("", "that says only that the board copies the model, and not that the model is good"))
    parts.append(f"Does the board agree with the model?\n{_aligned(agrees)}")
    return "\n\n".join(parts)


def _findings(model: Model, validation: Validation) -> list[Fact]:
    found = [("Board", plain(validation.device))]
    for title, own, whole, room in memory_use(validation):
        parts = [] if own is None else [f"model {counted(own, 'byte')}"]
        if whole is not None:
            parts.append(
                f"sketch {whole:,}" + (f" of {room:,} ({percent(whole / room, 0)})" if room else " bytes")
            )
        if parts:
            found.append((title, ", ".join(parts)))
    if validation.microseconds is not None:
        where = ", simulated" if validation.simulated else ""
        found.append(("Time", f"{duration(validation.microseconds)} a {_call(model)}{where}"))
    if validation.instructions is not None:
        found.append(("Time", f"{validation.instructions:,.0f} instructions a {_call(model)}, simulated"))
    if validation.compiler:
        found.append(("", f"the model was measured with {validation.compiler}, at -Os"))
    found.append(("Verdict", f"{'PASSED' if validation.passed else 'FAILED'}: {verdict(validation)}"))
    for wrong in validation.first_mismatches[:MISMATCHES_SHOWN]:
        answers = f"the model says {plain(wrong.host)}, the board says {plain(wrong.board)}"
        found += [
            ("", f"{'probe row' if wrong.is_probe else 'row'} {wrong.row}: {answers}"),
            ("", "  " + mismatch_row(wrong)),
        ]
    return found + [("", note) for note in check_notes(validation)]


def _aligned(found: Sequence[Fact]) -> str:
    lines = []
    for title, text in found:
        parts = text.splitlines() if "\n" in text else wrap(text, WIDTH - TITLE_WIDTH)
        lines += [f"{'' if at else title:<{TITLE_WIDTH}}{part}" for at, part in enumerate(parts)]
    return "\n".join(lines)


def _with_search(model: Model, text: str) -> str:
    return f"{search_text(model)}\n\n{text}" if model.search else text
