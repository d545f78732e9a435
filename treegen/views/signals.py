"""Each class's signals, and how the most telling features of a window differ between the classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen.data.table import Schema, Table
from treegen.errors import InputError
from treegen.learn.options import Options
from treegen.learn.windows import usable_samples
from treegen.learn.windows.choice import choose_features, forward, pricers, ranks
from treegen.learn.windows.pool import Pool, make_pool
from treegen.model.model import Model
from treegen.signals.features import AnyFeature
from treegen.signals.features.units import short
from treegen.signals.planning import plan_window
from treegen.signals.windows import Window
from treegen.views import facts
from treegen.words import columns, plain

MOST_CLASSES = 12
MOST_CHANNELS = 6
USUAL_FEATURES = 6
EXAMPLES = 4
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
BARS = "▁▂▃▄▅▆▇█"
TEXT_SAMPLES = 64


class Separation(NamedTuple):
    title: str
    quantiles: np.ndarray  # (classes, QUANTILES), in the user's units


@dataclass(frozen=True, eq=False)
class Signals:
    classes: dict[int, str]  # those shown, by code
    all_classes: int
    channels: list[str]
    rate: float | None
    examples: list[np.ndarray]  # by class: (windows, samples, channels); empty to keep the samples private
    features: list[Separation]

    def without_samples(self) -> Signals:
        return replace(self, examples=[])


def signals_of_model(model: Model, samples: Table | None, top: int | None = None) -> Signals:
    """Describe `samples`, or else the held-out ones, by the features that the model leans on most."""
    if not (window := model.window):
        raise InputError("This model takes no window, so it has no signals to show. Train with --window.")
    if not (samples := samples or model.held_samples):
        raise InputError("Showing signals needs labelled samples, and none were held out. Give --data.")
    shares = facts.importance(model)
    ranked = sorted((at for at in model.used_inputs if at < len(window.inputs)), key=lambda at: -shares[at])
    features = [window.inputs[at] for at in ranked]
    if window.blend:
        features = _most_telling(window, model.schema, samples, top or USUAL_FEATURES)
    window = replace(window, inputs=tuple(features[: top or USUAL_FEATURES]), blend=None)
    return _signals(window, model.schema, samples, model.used_channels or [0])


def _most_telling(window: Window, schema: Schema, samples: Table, count: int) -> list[AnyFeature]:
    """No one term of a blend does much, so these are the terms that say most by themselves."""
    assert window.blend
    terms = replace(window, inputs=tuple(term.feature for term in window.blend.terms), blend=None)
    rows = terms.table(terms.schema(schema), samples)
    pool = Pool(terms, terms, rows.take(rows.y >= 0), seed=0)
    if not len(pool.rows):
        return []
    free, _ = pricers(pool, Options(board=None))
    choice = forward(pool, ranks(pool.rows.x), pool.targets(), [], free, least=count, most=count)
    return [terms.inputs[at] for at in choice.inputs]


def signals_of_table(table: Table, size: int | str) -> Signals:
    """Describe samples by the features that a learner would choose first."""
    options = Options(board=None)
    samples, shape, _ = usable_samples(table, size, None, options)
    window = choose_features(make_pool(samples, plan_window(samples, *shape, None), options), options)
    window = replace(window, inputs=window.inputs[:USUAL_FEATURES])
    return _signals(window, samples.schema, samples, range(len(window.channels)))


def _signals(window: Window, schema: Schema, samples: Table, channels: Sequence[int]) -> Signals:
    samples = window.as_seen(schema, samples)
    starts = window.starts(samples)
    labels, names = _groups(schema, samples.y[starts + window.size - 1])
    shown = [code for code in range(len(names)) if (labels == code).any()][:MOST_CLASSES]
    if not shown:
        raise InputError("No window here has a class that the model knows, so there is nothing to show.")
    channels = list(channels)[:MOST_CHANNELS]
    examples = []
    for code in shown:
        own = starts[labels == code]
        picked = own[np.unique(np.linspace(0, len(own) - 1, EXAMPLES + 2)[1:-1].round().astype(int))]
        examples.append(samples.x[picked[:, None] + np.arange(window.size)][..., channels])

    units = window.units(schema.rate)
    features = []
    for feature, values in zip(window.inputs, window.features(samples.x, starts).T):
        whole = [np.quantile(values[labels == code], QUANTILES, method="nearest") for code in shown]
        readings = np.array([[feature.reading(value, units) for value in row] for row in whole])
        features.append(Separation(plain(window.title(feature, schema.rate)), readings))
    return Signals(
        {code: names[code] for code in shown},
        len(names),
        [plain(window.channels[at].name) for at in channels],
        schema.rate,
        examples,
        features,
    )


def _groups(schema: Schema, y: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The classes or, where the target is a number, its thirds."""
    if schema.classes:
        return y, [plain(label) for label in schema.classes]
    thirds = np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y)
    return thirds, [f"{word} {plain(schema.target.name)}" for word in ("low", "middling", "high")]


def signals_text(signals: Signals) -> str:
    """Write one window of each class as a line of bars, and then each feature's median by class."""
    names = list(signals.classes.values())
    lines = []
    for at, channel in enumerate(signals.channels if signals.examples else ()):
        traces = np.array([windows[0, :TEXT_SAMPLES, at] for windows in signals.examples])
        traces = np.nan_to_num(traces, posinf=0, neginf=0)
        heights = (traces - traces.min()) * (len(BARS) - 0.01) / (np.ptp(traces) or 1)
        lines.append(f"{channel}, from {short(traces.min())} to {short(traces.max())}")
        lines += columns(
            [[name, "".join(BARS[int(h)] for h in row)] for name, row in zip(names, heights)], "<<"
        )
        lines.append("")
    for feature in signals.features:
        lines.append(f"{feature.title}: the median, and where 90% lie")
        rows = [
            [name, short(middle), f"{short(low)} to {short(high)}"]
            for name, (low, _, middle, _, high) in zip(names, feature.quantiles)
        ]
        lines += [*columns(rows, "<><"), ""]
    return "\n".join(lines).rstrip()
