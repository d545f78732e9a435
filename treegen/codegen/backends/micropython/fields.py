"""Numbers in a `bytes` table, and the Python that reads them from the table `t` at the place `i`."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

WIDE = 4  # bytes; one call of `unpack_from` is quicker than three shifts


@dataclass(frozen=True)
class Field:
    """A big-endian number. One or two bytes are read by indexing, and the first is stored less `bias`."""

    size: int
    bias: int = 0
    code: str = ""  # struct's, for a wide field

    @classmethod
    def holding(cls, numbers: Iterable[int]) -> Field:
        found = list(numbers) or [0]
        low = min(found)
        high = max(found)
        for size in (1, 2):
            bias = min(0, low >> 8 * (size - 1))
            if (high >> 8 * (size - 1)) - bias <= 255:
                return cls(size, bias)
        code = next(code for code in "Iiq" if np.iinfo(code).min <= low and high <= np.iinfo(code).max)
        return cls(struct.calcsize(f">{code}"), code=f">{code}")

    def pack(self, number: float) -> bytes:
        if self.code:
            return struct.pack(self.code, number)
        return (int(number) - (self.bias << 8 * (self.size - 1))).to_bytes(self.size, "big")

    def text(self, offset: int) -> str:
        place = f"i + {offset}" if offset else "i"
        if self.code:
            return f'unpack_from("{self.code}", t, {place})[0]'
        first = f"(t[{place}] - {-self.bias})" if self.bias else f"t[{place}]"
        return first if self.size == 1 else f"({first} << 8 | t[i + {offset + 1}])"


FLOAT = Field(WIDE, code=">f")
INT32 = Field(WIDE, code=">i")
