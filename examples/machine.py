"""Make up the vibration of a small motor, for docs/tutorials/machine-alarm.md.

Writes the folder motor/, with six healthy recordings and one of a loose mount, and later.csv to try the
finished alarm on.
"""

from pathlib import Path

import numpy as np

RATE = 200  # readings a second
rng = np.random.default_rng(0)


def vibration(seconds, rattle=0):
    """The shaft turns about 24 times a second. A loose mount rattles along z, at three times that."""
    count = round(seconds * RATE)
    angle = 2 * np.pi * rng.normal(24, 0.3) * np.arange(count)[:, None] / RATE
    hum = rng.normal(300, 15) * np.sin(angle + np.array([0, 1.6, 0.4])) * [1, 0.8, 0.3]
    return hum + rattle * np.sin(3 * angle) * [0, 0, 1] + [0, 0, 2000] + rng.normal(0, 25, (count, 3))


def save(path, rows):
    np.savetxt(path, rows.round(), "%d", ",", header=f"# rate: {RATE} Hz\nx,y,z", comments="")


folder = Path("motor")
folder.mkdir(exist_ok=True)
for take in range(1, 7):
    save(folder / f"healthy_{take}.csv", vibration(10))
save(folder / "loose_1.csv", vibration(5, rattle=150))
save("later.csv", np.concatenate([vibration(0.96), vibration(0.96, rattle=150)]))
