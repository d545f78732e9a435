"""A position in the packed table, and reading records from it."""

from __future__ import annotations

from treegen.codegen.avr.arithmetic import Arithmetic
from treegen.codegen.avr.registers import SCRATCH, Pool, Registers, X, Z
from treegen.codegen.packing import Packed
from treegen.codegen.program import bytes_for
from treegen.codegen.records import Record

PARTS = ("lo8", "hi8")


class Cursor:
    """Counts units from the table's start. A routine lines the next record up in the window."""

    def __init__(self, code: Arithmetic, packed: Packed, pool: Pool, window_bits: int, needs_z: bool) -> None:
        self.code, self.unit = code, packed.unit
        self.position = self._position(packed, pool, needs_z)
        self.window = pool.take((window_bits + 7) // 8)

    def _position(self, packed: Packed, pool: Pool, needs_z: bool) -> Registers:
        return pool.take(max(2, bytes_for(packed.size)))

    def enter(self) -> None:
        """Make an offset in `position` ready for use."""

    def compare_with(self, offset: int) -> None:
        self.code.compare_constant(self.position, offset)

    def advance(self, record: Record) -> None:
        self.code.add_constant(self.position, record.size(self.unit))

    def peek(self, record: Record) -> None:
        if record.bits:
            self.code.go("rcall", "read")

    def take(self, record: Record) -> None:
        self.peek(record)
        self.advance(record)

    def extract(self, to: Registers, record: Record, name: str) -> None:
        field = record[name]
        self.code.extract(to, self.window, field, self.unit == 8 and field.offset + field.bits == record.bits)

    def emit_routines(self) -> None:
        code = self.code
        code.label("read")
        code.move(address := [*Z, X[0]][: max(len(self.position), len(code.address))], self.position)
        code.shift_right(address[: len(self.position)], 3 * (self.unit == 1))
        code.point_into("splits")
        code.read(self.window)
        if self.unit == 1:
            code.read([SCRATCH])
            code(f"mov {X[0]}, {self.position[0]}", f"andi {X[0]}, 7")
            with code.repeat(X[0], 7):
                code.shift_right([*self.window, SCRATCH])
        code("ret")


class Stream(Cursor):
    """For whole bytes in near flash: the position is an address, and is Z itself if nothing else needs Z."""

    def _position(self, packed: Packed, pool: Pool, needs_z: bool) -> Registers:
        return pool.take(2) if needs_z else Z

    def enter(self) -> None:
        self.code.move(Z, self.position)
        self.code.point_into("splits")
        self.code.move(self.position, Z)

    def compare_with(self, offset: int) -> None:
        for register, part, compare in zip(self.position, PARTS, ("cp", "cpc")):
            self.code(f"ldi {X[0]}, {part}(@splits+{offset})", f"{compare} {register}, {X[0]}")

    def peek(self, record: Record) -> None:
        """Z moves on, so only for a record after which the position no longer matters."""
        if record.bits:
            self.code.move(Z, self.position)
            self.code.read(self.window[: record.size()])

    def take(self, record: Record) -> None:
        if record.bits:
            self.peek(record)
            self.code.move(self.position, Z)
