"""Adding a soft vote that is stored as counts of rows (see packing/vectors.py).

Each class gains `count * units / rows`, rounded. One long division gives `units / rows` as a quotient and
a remainder, and each count then multiplies that pair by doubling and adding.
"""

from __future__ import annotations

from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.registers import Registers, X, named
from treegen.codegen.ir.program import Program

AMOUNT = named(22, 23, 24, 25)
COUNT = named(20, 21)
(STEPS,) = named(19)
(MASK,) = named(18)
REMAINDER = named(16, 17)  # of AMOUNT, in parts of ROWS
ROWS = named(14, 15)
ROWS_LEFT = named(12, 13)
EACH = named(8, 9, 10, 11)  # what one row is worth
EACH_REMAINDER = named(6, 7)
USED = named(*range(6, 26))


def add_counts(code: Arithmetic, program: Program, width: int, stops_early: bool, idle: Registers) -> None:
    """Z points at the leaf, and X at totals of `width` bytes. The N flag then tells of a majority."""
    saved = [register for register in USED if register not in idle]
    code(*(f"push {register}" for register in saved))
    _divide(code, program.vote_units)
    code.set([MASK], 0)
    code.label("next_class")
    code(f"lsr {MASK}")
    code.go("brne", "has_mask")
    code.read([MASK])
    code("sec", f"ror {MASK}")  # this bit marks the end of the mask
    code.label("has_mask")
    code.go("brcs", "has_count")
    code.add_constant(X, width)
    code.loop("rjmp", "next_class")
    code.label("has_count")
    code.go("rcall", "read_count")
    code.subtract(ROWS_LEFT, COUNT)
    _multiply(code)
    for at, byte in enumerate(AMOUNT[:width]):
        code("ld r0, X", f"{'adc' if at else 'add'} r0, {byte}", "st X+, r0")
    if stops_early:
        code.go("brmi", "counted")
    code.compare_constant(ROWS_LEFT, 0)
    code.loop("brne", "next_class", len(program.start) - 1)
    code.label("counted")
    code(*(f"pop {register}" for register in reversed(saved)), "ret")
    _emit_routines(code)


def _divide(code: Arithmetic, units: int) -> None:
    code.go("rcall", "read_count")
    code.move(ROWS, COUNT)
    code.move(ROWS_LEFT, COUNT)
    code.set(AMOUNT, units)
    code.set(REMAINDER, 0)
    code.compare_constant(COUNT, 1)
    code.go("breq", "divided")
    with code.times([STEPS], 32):
        code.shift_left([*AMOUNT, *REMAINDER])
        code.chain("cp", "cpc", REMAINDER, ROWS)
        code.go("brlo", "digit_is_zero")
        code.subtract(REMAINDER, ROWS)
        code(f"inc {AMOUNT[0]}")
        code.label("digit_is_zero")
    code.label("divided")
    code.move(EACH, AMOUNT)
    code.move(EACH_REMAINDER, REMAINDER)


def _multiply(code: Arithmetic) -> None:
    """Multiply by shifting and adding, from the count's highest set bit down."""
    code(f"ldi {STEPS}, 16", f"tst {COUNT[1]}")
    code.go("brne", "leading_zero")
    code(f"ldi {STEPS}, 8", f"mov {COUNT[1]}, {COUNT[0]}")
    code.label("leading_zero")
    code(f"dec {STEPS}")
    code.shift_left(COUNT)
    code.loop("brcc", "leading_zero", 7)
    code.move(AMOUNT, EACH)
    code.move(REMAINDER, EACH_REMAINDER)
    with code.repeat(STEPS, 14):
        code.shift_left(AMOUNT)
        code.shift_left(REMAINDER)
        code.go("rcall", "carry")
        code.shift_left(COUNT)
        code.go("brcc", "bit_is_zero")
        code.add(AMOUNT, EACH)
        code.add(REMAINDER, EACH_REMAINDER)
        code.go("rcall", "carry")
        code.label("bit_is_zero")
    code.shift_left(REMAINDER)
    code.go("rcall", "carry")  # this rounds a half up


def _emit_routines(code: Arithmetic) -> None:
    code.label("carry")
    code.chain("cp", "cpc", REMAINDER, ROWS)
    code.go("brlo", "carried")
    code.subtract(REMAINDER, ROWS)
    code.add_constant(AMOUNT, 1)
    code.label("carried")
    code("ret")

    code.label("read_count")
    code.set(COUNT[1:], 0)
    code.read(COUNT[:1])
    code(f"sbrs {COUNT[0]}, 7", "ret", f"mov {COUNT[1]}, {COUNT[0]}", f"andi {COUNT[1]}, 127")
    code.read(COUNT[:1])
    code("ret")
