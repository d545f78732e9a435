"""treegen capture"""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from treegen.cli.options import PATH, comma_list
from treegen.cli.options.project import SENSOR_NAMES
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted

POSITIVE = click.FloatRange(0, min_open=True)


@click.command("capture")
@click.option("-o", "--output", metavar="DATA.csv", required=True, type=PATH, help="The file to append to.")
@click.option("--label", required=True, help="What these rows are examples of.")
@click.option("--port", metavar="PORT", help="The board's port, or auto.")
@click.option("--baud", default=115200, show_default=True, type=click.IntRange(300), help="Your sketch's.")
@click.option("--rows", type=click.IntRange(1), help="Stop after this many rows.")
@click.option("--seconds", type=POSITIVE, help="Stop after this long.")
@click.option("--events", is_flag=True, help="Keep each gesture as a recording. Hold still at first.")
@click.option("--count", type=click.IntRange(1), help="With --events, stop after this many gestures.")
@click.option("--columns", metavar="A,B", callback=comma_list, help="Names for the numbers in a line.")
@click.option("--timeout", default=20.0, show_default=True, type=POSITIVE, help="Seconds to wait for a row.")
@click.option(
    "--pins", metavar="A0,A1", callback=comma_list, help="First flash a sketch that prints these pins."
)
@click.option("--sensor", metavar="NAME", help=f"First flash a sketch that prints this: {SENSOR_NAMES}.")
@click.option(
    "--rate", type=POSITIVE, metavar="HZ", help="Rows a second.  [default: the file's or model's, or 50]"
)
@click.option("--board", metavar="ID", help="That sketch's board.  [default: the project's, or uno]")
@click.option(
    "--project",
    "--keep-sketch",
    metavar="DIR",
    type=PATH,
    help="Keep that sketch here, and use its sensors.h.",
)
@click.option(
    "--simulate", metavar="CSV", type=PATH, help="Play these readings to a virtual board's sensors."
)
def command(
    output: Path,
    label: str,
    port: str | None,
    baud: int,
    rows: int | None,
    seconds: float | None,
    events: bool,
    count: int | None,
    columns: list[str] | None,
    timeout: float,
    pins: list[str] | None,
    sensor: str | None,
    rate: float | None,
    board: str | None,
    project: Path | None,
    simulate: Path | None,
) -> None:
    """Record labelled rows from a sketch that prints numbers. Ctrl-C stops it and keeps them all."""
    from treegen.boards import find_board
    from treegen.data.read.columns.timing import same_rate
    from treegen.device.capture.events import EventRecording
    from treegen.device.capture.record import record
    from treegen.device.capture.recording import Recording
    from treegen.device.capture.sampler import choose_sampler, sampling_board
    from treegen.device.link.ports import BAUD, choose_port
    from treegen.device.project.sketches import USUAL_RATE

    has_sampler = bool(pins or sensor or project)
    if bool(port) == bool(simulate) or (simulate and not has_sampler):
        raise InputError(
            "Give --port (such as --port auto) for a real board, or --simulate with --sensor or --pins "
            "for the virtual one."
        )
    if count and not events:
        raise InputError("--count is a number of gestures, so it needs --events. For rows, use --rows.")
    sampler = choose_sampler(board, sensor, pins, columns, project) if has_sampler else None
    if sampler and sampler.rate and rate and not same_rate(rate, sampler.rate):
        raise InputError(
            f"--rate is {rate:g}, but the project's model runs at {sampler.rate:g} Hz. Leave it out."
        )
    if sampler:
        columns = list(sampler.columns)
        rate = rate or sampler.rate
    recording = (
        EventRecording(output, label, columns, rate, count)
        if events
        else Recording(output, label, columns, rate)
    )
    with contextlib.ExitStack() as stack:
        if sampler:
            recording.rate = rate = recording.rate or USUAL_RATE
            port = stack.enter_context(sampling_board(sampler, rate, port, simulate))
            baud = BAUD
            timeout += 3 / rate
            if seconds and not rows:  # by the board's clock, which is the only true one in a simulation
                rows = max(1, round(min(seconds * rate, sys.maxsize)))
                seconds = None
        port = choose_port(str(port))
        log.info("Recording %r from %s. Ctrl-C stops.", label, "a simulated board" if simulate else port)
        if events:
            log.info("Hold still for a moment, while the noise is measured.")
        broken = record(
            port,
            recording,
            baud=baud,
            raise_lines=(sampler.board if sampler else find_board(board or "uno")).raises_lines,
            time_rows=sampler is None,
            rows=rows,
            seconds=seconds,
            patience=timeout,
            stop=stack.enter_context(_stop_request()),
            on_progress=stack.enter_context(_counter()),
        )
    added = (
        counted(recording.events, "gesture")
        if isinstance(recording, EventRecording)
        else f"{recording.rows:,} rows"
    )
    click.echo(f"Added {added} of {label!r} to {output}, and skipped {broken:,} broken lines.")


@contextlib.contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that it cannot land between reading a row and writing it."""
    stop = threading.Event()
    earlier = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for kind, handler in earlier.items():
            signal.signal(kind, handler)


@contextlib.contextmanager
def _counter() -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console

    with Console(stderr=True).status("Waiting for the first row") as status:
        yield lambda rows, broken: status.update(f"{rows:,} rows, {broken:,} broken lines skipped")
