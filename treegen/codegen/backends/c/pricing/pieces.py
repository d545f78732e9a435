"""The pieces that a C function is made of. Each compiles to about the same bytes wherever it stands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from treegen.codegen.backends.c.conditions import NAMED_LEVELS, uses_mask
from treegen.codegen.backends.c.function import Structure
from treegen.codegen.backends.c.tally.totals import Totals
from treegen.codegen.backends.c.tally.votes import PackedVotes
from treegen.codegen.backends.c.walker import read_record
from treegen.codegen.ir.program import Node, Test, runs_of
from treegen.codegen.packing.level_order import LevelOrderTable

# In a tree with more splits than these, more and more branches are too long for a short instruction.
TREE_SIZES = (20, 50, 150, 600)
SHORT_OFFSET = 32  # inputs; a Cortex-M loads one beyond these with a longer instruction


def count_pieces(structure: Structure) -> Counter[str]:
    program = structure.program
    pieces = Counter(["function", f"{structure.tally.kind} tally"])
    pieces["kept float" if program.input_type.is_float else "kept integer"] = len(structure.kept)
    for tree, root in enumerate(structure.code_trees):
        pieces.update(_tree(structure, tree, root))
    if structure.table:
        pieces.update(_walker(structure, structure.table))
    if program.input_type.is_float and any(not program.is_plain(test) for test in program.tests):
        pieces["float to whole"] = 1
    if isinstance(structure.tally, Totals):
        pieces.update(_totals(structure, structure.tally))
    if isinstance(structure.tally, PackedVotes) and len(program.start) > 2:
        pieces[f"search of {structure.tally.words} vote words"] = 2 if structure.layout.hot else 1
    return pieces


def _width(constant: int) -> str:
    if 0 <= constant < 2**8:
        return "8-bit"
    return "12-bit" if abs(constant) < 2**11 else "16-bit" if 0 <= constant < 2**16 else "32-bit"


def _tree(structure: Structure, tree: int, root: Node) -> Iterator[str]:
    layout = structure.layout
    tally = structure.tally
    splits = [node for node in layout.program.splits_under(root) if node in layout.hot]
    exits = layout.exits[tree]
    distinct = {node.shape: node for node in splits}  # a compiler often writes equal subtrees once
    tested_above: dict[Node, frozenset[int]] = {root: frozenset()}
    for node in splits:
        assert node.test
        tested_above |= dict.fromkeys(node.children, tested_above[node] | {node.test.feature})
    yield f"{tally.kind} tree"
    if tally.after_tree(tree) or (tally.counts_later and tree >= layout.leaves.first_to_decide):
        yield "early stop"
    for node in distinct.values():
        assert node.test
        yield from _test(structure, node.test, is_loaded=node.test.feature in tested_above[node])
        yield from (f"split in a tree of over {size}" for size in TREE_SIZES if len(distinct) > size)
    yield from ["repeated split"] * (len(splits) - len(distinct))
    for uses in Counter(node.gain for node in exits if not node.test).values():
        if uses > 1 and not tally.leaves_return:
            yield "shared leaf"
    yield from ("two exits" for node in splits if layout.hot.isdisjoint(node.children))
    kind = "packed" if structure.trees_apart else tally.kind
    for gain in {node.gain for node in exits if not node.test}:
        yield f"{kind} leaf"
        if isinstance(tally, PackedVotes):
            yield f"leaf of {tally.words} vote words"
        else:
            yield f"{_width(layout.leaves.code(tree, gain))} leaf"
    if structure.table and (entries := [structure.table.numbers[node] for node in exits if node.test]):
        yield "walk for 2 vote words" if len(tally.registers) > 1 else f"{tally.kind} walk"
        yield from ("near entry" if entry < 2**8 else "far entry" for entry in entries)
        if structure.trees_apart:
            yield from ("entry by a call" for _ in entries)
    if tally.counts_later:
        yield from ("unpacked part" for _ in layout.leaves.in_leaf[1:])


def _test(structure: Structure, test: Test, is_loaded: bool) -> Iterator[str]:
    """With `is_loaded`, a split above has tested the same input, which may still be in a register."""
    program = structure.program
    kind = program.input_type
    if terms := program.terms(test.feature):
        yield from ("float term" if kind.is_float else "term" for _ in terms)
        yield f"{_width(test.limit)} limit"
        return
    if test.feature not in structure.kept or (kind.is_float and test.levels is not None):
        yield f"{kind.name} {'reload' if is_loaded else 'load'}"
        if test.feature >= SHORT_OFFSET:
            yield "far load"
    if test.levels is not None:
        if kind.is_float:
            yield "float term"
        if uses_mask(test.levels):
            yield "level mask"
        elif len(test.levels) <= NAMED_LEVELS:
            yield from ("level" for _ in test.levels)
        else:
            yield from ("run of levels" for _ in runs_of(test.levels))
    elif not kind.is_float:
        yield f"{_width(test.limit)} limit"
        if program.diverts_missing(test):
            yield "test for missing"
    elif test.feature in structure.kept:
        yield "kept float test" if structure.kept[test.feature] == test.missing else "moved float test"
    else:
        yield "float test" if test.missing == (test.limit >= 0) else "double float test"


def _walker(structure: Structure, table: LevelOrderTable) -> Iterator[str]:
    layout = structure.layout
    yield "quick walker" if layout.hot else "small walker"
    yield f"{table.window}-bit reads"
    if table.base_shift:
        yield "round bases"
    if table.decimals:
        yield "decimal edges"
    if layout.whole:
        yield f"{structure.tally.kind} loop"
    for part in table.sections.keys() & {"tests", "grids", "terms", "tags", "directory"}:
        yield from ("read" for _ in read_record(table, part, "", "", "").statements)
        for field in table.sections[part].record.fields.values():
            if field.bits:
                yield "field from a low" if field.low else "field"
    yield from (f"walker for {kind}" for kind in table.kinds)
    if "terms" in table.sections:
        yield "walker for sums"
    if table.diverts_missing:
        yield "walker for floats" if table.program.input_type.is_float else "walker for missing"


def _totals(structure: Structure, tally: Totals) -> Iterator[str]:
    yield from (f"{_width(start)} start" for start in structure.program.start if start)
    yield from ("cleared word" for _ in range(tally.words if tally.clears_without_loop else 0))
    if vectors := structure.layout.leaves.vectors:
        yield f"{vectors.form} vectors"
        yield from ("amount byte" for _ in range(vectors.amount_bytes + vectors.output_bytes))
