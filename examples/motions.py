"""Make up readings of a three-axis analog accelerometer, for docs/tutorials/sensor-tutorial.md.

Writes still.csv, sway.csv and shake.csv to capture from, and later.csv to try the finished sketch on.
"""

import numpy as np

RATE = 100  # readings a second
REST = np.array([338, 338, 405])  # flat on a desk, with gravity on the third axis
MOVES = {"still": (0, 0), "sway": (40, 1.5), "shake": (60, 7)}  # counts, and swings a second
rng = np.random.default_rng(0)


def readings(move, seconds):
    size, pace = MOVES[move]
    count = round(seconds * RATE)
    angle = 2 * np.pi * np.cumsum(rng.normal(pace, pace / 5, count)) / RATE
    swing = size * np.sin(angle[:, None] + [0, 1, 2]) * [1, 0.6, 0.3]
    return REST + swing + rng.normal(0, 2, (count, 3))


def save(name, rows):
    np.savetxt(f"{name}.csv", rows.round(), "%d", ",", header="x,y,z", comments="")


for move in MOVES:
    save(move, readings(move, 30))
knock = np.full((50, 3), 1000)  # far beyond anything above
save("later", np.concatenate([*(readings(move, 1.5) for move in MOVES), knock]))
