"""The energy in a band of frequencies: one bin of a Fourier transform, averaged over tapered blocks.

This is Welch's method (1967) for a single bin, with a Hann taper. It needs no table and no earlier sample.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from treegen.signals.features.arithmetic import Samples, largest_total, length, logarithm, sine
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units

TURN = 65536  # the position in a block runs up to this
BLOCKS = (8, 16, 32, 64, 128, 256)  # rough lengths; a longer one could overflow
BINS = 64  # offered for each length of block, over all channels
LEAST_BINS = 8
HALF_WIDTH = 0.75  # in bins; the power has about halved there
GAIN = 1.08  # the total for each sample of a sine wave of amplitude 1


@dataclass(frozen=True)
class Energy(Feature):
    step: int  # of the position, for each sample
    cycles: int  # in a block

    kind = "energy"
    state = (("total", "total"), ("real", "total"), ("imaginary", "total"), ("origin", "number"))
    c_add = """\
uint16_t position = (uint16_t)((unsigned)at * (unsigned)step);
uint8_t phase = (uint8_t)((uint16_t)(position * (unsigned)cycles) >> 8);
int8_t taper = (int8_t)((126 - NAME_sine_((uint8_t)((position >> 8) + 64))) >> 1);
if (!at) s->origin = x[0];
NAME_total_t_ value = (NAME_total_t_)x[0] - s->origin;
s->real += value * (int16_t)(NAME_sine_((uint8_t)(phase + 64)) * taper >> 7);
s->imaginary += value * (int16_t)(NAME_sine_(phase) * taper >> 7);
if ((uint16_t)(position + (unsigned)step) < position) {
  s->total += NAME_length_(s->real, s->imaginary);
  s->real = s->imaginary = 0;
}"""
    c_end = "NAME_logarithm_(s->total)"
    work = Work(flash=560, kept=350, running=590)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int, step: int, cycles: int) -> int:
        x = samples[channel]
        total = real = imaginary = position = 0
        for at in range(first, last):
            phase = position * cycles >> 8
            taper = (126 - sine((position >> 8) + 64)) >> 1
            value = x[at] - x[first]
            real += value * (sine(phase + 64) * taper >> 7)
            imaginary += value * (sine(phase) * taper >> 7)
            position += step
            if position >= 65536:
                position -= 65536
                total += length(real, imaginary)
                real = imaginary = 0
        return logarithm(total)

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        size = survey.size
        bins = max(LEAST_BINS, BINS // len(survey.channels))
        for block in sorted({size // -(-size // rough) for rough in BLOCKS}):
            for channel in survey.channels if block >= 4 else ():
                for cycles in range(1, min(bins, block // 2) + 1):
                    yield cls(0, size // block * block, channel, -(-TURN // block), cycles)

    def title(self, units: Units) -> str:
        low = (self.cycles - HALF_WIDTH) * self.step / TURN
        high = min(0.5, (self.cycles + HALF_WIDTH) * self.step / TURN)
        return f"energy of {units.names[self.channel]} at {units.band(low, high)}"

    def reading(self, value: float, units: Units) -> float:
        """The amplitude of a sine wave with this energy."""
        return units.amount(largest_total(value) / (GAIN * self.count), self.channel)

    def is_sound(self, is_wide: bool) -> bool:
        return TURN // BLOCKS[-1] <= self.step <= TURN // 4 and 0 < self.cycles * self.step <= 0.6 * TURN
