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
from treegen.interop.importers.precision import too_fine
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

    def run(self, given: np.ndarray | None, original: Any) -> None:
        """Refuse a model that differs beyond its tolerance. `original` is `given` in the user's own form."""
        trials = trial_rows(self.model, self._takes_gaps())
        self._near_ties(trials, "generated")
        log.info(f"Checked against {self.inputs.source.kind} on {len(trials):,} generated rows.")
        if self.model.tolerance:
            what = "value" if self.model.task.answer == "number" else "class score"
            log.info(f"On any input, a {what} is within {self.model.tolerance:.2g} of the original's.")
        if given is None or not len(given):
            return
        ties = self._near_ties(given, "given")
        blurred = self._differs(given, self._ask(given, self.inputs.source.predict, original)) & ~ties
        if blurred.any():
            raise self._blurred(given, blurred)
        log.info(f"Checked on the {len(given):,} rows given.")
        if ties.any():
            log.warning(
                f"The original answers differently on {ties.sum():,} of the rows given: two classes are "
                f"within {2 * self.model.tolerance:.2g} of each other, where rounding decides. "
                f"Rows: {', '.join(map(str, np.flatnonzero(ties) + 1))}."
            )

    def _blurred(self, x: np.ndarray, rows: np.ndarray) -> InputError:
        """The source treats these rows otherwise than the floats that stand for them."""
        detail = f"{rows.sum():,} of the rows given, such as row {rows.argmax() + 1}, get another answer"
        lost = (self.inputs.meant(x) != x)[rows] & ~np.isnan(x[rows])
        if lost.any():
            return too_fine(self.model.schema.names[lost.sum(axis=0).argmax()], detail)
        return InputError(
            f"Nothing was imported: {detail} from the original as they are than as floats. "
            "Convert them to float64, for training too."
        )

    def _near_ties(self, x: np.ndarray, origin: str) -> np.ndarray:
        """Return the rows that differ within the tolerance, and refuse any that differ beyond it."""
        model = self.model
        source = self.inputs.source
        meant = self.inputs.meant(x)
        theirs = self._ask(meant, source.predict)
        wrong = differs = self._differs(x, theirs)
        if model.task.answer == "class":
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
        if self.model.task.answer == "number":
            return ~(np.abs(ours * self.model.scale - theirs) <= self.model.tolerance)
        return ours != label_codes(self.inputs.source.classes or (), theirs)

    def _ask(self, x: np.ndarray, method: Callable[[Any], np.ndarray], original: Any = None) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd rows and column names, which are not the user's doing
            try:
                rows = self.inputs.source_rows(x, self.names) if original is None else original
                return method(self.transform(rows))
            except (TypeError, ValueError) as error:
                reason = str(error).partition("\n")[0]
                raise InputError(f"The original model refuses the rows to check it on: {reason}") from error

    def _takes_gaps(self) -> bool:
        try:
            self._ask(np.full((1, len(self.model.schema.inputs)), np.nan), self.inputs.source.predict)
        except InputError:
            return False
        return True


def trial_rows(model: Model, with_gaps: bool) -> np.ndarray:
    """Return rows whose cells are levels, thresholds or the values after them, or at times missing."""
    random = np.random.default_rng(0)
    kind = model.input_type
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
