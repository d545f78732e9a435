"""Plain votes counted in registers."""

from __future__ import annotations

from collections.abc import Sequence

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.tally.base import Parts, Tally, has_plain_votes
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout

MOST_VOTE_WORDS = 2  # with more, they take the registers that inputs need


class PackedVotes(Tally):
    """Plain votes, counted in bit fields of a word or two (SIMD within a register).

    Each count starts so high that a majority sets its top bit, and one mask then tests every class.
    """

    kind = "votes"
    leaves_return = False

    def __init__(self, layout: Layout, name: str, classes: Sequence[str]) -> None:
        super().__init__(layout, name, classes)
        trees = len(self.program.trees)
        self.outputs = len(self.program.start)
        self.needed = trees // 2 + 1
        self.bits = next(bits for bits in (4, 8, 16, 32) if 2 ** (bits - 1) >= self.needed)
        self.head_start = 1 - trees % 2  # of the first class, which wins a tie and so needs only half
        self.per_word = 32 // self.bits
        self.words = -(-self.outputs // self.per_word)
        self.registers = ["votes", "more_votes"][: self.words]
        self.top = 1 << self.bits - 1
        self.tops = sum(self.top << at for at in range(0, 32, self.bits))

    def suits(self) -> bool:
        most_words = MOST_VOTE_WORDS if self.layout.hot else 1  # beside a table alone, an array is shorter
        return has_plain_votes(self.layout) and self.words <= most_words

    def begin(self) -> list[str]:
        start = self.tops // self.top * (self.top - self.needed)
        starts = [start + self.head_start, start]
        lines = [f"uint32_t {word} = {value:#x};" for word, value in zip(self.registers, starts)]
        return [f"/* Each class has {self.bits} bits, and a majority sets the top one. */", *lines]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        word, field = divmod(gain[0][0], self.per_word)
        return [f"{self.registers[word]} += {1 << field * self.bits:#x};"]

    def count(self, parts: Parts, tree: int) -> list[str]:
        output = c_text.grouped(parts["output"])
        if self.words == 1:
            return [f"votes += (uint32_t)1 << {output} * {self.bits};"]
        vote = f"(uint32_t)1 << {output} % {self.per_word} * {self.bits}"
        return [f"if ({output} < {self.per_word}) votes += {vote};", f"else more_votes += {vote};"]

    def after_tree(self, tree: int) -> list[str]:
        if tree + 1 + self.head_start < self.needed:
            return []
        return [f"if ({c_text.grouped(' | '.join(self.registers))} & {self.tops:#x}) goto won;"]

    def finish(self) -> list[str]:
        if self.outputs == 2:  # one of two always has a majority
            return ["won:", f"return !(votes & {self.top:#x});"]
        lines = ["votes--;"] if self.head_start else []
        if not self.layout.hot:  # the search for the highest is slower, but it is there anyway
            lines.insert(0, "won:")
        next_word = [f"  if (output == {self.per_word}) votes = more_votes;"] if self.words > 1 else []
        lines += [
            "for (uint32_t output = 0, most = 0; output < "
            f"{self.outputs}; output++, votes >>= {self.bits}) {{",
            *next_word,
            f"  if ((votes & {2 * self.top - 1}) > most) most = votes & {2 * self.top - 1}, leaf = output;",
            "}",
            self._answer("leaf"),
        ]
        if not self.layout.hot:
            return lines
        lines += ["won:", "leaf = 0;"]
        if self.words > 1:
            lines.append(f"if (!(votes & {self.tops:#x})) votes = more_votes, leaf = {self.per_word};")
        return [
            *lines,
            f"for (; !(votes & {self.top:#x}); votes >>= {self.bits}) leaf++;",
            self._answer("leaf"),
        ]
