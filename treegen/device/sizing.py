"""A header for a board, with its flash measured where only a compiler can tell it."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

from treegen.boards import AVR, Board
from treegen.codegen.fit import cheapest
from treegen.codegen.header.assemble import Header, Price, price_header, render_header
from treegen.device.simulate import cores
from treegen.errors import DeviceError, DoesNotFit
from treegen.model.model import Model
from treegen.progress import log

CALL_BYTES = 4  # a sketch may reach the function by a longer way than the measurement does
MOST_BYTES = 40_000  # by the estimate; a compiler would take too long over more


def sized_header(model: Model, board: Board, optimize: str | None = None) -> Header:
    """The header of `render_header`. If the compiled code passes the model's budget, a smaller layout."""
    header = _measured(render_header(model, board, optimize), model, board)
    if optimize or not (budget := model.flash):
        return header
    allowed = budget
    while header.flash and header.flash > budget:
        least = cheapest(model, board, model.max_cycles)
        if not least or allowed <= least.flash:
            raise DoesNotFit(
                f"Compiled for the {board.title} the model takes {header.flash:,} bytes, over its budget of "
                f"{budget:,}. Train it again with a lower --flash, or set the budget aside with "
                "--optimize size."
            )
        allowed = max(least.flash, allowed - max(header.flash - budget, allowed // 100))
        header = _measured(render_header(replace(model, flash=allowed), board), model, board)
    return header


def sized_price(model: Model, board: Board) -> Price:
    """The figures of the default header. It is written only if a compiler is to measure it."""
    price = price_header(model, board)
    return sized_header(model, board) if _needs_compiler(price, board) else price


def _needs_compiler(price: Price, board: Board) -> bool:
    is_wide = board.core is not None and board.core.family != AVR.family
    return is_wide and price.flash is not None and price.flash < MOST_BYTES


def _measured(header: Header, model: Model, board: Board) -> Header:
    core = board.core
    if not (core and _needs_compiler(header, board)):
        return header
    function = f"{model.name}_{'push' if model.window else 'predict'}"
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        path = Path(scratch, "model.h")
        path.write_text(header.text, encoding="utf-8")
        try:
            measurement = cores.measure(core, path, function)
        except DeviceError as error:
            log.warning("The flash is an estimate, since the compiler failed. %s", error)
            return header
    if measurement is None:
        return header
    return replace(header, flash=measurement.flash + CALL_BYTES)
