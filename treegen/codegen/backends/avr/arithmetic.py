"""Arithmetic on numbers that span several registers.

Only r16 and up take constants. For the others these go through r26, so X must be free then.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from treegen.codegen.backends.avr.assembler import Assembler
from treegen.codegen.backends.avr.registers import SCRATCH, ZERO, Register, Registers, X, Z
from treegen.codegen.packing.records import Field, whole_bytes

RAMPZ = 0x3B


def bytes_of(value: int, count: int) -> bytes:
    return (value % 256**count).to_bytes(count, "little")


class Arithmetic(Assembler):
    def __init__(self, far: bool) -> None:
        super().__init__()
        self.far = far  # flash addresses have three bytes
        self.address = [*Z, X[0]] if far else Z

    def set(self, to: Registers, value: int) -> None:
        for register, byte in zip(to, bytes_of(value, len(to))):
            if register.takes_constants:
                self(f"ldi {register}, {byte}")
            else:
                self(f"mov {register}, {self._constant(byte)}")

    def move(self, to: Registers, source: Registers) -> None:
        """Copy, cutting off or filling with zeros at the top."""
        pairs = list(zip(to, [*source, *[ZERO] * len(to)]))
        while pairs:
            low, value = pairs.pop(0)
            if low != value and low % 2 == value % 2 == 0 and pairs[:1] == [(low + 1, value + 1)]:
                self(f"movw {low}, {value}")
                pairs.pop(0)
            elif low != value:
                self(f"mov {low}, {value}")

    def chain(self, first: str, rest: str, to: Registers, other: Registers) -> None:
        """An operation that carries from byte to byte. `other` is zero at the top if it is shorter."""
        for at, (register, operand) in enumerate(zip_longest(to, other[: len(to)], fillvalue=ZERO)):
            self(f"{rest if at else first} {register}, {operand}")

    def add(self, to: Registers, other: Registers) -> None:
        self.chain("add", "adc", to, other)

    def subtract(self, to: Registers, other: Registers) -> None:
        self.chain("sub", "sbc", to, other)

    def add_constant(self, to: Registers, value: int) -> None:
        """Add a constant, which leaves the flags undefined."""
        if value % 256 ** len(to) == 0:
            return
        if len(to) == 2 and to[0] in (24, 26, 28, 30) and to[1] == to[0] + 1 and abs(value) < 64:
            self(f"{'adiw' if value > 0 else 'sbiw'} {to[0]}, {abs(value)}")
        else:
            self.subtract_constant(to, -value)

    def subtract_constant(self, to: Registers, value: int) -> None:
        for at, (register, byte) in enumerate(zip(to, bytes_of(value, len(to)))):
            if register.takes_constants:
                self(f"{'sbci' if at else 'subi'} {register}, {byte}")
            else:
                self(f"{'sbc' if at else 'sub'} {register}, {self._constant(byte)}")

    def compare_constant(self, number: Registers, value: int) -> None:
        for at, (register, byte) in enumerate(zip(number, bytes_of(value, len(number)))):
            if register.takes_constants and not at:
                self(f"cpi {register}, {byte}")
            else:
                self(f"{'cpc' if at else 'cp'} {register}, {self._constant(byte)}")

    def shift_left(self, number: Registers, times: int = 1) -> None:
        self(*[f"{'rol' if at else 'lsl'} {register}" for at, register in enumerate(number)] * times)

    def shift_right(self, number: Registers, times: int = 1) -> None:
        self(*[f"{'ror' if at else 'lsr'} {register}" for at, register in enumerate(number[::-1])] * times)

    def widen(self, number: Registers, size: int, signed: bool) -> None:
        """Fill the bytes above the first `size`."""
        if size >= len(number):
            return
        self.set(number[size : size + 1], 0)
        if signed:
            self(f"sbrc {number[size - 1]}, 7", f"com {number[size]}")
        self(*(f"mov {register}, {number[size]}" for register in number[size + 1 :]))

    def multiply(self, to: Registers, number: Registers, factor: int) -> None:
        """Multiply by shifts and additions, since small chips have no multiplier."""
        self.move(to, number)
        for bit in f"{factor:b}"[1:]:
            self.shift_left(to)
            if bit == "1":
                self.add(to, number)

    @contextmanager
    def repeat(self, counter: Register, most: int) -> Iterator[None]:
        """Run the block as many times as `counter` says, which may be none."""
        check = self.new_label()
        self.go("rjmp", check)
        body = self.label(self.new_label())
        yield
        self.label(check)
        self(f"dec {counter}")
        self.loop("brpl", body, most)

    @contextmanager
    def times(self, counter: Registers, count: int) -> Iterator[None]:
        """Run the block `count` times, at least once, counting down in one or two registers."""
        counter = counter[: 1 + (count > 256)]
        self.set(counter, count)
        body = self.label(self.new_label())
        yield
        self.subtract_constant(counter, 1)
        self.loop("brne", body, count - 1)

    def extract(self, to: Registers, record: Registers, field: Field, clear_above: bool = False) -> None:
        """Copy a field's value out of a record. `clear_above` says that zeros fill its last byte."""
        first, shift = divmod(field.offset, 8)
        source = record[first : whole_bytes(field.offset + field.bits)]
        if not field.bits:
            return self.set(to, field.low)
        size = whole_bytes(field.bits)
        if len(source) > size and shift > 4:  # a shift to the left is shorter, and leaves a byte to drop
            self.move(work := [SCRATCH, *to[:size]], source)
        else:
            self.move(work := [*to[:size], SCRATCH][: len(source)], source)
        self._line_up(work, shift, 8 * (work[0] == SCRATCH), field.bits, clear_above)
        self.set(to[size:], 0)
        self.add_constant(to, field.low)

    def isolate(
        self, record: Registers, offset: int, bits: int, low_bits: int, clear_above: bool
    ) -> Registers:
        """Turn part of a record, in place, into a number with `low_bits` zeros below it."""
        right = offset - (offset - low_bits) % 8

        def span(target: int) -> Registers:
            return record[min(offset, target) // 8 : whole_bytes(max(offset, target) + bits)]

        ways = [right, right + 8][: 1 + (right + 8 + bits <= 8 * len(record))]
        target = min(ways, key=lambda way: abs(way - offset) * len(span(way)))
        below = min(offset, target) // 8 * 8
        self._line_up(span(target), offset - below, target - below, bits, clear_above)
        number = record[target // 8 : whole_bytes(target + bits)]
        if low_bits:
            self.mask(number[0], 256 - 2**low_bits)
        return number

    def _line_up(self, work: Registers, offset: int, target: int, bits: int, clear_above: bool) -> None:
        """Shift a field from one bit offset to another, and clear the rest of its last byte."""
        if len(work) == 1 and offset - target >= 4:
            self(f"swap {work[0]}")
            offset = offset - 4
            clear_above = False
        self.shift_right(work, offset - target)
        self.shift_left(work, target - offset)
        if (end := target + bits) % 8 and not (clear_above and target <= offset):
            self.mask(work[end // 8], 2 ** (end % 8) - 1)

    def mask(self, register: Register, bits: int) -> None:
        self(
            f"andi {register}, {bits}"
            if register.takes_constants
            else f"and {register}, {self._constant(bits)}"
        )

    def jump_if(self, record: Registers, flag: Field, value: bool, target: str) -> None:
        """A flag that never varies costs nothing: the code that it rules out is dropped later."""
        if flag.bits:
            self(f"{'sbrc' if value else 'sbrs'} {record[flag.offset // 8]}, {flag.offset % 8}")
        if flag.bits or bool(flag.low) == value:
            self.go("rjmp", target)

    def set_address(self, to: Registers, label: str) -> None:
        self._with_address(to, f"@{label}", ("ldi", "ldi"), ("mov", "mov"))

    def add_address(self, to: Registers, label: str) -> None:
        self._with_address(to, f"-(@{label})", ("subi", "sbci"), ("sub", "sbc"))

    def compare_address(self, number: Registers, label: str) -> None:
        self._with_address(number, f"@{label}", ("cpi", ""), ("cp", "cpc"))

    def _with_address(
        self, to: Registers, address: str, direct: tuple[str, str], by_r26: tuple[str, str]
    ) -> None:
        """Each pair names the instruction for the lowest byte, and for the rest."""
        for at, (register, part) in enumerate(zip(to, ("lo8", "hi8", "hh8"))):
            if register.takes_constants and direct[at > 0]:
                self(f"{direct[at > 0]} {register}, {part}({address})")
            else:
                self(f"ldi r26, {part}({address})", f"{by_r26[at > 0]} {register}, r26")

    def point_into(self, table: str) -> None:
        """Turn the offset in `self.address` into that place in a table, ready for `read`."""
        self.add_address(self.address, table)
        if self.far:
            self(f"out {RAMPZ}, {X[0]}")

    def read(self, to: Registers) -> None:
        self(*(f"{'elpm' if self.far else 'lpm'} {register}, Z+" for register in to))

    def _constant(self, byte: int) -> Register:
        if byte:
            self(f"ldi {X[0]}, {byte}")  # leaves the flags alone
        return X[0] if byte else ZERO
