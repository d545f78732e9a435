"""The sketch that reads analog pins at a fixed rate, and prints the model's answers."""

from __future__ import annotations

import re
from collections.abc import Sequence

from treegen.boards import HERTZ, Board
from treegen.codegen.names import c_names
from treegen.codegen.render import render
from treegen.device.link.ports import BAUD
from treegen.device.sampling import check_sampling, lines_a_second
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.progress import log

PLAIN_RATE = 10.0  # without a window, any rate gives the same answers
WARNING = " (out of range)"
NUMBER_SIZE = 16  # characters of a regressor's answer
READING_CYCLES, PRINTING_CYCLES = 1800, 200  # on an AVR: an analogRead, and a character


def named_pins(model: Model) -> list[str] | None:
    """The pins, if the columns are named after them, as `capture --pins` names them."""
    columns = model.window.channels if model.window else model.schema.inputs
    are_pins = all(re.fullmatch(r"A\d\d?", column.name) and not column.is_nominal for column in columns)
    return [column.name for column in columns] if are_pins else None


def live_sketch(
    model: Model, board: Board, pins: Sequence[str] | None, rate: float | None, cycles: int | None
) -> str:
    """`cycles` is the model's worst case, where that is known."""
    window, names = model.window, c_names(model)
    columns, kind = (
        (window.channels, window.sample_type) if window else (model.schema.inputs, model.input_type)
    )
    pins = [pin.upper() for pin in pins or named_pins(model) or ()]
    if nominal := [column.name for column in columns if column.is_nominal]:
        raise InputError(f"The input {nominal[0]!r} holds levels, so no analog pin can give it. Drop --pins.")
    if len(pins) != len(columns):
        raise InputError(
            f"Give --pins a pin for each column, in the order {[column.name for column in columns]}."
        )
    if rate is None and window:
        raise InputError("Give --rate: the samples a second that the training rows were recorded at.")
    rate = PLAIN_RATE if rate is None else rate
    check_sampling(board, pins, rate)
    _check_pace(model, len(pins), rate, cycles)
    return render(
        "project/live.ino.j2",
        name=model.name,
        board=board,
        baud=BAUD,
        period=round(1e6 / rate),
        readings=list(zip(names.channels if window else names.inputs, pins)),
        highest=kind.high if kind.size == 1 else None,
        window=window,
        is_regression=model.schema.is_regression,
        warning=WARNING,
    )


def _check_pace(model: Model, pins: int, rate: float, cycles: int | None) -> None:
    line = max((len(str(label).encode()) for label in model.schema.classes), default=NUMBER_SIZE)
    line += len(WARNING + "\r\n")
    fastest = int(lines_a_second(line) * (model.window.stride if model.window else 1))
    if rate > fastest:
        way_out = "Learn with a longer --stride" if model.window else "Lower it"
        raise InputError(f"The serial line can carry the answers only up to --rate {fastest}. {way_out}.")
    busy = cycles and (cycles + pins * READING_CYCLES + line * PRINTING_CYCLES) / HERTZ
    if busy and busy > 1 / rate:
        log.warning(
            "An answer can take %.1f ms, so at this rate the reading after it may be late. A lower rate, or "
            "a model learned with --max-cycles, keeps time.",
            1000 * busy,
        )
