"""A linear score for each class over many features, none of which has to be kept.

Each feature is computed, scaled to a byte, multiplied into the scores and forgotten. So hundreds of features
take no more RAM than one, and the trees see only how far each class is behind the best.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.signals.features import AnyFeature

MOST_TERMS = 1024  # with these, the scores stay within 32 bits
MOST_SHIFT = 14
BYTE = 127
FRACTION = 16  # a feature is multiplied by this before its shift, so that a small one can fill a byte too
FURTHEST = -32767
MOST_GAIN = 5
MOST_SPREAD_CELLS = 65_000  # bounds the table of a blend that is spread, whose places have 16 bits
TERM_CELLS = 48


@dataclass(frozen=True)
class Term:
    feature: AnyFeature
    centre: int
    shift: int
    weights: tuple[int, ...]  # by class; each is a signed byte times 2**gain

    @property
    def gain(self) -> int:
        return (max(map(abs, self.weights)) >> 7).bit_length()

    def is_sound(self, classes: int, highest: int) -> bool:
        return (
            len(self.weights) == classes
            and self.gain <= MOST_GAIN
            and all(weight % 2**self.gain == 0 for weight in self.weights)
            and abs(self.centre) <= highest
            and 0 <= self.shift < 32
        )


@dataclass(frozen=True)
class Blend:
    terms: tuple[Term, ...]
    bias: tuple[int, ...]  # by class, in units of the result
    shift: int
    pushes: int = 1  # its work is spread over the last so many pushes, so its terms end before those

    def leads(self, values: np.ndarray) -> np.ndarray:
        """From (windows, terms) to (windows, classes): 0 for the best class, and below that for the rest."""
        centres = np.array([term.centre for term in self.terms])
        shifts = np.array([term.shift for term in self.terms])
        weights = np.array([term.weights for term in self.terms], "f8")
        scores = (scaled(values, centres, shifts) @ weights).astype("i8") + (
            np.array(self.bias) << self.shift
        )
        return np.maximum((scores - scores.max(axis=1, keepdims=True)) >> self.shift, FURTHEST)

    def is_sound(self, classes: int, highest: int) -> bool:
        """Whether all is in range. A model file may hold anything."""
        return (
            0 < len(self.terms) <= MOST_TERMS
            and 0 <= self.shift <= MOST_SHIFT
            and len(self.bias) == classes > 1
            and max(map(abs, self.bias)) <= -FURTHEST
            and all(term.is_sound(classes, highest) for term in self.terms)
            and (self.pushes == 1 or len(self.terms) * (classes + TERM_CELLS) < MOST_SPREAD_CELLS)
        )


def scaled(values: np.ndarray, centres: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Features as the signed bytes that the weights multiply."""
    return np.clip((values.astype("i8") - centres) * FRACTION >> shifts, -BYTE, BYTE)
