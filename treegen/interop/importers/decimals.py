"""Tables hold decimals such as 2.45, which reach the board as floats such as 2.4500000477.

A source that computes in float64 often has a threshold between the two, because it took the threshold from
the table. The board cannot tell them apart, so it must answer for the one that its user means.
"""

from __future__ import annotations

import numpy as np

DIGITS = 11
BITS = 36
NOISE = 1e-14


def mostly_decimals(learned: np.ndarray) -> bool:
    """Whether numbers that were learned from a table show that it held decimals, not binary fractions."""
    learned = np.unique(learned[np.isfinite(learned) & (np.abs(learned) > 1e-30)])
    mantissa = np.frexp(learned)[0] * 2.0**BITS
    telling = learned[~np.isclose(mantissa, np.rint(mantissa), rtol=NOISE, atol=0)]
    short = np.array([float(f"{value:.{DIGITS}g}") for value in telling])
    return 2 * np.isclose(telling, short, rtol=NOISE, atol=0).sum() > len(telling)


def as_decimals(floats: np.ndarray) -> np.ndarray:
    """Return each float as the shortest decimal that rounds to it."""
    distinct, places = np.unique(floats.astype("f4"), return_inverse=True)
    return distinct.astype(str).astype("f8")[places].reshape(floats.shape)
