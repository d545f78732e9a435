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
from treegen.errors import InputError
from treegen.progress import log

POSITIVE = click.FloatRange(0, min_open=True)


@click.command("capture")
@click.option("-o", "--output", metavar="DATA.csv", required=True, type=PATH, help="The file to append to.")
@click.option("--label", required=True, help="What these rows are examples of.")
@click.option("--port", metavar="PORT", help="The board's port, or auto.")
@click.option("--baud", default=115200, show_default=True, type=click.IntRange(300), help="Your sketch's.")
@click.option("--rows", type=click.IntRange(1), help="Stop after this many rows.")
@click.option("--seconds", type=POSITIVE, help="Stop after this long.")
@click.option("--columns", metavar="A,B", callback=comma_list, help="Names for the numbers in a line.")
@click.option("--timeout", default=20.0, show_default=True, type=POSITIVE, help="Seconds to wait for a row.")
@click.option(
    "--pins", metavar="A0,A1", callback=comma_list, help="First flash a sketch that prints these pins."
)
@click.option("--rate", default=50.0, show_default=True, help="That sketch's rows a second.")
@click.option("--board", metavar="ID", default="uno", show_default=True, help="That sketch's board.")
@click.option("--keep-sketch", metavar="DIR", type=PATH, help="Leave that sketch's project here.")
@click.option("--simulate", metavar="CSV", type=PATH, help="Play these readings to a virtual board's pins.")
def command(
    output: Path,
    label: str,
    port: str | None,
    baud: int,
    rows: int | None,
    seconds: float | None,
    columns: list[str] | None,
    timeout: float,
    pins: list[str] | None,
    rate: float,
    board: str,
    keep_sketch: Path | None,
    simulate: Path | None,
) -> None:
    """Record labelled rows from a sketch that prints numbers. Ctrl-C stops it and keeps them all."""
    from treegen.boards import find_board
    from treegen.device.capture.record import record
    from treegen.device.capture.recording import Recording
    from treegen.device.capture.sampler import sampling_board
    from treegen.device.link.ports import BAUD, choose_port

    if bool(port) == bool(simulate) or ((simulate or keep_sketch) and not pins):
        raise InputError(
            "Give --port (such as --port auto) for a real board, or --pins with --simulate for the virtual "
            "one. --keep-sketch also needs --pins."
        )
    pins = pins and [pin.upper() for pin in pins]
    recording = Recording(output, label, columns or pins)
    with contextlib.ExitStack() as stack:
        if pins:
            port = stack.enter_context(
                sampling_board(find_board(board), pins, rate, port, simulate, keep_sketch)
            )
            baud, timeout = BAUD, timeout + 3 / rate
            if seconds and not rows:  # by the board's clock, which is the only true one in a simulation
                rows, seconds = max(1, round(min(seconds * rate, sys.maxsize))), None
        port = choose_port(str(port))
        log.info("Recording %r from %s. Ctrl-C stops.", label, "a simulated board" if simulate else port)
        broken = record(
            port,
            recording,
            baud=baud,
            raise_lines=find_board(board).raises_lines,
            rows=rows,
            seconds=seconds,
            patience=timeout,
            stop=stack.enter_context(_stop_request()),
            on_progress=stack.enter_context(_counter()),
        )
    click.echo(
        f"Added {recording.rows:,} rows of {label!r} to {output}, and skipped {broken:,} broken lines."
    )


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
