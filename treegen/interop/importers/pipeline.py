"""The steps before a Pipeline's estimator, as a rising function of one input for each feature."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treegen.errors import InputError

Function = Callable[[np.ndarray], np.ndarray]
FOLDABLE = "StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, SimpleImputer, ordinal KBinsDiscretizer"


class Feature(NamedTuple):
    input: int  # the column that it comes from
    changed_by: str | None = None  # the first step that alters it

    @property
    def is_raw(self) -> bool:
        """Whether its known values are still those of its column."""
        return self.changed_by in (None, "SimpleImputer")


class Preprocessing:
    """`function` takes rows of inputs to rows of `features`, with the steps' own arithmetic."""

    def __init__(self, steps: Sequence[Any], width: int) -> None:
        self.imputed: set[int] = set()
        self.saw_missing: set[int] = set()
        self.markers: dict[int, float] = {}  # by input: a number that an imputer reads as missing
        self.fitted_on_float32 = False
        self.learned: dict[int, list[float]] = defaultdict(list)  # by input: its sum, extremes or median
        self.spans: dict[int, float] = {}  # by input: about how wide its range was in training
        self.function, self.features = self._chain(steps, [Feature(at) for at in range(width)])

    def _chain(self, steps: Sequence[Any], features: list[Feature]) -> tuple[Function, list[Feature]]:
        functions = []
        for step in steps:
            function, features = self._step(step, features)
            functions.append(function)

        def in_turn(x: np.ndarray) -> np.ndarray:
            for function in functions:
                x = function(x)
            return x

        return in_turn, features

    def _step(self, step: Any, features: list[Feature]) -> tuple[Function, list[Feature]]:
        from sklearn import compose, impute, pipeline, preprocessing

        # Exact types: a subclass may compute anything.
        kind = type(step)
        if does_nothing(step):
            return np.asarray, features
        if kind is pipeline.Pipeline:
            return self._chain([inner for _, inner in step.steps], features)
        if kind is compose.ColumnTransformer:
            return self._side_by_side(step, features)
        changed = [Feature(at, earlier or kind.__name__) for at, earlier in features]
        if kind is impute.SimpleImputer:
            return self._imputer(step, features, changed)
        scalers = preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.MaxAbsScaler
        if kind in (*scalers, preprocessing.RobustScaler) or (
            kind is preprocessing.KBinsDiscretizer and step.encode == "ordinal"
        ):
            self._note_training(step, features)
            return lambda x: _transformed(step, x), changed
        raise InputError(
            f"The Pipeline step {kind.__name__} cannot be folded into the thresholds. Those that can are "
            f"{FOLDABLE}, and a ColumnTransformer of these. Leave it out, or import the last step alone "
            "and compute its inputs in your sketch."
        )

    def _note_training(self, step: Any, features: list[Feature]) -> None:
        for name in ("scale_", "center_"):  # StandardScaler keeps no such trace
            self.fitted_on_float32 |= getattr(getattr(step, name, None), "dtype", None) == "f4"
        seen = np.atleast_1d(getattr(step, "n_samples_seen_", 0))
        self.saw_missing |= {features[at].input for at in np.flatnonzero(seen < seen.max())}
        learned, spans = _statistics(step, seen)
        for place, feature in enumerate(features):
            if feature.is_raw:
                self.learned[feature.input] += [values[place] for values in learned]
                if spans is not None:
                    self.spans[feature.input] = float(spans[place])

    def _side_by_side(self, step: Any, features: list[Feature]) -> tuple[Function, list[Feature]]:
        parts: list[tuple[Function, list[int]]] = []
        results: list[Feature] = []
        for name, inner, _ in step.transformers_:
            columns = step._transformer_to_input_indices[name]
            if inner != "drop" and len(columns):
                function, part = self._step(inner, [features[at] for at in columns])
                if (step.transformer_weights or {}).get(name, 1) != 1:
                    raise InputError(
                        "ColumnTransformer's transformer_weights cannot be folded. Leave them out."
                    )
                parts.append((function, columns))
                results += part
        return lambda x: np.hstack([function(x[:, columns]) for function, columns in parts]), results

    def _imputer(
        self, step: Any, features: list[Feature], changed: list[Feature]
    ) -> tuple[Function, list[Feature]]:
        import pandas as pd

        try:
            fills = step.statistics_.astype("f8")
            marker = np.nan if pd.isna(step.missing_values) else float(step.missing_values)
        except ValueError:
            raise InputError(
                "A SimpleImputer of text cannot be folded. Impute number columns only."
            ) from None
        self.fitted_on_float32 |= getattr(step, "_fit_dtype", None) == "f4"
        flagged = step.indicator_.features_ if step.add_indicator else np.empty(0, int)
        if np.isnan(marker):
            self.imputed |= {feature.input for feature in features}
            self.saw_missing |= {features[at].input for at in flagged}
        else:
            for at, earlier in features:
                if earlier or self.markers.setdefault(at, marker) != marker:
                    raise InputError(
                        f"SimpleImputer(missing_values={marker:g}) must be a column's first step."
                    )
        kept = np.flatnonzero(~np.isnan(fills) | step.keep_empty_features)

        def fill(x: np.ndarray) -> np.ndarray:
            gaps = np.isnan(x)
            return np.hstack([np.where(gaps, fills.astype(x.dtype), x)[:, kept], gaps[:, flagged]])

        return fill, [changed[at] for at in (*kept, *flagged)]


def _statistics(step: Any, rows: np.ndarray) -> tuple[list[np.ndarray], np.ndarray | None]:
    """Return the numbers that a scaler took from its columns at full precision, and their widths."""
    if hasattr(step, "bin_edges_"):
        ends = np.array([edges[[0, -1]] for edges in step.bin_edges_]).T
        return list(ends), ends[1] - ends[0]
    if hasattr(step, "data_range_"):
        return [step.data_min_, step.data_max_], step.data_range_
    if hasattr(step, "max_abs_"):
        return [step.max_abs_], None
    mean = getattr(step, "mean_", None)
    centre = getattr(step, "center_", None) if mean is None else mean * rows
    return [] if centre is None else [centre], None if step.scale_ is None else 4 * step.scale_


def does_nothing(step: Any) -> bool:
    from sklearn.preprocessing import FunctionTransformer

    return step is None or step == "passthrough" or (type(step) is FunctionTransformer and step.func is None)


def _transformed(step: Any, x: np.ndarray) -> np.ndarray:
    """Return the step's own transform, shielded from the infinities and gaps that it might refuse."""
    import pandas as pd

    rows = np.nan_to_num(x)
    if hasattr(step, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=step.feature_names_in_)
    with np.errstate(all="ignore"):
        return np.where(np.isnan(x), x, step.transform(rows))
