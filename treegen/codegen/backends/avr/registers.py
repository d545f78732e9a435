"""Registers, and handing them out under avr-gcc's calling convention."""

from __future__ import annotations

from collections.abc import Sequence


class Register(int):
    def __format__(self, spec: str) -> str:
        return f"r{int(self)}"

    @property
    def takes_constants(self) -> bool:
        return self >= 16


Registers = Sequence[Register]  # one number, lowest byte first


def named(*numbers: int) -> list[Register]:
    return [Register(number) for number in numbers]


SCRATCH, ZERO = named(0, 1)
X, Y, Z = named(26, 27), named(28, 29), named(30, 31)
FREE = named(18, 19, 20, 21, 22, 23, 24, 25, 26, 27)  # the caller expects these to change
SAVED = named(28, 29, 16, 17, *range(2, 16))  # these cost a push and a pop


def value_registers(size: int) -> list[Register]:
    """Where a function returns a value of this size, which makes them the ones to work in."""
    return named(*range(24, 24 + size)) if size <= 2 else named(*range(22, 26))


class Pool:
    def __init__(self, reserved: Registers) -> None:
        self.left = [register for register in FREE + SAVED if register not in reserved]
        self.pushed: list[Register] = []

    def peek(self, count: int) -> list[Register]:
        """The cheapest registers left, in even pairs for `movw` where that costs no more."""
        cheapest = self.left[:count]
        same_cost = [r for r in self.left if r in FREE] if all(r in FREE for r in cheapest) else []
        pairs = [r for r in same_cost or self.left if r ^ 1 in self.left][: count - count % 2]
        if sum(r in SAVED for r in pairs) > sum(r in SAVED for r in cheapest):
            return cheapest
        singles = sorted((r for r in same_cost or self.left if r not in pairs), key=self._price_alone)
        return pairs + singles[: count - len(pairs)]

    def take(self, count: int) -> list[Register]:
        taken = self.peek(count)
        assert len(taken) == count, "out of registers"
        return self.claim(taken)

    def claim(self, taken: list[Register]) -> list[Register]:
        self.left = [register for register in self.left if register not in taken]
        self.pushed += [register for register in taken if register in SAVED]
        return taken

    def _price_alone(self, register: Register) -> tuple[bool, bool, bool]:
        return register in SAVED, not register.takes_constants, register ^ 1 in self.left
