"""Michalski's AQ15: consistent rules cover each class, each found by a beam search from a seed row."""

from __future__ import annotations

import bisect
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.jit import interpreted_if
from treegen.learn.budget import Limits
from treegen.learn.options import Options
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.progress import progress_bar
from treegen.rough.rules.all_rules import voting_by_counts
from treegen.rough.rules.descriptors import COVERED, NEGATIVE, TWIN, WANTED, Descriptors
from treegen.rough.rules.examples import Examples
from treegen.rough.rules.voting import Poll, Vote, as_rules, fit_to, with_rules

BEAM, MAX_BEAM = 3, 1000
SMALL_JOB = 1500  # cells, over the whole beam
TALL = 20_000  # rows; a taller table gets a beam of 1
COVERS = 3  # times that each row is to be covered; more rules outvote the accidents of a seed
ENOUGH = 1000  # rules; past these no further cover is begun
RULE_BYTES = 12  # fewer than most rules take, so that the search stops well after the flash is full
MIN_RULES = 1000  # to choose from, however small the flash
COVERED_WORTH = 0.1  # what any positive row counts for, beside 1 for being still uncovered

# A set of rows is an integer with a bit for each, and a candidate is its descriptors and their rows.
Candidate = tuple[tuple[Condition, ...], int]


def learn_aq15(table: Table, options: Options) -> Model:
    beam = (BEAM if len(table) <= TALL else 1) if options.beam is None else options.beam
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must hold from 1 to {MAX_BEAM:,} rules, not {beam}.")
    examples, limits = Examples(table, options, "aq15"), Limits.of(options)
    most = max(MIN_RULES, limits.flash // RULE_BYTES) if limits.flash else math.inf
    with interpreted_if(table.x.size * beam < SMALL_JOB):
        votes = _Search(examples, beam).cover(np.random.default_rng(options.seed), most)
    model = with_rules(examples, *voting_by_counts(examples, as_rules(examples, votes)))
    if limits.allow(model):
        return model
    poll = Poll(examples, [replace(vote, weight=0) for vote in votes])
    poll.settle()
    return fit_to(poll, limits)


class _Search:
    def __init__(self, examples: Examples, beam: int) -> None:
        self._examples, self._beam = examples, beam
        self._y, self._columns = examples.table.y, examples.table.x.T.copy()
        self._everyone = (1 << len(self._y)) - 1
        # Where each value lies in its column, from 0 to 1; distances in it ignore units and outliers.
        self._places = np.array([np.searchsorted(np.sort(c), c) / len(c) for c in self._columns], "f4")
        self._nominal = np.array([column.is_nominal for column in examples.table.schema.inputs])
        self._rows_of = functools.lru_cache(2**30 // (len(self._y) + 4096))(self._meeting)

    def cover(self, rng: np.random.Generator, most: float) -> list[Vote]:
        found: dict[tuple[tuple[Condition, ...], int], Vote] = {}
        order = rng.permuted(np.tile(np.arange(len(self._y)), (COVERS, 1)), axis=1)
        with progress_bar("Covering the classes", order.size) as report:
            for lap, seeds in enumerate(order):
                uncovered = np.ones(len(self._y), bool)
                for done, seed in enumerate(seeds.tolist()):
                    if len(found) >= most:
                        break
                    if not uncovered[seed]:
                        continue
                    label = int(self._y[seed])
                    conditions, bits = self._rule(seed, uncovered)
                    rows = self._rows(bits)
                    right = rows[self._y[rows] == label]
                    uncovered[right] = False
                    if conditions:
                        found[conditions, label] = Vote(conditions, label, rows, len(right))
                    report(lap * len(seeds) + done)
                if len(found) >= ENOUGH:
                    break
        return list(found.values())

    def _rule(self, seed: int, uncovered: np.ndarray) -> Candidate:
        """The most promising of the rules that a beam search finds for a seed."""
        distance = np.zeros(len(self._y), "f4")
        for places, is_nominal in zip(self._places, self._nominal):
            distance += places != places[seed] if is_nominal else np.abs(places - places[seed])
        is_positive = self._y == self._y[seed]
        is_negative = ~is_positive & (distance > 0)  # no rule can exclude the seed's twins
        groups = np.where(is_positive, np.where(uncovered, WANTED, COVERED), TWIN * ~is_negative).astype("u1")
        distance[~is_negative] = np.inf
        members = [_bits(groups == group) for group in (NEGATIVE, COVERED, WANTED)]
        start = _merit([rows.bit_count() for rows in members])[1]

        def promise(counts: Any) -> Any:
            """FOIL's gain over the rule that covers all."""
            good, purity = _merit(counts)
            return good * (purity - start)

        def rank(rule: Candidate) -> tuple[float, int]:
            return promise([(rule[1] & rows).bit_count() for rows in members]), -len(rule[0])

        found = self._consistent(seed, groups, distance, promise) if members[NEGATIVE] else [()]
        return max((self._trimmed(conditions, members[NEGATIVE]) for conditions in found), key=rank)

    def _consistent(
        self, seed: int, groups: np.ndarray, distance: np.ndarray, promise: Callable[[np.ndarray], np.ndarray]
    ) -> Iterator[tuple[Condition, ...]]:
        """From the rule that covers all, exclude the nearest negative at each step, until none is covered."""
        against = functools.cache(functools.partial(Descriptors, self._examples, self._nominal, seed))
        star: list[tuple[tuple[Condition, ...], np.ndarray]] = [((), np.arange(len(groups), dtype="u4"))]
        while star:
            choices = [against(rows[distance.take(rows).argmin()]) for _, rows in star]
            counts = np.hstack([choice.counts(rows, groups) for choice, (_, rows) in zip(choices, star)])
            starts = [0, *accumulate(len(choice.columns) for choice in choices)]
            grown, seen = [], set()
            for at in np.argsort(-promise(counts), kind="stable").tolist():
                parent = bisect.bisect_right(starts, at) - 1
                (conditions, rows), choice, number = star[parent], choices[parent], at - starts[parent]
                if (key := (rows := choice.meeting(number, rows)).tobytes()) in seen:
                    continue
                seen.add(key)
                conditions += (choice.condition(number),)
                if counts[NEGATIVE, at]:
                    grown.append((conditions, rows))
                else:
                    yield conditions
                if len(seen) == self._beam:
                    break
            star = grown

    def _trimmed(self, conditions: tuple[Condition, ...], negatives: int) -> Candidate:
        """Without the descriptors that later ones made needless, and with one condition a column."""
        kept = list(conditions)
        for condition in conditions:
            rest = [other for other in kept if other is not condition]
            if not self._covering(rest) & negatives:
                kept = rest
        merged: dict[int, Condition] = {}
        for condition in sorted(kept, key=lambda condition: condition.feature):
            merged[condition.feature] = merged.get(condition.feature, condition) & condition
        return tuple(merged.values()), self._covering(kept)

    def _covering(self, conditions: list[Condition]) -> int:
        return functools.reduce(int.__and__, map(self._rows_of, conditions), self._everyone)

    def _meeting(self, condition: Condition) -> int:
        return _bits(condition.holds(self._columns[condition.feature]))

    def _rows(self, bits: int) -> np.ndarray:
        packed = np.frombuffer(bits.to_bytes((len(self._y) + 7) // 8, "little"), "u1")
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def _merit(counts: Any) -> tuple[Any, Any]:
    """From the rows covered in each group: the worth of the positives, and the logarithm of their share."""
    good = counts[WANTED] + COVERED_WORTH * (counts[WANTED] + counts[COVERED])
    return good, np.log(good / (good + counts[NEGATIVE]))


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
