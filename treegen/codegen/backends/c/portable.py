"""One layout as portable C, for every chip that the AVR assembly does not serve."""

from __future__ import annotations

from collections.abc import Iterator

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.walker import walker_values
from treegen.codegen.ir.program import Node, Test, runs_of
from treegen.codegen.packing.layout import Layout
from treegen.codegen.packing.records import Field
from treegen.codegen.render import render

NAN_RANKS = 0x7FFFFF  # at each end, beyond the infinity
LARGEST_AVR_OBJECT = 32767
PORTABLE_STACK = 96  # beside any totals; an allowance, since the compiler decides


def most_flash(layout: Layout) -> int:
    """No compiler is at hand, so this errs on the high side for Cortex-M, RISC-V and Xtensa."""
    program = layout.program
    term_bytes = 48 if program.input_type.is_float else 12
    tests = (node.test for node in layout.hot if node.test)
    splits = sum(
        (52 if program.input_type.is_float else 28)
        + term_bytes * len(program.terms(test.feature))
        + 8 * len(test.levels or ())
        for test in tests
    )
    routines = 200 + 700 * bool(layout.packed) + 200 * bool(layout.leaves.vectors)
    tables = sum(map(len, layout.tables().values()))
    return tables + splits + routines + 48 * layout.code_trees + 12 * sum(map(bool, program.start))


def portable_code(layout: Layout, name: str, function: str) -> str:
    program, leaves = layout.program, layout.leaves
    writer = _Writer(layout, name, function)
    is_scores = program.result == "scores"
    tables = layout.tables()
    return render(
        "header/portable.h.j2",
        name=name,
        function=function,
        result=program.result,
        tables={table: c_text.byte_rows(data) for table, data in tables.items()},
        too_big_for_avr=any(len(data) > LARGEST_AVR_OBJECT for data in tables.values()),
        total_type="int32_t" if is_scores else c_text.unsigned_type(leaves.peak),
        outputs=len(program.start),
        start=[(at, c_text.integer(total)) for at, total in enumerate(program.start) if total],
        offset=c_text.integer(program.start[0] % 2**32),
        needed=c_text.integer(-program.start[0]),
        majority=leaves.majority and c_text.integer(leaves.majority),
        vectors=leaves.vectors and _vector_values(layout, name),
        parts={part: _initial(layout, part) for part in leaves.ranges},
        part_type=_index_type(max(max(values, default=0) for values in leaves.ranges.values())),
        leaf_type="uint64_t" if leaves.record.bits > 32 else _index_type(2**leaves.record.bits - 1),
        leaf={part: _leaf_part(field, leaves.record.bits) for part, field in leaves.record.fields.items()},
        trees=[
            {
                "lines": list(writer.lines(tree, root)),
                "tag": {part: c_text.integer(value) for part, value in leaves.tag(tree).items()},
                "may_decide": tree >= leaves.first_to_decide,
            }
            for tree, root in enumerate(program.trees[: layout.code_trees])
        ],
        walker=layout.packed and walker_values(layout.packed, name, function),
    )


def _among(value: str, levels: frozenset[int]) -> str:
    runs = runs_of(levels)
    if len(runs) > 2 and max(levels) < 32:
        return f"(uint32_t){value} < 32 && ({sum(1 << level for level in levels):#x}UL >> {value} & 1)"
    tests = [
        f"{value} == {run[0]}" if len(run) == 1 else f"(uint32_t){value} - {run[0]} < {len(run)}"
        for run in runs
    ]
    return c_text.joined("||", tests)


def _leaf_part(field: Field, bits: int) -> str:
    number = f"leaf >> {field.offset}" if field.offset else "leaf"
    number += f" & {c_text.integer(2**field.bits - 1)}" * (field.offset + field.bits < bits)
    return c_text.plus_low(f"({number})", field)


def _index_type(largest: int) -> str:
    return "unsigned" if largest < 2**16 else "uint32_t"


def _initial(layout: Layout, part: str) -> str:
    return c_text.integer(layout.leaves.constant(part) or 0)


def _vector_values(layout: Layout, name: str) -> dict[str, object]:
    vectors = layout.leaves.vectors
    assert vectors
    return {
        "stride": vectors.stride,
        "lead": vectors.output_bytes and c_text.little_endian(name, "entry", 0, vectors.output_bytes),
        "amount": c_text.little_endian(name, "entry", vectors.output_bytes, vectors.amount_bytes),
        "entry_bytes": vectors.output_bytes + vectors.amount_bytes,
    }


class _Writer:
    """A tree's branch code, as the body of a function that returns the code of a leaf."""

    def __init__(self, layout: Layout, name: str, function: str) -> None:
        self.layout, self.name, self.function, self.program = layout, name, function, layout.program
        self.inputs = [f"x[{at}]" for at in range(self.program.inputs)]

    def lines(self, tree: int, root: Node) -> Iterator[str]:
        """Only the smaller child is nested, which keeps well within any compiler's limit."""
        todo: list[tuple[str, Node | None]] = [("", root)]
        while todo:
            indent, node = todo.pop()
            if node is None:
                yield indent + "}"
            elif not (node.test and node in self.layout.hot):
                yield indent + self._exit(tree, node)
            else:
                inner, rest = sorted(
                    node.children, key=lambda child: (child in self.layout.hot, child.splits)
                )
                test = self._test(node.test) if inner is node.children[0] else f"!({self._test(node.test)})"
                todo.append((indent, rest))
                if inner in self.layout.hot:
                    todo += [(indent, None), (indent + "  ", inner)]
                yield f"{indent}if ({test}) {'{' if inner in self.layout.hot else self._exit(tree, inner)}"

    def _exit(self, tree: int, node: Node) -> str:
        leaves, packed = self.layout.leaves, self.layout.packed
        if packed and node.test:
            return f"return {self.function}walk_(x, {8 * packed.entries[node]});"
        return f"return {c_text.integer(leaves.record.encode(**leaves.values[tree][node.gain]))};"

    def _test(self, test: Test) -> str:
        kind, name = self.program.input_type, self.name
        if terms := self.program.terms(test.feature):
            return f"{c_text.sum_expression(name, kind, terms, self.inputs)} <= {test.limit}"
        value = self.inputs[test.feature]
        if test.levels is not None:
            value = f"{name}_whole_({value}, 0)" if kind.is_float else value
            return _among(value, test.levels)
        if not self.program.diverts_missing(test):
            return f"{value} <= {c_text.integer(test.limit)}"
        # A step makes the missing values at one end of the range wrap round to the other.
        step = (NAN_RANKS if kind.is_float else 1) * (1 if test.missing else -1)
        number = f"{name}_rank_({value})" if kind.is_float else f"(uint32_t){value}"
        moved = f"{number} {'+' if step > 0 else '-'} {abs(step)}"
        return (
            f"({'int32_t' if kind.is_float else kind.ctype})({moved}) <= {c_text.integer(test.limit + step)}"
        )
