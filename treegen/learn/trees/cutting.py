"""Cutting grown trees down to the flash and cycles that a model may take."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from treegen.learn.budget import Limits
from treegen.learn.grow.grower import Grown
from treegen.model.model import Model


def cut_to_fit(grown: Sequence[Grown], assemble: Callable[[Sequence[Grown]], Model], limits: Limits) -> Model:
    """The model with as many of the trees' splits as the limits allow, taken best first."""
    splits = sum(tree.splits for tree in grown)
    # Costing a large model takes long, so one that is unlikely to fit is not tried whole.
    stumps = assemble([tree.keeping(tree.depth == 0) for tree in grown])
    room = limits.likely_splits(stumps)
    if splits <= room and limits.allow(whole := assemble(grown)):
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

    if not limits.allow(stumps):
        raise limits.refuse(stumps)
    if limits.cycles is None:
        best = most_of(ranked, room, 0.015)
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
    """Return the best average gain that each node's split leads to, capped at its parent's."""
    is_split = tree.child > 0
    total = np.where(is_split, tree.gain, 0)
    count = is_split.astype("f8")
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
