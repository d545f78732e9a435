"""The table of leaves that add to several totals. It has one of three forms.

dense    an amount for each output
sparse   entries of `2 * output + is_last`, then an amount
counts   for soft votes: the leaf's rows, then for each eight classes a mask and the counts that it marks,
         until all the rows are counted. A number from 128 up takes two bytes, the high one first.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from treegen.codegen.ir.program import Gain, Program
from treegen.codegen.packing.records import bytes_for

COUNTS_CODE = 300  # about the bytes of code that turning counts into amounts takes


@dataclass(frozen=True)
class Vectors:
    form: Literal["dense", "sparse", "counts"]
    data: bytes
    index: dict[Gain, int]  # times the stride, this is where a vector starts
    stride: int = 1
    output_bytes: int = 0  # in a sparse entry
    amount_bytes: int = 0


def pack_vectors(program: Program, gains: Sequence[Gain], may_count: bool) -> Vectors:
    """The smallest form. Counts are far slower to add, so they are used only with `may_count`."""
    outputs = len(program.start)
    width = bytes_for(max(amount for gain in gains for _, amount in gain))
    lead = bytes_for(2 * outputs - 1)
    dense_size = len(gains) * outputs * width
    sparse_size = sum(max(1, len(gain)) for gain in gains) * (lead + width)
    if may_count and program.counts:
        data, index = _joined(gains, (_counted(program.counts[gain]) for gain in gains))
        if len(data) + COUNTS_CODE < min(dense_size, sparse_size):
            return Vectors("counts", data, index)
    if dense_size <= sparse_size + len(gains):  # an offset is longer than an index
        data = b"".join(_dense(gain, outputs, width) for gain in gains)
        return Vectors("dense", data, {gain: at for at, gain in enumerate(gains)}, outputs * width, 0, width)
    data, index = _joined(gains, (_sparse(gain, lead, width) for gain in gains))
    return Vectors("sparse", data, index, 1, lead, width)


def _joined(gains: Sequence[Gain], records: Iterable[bytes]) -> tuple[bytes, dict[Gain, int]]:
    records = list(records)
    return b"".join(records), dict(zip(gains, accumulate(map(len, records), initial=0)))


def _dense(gain: Gain, outputs: int, width: int) -> bytes:
    record = bytearray(outputs * width)
    for output, amount in gain:
        record[output * width : (output + 1) * width] = amount.to_bytes(width, "little")
    return bytes(record)


def _sparse(gain: Gain, lead: int, width: int) -> bytes:
    return b"".join(
        (2 * output + (at >= len(gain))).to_bytes(lead, "little") + amount.to_bytes(width, "little")
        for at, (output, amount) in enumerate(gain or ((0, 0),), 1)
    )


def _counted(counts: Gain) -> bytes:
    record = _number(sum(count for _, count in counts))
    for group in range(counts[-1][0] // 8 + 1):
        members = [(output % 8, count) for output, count in counts if output // 8 == group]
        record += bytes([sum(1 << bit for bit, _ in members)])
        record += b"".join(_number(count) for _, count in members)
    return record


def _number(value: int) -> bytes:
    return bytes([value]) if value < 128 else (0x8000 + value).to_bytes(2, "big")
