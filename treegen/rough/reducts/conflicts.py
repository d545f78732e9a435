"""Finding conflicts: pairs of objects that have a field in the matrix, which a set of attributes misses."""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel
from treegen.rough.objects import GAP, Objects

CALL_STEPS = 15_000  # what a call costs before it has compared anything


class ConflictFinder:
    """Answers many questions about one table, each without going further than it must."""

    def __init__(self, objects: Objects) -> None:
        self.steps = 0  # the work so far, in cells compared
        self._objects = objects
        rng = np.random.default_rng(0)
        order = rng.permutation(len(objects))  # so that the first conflicts are a fair sample
        self._codes = objects.codes.take(order, axis=1)
        self._by_object = self._codes.T.copy()
        self._salts = rng.integers(2**63, size=objects.width).astype("u8") * np.uint64(2) + np.uint64(1)
        labels = [objects.merged_label] if objects.is_partition else objects.labels
        self._labels = np.array(labels, "i8").reshape(-1, len(objects)).take(order, axis=1)

    def discerning(self, attributes: list[int], most: int) -> np.ndarray:
        """Count how many of the first `most` conflicts each attribute discerns. Zeros mean none."""
        chosen = np.array(attributes, "i8")
        counts = np.zeros(self._objects.width, "i8")
        if self._objects.is_partition:
            work = _by_hashing(
                self._codes, self._by_object, chosen, self._labels[0], self._salts, most, counts
            )
        else:
            work = _by_pairs(self._codes, chosen, self._labels, self._objects.is_symmetric, most, counts)
        self.steps += CALL_STEPS + work
        return counts


@kernel
def _by_hashing(
    codes: np.ndarray,
    by_object: np.ndarray,
    chosen: np.ndarray,
    label: np.ndarray,
    salts: np.ndarray,
    most: int,
    counts: np.ndarray,
) -> int:
    """Objects that agree on the chosen attributes get one 64-bit key, and meet in a hash table."""
    count = len(label)
    keys = np.zeros(count, np.uint64)
    for attribute in chosen:
        column = codes[attribute]
        salt = salts[attribute]
        for at in range(count):
            keys[at] += np.uint64(column[at]) * salt
    size = 2
    while size < 4 * count:
        size *= 2
    slots = np.zeros(size, np.uint32)  # an object's number, from 1
    work = count * (len(chosen) // 2 + 2)
    for at in range(count):
        slot = np.int64(keys[at] >> np.uint64(32)) & (size - 1)
        while slots[slot] and keys[slots[slot] - 1] != keys[at]:
            slot = (slot + 1) & (size - 1)
        other = np.int64(slots[slot]) - 1
        slots[slot] = at + 1
        work += 6
        if other >= 0 and label[other] != label[at]:
            for attribute in range(len(counts)):
                counts[attribute] += by_object[at, attribute] != by_object[other, attribute]
            work += len(counts) // 2
            most -= 1
            if most == 0:
                break
    return work


@kernel
def _by_pairs(
    codes: np.ndarray, chosen: np.ndarray, labels: np.ndarray, symmetric: bool, most: int, counts: np.ndarray
) -> int:
    """Similarity gives no groups, so each object is compared with the others."""
    count = codes.shape[1]
    work = 0
    apart = np.zeros(count, np.bool_)
    for at in range(count):
        end = at if symmetric else count
        apart[:end] = False
        for label in labels:
            for other in range(end):
                apart[other] |= label[other] == label[at]
        for attribute in chosen:
            column = codes[attribute]
            own = codes[attribute, at]
            alike = np.int32(GAP) if symmetric else own
            if own != GAP:
                for other in range(end):
                    apart[other] |= (column[other] != own) & (column[other] != alike)
        work += end * (len(chosen) + 8) // 6
        for other in range(end):
            if apart[other]:
                continue
            has_field = False
            for attribute in range(len(counts)):
                own, theirs = codes[attribute, at], codes[attribute, other]
                if own != theirs and own != GAP and not (symmetric and theirs == GAP):
                    counts[attribute] += 1
                    has_field = True
            work += 2 * len(counts)
            most -= has_field
            if most == 0:
                return work
    return work
