"""How the values that a board is given reach a source's trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column, Label
from treegen.errors import InputError
from treegen.interop.importers.decimals import as_decimals, mostly_decimals
from treegen.interop.importers.pipeline import Preprocessing
from treegen.interop.importers.source import Source, as_float32, label_codes, refusal

KEPT_CODES = 1024
BYTE_CODES = 255


class Inputs:
    """The raw inputs of a source model, as a board with one input type holds them."""

    def __init__(self, source: Source, steps: Preprocessing, input_type: InputType) -> None:
        self.source = source
        self.steps = steps
        self.type = input_type
        self._tested = np.concatenate([tree.feature for tree in source.trees])
        self._thresholds = np.concatenate([tree.threshold for tree in source.trees])
        self.origin = np.array([feature.input for feature in steps.features])  # by feature
        self.dtype = "f4" if steps.fitted_on_float32 else "f8"  # what the user's Python computes in
        self.decimal = mostly_decimals(np.concatenate([self.learned(at) for at in np.unique(self.origin)]))
        self.is_sparse = False  # whether the user gives it sparse matrices
        self.levels: dict[int, tuple[Label, ...]] = {}
        self.gaps = {at: (marker, marker) for at, marker in steps.markers.items()}
        self._meant = {at: np.array([marker]) for at, marker in steps.markers.items()}
        for feature, (at, changed_by) in enumerate(steps.features):
            if feature in source.categories:
                if changed_by:
                    raise refusal(f"a categorical column after {changed_by}", "Pass that column through.")
                self.levels[at] = self._levels(feature)
            elif source.gap:
                if changed_by:
                    raise refusal(f"a number that means missing after {changed_by}", "Use NaN for gaps.")
                self.gaps[at] = source.gap

    def learned(self, at: int) -> np.ndarray:
        """Return the numbers that training took from an input's raw column at full precision."""
        found = [self.steps.learned[at]]
        if self.source.sees is not as_float32:
            found += [self._thresholds[self._tested == feature] for feature in self._raw_features(at)]
        values = np.concatenate(found)
        return values[np.abs(values) < 1e30]

    def span(self, at: int) -> float:
        """Return about how wide an input's range was in training, or 0 if nothing records it."""
        spans = [self.source.spans.get(feature, 0) for feature in self._raw_features(at)]
        return max([self.steps.spans.get(at, 0), *spans])

    def is_unscaled(self, at: int) -> bool:
        return bool(self._raw_features(at))

    def _raw_features(self, at: int) -> list[int]:
        return [
            int(feature)
            for feature in np.flatnonzero(self.origin == at)
            if self.steps.features[feature].is_raw
        ]

    def _levels(self, feature: int) -> tuple[Label, ...]:
        """Categories that are small whole numbers are their own codes: the board takes them as they are."""
        labels = self.source.categories[feature]
        if feature in self.source.open_ended:
            roomy = min(max(BYTE_CODES, 2 * len(labels)), self._codes_in_type)
            return tuple(range(max(len(labels), roomy)))
        if labels and all(type(label) in (int, float) and label in range(KEPT_CODES) for label in labels):
            return tuple(range(int(max(labels)) + 1))
        return labels

    @property
    def _codes_in_type(self) -> int:
        return int(min(self.type.high, 2**24)) + (self.type.missing != self.type.high)

    def follow(self, x: np.ndarray, dtype: str | None, is_sparse: bool) -> None:
        """Let each float stand for the value in the user's rows that rounds to it."""
        self.dtype = dtype or self.dtype
        self.is_sparse = is_sparse
        for at, cells in enumerate(x.T):
            self._meant[at] = np.union1d(self._meant.get(at, ()), cells[~np.isnan(cells)])

    def meant(self, x: np.ndarray) -> np.ndarray:
        """Return coded rows, rounded as the board rounds them, as the numbers that those stand for."""
        if not self.type.is_float:
            return x
        rounded = as_float32(x)
        x = as_decimals(rounded) if self.decimal else rounded.copy()
        for at, values in self._meant.items():
            if len(values):
                nearest = values[
                    np.searchsorted(as_float32(values), rounded[:, at]).clip(max=len(values) - 1)
                ]
                x[:, at] = np.where(as_float32(nearest) == rounded[:, at], nearest, x[:, at])
        return x

    def seen(self, x: np.ndarray) -> np.ndarray:
        """Return (rows, features): what the trees compare with their thresholds."""
        return self.source.sees(self.steps.function(self.meant(x).astype(self.dtype)).astype("f8"))

    def source_codes(self, feature: int) -> np.ndarray:
        """Return the source's code for each level of a categorical feature, or -1 where it has none."""
        levels = self.levels[self.origin[feature]]
        known = levels if feature in self.source.open_ended else self.source.categories[feature]
        return label_codes(known, levels)

    def columns(self, names: Sequence[str]) -> tuple[Column, ...]:
        for at, levels in self.levels.items():
            if len(levels) > self._codes_in_type:
                raise InputError(
                    f"Column {names[at]!r} needs {len(levels):,} category codes, which {self.type.name} "
                    "cannot hold. Choose a wider input type."
                )
        optional = {*self.steps.saw_missing, *self.origin[list(self.source.saw_missing)].tolist()}
        if self.type.size > 1:  # an imputer alone does not claim 255 or -128, which are real readings
            optional |= self.steps.imputed
        return tuple(
            Column(
                name,
                self.levels.get(at),
                whole=not self.type.is_float and at not in self.levels,
                optional=at in optional and at not in self.steps.markers,
            )
            for at, name in enumerate(names)
        )

    def source_rows(self, x: np.ndarray, names: Sequence[str] | None) -> Any:
        """Return coded rows as the source's own predict takes them."""
        import pandas as pd
        from scipy import sparse

        frame = pd.DataFrame(x.astype(self.dtype), columns=names)
        for feature, labels in self.source.categories.items():
            at = self.origin[feature]
            cells = pd.Series(self.levels[at]).reindex(x[:, at]).to_numpy()
            if feature in self.source.pandas_categories:
                cells = pd.Categorical.from_codes(pd.Index(labels).get_indexer(cells), labels)
            frame.isetitem(at, cells)
        if self.is_sparse:
            return sparse.csr_matrix(frame.to_numpy())
        return frame if names is not None or self.source.pandas_categories else frame.to_numpy()
