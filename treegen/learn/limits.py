"""The flash and cycles that a model may take, and cutting grown trees down to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from treegen.boards import BOARDS, Board, find_board
from treegen.codegen import fit
from treegen.errors import DoesNotFit
from treegen.learn.grower import Grown
from treegen.learn.options import Options
from treegen.model.model import Model

CODE_BYTES, SPLIT_BYTES = 300, 3  # of a packed model; first guesses only


@dataclass(frozen=True)
class Limits:
    board: Board
    flash: int | None
    cycles: int | None

    @classmethod
    def of(cls, options: Options) -> Limits:
        board = find_board(options.board) if options.board else BOARDS["uno"]
        sizes = [size for size in (options.flash, options.board and board.free_flash) if size]
        return cls(board, min(map(int, sizes), default=None), options.max_cycles)

    def cost(self, model: Model) -> fit.Cost | None:
        """The model's least flash within the cycle limit, if it can keep that limit."""
        return fit.cheapest(model, self.board, self.cycles)

    def allow(self, model: Model) -> bool:
        return (self.flash is None and self.cycles is None) or self.holds(self.cost(model))

    def holds(self, cost: fit.Cost | None) -> bool:
        return cost is not None and (self.flash is None or cost.flash <= self.flash)

    def refuse(self, least: Model) -> DoesNotFit:
        cost, fewer = fit.smallest(least, self.board), ", or ask for fewer trees" * (len(least.trees) > 1)
        push = " That includes the features of a window." * bool(least.window)
        if self.flash is not None and cost.flash > self.flash:
            return DoesNotFit(
                f"The smallest useful {least.kind} model needs {cost.flash:,} bytes, and {self.flash:,} are "
                f"allowed. Raise --flash{fewer}.{push}"
            )
        return DoesNotFit(
            f"No useful {least.kind} model runs within {self.cycles or 0:,} cycles in the flash allowed. "
            f"Raise --max-cycles{fewer}.{push}"
        )

    def __str__(self) -> str:
        parts = [
            f"{value:,} {unit}" for value, unit in ((self.flash, "bytes"), (self.cycles, "cycles")) if value
        ]
        return " and ".join(parts)

    def largest(
        self, cost_of: Callable[[int], fit.Cost | None], most: int, guess: int = 0, slack: float = 0.004
    ) -> int:
        """The largest size from 1 to `most` that keeps the limits, give or take a share `slack`; or 0.

        Costs are slow to work out and nearly in line with the size, so most steps interpolate.
        """
        good, bad, size = 0, most + 1, min(most, guess or most)
        before, flash_before, steps = 0, CODE_BYTES, 0
        while bad - good > max(1, slack * good):
            cost, steps = cost_of(size), steps + 1
            good, bad = (size, bad) if self.holds(cost) else (good, size)
            aim = min((good + bad) // 2, 2 * size)
            if cost and self.flash:
                if (1 - slack) * self.flash <= cost.flash <= self.flash:
                    break
                slope = (cost.flash - flash_before) / (size - before)
                if slope > 0 and (steps < 5 or steps % 2):
                    aim = size + int(((1 - slack / 2) * self.flash - cost.flash) / slope)
                before, flash_before = size, cost.flash
            size = max(good + 1, min(aim, bad - 1))
        return good


def cut_to_fit(grown: Sequence[Grown], assemble: Callable[[Sequence[Grown]], Model], limits: Limits) -> Model:
    """The model with as many of the trees' splits as the limits allow, taken best first."""
    splits = sum(len(tree) // 2 for tree in grown)
    # Costing a large model takes long, so one that is unlikely to fit is not tried whole.
    if (limits.flash is None or splits * SPLIT_BYTES <= limits.flash) and limits.allow(
        whole := assemble(grown)
    ):
        return whole
    worth = np.concatenate([_worth(tree) for tree in grown])
    gain, depth = (np.concatenate([getattr(tree, name) for tree in grown]) for name in ("gain", "depth"))
    # Roots come first, as a tree with no split would vote blindly.
    ranked = np.lexsort((depth, -worth, (depth > 0) | np.isinf(worth)))[:splits]
    ends = np.cumsum([len(tree) for tree in grown])[:-1]

    def make(nodes: np.ndarray) -> Model:
        kept = np.zeros(len(worth), "?")
        kept[nodes] = True
        return assemble([tree.keeping(flags) for tree, flags in zip(grown, np.split(kept, ends))])

    def above(cap: int) -> np.ndarray:
        return ranked[depth[ranked] < cap]

    def most_of(nodes: np.ndarray, guess: int, slack: float) -> np.ndarray:
        return nodes[: limits.largest(lambda size: limits.cost(make(nodes[:size])), len(nodes), guess, slack)]

    if not limits.allow(stumps := make(above(1))):
        raise limits.refuse(stumps)
    if limits.cycles is None:
        best = most_of(ranked, (limits.flash or 0) // SPLIT_BYTES, 0.015)
        return make(best) if len(best) > len(above(1)) else stumps
    # The worst case follows the depth: find how many levels fit whole, then see if going deeper pays.
    cap = 1
    while cap < depth.max() and limits.allow(make(above(cap + 1))):
        cap += 1
    best = above(cap)
    for deeper in (1, 2, 4):
        nodes = most_of(above(cap + deeper), len(best) + 1, 0.05)
        if gain[nodes].sum() <= gain[best].sum() or len(nodes) < len(above(1)):
            break
        best = nodes
    return make(best)


def _worth(tree: Grown) -> np.ndarray:
    """By node: the best average gain that its split leads to, but no more than its parent's."""
    is_split = tree.child > 0
    total, count = np.where(is_split, tree.gain, 0), is_split.astype("f8")
    for level in reversed(tree.levels()):
        for child in (tree.child[level], tree.child[level] + 1):
            lifts = total[child] * count[level] > total[level] * count[child]
            total[level] += total[child] * lifts
            count[level] += count[child] * lifts
    worth = np.where(is_split, total / np.maximum(count, 1), -np.inf)
    for level in tree.levels():
        for child in (tree.child[level], tree.child[level] + 1):
            worth[child] = np.minimum(worth[child], worth[level])
    return worth
