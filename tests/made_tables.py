"""Small seeded tables with something to learn."""

from pathlib import Path

import numpy as np
import pandas as pd

EXAMPLES = Path(__file__).parents[1] / "examples"
TENNIS = EXAMPLES / "play_tennis.csv"


def machine_frame(rows=240, seed=0):
    """Readings from a machine, and its state."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "heat": random.integers(0, 100, rows),
            "hum": random.integers(0, 50, rows),
            "gear": random.choice(["low", "high", "off"], rows),
        }
    )
    strain = frame.heat + 25 * (frame.gear == "high") + random.normal(0, 6, rows)
    return frame.assign(state=np.select([strain > 100, frame.hum > 30], ["fault", "busy"], "idle"))


def wear_frame(rows=240):
    """The same readings, and a number to estimate."""
    frame = machine_frame(rows).drop(columns="state")
    return frame.assign(wear=frame.heat * 0.37 + np.sqrt(frame.hum + 0.5))
