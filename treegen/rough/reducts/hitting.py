"""Minimal hitting sets: the prime implicants of a conjunction of clauses without negation."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np

from treegen.jit import kernel
from treegen.rough.masks import absorb, count_bits, lowest_bit, pack, shortest_first, unpack
from treegen.rough.reducts.bounds import GLOBAL_LIMIT, Budget

Item = TypeVar("Item", bound=Hashable)
LOOKAHEAD = 24  # open clauses among which the search picks the one with the fewest branches


def prime_implicants(clauses: Iterable[Iterable[Item]], limit: int = GLOBAL_LIMIT) -> list[tuple[Item, ...]]:
    """Every minimal set that shares an item with each clause, shortest first.

    No clauses give the empty set; an empty clause gives no set at all.
    """
    budget = Budget(limit, GLOBAL_LIMIT, "prime implicants")
    index: dict[Item, int] = {}
    numbered = [[index.setdefault(item, len(index)) for item in clause] for clause in clauses]
    if not numbered or not all(numbered):
        return [] if numbered else [()]
    members = np.zeros((len(numbered), len(index)), bool)
    for row, clause in zip(members, numbered):
        row[clause] = True
    found = hitting_sets(absorb(pack(members)), budget.limit + 1, budget)
    budget.check(found.shape[1])
    items = list(index)
    return [
        tuple(items[at] for at in np.flatnonzero(row))
        for row in unpack(shortest_first(found, len(items)), len(items))
    ]


def hitting_sets(clauses: np.ndarray, most: int, budget: Budget) -> np.ndarray:
    """The first `most` minimal hitting sets of absorbed clauses; none if there is no clause."""
    found, steps = first_hitting_sets(clauses, min(most, 2**62), budget.steps)
    budget.spend(steps)
    return found


@kernel
def first_hitting_sets(clauses: np.ndarray, most: int, max_steps: int) -> tuple[np.ndarray, int]:
    """Murakami and Uno's MMCS, with sets of clauses as bits. Returns the sets and the steps taken.

    It branches on the items of an open clause, and backs out as soon as a chosen item is no longer
    the only one to hit some clause.
    """
    words, count = clauses.shape
    width = 32 * words
    span = (count + 63) // 64
    one = np.uint64(1)
    deepest = min(width, count) + 1
    hits = np.zeros((width, span), np.uint64)  # by item: the clauses that hold it
    unhit = np.zeros((deepest, span), np.uint64)  # by depth, as are the next four
    hit_once = np.zeros((deepest, span), np.uint64)
    allowed = np.zeros((deepest, words), np.uint32)
    untried = np.zeros((deepest, words), np.uint32)
    chosen = np.zeros(deepest, np.int64)
    for clause in range(count):
        unhit[0, clause >> 6] |= one << np.uint64(clause & 63)
        for word in range(words):
            items = np.int64(clauses[word, clause])
            while items:
                hits[32 * word + lowest_bit(items), clause >> 6] |= one << np.uint64(clause & 63)
                items &= items - 1
    if count:
        for word in range(words):
            untried[0, word] = clauses[word, 0]
            allowed[0, word] = ~clauses[word, 0]

    found = np.zeros((words, 1024), np.uint32)
    total = 0
    steps = 0
    depth = 0
    while depth >= 0 and total < most and steps <= max_steps:
        word = 0
        while word < words and untried[depth, word] == 0:
            word += 1
        if word == words:
            depth -= 1
            continue
        bit = lowest_bit(untried[depth, word])
        untried[depth, word] ^= 1 << bit
        allowed[depth, word] |= 1 << bit  # for the branches that follow
        item = chosen[depth] = 32 * word + bit
        steps += 16 + span + depth

        still_open = np.uint64(0)
        for at in range(span):
            hit = hits[item, at]
            fresh = unhit[depth, at]
            hit_once[depth + 1, at] = (hit_once[depth, at] & ~hit) | (fresh & hit)
            unhit[depth + 1, at] = fresh & ~hit
            still_open |= fresh & ~hit
        minimal = True
        for earlier in range(depth):
            at = 0
            while at < span and hit_once[depth + 1, at] & hits[chosen[earlier], at] == 0:
                at += 1
            steps += at
            if at == span:
                minimal = False
                break
        if not minimal:
            continue

        if still_open == 0:
            if total == found.shape[1]:
                found = _doubled(found)
            for at in range(depth + 1):
                found[chosen[at] >> 5, total] |= 1 << (chosen[at] & 31)
            total += 1
            continue
        best = 0
        fewest = width + 1
        seen = 0
        for at in range(span):
            rest = unhit[depth + 1, at]
            while rest and seen < LOOKAHEAD and fewest > 1:
                clause = 64 * at + lowest_bit(rest)
                branches = 0
                for word in range(words):
                    branches += count_bits(clauses[word, clause] & allowed[depth, word])
                if branches < fewest:
                    best = clause
                    fewest = branches
                rest &= rest - one
                seen += 1
        steps += span + seen * words
        for word in range(words):
            untried[depth + 1, word] = allowed[depth, word] & clauses[word, best]
            allowed[depth + 1, word] = allowed[depth, word] & ~clauses[word, best]
        depth += 1
    return found[:, :total].copy(), steps


@kernel
def _doubled(masks: np.ndarray) -> np.ndarray:
    roomy = np.zeros((len(masks), 2 * masks.shape[1]), np.uint32)
    for word in range(len(masks)):
        for at in range(masks.shape[1]):
            roomy[word, at] = masks[word, at]
    return roomy
