"""A list of AVR instructions that can tidy its jumps and tell its own size."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

_PAIRS = [
    ("breq", "brne"),
    ("brlo", "brsh"),
    ("brcs", "brcc"),
    ("brlt", "brge"),
    ("brmi", "brpl"),
    ("brhs", "brhc"),
    ("brts", "brtc"),
]
OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}
SKIPS = {"sbrc", "sbrs", "cpse"}
BRANCH_REACH = 63  # words
JUMP_REACH = 2047


@dataclass(slots=True)
class Op:
    name: str
    operands: str = ""
    target: str | None = None  # a label to branch to, jump to or call
    closes_loop: bool = False
    rounds: tuple[str, int] | None = None  # a loop's label, and how many more times it may go round
    far: int = 0  # 1: a branch goes by way of rjmp; 2: it takes jmp or call to reach the target

    @property
    def words(self) -> int:
        return bool(self.name) + (self.far if self.name in OPPOSITE else self.far // 2)


class Assembler:
    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.labels: dict[str, int] = {}  # the index of the op that follows each
        self._named = 0

    def __call__(self, *instructions: str) -> None:
        self.ops += [Op(*instruction.split(" ", 1)[:2]) for instruction in instructions]  # type: ignore[arg-type]

    def new_label(self, hint: str = "n") -> str:
        self._named += 1
        return f"{hint}{self._named}"

    def label(self, name: str) -> str:
        assert name not in self.labels
        self.labels[name] = len(self.ops)
        return name

    def go(self, how: str, target: str, rounds: tuple[str, int] | None = None) -> None:
        """A branch, `rjmp` or `rcall`. Each grows into a longer form if its target is out of reach."""
        self.ops.append(Op(how, target=target, rounds=rounds))

    def loop(self, how: str, start: str, again: int = 0) -> None:
        """Close a loop that goes round at most `again` more times, or as often as its callers say."""
        self.ops.append(Op(how, target=start, closes_loop=True, rounds=(start, again)))

    def charge(self, loop: str, rounds: int) -> None:
        """Count more rounds of a loop, here, toward the worst case. This takes no code."""
        self.ops.append(Op("", rounds=(loop, rounds)))

    def successors(self, at: int) -> Iterator[int]:
        op = self.ops[at]
        if op.name not in ("ret", "rjmp"):
            yield at + 1
        if op.name in SKIPS:
            yield at + 2
        if op.target:
            yield self.labels[op.target]

    def finish(self, has_jmp: bool) -> int:
        """Tidy up, and return the size in bytes. Chips without `jmp` are small enough for `rjmp` to wrap."""
        self._thread_jumps()
        self._drop(self._unreachable())
        while needless := self._needless_jumps():
            self._drop(needless)
        while True:
            addresses = [0, *accumulate(op.words for op in self.ops)]
            grown = False
            for op, after in zip(self.ops, addresses[1:]):
                if op.target:
                    distance = abs(addresses[self.labels[op.target]] - after)
                    far = 2 if distance > JUMP_REACH and has_jmp else int(distance > BRANCH_REACH)
                    grown |= far > op.far
                    op.far = max(op.far, far)
            if not grown:
                return 2 * addresses[-1]

    def _thread_jumps(self) -> None:
        for op in self.ops:
            while op.name == "rjmp" and op.target and not op.closes_loop:
                there = self.ops[self.labels[op.target]]
                if there.name not in ("rjmp", "ret") or (op.rounds and there.rounds):
                    break
                op.name = there.name
                op.target = there.target
                op.closes_loop = there.closes_loop
                op.rounds = op.rounds or there.rounds

    def _unreachable(self) -> set[int]:
        left = set(range(len(self.ops)))
        todo = [0]
        while todo:
            if (at := todo.pop()) in left:
                left.remove(at)
                todo += self.successors(at)
        return left

    def _needless_jumps(self) -> set[int]:
        """Jumps to the next op, and jumps that a branch can make if it is turned round."""
        entered = {self.labels[op.target] for op in self.ops if op.target}
        found = set()
        for at, (before, op) in enumerate(zip([Op("nop"), *self.ops], self.ops)):
            if op.name != "rjmp" or not op.target or op.rounds or before.name in SKIPS:
                continue
            hops_over = before.name in OPPOSITE and before.target and self.labels[before.target] == at + 1
            if self.labels[op.target] == at + 1:
                found.add(at)
            elif hops_over and at not in entered and not before.rounds and self.ops[at - 2].name not in SKIPS:
                before.name = OPPOSITE[before.name]
                before.target = op.target
                found.add(at)
        return found

    def _drop(self, dropped: set[int]) -> None:
        moved = [0, *accumulate(at not in dropped for at in range(len(self.ops)))]
        self.labels = {name: moved[at] for name, at in self.labels.items()}
        self.ops = [op for at, op in enumerate(self.ops) if at not in dropped]
