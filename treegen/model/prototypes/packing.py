"""Prototypes as the tables of `templates/header/derived/prototypes.h.j2`, and what that code costs."""

from __future__ import annotations

import struct
from typing import Any

from treegen.boards import Board
from treegen.boards.code_sizes import bytes_on, instruction_set
from treegen.data.derived import Price
from treegen.data.input_types import InputType
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.metric import Metric

AXIS = struct.Struct("<HBbiHh")  # column, form, exponent, least, gain, base
FORMS = {"line": 0, "log": 1, "levels": 2}
OPTIONAL = 4  # added to a form

# Bounds on the code, measured with avr-gcc at -Os.
CODE_BYTES = {
    "always": 590,
    "float": 170,
    "log": 70,
    "levels": 90,
    "optional": 60,
    "mixes": 190,
    "weights": 70,
}
FAR_READS = 1.45  # how much the code and its time grow on a chip with more than 64 KB
STACK_BYTES = 56
WIDE_STACK_BYTES = 112  # on a core of 32 bits, or one that is not known
AXIS_CYCLES = 620
MIX_CYCLES = 60  # for each weight
PROTOTYPE_CYCLES = 60
TERM_CYCLES = 32
WEIGHT_CYCLES = 34


def template_values(prototypes: Prototypes, labels: tuple[int, ...], input_type: InputType) -> dict[str, Any]:
    metric = prototypes.metric
    axes, levels = _axis_records(metric)
    records = _prototype_records(prototypes, labels)
    return {
        "tables": {"axes": axes, "levels": levels, "mixes": _mix_records(metric), "prototypes": records},
        "needs": _needs(prototypes, input_type),
        "axes": len(axes),
        "coordinates": len(axes) + len(metric.mixes),
        "first": len(axes) if metric.only_mixes else 0,
        "count": len(records),
        "record_size": len(records[0]),
        "head_size": bool(labels) + 2 * bool(prototypes.handicaps),
        "has_handicaps": bool(prototypes.handicaps),
        "slack": prototypes.slack,
    }


def price(prototypes: Prototypes, labels: tuple[int, ...], board: Board, input_type: InputType) -> Price:
    metric = prototypes.metric
    growth = FAR_READS if board.reads_far else 1
    code = bytes_on(board.core, code_parts(prototypes, input_type))
    stack = WIDE_STACK_BYTES if instruction_set(board.core) or not board.core else STACK_BYTES
    term = TERM_CYCLES + (WEIGHT_CYCLES if prototypes.weights else 0)
    cycles = len(metric.axes) * (AXIS_CYCLES + MIX_CYCLES * len(metric.mixes))
    cycles += len(prototypes) * (PROTOTYPE_CYCLES + term * metric.size) + 2 * AXIS_CYCLES
    return Price(
        flash=round(code * growth) + table_bytes(prototypes, labels),
        ram=stack + len(metric.axes) + len(metric.mixes),
        cycles=round(cycles * growth),
    )


def code_parts(prototypes: Prototypes, input_type: InputType) -> dict[str, int]:
    """An AVR's bytes for each part of the code, under the names of `boards/part_shares.csv`."""
    return {f"prototypes: {part}": CODE_BYTES[part] for part in sorted(_needs(prototypes, input_type))}


def table_bytes(prototypes: Prototypes, labels: tuple[int, ...]) -> int:
    metric = prototypes.metric
    record = bool(labels) + 2 * bool(prototypes.handicaps) + metric.size * (2 if prototypes.weights else 1)
    axes = sum(AXIS.size + len(axis.levels) + len(metric.mixes) for axis in metric.axes)
    return axes + record * len(prototypes)


def _needs(prototypes: Prototypes, input_type: InputType) -> set[str]:
    """Name the parts of the code that these prototypes use."""
    axes = prototypes.metric.axes
    wanted = {
        "always": True,
        "float": input_type.is_float,
        "log": any(axis.curve == "log" for axis in axes),
        "levels": any(axis.levels for axis in axes),
        "optional": any(axis.optional for axis in axes),
        "mixes": prototypes.metric.mixes,
        "weights": prototypes.weights,
    }
    return {part for part, is_wanted in wanted.items() if is_wanted}


def _axis_records(metric: Metric) -> tuple[list[bytes], list[bytes]]:
    """An axis of levels says where its coordinates start in `least`, and how many levels it has in `gain`."""
    records = []
    levels: list[bytes] = []
    for axis in metric.axes:
        form = FORMS[axis.curve] + (OPTIONAL if axis.optional else 0)
        if axis.levels:
            records.append(AXIS.pack(axis.column, form, 0, sum(map(len, levels)), len(axis.levels) - 1, 0))
            levels.append(bytes(axis.levels))
        else:
            records.append(AXIS.pack(axis.column, form, axis.exponent, axis.least, axis.gain, axis.base))
    return records, levels


def _mix_records(metric: Metric) -> list[bytes]:
    return [bytes(weight % 256 for weight in mix) for mix in metric.mixes]


def _prototype_records(prototypes: Prototypes, labels: tuple[int, ...]) -> list[bytes]:
    records = []
    for at, centre in enumerate(prototypes.centres):
        head = bytes(labels[at : at + 1])
        if prototypes.handicaps:
            head += prototypes.handicaps[at].to_bytes(2, "little")
        columns = (centre, prototypes.weights[at]) if prototypes.weights else (centre,)
        records.append(head + bytes(byte for coordinate in zip(*columns) for byte in coordinate))
    return records
