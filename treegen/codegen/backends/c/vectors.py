"""The C function that adds a leaf to several totals."""

from __future__ import annotations

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.walker import LARGEST_AVR_OBJECT
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.render import render


def vectors_code(leaves: Leaves, name: str, prefix: str) -> str:
    vectors = leaves.vectors
    assert vectors
    is_scores = leaves.program.result == "scores"
    return render(
        "header/vectors.h.j2",
        name=name,
        prefix=prefix,
        rows=c_text.byte_rows(vectors.data),
        too_big_for_avr=len(vectors.data) > LARGEST_AVR_OBJECT,
        total_type="int32_t" if is_scores else c_text.unsigned_type(leaves.peak),
        outputs=len(leaves.program.start),
        majority=leaves.majority and c_text.integer(leaves.majority),
        units=c_text.integer(leaves.program.vote_units) if vectors.form == "counts" else "",
        start=c_text.times("vector", vectors.stride),
        head=c_text.little_endian(name, "entry", 0, vectors.output_bytes),
        amount=c_text.little_endian(name, "entry", vectors.output_bytes, vectors.amount_bytes),
        entry_bytes=vectors.output_bytes + vectors.amount_bytes,
    )
