"""Counting the fields of the discernibility matrix that a set of attributes leaves undiscerned."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from treegen.jit import kernel
from treegen.rough.masks import pack
from treegen.rough.objects import Objects, group_numbers
from treegen.rough.partitions import Partition, pairs_after, partition_by, refine, scratch_for


def counter_for(objects: Objects) -> BlockCounter | ScanCounter:
    return BlockCounter(objects) if objects.is_partition else ScanCounter(objects)


def signed_groupings(objects: Objects) -> list[tuple[int, np.ndarray]]:
    """Inclusion and exclusion: pairs that differ in every label, from pairs that agree in some."""
    return [
        ((-1) ** size, group_numbers(np.array(labels), len(objects)))
        for size in range(len(objects.labels) + 1)
        for labels in combinations(objects.labels, size)
    ]


class BlockCounter:
    """Counts from partitions, in time linear in the objects."""

    def __init__(self, objects: Objects) -> None:
        self.steps = 0  # the work so far
        self._objects = objects
        self._scratch = scratch_for(objects.codes)
        self._own_label = np.arange(len(objects))
        self._signs, groupings = zip(*signed_groupings(objects))
        self._path: list[int] = []
        self._stack = [[partition_by(grouping) for grouping in groupings]]
        self._empty = self._pairs([grouping * len(objects) + objects.look for grouping in groupings])
        self.total = self._pairs(groupings) - self._empty

    def left_after(self, chosen: Sequence[int], attributes: Sequence[int]) -> np.ndarray:
        """Count for each of `attributes` the fields that hold neither it nor any of `chosen`."""
        codes = self._objects.codes
        weights = self._objects.weights
        wanted = np.array(attributes, "i8")
        left = np.full(len(wanted), -self._empty)
        for sign, (members, starts) in zip(self._signs, self._partitions(chosen)):
            left += sign * pairs_after(members, starts, codes, wanted, weights, self._scratch)
            self.steps += 20_000 + 2 * len(members) * len(wanted)
        return left

    def _partitions(self, chosen: Sequence[int]) -> list[Partition]:
        """Successive questions mostly share a prefix, whose partitions are kept."""
        for depth, attribute in enumerate(chosen):
            if self._path[depth : depth + 1] != [attribute]:
                column = self._objects.codes[attribute]
                parts = self._stack[depth]
                self._path[depth:] = [attribute]
                self._stack[depth + 1 :] = [
                    [refine(*p, column, self._own_label, self._scratch) for p in parts]
                ]
                self.steps += sum(2000 + 4 * len(members) for members, _ in parts)
        return self._stack[len(chosen)]

    def _pairs(self, groupings: Sequence[np.ndarray]) -> int:
        """Twice the pairs are the squares of the groups' weights, less those of the objects' own."""
        weights = self._objects.weights
        twice = 0
        for sign, grouping in zip(self._signs, groupings):
            sizes = np.bincount(np.unique(grouping, return_inverse=True)[1], weights).astype("i8")
            twice += sign * int(sizes @ sizes - weights @ weights)
        return twice // 2


class ScanCounter:
    """Counts by going through the matrix a row at a time, as similarity gives no partitions."""

    def __init__(self, objects: Objects) -> None:
        self.steps = 0
        self._objects = objects
        self.total = int(self._scan(())[-1])

    def left_after(self, chosen: Sequence[int], attributes: Sequence[int]) -> np.ndarray:
        counts = self._scan(chosen)
        return counts[-1] - counts[list(attributes)]

    def _scan(self, chosen: Sequence[int]) -> np.ndarray:
        width = self._objects.width
        mask = pack(np.isin(np.arange(width), chosen)[None])[:, 0]
        counts = np.zeros(width + 1, "i8")
        for at, fields, weights in self._objects.rows_of_matrix():
            counts += self._objects.weights[at] * tally(fields, weights, mask, width)
            self.steps += 4000 + len(weights) * width // 4
        return counts


@kernel
def tally(fields: np.ndarray, weights: np.ndarray, chosen: np.ndarray, width: int) -> np.ndarray:
    """Weigh the non-empty fields that miss `chosen`: those with each attribute, and then all."""
    words, count = fields.shape
    held = np.zeros(count, np.uint32)
    hit = np.zeros(count, np.uint32)
    for word in range(words):
        mask = chosen[word]
        for at in range(count):
            held[at] |= fields[word, at]
            hit[at] |= fields[word, at] & mask
    left = np.empty(count + 1, np.uint32)
    remaining = 0
    for at in range(count):
        left[remaining] = at
        remaining += (held[at] != 0) & (hit[at] == 0)
    counts = np.zeros(width + 1, np.int64)
    heavy = np.empty(remaining, np.int64)
    for at in range(remaining):
        heavy[at] = weights[left[at]]
        counts[width] += heavy[at]
    for word in range(words):
        for at in range(remaining):
            held[at] = fields[word, left[at]]
        for bit in range(min(32, width - 32 * word)):
            total = 0
            for at in range(remaining):
                total += heavy[at] if held[at] >> bit & 1 else 0
            counts[32 * word + bit] = total
    return counts
