"""Running the features' references over many windows."""

from __future__ import annotations

import functools
import inspect
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from treegen.data.input_types import InputType
from treegen.jit import helper, job_of, kernel
from treegen.signals.features import KINDS, Feature, arithmetic

BLOCK_CELLS = 1 << 17  # all features go over this many samples at a time, which stay in the cache
LEAST_BLOCK = 256  # windows


def compute(
    features: Sequence[Feature], samples: np.ndarray, starts: np.ndarray, feature_type: InputType
) -> np.ndarray:
    """Return (windows, features). `samples` holds whole numbers by channel, and a feature saturates."""
    found = np.empty((len(features), len(starts)), "i4")
    calls = [(_over_windows(f.kind), f.first, f.last, tuple(f.arguments.values())) for f in features]
    longest = max((feature.last for feature in features), default=1)
    step = max(LEAST_BLOCK, BLOCK_CELLS // (longest * len(samples)))
    values = np.empty(step, "i8")
    with job_of(len(starts) * sum(feature.count for feature in features)):
        for at in range(0, len(starts), step):
            block = np.ascontiguousarray(starts[at : at + step], "i8")
            for row, (run, first, last, arguments) in zip(found, calls):
                run(
                    samples,
                    block,
                    first,
                    last,
                    arguments,
                    int(feature_type.low),
                    int(feature_type.high),
                    values,
                )
                row[at : at + step] = values[: len(block)]
    return found.T


@functools.cache
def _over_windows(kind: str) -> Callable[..., int]:
    reference = helper(KINDS[kind].reference)
    # numba's cache notices changes to this file and to what `run` closes over, but not to the kind's file.
    version = zlib.crc32((inspect.getsource(reference) + inspect.getsource(arithmetic)).encode())

    def run(
        samples: np.ndarray,
        starts: np.ndarray,
        first: int,
        last: int,
        arguments: tuple[int, ...],
        low: int,
        high: int,
        values: np.ndarray,
    ) -> int:
        for at in range(len(starts)):
            value = reference(samples, starts[at] + first, starts[at] + last, *arguments)
            values[at] = min(max(value, low), high)
        return version

    run.__qualname__ = f"over_windows_{kind}"  # each kind gets a cache file of its own
    return kernel(run)
