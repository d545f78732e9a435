"""Made-up gestures of unequal length and strength, on a noisy and tilted three-axis accelerometer."""

import numpy as np
import pandas as pd

NAMES = ["clockwise", "anticlockwise", "shake", "lift", "two taps"]
AXES = ["ax", "ay", "az"]


def gesture(name, rng):
    time = np.linspace(0, 1, rng.integers(35, 70))
    turn, swell, none = 2 * np.pi * time, np.sin(np.pi * time), 0 * time
    taps = np.exp(-(((time - 0.15) / 0.04) ** 2)) + np.exp(-(((time - 0.85) / 0.04) ** 2))
    waves = {
        "clockwise": [np.sin(turn) * swell, np.cos(turn) * swell, none],
        "anticlockwise": [np.sin(turn) * swell, -np.cos(turn) * swell, none],
        "shake": [np.sin(5 * turn) * swell, none, none],
        "lift": [none, none, swell / 2],
        "two taps": [none, none, taps],
        "still": [none, none, none],
    }
    return 3000 * rng.uniform(0.7, 1.3) * np.transpose(waves[name])


def sensed(parts, rng, noise=30):
    x = np.concatenate(parts)
    return pd.DataFrame(
        (x + rng.normal([0, 0, 8192], 300) + rng.normal(0, noise, x.shape)).round(), columns=AXES
    )


def recordings(margin, each=6, names=NAMES, noise=30):
    """With a margin of 0 they are trimmed tightly."""
    rng = np.random.default_rng(0)
    frames = []
    for at, name in enumerate(names * each):
        before, after = (np.zeros((rng.integers(margin // 4, margin + 1), 3)) for _ in range(2))
        frames.append(
            sensed([before, gesture(name, rng), after], rng, noise).assign(recording=f"r{at}", label=name)
        )
    return pd.concat(frames, ignore_index=True)


def stream(names, noise=30):
    rng = np.random.default_rng(1)
    parts = [part for name in names for part in (np.zeros((rng.integers(70, 200), 3)), gesture(name, rng))]
    return sensed(parts, rng, noise)
