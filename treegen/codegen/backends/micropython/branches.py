"""The busiest splits as `if` statements, in a generator that yields where each tree goes on in the table."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

from treegen.codegen.backends.micropython.table import Table
from treegen.codegen.backends.micropython.values import SMALL_BITS, Values, scaled, threshold, whole_exponents
from treegen.codegen.ir.program import Node, Test
from treegen.codegen.packing.layout import Layout

MAX_DEPTH = 14  # MicroPython's compiler recurses over nested statements, on a small stack
MAX_SPLITS_A_TREE = 500  # its bytecode can jump 16 KB
MAX_LOCALS = 32
WORTH_A_LOCAL = 1.5  # expected reads of a slot in one prediction


class Branches:
    def __init__(self, layout: Layout, values: Values) -> None:
        self._values = values
        self._trees = layout.program.trees
        self._code: dict[Node, Test] = {}
        self.exits: list[Node] = []  # the subtrees and leaves at which the code ends
        self.amounts: dict[Node, int] = {}  # the leaves whose amount is yielded as it is, inverted
        has_one_total = layout.program.result in ("sign", "total")
        for root in self._trees:
            hot = [node for node in root.walk() if node in layout.hot]
            allowed = set(sorted(hot, key=lambda node: -node.share)[:MAX_SPLITS_A_TREE])
            todo = [(root, 0)]
            for node, depth in todo:
                if node.test and node in allowed and depth < MAX_DEPTH and self._can_be_code(node.test):
                    self._code[node] = node.test
                    todo += [(child, depth + 1) for child in node.children]
                elif has_one_total and not node.test and _amount(node) < 2**SMALL_BITS:
                    self.amounts[node] = _amount(node)
                else:
                    self.exits.append(node)

        thresholds = defaultdict(list)
        for test in filter(values.is_on_float, self._code.values()):
            thresholds[test.feature].append(threshold(test))
        self._exponents = {feature: whole_exponents(found) for feature, found in thresholds.items()}
        reads: dict[str, float] = defaultdict(float)
        for node, test in self._code.items():
            reads[self._operand(test)] += node.share
        busiest = sorted(reads, key=lambda operand: -reads[operand])[:MAX_LOCALS]
        self.locals = {text: f"v{at}" for at, text in enumerate(busiest) if reads[text] >= WORTH_A_LOCAL}

    def lines(self, table: Table) -> Iterator[str]:
        todo: list[tuple[Node | None, int, str]] = [(root, 0, "if") for root in reversed(self._trees)]
        while todo:
            node, depth, keyword = todo.pop()
            indent = "    " * depth
            if node is None:
                yield f"{indent}else:"
            elif node.test and node in self._code:
                yield f"{indent}{keyword} {self._condition(node.test, table)}:"
                yes, no = node.children
                todo += (
                    [(no, depth, "elif")] if no in self._code else [(no, depth + 1, ""), (None, depth, "")]
                )
                todo.append((yes, depth + 1, "if"))
            elif node in self.amounts:
                yield f"{indent}yield ~{self.amounts[node]}"
            else:
                yield f"{indent}yield {table.starts[node.shape]}"

    def _can_be_code(self, test: Test) -> bool:
        return not self._values.is_on_float(test) or math.isfinite(threshold(test))

    def _exponent(self, test: Test) -> int:
        return self._exponents[test.feature][threshold(test)] if self._values.is_on_float(test) else 0

    def _operand(self, test: Test) -> str:
        return scaled(f"v[{self._values.slot(test)}]", self._exponent(test))

    def _condition(self, test: Test, table: Table) -> str:
        value = self.locals.get(self._operand(test), self._operand(test))
        if self._values.is_on_float(test):
            limit = int(threshold(test) * 2.0 ** self._exponent(test))
            return f"not {value} > {limit}" if test.missing else f"{value} <= {limit}"
        if test.levels is None:
            return f"{value} <= {test.limit}"
        if len(test.levels) == 1:
            return f"{value} == {min(test.levels)}"
        return f"_SETS[{table.set_start(test)} + ({value} >> 3)] >> ({value} & 7) & 1"


def _amount(leaf: Node) -> int:
    return sum(amount for _, amount in leaf.gain)
