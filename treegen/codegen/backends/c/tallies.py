"""The C statements that add up the leaves and give the answer.

A tally gives statements for a leaf that is known when the code is written, and for one that comes out of
a table or a function. The second kind arrives in the variable `leaf`, packed as `Leaves.record` says.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from treegen.codegen.backends.c import c_text
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout

Parts = Mapping[str, str]  # an expression for each part of a leaf: output, amount or vector

MOST_VOTE_WORDS = 2  # with more, they take the registers that inputs need
FEW_SCORES = 48  # up to this many, the scores of a lone tree are written out in its leaves
UNROLLED_ZEROS = 8  # up to this many words of totals are cleared without a loop


class Tally:
    """The base class serves a lone tree, whose leaf is the answer."""

    kind = "lone"  # as the table of prices calls it
    leaves_return = True  # a known leaf ends the function
    counts_later = False  # a known leaf only sets `leaf`, and is counted at the end of its tree
    registers: Sequence[str] = ()  # the variables that change from tree to tree

    def __init__(self, layout: Layout, name: str, classes: Sequence[str]) -> None:
        self.layout = layout
        self.leaves = layout.leaves
        self.program = layout.program
        self.name = name
        self.classes = classes

    def begin(self) -> list[str]:
        return []

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        return [f"return {self.classes[gain[0][0]]};"]

    def count(self, parts: Parts, tree: int) -> list[str]:
        return [self._answer(parts["output"])]

    def after_tree(self, tree: int) -> list[str]:
        """Statements that stop early if the answer is settled. In a loop, `tree` is the last."""
        return []

    def finish(self) -> list[str]:
        return []

    def _answer(self, number: str) -> str:
        return f"return ({self.name}_answer_t){c_text.grouped(number)};"


class WrittenScores(Tally):
    """The scores of a small lone tree, set by name."""

    def begin(self) -> list[str]:
        return [
            f"scores[{at}] = {c_text.integer(start)};" for at, start in zip(self.classes, self.program.start)
        ]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        start = self.program.start
        totals = {self.classes[output]: c_text.integer(start[output] + amount) for output, amount in gain}
        return [*(f"scores[{name}] = {total};" for name, total in totals.items()), "return;"]


class OneTotal(Tally):
    """A regressor's total, or the lead of one class over the other."""

    kind = "total"
    leaves_return = False
    registers = ("total",)

    def begin(self) -> list[str]:
        return ["uint32_t total = 0;"]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        return [f"total += {c_text.integer(amount)};" for _, amount in gain]

    def count(self, parts: Parts, tree: int) -> list[str]:
        return [f"total += {parts['amount']};"]

    def after_tree(self, tree: int) -> list[str]:
        needed = -self.program.start[0]  # for the second class to win
        so_far = sum(self.leaves.most[: tree + 1])
        to_come = sum(self.leaves.most[tree + 1 :])
        lines = []
        if self.program.result == "sign" and 0 < to_come < so_far:
            if needed <= so_far:
                lines.append(f"if (total >= {c_text.integer(needed)}) return 1;")
            if needed > to_come:
                lines.append(f"if (total < {c_text.integer(needed - to_come)}) return 0;")
        return lines

    def finish(self) -> list[str]:
        start = self.program.start[0]
        if self.program.result == "sign":
            return [f"return total >= {c_text.integer(-start)};"]
        return [f"return (int32_t){c_text.grouped(c_text.plus('total', start))};"]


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
        leaves = self.leaves
        if self.program.result != "highest" or leaves.vectors or any(self.program.start) or leaves.in_tag:
            return False
        return leaves.constant("amount") == 1 and self.words <= MOST_VOTE_WORDS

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


class Totals(Tally):
    """A total for each class in an array: on the stack, or the caller's array of scores."""

    kind = "array"
    leaves_return = False
    counts_later = True

    def __init__(self, layout: Layout, name: str, classes: Sequence[str]) -> None:
        super().__init__(layout, name, classes)
        self.is_scores = self.program.result == "scores"
        self.outputs = len(self.program.start)
        self.type = "int32_t" if self.is_scores else c_text.unsigned_type(self.leaves.peak)
        self.size = 4 if self.is_scores else int(self.type[4:-2]) // 8
        self.words = -(-self.outputs * self.size // 4)
        self.clears_without_loop = bool(layout.hot) and self.words <= UNROLLED_ZEROS
        self.array = "scores" if self.is_scores else "totals"

    def begin(self) -> list[str]:
        if self.is_scores:
            lines = [f"for (int at = 0; at < {self.outputs}; at++) ((volatile int32_t *)scores)[at] = 0;"]
        else:
            lines = [
                f"union {{ {self.type} all[{self.outputs}]; volatile uint32_t words[{self.words}]; }} both;",
                f"{self.type} *totals = both.all;",
                *self._zeros(),
                '__asm__ volatile("" : "+r"(totals) : : "memory"); /* the words are now read as totals */',
            ]
        starts = [(output, start) for output, start in enumerate(self.program.start) if start]
        return lines + [f"{self.array}[{output}] = {c_text.integer(start)};" for output, start in starts]

    def _zeros(self) -> list[str]:
        """They are volatile so that they do not become a call of memset."""
        if self.clears_without_loop:
            return [f"both.words[{at}] = 0;" for at in range(self.words)]
        return [f"for (int at = 0; at < {self.words}; at++) both.words[at] = 0;"]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        return [f"leaf = {c_text.integer(self.leaves.code(tree, gain))};"]

    def count(self, parts: Parts, tree: int) -> list[str]:
        majority = self.leaves.majority if tree >= self.leaves.first_to_decide else None
        if self.leaves.vectors:
            job = "scores" if self.is_scores else "predict"
            add = f"{self.name}_{job}_add_({self.array}, {parts['vector']})"
            return [f"if ({add}) goto highest;" if majority else f"{add};"]
        total = f"{self.array}[{parts['output']}]"
        amount = c_text.grouped(parts["amount"])
        if self.is_scores:
            return [f"{total} = (int32_t)((uint32_t){total} + {amount});"]
        lines = [f"{total} = ({self.type})({total} + {amount});"]
        if majority:
            lines.append(f"if ({total} >= {c_text.integer(majority)}) {self._answer(parts['output'])}")
        return lines

    def finish(self) -> list[str]:
        if self.is_scores:
            return []
        label = ["highest:"] if self.leaves.vectors and self.leaves.majority else []
        return [
            *label,
            "leaf = 0;",
            f"for (uint32_t output = 1, most = totals[0]; output < {self.outputs}; output++) {{",
            "  if (totals[output] > most) most = totals[output], leaf = output;",
            "}",
            self._answer("leaf"),
        ]


def tally_for(layout: Layout, name: str = "", classes: Sequence[str] = ()) -> Tally:
    """The names are needed only to write statements."""
    program = layout.program
    if program.result == "leaf":
        return Tally(layout, name, classes)
    if program.result in ("sign", "total"):
        return OneTotal(layout, name, classes)
    amounts = len(program.start) + sum(len(gain) for gains in program.gains for gain in gains)
    is_small = len(program.trees) <= 1 and not layout.has_table and amounts <= FEW_SCORES
    if program.result == "scores" and is_small:
        return WrittenScores(layout, name, classes)
    votes = PackedVotes(layout, name, classes)
    return votes if votes.suits() else Totals(layout, name, classes)
