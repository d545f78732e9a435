"""The C function that walks a level-order table from a split to a leaf."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from treegen.codegen.backends.c import c_text
from treegen.codegen.packing.level_order import WORD, LevelOrderTable
from treegen.codegen.packing.records import Field
from treegen.codegen.render import render

LARGEST_AVR_OBJECT = 32767


class Reading(NamedTuple):
    """The statements that load one record, and an expression for each of its fields."""

    statements: list[str]
    fields: Mapping[str, str]


def read_record(table: LevelOrderTable, part: str, prefix: str, index: str, variable: str) -> Reading:
    """Load as few words as hold the fields. A field that never varies becomes a constant."""
    section = table.sections[part]
    statements: list[str] = []
    fields = {}
    word = variable
    word_start = -2 * WORD
    for name, field in sorted(section.record.fields.items(), key=lambda item: item[1].offset):
        if field.bits and field.offset + field.bits > word_start + table.window:
            word = f"{variable}{len(statements) + 1}" if statements else variable
            word_start = field.offset
            where = position(section.start + word_start, index, section.record.bits)
            statements.append(f"const uint32_t {word} = {prefix}bits_at_({where});")
        fields[name] = c_text.field_of(word, field._replace(offset=field.offset - word_start), WORD)
    return Reading(statements, fields)


def position(start: int, index: str, stride: int) -> str:
    return c_text.plus(c_text.times(c_text.grouped(index), stride), start)


def walker_code(table: LevelOrderTable, name: str, prefix: str, leaf_type: str, is_hurried: bool) -> str:
    """With `is_hurried`, branch code calls it from many places, and it counts bits by a quicker method."""
    sections = table.sections
    kind = table.program.input_type
    test = read_record(table, "tests", prefix, "split", "test")
    grid = _grid(table, prefix, test)
    has_sums = "terms" in sections
    term = read_record(table, "terms", prefix, "at", "term") if has_sums else None
    return render(
        "header/walker.h.j2",
        name=name,
        prefix=prefix,
        rows=c_text.word_rows(table.words),
        too_big_for_avr=table.size > LARGEST_AVR_OBJECT,
        statements=test.statements + grid.statements,
        reads_split=bool(test.statements),
        test={field: c_text.grouped(text) for field, text in test.fields.items()},
        column=grid.fields["column"],
        grid={field: c_text.grouped(text) for field, text in grid.fields.items()},
        edge=_edge(table, test, grid),
        scale=table.decimals and table.decimals.scale,
        corrected=_corrected(table, prefix, test),
        kinds=table.kinds,
        has_numbers=table.has_numbers,
        is_float=kind.is_float,
        diverts_missing=table.diverts_missing,
        term=term,
        term_value=term and _term_value(name, kind.is_float, term),
        mask_bits=table.mask_bits,
        mask_position=f"{position(sections['masks'].start, 'step', table.mask_bits)} + level",
        directory=read_record(table, "directory", prefix, "child / 32", "before"),
        is_hurried=is_hurried,
        window=table.window,
        shape_start=table.shape_start // 8,
        first_child=table.roots if is_hurried else table.roots + 1,
        leaf_type=leaf_type,
        leaf=_leaf(table, prefix),
    )


def _grid(table: LevelOrderTable, prefix: str, test: Reading) -> Reading:
    if not table.grids.direct:
        return read_record(table, "grids", prefix, test.fields["grid"], "grid")
    shared = table.grids.grids[0]
    base = shared.base % 2**shared.shift  # the steps hold the rest of it
    return Reading([], {"column": test.fields["grid"], "shift": str(shared.shift), "base": str(base)})


def _edge(table: LevelOrderTable, test: Reading, grid: Reading) -> str:
    step = test.fields["step"]
    if step != "0" and grid.fields["shift"] != "0":
        cast = "" if table.sections["tests"].record["step"].bits else "(uint32_t)"
        step = c_text.shifted_left(cast + c_text.grouped(step), grid.fields["shift"])
    base = grid.fields["base"]
    if table.base_shift:
        base = c_text.shifted_left(f"(uint32_t){c_text.grouped(base)}", str(table.base_shift))
    parts = [part for part in (step, base) if part != "0"] or ["0"]
    return " + ".join(map(c_text.grouped, parts)) if len(parts) > 1 else parts[0]


def _corrected(table: LevelOrderTable, prefix: str, test: Reading) -> str:
    """The rank that a float is compared with."""
    if not table.decimals:
        return "edge"
    field = table.sections["tests"].record["correction"]
    rank = f"{prefix}decimal_(edge)"
    return f"{rank} + (int32_t)({test.fields['correction']})" if field.bits else c_text.plus(rank, field.low)


def _term_value(name: str, is_float: bool, term: Reading) -> str:
    value = f"x[{term.fields['column']}]"
    exponent = c_text.grouped(term.fields["exponent"])
    if is_float:
        return f"{name}_whole_({value}, (int){exponent})"
    return f"(int32_t){value}" if exponent == "0" else f"(int32_t){value} * (1 << {exponent})"


def _leaf(table: LevelOrderTable, prefix: str) -> str:
    """The code of the last of `leaves` leaves."""
    section = table.sections["leaves"]
    bits = section.record.bits
    first = section.start - bits

    def piece(offset: int) -> str:
        word = f"{prefix}bits_at_({position(first + offset, 'leaves', bits)})"
        return c_text.field_of(word, Field(0, min(WORD, bits - offset), 0), WORD)

    return piece(0) if bits <= WORD else f"{piece(0)} | (uint64_t)({piece(WORD)}) << {WORD}"
