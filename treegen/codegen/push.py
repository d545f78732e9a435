"""`NAME_push`, for a model that takes samples: what it costs, and what the header says of it."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.avr.source import statements
from treegen.codegen.backends.avr.window import COUNT_BYTES, WindowFunction
from treegen.codegen.backends.c.back_end import PORTABLE_STACK
from treegen.model.model import Model
from treegen.signals.windows import FEATURES, Window, building_blocks

# No compiler is at hand, so these err on the high side for Cortex-M, RISC-V and Xtensa.
PORTABLE_BYTES, PORTABLE_FLOAT_BYTES, PORTABLE_CHANNEL_BYTES, PORTABLE_FEATURE_BYTES = 220, 100, 40, 14
PORTABLE_KIND_BYTES = {1: 70, 2: 70, 4: 105}  # for each kind of feature, by the size of a number


@dataclass(frozen=True, eq=False)
class Push:
    window: Window
    wanted: Mapping[int, frozenset[str]]  # the features in use, by channel
    avr: WindowFunction | None

    @property
    def flash(self) -> int:
        if self.avr:
            return self.avr.flash
        features = [feature for features in self.wanted.values() for feature in features]
        kinds = len({*features, *building_blocks(features)})
        return (
            PORTABLE_BYTES
            + PORTABLE_FLOAT_BYTES * self.window.sample_type.is_float
            + PORTABLE_CHANNEL_BYTES * len(self.wanted)
            + PORTABLE_FEATURE_BYTES * len(features)
            + PORTABLE_KIND_BYTES[self.window.feature_type.size] * kinds
        )

    @property
    def cycles(self) -> int:
        return self.avr.cycles if self.avr else 0

    @property
    def stack(self) -> int:
        return self.avr.stack if self.avr else PORTABLE_STACK

    def values(self) -> dict[str, object]:
        """For header/window.h.j2."""
        channels = [
            {
                "at": channel,
                "exponent": self.window.exponents[channel],
                "features": [
                    (channel * len(FEATURES) + FEATURES.index(f), f) for f in FEATURES if f in wanted
                ],
                "needs_mean": "mean" in wanted | building_blocks(wanted),
            }
            for channel, wanted in self.wanted.items()
        ]
        assembly = self.avr and statements(self.avr.code, {}, "push")
        return {"channels": channels, "statements": assembly, "has_jmp": self.avr and self.avr.has_jmp}


def plan_push(model: Model, board: Board) -> Push | None:
    return _plan(model.window, tuple(model.used_inputs), board) if model.window else None


def window_ram(model: Model) -> int:
    """The static bytes of `NAME_push`: a count, the features, and a window of each channel in use."""
    if not model.window:
        return 0
    size = model.input_type.size
    numbers = len(model.schema.inputs) + model.window.size * max(1, len(model.used_channels))
    return max(COUNT_BYTES, size) + numbers * size


@functools.lru_cache(256)  # a search costs many models that use the same features
def _plan(window: Window, used: tuple[int, ...], board: Board) -> Push:
    wanted: dict[int, frozenset[str]] = {}
    for channel, feature in (divmod(at, len(FEATURES)) for at in used):
        wanted[channel] = wanted.get(channel, frozenset()) | {FEATURES[feature]}
    return Push(window, wanted, WindowFunction(window, wanted, board) if board.is_avr else None)
