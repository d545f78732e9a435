"""The board's end of a virtual serial line: a pty's master as standard output, or else a loopback socket."""

import os
import select
import socket
import sys
import time

CHUNK = 256


class Pty:
    def read(self, wait):
        if not select.select([1], [], [], wait)[0]:
            return b""
        try:
            return os.read(1, CHUNK)
        except OSError:  # nobody has the port open
            time.sleep(0.005)
            return b""

    def write(self, data):
        while data:
            data = data[os.write(1, data) :]


class Socket:
    """Prints its number for the host, and serves the one connection that comes."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            print(server.getsockname()[1], flush=True)
            self.connection = server.accept()[0]
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def read(self, wait):
        if not select.select([self.connection], [], [], wait)[0]:
            return b""
        return self.connection.recv(CHUNK) or sys.exit()

    def write(self, data):
        self.connection.sendall(data)


def open_line():
    return Pty() if os.isatty(1) else Socket()
