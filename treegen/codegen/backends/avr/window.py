"""The work of `NAME_push` as one AVR function: keep a sample and, when a window is full, describe it.

It takes the sample and the state, laid out as in header/push/window.h.j2, and says if the window is full.
The state is a count of samples, then the model's inputs, then the kept samples of each channel in turn.

Each kind of feature is a routine that reads the channel at Z and leaves its value in `result`. All are
written, and the assembler drops those that nothing calls. As in avr-gcc, r1 holds zero and r0 is scratch.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from treegen.boards import Board
from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.floats import FLOAT, INFINITY
from treegen.codegen.backends.avr.registers import SAVED, SCRATCH, Register, Registers, X, Y, Z, named
from treegen.codegen.backends.avr.source import statements
from treegen.codegen.backends.avr.timing import Timing
from treegen.signals.features import Feature
from treegen.signals.windows import Window

# What the C around this function takes, with the start-up code that clears the state.
CALL_BYTES = 38
CALL_CYCLES = 30
CALL_DEPTH = 4  # the C, this function, a feature's routine, and the division
COUNT_BYTES = 2
# `level` holds the mean, and then the minimum, for the features that follow each.
ORDER = ("mean", "spread", "crossings", "change", "min", "max", "range")
BUILT_ON = {"spread": ("mean",), "crossings": ("mean",), "range": ("min", "max")}
ROW = len(ORDER)  # Y moves over the inputs by this many at a time
WORKING = named(*range(18, 26), 16, 17, *range(2, 16))  # those that take constants come first


class WindowFunction:
    def __init__(self, window: Window, features: Mapping[int, Feature], board: Board) -> None:
        """`features` are basic ones of the whole window, by their places among the model's inputs."""
        self.window = window
        self.wanted: dict[int, dict[str, int]] = {}  # by channel and then by kind: the place
        for place, feature in sorted(features.items(), key=lambda item: item[1].channel):
            self.wanted.setdefault(feature.channel, {})[feature.kind] = place
        self.code = Arithmetic(far=False)
        self.has_jmp = board.has_jmp
        self.address_bytes = board.address_bytes
        self.width = window.feature_type.size
        self.is_signed = window.feature_type.low < 0
        self.at_least = "brge" if self.is_signed else "brsh"
        self.channel_bytes = window.size * self.width
        self.samples_at = COUNT_BYTES + window.width * self.width
        self._share_out_registers()
        self._emit()
        self.flash = self.code.finish(self.has_jmp) + CALL_BYTES
        self.stack = len(self.pushed) + CALL_DEPTH * self.address_bytes

    @functools.cached_property
    def cycles(self) -> int:
        """The worst case, which is a sample that fills the window."""
        return Timing(self.code, self.address_bytes).worst() + CALL_CYCLES

    def statements(self) -> list[list[str]]:
        return statements(self.code, {}, "push")

    def _share_out_registers(self) -> None:
        free = iter(WORKING)

        def take(count: int) -> list[Register]:
            return [next(free) for _ in range(count)]

        count_bytes = 1 if self.window.size <= 255 else 2
        self.value = take(self.width)  # the sample in hand
        self.result = take(self.width)
        self.counter = take(count_bytes)
        self.carries = take(count_bytes)  # the high bytes of a total
        self.level = take(self.width)
        spare = take(count_bytes if self.width == 1 else 0)
        self.total = [*self.result, *self.carries]
        self.divisor = [*self.value, *spare][:count_bytes]  # no sample is in hand while dividing
        unused = set(free)
        self.pushed = [
            *Y,
            *(register for register in WORKING if register in SAVED and register not in unused),
        ]

    def _emit(self) -> None:
        code = self.code
        window = self.window
        count = named(20, 21)
        code(*(f"push {register}" for register in self.pushed))
        code.move(Z, named(24, 25))
        code.move(Y, named(22, 23))
        code("ld r20, Y", "ldd r21, Y+1")
        if window.stride > window.size:  # the count is below zero between windows
            code("sbrc r21, 7")
            code.go("rjmp", "count")
        self._keep_sample(count)
        code.label("count")
        code.add_constant(count, 1)
        code("st Y, r20", "std Y+1, r21", "ldi r24, 0")
        code.subtract_constant(count, window.size)
        code.go("brne", "done")
        code.set(count, window.size - window.stride)
        code("st Y+, r20", "st Y+, r21")
        self._describe()
        self._slide()
        code("ldi r24, 1")
        code.label("done")
        code(*(f"pop {register}" for register in reversed(self.pushed)), "ret")
        self._emit_means()
        self._emit_ends()
        self._emit_crossings()
        self._emit_whole()

    def _keep_sample(self, count: Registers) -> None:
        """Copy each wanted channel of the sample at Z to the place `count` among its kept samples."""
        code = self.code
        window = self.window
        size = window.sample_type.size
        read = 0  # how many bytes of the sample Z has passed
        code.move(X, count)
        code.shift_left(X, self.width.bit_length() - 1)
        code.add(X, Y)
        for place, channel in enumerate(self.wanted):
            code.add_constant(X, self.channel_bytes - self.width if place else self.samples_at)
            code.add_constant(Z, channel * size - read)
            read = (channel + 1) * size
            if window.sample_type.is_float:
                code(f"ldi r18, {125 + 8 * self.width - window.exponents[channel]}")
                code.go("rcall", "whole")
            else:
                code(*["ld r0, Z+", "st X+, r0"] * size)

    def _describe(self) -> None:
        """Z points to each channel's samples in turn, and Y to its features."""
        code = self.code
        row = 0
        code.move(Z, Y)
        for place, features in enumerate(self.wanted.values()):
            code.add_constant(Z, self.channel_bytes if place else self.samples_at - COUNT_BYTES)
            bases = {base for feature in features for base in BUILT_ON.get(feature, ())}
            for feature in ORDER:
                if feature in features or feature in bases:
                    code.go("rcall", feature)
                if feature in ("mean", "min") and feature in bases:
                    code.move(self.level, self.result)
                if feature in features:
                    next_row, column = divmod(features[feature], ROW)
                    code.add_constant(Y, (next_row - row) * ROW * self.width)
                    row = next_row
                    start = column * self.width
                    code(*(f"std Y+{start + at}, {register}" for at, register in enumerate(self.result)))

    def _slide(self) -> None:
        """One copy moves every channel down. What spills into a neighbour is written over before use."""
        code = self.code
        step = self.window.stride * self.width
        if self.wanted and self.window.stride < self.window.size:
            code.add_constant(Z, (1 - len(self.wanted)) * self.channel_bytes)
            code.move(X, Z)
            code.add_constant(Z, step)
            with code.times(named(24, 25), len(self.wanted) * self.channel_bytes - step):
                code("ld r0, Z+", "st X+, r0")

    @contextmanager
    def _routine(self, name: str, first: Registers = (), clear: Registers = ()) -> Iterator[None]:
        """Start a routine that zeroes `clear`, then runs the block with each sample in `value`.

        Given `first`, the first sample is loaded there, and the block runs on the rest.
        """
        code = self.code
        code.label(name)
        code.move(X, Z)
        code.set(clear, 0)
        code(*(f"ld {register}, X+" for register in first))
        with code.times(self.counter, self.window.size - bool(first)):
            code(*(f"ld {register}, X+" for register in self.value))
            yield

    def _emit_means(self) -> None:
        """Write mean, spread and change. Each is a total over a count, by restoring long division."""
        code = self.code
        value = self.value
        level = self.level
        size = self.window.size
        with self._routine("mean", clear=self.total):
            self._flip_sign_bit(value)  # so the total is unsigned, and dividing rounds down
            code.add(self.total, value)
        code.set(self.divisor, size)
        code.go("rcall", "divide")
        self._flip_sign_bit(self.result)
        code("ret")

        with self._routine("spread", clear=self.total):
            self._add_distance(value, level)
        self._finish_mean(size)
        with self._routine("change", first=level, clear=self.total):
            self._add_distance(level, value)
            code.move(level, value)
        self._finish_mean(size - 1)

        code.label("divide")  # the quotient fits `result`, so `carries` starts as a remainder
        with code.times(self.counter, 8 * self.width):
            code.shift_left(self.total)
            code.go("brlo", "fits")
            code.chain("cp", "cpc", self.carries, self.divisor)
            code.go("brlo", "next_bit")
            code.label("fits")
            code.subtract(self.carries, self.divisor)
            code(f"inc {self.result[0]}")
            code.label("next_bit")
        code("ret")

    def _add_distance(self, spoiled: Registers, other: Registers) -> None:
        """Add the absolute difference of two numbers to the total. The first is written over."""
        code = self.code
        code.subtract(spoiled, other)
        if self.is_signed:
            code("clc")
        code.go(self.at_least, positive := code.new_label())
        code(*(f"com {register}" for register in spoiled))  # sets the carry, which completes the negation
        code.label(positive)
        code.chain("adc", "adc", self.total, spoiled)

    def _finish_mean(self, count: int) -> None:
        self.code.set(self.divisor, count)
        self.code.go("rcall", "divide")
        self.code.go("rjmp", "limit")

    def _emit_ends(self) -> None:
        """Write min, max and range, which is the maximum in `result` less the minimum in `level`."""
        code = self.code
        for name, low, high in (("min", self.result, self.value), ("max", self.value, self.result)):
            with self._routine(name, first=self.result):
                code.chain("cp", "cpc", high, low)
                code.go(self.at_least, kept := code.new_label())
                code.move(self.result, self.value)
                code.label(kept)
            code("ret")
        code.label("range")
        code.subtract(self.result, self.level)
        code.label("limit")  # an unsigned result saturates
        if self.is_signed:
            code(f"tst {self.result[-1]}")
            code.go("brpl", "within")
            code.set(self.result, int(self.window.feature_type.high))
        code.label("within")
        code("ret")

    def _emit_crossings(self) -> None:
        """Count how often the samples change sides of the mean in `level`. r0 holds the last side."""
        code = self.code
        side = self.value[0]

        def find_side() -> None:
            code.chain("cp", "cpc", self.level, self.value)
            code(f"ldi {side}, 0")
            code.go(self.at_least, below := code.new_label())
            code(f"ldi {side}, 1")
            code.label(below)

        code.label("crossings")
        code(*(f"ldd {register}, Z+{at}" for at, register in enumerate(self.value)))
        find_side()
        code(f"mov r0, {side}")
        with self._routine("count_crossings", clear=self.result):
            find_side()
            code(f"eor r0, {side}")
            code.add(self.result[: len(self.counter)], [SCRATCH])
            code(f"mov r0, {side}")
        if self.width == 1:
            code.go("rjmp", "limit")
        else:
            code("ret")

    def _flip_sign_bit(self, number: Registers) -> None:
        """Flip the top bit, which maps signed numbers to unsigned ones in the same order, and back."""
        if self.is_signed:
            self.code(f"subi {number[-1]}, 128")

    def _emit_whole(self) -> None:
        """Copy a float from Z to X as a whole number. r18 is the exponent field that needs one halving."""
        code = self.code
        whole = FLOAT[-self.width :]
        most = 8 * self.width - 1
        code.label("whole")
        code(*(f"ld {register}, Z+" for register in FLOAT), "bst r25, 7", "andi r25, 127")
        code("cpi r22, 1", "cpc r23, r1")
        code(f"ldi r19, {INFINITY >> 16 & 255}", "cpc r24, r19", f"ldi r19, {INFINITY >> 24}", "cpc r25, r19")
        code.go("brlo", "is_number")
        code("clt")  # NaN is the largest
        code.label("is_number")
        code("lsl r24", "rol r25", "sec", "ror r24", "sub r18, r25")
        code.go("brsh", "in_reach")
        code.set(whole, 2**most - 1)
        code.go("rjmp", "give_sign")
        code.label("in_reach")
        code("mov r25, r24", "mov r24, r23")
        if self.width == 4:
            code("mov r23, r22", "ldi r22, 0")
        code(f"cpi r18, {most}")
        code.go("brlo", "halve")
        code(f"ldi r18, {most}")
        code.label("halve")
        code.shift_right(whole)
        code("dec r18")
        code.loop("brpl", "halve", most)
        code.label("give_sign")
        code.go("brtc", "is_positive")
        code(*(f"com {register}" for register in whole))
        code.chain("adc", "adc", whole, [])
        code.label("is_positive")
        code(*(f"st X+, {register}" for register in whole), "ret")
