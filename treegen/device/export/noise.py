"""Made-up samples, with which `push` is checked."""

from __future__ import annotations

import math

import numpy as np

from treegen.signals.windows import Window

LOUDNESS = (15, 0, 15, 3, 1, 15, 6, 2)  # by stretch: the bits by which the noise is turned down
NOISE_BITS = 15
MIDDLE_BITS = 22  # a middle and its noise are then exact in a float32
MULTIPLIER = 1664525  # of a linear congruential generator (Numerical Recipes)
INCREMENT = 1013904223


class Noise:
    """Stretches of loud and faint noise within the training ranges. A self-test makes the same in C."""

    def __init__(self, window: Window) -> None:
        self.stretch = 2 * max(window.size, window.stride)
        self.channels = []  # each has a middle and a half range, in its unit, which is a power of two
        for channel in window.channels:
            low = channel.low if channel.low is not None and abs(channel.low) < 1e30 else 0
            high = channel.high if channel.high is not None and abs(channel.high) < 1e30 else 100
            half = abs(high - low) / 2
            middle = (high + low) / 2
            least = 1e-30 if window.sample_type.is_float else 1
            unit = 2 ** math.ceil(
                math.log2(max(half / (2**NOISE_BITS - 1), abs(middle) / 2**MIDDLE_BITS, least))
            )
            self.channels.append((math.floor(middle / unit), max(0, int(half / unit) - 1), unit))

    def samples(self) -> np.ndarray:
        state = 0
        cells = []
        for quieter in np.repeat(LOUDNESS, self.stretch).tolist():
            for middle, half, unit in self.channels:
                state = (state * MULTIPLIER + INCREMENT) % 2**32
                reach = half >> quieter
                cells.append((middle - reach + ((state >> 16) * reach >> NOISE_BITS)) * unit)
        return np.array(cells, "f8").reshape(-1, len(self.channels))
