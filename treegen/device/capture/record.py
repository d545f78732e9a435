"""Listening to a port until there are enough rows."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable

from treegen.data.read.columns.timing import same_rate, steady_rate
from treegen.device.capture.lines import RowReader
from treegen.device.capture.recording import Recording
from treegen.device.link.ports import BAUD, Port, Unplugged
from treegen.device.sampling import NO_ANSWER
from treegen.errors import DeviceError, InputError
from treegen.progress import log

PATIENCE = 20.0  # seconds without a row


def record(
    port: str,
    recording: Recording,
    *,
    baud: int = BAUD,
    raise_lines: bool = True,
    rows: int | None = None,
    seconds: float | None = None,
    patience: float = PATIENCE,
    time_rows: bool = False,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] = lambda rows, broken: None,
) -> int:
    """Record up to `rows` rows, for `seconds` from the first, or until `stop`. Returns the lines skipped.

    With `time_rows`, their rate is measured and noted in the file.
    """
    reader = RowReader()
    stop = stop or threading.Event()
    end = math.inf
    last_row = time.monotonic()
    arrivals: list[tuple[float, int]] = []  # the time, and the rows so far

    def keep(found: list[tuple[str, ...]]) -> None:
        recording.append(found[: None if rows is None else rows - recording.rows], reader.names)

    with contextlib.closing(Port(port, baud, raise_lines)) as line:
        try:
            while recording.rows != rows and not recording.is_complete and time.monotonic() < end:
                stopping = stop.is_set()  # what has already arrived is still kept
                if found := reader.feed(line.read()):
                    keep(found)
                    last_row = time.monotonic()
                    arrivals.append((last_row, recording.rows))
                    end = min(end, last_row + (seconds or math.inf))
                on_progress(recording.rows, reader.broken)
                if reader.sensor_failed and recording.rows != rows:
                    keep(reader.take())
                    raise DeviceError(f"{NO_ANSWER} {recording.safe_rows()}")
                if stopping:
                    break
                if time.monotonic() - last_row > patience:
                    raise _no_rows(port, baud, patience, reader, recording)
        except Unplugged as error:
            keep(reader.take())
            raise DeviceError(f"{error} {recording.safe_rows()}") from None
    keep(reader.take())
    if time_rows:
        _note_rate(recording, steady_rate(arrivals[:-1]))
    return reader.broken


def _note_rate(recording: Recording, measured: float | None) -> None:
    if measured and not recording.stated_rate:
        recording.state_rate(measured)
        log.info("The rows came at %g Hz, which the file now states.", measured)
    elif measured and recording.stated_rate and not same_rate(measured, recording.stated_rate):
        stated = recording.stated_rate
        recording.state_rate(measured)  # so that these rows are never learned as if they had the other rate
        raise InputError(
            f"The rows came at {measured:g} Hz, not at {stated:g} Hz. {recording.safe_rows()} "
            "It now states both rates: delete the line of the wrong one, or the rows that have it."
        )


def _no_rows(port: str, baud: int, patience: float, reader: RowReader, recording: Recording) -> DeviceError:
    heard = f" The last line skipped was {reader.last_broken!r}." if reader.broken else ""
    return DeviceError(
        f"No row of numbers came from {port} in {patience:g} s.{heard} Check that the sketch prints lines "
        f"of numbers at {baud} baud (--baud), or wait longer (--timeout). {recording.safe_rows()}"
    )
