"""A network as portable C."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.pricing.cores import code_bytes, cycles_for
from treegen.codegen.packing.network import GAP_BITS, PackedNetwork
from treegen.codegen.render import render

STACK = 160  # beside the values and the totals; an allowance, since the compiler decides
# These bound the instructions of a Cortex-M0+.
FUNCTION_STEPS = 60
INPUT_STEPS = 30
RECORD_BYTE_STEPS = 5
WIDE_INPUT_STEPS = 50  # more for a float, or for an int32, which is shifted in 64 bits
STAGE_STEPS = 30
UNIT_STEPS = 40
WEIGHT_STEPS = 15


@dataclass(frozen=True)
class PortableNetwork:
    packed: PackedNetwork
    board: Board

    @property
    def pieces(self) -> Counter[str]:
        packed = self.packed
        pieces = Counter(["network", f"network for {packed.input_type.name}"])
        pieces["network of classes"] = int(packed.result != "total")
        pieces["network record byte"] = sum(field.size for field in packed.fields.values())
        pieces["network shift"] = int(packed.fields["shift"].size > 0 and not packed.input_type.is_float)
        return pieces

    @property
    def data_bytes(self) -> int:
        return len(self.packed.table)

    @property
    def flash(self) -> int:
        return code_bytes(self.pieces, self.board) + self.data_bytes

    @property
    def cycles(self) -> int:
        packed = self.packed
        network = packed.network
        each_input = INPUT_STEPS + RECORD_BYTE_STEPS * sum(field.size for field in packed.fields.values())
        if packed.input_type.size == 4:
            each_input += WIDE_INPUT_STEPS
        units = network.hidden_count + network.outputs * (len(network.stages) + 1)
        steps = FUNCTION_STEPS + each_input * len(network.inputs) + STAGE_STEPS * len(network.stages)
        return cycles_for(steps + UNIT_STEPS * units + WEIGHT_STEPS * packed.steps, self.board)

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
        is_wide = kind.size == 4 and not kind.is_float
        column = str(packed.fields["offset"].low // kind.size)
        if fields["offset"]:
            column = f"{fields['offset']} / {kind.size}" if kind.size > 1 else fields["offset"]
        shift = fields["shift"] or str(packed.fields["shift"].low)
        integer_shift = shift
        if not is_wide and max(packed.shifts, default=0) > 31:
            integer_shift = f"({shift} < 31 ? {shift} : 31)" if fields["shift"] else "31"
        least = packed.fields["lowest"].low
        lowest = [f"{least}{'LL' if is_wide else 'L'}" if least else "", fields["lowest"]]
        return render(
            "header/network.h.j2",
            name=name,
            result=packed.result,
            table=c_text.byte_rows(packed.table),
            is_float=kind.is_float,
            number_type="int64_t" if is_wide else "int32_t",
            inputs=len(packed.network.inputs),
            values=max(1, packed.values),
            outputs=packed.network.outputs,
            record_size=record_size,
            column=column,
            shift=shift,
            integer_shift=integer_shift,
            lowest=" + ".join(filter(None, lowest)),
            sum_shift=packed.network.shift + GAP_BITS,
            total=c_text.plus("totals[0]", packed.start),
        )


def _field_text(name: str, first: int, size: int) -> str:
    """Return an expression for a number in the record at `next`, or nothing if it is not stored."""
    stored = [f"{name}_BYTE_({c_text.plus('next', first + at)})" for at in range(size)]
    if size <= 1:
        return "".join(stored)
    cast = "int64_t" if size > 3 else "int32_t"
    parts = [c_text.shifted_left(f"({cast}){byte}", str(8 * at)) for at, byte in enumerate(stored)]
    return f"({' | '.join(parts)})"
