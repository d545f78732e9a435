"""The one tree grower. Learners differ in its criterion, and in the rows and amounts that they give it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.jit import job_of
from treegen.learn.grow import kernel as inner
from treegen.learn.grow.bins import Binned
from treegen.learn.options import Options
from treegen.model.tree import LEAF, Tree

STEPS_PER_CELL = 40  # roughly, to grow one tree
UNLIMITED = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree over bins. A split's children are `child` and `child + 1`; a leaf's `child` is 0."""

    feature: np.ndarray
    cut: np.ndarray  # the last bin on the left
    missing_left: np.ndarray
    members: np.ndarray  # (nodes, bins): a nominal split's 1 for left, 2 for right, 0 where no row came
    child: np.ndarray
    depth: np.ndarray
    size: np.ndarray  # rows
    gain: np.ndarray
    totals: np.ndarray

    def __len__(self) -> int:
        return len(self.child)

    @property
    def splits(self) -> int:
        return len(self) // 2

    def levels(self) -> list[np.ndarray]:
        """The splits at each depth, from the root down."""
        splits = np.flatnonzero(self.child)
        splits = splits[np.argsort(self.depth[splits], kind="stable")]
        return np.split(splits, np.flatnonzero(np.diff(self.depth[splits])) + 1)

    def keeping(self, splits: np.ndarray) -> Grown:
        """The tree in which every split that is not flagged has become a leaf."""
        alive = np.zeros(len(self), "?")
        alive[0] = True
        for level in self.levels():
            alive[self.child[level]] = alive[self.child[level] + 1] = alive[level] & splits[level]
        child = np.where(splits & (self.child > 0), np.cumsum(alive)[self.child] - 1, 0)
        return Grown(**{name: array[alive] for name, array in vars(replace(self, child=child)).items()})

    def sides(self, binned: Binned) -> np.ndarray:
        """(nodes, bins): 1 where a split sends the bin to its second child, as `tree` does."""
        nodes = np.arange(len(self))
        feature = np.maximum(self.feature, 0)
        sides = np.arange(binned.bins.max() + 1) > self.cut[:, None]
        sides[nodes, binned.bins[feature]] = self.missing_left == 0
        if (nominal := nodes[binned.nominal[feature] & (self.child > 0)]).size:
            members = self.members[nominal]
            named = self._named_side(nominal)[:, None]
            sides[nominal, : members.shape[1]] = (members == named) == (named == 2)
        return sides.view("u1")

    def leaves_reached(self, binned: Binned) -> np.ndarray:
        """Return the leaf of each row."""
        sides = self.sides(binned)
        nodes = np.zeros(binned.codes.shape[1], int)
        while (rows := np.flatnonzero(self.child[nodes])).size:
            at = nodes[rows]
            nodes[rows] = self.child[at] + sides[at, binned.codes[self.feature[at], rows]]
        return nodes

    def _named_side(self, nodes: np.ndarray) -> np.ndarray:
        """Whose levels each nominal split lists: a lone level's side, or else the side with fewer rows."""
        first, second = ((self.members[nodes] == side).sum(axis=1) == 1 for side in (1, 2))
        child = self.child[nodes]
        return 1 + np.where(first != second, second, self.size[child] > self.size[child + 1])

    def tree(
        self, binned: Binned, scores: np.ndarray, rows: np.ndarray, counts: np.ndarray | None = None
    ) -> Tree:
        """The score tree. What training never saw at a split goes, as a rule, the way that most rows did."""
        is_split = self.child > 0
        feature = np.where(is_split, self.feature, 0)
        nominal = is_split & binned.nominal[feature]
        numeric = is_split & ~nominal
        threshold = np.where(numeric, binned.thresholds(feature, self.cut * numeric), 0)
        missing_left = numeric & binned.optional[feature] & (self.missing_left > 0)
        left = self.child.copy()
        right = self.child + 1
        levels = {}
        nodes = np.flatnonzero(nominal)
        for node, side in zip(nodes.tolist(), self._named_side(nodes).tolist()):
            binning = binned.features[feature[node]]
            if side == 2:
                left[node], right[node] = right[node], left[node]
            goes_left = self.members[node, : len(binning) + 1] == side
            levels[node] = frozenset(np.asarray(binning.levels)[goes_left[:-1]].tolist())
            missing_left[node] = goes_left[-1]
        feature, left, right = (np.where(is_split, a, LEAF).astype("i4") for a in (feature, left, right))
        return Tree(feature, threshold, missing_left, left, right, scores.astype("i4"), rows, counts, levels)


def rules_from(options: Options, criterion: int, *, mtry: int = UNLIMITED, min_leaf: int = 1) -> inner.Rules:
    """The user's limits on growth, over a learner's defaults."""
    return inner.Rules(
        criterion,
        options.mtry or mtry,
        options.max_depth or UNLIMITED,
        options.max_leaves or UNLIMITED,
        options.min_leaf or min_leaf,
        1e-300,
    )


def grow(
    binned: Binned,
    rules: inner.Rules,
    amounts: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    classes: int = 0,
    rows: np.ndarray | None = None,
    seed: int = 0,
    halving: Sequence[int] = (),
) -> Grown:
    """Grow from each row's class and weight or, for NEWTON, from its gradients and hessians.

    Near the root, where no split gains more than chance would, one of the features in `halving` is halved.
    """
    rows = np.arange(binned.codes.shape[1], dtype="u4") if rows is None else rows.astype("u4")
    amounts = np.ascontiguousarray(amounts, "f8").reshape(len(amounts), -1)
    labels = np.zeros(0, "i4") if labels is None else np.ascontiguousarray(labels, "i4")
    bitmaps = binned.bitmaps if classes else (np.zeros(0, "i8"), np.zeros((0, 0), "u8"))
    data = inner.Examples(
        binned.codes, binned.bins, binned.nominal, *bitmaps, labels, amounts, np.array(halving, "i8")
    )
    width = classes or amounts.shape[1]
    most_leaves = min(rules.max_leaves, len(rows) // rules.min_leaf, 2 ** min(rules.max_depth, 31))
    room = 2 * max(1, most_leaves)
    nodes = np.zeros((room, 8), "i4")
    gains = np.zeros(room)
    totals = np.zeros((room, width))
    members = np.zeros((room, data.bins[data.nominal].max(initial=-1) + 1), "u1")
    scratch = _scratch(binned, len(rows), width, classes)
    state = seed % (inner.MODULUS - 1) + 1
    features = np.arange(len(binned.features))
    waiting = np.empty(room, "i4")
    with job_of(binned.codes.size * STEPS_PER_CELL):
        made = inner.grow(data, features, rows, rules, state, scratch, nodes, gains, totals, members, waiting)
    feature, cut, missing_left, child, _, size, _, depth = nodes[:made].T.copy()
    return Grown(
        feature,
        cut,
        missing_left,
        members[:made].copy(),
        child,
        depth,
        size,
        gains[:made].copy(),
        totals[:made].copy(),
    )


def _scratch(binned: Binned, rows: int, width: int, classes: int) -> inner.Scratch:
    bins = int(binned.bins.max()) + 2
    return inner.Scratch(
        histogram=np.zeros((bins, width)),
        sizes=np.zeros(bins, "i8"),
        order=np.zeros(bins, "u2"),
        keys=np.zeros(bins),
        best=np.zeros(bins + 2, "i8"),
        sums=np.zeros((4, width + 1)),
        slots=np.zeros(width, "u4"),
        row_slots=np.empty(rows, "u4"),
        spare=np.empty(rows + 1, "u4"),
        row_amounts=np.empty((1 if classes else min(width, 2 * inner.MAX_OUTPUTS), rows)),
        offers=np.zeros((len(binned.features), 2)),
    )
