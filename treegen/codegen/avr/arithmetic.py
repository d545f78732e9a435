"""Arithmetic on numbers that span several registers.

Only r16 and up take constants. For the others these go through r26, so X must be free then.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from treegen.codegen.avr.assembler import Assembler
from treegen.codegen.avr.registers import SCRATCH, ZERO, Register, Registers, X, Z
from treegen.codegen.records import Field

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
        """Leaves the flags undefined."""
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
        """By shifts and additions, since small chips have no multiplier."""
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

    def extract(self, to: Registers, record: Registers, field: Field, alone: bool = False) -> None:
        """Copy a field's value out of a record. `alone` says that only zeros lie above it."""
        if not field.bits:
            return self.set(to, field.low)
        first, shift = divmod(field.offset, 8)
        source, size = record[first : (field.offset + field.bits + 7) // 8], (field.bits + 7) // 8
        work = [*to[:size], SCRATCH][: len(source)]
        self.move(work, source)
        if len(work) == 1 and shift >= 4:
            self(f"swap {work[0]}")
            shift, alone = shift - 4, False
        self.shift_right(work, shift)
        if field.bits % 8 and not alone:
            self.mask(to[size - 1], 2 ** (field.bits % 8) - 1)
        self.set(to[size:], 0)
        self.add_constant(to, field.low)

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

    def point_into(self, table: str) -> None:
        """Turn the offset in `self.address` into that place in a table, ready for `read`."""
        for at, (register, part) in enumerate(zip(self.address, ("lo8", "hi8", "hh8"))):
            self(f"{'sbci' if at else 'subi'} {register}, {part}(-(@{table}))")
        if self.far:
            self(f"out {RAMPZ}, {X[0]}")

    def read(self, to: Registers) -> None:
        self(*(f"{'elpm' if self.far else 'lpm'} {register}, Z+" for register in to))

    def _constant(self, byte: int) -> Register:
        if byte:
            self(f"ldi {X[0]}, {byte}")  # leaves the flags alone
        return X[0] if byte else ZERO
