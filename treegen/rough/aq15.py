"""Michalski's AQ15: consistent rules cover each class, each found by a beam search from a seed row."""

from __future__ import annotations

import functools
import math
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.limits import Limits
from treegen.learn.options import Options
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.progress import progress_bar
from treegen.rough.all_rules import voting_by_counts
from treegen.rough.examples import Examples
from treegen.rough.voting import Poll, Vote, as_rules, fit_to, with_rules

BEAM, MAX_BEAM = 3, 1000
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
        self._x, self._y, self._inputs = examples.table.x, examples.table.y, examples.table.schema.inputs
        self._columns = self._x.T.copy()
        self._everyone = (1 << len(self._y)) - 1
        # Where each value lies in its column, from 0 to 1; distances in it ignore units and outliers.
        self._places = np.array(
            [np.searchsorted(np.sort(c), c) / len(c) for c in self._columns], "f4"
        ).T.copy()
        self._nominal = np.array([column.is_nominal for column in self._inputs])
        self._rows_of = functools.lru_cache(2**30 // (len(self._y) + 4096))(self._meeting)
        self._descriptors = functools.lru_cache(2**16)(self._between)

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
                    conditions, bits = self._rule(seed, _bits(uncovered & (self._y == label)))
                    rows = self._rows(bits)
                    right = rows[self._y[rows] == label]
                    uncovered[right] = False
                    if conditions:
                        found[conditions, label] = Vote(conditions, label, rows, len(right))
                    report(lap * len(seeds) + done)
                if len(found) >= ENOUGH:
                    break
        return list(found.values())

    def _rule(self, seed: int, wanted: int) -> Candidate:
        """From the rule that covers all, exclude one negative at a time, until none is covered."""
        gaps = np.abs(self._places - self._places[seed])
        distance = np.where(self._nominal, gaps > 0, gaps) @ np.ones(len(self._inputs), "f4")
        is_negative = (self._y != self._y[seed]) & (distance > 0)  # no rule can exclude the seed's twins
        negatives, positives = _bits(is_negative), _bits(self._y == self._y[seed])
        distance[~is_negative] = np.inf

        def merit(bits: int) -> tuple[float, float]:
            """The positives among some rows, and the logarithm of their share."""
            good = (bits & wanted).bit_count() + COVERED_WORTH * (bits & positives).bit_count()
            return good, math.log(good / (good + (bits & negatives).bit_count()))

        def promise(candidate: Candidate) -> float:
            """FOIL's gain over the rule that covers all."""
            good, purity = merit(candidate[1])
            return good * (purity - start)

        start = merit(self._everyone)[1]
        star: list[Candidate] = [((), self._everyone)]
        finished = [] if negatives else star
        while star and negatives:
            grown: dict[int, tuple[Condition, ...]] = {}
            for conditions, bits in star:
                rows = self._rows(bits & negatives)
                negative = rows[distance[rows].argmin()]
                for at in np.flatnonzero(self._places[seed] != self._places[negative]).tolist():
                    for descriptor in self._descriptors(at, *self._x[[seed, negative], at].tolist()):
                        grown.setdefault(bits & self._rows_of(descriptor), (*conditions, descriptor))
            ranked = sorted(((c, bits) for bits, c in grown.items()), key=promise, reverse=True)[: self._beam]
            finished += [candidate for candidate in ranked if not candidate[1] & negatives]
            star = [candidate for candidate in ranked if candidate[1] & negatives]
        trimmed = (self._trimmed(conditions, negatives) for conditions, _ in finished)
        return max(trimmed, key=lambda rule: (promise(rule), -len(rule[0])))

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

    def _between(self, at: int, own: float, other: float) -> list[Condition]:
        """The descriptors that hold for the seed's value and not for a negative's."""
        own_gap, other_gap = math.isnan(own), math.isnan(other)
        if self._nominal[at]:
            others = frozenset(range(len(self._inputs[at].levels or ()))) - {other}
            found = [
                Condition(at, levels=frozenset(() if own_gap else [int(own)]), missing=own_gap),
                Condition(at, levels=others, missing=not other_gap),
            ]
        elif own_gap or other_gap:
            found = [Condition(at, low=math.inf, missing=True) if own_gap else Condition(at)]
        else:
            cut = float(self._examples.model.input_type.halfway(*np.sort([own, other])))
            found = [Condition(at, high=cut) if own < other else Condition(at, low=cut)]
        return [self._examples.condition(condition) for condition in found]

    def _covering(self, conditions: list[Condition]) -> int:
        return functools.reduce(int.__and__, map(self._rows_of, conditions), self._everyone)

    def _meeting(self, condition: Condition) -> int:
        return _bits(condition.holds(self._columns[condition.feature]))

    def _rows(self, bits: int) -> np.ndarray:
        packed = np.frombuffer(bits.to_bytes((len(self._y) + 7) // 8, "little"), "u1")
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
