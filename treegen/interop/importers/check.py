"""Comparing an imported model with its source's own predictions."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.interop.importers.inputs import Inputs
from treegen.interop.importers.source import as_float32, label_codes
from treegen.model.model import Model
from treegen.model.predictor import totals
from treegen.progress import log

TRIAL_ROWS = 2000
LARGEST_TRIAL = 1e30  # scikit-learn refuses values that a scaler takes past float32
PROBABILITY_SLACK = 1e-3  # a lone tree of many classes keeps its proportions only this well


@dataclass(frozen=True, eq=False)
class Check:
    model: Model
    inputs: Inputs
    transform: Callable[[Any], Any]  # the Pipeline's real steps
    names: Sequence[str] | None  # of the columns that the source was fitted on

    def run(self, given: np.ndarray | None) -> None:
        """Refuse a model that differs beyond its tolerance; name given rows that differ at all."""
        trials = trial_rows(self.model, self._takes_gaps())
        self._near_ties(trials, "generated")
        log.info(f"Checked against {self.inputs.source.kind} on {len(trials):,} generated rows.")
        if self.model.tolerance:
            what = "value" if self.model.schema.is_regression else "class score"
            log.info(f"On any input, a {what} is within {self.model.tolerance:.2g} of the original's.")
        if given is None or not len(given):
            return
        ties = self._near_ties(given, "given")
        log.info(f"Checked on the {len(given):,} rows given.")
        _report(
            ties,
            f"two classes are within {2 * self.model.tolerance:.2g} of each other, where rounding decides",
        )
        if not np.array_equal(self.inputs.meant(given), given, equal_nan=True):
            blurred = self._differs(given, self._ask(given, self.inputs.source.predict)) & ~ties
            _report(blurred, "a value needs more digits than the board's float has")

    def _near_ties(self, x: np.ndarray, origin: str) -> np.ndarray:
        model, source, meant = self.model, self.inputs.source, self.inputs.meant(x)
        theirs = self._ask(meant, source.predict)
        wrong = differs = self._differs(x, theirs)
        if not model.schema.is_regression:
            scores = totals(model, x)
            lead = scores.max(axis=1) - scores[np.arange(len(x)), label_codes(source.classes or (), theirs)]
            wrong = differs & ((lead * model.scale > 2 * model.tolerance) | (model.tolerance == 0))
            if source.predict_proba is not None:
                ours = model.predict_proba(Table(model.schema, x, np.zeros(len(x))))
                error = np.abs(ours - self._ask(meant, source.predict_proba)).max(axis=1)
                wrong |= error > model.tolerance + PROBABILITY_SLACK
        if wrong.any():
            row = wrong.argmax()
            raise InputError(
                f"treegen's copy of this {source.kind} model differs from the original on {wrong.sum():,} of "
                f"{len(x):,} {origin} rows, such as {x[row].tolist()}, so nothing was imported. It has a "
                "setting or library version that treegen does not read correctly. Try default settings."
            )
        return differs

    def _differs(self, x: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        ours = self.model.answers(x)
        if self.model.schema.is_regression:
            return ~(np.abs(ours * self.model.scale - theirs) <= self.model.tolerance)
        return ours != label_codes(self.inputs.source.classes or (), theirs)

    def _ask(self, x: np.ndarray, method: Callable[[Any], np.ndarray]) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd rows and column names, which are not the user's doing
            try:
                return method(self.transform(self.inputs.source_rows(x, self.names)))
            except ValueError as error:
                reason = str(error).partition("\n")[0]
                raise InputError(f"The original model refuses the rows to check it on: {reason}") from error

    def _takes_gaps(self) -> bool:
        try:
            self._ask(np.full((1, len(self.model.schema.inputs)), np.nan), self.inputs.source.predict)
        except InputError:
            return False
        return True


def trial_rows(model: Model, with_gaps: bool) -> np.ndarray:
    """Rows whose every cell is a level, a threshold or the value after one, or now and then missing."""
    random, kind = np.random.default_rng(0), model.input_type
    feature = np.concatenate([tree.feature for tree in model.trees])
    threshold = np.concatenate([tree.threshold for tree in model.trees])
    x = np.zeros((TRIAL_ROWS, len(model.schema.inputs)))
    for at, column in enumerate(model.schema.inputs):
        if column.levels is not None:
            values = np.arange(len(column.levels) or 1, dtype="f8")
        else:
            cuts = np.append(threshold[feature == at], 0).clip(-LARGEST_TRIAL, LARGEST_TRIAL)
            after = np.nextafter(cuts.astype("f4"), np.float32(np.inf)) if kind.is_float else cuts + 1
            values = np.append(as_float32(cuts) if kind.is_float else cuts, after).clip(kind.low, kind.high)
            values = values[values != kind.missing] if column.optional else values
        x[:, at] = random.choice(values, TRIAL_ROWS)
    if with_gaps:
        gappy = x[: TRIAL_ROWS // 4]
        gappy[random.random(gappy.shape) < 0.2] = np.nan
    return x


def _report(rows: np.ndarray, cause: str) -> None:
    if rows.any():
        numbers = ", ".join(map(str, np.flatnonzero(rows) + 1))
        log.warning(
            f"The original answers differently on {rows.sum():,} of the rows given: {cause}. Rows: {numbers}."
        )
