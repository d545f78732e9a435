"""Choosing a layout: the smallest, the fastest, a balance, or the best within a limit."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field

from treegen.boards import Board
from treegen.codegen.backends.base import Code, Cost
from treegen.codegen.backends.registry import back_end_for
from treegen.codegen.computed import Computed, as_trees_see, plan_computed
from treegen.codegen.ir.lower import lower
from treegen.codegen.ir.program import Node
from treegen.codegen.packing.layout import Layout, balanced_hot_splits, hottest_first, lay_out
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.network import pack_network
from treegen.codegen.packing.records import BITS, BYTES
from treegen.codegen.push import Push, plan_push
from treegen.codegen.push.stages import Stage, plan_stage
from treegen.codegen.sizing import largest_fitting
from treegen.errors import InputError
from treegen.model.model import Model

FEW_SPLITS = 100  # past this, branch code is never smaller than a table with its walker
WORTH_MIXING = 0.85  # a mix of code and table must shrink the fastest layout to this share
LEAST_SHARE = 0.55  # of the typical bytes of a split as code; hardly any model takes less
CLOSE_ENOUGH = 0.01  # a search for the number of hot splits stops within this share of its aim


@dataclass(frozen=True)
class Plan:
    layout: Layout
    code: Code
    extras: tuple[Push | Computed | Stage, ...]  # their code and time count with the model's

    @functools.cached_property
    def flash(self) -> int:
        return self.code.flash + sum(extra.flash for extra in self.extras)

    @property
    def cost(self) -> Cost:
        return Cost(self.flash, self.code.cycles + sum(extra.cycles for extra in self.extras))


@dataclass(frozen=True)
class _Lowered:
    """A model's trees as a program for one back end, with the layouts and the code made of it so far."""

    origin: tuple[object, ...]  # all that the program depends on
    model: Model = field(compare=False)
    keep_scores: bool
    layouts: dict[tuple[int, int], Layout] = field(default_factory=dict, compare=False)
    codes: dict[tuple[int, int], Code] = field(default_factory=dict, compare=False)

    @functools.cached_property
    def leaves(self) -> Leaves:
        return Leaves(lower(as_trees_see(self.model), self.keep_scores))


@functools.lru_cache(maxsize=1)
def _reuse(lowered: _Lowered) -> _Lowered:
    """Return the last one instead if it is equal, so a header uses the layouts that its learner priced."""
    return lowered


class Planner:
    """The layouts of one model on one board. Each is worked out at most once."""

    def __init__(self, model: Model, board: Board, keep_scores: bool = False, language: str = "c") -> None:
        self.board = board
        self.back_end = back_end_for(board, language)
        parts = (model.trees, model.bias, model.derived, model.network, model.input_type, model.scale)
        origin = (*parts, model.schema.inputs, model.task, board, language)
        self._lowered = _reuse(_Lowered(origin, model, keep_scores))
        self.leaves = self._lowered.leaves
        self.prices = self.back_end.rough_prices(self.leaves.program.input_type)
        self.splits = len(self.leaves.program.splits)
        self.least_as_code = self.splits * self.prices.least_code_bytes
        self.push = None if keep_scores else plan_push(model, board)
        feed_cycles = self.push.feed_cycles if self.push else 0
        self.stage = None if keep_scores else plan_stage(model, feed_cycles, board.core)
        self.computed = plan_computed(model, board)
        self.network = pack_network(model, keep_scores) if model.network else None

    @functools.cached_property
    def _ranked(self) -> list[Node]:
        return hottest_first(self.leaves.program, self.prices)

    def _key(self, hot_splits: int, unit: int) -> tuple[int, int]:
        return hot_splits, unit if self.back_end.pads_to_bytes else BITS

    def _layout(self, hot_splits: int, unit: int) -> Layout:
        key = self._key(hot_splits, unit)
        if key not in self._lowered.layouts:
            hot = frozenset(self._ranked[:hot_splits] if hot_splits else ())
            self._lowered.layouts[key] = lay_out(self.leaves, hot, unit=key[1])
        return self._lowered.layouts[key]

    def plan(self, hot_splits: int, unit: int) -> Plan:
        """The busiest `hot_splits` as code, and the rest as a table whose records are padded to the unit."""
        key = self._key(hot_splits, unit)
        layout = self._layout(*key)
        codes = self._lowered.codes
        if key not in codes:
            codes[key] = (
                self.back_end.network_code(self.network) if self.network else self.back_end.code(layout)
            )
        return Plan(
            layout, codes[key], tuple(extra for extra in (self.computed, self.push, self.stage) if extra)
        )

    def fastest(self) -> Plan:
        return self.plan(self.splits, BYTES)

    def smallest(self) -> Plan:
        if self.network:  # it has only one layout
            return self.fastest()
        plans = [self.fastest()] if self.splits < FEW_SPLITS else []
        if self.splits < 50 * FEW_SPLITS:  # the simpler walker of whole bytes can outweigh their padding
            plans.append(self.plan(0, BYTES))
        return min([*plans, self.plan(0, BITS)], key=lambda plan: plan.flash)

    def fits(self, flash: int) -> bool:
        """Whether any layout is this small. The first that is tried is one that most choices need anyway."""
        return self.plan(0, BYTES).flash <= flash or self.smallest().flash <= flash

    def balanced(self, room: int | None = None) -> Plan:
        """Few bytes at about half the top speed; but the fastest, if that is hardly bigger and has room."""
        if not self.splits:
            return self.fastest()
        mixed = self.plan(balanced_hot_splits(self._ranked, self._layout(0, BYTES), self.prices), BYTES)
        if mixed.flash < WORTH_MIXING * self.least_as_code or (room and not self._code_may_fit(room)):
            return mixed
        return mixed if mixed.flash < WORTH_MIXING * self.fastest().flash else self.fastest()

    def fastest_within(self, flash: int) -> Plan:
        """The fastest layout that fits or, if none does, the smallest."""
        if self._code_may_fit(flash) and self.fastest().flash <= flash:
            return self.fastest()
        for unit in (BYTES, BITS):
            if self.plan(0, unit).flash <= flash:
                return self._hottest_within(flash, unit)
        return self.smallest()

    def _code_may_fit(self, flash: int) -> bool:
        likely_least = max(self.prices.least_code_bytes, LEAST_SHARE * self._code_bytes)
        return (self.splits - FEW_SPLITS) * likely_least <= flash

    @property
    def _code_bytes(self) -> float:
        return self.prices.code_bytes + self.prices.leaf_bytes

    def _hottest_within(self, flash: int, unit: int) -> Plan:
        base = self.plan(0, unit).flash
        guess = int((flash - base) / self._code_bytes)
        hot = largest_fitting(
            lambda hot: self.plan(hot, unit).flash, flash, self.splits, guess, CLOSE_ENOUGH, base
        )
        return self.plan(hot, unit)

    def smallest_within(self, cycles: int) -> Plan | None:
        if not self.back_end.knows_core:
            raise InputError(
                f"treegen does not know how many cycles code takes on the board {self.board.id}. "
                "Leave out --max-cycles, or name a listed --board with the same core."
            )
        for plan in (self.smallest(), self.plan(0, BYTES)):
            if plan.cost.cycles <= cycles:
                return plan
        if self.fastest().cost.cycles > cycles:
            return None
        mixed = self._coldest_within(cycles)
        return min(self.fastest(), mixed, key=lambda plan: plan.flash)

    def _coldest_within(self, cycles: int) -> Plan:
        """Bisect the number of hot splits."""
        good = self.splits
        bad = 0
        while good - bad > max(1, math.floor(CLOSE_ENOUGH * good)):
            middle = (good + bad) // 2
            if self.plan(middle, BYTES).cost.cycles <= cycles:
                good = middle
            else:
                bad = middle
        return self.plan(good, BYTES)


def smallest(model: Model, board: Board) -> Cost:
    return Planner(model, board).smallest().cost


def cheapest(model: Model, board: Board, max_cycles: int | None) -> Cost | None:
    """The least flash within a limit on cycles, or None if no layout is that fast."""
    planner = Planner(model, board)
    plan = planner.smallest() if max_cycles is None else planner.smallest_within(max_cycles)
    return plan.cost if plan else None
