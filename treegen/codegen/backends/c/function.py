"""One layout as one C function, with the tables and routines that it calls.

The trees follow one another in the function, so that the votes and the busiest inputs stay in registers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.branches import branch_lines, without_idle_jumps
from treegen.codegen.backends.c.conditions import Conditions, busiest_inputs
from treegen.codegen.backends.c.tally import tally_for
from treegen.codegen.backends.c.vectors import vectors_code
from treegen.codegen.backends.c.walker import read_record, walker_code
from treegen.codegen.ir.program import Node
from treegen.codegen.names import names_for
from treegen.codegen.packing.layout import Layout
from treegen.codegen.packing.level_order import LevelOrderTable
from treegen.codegen.render import render

MOST_IN_ONE_FUNCTION = 2500  # splits; past this each tree is a function, or compilers take too long


class Structure:
    """The choices that decide what the function costs. They are made without writing any text."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.program = layout.program
        self.code_trees = layout.program.trees[: layout.code_trees]
        self.tally = tally_for(layout)
        self.trees_apart = len(layout.hot) > MOST_IN_ONE_FUNCTION and len(self.code_trees) > 1
        hot = [node for node in self.program.splits if node in layout.hot]
        self.kept = {} if self.trees_apart or len(self.code_trees) < 2 else busiest_inputs(self.program, hot)

    @cached_property
    def table(self) -> LevelOrderTable | None:
        return LevelOrderTable(self.layout) if self.layout.has_table else None


class Writer:
    def __init__(self, structure: Structure, name: str) -> None:
        self.structure = structure
        self.layout = structure.layout
        self.leaves = structure.layout.leaves
        self.name = name
        self.is_scores = structure.program.result == "scores"
        self.prefix = f"{name}_{'scores' if self.is_scores else 'predict'}_"
        names = names_for(name, structure.program.schema)
        self.conditions = Conditions(structure.program, name, names, structure.kept)
        self.tally = tally_for(self.layout, name, names.classes)
        self.leaf_type = "uint64_t" if self.leaves.record.bits > 32 else "uint32_t"

    def text(self) -> str:
        structure = self.structure
        routines = []
        if table := structure.table:
            routines.append(walker_code(table, self.name, self.prefix, self.leaf_type, bool(self.layout.hot)))
        if self.leaves.vectors and self.tally.counts_later:
            routines.append(vectors_code(self.leaves, self.name, self.prefix))
        body = [*self.conditions.declarations(), *self.tally.begin()]
        if self.layout.hot:
            body += self._hide(self.tally.registers)
        functions = {}
        for tree, root in enumerate(structure.code_trees):
            if structure.trees_apart and root in self.layout.hot:
                function = f"{self.prefix}tree{tree + 1}_"
                functions[function] = list(self._tree_apart(tree, root))
                body += [f"leaf = {function}(x);", *self._count(tree), *self.tally.after_tree(tree)]
            else:
                body += without_idle_jumps(self._tree(tree, root))
        body += [*self._loop(), *self.tally.finish()]
        if body[-1:] == ["return;"]:
            body.pop()
        if c_text.mentions(body, "leaf"):
            body.insert(0, f"{self.leaf_type} leaf = 0;")
        if not structure.program.splits:
            body.insert(0, "(void)x;")
        return render(
            "header/portable.h.j2",
            name=self.name,
            is_scores=self.is_scores,
            routines=routines,
            leaf_type=self.leaf_type,
            functions=functions,
            body=body,
        )

    def _walk(self, node: Node) -> str:
        assert self.structure.table
        return f"{self.prefix}walk_(x, {self.structure.table.numbers[node]})"

    def _count(self, tree: int, tag: Mapping[str, str] | None = None) -> list[str]:
        """Count the leaf that is in the variable `leaf`."""
        leaves = self.leaves
        parts = {part: c_text.integer(min(values, default=0)) for part, values in leaves.ranges.items()}
        parts |= tag or {part: c_text.integer(value) for part, value in leaves.tag(tree).items()}
        for part, field in leaves.record.fields.items():
            parts[part] = c_text.field_of("leaf", field, leaves.record.bits)
        return self.tally.count(parts, tree)

    def _tree_apart(self, tree: int, root: Node) -> Iterator[str]:
        def exit_for(node: Node) -> list[str]:
            leaf = self._walk(node) if node.test else c_text.integer(self.leaves.code(tree, node.gain))
            return [f"return {leaf};"]

        return branch_lines(root, self.layout.hot, self.conditions, exit_for)

    def _tree(self, tree: int, root: Node) -> Iterator[str]:
        """Leaves that do the same share their code, and all packed subtrees share one call of the walker."""
        tally = self.tally
        label = f"tree{tree + 1}_"
        if len(self.structure.program.trees) > 1:
            yield from ("", f"/* Tree {tree + 1} */")
        if root.test and root not in self.layout.hot:
            yield from (f"leaf = {self._walk(root)};", *self._count(tree), *tally.after_tree(tree))
            return
        exits = self.layout.exits[tree]
        uses = Counter(node.gain for node in exits if not node.test)
        repeated = [] if tally.leaves_return else [gain for gain, count in uses.items() if count > 1]
        shared = {gain: f"{label}leaf{at}" for at, gain in enumerate(repeated, 1)}
        ending = [] if tally.leaves_return else [f"goto {label}done;"]

        def exit_for(node: Node) -> list[str]:
            if node.test:
                assert self.structure.table
                return [f"leaf = {self.structure.table.numbers[node]};", f"goto {label}walk;"]
            if node.gain in shared:
                return [f"goto {shared[node.gain]};"]
            return [*tally.known_leaf(tree, node.gain), *ending]

        yield from branch_lines(root, self.layout.hot, self.conditions, exit_for)
        for gain, own_label in shared.items():
            yield " ".join([f"{own_label}: {self.name}_SHARE_();", *tally.known_leaf(tree, gain), *ending])
        if any(node.test for node in exits):
            yield f"{label}walk: leaf = {self.prefix}walk_(x, (uint32_t)leaf);"
            if not tally.counts_later:
                yield from self._count(tree)
        if not tally.leaves_return:
            yield from [f"{label}done:;"] if uses else []
            counted = ["leaf"] if tally.counts_later else tally.registers
            yield from self._hide(["x", *counted, *(f"x{column}" for column in self.structure.kept)])
            if tally.counts_later:
                yield from self._count(tree)
            yield from tally.after_tree(tree)

    def _hide(self, variables: Sequence[str]) -> list[str]:
        """A compiler that knew these values would copy the start of a tree into each leaf of the last."""
        if len(self.structure.program.trees) < 2 or not variables:
            return []
        return [" ".join(f"{self.name}_KEEP_({variable});" for variable in variables)]

    def _loop(self) -> Iterator[str]:
        """Walk the trees that are wholly in the table. They are its first splits."""
        if not (self.layout.whole and self.structure.table):
            return
        tag = read_record(self.structure.table, "tags", self.prefix, "tree", "tag")
        last = len(self.structure.program.trees) - 1
        lines = [f"leaf = {self.prefix}walk_(x, tree);", *tag.statements, *self._count(last, tag.fields)]
        yield from ("", f"for (uint32_t tree = 0; tree < {len(self.layout.whole)}; tree++) {{")
        yield from (f"  {line}" for line in [*lines, *self.tally.after_tree(last)])
        yield "}"
