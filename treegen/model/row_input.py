"""What a derived input must offer when it is worked out from one row."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from treegen.boards import Board
from treegen.data.derived import Derived, Price
from treegen.data.input_types import InputType
from treegen.data.table import Column

MAX_COMPUTED = 32767
Render = Callable[..., str]  # fills in a template


def highest_computed(input_type: InputType) -> int:
    """The most that a derived input may be, unless it is a sum. The least is 0."""
    return int(min(input_type.high, MAX_COMPUTED))


class RowInput(Derived):
    """Back ends work out a sum where a test needs it. Any other kind is computed once, before the trees."""

    def title(self, inputs: Sequence[Column]) -> str:
        """Its name in words."""
        raise NotImplementedError

    def threshold_text(self, threshold: float) -> str:
        """A threshold on it, in the units of `title`."""
        return str(int(threshold))

    def values(self, x: np.ndarray, input_type: InputType) -> np.ndarray:
        """The reference: its value on each coded row."""
        raise NotImplementedError

    def renumbered(self, places: Mapping[int, int]) -> Any:
        """The same, for a row in which each input that it reads has moved to `places[input]`."""
        raise NotImplementedError

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        """Raise InputError unless its fields suit these inputs. A model file may hold anything."""
        raise NotImplementedError

    def c_code(
        self, name: str, function: str, inputs: Sequence[Column], input_type: InputType, render: Render
    ) -> list[str]:
        """Pieces of C, the last of which defines `uint16_t function(const NAME_input_t *x)`.

        A piece that several derived inputs give is printed once.
        """
        raise NotImplementedError

    def price(self, board: Board, input_type: InputType) -> Price:
        """The cost of its own pieces. Its RAM is stack."""
        raise NotImplementedError

    def shared_flash(self, board: Board, input_type: InputType) -> int:
        """The bytes of the pieces that all of its kind share."""
        return 0
