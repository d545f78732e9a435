"""A total for each class in memory: on the stack, or in the caller's array of scores."""

from __future__ import annotations

from treegen.codegen.backends.avr.arithmetic import bytes_of
from treegen.codegen.backends.avr.registers import SCRATCH, ZERO, Pool, Registers, X, Z, named
from treegen.codegen.backends.avr.tally import counts
from treegen.codegen.backends.avr.tally.base import Tally
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.records import bytes_for

SPL = 0x3D
SPH = 0x3E
SREG = 0x3F
UNROLLED = 12  # bytes of totals that fast code sets without a loop


class MemoryTotals(Tally):
    """Totals start just so high that reaching a majority sets their top bit, and with it the N flag."""

    calls_trees = True

    def take_registers(self, pool: Pool) -> None:
        leaves = self.leaves
        start = self.program.start
        self.on_stack = self.program.result == "highest"
        self.width = bytes_for(leaves.peak) if self.on_stack else 4
        self.size = self.width * len(start)
        self.stack = self.size if self.on_stack else 0
        if leaves.vectors and leaves.vectors.form == "counts":
            self.stack += len(counts.USED)
        headroom = 2 ** (8 * self.width - 1) - leaves.majority if leaves.majority else -1
        self.stops_early = headroom >= 0
        self.start = [bytes_of(total + max(0, headroom), self.width) for total in start]
        self.needs_z = bool(leaves.vectors) or len(set(self.start)) > 1 or not self.on_stack
        self.frame = pool.take(2)
        self.take_parts(pool)
        amount = None if leaves.vectors else leaves.constant("amount")
        self.fixed_amount = pool.take(bytes_for(amount)) if amount and (amount, self.width) != (1, 1) else []

    def begin(self) -> None:
        """Fill the totals from the top down. The caller's array, if there is one, is in `frame`."""
        code = self.code
        put = "push {}" if self.on_stack else "st -X, {}"
        if uneven := len(set(self.start)) > 1:
            self.tables["start"] = b"".join(self.start)[::-1]
            code.set(code.address, 0)
            code.point_into("start")
        if not self.on_stack:
            code.move(X, self.frame)
            code.add_constant(X, self.size)
        if uneven:
            with code.times(self.value, self.size):
                code.read([SCRATCH])
                code(put.format(SCRATCH))
        elif self.layout.hot and self.width == 1 and self.size <= UNROLLED:
            code.set(self.value[:1], self.start[0][0])
            code(*[put.format(self.value[0])] * self.size)
        else:
            spare = X[0] if self.on_stack else Z[0]
            with code.times(self.value, len(self.start)):
                for byte in self.start[0][::-1]:
                    if byte:
                        code(f"ldi {spare}, {byte}")
                    code(put.format(spare if byte else ZERO))
        if self.on_stack:
            code(f"in r26, {SPL}", f"in r27, {SPH}", "adiw r26, 1")
            code.move(self.frame, X)

    def leaf(self, tree: int, gain: Gain) -> None:
        for part in self.leaves.in_leaf:
            self.code.set(self.parts[part], self.leaves.values[tree][gain][part])
        self.code.go("rjmp", "count")

    def before_call(self, tree: int) -> None:
        if not self.tag_comes_late:
            self.set_tag(tree)

    def after_call(self, tree: int) -> None:
        if not self.tag_comes_late:
            self._stop_if_won(tree)

    def after_tag(self, tree: int) -> None:
        if self.tag_comes_late:
            self.code.go("rcall", "add")
            self._stop_if_won(tree)

    def _stop_if_won(self, tree: int) -> None:
        if self.stops_early and tree >= self.leaves.first_to_decide:
            self.code.go("brmi", "won" if self.layout.hot and "output" in self.parts else "highest")

    def finish(self) -> None:
        """Pop the totals, keeping the first of the highest."""
        if not self.on_stack:
            return
        code = self.code
        outputs = len(self.start)
        best = named(18, 19, 20, 21)[: self.width]
        total = named(22, 23, 26, 27)
        output = Z[: len(self.answer)]
        code.label("highest")
        code.set([*best, *self.answer, *output], 0)
        code.label("pop_total")
        code(*(f"pop {register}" for register in total[: self.width]))
        code.chain("cp", "cpc", best, total)
        code.go("brsh", "behind")
        code.move(best, total)
        code.move(self.answer, output)
        code.label("behind")
        code.add_constant(output, 1)
        code.compare_constant(output, outputs)
        code.loop("brne", "pop_total", outputs - 1)
        code.go("rjmp", "done")

        code.label("won")
        code.move(X, self.frame)
        output = list(self.parts.get("output", ()))
        if output[:1] != self.answer:  # by way of Z, as the two may overlap
            code.move(Z, output)
            code.move(self.answer, Z)
        code.add_constant(X, self.size - 1)
        # An interrupt must not see half a stack pointer. The one after `out SREG` is still held off.
        code(f"in r0, {SREG}", "cli", f"out {SPH}, r27", f"out {SREG}, r0", f"out {SPL}, r26")

    def count(self) -> None:
        code = self.code
        vectors = self.leaves.vectors
        if self.tag_comes_late:
            code("ret")
        code.label("add")
        if not vectors:
            code.set(self.fixed_amount, self.leaves.constant("amount") or 0)
            self._point_at(self.parts.get("output"), self.leaves.constant("output"))
            self._add_amount()
        else:
            code.multiply(code.address, self.parts["vector"], vectors.stride)
            code.point_into("vectors")
            if vectors.form == "counts":
                code.move(X, self.frame)
                counts.add_counts(code, self.program, self.width, self.stops_early, self.value)
            elif vectors.form == "sparse":
                self._add_sparse(vectors.output_bytes)
            else:
                self._add_dense()
        code.label("added_leaf")
        code("ret")

    def _add_dense(self) -> None:
        self.code.move(X, self.frame)
        with self.code.times(self.value[1:], len(self.start)):
            self._add_from_flash()

    def _add_sparse(self, output_bytes: int) -> None:
        code = self.code
        output = self.value[:output_bytes]
        code.label("next_output")
        code.read(output)
        code(f"bst {output[0]}, 0")
        code.shift_right(output)
        self._point_at(output, None)
        self._add_from_flash()
        code.loop("brtc", "next_output", max(len(gain) for gains in self.program.gains for gain in gains) - 1)

    def _add_from_flash(self) -> None:
        assert self.leaves.vectors
        code = self.code
        byte = self.value[0]
        for at in range(self.width):
            if stored := at < self.leaves.vectors.amount_bytes:
                code.read([byte])
            code("ld r0, X", f"{'adc' if at else 'add'} r0, {byte if stored else ZERO}", "st X+, r0")
        if self.stops_early:
            code.go("brmi", "added_leaf")

    def _point_at(self, output: Registers | None, constant: int | None) -> None:
        code = self.code
        if output and self.width > 1:
            code.multiply(X, output, self.width)
            code.add(X, self.frame)
        else:
            code.move(X, self.frame)
            if output:
                code.add(X, output)
            else:
                code.add_constant(X, (constant or 0) * self.width)

    def _add_amount(self) -> None:
        code = self.code
        if not (amount := self.parts.get("amount", self.fixed_amount)):
            code("ld r0, X", "inc r0", "st X, r0")
            return
        amount = [*amount, *[ZERO] * self.width]
        for at in range(self.width):
            code("ld r0, X", f"{'adc' if at else 'add'} r0, {amount[at]}", "st X+, r0")
