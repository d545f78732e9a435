"""Random models on prototypes, which use every part of the metric."""

from dataclasses import replace

import numpy as np

from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema, Table
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.prototypes.alarm import alarm_model
from treegen.learn.prototypes.clusters import as_bytes
from treegen.learn.prototypes.scales import find_scales
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.distance import Distance, NearestClass
from treegen.model.prototypes.metric import Metric
from treegen.model.row_input import highest_computed


def random_table(seed, kind, plain=False):
    """The columns are a wide one, a positive one, one with gaps, and levels."""
    random = np.random.default_rng(seed)
    size = {"uint8": 25, "int8": 12, "int16": 900, "int32": 2e7, "float": 10.0 ** random.integers(-6, 7)}[
        kind
    ]
    x = (np.c_[random.normal(4, 1, 80), random.lognormal(0, 0.6, 80), random.normal(3, 0.5, 80)] * size).clip(
        1e-9, 9 * size
    )
    x = np.c_[x if kind == "float" else np.ceil(x), random.integers(0, 3, 80)]
    inputs = (
        Column("a"),
        Column("b"),
        Column("c", optional=not plain),
        Column("d", None if plain else ("p", "q", "r")),
    )
    x[::9, 2] = x[::9, 2] if plain else np.nan
    return Table(
        Schema(inputs, Column("state", ("normal", "anomaly")), task="anomaly"), x, np.zeros(80, "i4")
    )


def random_prototype_model(seed, kind, plain=False, nearest=False):
    """Return the model, and rows of its type: usual ones, then ones with extreme cells."""
    random = np.random.default_rng(seed)
    table = random_table(seed, kind, plain)
    input_type = INPUT_TYPES[kind]
    scales = find_scales(table, input_type, range(4), by_ratio=not plain)
    axes = tuple(scale.weighted(random.uniform(5, 40)) for scale in scales)
    mixes = () if plain else as_bytes(random.normal(0, 20, (2, len(axes))), -128, 127)
    metric = Metric(axes, mixes, only_mixes=nearest and not plain)
    centres = as_bytes(metric.points(table.x[:5], input_type))
    prototypes = Prototypes(metric, centres)
    if not plain:
        weights = as_bytes(random.uniform(0, 70, np.shape(centres)))
        prototypes = Prototypes(metric, centres, weights, tuple(random.integers(0, 30, 5).tolist()), slack=3)
    empty = empty_model(table, Options(name=f"m{seed}", input_type=kind), "prototypes")
    model = alarm_model(empty, Distance(prototypes, 40, int(highest_computed(input_type) < 256)), 80)
    if nearest:
        tree = replace(model.trees[0], threshold=np.zeros(3))
        schema = replace(model.schema, task=None)
        model = replace(
            model, schema=schema, derived=(NearestClass(prototypes, (0, 1, 1, 0, 1)),), trees=(tree,)
        )

    rows = np.where(np.isnan(table.x), input_type.missing, table.x).astype(input_type.dtype)
    extremes = [input_type.low, input_type.high, input_type.missing, 0, 1, 77]
    if input_type.is_float:
        extremes += [np.inf, -np.inf, -0.0, -0.5, 1e-42, -3e38, 2.5]
    wild = np.where(
        random.random(rows.shape) < 0.3, random.choice(extremes, rows.shape).astype(rows.dtype), rows
    )
    return model, np.r_[rows[:40], wild]
