"""A network as Python, which reads the same table as the C does."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.codegen.backends.micropython.fields import Field
from treegen.codegen.packing.network import GAP_BITS, PackedNetwork
from treegen.codegen.render import render
from treegen.model.network import MAX_FLOAT_CENTRE

CODE_BYTES = 2000
EXPONENT_BIAS = 128


@dataclass(frozen=True)
class PythonNetwork:
    packed: PackedNetwork
    cycles = 0
    stack = 0

    @property
    def flash(self) -> int:
        return CODE_BYTES + len(self.packed.table) + 8 * len(self.packed.network.inputs)

    def text(self, name: str, tag: str) -> str:
        packed = self.packed
        scalings = packed.network.inputs
        column = Field.holding(scaling.column for scaling in scalings)
        centre = Field.holding(scaling.centre for scaling in scalings)
        records = [
            bytes([scaling.exponent + EXPONENT_BIAS])
            + column.pack(scaling.column)
            + centre.pack(scaling.centre)
            for scaling in scalings
        ]
        stages = packed.table[len(scalings) * sum(field.size for field in packed.fields.values()) :]
        return render(
            "micropython/network.py.j2",
            name=name,
            packed=packed,
            table=b"".join(records) + stages,
            record_size=1 + column.size + centre.size,
            inputs_size=sum(map(len, records)),
            exponent_bias=EXPONENT_BIAS,
            column=column.text(1),
            centre=centre.text(1 + column.size),
            most=2 * MAX_FLOAT_CENTRE,
            sum_shift=packed.network.shift + GAP_BITS,
        )
