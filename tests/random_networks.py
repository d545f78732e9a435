"""Seeded random networks, and rows that reach the ends of their inputs."""

import numpy as np

from tests.random_models import random_rows, random_values
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema
from treegen.model import network as parts
from treegen.model.model import Model
from treegen.model.network import Network, Scaling, Stage, Unit


def random_network(seed, name="m"):
    rng = np.random.default_rng(seed)
    kind = list(INPUT_TYPES.values())[seed % len(INPUT_TYPES)]
    width = int(rng.choice([1, 4, 20, 90]))
    classes = int(rng.choice([0, 2, 3, 11]))
    wild = rng.choice([0, 0.4])  # the share of the exponents that may be of any size
    columns = rng.permutation(width)[: rng.integers(30)]
    is_uniform = rng.random() < 0.25  # then a record stores neither shift nor centre
    scalings = [_random_scaling(rng, column, kind, wild) for column in columns]
    if is_uniform:
        scalings = [scalings[0]._replace(column=scaling.column) for scaling in scalings]

    def units(count, known):
        made = []
        for _ in range(count):
            sources = np.flatnonzero(rng.random(known) < rng.choice([0.05, 0.4])).tolist()
            weights = rng.integers(-16, 16, len(sources)) // rng.choice([1, 4])
            made.append(Unit(tuple(sources), tuple(weights.tolist()), int(rng.integers(-16, 16))))
        return tuple(made)

    stages = []
    known = len(scalings)
    for count in rng.choice([0, 3, 12], rng.integers(1, 4)).tolist():
        hidden = units(count, known)
        known += count
        stages.append(Stage(hidden, units(classes or 1, known), int(rng.choice([1, 60, 300]))))
    stages[-1] = stages[-1]._replace(lead=0)
    network = Network(tuple(scalings), tuple(stages), int(rng.choice(parts.SHIFTS)))
    inputs = tuple(Column(f"x{at}", whole=not kind.is_float) for at in range(width))
    target = Column("y", tuple(f"c{c}" for c in range(classes)) or None)
    bias = (0,) * classes or (int(rng.integers(-(10**6), 10**6)),)
    return Model(name, "network", Schema(inputs, target), kind, (), bias, link="softmax", network=network)


def _random_scaling(rng, column, kind, wild):
    exponents = parts.FLOAT_EXPONENTS if kind.is_float else parts.INTEGER_EXPONENTS
    exponent = int(rng.choice(exponents) if rng.random() < wild else rng.integers(0, 7))
    usual = np.nan_to_num(random_values(rng, kind, 1)[0]) * 2.0**exponent
    return Scaling(int(column), exponent, int(np.clip(usual, *parts.centre_range(exponent, kind))))


def rows_for(model, seed, count=40):
    """Rows of the model's input type. Most values fall in or just beside the range that does not saturate."""
    rng = np.random.default_rng(seed)
    kind = model.input_type
    rows = random_rows(model, seed, count)
    for column, exponent, centre in model.network.inputs:
        near = ((centre + rng.uniform(-140, 140, count)) / 2.0**exponent).clip(kind.low, kind.high)
        chosen = rng.random(count) < 0.8
        rows[chosen, column] = near[chosen]
    return rows
