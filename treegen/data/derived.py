"""Derived inputs: whole numbers that are worked out from the raw inputs, and that trees then test.

Each kind is a frozen dataclass in one file, and its fields are what the model file holds. Kinds that read one
row are listed in `model/derived.py`, and those that read a window of samples in `signals/features`.
"""

from __future__ import annotations

from typing import ClassVar, NamedTuple


class Price(NamedTuple):
    """What a derived input takes on a board. No figure is below the true one."""

    flash: int
    ram: int
    cycles: int  # on an AVR, at worst


class Derived:
    """What every kind has, whether it reads a row or a window."""

    kind: ClassVar[str]  # its name in the model file and in C

    @property
    def sources(self) -> tuple[int, ...]:
        """The columns that it reads: inputs of the row, or channels of the window."""
        raise NotImplementedError
