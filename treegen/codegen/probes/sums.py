"""Finding input values that put several sums within given ranges at once."""

from __future__ import annotations

import math

import numpy as np

from treegen.model.model import Model
from treegen.model.sums import TERM_LIMIT, Sum, WeightedSum

Box = dict[int, tuple[float, float]]  # by feature: the lowest and highest value that will do
REPAIRS = 12


class SumSolver:
    """Repairs the last row that it found, as goals come in tree order, or else solves for a new one."""

    def __init__(self, model: Model) -> None:
        self.kind = model.input_type
        self.width = len(model.schema.inputs)
        numbered = enumerate(model.derived, self.width)
        self.sums = {at: derived.terms for at, derived in numbered if isinstance(derived, WeightedSum)}
        # A float column moves in steps of its finest term, so that steps are whole numbers.
        self.exponent: dict[int, int] = {}
        for term in (term for terms in model.sums for term in terms):
            finest = max(term.exponent, self.exponent.get(term.column, term.exponent))
            self.exponent[term.column] = finest if self.kind.is_float else 0
        self.steps = {
            at: round(math.ldexp(((column.low or 0) + (column.high or 0)) / 2, self.exponent[at]))
            for at, column in enumerate(model.schema.inputs)
            if at in self.exponent
        }

    def solve(self, box: Box) -> Box | None:
        """The box with its sums replaced by values of their inputs, or None when none are found."""
        goals = [(self.sums[at], *ends) for at, ends in box.items() if at in self.sums]
        inputs = {at: ends for at, ends in box.items() if at < self.width}
        if not goals:
            return inputs
        columns = {term.column for terms, _, _ in goals for term in terms}
        room = {
            at: self._room(at, *inputs.get(at, (self.kind.low, self.kind.high))) for at in sorted(columns)
        }
        if not (self._repair(goals, room) or (self._program(goals, room) and self._repair(goals, room))):
            return None
        values = {at: self._value(at, *inputs.get(at, (-math.inf, math.inf))) for at in columns}
        return inputs | {at: (value, value) for at, value in values.items()}

    def _room(self, at: int, low: float, high: float) -> tuple[int, int]:
        """Return the range in steps of the term. Float32 holds every step up to 2**24."""
        first, last = (
            int(np.clip(math.ldexp(end, self.exponent[at]), -(2**24), 2**24)) for end in (low, high)
        )
        return first, last

    def _value(self, at: int, low: float, high: float) -> float:
        return min(max(math.ldexp(self.steps[at], -self.exponent[at]), low), high)

    def _total(self, terms: Sum) -> int:
        limit = TERM_LIMIT if self.kind.is_float else math.inf
        scaled = (
            (sign, math.ldexp(self.steps[at], exponent - self.exponent[at])) for at, sign, exponent in terms
        )
        return sum(sign * int(max(-limit, min(limit, value))) for sign, value in scaled)

    def _slopes(self, terms: Sum) -> dict[int, float]:
        slopes: dict[int, float] = {}
        for at, sign, exponent in terms:
            slopes[at] = slopes.get(at, 0) + math.ldexp(sign, exponent - self.exponent[at])
        return slopes

    def _repair(self, goals: list[tuple[Sum, float, float]], room: dict[int, tuple[int, int]]) -> bool:
        """Move one input at a time, trying a sum's inputs in turn, until every sum is in range."""
        for at, (first, last) in room.items():
            self.steps[at] = min(max(self.steps[at], first), last)
        for attempt in range(REPAIRS):
            met = True
            for terms, low, high in goals:
                total = self._total(terms)
                if gap := min(max(total, low), high) - total:
                    met = False
                    movable = [pair for pair in self._slopes(terms).items() if pair[1]]
                    if not movable or math.isinf(gap):
                        return False
                    at, slope = movable[attempt % len(movable)]
                    move = int(math.copysign(max(1, abs(gap / slope)), gap / slope))
                    self.steps[at] = min(max(self.steps[at] + move, room[at][0]), room[at][1])
            if met:
                return True
        return False

    def _program(self, goals: list[tuple[Sum, float, float]], room: dict[int, tuple[int, int]]) -> bool:
        from scipy.optimize import Bounds, LinearConstraint, milp

        slopes = [[self._slopes(terms).get(at, 0) for at in room] for terms, _, _ in goals]
        _, low, high = zip(*goals)
        ends = np.array(list(room.values()), float).T
        if self.kind.is_float:  # where no term saturates, sums are linear
            ends = ends.clip(-TERM_LIMIT, TERM_LIMIT)
        result = milp(
            np.zeros(len(room)),
            constraints=LinearConstraint(slopes, low, high),
            integrality=np.ones(len(room)),
            bounds=Bounds(*ends),
            options={"node_limit": 50},
        )
        if result.x is not None:
            self.steps.update(zip(room, map(round, result.x.tolist())))
        return result.x is not None
