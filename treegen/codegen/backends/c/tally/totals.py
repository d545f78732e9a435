"""A total for each class in memory."""

from __future__ import annotations

from collections.abc import Sequence

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.tally.base import Parts, Tally, has_plain_votes
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout

UNROLLED_ZEROS = 8  # up to this many words of totals are cleared without a loop
SHORT_ZEROS = 4  # and up to this many, that takes less code too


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
        self.clears_without_loop = self.words <= (UNROLLED_ZEROS if layout.hot else SHORT_ZEROS)
        self.array = "scores" if self.is_scores else "totals"

    def begin(self) -> list[str]:
        if self.is_scores:
            lines = [f"for (int at = 0; at < {self.outputs}; at++) ((volatile int32_t *)scores)[at] = 0;"]
        else:
            lines = [
                "#ifdef __GNUC__ /* which would clear the array by calling memset */",
                f"union {{ {self.type} all[{self.outputs}]; volatile uint32_t words[{self.words}]; }} both;",
                f"{self.type} *totals = both.all;",
                *self._zeros(),
                '__asm__ volatile("" : "+r"(totals) : : "memory"); /* the words are now read as totals */',
                "#else",
                f"{self.type} totals[{self.outputs}] = {{0}};",
                "#endif",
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


class Leader(Totals):
    """Plain votes beside a table alone. Following the leader takes less code than a search at the end.

    A class's rank is 256 times its votes, less its number, so that the first class wins a tie.
    """

    kind = "leader"

    def suits(self) -> bool:
        is_a_loop = not self.layout.hot and bool(self.layout.whole)
        return is_a_loop and has_plain_votes(self.layout) and 2 < self.outputs <= 256

    def begin(self) -> list[str]:
        return [
            *super().begin(),
            "int32_t best = 0; /* 256 times the leader's votes, less its number */",
        ]

    def count(self, parts: Parts, tree: int) -> list[str]:
        output = c_text.grouped(parts["output"])
        trees = len(self.program.trees)
        settled = 256 * (trees // 2) + trees % 2  # a majority, or half for the first class
        return [
            f"const int32_t rank = 256 * (int32_t)++totals[{output}] - (int32_t){output};",
            "if (rank > best) best = rank;",
            f"if (best >= {settled}) break;",
        ]

    def finish(self) -> list[str]:
        return [self._answer("-best")]
