"""A bound on the instructions that a C function runs: its longest path, with an allowance for each piece.

The allowances are for a Cortex-M0+, which needs the most instructions of the cores that are priced.
"""

from __future__ import annotations

from treegen.codegen.backends.c.conditions import uses_mask
from treegen.codegen.backends.c.function import Structure
from treegen.codegen.backends.c.walker import read_record
from treegen.codegen.ir.program import Node, Program, Test, runs_of
from treegen.codegen.packing.level_order import LevelOrderTable

FUNCTION = 20
KEPT_INPUT = 8
OUTPUT = 14  # to clear a total, and to compare it at the end
TREE = 16  # to count a leaf, and to see whether the answer is settled
INTEGER_TEST = 7
FLOAT_TEST = 12
LEVEL_TEST = 5  # for each level or run of levels
TERM = 6
FLOAT_TO_WHOLE = 34
WALK = 40  # to enter and leave the walker, and read the leaf
PACKED_SPLIT = 36
READ = 26  # a word of the table and its fields
QUICK_COUNT = 20  # of the ones in a word
ONE_COUNTED = 6
DECIMAL_EDGE = 30
DOUBLING = 8
VECTOR = 20
VECTOR_BYTE = 5
VECTOR_ENTRY = 14
DIVISION = 240  # by the compiler's library, on a core that has no instruction for it


def most_instructions(structure: Structure) -> int:
    program = structure.program
    hot = structure.layout.hot
    packed_split = _packed_split(structure.table, bool(hot)) if structure.table else 0
    longest: dict[Node, int] = {}

    def below(node: Node) -> int:
        if node in hot:
            return longest[node]
        return WALK + packed_split * node.depth if node.test else 0

    for node in reversed(program.splits):
        if node.test and node in hot:
            longest[node] = _test(program, node.test) + max(map(below, node.children))
    trees = sum(TREE + below(root) for root in program.trees) + _vectors(structure)
    outputs = 0 if program.result == "leaf" else len(program.start)
    return FUNCTION + KEPT_INPUT * len(structure.kept) + OUTPUT * outputs + trees


def _test(program: Program, test: Test) -> int:
    to_whole = FLOAT_TO_WHOLE if program.input_type.is_float else 0
    if terms := program.terms(test.feature):
        return INTEGER_TEST + len(terms) * (TERM + to_whole)
    if test.levels is not None:
        compares = 2 if uses_mask(test.levels) else len(runs_of(test.levels)) + 1
        return compares * LEVEL_TEST + len(test.levels) * to_whole + INTEGER_TEST
    return FLOAT_TEST if program.diverts_missing(test) else INTEGER_TEST


def _packed_split(table: LevelOrderTable, is_hurried: bool) -> int:
    program = table.program
    parts = table.sections.keys() & {"tests", "grids", "directory"}
    reads = sum(len(read_record(table, part, "", "", "").statements) for part in parts) + bool(
        table.mask_bits
    )
    steps = PACKED_SPLIT + READ * reads + (QUICK_COUNT if is_hurried else ONE_COUNTED * (table.most_ones + 1))
    to_whole = FLOAT_TO_WHOLE if program.input_type.is_float else 0
    terms = table.grids.most_terms if "terms" in table.sections else 0
    if table.decimals:
        steps += DECIMAL_EDGE + DOUBLING * table.decimals.scale.least.bit_length()
    if table.kinds != {"below"}:
        steps += to_whole
    return steps + terms * (READ + 2 * TERM + to_whole)


def _vectors(structure: Structure) -> int:
    program = structure.program
    if not (vectors := structure.layout.leaves.vectors):
        return 0
    outputs = len(program.start)
    entries = sum(max(1, *map(len, gains)) for gains in program.gains)
    trees = len(program.trees)
    if vectors.form == "counts":
        return trees * (VECTOR + 2 * DIVISION + outputs * VECTOR_ENTRY) + entries * (VECTOR + DIVISION)
    if vectors.form == "dense":
        entries = trees * outputs
    return trees * VECTOR + entries * (
        VECTOR_ENTRY + VECTOR_BYTE * (vectors.amount_bytes + vectors.output_bytes)
    )
