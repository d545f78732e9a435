"""A position in the packed table, and a window of registers onto the record there."""

from __future__ import annotations

from treegen.codegen.backends.avr.arithmetic import RAMPZ, Arithmetic
from treegen.codegen.backends.avr.registers import SCRATCH, Pool, Registers, X, Z
from treegen.codegen.packing.records import BITS, BYTES, Field, whole_bytes

BIT = 32  # one bit, in the byte below the address, so that eight of them carry into it


class Cursor:
    def __init__(self, code: Arithmetic, unit: int, pool: Pool, needs_z: bool) -> None:
        self.code = code
        self.unit = unit
        self.address = pool.take(len(code.address)) if needs_z or code.far else Z
        self.position = [*pool.take(unit == BITS), *self.address]
        self.window: Registers = []

    def enter(self) -> None:
        """Turn an offset in `address` into an address."""
        self.code.add_address(self.address, "splits")

    def start_of_byte(self) -> None:
        self.code.set(self.position[: self.unit == BITS], 0)

    def advance(self, bits: int) -> None:
        if bits % 8:
            self.code.add_constant(self.position, bits * BIT)
        else:
            self.code.add_constant(self.address, bits // 8)

    def read_bytes(self, to: Registers) -> int:
        """Returns the bits by which that moved the position."""
        self.code.move(Z, self.address)
        if self.code.far:
            self.code(f"out {RAMPZ}, {self.address[2]}")
        self.code.read(to)
        return 8 * len(to) if self.address is Z else 0

    def read(self, bits: int) -> int:
        """Fill the window. Returns the bits by which that moved the position."""
        code = self.code
        window = self.window[: whole_bytes(bits)]
        if self.unit == BYTES:
            return self.read_bytes(window)
        window = [*window, SCRATCH][: whole_bytes(bits + 7)]  # it can start anywhere in a byte
        moved = self.read_bytes(window)
        code(f"mov r26, {self.position[0]}")
        code.go("rjmp", check := code.new_label())
        shift = code.label(code.new_label())
        code.shift_right(window)
        code.label(check)
        code(f"subi r26, {BIT}")
        code.loop("brsh", shift, 7)
        return moved

    def advance_by(self, skip: Field, clear_above: bool) -> None:
        """Add a field of the window, which counts units. That spoils the window."""
        code = self.code
        low_bits = 5 if self.unit == BITS else 0
        number = code.isolate(
            [X[1], *self.window, SCRATCH], skip.offset + 8, skip.bits, low_bits, clear_above
        )
        code.add(self.position, number)
