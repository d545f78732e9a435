"""Seeded validations of a simulated Uno through a faulty cable. Each must end as it would on a clean one.

usage: python -m benchmarks.link_faults DATA.csv [RUNS]
"""

import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import treegen
from tests.device.projects import spoil
from tests.device.relay import BOOT_LOG, Relay
from treegen.boards import BOARDS
from treegen.device.platformio import flash
from treegen.device.project import write_project
from treegen.device.simulate.virtual import virtual_board
from treegen.device.validate import validate

RATE = 1 / 500  # each for dropped, flipped and repeated bytes, both ways
ROWS = 40
EVENTS = {None: 55, "reset": 35, "unplug": 8, "mute": 2}
ERRORS = {"unplug": "Lost the board", "mute": "stopped answering|did not answer"}


def verdict(folder, port):
    try:
        found = validate(folder, port)
    except treegen.DeviceError as error:
        return str(error).replace(port, "PORT")
    return found.mismatches, found.probe_mismatches, found.first_mismatches, found.accuracy


def prepare(path, folder):
    """The project, and for each kind of firmware its image and its verdict on a clean line."""
    model = treegen.train(treegen.read_table(path), model="tree", max_depth=4)
    model = replace(model, holdout=model.holdout.take(slice(ROWS)))
    write_project(model, folder / "right")
    spoil(write_project(model, folder / "edited"), "answer ^ (*(const uint8_t *)x % 4 == 0)")
    write_project(replace(model, bias=tuple(value + 1 for value in model.bias)), folder / "other")
    firmware = {}
    for kind in ("right", "edited", "other"):
        image = flash(folder / kind).image
        with virtual_board(BOARDS["uno"], image) as port:
            firmware[kind] = image, verdict(folder / "right", port)
    assert firmware["right"][1][:2] == (0, 0) != firmware["edited"][1][:2]
    assert "another model" in firmware["other"][1]
    return folder / "right", firmware, ROWS * len(model.schema.inputs) * model.input_type.size


def one_run(seed, project, firmware, stream_bytes):
    chance = random.Random(seed)
    kind = chance.choices(list(firmware), (6, 3, 1))[0]
    event = chance.choices(list(EVENTS), list(EVENTS.values()))[0]
    image, clean = firmware[kind]
    events = {chance.randint(1, stream_bytes): event} if event else {}
    noise = chance.choice([b"", BOOT_LOG, chance.randbytes(300)])
    began = time.monotonic()
    with virtual_board(BOARDS["uno"], image) as port, Relay(port, seed, RATE, noise, events) as relay:
        found = verdict(project, relay.port)
    if found == clean:
        outcome = f"right verdict ({kind} firmware)"
    elif event in ERRORS and any(text in found for text in ERRORS[event].split("|")):
        outcome = f"clear error ({event})"
    else:
        outcome = f"WRONG: seed {seed}, {kind} firmware, {event}: {found}"
    return outcome, relay.faults, time.monotonic() - began


def main(path, runs=1000):
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(6) as pool:
        shared = prepare(path, Path(folder))
        results = [job.result() for job in [pool.submit(one_run, seed, *shared) for seed in range(int(runs))]]
    outcomes, faults, seconds = zip(*results)
    for outcome, count in sorted(Counter(outcomes).items()):
        print(f"{count:5} {outcome}")
    print(f"{sum(faults):,} damaged bytes; the longest run took {max(seconds):.1f} s")
    return any(outcome.startswith("WRONG") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
