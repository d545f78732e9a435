"""What every back end offers: it writes a layout as text, and says what that text costs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple, Protocol

from treegen.boards import Board
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.data.input_types import InputType
from treegen.signals.features import Feature
from treegen.signals.windows import Window


class Code(Protocol):
    """One layout in one back end's language. No figure is ever below the true one."""

    @property
    def flash(self) -> int:
        """The bytes that the code and its tables add to a program."""

    @property
    def cycles(self) -> int:
        """The most cycles that one call takes, or 0 where they are not known."""

    @property
    def stack(self) -> int:
        """The most bytes of stack that one call takes."""

    def text(self, name: str, tag: str) -> str:
        """The source text for the model called `name`. The tag differs between models."""


class WindowCode(Protocol):
    """The work of `NAME_push` in a back end's own instructions, priced as `Code` is."""

    flash: int
    stack: int

    @property
    def cycles(self) -> int:
        """The most cycles that one push takes."""

    def statements(self) -> list[list[str]]:
        """Return the lines of each `asm` statement."""


class Cost(NamedTuple):
    flash: int
    cycles: int  # the worst case, or 0 where it is not known


class BackEnd(ABC):
    """A back end for one board. To add one, write a subclass and list it in `registry.py`."""

    language: ClassVar[str] = "c"
    writes_assembly: ClassVar[bool] = False  # so no compiler decides its flash
    pads_to_bytes: ClassVar[bool] = True  # a table of whole bytes is a faster choice than one of bits

    def __init__(self, board: Board) -> None:
        self.board = board

    @staticmethod
    @abstractmethod
    def serves(board: Board) -> bool:
        """Say whether the code of this back end runs on the board."""

    @property
    @abstractmethod
    def knows_core(self) -> bool:
        """Whether prices are for the board's own core. If not, flash is a loose bound and cycles are 0."""

    @abstractmethod
    def code(self, layout: Layout) -> Code:
        """The layout, ready to be priced and written."""

    @abstractmethod
    def network_code(self, packed: PackedNetwork) -> Code:
        """The network, ready to be priced and written."""

    def window_code(self, window: Window, features: Mapping[int, Feature]) -> WindowCode | None:
        """Return its own code for these basic features, by input, or None to leave them to the C."""
        return None

    @abstractmethod
    def rough_prices(self, input_type: InputType) -> RoughPrices:
        """Typical costs, for a first guess at what fits before there is a model to price."""
