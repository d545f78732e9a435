"""A network as one table of bytes, which every back end reads in the same way.

It starts with a record for each scaled input: its place in the row, a shift, and the lowest value that does
not saturate.

Then it holds, for each stage: the number of hidden units, those units, a unit for each total, and two bytes
for the lead that ends the run. A unit has a byte for each weight. The top five bits are the weight, and the
low three say how far back its value lies from the last one used, starting from the newest. Weights of zero
bridge longer gaps. A gap of zero ends the unit, and that byte's top bits are the bias.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from treegen.codegen.ir.program import Result
from treegen.data.input_types import InputType
from treegen.model.model import Model
from treegen.model.network import LOWEST_VALUE, Network, Unit

GAP_BITS = 3
MAX_GAP = 2**GAP_BITS - 1
# An input is shifted right by this less its exponent. A float's own exponent is then taken off as well.
INTEGER_SHIFT = 8
FLOAT_SHIFT = 150


class Field(NamedTuple):
    """One number of an input's record, stored as its distance above `low`, lowest byte first."""

    low: int
    size: int  # 0 when it is the same for every input

    @classmethod
    def holding(cls, values: Sequence[int], from_zero: bool) -> Field:
        low = min(values, default=0)
        high = max(values, default=0)
        if from_zero and low < high:
            low = 0
        return cls(low, ((high - low).bit_length() + 7) // 8)


@dataclass(frozen=True)
class PackedNetwork:
    network: Network
    input_type: InputType
    result: Result  # "highest", "total" or "scores"
    start: int  # what a regressor adds to its total
    fields: dict[str, Field]
    shifts: list[int]  # by input
    table: bytes
    steps: int  # the weights in the table, with those that only bridge a gap

    @property
    def values(self) -> int:
        """The bytes of RAM that the scaled inputs and the hidden units take."""
        return len(self.network.inputs) + self.network.hidden_count


def pack_network(model: Model, keep_scores: bool) -> PackedNetwork:
    """Pack the model's network, for a function that answers or, with `keep_scores`, gives the totals."""
    network = model.network
    assert network
    input_type = model.input_type
    result: Result = "scores" if keep_scores else "total" if model.task.answer == "number" else "highest"
    full_shift = FLOAT_SHIFT if input_type.is_float else INTEGER_SHIFT
    columns = {
        "offset": [scaling.column * input_type.size for scaling in network.inputs],
        "shift": [full_shift - scaling.exponent for scaling in network.inputs],
        "lowest": [scaling.centre + LOWEST_VALUE for scaling in network.inputs],
    }
    fields = {name: Field.holding(values, from_zero=name != "lowest") for name, values in columns.items()}
    inputs = b"".join(
        (value - field.low).to_bytes(field.size, "little")
        for record in zip(*columns.values())
        for value, field in zip(record, fields.values())
    )

    stages = bytearray()
    steps = 0
    known = len(network.inputs)
    for stage in network.stages:
        hidden = [_packed_unit(unit, known) for unit in stage.hidden]
        known += len(hidden)
        totals = [_packed_unit(unit, known) for unit in stage.totals]
        stages += bytes([len(hidden)]) + b"".join(hidden + totals) + stage.lead.to_bytes(2, "little")
        steps += sum(len(unit) - 1 for unit in hidden + totals)
    return PackedNetwork(
        network, input_type, result, model.bias[0], fields, columns["shift"], inputs + stages, steps
    )


def _packed_unit(unit: Unit, known: int) -> bytearray:
    packed = bytearray()
    place = known
    for source, weight in zip(reversed(unit.sources), reversed(unit.weights)):
        while place - source > MAX_GAP:
            packed.append(MAX_GAP)
            place -= MAX_GAP
        packed.append((weight << GAP_BITS) % 256 + place - source)
        place = source
    packed.append((unit.bias << GAP_BITS) % 256)
    return packed
