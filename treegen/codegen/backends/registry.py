"""The list of back ends."""

from __future__ import annotations

from treegen.boards import Board
from treegen.codegen.backends.avr.back_end import AvrAssembly
from treegen.codegen.backends.base import BackEnd
from treegen.codegen.backends.c.back_end import PortableC
from treegen.codegen.backends.micropython.back_end import MicroPython

# A board gets the first that serves it in the language asked for.
BACK_ENDS: tuple[type[BackEnd], ...] = (
    AvrAssembly,
    PortableC,
    MicroPython,
)


def back_end_for(board: Board, language: str = "c") -> BackEnd:
    return next(kind(board) for kind in BACK_ENDS if kind.language == language and kind.serves(board))
