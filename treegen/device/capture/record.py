"""Listening to a port until there are enough rows."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable

from treegen.device.capture.lines import RowReader
from treegen.device.capture.recording import Recording
from treegen.device.link.ports import BAUD, Port, Unplugged
from treegen.errors import DeviceError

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
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] = lambda rows, broken: None,
) -> int:
    """Record up to `rows` rows, for `seconds` from the first, or until `stop`. Returns the lines skipped."""
    reader, stop = RowReader(), stop or threading.Event()
    end, last_row = math.inf, time.monotonic()

    def keep(found: list[tuple[str, ...]]) -> None:
        recording.append(found[: None if rows is None else rows - recording.rows], reader.names)

    with contextlib.closing(Port(port, baud, raise_lines)) as line:
        try:
            while recording.rows != rows and time.monotonic() < end:
                stopping = stop.is_set()  # what has already arrived is still kept
                if found := reader.feed(line.read()):
                    keep(found)
                    last_row = time.monotonic()
                    end = min(end, last_row + (seconds or math.inf))
                on_progress(recording.rows, reader.broken)
                if stopping:
                    break
                if time.monotonic() - last_row > patience:
                    raise _no_rows(port, baud, patience, reader, recording)
        except Unplugged as error:
            keep(reader.take())
            raise DeviceError(f"{error} {_safe(recording)}") from None
    keep(reader.take())
    return reader.broken


def _no_rows(port: str, baud: int, patience: float, reader: RowReader, recording: Recording) -> DeviceError:
    heard = f" The last line skipped was {reader.last_broken!r}." if reader.broken else ""
    return DeviceError(
        f"No row of numbers came from {port} in {patience:g} s.{heard} Check that the sketch prints lines "
        f"of numbers at {baud} baud (--baud), or wait longer (--timeout). {_safe(recording)}"
    )


def _safe(recording: Recording) -> str:
    return (
        f"{recording.rows:,} rows are safe in {recording.path}."
        if recording.rows
        else "Nothing was recorded."
    )
