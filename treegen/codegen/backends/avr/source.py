"""Finished code and its tables, as the text of `asm` statements."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.assembler import OPPOSITE
from treegen.codegen.backends.c.c_text import byte_rows

MAX_LINES = 250  # newer compilers refuse a string of more than 32,767 bytes on AVR


def statements(code: Arithmetic, tables: Mapping[str, bytes], function: str) -> list[list[str]]:
    """Labels are numbers, which may repeat, as they do if the compiler makes two copies of the function."""
    numbers = {table: at for at, table in enumerate(tables, 1)}
    found = _batches(list(_instructions(code, numbers)))
    data = [
        line
        for table, content in tables.items()
        for line in (f"{numbers[table]}: /* {table} */", *(f" .byte {row}" for row in byte_rows(content)))
    ]
    if code.far:  # behind the code, which leaves the low 64 KB to those who can read nothing else
        return found + _batches([*data, " .balign 2"])
    # The linker puts sections of this name before all other data, however much of it the sketch has.
    section = f' .pushsection .progmem.gcc_{function},\\"a\\",@progbits'
    return found + [[section, *batch, " .popsection"] for batch in _batches(data)]


def _instructions(code: Arithmetic, tables: Mapping[str, int]) -> Iterator[str]:
    targets = sorted({code.labels[op.target] for op in code.ops if op.target})
    numbers = {at: number for number, at in enumerate(targets, len(tables) + 1)}
    names = {at: f" /* {name} */" for name, at in code.labels.items() if not re.fullmatch(r"n\d+", name)}
    for at, op in enumerate(code.ops):
        if at in numbers:
            yield f"{numbers[at]}:{names.get(at, '')}"
        if op.target:
            there = code.labels[op.target]
            operands = f"{numbers[there]}{'f' if there > at else 'b'}"
        else:
            operands = re.sub(r"@(\w+)", lambda table: f"{tables[table[1]]}f", op.operands)
        if op.far and op.name in OPPOSITE:
            yield f" {OPPOSITE[op.name]} .+{2 * op.far}"
            yield f" {'jmp' if op.far == 2 else 'rjmp'} {operands}"
        elif op.name:
            yield f" {op.name.removeprefix('r') if op.far == 2 else op.name} {operands}".rstrip()


def _batches(lines: list[str]) -> list[list[str]]:
    return [lines[at : at + MAX_LINES] for at in range(0, len(lines), MAX_LINES)]
