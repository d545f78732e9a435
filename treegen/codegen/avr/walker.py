"""The routine that walks a packed subtree to its leaf, and the loop over wholly packed trees."""

from __future__ import annotations

from treegen.codegen.avr.arithmetic import Arithmetic
from treegen.codegen.avr.cursor import Cursor, Stream
from treegen.codegen.avr.lookup import Lookup
from treegen.codegen.avr.registers import Pool, Registers, X, Z
from treegen.codegen.avr.tallies import Tally
from treegen.codegen.packing import Packed
from treegen.codegen.program import Node, bytes_for

WINDOW_BITS = {True: 72, False: 40}  # what the registers allow, without and with a grid to hold


class Walker:
    def __init__(self, code: Arithmetic, packed: Packed, tally: Tally, pool: Pool, value: Registers) -> None:
        self.code, self.packed, self.tally = code, packed, tally
        grids, with_skip = packed.grids, packed.head.bits + packed.skip.bits
        self.skip_in_window = packed.unit == 1 and with_skip <= WINDOW_BITS[grids.direct]  # saves a slow read
        bits = [record.bits for record in (packed.head, packed.skip, packed.leaf, packed.tag, packed.length)]
        needs_z = bool(not grids.direct or grids.masks or packed.leaves.vectors)
        kind = Stream if packed.unit == 8 and not code.far else Cursor
        self.cursor = kind(code, packed, pool, max(*bits, with_skip * self.skip_in_window), needs_z)
        self.row = pool.take(2)
        self.lookup = Lookup(self.cursor, packed, pool, value, self.row)
        self._distance = [*X, Z[0]][: len(self.cursor.position)]
        self._pages: dict[int, str] = {}

    def emit_entry(self, node: Node) -> None:
        """Leave branch code for a packed subtree. Entries near each other share their upper bytes."""
        page, low = divmod(self.packed.entries[node], 256)
        self.code.set(self.cursor.position[:1], low)
        landing = self._pages.setdefault(page, self.code.new_label("page"))
        self.code.go("rjmp", landing, rounds=("split", node.depth - 1))

    def emit_landings(self) -> None:
        """Where a tree's entries arrive. The code falls through with the leaf in the tally's registers."""
        code, call = self.code, self.code.new_label("walk")
        for page, landing in self._pages.items():
            code.label(landing)
            code.set(self.cursor.position[1:], page)
            code.go("rjmp", call)
        self._pages.clear()
        code.label(call)
        code.go("rcall", "walk")

    def emit_loop(self, trees: tuple[Node, ...]) -> None:
        code, cursor, packed, position = self.code, self.cursor, self.packed, self.cursor.position
        code.set(position, 0)
        cursor.enter()
        code.label("tree")
        cursor.take(packed.length)
        cursor.extract(self._distance, packed.length, "length")
        code.add(self._distance, position)
        code(*(f"push {register}" for register in self._distance))
        code.go("rcall", "split")
        code(*(f"pop {register}" for register in reversed(position)))
        cursor.take(packed.tag)
        for part in packed.tag.fields:
            cursor.extract(self.tally.parts[part], packed.tag, part)
        self.tally.add(len(packed.leaves.most) - 1)
        cursor.compare_with(packed.end)
        code.loop("brne", "tree", len(trees) - 1)
        code.go("rjmp", walked := code.new_label(), rounds=("split", sum(tree.depth - 1 for tree in trees)))
        code.label(walked)

    def emit_routines(self) -> None:
        code, cursor, packed, window = self.code, self.cursor, self.packed, self.cursor.window
        yes_leaf, no_leaf = packed.head["yes_leaf"], packed.head["no_leaf"]
        code.label("walk")
        cursor.enter()
        code.label("split")
        cursor.take(packed.head)
        self.lookup.emit()

        code.label("no")
        code.jump_if(window, yes_leaf, True, "no_after_leaf")
        code.jump_if(window, no_leaf, True, "leaf")
        if packed.skip.bits:
            self._skip_yes_subtree()
        code.loop("rjmp", "split")

        code.label("yes")
        code.jump_if(window, yes_leaf, True, "leaf")
        if packed.skip.bits and packed.skip.size(packed.unit) != packed.leaf.size(packed.unit):
            code.jump_if(window, no_leaf, True, "past_one_leaf")
            cursor.advance(packed.skip)
            code.loop("rjmp", "split")
        code.label("past_one_leaf")
        cursor.advance(packed.leaf)
        code.loop("rjmp", "split")

        code.label("no_after_leaf")
        code.jump_if(window, no_leaf, False, "past_one_leaf")
        cursor.advance(packed.leaf)
        code.label("leaf")
        cursor.peek(packed.leaf)
        for part in packed.leaf.fields:
            cursor.extract(self.tally.parts[part], packed.leaf, part)
        code("ret")
        cursor.emit_routines()

    def _skip_yes_subtree(self) -> None:
        code, cursor, skip = self.code, self.cursor, self.packed.skip
        distance = self._distance[: bytes_for(2**skip.bits - 1)]
        if self.skip_in_window:
            code.extract(distance, cursor.window, skip["skip"]._replace(offset=self.packed.head.bits))
            cursor.advance(skip)
        else:
            cursor.take(skip)
            if self.packed.unit == 8:
                distance = list(cursor.window[: skip.size()])
            else:
                cursor.extract(distance, skip, "skip")
        code.add(cursor.position, distance)
