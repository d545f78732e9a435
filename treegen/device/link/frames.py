"""Frames on the serial line. firmware/harness/treegen_harness.h is the other half."""

from __future__ import annotations

import re
import zlib

# These two bytes are rare in sensor readings, and absent from ASCII.
END = b"\x9e"
ESCAPE = b"\x9d"
FLIP = 0x20
LARGEST_FRAME = 63  # on the wire: what an Uno's receive buffer holds
CRC_SIZE = 4


def pack(message: bytes) -> bytes:
    checked = message + zlib.crc32(message).to_bytes(CRC_SIZE, "little")
    return re.sub(b"[%b%b]" % (END, ESCAPE), lambda found: ESCAPE + _flip(found[0]), checked) + END


def unpack(frame: bytes) -> bytes:
    """The message in the bytes before an END; empty if they are damaged."""
    checked = re.sub(b"(?s)%b(.)" % ESCAPE, lambda found: _flip(found[1]), frame)
    message = checked[:-CRC_SIZE]
    crc = checked[-CRC_SIZE:]
    return message if zlib.crc32(message).to_bytes(CRC_SIZE, "little") == crc else b""


def pack_most(head: bytes, data: bytes) -> tuple[bytes, int]:
    """A frame of `head` and as much of `data` as fits, and how many bytes that is."""
    count = min(len(data), LARGEST_FRAME - len(pack(head)))
    while (excess := len(frame := pack(head + data[:count])) - LARGEST_FRAME) > 0:
        count -= (excess + 1) // 2
    return frame, count


def _flip(byte: bytes) -> bytes:
    return bytes([byte[0] ^ FLIP])
