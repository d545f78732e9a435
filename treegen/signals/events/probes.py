"""Made-up streams that exercise a trigger: bursts on both sides of its levels, lengths and pauses."""

from __future__ import annotations

import numpy as np

from treegen.signals.events.trigger import UNIT, Trigger
from treegen.signals.windows import Window


def probe_stream(trigger: Trigger, window: Window, seed: int, bursts: int = 6) -> np.ndarray:
    """Return (samples, channels) readings that fit the window's type. The last burst spans that type."""
    rng = np.random.default_rng(seed)
    kind = window.sample_type
    width = len(window.channels)
    rest = np.array([(channel.low or 0) / 2 + (channel.high or 0) / 2 for channel in window.channels])
    parts = []
    for _ in range(bursts):
        channel, exponent, start, _ = trigger.watched[rng.integers(len(trigger.watched))]
        length = rng.choice([trigger.shortest, window.size // 2, window.size]) * rng.uniform(0.5, 1.4)
        strength = (start / UNIT + 1) / 2.0**exponent * 2 ** rng.uniform(0, 4)
        burst = np.zeros((int(length) + 1, width))
        burst[:, channel] = strength * np.sin(np.arange(len(burst)) * rng.uniform(0.5, 3) / 2**trigger.fast)
        pause = rng.choice([trigger.rest, trigger.gap]) * rng.uniform(0.5, 1.5) + rng.integers(
            4 << trigger.slow
        )
        parts += [rest + burst, np.tile(rest, (int(pause), 1))]
    parts.append(rng.choice([kind.low, kind.high], (trigger.lead + 4, width)))
    return np.clip(np.concatenate(parts), kind.low, kind.high).astype(kind.dtype).astype("f8")
