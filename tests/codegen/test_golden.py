"""A few headers are kept whole, so that any change to the output shows in review.

After a change that is meant:  python -m tests.codegen.test_golden
"""

import re
from pathlib import Path

import numpy as np
import pytest

from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema
from treegen.model.model import Model
from treegen.model.tree import TreeBuilder

GOLDEN = Path(__file__).with_name("golden")


def built(outline, classes):
    """An outline is a class, or (input, threshold or set of levels, left outline, right outline)."""
    tree = TreeBuilder()

    def add(part):
        if isinstance(part, int):
            return tree.add(np.eye(classes, dtype=int)[part], 10)
        column, test, left, right = part
        node = tree.add([0] * classes, 20)
        how = {"levels": test} if isinstance(test, set) else {"threshold": test}
        tree.split(node, column, add(left), add(right), **how)
        return node

    add(outline)
    return tree.build()


def model(name, columns, classes, input_type, outlines):
    trees = tuple(built(outline, len(classes)) for outline in outlines)
    schema = Schema(tuple(columns), Column("answer", classes))
    kind = "tree" if len(trees) == 1 else "forest"
    return Model(name, kind, schema, INPUT_TYPES[input_type], trees, (0,) * len(classes))


def stairs(depth, seed):
    if depth == 0:
        return seed % 3
    return depth % 2, seed * 37 % 200, stairs(depth - 1, 2 * seed), stairs(depth - 1, 2 * seed + 1)


SKY = [Column("sky", ("clear", "cloud", "rain")), Column("wind", ("calm", "strong"))]
CLIMATE = [Column("celsius", low=-5.5, high=31.25), Column("humidity", low=20, high=95)]
RANGES = [Column("left", whole=True, low=0, high=200), Column("front", whole=True, low=0, high=200)]
MOVES = ("ahead", "stop", "turn")
CASES = {
    "walk": (model("walk", SKY, ("no", "yes"), "uint8", [(0, {2}, 0, (1, {1}, 0, 1))]), "uno", None),
    "vent": (model("vent", CLIMATE, ("open", "shut"), "float", [(0, 24.5, (1, 80, 1, 0), 0)]), "pico", None),
    "rover": (
        model("rover", RANGES, MOVES, "int16", [stairs(2, seed) for seed in (1, 2, 3)]),
        "pico",
        "speed",
    ),
    "packed": (
        model("packed", RANGES, MOVES, "int16", [stairs(4, seed) for seed in range(1, 9)]),
        "pico",
        "size",
    ),
}


def header(name):
    model, board, optimize = CASES[name]
    return render_header(model, BOARDS[board], optimize).text


@pytest.mark.parametrize("name", CASES)
def test_the_header_is_as_it_was(name):
    assert header(name) == (GOLDEN / f"{name}.h").read_text(encoding="utf-8"), __doc__


@pytest.mark.parametrize("name", CASES)
def test_no_constant_is_left_unfolded(name):
    code = re.sub(r"/\*.*?\*/", "", header(name), flags=re.S)
    assert not re.search(r"if \(!?\d+\)|<< 0\b|[+*] 0\b(?!\.|x)|\b0 \+|\* 1\b", code)


if __name__ == "__main__":
    for name in CASES:
        (GOLDEN / f"{name}.h").write_text(header(name), encoding="utf-8", newline="\n")
