"""A cable that misbehaves on demand, between the host and a virtual board."""

import contextlib
import os
import random
import select
import threading
import time
import tty
from collections import deque

BOOT_LOG = b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n\x00\xff\x9e\x9d\x9eh\xfe"


class Relay(contextlib.AbstractContextManager):
    """Offers `.port`. `events` maps a count of bytes from the host to "reset", "unplug" or "mute"."""

    def __init__(self, board_port, seed=0, rate=0.0, noise=b"", events=None, latency=0.0):
        self.board_port, self.rate, self.noise, self.latency = board_port, rate, noise, latency
        self.events = sorted((events or {}).items())
        self.faults = self.sent = 0
        self._random = {"up": random.Random(f"up {seed}"), "down": random.Random(f"down {seed}")}
        self._host, self._far = os.openpty()
        tty.setraw(self._far)
        self.port = os.ttyname(self._far)
        self._board = os.open(board_port, os.O_RDWR | os.O_NOCTTY)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def __exit__(self, *error):
        self._stop.set()
        self._thread.join()

    def _damage(self, direction, data):
        """Each byte is dropped, flipped and repeated with probability `rate` each."""
        chance, result = self._random[direction], bytearray()
        for byte in data:
            fault = int(chance.random() / self.rate) if self.rate else 3
            self.faults += fault < 3
            result += bytes(([], [byte ^ 1 << chance.randrange(8)], [byte, byte], [byte])[min(fault, 3)])
        return result

    def _run(self):
        delayed, muted = deque(), False
        while not self._stop.is_set():
            wait = max(0, delayed[0][0] - time.monotonic()) if delayed else 0.01
            ready = select.select([self._host, self._board], [], [], wait)[0]
            if self._host in ready:
                data = os.read(self._host, 4096)
                if not self.sent:
                    os.write(self._host, self.noise)
                self.sent += len(data)
                os.write(self._board, self._damage("up", data))
            if self._board in ready:
                data = self._damage("down", os.read(self._board, 4096))
                delayed.append((time.monotonic() + self.latency, b"" if muted else data))
            while delayed and delayed[0][0] <= time.monotonic():
                os.write(self._host, delayed.popleft()[1])
            if self.events and self.sent >= self.events[0][0]:
                event = self.events.pop(0)[1]
                muted |= event == "mute"
                if event == "unplug":
                    break
                if event == "reset":  # as DTR does it
                    os.close(self._board)
                    time.sleep(0.2)
                    self._board = os.open(self.board_port, os.O_RDWR | os.O_NOCTTY)
                    os.write(self._host, self.noise)
        for end in (self._host, self._far, self._board):
            os.close(end)
