"""The splits that are not code, and all the leaves, as one `bytes` object.

A split is a head, a limit and the distance to its "no" side, and its "yes" side follows it. The head gives
the slot and the kind of test. A leaf's head comes after those: it names an output that gets the usual vote,
or says how many outputs and amounts follow. Fields are whole bytes, since Python pays for every shift.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from treegen.codegen.backends.micropython.fields import FLOAT, INT32, WIDE, Field
from treegen.codegen.backends.micropython.values import Values, scaled, threshold, whole_exponents
from treegen.codegen.ir.program import Gain, Node, Test

# The kinds of test, in the order of their heads.
FLOAT_KIND, GAP_FIRST_KIND, WHOLE_KIND, SET_KIND = range(4)
WORTH_SHARING = 0.8  # a list of the distinct amounts must shrink the leaves to this share


class Table:
    """The table for the subtrees at `roots`. Subtrees of one shape among those are stored once."""

    def __init__(self, roots: Sequence[Node], values: Values) -> None:
        self._values = values
        roots = list({root.shape: root for root in roots}.values())
        nodes = [node for root in roots for node in root.walk()]
        self.sets = bytearray()  # a bit for each level of each nominal test
        self._set_starts: dict[Test, int] = {}
        self._plan_tests(list(dict.fromkeys(node.test for node in nodes if node.test)))
        self._plan_leaves([node.gain for node in nodes if not node.test])
        self.head = Field.holding([self.first_leaf + 2 * self.outputs])
        for size in (1, 2, WIDE):
            self.jump = Field.holding([256 ** (size - 1)])
            jumps = self._jumps(nodes)
            if max(jumps.values(), default=0) < 256**size:
                break

        self.data = bytearray()
        self.starts: dict[int, int] = {}  # by shape
        for root in roots:
            self.starts[root.shape] = len(self.data)
            for node in root.walk():
                self.data += self._split(node.test, jumps[node]) if node.test else self._leaf(node.gain)

    @property
    def split_size(self) -> int:
        return self.head.size + self._limit.size + self.jump.size

    def set_start(self, test: Test) -> int:
        if test not in self._set_starts:
            self._set_starts[test] = len(self.sets)
            bits = sum(1 << level for level in test.levels or ())
            self.sets += bits.to_bytes(self._values.levels[test.feature] // 8 + 1, "little")
        return self._set_starts[test]

    @property
    def split_format(self) -> str | None:
        """If every limit is a float, this is struct's format for reading it and the jump in one call."""
        if self._limit != FLOAT or self._heads.keys() - {FLOAT_KIND, GAP_FIRST_KIND}:
            return None
        return ">f" + {1: "B", 2: "H", WIDE: "I"}[self.jump.size]

    def condition(self) -> list[str]:
        """Return the parts of a conditional expression that holds when the split at `i` says yes."""
        parts = []
        for kind, (offset, end) in self._heads.items():
            value = f"v[head {'-' if offset > 0 else '+'} {abs(offset)}]" if offset else "v[head]"
            limit = "limit" if self.split_format else self._limit_field(kind).text(self.head.size)
            text = {
                FLOAT_KIND: f"{scaled(value, self._exponent)} <= {limit}",
                GAP_FIRST_KIND: f"not {scaled(value, self._exponent)} > {limit}",
                WHOLE_KIND: f"{value} <= {limit}",
                SET_KIND: f"_SETS[{limit} + ({value} >> 3)] >> ({value} & 7) & 1",
            }[kind]
            parts.append(text if end == self.first_leaf else f"{text} if head < {end} else")
        return parts

    def _plan_tests(self, tests: list[Test]) -> None:
        self._heads: dict[int, tuple[int, int]] = {}  # by kind: what a head adds to the slot, and its end
        self.first_leaf = 0
        for kind in sorted(set(map(self._kind, tests))):
            slots = [self._values.slot(test) for test in tests if self._kind(test) == kind]
            offset = self.first_leaf - min(slots) if self.first_leaf else 0
            self.first_leaf = offset + max(slots) + 1
            self._heads[kind] = (offset, self.first_leaf)

        # Thresholds such as 7.5 are kept as small whole numbers if they all can be, and else as floats.
        thresholds = {threshold(test) for test in tests if self._values.is_on_float(test)}
        self._exponent = 0
        self._limit = FLOAT
        if all(map(math.isfinite, thresholds)):
            self._exponent = max(whole_exponents(thresholds).values())
            numbers = [int(self._number(test)) for test in tests]
            if not thresholds or max(map(abs, numbers)) < 2**16:
                self._limit = Field.holding(numbers)
        if thresholds and self._limit.size >= WIDE:
            self._exponent = 0
            self._limit = FLOAT

    def _plan_leaves(self, gains: list[Gain]) -> None:
        self.outputs = len(self._values.program.start)
        lone_amounts = Counter(gain[0][1] for gain in gains if len(gain) == 1)
        self.vote = lone_amounts.most_common(1)[0][0] if lone_amounts else 0
        others = [gain for gain in gains if not self._is_vote(gain)]
        self.has_others = bool(others)
        amounts = [amount for gain in others for _, amount in gain]
        self.output = Field.holding([self.outputs - 1]) if self.outputs > 1 else None
        self.amount = Field.holding(amounts)
        self._places = {amount: WIDE * at for at, amount in enumerate(dict.fromkeys(amounts))}
        place = Field.holding(self._places.values())
        shared_size = place.size * len(amounts) + WIDE * len(self._places)
        if shared_size < WORTH_SHARING * self.amount.size * len(amounts):
            self.amount = place
        else:
            self._places = {}
        self.amounts = b"".join(amount.to_bytes(WIDE, "big") for amount in self._places)

    def _kind(self, test: Test) -> int:
        if self._values.is_on_float(test):
            return GAP_FIRST_KIND if test.missing else FLOAT_KIND
        return WHOLE_KIND if test.levels is None else SET_KIND

    def _limit_field(self, kind: int) -> Field:
        return INT32 if self._limit == FLOAT and kind in (WHOLE_KIND, SET_KIND) else self._limit

    def _number(self, test: Test) -> float:
        if self._values.is_on_float(test):
            return threshold(test) * 2.0**self._exponent
        return test.limit if test.levels is None else self.set_start(test)

    def _jumps(self, nodes: list[Node]) -> dict[Node, int]:
        sizes: dict[Node, int] = {}
        for node in reversed(nodes):
            own_size = self.split_size if node.test else len(self._leaf(node.gain))
            sizes[node] = own_size + sum(sizes[child] for child in node.children)
        return {node: self.split_size + sizes[node.children[0]] for node in nodes if node.test}

    def _split(self, test: Test, jump: int) -> bytes:
        kind = self._kind(test)
        head = self._heads[kind][0] + self._values.slot(test)
        return self.head.pack(head) + self._limit_field(kind).pack(self._number(test)) + self.jump.pack(jump)

    def _is_vote(self, gain: Gain) -> bool:
        return len(gain) == 1 and gain[0][1] == self.vote

    def _leaf(self, gain: Gain) -> bytes:
        if self._is_vote(gain):
            return self.head.pack(self.first_leaf + gain[0][0])
        packed = self.head.pack(self.first_leaf + self.outputs + len(gain))
        for output, amount in gain:
            packed += self.output.pack(output) if self.output else b""
            packed += self.amount.pack(self._places.get(amount, amount))
        return packed
