"""Which layout a user gets, or why the model cannot go on the board."""

from __future__ import annotations

from treegen.boards import SKETCH_RAM, Board
from treegen.codegen.fit import Plan, Planner
from treegen.codegen.push import window_ram
from treegen.errors import DoesNotFit
from treegen.model.model import Model
from treegen.progress import log
from treegen.signals.windows import Window


def choose(model: Model, planner: Planner, optimize: str | None) -> tuple[str, Plan]:
    board = planner.board
    room = planner.board.free_flash
    if optimize:
        plan = {"speed": planner.fastest, "balanced": planner.balanced, "size": planner.smallest}[optimize]()
        check_flash(board, plan.flash, planner, optimize)
        if _over_budget(model, plan):
            log.warning(f"--optimize {optimize} breaks the model's budget. Leave it out to keep within it.")
        return optimize, plan
    if model.flash:
        optimize = "the fastest within the budget"
        plan = planner.fastest_within(min(model.flash, room or model.flash))
    elif room and planner.least_as_code > 4 * room:  # no balance can fit, so spare the search for one
        optimize = "the fastest that fits"
        plan = planner.fastest_within(room)
    else:
        optimize = "balanced"
        plan = planner.balanced(room)
        if room and plan.flash > room:
            optimize = "the fastest that fits"
            plan = planner.fastest_within(room)
    if model.max_cycles and plan.cost.cycles > model.max_cycles:
        optimize = "the smallest within the cycle limit"
        plan = planner.smallest_within(model.max_cycles) or plan
        check_flash(board, plan.flash, planner, "speed")
    if _over_budget(model, plan):
        raise DoesNotFit(
            f"On the {board.title} the model takes {plan.flash:,} bytes and breaks the budget that it was "
            f"learned to. Train it again with --board {board.id}, or set the budget aside with --optimize."
        )
    return optimize, plan


def _over_budget(model: Model, plan: Plan) -> bool:
    too_slow = model.max_cycles is not None and plan.cost.cycles > model.max_cycles
    return too_slow or (model.flash is not None and plan.flash > model.flash)


def check_flash(board: Board, needed: int, planner: Planner, mode: str | None = None) -> None:
    room = board.free_flash
    if room is None or needed <= room:
        return
    if mode:
        way_out = (
            f"Leave out --optimize {mode}: the model fits in as few as {planner.smallest().flash:,} bytes"
        )
    else:
        way_out = f"Learn one that fits with `treegen train --flash {room}`, or choose a bigger --board"
    at_least = "at least " if mode == "readable" else ""
    raise DoesNotFit(
        f"The model needs {at_least}{needed:,} bytes of flash "
        f"{f'with --optimize {mode}' if mode else 'at its smallest'}, and the {board.title} has {room:,} "
        f"available beside the sketch. {way_out}."
    )


def spare_ram(window: Window | None, board: Board) -> int | None:
    """The bytes that are left beside the validation sketch, which also has a sample of its own."""
    if board.ram is None or not board.has_serial:
        return board.ram
    return board.ram - SKETCH_RAM - (len(window.channels) * window.sample_type.size if window else 0)


def check_ram(model: Model, board: Board, stack: int) -> None:
    needed = window_ram(model) + stack
    if board.has_serial or not model.window:  # the sketch has a row of its own
        needed += len(model.schema.inputs) * model.input_type.size
    room = spare_ram(model.window, board)
    if room and needed > room and model.window:
        raise DoesNotFit(
            f"A window of {model.window.size:,} samples needs {needed:,} bytes of RAM with this model; the "
            f"{board.title} has {room:,} available. Use a smaller --window, fewer columns, or a bigger "
            "--board."
        )
    if room and needed > room:
        raise DoesNotFit(
            f"A row and the model's totals need {needed:,} bytes of RAM; the {board.title} has {room:,} "
            "available. Use fewer columns, a narrower --input-type, or a bigger --board."
        )
