"""What a set of features takes of a board's flash, RAM and time, and what they are allowed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from treegen.boards import find_board
from treegen.codegen.backends.registry import back_end_for
from treegen.codegen.choice import spare_ram
from treegen.codegen.push import Push
from treegen.codegen.push.needs import Needs
from treegen.codegen.push.stages import stage_for
from treegen.data.derived import Price
from treegen.data.table import Schema
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.options import Options
from treegen.signals.windows import Window

# A sketch needs these seconds of each period for itself: to read a channel, and to print an answer.
READING_TIME = 140e-6
PRINTING_TIME = 400e-6
LEAST_SHARE = 0.25  # if they leave less of a period, the sketch must be reading in a faster way,
FAST_SHARE = 0.9  # and the model gets this share
TREES_STACK = 56  # beside their totals
TOTAL_BYTES = 4


def paced(options: Options, window: Window, rate: float | None) -> Options:
    """With a known rate, and unless told otherwise, the slowest push must end before the next reading."""
    board = find_board(options.board)
    if options.max_cycles or not (rate and options.board and back_end_for(board).knows_core):
        return options
    share = 1 - rate * (READING_TIME * len(window.channels) + PRINTING_TIME)
    cycles = (share if share >= LEAST_SHARE else FAST_SHARE) * board.hertz / rate
    return replace(options, max_cycles=max(1, int(min(cycles, 2**31 - 1))))


@dataclass(frozen=True)
class Pricer:
    """Prices subsets of a window's inputs, as if the window had no others."""

    window: Window
    limits: Limits
    outputs: int = 2  # the model's totals
    schema: Schema | None = None  # for its trigger or smoothing, which count with the features

    @property
    def allowed(self) -> Price:
        """What the features and the model may take together."""
        ram = spare_ram(self.window, self.limits.board)
        limits: tuple[Any, ...] = (self.limits.flash, ram, self.limits.cycles)
        return Price(*(math.inf if limit is None else limit for limit in limits))  # type: ignore[arg-type]

    def subset(self, inputs: Iterable[int]) -> Window:
        return replace(self.window, inputs=tuple(self.window.inputs[at] for at in inputs))

    def price(self, inputs: Sequence[int]) -> Price:
        return self.price_of(self.subset(inputs))

    def price_of(self, window: Window) -> Price:
        """The RAM includes the stack, and the row that the validation sketch keeps."""
        push = Push(Needs.of(window, range(window.width)), self.limits.board)
        stack = max(push.stack, TREES_STACK + TOTAL_BYTES * self.outputs)
        ram = push.needs.ram + window.width * window.feature_type.size + stack
        flash = push.flash
        cycles = push.cycles if self.limits.cycles else 0
        feed_cycles = push.feed_cycles if cycles else 0
        if self.schema and (stage := stage_for(self.schema, window, feed_cycles, self.limits.board.core)):
            flash += stage.flash
            ram += stage.ram + stage.stack
            cycles += stage.cycles if cycles else 0
        return Price(flash, ram, cycles)

    def fits(self, inputs: Sequence[int]) -> bool:
        return is_within(self.price(inputs), self.allowed)

    def refuse(self, least: Price, rate: float | None) -> DoesNotFit:
        """Say why not even the cheapest feature fits."""
        board = self.limits.board
        allowed = self.allowed
        if least.ram > allowed.ram:
            return DoesNotFit(
                f"A window of {self.window.size:,} samples needs {least.ram:,} bytes of RAM; the "
                f"{board.title} has {allowed.ram:,} available. Use a smaller --window, a longer --stride, "
                "or a bigger --board."
            )
        if self.limits.cycles and least.cycles / allowed.cycles > least.flash / allowed.flash:
            at_rate = f" at {rate:g} Hz" if rate else ""
            return DoesNotFit(
                f"The cheapest feature takes {least.cycles:,} cycles of a push, and the whole model may take "
                f"{allowed.cycles:,}{at_rate}. Choose a faster --board, a longer --stride, or allow more "
                "with --max-cycles."
            )
        return DoesNotFit(
            f"The cheapest feature of a window takes {least.flash:,} bytes, and the whole model may take "
            f"{allowed.flash:,}. Raise --flash."
        )


def is_within(price: Price, allowed: Price) -> bool:
    return all(used <= most for used, most in zip(price, allowed))


def limits_for(options: Options) -> Limits:
    """Without a board there is no limit on RAM either."""
    limits = Limits.of(options)
    return limits if options.board else replace(limits, board=replace(limits.board, ram=None))
