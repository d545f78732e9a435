"""The blend as a table of bytes. `header/blend.h.j2` reads it.

First comes each class's bias. Each term then has a byte with its kind and how many numbers say which feature
it is, those numbers, its centre, its shift, and a byte of weight for each class.
"""

from __future__ import annotations

from collections.abc import Sequence

from treegen.codegen.push.needs import Needs
from treegen.signals.features import Feature
from treegen.signals.features.base import CHANNEL_FIELDS

AN_INPUT = 0  # the kind of a term whose feature is one of the model's inputs


def hidden_kinds(needs: Needs) -> dict[type[Feature], int]:
    """The number that stands for each kind in the table."""
    used = {type(feature) for feature in needs.hidden}
    return {kind: number for number, kind in enumerate((kind for kind in needs.kinds if kind in used), 1)}


def blend_table(needs: Needs) -> bytes:
    assert needs.blend
    size = needs.window.feature_type.size
    kinds = hidden_kinds(needs)
    slots = {channel: slot for slot, channel in enumerate(needs.lengths)}
    table = bytearray(_packed(needs.blend.bias, size))
    for term in needs.blend.terms:
        feature = term.feature
        if feature in needs.window.places:
            kind = AN_INPUT
            numbers = [needs.window.places[feature]]
        else:
            kind = kinds[type(feature)]
            own = (
                slots[value] if name in CHANNEL_FIELDS else value for name, value in feature.arguments.items()
            )
            numbers = [feature.first, feature.count, *own]
        table.append(kind << 4 | len(numbers))
        table += _packed([*numbers, term.centre, term.shift], size)
        table += bytes(weight & 255 for weight in term.weights)
    return bytes(table + bytes(len(table) % 2))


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
