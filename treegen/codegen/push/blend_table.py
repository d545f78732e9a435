"""The blend as a table of bytes. `header/push/blend.h.j2` reads it.

First comes each class's bias. Each term then has a byte with its kind and how many numbers say which feature
it is, those numbers, its centre, its gain and shift as one number, and a byte of weight for each class. A
blend that is spread over several pushes ends with the places at which their shares start and end.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from treegen.codegen.push.needs import Needs
from treegen.signals.blend import Term
from treegen.signals.features import Feature
from treegen.signals.features.base import CHANNEL_FIELDS

AN_INPUT = 0  # the kind of a term whose feature is one of the model's inputs


def hidden_kinds(needs: Needs) -> dict[type[Feature], int]:
    """The number that stands for each kind in the table."""
    used = {type(feature) for feature in needs.hidden}
    return {kind: number for number, kind in enumerate((kind for kind in needs.kinds if kind in used), 1)}


class BlendTable(NamedTuple):
    data: bytes
    edges: list[int]  # of the pushes' shares


@functools.lru_cache(8)
def blend_table(needs: Needs) -> BlendTable:
    assert needs.blend
    table = bytearray(_packed(needs.blend.bias, needs.window.feature_type.size))
    edges = [len(table)]
    kinds = hidden_kinds(needs)
    for share in needs.shares:
        table += b"".join(_term(needs, term, kinds) for term in share)
        edges.append(len(table))
    if needs.blend.pushes > 1:
        table += b"".join(edge.to_bytes(2, "big") for edge in edges)
    return BlendTable(bytes(table + bytes(len(table) % 2)), edges)


def _term(needs: Needs, term: Term, kinds: dict[type[Feature], int]) -> bytes:
    feature = term.feature
    if feature in needs.window.places:
        kind = AN_INPUT
        numbers = [needs.window.places[feature]]
    else:
        kind = kinds[type(feature)]
        numbers = [feature.first, feature.count]
        for name, value in feature.arguments.items():
            numbers.append(list(needs.lengths).index(value) if name in CHANNEL_FIELDS else value)
    gain = term.gain
    packed = _packed([*numbers, term.centre, gain << 5 | term.shift], needs.window.feature_type.size)
    return bytes([kind << 4 | len(numbers), *packed, *(weight >> gain & 255 for weight in term.weights)])


def _packed(numbers: Sequence[int], size: int) -> bytes:
    """A number takes one byte from -16 to 207, two from -3,840 to 4,095, and else a mark and `size` more."""
    packed = bytearray()
    for number in numbers:
        if -16 <= number < 208:
            packed.append(number + 16)
        elif -3840 <= number < 4096:
            packed += (number + (224 + 15) * 256).to_bytes(2, "big")
        else:
            packed += b"\xff" + number.to_bytes(size, "big", signed=True)
    return bytes(packed)
