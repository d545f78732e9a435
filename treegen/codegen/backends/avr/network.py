"""A network as one AVR function, on the hardware multiplier.

The totals and then the values are pushed on the stack as they are made. So the newest value is next to the
stack pointer, and a unit reaches older ones by stepping up from there.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from treegen.boards import Board
from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.floats import INFINITY
from treegen.codegen.backends.avr.function import CALL_BYTES, CALL_CYCLES
from treegen.codegen.backends.avr.registers import Registers, X, Y, named
from treegen.codegen.backends.avr.tally.totals import SPH, SPL, SREG
from treegen.codegen.backends.avr.timing import Timing
from treegen.codegen.packing.network import GAP_BITS, MAX_GAP, PackedNetwork
from treegen.model.network import HIGHEST_VALUE

ROW = named(16, 17)  # the row's address while inputs are scaled
NEWEST = named(16, 17)  # after that, the address below the newest value
SCORES = named(14, 15)  # the caller's array
SUM = named(18, 19, 20)  # its top two bytes are a unit's result
NUMBER = named(18, 19, 20, 21, 22)  # an input on its way to a byte
(NOUGHT,) = named(21)  # multiplying overwrites r1, the usual zero
ONE_PAGE = 160  # so few values are kept within 256 bytes, which spares every weight a carry


class NetworkFunction:
    def __init__(self, packed: PackedNetwork, board: Board) -> None:
        self.packed = packed
        self.address_bytes = board.address_bytes
        self.has_jmp = board.has_jmp
        self.outputs = packed.network.outputs
        self.code = Arithmetic(far=board.reads_far)
        self.saved = [*Y, *ROW, *(SCORES if packed.result == "scores" else ())]
        self._rounds: dict[str, int] = {}
        self.is_in_one_page = packed.network.hidden_count > 0 and packed.values <= ONE_PAGE
        self.table = bytearray(packed.table)
        self._open()
        if packed.network.inputs:
            self._scale_inputs()
        self._run_stages()
        self._close()
        self._sum()
        self.tables = {"network": bytes(self.table)}
        data = len(packed.table)
        self.flash = self.code.finish(board.has_jmp) + data + data % 2 + CALL_BYTES
        values = 2 * packed.values if self.is_in_one_page else packed.values
        self.stack = len(self.saved) + 2 * self.outputs + values + 3 * self.address_bytes

    @functools.cached_property
    def cycles(self) -> int:
        """The worst case, in which no stage stops early."""
        timing = Timing(self.code, self.address_bytes)
        loops = sum(count * timing.one_round(loop) for loop, count in self._rounds.items())
        return timing.worst() + loops + CALL_CYCLES

    def _close_loop(self, how: str, loop: str, rounds: int) -> None:
        """Loops nest here, so each states how often it jumps back in all, over the whole call."""
        self.code.loop(how, loop)
        self._rounds[loop] = rounds

    @contextmanager
    def _for_each_total(self, runs: int = 1) -> Iterator[None]:
        """Count the totals down in r22. The whole loop is run at most `runs` times."""
        self.code.set(named(22), self.outputs)
        loop = self.code.label(self.code.new_label())
        yield
        self.code("dec r22")
        self._close_loop("brne", loop, runs * (self.outputs - 1))

    def _open(self) -> None:
        """Leave Y at the first total, and Z at the tables."""
        code = self.code
        code(*(f"push {register}" for register in self.saved))
        code.move(ROW, named(24, 25))
        if self.packed.result == "scores":
            code.move(SCORES, named(22, 23))
        with self._for_each_total():
            code("push r1", "push r1")
        code(f"in r28, {SPL}", f"in r29, {SPH}", "adiw r28, 1")
        if self.is_in_one_page:  # if the values would not fit in what is left of this page, start on the next
            code(f"in r18, {SPL}", f"cpi r18, {self.packed.values}")
            code.go("brsh", "has_room")
            code(f"out {SPL}, r1", "push r1")
            code.label("has_room")
        code.set(code.address, 0)
        code.point_into("network")

    def _scale_inputs(self) -> None:
        code = self.code
        count = len(self.packed.network.inputs)
        is_float = self.packed.input_type.is_float
        counter = named(24, 25)[: 1 + (count > 255)]
        code.set(counter, count)
        code.label("input")
        self._read_field("offset", X)
        code.add(X, ROW)
        number = self._whole_float() if is_float else self._whole_integer()
        lowest = self.packed.fields["lowest"]
        for at, register in enumerate(number if lowest.size else ()):
            code.read(named(0) if at < lowest.size else [])
            code(f"{'sbc' if at else 'sub'} {register}, {'r0' if at < lowest.size else 'r1'}")
        if lowest.low:
            code.subtract_constant(number, lowest.low)
        code.compare_constant(number, 256)
        code.go("brlo", "scaled")
        code(f"lsl {number[-1]}", f"sbc {number[0]}, {number[0]}", f"com {number[0]}")  # 0 or 255
        code.label("scaled")
        code(f"subi {number[0]}, 128", f"push {number[0]}")
        code.subtract_constant(counter, 1)
        self._close_loop("brne", "input", count - 1)

    def _read_field(self, name: str, to: Registers) -> None:
        field = self.packed.fields[name]
        self.code.read(to[: field.size])
        self.code.set(to[field.size :], field.low)

    def _whole_integer(self) -> Registers:
        """Load the input one byte up, and shift it down."""
        code = self.code
        kind = self.packed.input_type
        number = NUMBER[: kind.size + 1]
        if kind.size == 1 and max(self.packed.shifts) <= 8:
            return self._multiply_byte()
        code("clr r18", *(f"ld {register}, X+" for register in number[1:]))
        self._read_field("shift", X[:1])
        code.label("halve")
        code(f"{'asr' if kind.low < 0 else 'lsr'} {number[-1]}")
        code(*(f"ror {register}" for register in reversed(number[:-1])), "dec r26")
        self._close_loop("brne", "halve", sum(self.packed.shifts) - len(self.packed.shifts))
        return number

    def _multiply_byte(self) -> Registers:
        """One multiplication does for the shifts, so the table holds a factor in place of each shift."""
        fields = self.packed.fields
        factors = bytes(256 >> shift for shift in self.packed.shifts)
        if fields["shift"].size:
            stride = sum(field.size for field in fields.values())
            self.table[fields["offset"].size : stride * len(factors) : stride] = factors
            self.code.read(named(20))
        else:
            self.code.set(named(20), factors[0])
        multiply = "mulsu" if self.packed.input_type.low < 0 else "mul"
        self.code("ld r19, X", f"{multiply} r19, r20", "movw r18, r0", "clr r1")
        return NUMBER[:2]

    def _whole_float(self) -> Registers:
        """Shift the mantissa down by as much as the exponent falls short, and give it its sign."""
        code = self.code
        bits = NUMBER[:4]
        code(*(f"ld {register}, X+" for register in bits), "bst r21, 7", "andi r21, 127")
        code.compare_constant(bits, INFINITY + 1)
        code.go("brlo", "is_number")
        code("clt")  # NaN counts as the largest
        code.label("is_number")
        code("lsl r20", "rol r21", "sec", "ror r20")  # the exponent in r21, and the mantissa below it
        self._read_field("shift", X[:1])
        code("sub r26, r21", "ldi r21, 0")
        code.go("brlo", "give_sign")  # as it is, the mantissa already saturates
        code.label("by_bytes")
        code("cpi r26, 8")
        code.go("brlo", "by_bits")
        code("mov r18, r19", "mov r19, r20", "clr r20", "subi r26, 8", "cpi r26, 24")
        code.go("brlo", "next_byte")
        code("ldi r26, 16")  # enough to clear what is left
        code.label("next_byte")
        self._close_loop("rjmp", "by_bytes", 3 * len(self.packed.shifts))
        code.label("halve")
        code.shift_right(bits[:3])
        code.label("by_bits")
        code("dec r26")
        self._close_loop("brpl", "halve", 7 * len(self.packed.shifts))
        code.label("give_sign")
        code.go("brtc", "is_positive")
        code("com r21", "com r20", "com r19", "neg r18", "sbci r19, 255", "sbci r20, 255", "sbci r21, 255")
        code.label("is_positive")
        return bits

    def _run_stages(self) -> None:
        code = self.code
        network = self.packed.network
        code.label("stage")
        code.set([NOUGHT], 0)
        if network.hidden_count:
            self._point_at_newest()
            code.read(named(22))
            code.go("rjmp", "next_hidden")
            code.label("hidden")
            code.go("rcall", "sum")
            code("tst r20")
            code.go("brmi", "cut_off")
            code.go("brne", "saturate")
            code("sbrc r19, 7")
            code.label("saturate")
            code(f"ldi r19, {HIGHEST_VALUE}", "sbrc r20, 7")
            code.label("cut_off")
            code("clr r19", "push r19")
            code.label("next_hidden")
            code("subi r22, 1")
            self._close_loop("brsh", "hidden", network.hidden_count)
        else:
            code.read(named(22))
        self._point_at_newest()
        with self._for_each_total(len(network.stages)):
            code.go("rcall", "sum")
            code("ld r0, Y", "add r0, r19", "st Y+, r0", "ld r0, Y", "adc r0, r20", "st Y+, r0")
        self._find_lead()
        code.read(named(24, 25))
        code.chain("cp", "cpc", named(18, 19), named(24, 25))
        self._close_loop("brlo", "stage", len(network.stages) - 1)

    def _point_at_newest(self) -> None:
        self.code(f"in {NEWEST[0]}, {SPL}", f"in {NEWEST[1]}, {SPH}")

    def _find_lead(self) -> None:
        """Walk Y back over the totals. Leave the first of the highest in r23, and its lead in r19:r18."""
        code = self.code
        if self.outputs == 1:
            code("sbiw r28, 2")
            code.set(named(18, 19), 0)
            return
        best = named(18, 19)
        second = named(20, 21)
        total = named(24, 25)
        code.set(best, -(2**15))
        code.move(second, best)
        with self._for_each_total(len(self.packed.network.stages)):
            code("ld r25, -Y", "ld r24, -Y")
            code.chain("cp", "cpc", total, second)
            code.go("brlt", "ranked")
            code.move(second, total)
            code.chain("cp", "cpc", total, best)
            code.go("brlt", "ranked")
            code.move(second, best)
            code.move(best, total)
            code("mov r23, r22", "dec r23")
            code.label("ranked")
        code.subtract(best, second)

    def _close(self) -> None:
        code = self.code
        answer = named(22, 23, 24, 25)
        if self.packed.result == "scores":
            code.move(X, SCORES)
            with self._for_each_total():
                self._load_total(NUMBER[:4])
                code(*(f"st X+, {register}" for register in NUMBER[:4]))
            code("sbiw r28, 1")
        elif self.packed.result == "total":
            self._load_total(answer)
            code.add_constant(answer, self.packed.start)
            code("sbiw r28, 1")
        else:
            code("mov r24, r23" if self.outputs > 1 else "clr r24")
            code.add_constant(Y, 2 * self.outputs - 1)
        # An interrupt must not see half a stack pointer. The one after `out SREG` is still held off.
        code(f"in r0, {SREG}", "cli", f"out {SPH}, r29", f"out {SREG}, r0", f"out {SPL}, r28")
        code(*(f"pop {register}" for register in reversed(self.saved)), "ret")

    def _load_total(self, to: Registers) -> None:
        self.code(f"ld {to[0]}, Y+", f"ld {to[1]}, Y+")
        self.code.widen(to, 2, signed=True)

    def _sum(self) -> None:
        """The routine that reads one unit from flash, and leaves its result in r20:r19."""
        code = self.code
        code.label("sum")
        code.move(X, NEWEST)
        code("clr r20", "movw r18, r20")
        code.go("rjmp", "next_weight")
        code.label("weight")
        code("sub r24, r25", "add r26, r25")
        if not self.is_in_one_page:
            code(f"adc r27, {NOUGHT}")
        code("ld r25, X", "muls r24, r25")
        code(f"sbc r20, {NOUGHT}", "add r18, r0", "adc r19, r1", f"adc r20, {NOUGHT}")  # carry is the sign
        code.label("next_weight")
        code.read(named(24))
        code("mov r25, r24", f"andi r25, {MAX_GAP}")
        self._close_loop("brne", "weight", self.packed.steps)
        # The weights were still above their gap bits, and dropping the low byte shifts by eight.
        code.shift_left(SUM, 8 - GAP_BITS - self.packed.network.shift)
        code("clr r1", "add r19, r24", "adc r20, r1", "sbrc r24, 7", "dec r20", "ret")
