"""Building a tree with many-way splits, each of which becomes a chain of binary tests."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from treegen.model.tree import Tree, TreeBuilder

ROOT = 0


class ManyWayBuilder:
    """Makes a classification tree from rows counted by class. With `vote`, a leaf gives one vote."""

    def __init__(self, counts: np.ndarray, vote: bool = False) -> None:
        self._builder = TreeBuilder()
        self._vote = vote
        self._counts: list[np.ndarray] = []
        self._add(counts, counts)

    def split(
        self, node: int, feature: int, held: Mapping[int, np.ndarray], cuts: np.ndarray | None, optional: bool
    ) -> tuple[dict[int, int], int]:
        """Give a branch to each code in `held`: a level or, if there are `cuts`, an interval.

        Return the node of each code, and the node that ends the chain, which takes missing values. An empty
        interval joins its neighbour, and a level with no rows ends in the majority of the node that is split.
        """
        parent = rest = self._counts[node]
        codes = sorted(held)
        # The top interval needs no test, unless missing values have to be told from it.
        tested = codes if cuts is None or optional else codes[:-1]
        branches = {}
        for code in tested:
            rest = rest - held[code]
            branches[code] = self._add(held[code], parent)
            other = self._add(rest, parent)
            threshold = 0 if cuts is None else np.inf if code == codes[-1] else cuts[code]
            self._builder.split(
                node,
                feature,
                branches[code],
                other,
                threshold=threshold,
                levels=[code] if cuts is None else None,
                chained=code != codes[0],
            )
            node = other
        branches.setdefault(codes[-1], node)
        return branches, node

    def build(self) -> Tree:
        return self._builder.build()

    def _add(self, counts: np.ndarray, parent: np.ndarray) -> int:
        scores = counts if counts.any() else parent
        if self._vote:
            scores = np.arange(len(counts)) == scores.argmax()
        self._counts.append(counts)
        return self._builder.add(scores, counts.sum(), counts)
