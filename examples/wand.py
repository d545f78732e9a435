"""Make up what an MPU-6050 on a wand would read, for docs/tutorials/wand.md.

Writes circle.csv, flick.csv and zigzag.csv to capture from, and show.csv to try the finished sketch on.
"""

import numpy as np

RATE = 50  # readings a second
ONE_G = 8192  # counts
SHOW = ["flick", "circle", "zigzag", "circle", "flick"]
rng = np.random.default_rng(0)


def still(seconds):
    return np.zeros((round(seconds * RATE), 6))


def gesture(name):
    """Acceleration and turning along x, y and z. No two have the same speed or strength."""
    time = np.linspace(0, 1, round(RATE * rng.uniform(0.6, 1.0)))
    turn = 2 * np.pi * time
    none = 0 * time
    waves = {
        "circle": [np.cos(turn), none, np.sin(turn), np.sin(turn), none, np.cos(turn)],
        "flick": [none, none, np.sin(turn), np.sin(turn / 2), none, none],
        "zigzag": [np.sin(3 * turn), none, none, none, none, np.cos(3 * turn)],
    }
    strength = ONE_G * rng.uniform(0.5, 0.9) * np.sin(turn / 2)
    return np.transpose(waves[name] * strength)


def save(name, gestures):
    parts = [still(2)]
    for kind in gestures:
        parts += [gesture(kind), still(rng.uniform(1, 2))]
    rows = np.concatenate(parts)
    tilt = rng.normal(0, 400, 6)
    rows += np.array([0, 0, ONE_G, 0, 0, 0]) + tilt + rng.normal(0, 40, rows.shape)
    np.savetxt(f"{name}.csv", rows.round(), "%d", ",", header="ax,ay,az,gx,gy,gz", comments="")


for kind in ("circle", "flick", "zigzag"):
    save(kind, [kind] * 10)
save("show", SHOW)
