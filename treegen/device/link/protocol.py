"""The host's half of the serial protocol: send records, get one result for each, whatever the line does.

There is one way to recover. After any fault the host says hello again, which checks the model and tells
both sides where to go on. docs/reference/serial-protocol.md has the messages.
"""

from __future__ import annotations

import secrets
import struct
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treegen.device.link import frames
from treegen.device.link.ports import Port
from treegen.errors import DeviceError

VERSION = 1
HELLO, READY, DATA, RESULTS = b"H", b"h", b"D", b"d"
HELLO_BODY = struct.Struct("<IHHB")
READY_BODY = struct.Struct("<BIIHHHBHIH")
POSITIONS = 1 << 16  # places in the stream are sent modulo this
PREDICT = 0  # a place in the sketch's list of tasks

# In seconds. Once the Mega's bootloader has heard a byte, it starts the sketch only after a long silence.
FIRST_WAIT = 0.25
SHORTEST_WAIT = 0.05
LONG_SILENCE = 8.0
GIVE_UP = 15.0
VIRTUAL_GIVE_UP = 3 * GIVE_UP  # a simulator slows down with the computer


class Ready(NamedTuple):
    """The board's reply to a hello."""

    version: int
    model: int
    job: int
    start: int
    filled: int  # the bytes of the first unanswered record that it already has
    record_size: int
    result_size: int
    receive_buffer: int
    flash: int  # of the whole sketch; 0 if the board cannot tell
    ram: int


@dataclass
class _Job:
    stream: bytes
    record_size: int
    task: int
    repeats: int
    # High bits keep these bytes from being commands to a bootloader that is still listening.
    id: int = field(default_factory=lambda: secrets.randbits(32) | 0x80808080)
    results: list[int] = field(default_factory=list)
    furthest: int = 0  # the most bytes that the board has acknowledged

    @property
    def start(self) -> int:
        return len(self.results) * self.record_size


class Link:
    def __init__(self, port: Port, model_hash: int, give_up: float = GIVE_UP, busy: float = 0) -> None:
        """`give_up` is how many seconds may pass with no progress, and `busy` how long a reply may take."""
        self.port = port
        self.model_hash = model_hash
        self.give_up = give_up + busy
        self.ready: Ready | None = None
        self.retries = 0
        self._least_wait = SHORTEST_WAIT + busy
        self._wait = FIRST_WAIT + busy
        self._stalled = 0.0
        self._unread = self._first_heard = b""

    def ask(
        self,
        records: np.ndarray,
        task: int = PREDICT,
        repeats: int = 0,
        on_progress: Callable[[int], None] = lambda done: None,
    ) -> np.ndarray:
        """The task's result for each row or, with `repeats`, the microseconds that so many calls took."""
        job = _Job(records.tobytes(), records.shape[1] * records.itemsize, task, repeats)
        while not self._stream(job, self._greet(job), on_progress):
            self.retries += 1
        return np.array(job.results, "i8")

    def _greet(self, job: _Job) -> Ready:
        start = job.start % POSITIONS
        wait = self._wait
        hello = frames.END + frames.pack(HELLO + HELLO_BODY.pack(job.id, start, job.repeats, job.task))
        while True:
            self.port.write(hello)
            deadline = time.monotonic() + wait
            silent = True
            while (message := self._receive(deadline)) is not None:
                silent = False
                if message[:1] == READY and (ready := self._check(message))[2:4] == (job.id, start):
                    if ready.record_size != job.record_size:
                        raise self._wrong_sketch("a sketch whose rows are not this model's")
                    self.ready = ready
                    return ready
            if silent:
                wait = 2 * wait if wait < 1.5 else LONG_SILENCE

    def _check(self, message: bytes) -> Ready:
        if len(message) != 1 + READY_BODY.size or message[1] != VERSION:
            raise self._wrong_sketch("a sketch from another version of treegen")
        ready = Ready(*READY_BODY.unpack(message[1:]))
        if ready.model != self.model_hash:
            raise self._wrong_sketch(f"another model (hash {ready.model:08x}, not {self.model_hash:08x})")
        return ready

    def _stream(self, job: _Job, ready: Ready, on_progress: Callable[[int], None]) -> bool:
        """Send what is left of the job. False means that something went astray."""
        # The board works on one frame while the others wait in its receive buffer. Timing needs a quiet line.
        window = 1 if job.repeats else 1 + ready.receive_buffer // frames.LARGEST_FRAME
        size = 4 if job.repeats else ready.result_size
        sent = job.start + ready.filled
        flight: deque[int] = deque()  # where each unanswered frame ends
        while job.start < len(job.stream):
            while sent < len(job.stream) and len(flight) < window:
                most = min(job.record_size, frames.LARGEST_FRAME) if job.repeats else frames.LARGEST_FRAME
                frame, count = frames.pack_most(DATA + _position(sent), job.stream[sent : sent + most])
                self.port.write(frame)
                sent += count
                flight.append(sent)

            end = flight.popleft()
            began = time.monotonic()
            while (message := self._receive(began + self._wait)) and message[:1] == READY:
                pass  # the reply to a hello that was repeated
            if message is None:
                self._wait *= 2
                return False
            due = end // job.record_size - len(job.results)
            if message[:3] != RESULTS + _position(end) or len(message) != 3 + due * size:
                return False
            job.results += np.frombuffer(message, "<i4" if size == 4 else f"<u{size}", offset=3).tolist()
            self._wait = max(self._least_wait, 0.7 * self._wait, 4 * (time.monotonic() - began))
            if end > job.furthest or due:
                job.furthest = max(end, job.furthest)
                self._stalled = 0
            on_progress(len(job.results))
        return True

    def _receive(self, deadline: float) -> bytes | None:
        """The next message: empty if it is damaged, and None if none comes in time."""
        while True:
            frame, end, rest = self._unread.lstrip(frames.END).partition(frames.END)
            if end:
                self._unread = rest
                return frames.unpack(frame)
            if self._stalled > self.give_up:
                raise self._no_answer()
            if (began := time.monotonic()) > deadline:
                return None
            arrived = self.port.read()
            self._unread = frame[-4096:] + arrived
            self._first_heard = (self._first_heard + arrived)[:60]
            # A read is short. If one took long, this computer was busy, and that is not the board's fault.
            self._stalled += min(time.monotonic() - began, 0.25)

    def _wrong_sketch(self, what: str) -> DeviceError:
        return DeviceError(f"The board holds {what}. Generate and flash this project, then validate again.")

    def _no_answer(self) -> DeviceError:
        if self.ready:
            return DeviceError(
                f"The board on {self.port.name} stopped answering. Check its cable and its power, and that "
                "no other program is reading the port."
            )
        heard = f"It sent {self._first_heard!r}, so it runs another sketch or uses another baud rate."
        return DeviceError(
            f"The board on {self.port.name} did not answer in {self.give_up:g} s. "
            f"{heard if self._first_heard else 'It sent nothing.'} "
            "Check the port, and put the validation sketch on the board with `treegen flash`."
        )


def _position(place: int) -> bytes:
    return (place % POSITIONS).to_bytes(2, "little")
