"""Sets of attributes as bit masks. An array of them is uint32 (words, sets), so that loops vectorise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from treegen.jit import kernel

Reduct = tuple[str, ...]


def words_for(attributes: int) -> int:
    return (attributes + 31) // 32


def pack(members: np.ndarray) -> np.ndarray:
    """Masks from a boolean (sets, attributes) array."""
    padded = np.zeros((len(members), 32 * words_for(members.shape[1])), bool)
    padded[:, : members.shape[1]] = members
    return np.packbits(padded, axis=1, bitorder="little").view("<u4").T.copy()


def unpack(masks: np.ndarray, width: int) -> np.ndarray:
    return np.unpackbits(masks.T.copy().view("u1"), axis=1, count=width, bitorder="little").view(bool)


class Reducts(Sequence[Reduct]):
    """A read-only list of reducts, each a tuple of column names, held as masks."""

    __slots__ = ("masks", "names")

    def __init__(self, masks: np.ndarray, names: Sequence[str]) -> None:
        self.masks = masks
        self.names = names

    def __len__(self) -> int:
        return self.masks.shape[1]

    def __iter__(self) -> Iterator[Reduct]:
        return (tuple(compress(self.names, row)) for row in unpack(self.masks, len(self.names)).tolist())

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Reducts(self.masks[:, at], self.names)
        return next(iter(Reducts(self.masks[:, [at]], self.names)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


def shortest_first(masks: np.ndarray, width: int) -> np.ndarray:
    """Sort masks by size, then in the order of the columns."""
    members = unpack(masks, width)
    return masks[:, np.lexsort((*~members.T[::-1], members.sum(axis=1)))]


@kernel
def count_bits(word: Any) -> Any:
    """Count the set bits. The compiler knows this idiom, and emits one instruction for it."""
    bits = np.uint64(word)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def lowest_bit(word: Any) -> Any:
    return count_bits(~np.uint64(word) & (np.uint64(word) - np.uint64(1)))


@kernel
def absorb(masks: np.ndarray) -> np.ndarray:
    """The non-empty masks that contain no other, once each and smallest first. Overwrites its argument."""
    words, left = masks.shape
    found = np.empty((words, left), np.uint32)
    count = 0
    keep = np.zeros(left, np.uint32)
    sizes = np.empty(left, np.uint32)
    for word in range(words):
        for at in range(left):
            keep[at] |= masks[word, at]
    while True:
        kept = np.uint64(0)
        for word in range(words):
            row = masks[word]
            kept = np.uint64(0)
            for at in range(left):
                row[kept] = row[at]
                kept += np.uint64(keep[at] != 0)
        left = np.int64(kept)
        if left == 0:
            return found[:, :count].copy()
        for at in range(left):
            sizes[at] = keep[at] = 0
        for word in range(words):
            for at in range(left):
                sizes[at] += count_bits(masks[word, at])
        least = 1 << 62
        for at in range(left):
            least = min(least, int(np.int64(sizes[at]) << 32 | at))
        for word in range(words):
            smallest = found[word, count] = masks[word, least & 0xFFFFFFFF]
            for at in range(left):
                keep[at] |= smallest & ~masks[word, at]
        count += 1


def members_of(reducts: Sequence[Reduct], names: Sequence[str]) -> np.ndarray:
    """A boolean (reducts, attributes) array."""
    if isinstance(reducts, Reducts):
        return unpack(reducts.masks, len(names))
    return np.array([[name in reduct for name in names] for reduct in reducts], bool).reshape(-1, len(names))
