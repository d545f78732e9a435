"""The model header: which layout it gets, and its text."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import SKETCH_RAM, Board
from treegen.codegen import MODES
from treegen.codegen.avr.source import statements
from treegen.codegen.fit import BITS, BYTES, SPLIT_BYTES, Plan, Planner
from treegen.codegen.interface import interface_values
from treegen.codegen.names import c_names
from treegen.codegen.portable import portable_code
from treegen.codegen.push import window_ram
from treegen.codegen.readable import least_flash, readable_code
from treegen.codegen.render import render
from treegen.errors import DoesNotFit, InputError
from treegen.model.file import fingerprint
from treegen.model.model import Model
from treegen.progress import log

PORTABLE_STACK = 96  # beside the totals; an allowance, since the compiler decides


@dataclass(frozen=True)
class Header:
    text: str
    optimize: str
    flash: int | None  # what NAME_predict or NAME_push adds to a sketch; known on AVR, unless readable
    stack: int
    cycles: int | None  # the worst case; known when flash is


def render_header(model: Model, board: Board, optimize: str | None = None) -> Header:
    """Without `optimize`: the fastest layout within the model's budget, else a balanced one that fits."""
    if optimize not in (None, *MODES):
        raise InputError(f"There is no way to optimize for {optimize!r}. Choose from {', '.join(MODES)}.")
    names, planner = c_names(model), Planner(model, board)
    _check_flash(board, planner.smallest().flash, planner)
    if optimize == "readable":
        _check_flash(board, least_flash(model), planner, "readable")
        avr, cost, sections = None, None, [readable_code(model, names)]
    else:
        optimize, plan = _choose(model, planner, optimize)
        avr, cost, sections = plan.avr, plan.cost if plan.avr else None, [_function(model, plan)]
    stack = avr.stack if avr else 4 * len(model.bias) + PORTABLE_STACK
    if push := planner.push:
        stack = max(stack + board.address_bytes, push.stack)
        values = {"name": model.name, "window": push.window, "tag": f"{fingerprint(model):08x}"}
        sections.append(render("header/window.h.j2", **values, **push.values()))
    _check_ram(model, board, stack)
    if not model.schema.is_regression:
        scorer = Planner(model, board, keep_scores=True)
        sections.append(
            _function(model, scorer.plan(0, BITS if optimize == "size" or model.flash else BYTES))
        )
    note = f"Layout: {optimize}."
    if cost:
        note += f" On the {board.title}: {cost.flash:,} bytes of flash, and at most {cost.cycles:,} cycles."
    if push:
        note += f" The window takes {window_ram(model):,} bytes of RAM."
    text = render("header/model.h.j2", **interface_values(model, names), cost=note, sections=sections)
    return Header(text, optimize, cost.flash if cost else None, stack, cost.cycles if cost else None)


def _choose(model: Model, planner: Planner, optimize: str | None) -> tuple[str, Plan]:
    board, room = planner.board, planner.board.free_flash
    if optimize:
        plan = {"speed": planner.fastest, "balanced": planner.balanced, "size": planner.smallest}[optimize]()
        _check_flash(board, plan.flash, planner, optimize)
        if _over_budget(model, plan):
            log.warning(f"--optimize {optimize} breaks the model's budget. Leave it out to keep within it.")
        return optimize, plan
    if model.flash:
        optimize, plan = (
            "the fastest within the budget",
            planner.fastest_within(min(model.flash, room or model.flash)),
        )
    elif room and planner.splits * SPLIT_BYTES > 4 * room:  # no balance can fit, so spare the search for one
        optimize, plan = "the fastest that fits", planner.fastest_within(room)
    else:
        optimize, plan = "balanced", planner.balanced()
        if room and plan.flash > room:
            optimize, plan = "the fastest that fits", planner.fastest_within(room)
    if model.max_cycles and plan.cost.cycles > model.max_cycles:
        optimize, plan = (
            "the smallest within the cycle limit",
            planner.smallest_within(model.max_cycles) or plan,
        )
        _check_flash(board, plan.flash, planner, "speed")
    if _over_budget(model, plan):
        raise DoesNotFit(
            f"On the {board.title} the model takes {plan.flash:,} bytes and breaks the budget that it was "
            f"learned to. Train it again with --board {board.id}, or set the budget aside with --optimize."
        )
    return optimize, plan


def _over_budget(model: Model, plan: Plan) -> bool:
    too_slow = model.max_cycles is not None and plan.cost.cycles > model.max_cycles
    return too_slow or (model.flash is not None and plan.flash > model.flash)


def _check_flash(board: Board, needed: int, planner: Planner, mode: str | None = None) -> None:
    room = board.free_flash
    if room is None or needed <= room:
        return
    if mode:
        way_out = (
            f"Leave out --optimize {mode}: the model fits in as few as {planner.smallest().flash:,} bytes"
        )
    else:
        way_out = f"Learn one that fits with `treegen train --flash {room}`, or choose a bigger --board"
    raise DoesNotFit(
        f"The model needs {'at least ' * (mode == 'readable')}{needed:,} bytes of flash "
        f"{f'with --optimize {mode}' if mode else 'at its smallest'}, and the {board.title} has {room:,} "
        f"available beside the sketch. {way_out}."
    )


def _check_ram(model: Model, board: Board, stack: int) -> None:
    needed = len(model.schema.inputs) * model.input_type.size + stack
    room = board.ram and board.ram - SKETCH_RAM * board.has_serial
    if model.window and board.has_serial:  # the validation sketch has a row and a sample of its own
        needed += window_ram(model) + len(model.window.channels) * model.window.sample_type.size
    elif model.window:
        needed = window_ram(model) + stack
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


def _function(model: Model, plan: Plan) -> str:
    is_scores = plan.layout.program.result == "scores"
    function = f"{model.name}_{'scores' if is_scores else 'predict'}_"
    portable = portable_code(plan.layout, model.name, function)
    if not (avr := plan.avr):
        return portable
    return render(
        "header/avr.h.j2",
        name=model.name,
        function=f"{function}{fingerprint(model):08x}_",  # the linker merges inline functions by name
        is_scores=is_scores,
        features=["MOVW", "LPMX", *["JMP_CALL"] * avr.has_jmp, *["ELPMX"] * avr.code.far],
        statements=statements(avr.code, avr.tables, function),
        portable=portable,
    )
