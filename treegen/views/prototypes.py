"""A model's prototypes in the user's units, for text, pictures and explanations."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from treegen.model.conditions import feature_name, threshold_text
from treegen.model.model import Model
from treegen.model.prototypes.distance import Distance, OnPrototypes
from treegen.model.prototypes.metric import MIDDLE, MIX_BITS
from treegen.words import plain


@dataclass(frozen=True, eq=False)
class Shown:
    model: Model
    derived: OnPrototypes

    @classmethod
    def of(cls, model: Model) -> Shown | None:
        """Return the view of a model's first prototypes, if it has any."""
        found = [derived for derived in model.derived if isinstance(derived, OnPrototypes)]
        return cls(model, found[0]) if found else None

    @property
    def centres(self) -> np.ndarray:
        """The coordinates of each prototype on the axes, with any whitening undone."""
        metric = self.derived.prototypes.metric
        centres = np.array(self.derived.prototypes.centres, "f8")
        if metric.only_mixes:
            return MIDDLE + (centres - MIDDLE) * 2**MIX_BITS @ np.linalg.pinv(np.array(metric.mixes)).T
        return centres[:, : len(metric.axes)]

    @property
    def axes_by_input(self) -> dict[int, list[int]]:
        """An input with levels may have several axes."""
        found: dict[int, list[int]] = {}
        for at, axis in enumerate(self.derived.prototypes.metric.axes):
            found.setdefault(axis.column, []).append(at)
        return found

    def name(self, column: int) -> str:
        return plain(feature_name(self.model, column))

    def value_text(self, column: int, value: float) -> str:
        """Write a coded cell as the user knows it."""
        levels = self.model.schema.inputs[column].levels
        if math.isnan(value):
            return "missing or unknown"
        return plain(levels[int(value)]) if levels else threshold_text(self.model, column, value)

    def centre_text(self, column: int, centre: np.ndarray) -> str:
        """Write a prototype's value of one input: the number, or the level that lies nearest."""
        places = self.axes_by_input[column]
        axes = [self.derived.prototypes.metric.axes[at] for at in places]
        if axes[0].levels:
            levels = np.array([axis.levels[:-1] for axis in axes]).T
            return self.value_text(column, np.abs(levels - centre[places]).sum(axis=1).argmin())
        described = self.model.schema.inputs[column]
        value = axes[0].value_at(centre[places[0]], self.model.input_type)
        if described.low is not None and described.high is not None:
            value = min(max(value, described.low), described.high)
        return self.value_text(column, float(round(value)) if described.whole else float(f"{value:.4g}"))

    def nearest(self, x: np.ndarray) -> int:
        prototypes = self.derived.prototypes
        return int(prototypes.nearest(prototypes.metric.points(x[None], self.model.input_type))[0][0])

    def row_on_axes(self, x: np.ndarray) -> np.ndarray:
        return self.derived.prototypes.metric.reaches(x[None], self.model.input_type)[0].clip(0, 255)

    def furthest_inputs(self, x: np.ndarray) -> list[int]:
        """Return the inputs in order of how far the coded row is from its nearest prototype in each."""
        if isinstance(self.derived, Distance) and not self.derived.prototypes.metric.only_mixes:
            terms = self.derived.axis_terms(x[None], self.model.input_type)[0].astype(int)
        else:
            terms = np.abs(self.row_on_axes(x) - self.centres[self.nearest(x)])
        axes = self.derived.prototypes.metric.axes
        return list(dict.fromkeys(axes[at].column for at in np.argsort(-terms, kind="stable")))
