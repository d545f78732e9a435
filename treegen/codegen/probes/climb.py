"""Hill climbing on many rows at once, each held within a box of its own.

A step gives some of a row's inputs other values that the model tells apart. A derived input that has left
its box is brought back by the secant method, which needs to know nothing of how it is derived.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from treegen.codegen.probes.goals import Goal, coded, usual_row
from treegen.codegen.probes.sums import Box
from treegen.data.input_types import FLOAT_MAX
from treegen.model.model import Model
from treegen.model.predictor import feature_values

# Of goals by number, their coded rows and those rows' feature values. 0 means that a goal is met.
Cost = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

BATCH = 4096
MOST_STEPS = 400
PATIENCE = 60  # steps in which no row gets better; some goals cannot be met
CHOICES = 256  # values that each input may take
REPAIRS = 4


class Climber:
    def __init__(self, model: Model, goals: Sequence[Goal], rng: np.random.Generator) -> None:
        self.model = model
        self.rng = rng
        self.width = len(model.schema.inputs)
        self.choices = self._choices(goals)
        self.features = feature_values(model, usual_row(model)[None]).shape[1]
        self.sources = self._sources()

    def climb(
        self, goals: Sequence[Goal], boxes: Sequence[Box], cost: Cost, tries: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best row found in each box and its cost, after about `tries` rows in all."""
        rows = np.empty((len(goals), self.width))
        costs = np.empty(len(goals))
        for first in range(0, len(goals), BATCH):
            which = np.arange(first, min(first + BATCH, len(goals)))
            low, high = self._ends([goal.example for goal in goals[first : first + BATCH]])
            start = self._random(len(which)).clip(low[:, : self.width], high[:, : self.width])
            ends = self._ends(boxes[first : first + BATCH])
            share = tries * len(which) // len(goals)
            rows[which], costs[which] = self._climb(which, start, *ends, cost, share)
        return rows, costs

    def _climb(
        self, which: np.ndarray, rows: np.ndarray, low: np.ndarray, high: np.ndarray, cost: Cost, tries: int
    ) -> tuple[np.ndarray, np.ndarray]:
        def judge(open_: np.ndarray, tried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            x = coded(tried)
            values = feature_values(self.model, x)
            strays = np.abs(self._excess(values, low[open_], high[open_])).sum(axis=1)
            return strays, cost(which[open_], x, values)

        strays, costs = judge(np.arange(len(rows)), rows)
        last_gain = 0
        for step in range(MOST_STEPS):
            open_ = np.flatnonzero((costs > 0) | (strays > 0))
            tries -= len(open_)
            if not len(open_) or tries < 0 or step > last_gain + PATIENCE:
                break
            tried = self._step(rows, open_).clip(low[open_, : self.width], high[open_, : self.width])
            self._repair(tried, low[open_], high[open_])
            new_strays, new_costs = judge(open_, tried)
            # Equal costs are taken too, which walks across the plateaus that trees are made of.
            better = (new_strays < strays[open_]) | (new_strays == strays[open_]) & (
                new_costs <= costs[open_]
            )
            if (new_costs < costs[open_])[better].any() or (new_strays < strays[open_]).any():
                last_gain = step
            rows[open_[better]] = tried[better]
            strays[open_[better]] = new_strays[better]
            costs[open_[better]] = new_costs[better]
        return rows, costs

    def _step(self, rows: np.ndarray, open_: np.ndarray) -> np.ndarray:
        """The open rows with a few or many inputs drawn anew, or taken from another goal's row."""
        rng = self.rng
        count = len(open_)
        lenders = rows[rng.integers(len(rows), size=count)]
        fresh = np.where(rng.random((count, 1)) < 0.5, lenders, self._random(count))
        shares = float(self.width) ** -rng.random((count, 1))
        return np.where(rng.random((count, self.width)) < shares, fresh, rows[open_])

    def _repair(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        """Move one raw input at a time, so that the derived input furthest from its box gets back in."""
        kind = self.model.input_type
        astray = np.arange(len(rows) if self.features > self.width else 0)
        for _ in range(REPAIRS):
            values = feature_values(self.model, coded(rows[astray]))
            excess = self._excess(values, low[astray], high[astray])
            outside = excess.any(axis=1)
            astray = astray[outside]
            values = values[outside]
            excess = excess[outside]
            if not len(astray):
                return
            each = np.arange(len(astray))
            worst = np.abs(excess).argmax(axis=1)
            column = (self.sources[worst] * self.rng.random((len(astray), self.width))).argmax(axis=1)
            nudge = np.ptp(self.choices, axis=0)[column] / CHOICES if kind.is_float else 1
            nudged = rows[astray]
            nudged[each, column] += nudge
            with np.errstate(all="ignore"):
                moved = feature_values(self.model, coded(nudged))
                slope = (moved - values)[each, self.width + worst] / nudge
                wanted = rows[astray, column] - np.nan_to_num(excess[each, worst] / slope, posinf=0, neginf=0)
            rows[astray, column] = self._held(wanted).clip(low[astray, column], high[astray, column])

    def _excess(self, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """How far each derived input is above its box or, if negative, below it."""
        derived = values[:, self.width :]
        return derived - derived.clip(low[:, self.width :], high[:, self.width :])

    def _ends(self, boxes: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
        high = np.full((len(boxes), self.features), np.inf)
        low = -high
        for at, box in enumerate(boxes):
            for feature, span in box.items():
                low[at, feature], high[at, feature] = span
        return low, high

    def _random(self, count: int) -> np.ndarray:
        return np.take_along_axis(self.choices, self.rng.integers(CHOICES, size=(count, self.width)), axis=0)

    def _held(self, values: np.ndarray) -> np.ndarray:
        """The nearest values of the input type. An end of a whole type may mean missing, and is avoided."""
        kind = self.model.input_type
        if kind.is_float:
            return values.clip(-FLOAT_MAX, FLOAT_MAX).astype("f4").astype("f8")
        return values.round().clip(
            kind.low + (kind.missing == kind.low), kind.high - (kind.missing == kind.high)
        )

    def _choices(self, goals: Sequence[Goal]) -> np.ndarray:
        """(CHOICES, inputs): values at the ends of goals' boxes, and from the range seen in training."""
        ends: list[list[float]] = [[] for _ in range(self.width)]
        for goal in goals:
            for at, (low, high) in goal.example.items():
                if low == high:
                    ends[at].append(low)
        choices = np.empty((CHOICES, self.width))
        for at, column in enumerate(self.model.schema.inputs):
            if column.levels is not None:
                choices[:, at] = self.rng.integers(len(column.levels), size=CHOICES)
                continue
            known = [value for value in ends[at] if abs(value) <= FLOAT_MAX] or [0.0]
            choices[:, at] = self.rng.choice(known, CHOICES)
            if column.low is not None and column.high is not None:
                low, high = self._held(np.array([column.low, column.high]))
                count = CHOICES // 4 if ends[at] else CHOICES
                choices[:count, at] = self._held(self.rng.uniform(low, high, count))
        return choices

    def _sources(self) -> np.ndarray:
        """(derived inputs, raw inputs): which raw inputs are seen to move each derived one."""
        sources = np.zeros((self.features - self.width, self.width), bool)
        rows = self._random(16)
        others = self._random(16)
        before = feature_values(self.model, rows)[:, self.width :]
        for column in range(self.width if len(sources) else 0):
            changed = rows.copy()
            changed[:, column] = others[:, column]
            sources[:, column] = (feature_values(self.model, changed)[:, self.width :] != before).any(axis=0)
        return sources
