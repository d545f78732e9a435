"""The C expressions with which header/walker.h.j2 reads a packed table."""

from __future__ import annotations

from treegen.codegen.backends.c import c_text
from treegen.codegen.packing.records import BITS, BYTES, Field, Record, whole_bytes
from treegen.codegen.packing.table import Packed


def walker_values(packed: Packed, name: str, function: str) -> dict[str, object]:
    """Positions in the table count bits."""
    grids, form, kind = packed.grids, packed.format, packed.leaves.program.input_type
    base_bytes, base_low = grids.base_field

    def by_bits(field: Field) -> str:
        return c_text.plus_low(f"{function}bits_(at + {field.offset}, {field.bits})", field)

    def by_bytes(record: Record) -> dict[str, str]:
        return _in_bytes(record, name, f"{function}splits_ + at / 8")

    raw = grids.direct and not base_low and not kind.is_float and not grids.options["shift"].low
    head = (
        by_bytes(form.head)
        if form.unit == BYTES
        else {part: by_bits(f) for part, f in form.head.fields.items()}
    )
    return {
        "position_type": "unsigned" if len(packed.tables()["splits"]) < 8000 else "uint32_t",
        "end": 8 * packed.end,
        "head": head,
        "tail": form.tail,
        "sizes": form.sizes,
        "twig": by_bits(form.twig),
        "skip": by_bits(form.skip) if form.unit == BITS else by_bytes(Record({"skip": form.skip}, 0))["skip"],
        "unit": form.unit,
        "leaf_bits": form.leaf.bits,
        "leaf": " | ".join(
            f"(uint64_t){by_bits(piece)} << 32" if piece.offset else by_bits(piece)
            for piece in (Field(0, min(32, form.leaf.bits), 0), Field(32, max(0, form.leaf.bits - 32), 0))
            if piece.bits or not piece.offset
        ),
        "tree_bits": 8 * packed.tree.size(),
        "length": by_bytes(packed.tree)["length"],
        "tag": {part: by_bytes(packed.tree)[part] for part in packed.leaves.in_tag},
        "direct": grids.direct,
        "stride": 0 if grids.direct else grids.stride,
        "base": f"{c_text.little_endian(name, 'grid', 0, base_bytes)} + (uint32_t){base_low % 2**32}UL",
        "options": _in_bytes(grids.options, name, f"grid + {base_bytes}"),
        "first_term": base_bytes + grids.options.size(),
        "term": _in_bytes(grids.term, name, "term"),
        "term_size": grids.term.size(),
        "has_sums": bool(grids.options["sum"].bits or grids.options["sum"].low),
        "kinds": {grid.kind for grid in grids.grids},
        "mask_stride": grids.mask_stride,
        "is_float": kind.is_float,
        "diverts_missing": packed.diverts_missing,
        "edge_type": kind.ctype if raw else "int32_t",
    }


def _in_bytes(record: Record, name: str, pointer: str) -> dict[str, str]:
    fields = {}
    for part, field in record.fields.items():
        first, shift = divmod(field.offset, 8)
        count = whole_bytes(shift + field.bits)
        number = c_text.little_endian(name, pointer, first, min(4, count)) + f" >> {shift}" * (shift > 0)
        if count > 4:
            number = f"({number} | (uint32_t){name}_BYTE_({pointer} + {first + 4}) << {32 - shift})"
        if (shift + field.bits) % 8:
            number += f" & {c_text.integer(2**field.bits - 1)}"
        fields[part] = c_text.plus_low(f"({number})", field)
    return fields
