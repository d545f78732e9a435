"""The model header: which layout it gets, and its text."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen import MODES
from treegen.codegen.backends.c.back_end import PORTABLE_STACK
from treegen.codegen.backends.c.c_text import INFINITY
from treegen.codegen.backends.c.readable import least_flash, readable_code
from treegen.codegen.choice import check_flash, check_ram, choose
from treegen.codegen.computed import as_trees_see
from treegen.codegen.fit import Plan, Planner
from treegen.codegen.header.helpers import helpers_for
from treegen.codegen.header.interface import interface_values
from treegen.codegen.names import c_names
from treegen.codegen.packing.records import BITS, BYTES
from treegen.codegen.push import window_ram
from treegen.codegen.push.stages import behind_stage
from treegen.codegen.render import render
from treegen.errors import InputError
from treegen.model.file import fingerprint
from treegen.model.model import Model

FEW_SPLITS = 24  # up to this many, the scores are branch code


@dataclass(frozen=True)
class Price:
    """A header's layout and its cost. A readable one, or one for an unknown core, has no figures."""

    optimize: str
    flash: int | None  # what NAME_predict or NAME_push adds to a sketch
    stack: int | None  # these two are worst cases
    cycles: int | None


@dataclass(frozen=True)
class Header(Price):
    text: str


def price_header(model: Model, board: Board) -> Price:
    """Return the figures of the default header, without the time that writing it takes."""
    return _plan(model, Planner(model, board), None)[0]


def render_header(model: Model, board: Board, optimize: str | None = None) -> Header:
    """Without `optimize`: the fastest layout within the model's budget, else a balanced one that fits."""
    planner = Planner(model, board)
    price, plan = _plan(model, planner, optimize)
    tag = f"{fingerprint(model):08x}"
    if plan:
        sections = [plan.code.text(model.name, tag)]
        if model.task.answer == "class":
            sections.append(_scores_plan(model, board, price.optimize).code.text(model.name, tag))
    else:
        sections = [readable_code(as_trees_see(model), c_names(as_trees_see(model)))]
    if planner.computed:
        sections = [planner.computed.around("\n".join(sections))]
    if planner.push:
        sections.append(planner.push.text(model.name, tag, model.schema.names))
    if planner.stage:
        sections[-1] = behind_stage(sections[-1], model.name)
        sections.append(planner.stage.text(model.name, tag))
    interface = interface_values(model, c_names(model))
    sections.append(render("header/support.h.j2", **interface))
    if interface["alarm"]:
        sections.append(render("header/derived/alarm.h.j2", **interface))
    code = "".join(sections)
    text = render(
        "header/model.h.j2",
        **interface,
        stream=model.schema,
        cost=_cost_note(model, planner, price),
        has_infinity=INFINITY in code,
        sections=[helpers_for(model.name, code), *sections],
    )
    return Header(**vars(price), text=text)


def _cost_note(model: Model, planner: Planner, price: Price) -> str:
    """The flash of C is left out, since a compiler decides it and a header must not depend on having one."""
    note = f"Layout: {price.optimize}."
    if price.flash is not None:
        flash = f"{price.flash:,} bytes of flash, and " if planner.back_end.writes_assembly else ""
        note += f" On the {planner.board.title}: {flash}at most {price.cycles:,} cycles."
    if planner.push:
        note += f" The window takes {window_ram(model):,} bytes of RAM."
    return note


def _plan(model: Model, planner: Planner, optimize: str | None) -> tuple[Price, Plan | None]:
    """Choose the layout, and refuse a model that the board cannot hold. The readable layout has no plan."""
    if optimize not in (None, *MODES):
        raise InputError(f"There is no way to optimize for {optimize!r}. Choose from {', '.join(MODES)}.")
    board = planner.board
    if board.free_flash is not None and not planner.fits(board.free_flash):
        check_flash(board, planner.smallest().flash, planner)
    if optimize == "readable":
        check_flash(board, least_flash(as_trees_see(model)), planner, "readable")
        plan = None
        stack = 4 * len(model.bias) + PORTABLE_STACK
    else:
        optimize, plan = choose(model, planner, optimize)
        stack = plan.code.stack
    if planner.computed:
        stack = planner.computed.stack(stack)
    if planner.push:
        stack = max(stack + board.address_bytes, planner.push.stack)
    if planner.stage:
        stack += planner.stage.stack
    check_ram(model, board, stack)
    if plan and planner.back_end.knows_core:
        return Price(optimize, plan.flash, stack, plan.cost.cycles), plan
    return Price(optimize, None, None, None), plan


def _scores_plan(model: Model, board: Board, optimize: str) -> Plan:
    """Sketches seldom ask for the scores, so they get few bytes."""
    planner = Planner(model, board, keep_scores=True)
    if planner.splits <= FEW_SPLITS and len(model.trees) == 1:
        return planner.fastest()
    return planner.plan(0, BITS if optimize == "size" or model.flash else BYTES)
