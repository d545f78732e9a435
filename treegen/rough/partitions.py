"""Objects grouped by their values on some attributes, which answers questions on pairs in linear time.

A partition is `members`, block after block, and `starts`, where each block begins and the last ends.
Blocks whose members all have one label are left out, since they hold no pair of interest.
"""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel

Partition = tuple[np.ndarray, np.ndarray]
WITNESSES = 32  # pairs taken from a set that fails


def partition_by(label: np.ndarray) -> Partition:
    starts = np.concatenate(([0], np.cumsum(np.bincount(label))))
    return np.argsort(label, kind="stable").astype("u4"), starts.astype("u4")


def scratch_for(codes: np.ndarray) -> np.ndarray:
    """Zeroed room for the kernels here, which leave it as they found it."""
    return np.zeros((4, int(codes.max()) + 2), "i8")


@kernel
def refine(
    members: np.ndarray, starts: np.ndarray, column: np.ndarray, label: np.ndarray, scratch: np.ndarray
) -> Partition:
    """Split each block by the values of one more attribute."""
    size = scratch[0]
    some_label = scratch[1]
    mixed = scratch[2]
    values = scratch[3]
    new_members = np.empty(len(members) + 1, np.uint32)
    new_starts = np.empty(len(members) // 2 + 2, np.uint32)
    filled = blocks = 0
    for block in range(len(starts) - 1):
        distinct = 0
        for at in range(starts[block], starts[block + 1]):
            value = np.uint32(column[members[at]])
            own = label[members[at]]
            values[distinct] = value
            distinct += size[value] == 0
            mixed[value] |= (size[value] != 0) & (some_label[value] != own)
            some_label[value] = own
            size[value] += 1
        before = filled
        for at in range(distinct):  # `size` becomes where the next member goes; dropped ones go past the end
            value = np.uint32(values[at])
            new_starts[blocks] = filled
            count = size[value]
            size[value] = filled if mixed[value] else len(members)
            filled += count * mixed[value]
            blocks += mixed[value]
        if filled > before:
            for at in range(starts[block], starts[block + 1]):
                value = np.uint32(column[members[at]])
                new_members[np.uint32(size[value])] = members[at]
                size[value] += mixed[value]
        for at in range(distinct):
            size[np.uint32(values[at])] = mixed[np.uint32(values[at])] = 0
    new_starts[blocks] = filled
    return new_members[:filled], new_starts[: blocks + 1]


@kernel
def pairs_after(
    members: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    attributes: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
) -> np.ndarray:
    """Count for each of `attributes` the pairs of rows in one block that agree on it too."""
    pairs = np.zeros(len(attributes), np.int64)
    seen = scratch[0]
    for index in range(len(attributes)):
        column = codes[attributes[index]]
        total = 0
        for block in range(len(starts) - 1):
            for at in range(starts[block], starts[block + 1]):
                value = np.uint32(column[members[at]])
                weight = weights[members[at]]
                total += weight * seen[value]
                seen[value] += weight
            for at in range(starts[block], starts[block + 1]):
                seen[np.uint32(column[members[at]])] = 0
        pairs[index] = total
    return pairs


@kernel
def check_sets(
    sets: np.ndarray,
    order: np.ndarray,
    whole: Partition,
    codes: np.ndarray,
    label: np.ndarray,
    scratch: np.ndarray,
    most_failures: int,
    max_steps: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Which of `sets` discern all objects of different labels, fields that others miss, and the steps.

    Attributes are applied in `order`, and each set reuses the work on what it shares with the last.
    """
    words = len(sets)
    width = len(order)
    passed = np.zeros(sets.shape[1], np.bool_)
    missed = np.zeros((words, most_failures * WITNESSES), np.uint32)
    count = 0
    smallest = np.zeros(most_failures, np.int64)
    failures = 0
    path = np.zeros(width, np.int64)
    stack = [whole]
    steps = 0
    for index in range(sets.shape[1]):
        if failures == most_failures or steps > max_steps:
            break
        steps += failures * words + width
        known_to_fail = False
        for failure in range(failures):
            shared = 0
            for word in range(words):
                shared |= missed[word, smallest[failure]] & sets[word, index]
            if shared == 0:
                known_to_fail = True
                break
        if known_to_fail:
            continue

        depth = 0
        for attribute in order:
            if sets[attribute >> 5, index] >> (attribute & 31) & 1:
                if depth + 1 == len(stack) or path[depth] != attribute:
                    while len(stack) > depth + 1:
                        stack.pop()
                    members, starts = stack[depth]
                    stack.append(refine(members, starts, codes[attribute], label, scratch))
                    path[depth] = attribute
                    steps += 64 + 4 * len(members)
                depth += 1
        members, starts = stack[depth]
        passed[index] = len(members) == 0
        if passed[index]:
            continue

        least = width + 1
        for block in range(min(len(starts) - 1, WITNESSES)):
            at = np.int64(starts[block])
            size = 0
            while label[members[at]] == label[members[at + 1]]:
                at += 1
            for attribute in range(width):
                if codes[attribute, members[at]] != codes[attribute, members[at + 1]]:
                    missed[attribute >> 5, count] |= 1 << (attribute & 31)
                    size += 1
            if size < least:
                least = size
                smallest[failures] = count
            count += 1
        failures += 1
    return passed, missed[:, :count].copy(), steps
