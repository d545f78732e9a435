"""How much of the baud rate validation uses, on a simulated Uno that keeps to real time.

usage: python -m benchmarks.link_speed DATA.csv [DATA.csv ...]
"""

import contextlib
import sys
import tempfile
import time

import numpy as np

import treegen
from tests.device.relay import Relay
from treegen.boards import BOARDS
from treegen.data.input_types import to_board
from treegen.device.link import Link
from treegen.device.platformio import flash
from treegen.device.ports import Port
from treegen.device.project import write_project
from treegen.device.virtual import virtual_board
from treegen.model.file import fingerprint

LINE_RATE = 16_000_000 / 8 / 17 / 10  # the bytes a second that an Uno makes of 115200 baud
STREAM_BYTES = 40_000
LATENCIES = (0, 0.002, 0.004)  # what a USB adapter may add to each reply


def measure(path):
    table = treegen.read_table(path)
    model = treegen.train(table, model="forest")
    rows = to_board(model.schema, table.x, model.input_type)
    rows = np.resize(rows, (STREAM_BYTES // rows[0].nbytes, rows.shape[1]))
    with tempfile.TemporaryDirectory() as folder:
        write_project(model, folder)
        image = flash(folder).image
    shares = []
    for latency in LATENCIES:
        with (
            virtual_board(BOARDS["uno"], image, realtime=True) as name,
            Relay(name, latency=latency) as relay,
            contextlib.closing(Port(relay.port)) as port,
        ):
            link = Link(port, fingerprint(model))
            link.ask(rows[:1])  # the board has started
            began = time.monotonic()
            link.ask(rows)
            shares.append(
                f"{rows.nbytes / (time.monotonic() - began) / LINE_RATE:.0%} at {latency * 1000:g} ms"
            )
    print(f"{path}: {rows[0].nbytes} bytes a row, {model.size_text}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(argument)
