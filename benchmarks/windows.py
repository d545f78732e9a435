"""How long window models take to learn, and what their pushes take on an Uno and a Cortex-M4.

python -m benchmarks.windows [SAMPLES]
"""

import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import treegen
from tests.meters.avr import measure
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.device.simulate import cores

WINDOW = 100
RECORDING = 1000  # samples


def made_samples(count):
    """Six channels of noisy waves, whose periods tell six classes apart."""
    rng = np.random.default_rng(0)
    recordings = np.arange(count) // RECORDING
    labels = recordings % 6
    periods = (
        12 + labels[:, None] + 3 * np.arange(6) + rng.normal(0, 0.7, (recordings[-1] + 1, 6))[recordings]
    )
    waves = 200 * np.sin(2 * np.pi * np.arange(count)[:, None] / periods) + rng.normal(0, 150, (count, 6))
    frame = pd.DataFrame(waves.round().astype(int), columns=["ax", "ay", "az", "gx", "gy", "gz"])
    return treegen.read_table(frame.assign(recording=recordings, label=[f"c{label}" for label in labels]))


def pushes(model, samples):
    """The median and the slowest push: cycles on the Uno, and instructions on the Cortex-M4."""
    rows = samples.x[: 2 * WINDOW].astype("i2")
    header = render_header(model, BOARDS["uno"])
    built = measure(header.text, "m_push(x)", "int16_t", rows, answer="int16_t")
    cycles = built.runs[0].cycles
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "m.h")).write_text(header.text)
        instructions = cores.measure(BOARDS["nano33ble"].core, path, "m_push", rows).instructions
    return (
        f"{built.flash:,} B flash (stated {header.flash:,}), {built.static_ram:,} B RAM; "
        f"cycles {np.median(cycles):,.0f} and {cycles.max():,} (stated {header.cycles:,}); "
        f"M4 instructions {np.median(instructions):,.0f} and {instructions.max():,}"
    )


def main(count=340_000):
    samples = made_samples(count)
    treegen.train(made_samples(24 * RECORDING), window=WINDOW)  # loads the compiled loops
    for title, rate, options in (
        ("default tree", None, {}),
        ("basic features", None, {"features": "basic"}),
        ("tree at 1 kHz", 1000.0, {}),
        ("8 KB at 50 Hz", 50.0, {"flash": 8192}),
    ):
        began = time.process_time()
        timed = replace(samples, schema=replace(samples.schema, rate=rate))
        model = treegen.train(timed, window=WINDOW, name="m", jobs=1, **options)
        seconds = time.process_time() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{title}: {seconds:.1f} s of CPU, {peak:.0f} MB at most; {model.evaluation.score:.1%} right")
        print(f"  {pushes(model, samples)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
