"""The model header."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.interface import interface_values
from treegen.codegen.names import c_names
from treegen.codegen.readable import readable_code
from treegen.codegen.render import render
from treegen.model.model import Model


@dataclass(frozen=True)
class Header:
    text: str
    optimize: str
    flash: int | None  # bytes that NAME_predict adds to a sketch; known for AVR boards, unless readable
    stack: int
    cycles: int | None  # the worst case; known when flash is


def render_header(model: Model, board: Board, optimize: str | None = None) -> Header:
    names = c_names(model)
    text = render(
        "header/model.h.j2", **interface_values(model, names), cost="", sections=[readable_code(model, names)]
    )
    return Header(text, "readable", None, 4 * len(model.bias), None)
