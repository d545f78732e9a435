"""The hot part of a tree as branch code, in an order that lets the likelier child fall through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from treegen.codegen.backends.avr.assembler import BRANCH_REACH
from treegen.codegen.backends.avr.branch.conditions import Conditions, State, columns_read
from treegen.codegen.ir.program import Node

RARE = 0.04  # below this share of the visits, a node gives up a cycle to save bytes
LOOK_AHEAD = 4


class Branches:
    def __init__(
        self, conditions: Conditions, hot: frozenset[Node], emit_exit: Callable[[Node], None]
    ) -> None:
        """`emit_exit` writes the code for a leaf or a packed subtree, which ends in a jump."""
        self.code = conditions.code
        self.conditions = conditions
        self.hot = hot
        self.emit_exit = emit_exit
        self.split_words = 2 + 2 * conditions.kind.size  # roughly
        self.words: Counter[Node] = Counter()  # by subtree
        self.subtrees: dict[tuple[int, State], str] = {}  # labels of code already written, by shape
        self.exits: dict[int, str] = {}
        self.waiting: dict[int, tuple[str, Node]] = {}  # exits to put after the next jump

    def emit(self, root: Node) -> None:
        code = self.code
        conditions = self.conditions
        for node in reversed(conditions.program.splits_under(root)):
            if node in self.hot:
                self.words[node] = self.split_words + sum(self.words[child] for child in node.children)
        todo = [(code.new_label(), root, conditions.state)]
        while todo:
            label, node, conditions.state = todo.pop()
            code.label(label)
            while node.test and node in self.hot and not self._twin(node):
                self.subtrees[node.shape, conditions.state] = label
                near, far = self._order(node)
                labels = {
                    near: code.new_label(),
                    far: code.new_label() if far in self.hot else self._exit_for(far),
                }
                conditions.emit(node, labels[node.children[0]], labels[node.children[1]], self._ahead(node))
                if far in self.hot:
                    todo.append((labels[far], far, conditions.state))
                node = near
                label = code.label(labels[near])
            self._end(node, label)
            for label, node in self.waiting.values():
                self._end(node, code.label(label), needs_place=True)
            self.waiting.clear()

    def _order(self, node: Node) -> tuple[Node, Node]:
        """The child to fall into, and the one to branch to."""
        likely, other = sorted(node.children, key=lambda child: -child.share)
        if likely not in self.hot and other in self.hot and likely.share - other.share < RARE:
            return other, likely  # a branch can go to a copy of the exit that is there anyway
        if self.words[likely] > BRANCH_REACH >= self.words[other] > 0:
            return other, likely  # the only order that a short branch allows
        return likely, other

    def _twin(self, node: Node) -> str | None:
        """Earlier code that does the same, if a jump to it is worth the time."""
        if node.share >= RARE:
            return None
        return (
            self.subtrees.get((node.shape, self.conditions.state))
            if node in self.hot
            else self.exits.get(node.shape)
        )

    def _exit_for(self, node: Node) -> str:
        earlier = self.exits.get(node.shape)
        if earlier and len(self.code.ops) - self.code.labels[earlier] + self.split_words < BRANCH_REACH:
            return earlier
        return self.waiting.setdefault(node.shape, (self.code.new_label(), node))[0]

    def _end(self, node: Node, label: str, needs_place: bool = False) -> None:
        if node.shape in self.waiting and not needs_place:
            self.code.label(self.waiting.pop(node.shape)[0])
        if twin := self._twin(node):
            self.code.go("rjmp", twin)
        else:
            self.emit_exit(node)
        if node not in self.hot:
            self.exits[node.shape] = label

    def _ahead(self, node: Node) -> list[int]:
        """The inputs read on the likeliest way down."""
        columns: list[int] = []
        while node.test and node in self.hot and len(columns) < LOOK_AHEAD:
            columns += columns_read(self.conditions.program, node.test)
            node = max(node.children, key=lambda child: child.share)
        return [column for column in columns if column not in self.conditions.kept]
