"""The pool: every candidate feature, with its values on a sample of the training windows."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.input_types import INPUT_TYPES
from treegen.data.splits.folds import Split, folds
from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.options import Options
from treegen.signals.compute import compute
from treegen.signals.features import KINDS, Feature, kinds_named
from treegen.signals.features.units import Survey
from treegen.signals.windows import Window

FOLDS = 4
# Each pair is for a single learner, and then for the search.
DRAWS = (200, 1600)  # of a kind that is drawn at random
MOST_WINDOWS = (1500, 2500)
MOST_STEPS = (3e8, 1e9)  # candidates times windows times their samples
LEAST_WINDOWS = 200
MOST_CANDIDATES = 4000
ENOUGH_WINDOWS = 600  # with fewer, windows are cut closer together than the stride
CLOSEST = 8  # but no more than this many overlap


@dataclass(frozen=True, eq=False)
class Pool:
    frame: Window  # with the basic features, in the samples' own type
    window: Window  # its inputs are the candidates
    rows: Table
    seed: int
    pushes: int = 1  # the candidates end so early that their work can be spread over this many pushes

    @property
    def features(self) -> Sequence[Feature]:
        return self.window.inputs

    @functools.cached_property
    def folds(self) -> list[Split]:
        """Whole recordings where there are several, and else stretches of time."""
        return folds(self.rows, FOLDS, self.seed)

    def targets(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What a linear model aims at: a column for each class, or the number. Each has a mean of 0."""
        y = self.rows.y[rows]
        classes = len(self.rows.schema.classes)
        targets = np.eye(classes, dtype="f4")[y] if classes else (y / (np.abs(y).max() or 1))[:, None]
        return (targets - targets.mean(axis=0)).astype("f4")


def make_pool(
    samples: Table, frame: Window, options: Options, is_large: bool = False, pushes: int = 1
) -> Pool:
    random = np.random.default_rng(options.seed)
    window = frame
    if frame.feature_type.size == 1 and options.features != "basic":  # the other kinds outgrow a byte
        window = replace(frame, feature_type=INPUT_TYPES["int16"])
    closer = len(window.starts(samples)) * window.stride // ENOUGH_WINDOWS
    window = replace(window, stride=max(min(window.stride, closer), window.size // CLOSEST, 1))
    starts = window.starts(samples)
    whole = window.whole(samples.x)

    features: list[Any] = list(frame.inputs)
    if options.features != "basic":
        highest = int(window.feature_type.high)
        units = window.units(samples.schema.rate)
        survey = Survey(units, window.size - pushes + 1, whole, starts, highest, random, DRAWS[is_large])
        features = _candidates(survey, kinds_named(options.features))
    affordable = int(MOST_STEPS[is_large] / sum(feature.count for feature in features))
    starts = starts[_sample(samples, starts, max(LEAST_WINDOWS, min(affordable, MOST_WINDOWS[is_large])))]

    values = compute(features, whole, starts, window.feature_type)
    varies = np.ptp(values, axis=0) > 0
    varies[0] |= not varies.any()  # a model needs an input
    window = replace(window, inputs=tuple(f for f, is_kept in zip(features, varies) if is_kept))
    ticks = np.arange(len(starts)) + np.searchsorted(runs(samples)[:, 0], starts, "right")
    schema = window.schema(samples.schema)
    rows = replace(samples.take(starts + window.size - 1), schema=schema, x=values[:, varies], ticks=ticks)
    return Pool(frame, window, rows, options.seed, pushes)


def _candidates(survey: Survey, kinds: Sequence[str]) -> list[Feature]:
    found = list(dict.fromkeys(feature for kind in kinds for feature in KINDS[kind].candidates(survey)))
    if not found:
        raise InputError(
            f"A window of {survey.size:,} samples of these channels has no feature of the kind "
            f"{' or '.join(kinds)}. Name other --features, or leave that out."
        )
    if len(found) > MOST_CANDIDATES:
        found = [
            found[at] for at in np.sort(survey.random.choice(len(found), MOST_CANDIDATES, replace=False))
        ]
    return found


def _sample(samples: Table, starts: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced windows of each class. Only common classes are thinned, so a rare one keeps its say."""
    labels = samples.y[starts] if samples.schema.classes else np.zeros(len(starts), int)
    counts = np.bincount(labels)
    cap = counts.max()
    while np.minimum(counts, cap).sum() > most and cap > 1:
        cap = cap * 15 // 16
    kept = []
    for label in np.flatnonzero(counts):
        count = min(counts[label], cap)
        kept.append(np.flatnonzero(labels == label)[np.arange(count) * counts[label] // count])
    return np.sort(np.concatenate(kept))
