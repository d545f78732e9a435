"""Records of bit fields, each just wide enough for the values that a model has."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

BITS = 1
BYTES = 8  # the units that a record can be padded to


def whole_bytes(bits: int) -> int:
    return (bits + 7) // 8


def bytes_for(largest: int) -> int:
    return whole_bytes(largest.bit_length())


class Field(NamedTuple):
    """A field holds `value - low`, lowest bit first. A field of no bits is the constant `low`."""

    offset: int
    bits: int
    low: int


@dataclass(frozen=True)
class Record:
    fields: Mapping[str, Field]
    bits: int

    def __getitem__(self, name: str) -> Field:
        return self.fields[name]

    def size(self) -> int:
        return whole_bytes(self.bits)

    def ends_byte(self, name: str) -> bool:
        """Whether only padding follows the field in its last byte."""
        end = self[name].offset + self[name].bits
        return not any(bits and end <= offset < end + -end % 8 for offset, bits, _ in self.fields.values())

    def encode(self, **values: int) -> int:
        record = 0
        for name, (offset, bits, low) in self.fields.items():
            if bits:
                record += (values[name] - low) << offset
        return record

    def to_bytes(self, **values: int) -> bytes:
        return self.encode(**values).to_bytes(self.size(), "little")


def fit_record(columns: Mapping[str, Collection[int]], unit: int = BYTES) -> Record:
    """Fit a field to each collection of values, in a record that is padded to a whole number of units."""
    lows = {name: int(min(values, default=0)) for name, values in columns.items()}
    widths = {name: (max(values, default=0) - lows[name]).bit_length() for name, values in columns.items()}
    slack = -sum(widths.values()) % unit
    for name, low in lows.items():  # counting from zero saves an addition, where the padding has room
        if low > 0 and widths[name] and (more := max(columns[name]).bit_length() - widths[name]) <= slack:
            lows[name] = 0
            widths[name] += more
            slack -= more

    flags = [name for name, bits in widths.items() if bits == 1]
    offsets = dict.fromkeys(widths, 0)
    end = 0
    for name in (name for name, bits in widths.items() if bits > 1):
        # Starting on a byte saves shifts. Flags are tested where they lie, so they can fill the gap.
        if (gap := -end % 8) <= slack + len(flags):
            fillers = max(0, gap - slack)
            offsets.update({flag: end + at for at, flag in enumerate(flags[:fillers])})
            flags = flags[fillers:]
            slack -= gap - fillers
            end += gap
        offsets[name] = end
        end += widths[name]
    offsets.update({flag: end + at for at, flag in enumerate(flags)})
    return Record(
        {name: Field(offsets[name], widths[name], lows[name]) for name in columns}, end + len(flags)
    )
