"""How much of the baud rate validation uses, on a simulated Uno that keeps to real time.

usage: python -m benchmarks.link_speed [--slow N] DATA.csv [DATA.csv ...]

A busy computer stalls the simulator and lowers the figure. --slow runs the board, its line and the latency N
times slower, which takes most of that away, and most of the host's own time with it.
"""

import argparse
import contextlib
import tempfile
import time

import numpy as np

import treegen
from tests.device.relay import Relay
from treegen.boards import BOARDS
from treegen.data.input_types import to_board
from treegen.device.link.ports import Port
from treegen.device.link.protocol import Link
from treegen.device.platformio import flash
from treegen.device.project import write_project
from treegen.device.simulate import virtual
from treegen.model.file import fingerprint

LINE_RATE = 16_000_000 / 8 / 17 / 10  # the bytes a second that an Uno makes of 115200 baud
STREAM_BYTES = 60_000
LATENCIES = (0, 0.002, 0.004)  # what a USB adapter may add to each reply


def measure(path, slow):
    table = treegen.read_table(path)
    model = treegen.train(table, model="forest")
    rows = to_board(model.schema, table.x, model.input_type)
    rows = np.resize(rows, (STREAM_BYTES // slow // rows[0].nbytes, rows.shape[1]))
    with tempfile.TemporaryDirectory() as folder:
        write_project(model, folder)
        image = flash(folder).image
    shares = []
    for latency in LATENCIES:
        with (
            virtual.virtual_board(BOARDS["uno"], image, realtime=True) as name,
            Relay(name, latency=latency * slow) as relay,
            contextlib.closing(Port(relay.port)) as port,
        ):
            link = Link(port, fingerprint(model))
            link.ask(rows[:1])  # the board has started
            began = time.monotonic()
            link.ask(rows)
            shares.append(
                f"{slow * rows.nbytes / (time.monotonic() - began) / LINE_RATE:.0%} at {latency * 1000:g} ms"
            )
    print(f"{path}: {rows[0].nbytes} bytes a row, {model.size_text}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--slow", type=int, default=1)
    options = parser.parse_args()
    virtual.HERTZ //= options.slow
    for path in options.paths:
        measure(path, options.slow)
