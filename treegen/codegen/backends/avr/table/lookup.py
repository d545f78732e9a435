"""Deciding the test of a packed split: find its grid, load its value, and compare."""

from __future__ import annotations

from treegen.codegen.backends.avr import floats
from treegen.codegen.backends.avr.registers import SCRATCH, ZERO, Pool, Registers, X, Z
from treegen.codegen.backends.avr.table.cursor import Cursor
from treegen.codegen.packing.records import Field, bytes_for
from treegen.codegen.packing.table import Packed


class Lookup:
    """The code that decides a packed test. It ends by going to the label `yes` or `no`."""

    def __init__(
        self, cursor: Cursor, packed: Packed, pool: Pool, value: Registers, row: Registers, idle: Registers
    ) -> None:
        """`idle` registers are not in use until a leaf is reached."""
        self.code = cursor.code
        self.cursor = cursor
        self.packed = packed
        self.value = value
        self.row = row
        self.head = packed.format.head
        self.grids = packed.grids
        grids = self.grids
        self.kind = packed.grids.program.input_type
        self.wide = value[: grids.width]
        has_base = grids.base_field[0] or grids.options["sum"].bits or grids.options["sum"].low
        sizes = [grids.width if has_base else 0, grids.options.size(), grids.term.size()]
        spare = iter([*idle, *pool.take(max(0, sum(sizes) - len(idle)))])
        self.base, self.options, self.term = ([next(spare) for _ in range(size)] for size in sizes)

    def emit(self) -> None:
        code = self.code
        grids = self.grids
        if grids.direct:
            self._load(self.cursor.window, self.head["grid"], self._ends_byte("grid"))
        else:
            self._open_grid()
            code.label("term")
            code.read(self.term)
            self._load(self.term, grids.term["column"], grids.term.ends_byte("column"))
            code.jump_if(self.options, grids.options["sum"], False, "plain")
            self._add_term()
        code.label("plain")
        code.jump_if(self.options, grids.options["below"], False, "levels")
        if self.kind.is_float:
            floats.rank_or_jump(code, "missing")
        elif self.packed.diverts_missing:
            code.compare_constant(self.value[: self.kind.size], int(self.kind.missing))
            code.go("breq", "missing")
        code.widen(self.wide, self.kind.size, self.kind.low < 0)
        code.label("compare")
        self._below()
        code.label("missing")
        code.jump_if(self.cursor.window, self.head["missing"], True, "yes")
        code.go("rjmp", "no")
        code.label("levels")
        self._levels()

    def _open_grid(self) -> None:
        code = self.code
        (size, low) = self.grids.base_field
        number = self.value[: max(1, bytes_for(self.grids.numbers[-2]))]
        code.extract(number, self.cursor.window, self.head["grid"])
        if self.grids.stride:
            code.multiply(code.address, number, self.grids.stride)
            code.point_into("grids")
        code.read(self.base[:size])
        code.set(self.base[size:], 0 if size else low)
        code.add_constant(self.base, low if size else 0)
        code.read(self.options)

    def _load(self, record: Registers, column: Field, clear_above: bool) -> None:
        code = self.code
        size = self.kind.size
        reach = min(column.low + 2**column.bits, self.grids.program.inputs) * size
        offset = X[: max(1, bytes_for(reach - 1))]
        scale = size.bit_length() - 1
        if len(offset) == 1 and 0 < scale <= column.offset % 8 <= 8 - column.bits and column.bits:
            # Leave it shifted, as the size of an input asks, and clear the bits below.
            code.extract(
                offset, record, Field(column.offset - scale, column.bits + scale, 0), clear_above=True
            )
            code.mask(X[0], 2**column.bits - 1 << scale)
            code.add_constant(offset, column.low * size)
        else:
            code.extract(offset, record, column, clear_above)
            code.shift_left(offset, scale)
        if len(offset) == 2:
            code.add(X, self.row)
        else:
            code(f"add r26, {self.row[0]}", f"mov r27, {self.row[1]}", "adc r27, r1")
        code(*(f"ld {register}, X+" for register in self.value[:size]))

    def _add_term(self) -> None:
        """Take the term from the base. What is left, against a value of 0, then decides the test."""
        code = self.code
        term = self.grids.term
        exponent = self.grids.term["exponent"]
        if self.kind.is_float:
            code.extract(X[1:], self.term, exponent._replace(low=exponent.low - floats.WHOLE_BIAS))
            code("neg r27")
            code.go("rcall", "whole")
        code.widen(self.wide, min(2, self.kind.size), self.kind.low < 0)
        if not self.kind.is_float and (exponent.bits or exponent.low):
            code.extract(X[:1], self.term, exponent)
            with code.repeat(X[0], exponent.low + 2**exponent.bits - 1):
                code.shift_left(self.wide)
        code.jump_if(self.term, term["minus"], True, "minus")
        code.subtract(self.base, self.wide)
        code.go("rjmp", "added")
        code.label("minus")
        code.add(self.base, self.wide)
        code.label("added")
        if (last := term["last"]).bits:
            code(f"sbrs {self.term[last.offset // 8]}, {last.offset % 8}")
            code.loop("rjmp", "term")
        code.set(self.wide, 0)
        code.charge("term", self.grids.most_terms - 1)
        code.go("rjmp", "compare")

    def _below(self) -> None:
        code = self.code
        shift = self.grids.options["shift"]
        low = self.grids.base_field[1]
        less = "brlo" if len(self.wide) == 1 and self.kind.low == 0 else "brlt"
        if self.base or low or shift.bits or shift.low or not self.head["step"].bits:
            if self.base:
                code.subtract(self.wide, self.base)
            else:
                code.subtract_constant(self.wide, low)
            code.go(less, "yes")
            less = "brlo"  # the distance from the base is unsigned
        if self.head["step"].bits:
            if shift.bits or shift.low > 1:
                code.extract(X[:1], self.options, shift)
                with code.repeat(X[0], max(grid.shift for grid in self.grids.grids)):
                    code.shift_right(self.wide)
            else:
                code.shift_right(self.wide, shift.low)
            self._compare_step(self.wide)
            code.go(less, "yes")
        code.go("rjmp", "no")

    def _compare_step(self, value: Registers) -> None:
        """The step starts the record, so only its top byte can need a mask."""
        whole, spare = divmod(self.head["step"].bits, 8)
        step = list(self.cursor.window[:whole])
        if spare and self._ends_byte("step") and not self.head["step"].offset:
            step.append(self.cursor.window[whole])
        elif spare:
            self.code.extract(
                X[:1], self.cursor.window, Field(self.head["step"].offset + 8 * whole, spare, 0)
            )
            step.append(X[0])
        self.code.chain("cp", "cpc", [*value, *[ZERO] * (len(step) - len(value))], step)

    def _ends_byte(self, field: str) -> bool:
        form = self.packed.format
        end = self.head[field].offset + self.head[field].bits
        return self.head.ends_byte(field) and form.tail >= end + -end % 8

    def _levels(self) -> None:
        code = self.code
        grids = self.grids
        if self.kind.is_float:
            code(f"ldi r27, {floats.WHOLE_BIAS}")
            code.go("rcall", "whole")
        level = self.value[: 2 if self.kind.is_float else self.kind.size]
        code.jump_if(self.options, grids.options["equal"], False, "among")
        self._compare_step(level)
        code.go("breq", "yes")
        code.go("rjmp", "no")

        code.label("among")
        if grids.masks:
            self._among(level)

    def _among(self, level: Registers) -> None:
        code = self.code
        grids = self.grids
        if 8 * grids.mask_stride < 256 ** len(level):
            code.compare_constant(level, 8 * grids.mask_stride)
            code.go("brsh", "no")
        number = X[: 1 + (len(grids.masks) > 256)]
        step = self.head["step"]
        code.extract(number, self.cursor.window, step._replace(bits=min(step.bits, 8 * len(number))))
        code.multiply(Z, number, grids.mask_stride)
        code.set(code.address[2:], 0)
        code(f"mov r27, {level[0]}")
        if grids.mask_stride > 1:
            code("andi r27, 7")
            code.shift_right(level[:2], 3)
            code.add(Z, level)
        code.point_into("masks")
        code.read([SCRATCH])
        with code.repeat(X[1], 7):
            code.shift_right([SCRATCH])
        code(f"sbrc {SCRATCH}, 0")
        code.go("rjmp", "yes")
        code.go("rjmp", "no")
