"""Probe rows for a network: random rows over the range of its inputs, and the ends of each input."""

from __future__ import annotations

import numpy as np

from treegen.data.input_types import InputType
from treegen.model.network import HIGHEST_VALUE, LOWEST_VALUE, Network

RANDOM_ROWS = 400  # every weight shows in the scores of a good share of these


def network_rows(network: Network, input_type: InputType, usual: np.ndarray) -> np.ndarray:
    """Return coded rows, the same on every run. Inputs that the network does not use keep `usual`."""
    random = np.random.default_rng(0)
    count = len(network.inputs)
    # Rows near the centre leave the answer open, so they reach the later stages.
    spreads = random.uniform(8, 48, (RANDOM_ROWS, 1))
    ends = [np.eye(count) * end for end in (LOWEST_VALUE - 1, HIGHEST_VALUE + 1)]
    scaled = np.concatenate([random.normal(0, spreads, (RANDOM_ROWS, count)), *ends])
    rows = np.tile(usual, (len(scaled), 1))
    for (column, exponent, centre), values in zip(network.inputs, scaled.T):
        readings = np.clip((centre + values) / 2.0**exponent, input_type.low, input_type.high)
        rows[:, column] = readings.astype(input_type.dtype)
    return rows
