"""The model header: which layout it gets, and its text."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen import MODES
from treegen.codegen.backends.c.back_end import PORTABLE_STACK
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
class Header:
    text: str
    optimize: str
    flash: int | None = None  # what NAME_predict or NAME_push adds to a sketch; known on AVR unless readable
    stack: int | None = None  # these two are worst cases, and known when flash is
    cycles: int | None = None


def render_header(model: Model, board: Board, optimize: str | None = None) -> Header:
    """Without `optimize`: the fastest layout within the model's budget, else a balanced one that fits."""
    if optimize not in (None, *MODES):
        raise InputError(f"There is no way to optimize for {optimize!r}. Choose from {', '.join(MODES)}.")
    if optimize == "readable" and model.network:
        raise InputError(
            "This model is a network of weighted sums, so it has no readable layout. Leave out --optimize, "
            "or train with --model tree, forest or boost."
        )
    names = c_names(model)
    planner = Planner(model, board)
    tag = f"{fingerprint(model):08x}"
    check_flash(board, planner.smallest().flash, planner)
    if optimize == "readable":
        check_flash(board, least_flash(as_trees_see(model)), planner, "readable")
        cost = None
        stack = 4 * len(model.bias) + PORTABLE_STACK
        sections = [readable_code(as_trees_see(model), c_names(as_trees_see(model)))]
    else:
        optimize, plan = choose(model, planner, optimize)
        cost = plan.cost if planner.back_end.knows_core else None
        stack = plan.code.stack
        sections = [plan.code.text(model.name, tag)]
    if not model.schema.is_regression and optimize != "readable":
        sections.append(_scores_plan(model, board, optimize).code.text(model.name, tag))
    if computed := planner.computed:
        stack = computed.stack(stack)
        sections = [computed.around("\n".join(sections))]
    if push := planner.push:
        stack = max(stack + board.address_bytes, push.stack)
        sections.append(push.text(model.name, tag, model.schema.names))
    if stage := planner.stage:
        stack += stage.stack
        sections[-1] = behind_stage(sections[-1], model.name)
        sections.append(stage.text(model.name, tag))
    check_ram(model, board, stack)
    note = f"Layout: {optimize}."
    if cost:
        note += f" On the {board.title}: {cost.flash:,} bytes of flash, and at most {cost.cycles:,} cycles."
    if push:
        note += f" The window takes {window_ram(model):,} bytes of RAM."
    interface = interface_values(model, names)
    sections.append(render("header/support.h.j2", **interface))
    sections.insert(0, helpers_for(model.name, "".join(sections)))
    text = render("header/model.h.j2", **interface, stream=model.schema, cost=note, sections=sections)
    return Header(text, optimize, cost.flash, stack, cost.cycles) if cost else Header(text, optimize)


def _scores_plan(model: Model, board: Board, optimize: str) -> Plan:
    """Sketches seldom ask for the scores, so they get few bytes."""
    planner = Planner(model, board, keep_scores=True)
    if planner.splits <= FEW_SPLITS and len(model.trees) == 1:
        return planner.fastest()
    return planner.plan(0, BITS if optimize == "size" or model.flash else BYTES)
