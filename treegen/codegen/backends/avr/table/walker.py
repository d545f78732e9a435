"""The routine that walks a packed subtree to its leaf, and the loop over wholly packed trees."""

from __future__ import annotations

from collections.abc import Sequence

from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.registers import Pool, Registers
from treegen.codegen.backends.avr.table.cursor import Cursor
from treegen.codegen.backends.avr.table.lookup import Lookup
from treegen.codegen.backends.avr.tally.base import Tally
from treegen.codegen.ir.program import Node
from treegen.codegen.packing.records import BYTES, Field, whole_bytes
from treegen.codegen.packing.table import Packed

WINDOW_BYTES = 8  # longer records are read in two goes


def most_registers(packed: Packed) -> int:
    """The most registers that a walker can need, counting those for the row's address."""
    grids = packed.grids
    form = packed.format
    window = max(form.skip.offset, form.leaf.bits + 7, form.skip.bits + 7, packed.tree.bits)
    return 2 + 4 + whole_bytes(window) + (0 if grids.direct else grids.width + 1 + grids.term.size())


class Walker:
    def __init__(
        self, code: Arithmetic, packed: Packed, tally: Tally, pool: Pool, value: Registers, row: Registers
    ) -> None:
        self.code = code
        self.packed = packed
        self.format = packed.format
        self.tally = tally
        form = self.format
        grids = packed.grids
        self.cursor = Cursor(code, form.unit, pool, bool(not grids.direct or grids.masks or tally.needs_z))
        self.lookup = Lookup(self.cursor, packed, pool, value, row, tally.spare)
        self.sizes = {kind: form.sizes[kind] for kind in form.kinds_in_use}
        longest = max(self.sizes.values())
        padding = form.unit - 1
        least = max(form.skip.offset, form.leaf.bits + padding, form.skip.bits + padding, packed.tree.bits)
        room = max(least, 8 * min(WINDOW_BYTES, len(pool.left)))
        self.in_window = longest if longest <= room else form.skip.offset  # bits
        self.cursor.window = pool.take(
            whole_bytes(max(self.in_window, packed.tree.bits, least if longest > room else 0))
        )
        self.pages: dict[int, int] = {}  # by tree: the upper bytes of `cursor.address` during its branch code

    def prepare(self, tree: int, exits: Sequence[Node]) -> None:
        """Before a tree's branch code, set the part of the address that most of its entries share."""
        if pages := [self.packed.entries[node] >> 8 for node in exits if node.test]:
            self.pages[tree] = max(set(pages), key=pages.count)
            self.code.set(self.cursor.address[1:], self.pages[tree])

    def emit_entry(self, tree: int, node: Node) -> None:
        offset = self.packed.entries[node]
        address = self.cursor.address
        self.code.set(address[:1] if offset >> 8 == self.pages.get(tree) else address, offset)
        self.code.go("rjmp", "entry", rounds=("split", node.depth - 1))

    def emit_loop(self, trees: tuple[Node, ...]) -> None:
        """A tree's record is read after the walk, so that no registers are tied up during it."""
        code = self.code
        cursor = self.cursor
        record = self.packed.tree
        address = self.cursor.address
        last_tree = len(self.packed.leaves.most) - 1
        code.set_address(address, "splits")
        code.label("tree")
        code(*(f"push {register}" for register in address))
        cursor.advance(8 * record.size())
        code.go("rcall", "walk")
        code(*(f"pop {register}" for register in reversed(address)))
        self.tally.after_call(last_tree)
        cursor.advance(8 * record.size() - cursor.read_bytes(cursor.window[: record.size()]))
        for part in self.packed.leaves.in_tag:
            code.extract(self.tally.parts[part], cursor.window, record[part], record.ends_byte(part))
        if length := record["length"].bits:
            code.add(
                address,
                code.isolate(cursor.window, record["length"].offset, length, 0, record.ends_byte("length")),
            )
        self.tally.after_tag(last_tree)
        code.compare_address(address, f"splits+{self.packed.end}")
        code.loop("brne", "tree", len(trees) - 1)
        code.charge("split", sum(tree.depth - 1 for tree in trees))

    def emit_routines(self) -> None:
        """Write the walker. It falls through at its end, with the leaf in the tally's registers."""
        code = self.code
        cursor = self.cursor
        form = self.format
        window = cursor.window
        yes_leaf = form.head["yes_leaf"]
        no_leaf = form.head["no_leaf"]
        code.label("entry")
        cursor.enter()
        code.label("walk")
        cursor.start_of_byte()
        code.label("split")
        self.moved = cursor.read(self.in_window)
        self.lookup.emit()

        code.label("no")
        code.jump_if(window, no_leaf, True, "no_leaf")
        self._go_on_if(yes_leaf, form.sizes["one leaf"])
        self._go_on_if(form.twig, form.sizes["twig"] + form.sizes["two leaves"])
        if "skip" in self.sizes:
            self._skip()

        code.label("yes_split")
        last = self.sizes.get("skip", self.sizes.get("twig", form.sizes["one leaf"]))
        if form.twig.bits or self.sizes.get("one leaf", last) != last:
            self._go_on_if(no_leaf, form.sizes["one leaf"])
        self._go_on_if(form.twig, form.sizes["twig"])
        for bits in dict.fromkeys(
            [last, *form.sizes.values(), form.sizes["twig"] + form.sizes["two leaves"]]
        ):
            code.label(f"past{bits}")
            cursor.advance(bits - self.moved)
            code.loop("rjmp", "split")

        code.label("no_leaf")
        code.jump_if(window, yes_leaf, False, "first_leaf")
        self._unpack_leaf(second=True)
        code.go("rjmp", "unpacked")

        code.label("yes")
        code.jump_if(window, yes_leaf, False, "yes_split")
        code.label("first_leaf")
        self._unpack_leaf(second=False)
        code.label("unpacked")

    def _go_on_if(self, flag: Field, bits: int) -> None:
        self.code.jump_if(self.cursor.window, flag, True, f"past{bits}")

    def _skip(self) -> None:
        skip = self.format.skip
        size = self.format.sizes["skip"]
        start, moved = self._reach(skip.offset, skip.bits)
        self.cursor.advance_by(
            skip._replace(offset=skip.offset - start), clear_above=self.format.unit == BYTES
        )
        self.cursor.advance(self.moved - moved)
        self.code.go("rjmp", f"past{size}")

    def _unpack_leaf(self, second: bool) -> None:
        form = self.format
        start, _ = self._reach(form.tail + second * form.leaf.bits, form.leaf.bits)
        for part in form.leaf.fields:
            field = form.leaf_field(second, part)
            self.code.extract(
                self.tally.parts[part], self.cursor.window, field._replace(offset=field.offset - start)
            )

    def _reach(self, offset: int, bits: int) -> tuple[int, int]:
        """Bring part of the record into the window. Returns where the window and the position then are."""
        if offset + bits <= self.in_window:
            return 0, self.moved
        start = offset - offset % self.format.unit
        self.cursor.advance(start - self.moved)
        return start, start + self.cursor.read(offset - start + bits)
