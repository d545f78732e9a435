"""A network as portable C."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.codegen.backends.c import c_text
from treegen.codegen.packing.network import GAP_BITS, PackedNetwork
from treegen.codegen.render import render

STACK = 96  # beside the values and the totals; an allowance, since the compiler decides
CODE_BYTES = 700  # on the high side for Cortex-M, RISC-V and Xtensa


@dataclass(frozen=True)
class PortableNetwork:
    packed: PackedNetwork
    cycles = 0

    @property
    def flash(self) -> int:
        return CODE_BYTES + len(self.packed.table)

    @property
    def stack(self) -> int:
        return STACK + self.packed.values + 4 * self.packed.network.outputs

    def text(self, name: str, tag: str) -> str:
        """The function for predictions calls the one for scores, so the text for scores is only a wrapper."""
        packed = self.packed
        kind = packed.input_type
        fields = {}
        record_size = 0
        for field_name, field in packed.fields.items():
            fields[field_name] = _field_text(name, record_size, field.size)
            record_size += field.size
        lowest = packed.fields["lowest"].low
        is_wide = kind.size == 4 and not kind.is_float
        return render(
            "header/network.h.j2",
            name=name,
            result=packed.result,
            table=c_text.byte_rows(c_text.even(packed.table)),
            is_float=kind.is_float,
            number_type="int64_t" if is_wide else "int32_t",
            inputs=len(packed.network.inputs),
            values=max(1, packed.values),
            outputs=packed.network.outputs,
            record_size=record_size,
            offset=fields["offset"] or packed.fields["offset"].low,
            input_size=kind.size,
            shift=fields["shift"] or packed.fields["shift"].low,
            lowest=fields["lowest"],
            least=f"{lowest}LL" if is_wide else f"{lowest}L",
            sum_shift=packed.network.shift + GAP_BITS,
            start=packed.start,
        )


def _field_text(name: str, first: int, size: int) -> str:
    """Return an expression for a number in the record at `next`, or nothing if it is not stored."""
    if size == 1:
        return f"{name}_BYTE_(next + {first})"
    cast = "int64_t" if size > 3 else "int32_t"
    parts = [f"({cast}){name}_BYTE_(next + {first + at}) << {8 * at}" for at in range(size)]
    return f"({' | '.join(parts).replace(' << 0', '')})" if parts else ""
