"""Float32 inputs, handled as integers in r22 to r25."""

from __future__ import annotations

from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.registers import Registers, named
from treegen.model.sums import TERM_LIMIT

FLOAT = named(22, 23, 24, 25)
INFINITY = 0x7F800000
WHOLE_BIAS = 141  # `whole` takes this minus the exponent


def rank_or_jump(code: Arithmetic, if_nan: str) -> None:
    """Turn the float into its rank, which compares as a signed integer."""
    code("bst r25, 7", "andi r25, 127")
    code.compare_constant(FLOAT, INFINITY + 1)
    code.go("brsh", if_nan)
    code.go("brtc", ranked := code.new_label())
    code(*(f"com {register}" for register in FLOAT))
    code.label(ranked)


def emit_routines(code: Arithmetic, pointer: Registers) -> None:
    """Those that nothing calls are dropped."""
    # Compared as integers, NaN falls at the end that its sign says. These load the float that is r26
    # bytes past the pointer, and turn the sign of a NaN that would go the wrong way.
    for routine, wrong_top_byte in (("load_nan_low", 127), ("load_nan_high", 255)):
        code.label(routine)
        code(f"add r26, {pointer[0]}", f"mov r27, {pointer[1]}", "adc r27, r1")
        code(*(f"ld {register}, X+" for register in FLOAT), f"cpi r25, {wrong_top_byte}")
        code.go("breq", "huge")
        code("ret")
    code.label("huge")
    code("cpi r24, 128", "cpc r23, r1", "cpc r22, r1")
    code.go("breq", "is_infinite")
    code("sbrc r24, 7", "subi r25, 128")
    code.label("is_infinite")
    code("ret")

    # r23:r22 = the float times 2^(WHOLE_BIAS - r27), cut toward zero and saturated. NaN is the largest.
    code.label("whole")
    code("bst r25, 7", "andi r25, 127")
    code.compare_constant(FLOAT, INFINITY + 1)
    code.go("brlo", "is_number")
    code("clt")
    code.label("is_number")
    code("lsl r24", "rol r25", "sec", "ror r24")  # the exponent in r25; the top of the mantissa in r24:r23
    code("mov r22, r23", "mov r23, r24", "sub r27, r25")
    code.go("brlo", "saturate")
    code("cpi r27, 15")
    code.go("brlo", "halve")
    code("ldi r27, 15")
    code.label("halve")
    code("lsr r23", "ror r22", "dec r27")
    code.loop("brpl", "halve", 15)
    code.go("rjmp", "give_sign")
    code.label("saturate")
    code.set(FLOAT[:2], TERM_LIMIT)
    code.label("give_sign")
    code.go("brtc", "is_positive")
    code("com r23", "neg r22", "sbci r23, 255")
    code.label("is_positive")
    code("ret")
