"""Starting other programs so that they never outlive treegen or hang it."""

from __future__ import annotations

import contextlib
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from treegen.errors import DeviceError

Command = Sequence[str | Path]
LONGEST_SILENCE = 300  # seconds; the slowest compile that is still alive says something sooner
LINES_SHOWN = 20


@contextlib.contextmanager
def started(command: Command, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """The running command. Leaving the block ends it, with all that it started."""
    guarded = [sys.executable, "-I", "-S", Path(__file__).with_name("guard.py"), *command]
    process = subprocess.Popen(guarded, stdin=subprocess.PIPE, start_new_session=True, **options)
    try:
        yield process
    finally:
        assert process.stdin
        process.stdin.close()
        process.wait()


def run_tool(
    command: Command,
    failure: str,
    *,
    env: dict[str, str] | None = None,
    on_line: Callable[[str], str] = lambda line: line,
) -> str:
    """The command's output. If it fails, the error is `failure` and the output from its first complaint."""
    lines: list[str] = []
    unfinished = b""
    arriving: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with started(command, env=env, **merged) as process:
        threading.Thread(target=_forward, args=(process.stdout, arriving), daemon=True).start()
        try:
            # Any byte is a sign of life: a download's progress is one long line.
            while chunk := arriving.get(timeout=LONGEST_SILENCE):
                *finished, unfinished = (unfinished + chunk).split(b"\n")
                lines += [on_line(_text(line)) for line in finished]
        except queue.Empty:
            lines.append(f"It said nothing more for {LONGEST_SILENCE} s, and was stopped.")
        else:
            lines.append(on_line(_text(unfinished)))
            if process.wait() == 0:
                return "".join(lines)
    first = next((at for at, line in enumerate(lines) if "error" in line.lower()), len(lines))
    shown = lines[max(0, min(first, len(lines) - LINES_SHOWN)) :][:LINES_SHOWN]
    raise DeviceError(f"{failure}\n{''.join(shown).rstrip()}")


def _text(line: bytes) -> str:
    return line.decode(errors="replace").rstrip("\r") + "\n"


def _forward(output: Any, arriving: queue.SimpleQueue[bytes]) -> None:
    with output:
        while chunk := output.read1():
            arriving.put(chunk)
    arriving.put(b"")
