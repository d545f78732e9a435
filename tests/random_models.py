"""Seeded random models and rows that reach the awkward corners."""

import numpy as np

from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema
from treegen.model.model import Model
from treegen.model.sums import MAX_TERMS, Term, WeightedSum, sum_values
from treegen.model.tree import TreeBuilder

STYLES = ("single", "hard", "weighted", "leaf-weighted", "per-class", "soft", "signed", "regression")
FLOAT_CORNERS = [0.0, -0.0, 1e-45, -1e-45, 1e-38, 3.4e38, -3.4e38, 2e38, -2e38, np.inf, -np.inf, 1, -1]


def random_values(rng, input_type, count):
    """Values of the type at one random scale, and some of its corners."""
    if input_type.is_float:
        scale = 10.0 ** rng.integers(-3, 6)
        values = rng.normal(rng.choice([0, 3, -3]) * scale, scale, count)
        values = values.round() if rng.random() < 0.2 else values
        corners = FLOAT_CORNERS
    else:
        spread = 2 ** rng.integers(1, 8 * input_type.size + 1)
        values = rng.integers(-spread * rng.integers(2), spread, count).clip(input_type.low, input_type.high)
        corners = [input_type.low, input_type.low + 1, input_type.high - 1, input_type.high, 0]
    values = np.where(rng.random(count) < rng.choice([0, 0.1]), rng.choice(corners, count), values)
    return values.astype(input_type.dtype).astype("f8")


def random_model(
    seed, name="m", *, input_type=None, style=None, trees=None, leaves=None, width=None, sums=None
):
    rng = np.random.default_rng(seed)
    kind = INPUT_TYPES[input_type or rng.choice(list(INPUT_TYPES))]
    style = style or rng.choice(STYLES)
    width = width or int(rng.choice([1, 3, 8, 20, 70, 200, 300], p=[0.1, 0.3, 0.3, 0.15, 0.05, 0.05, 0.05]))
    nominal_share, optional_share = rng.choice([0, 0, 0.3, 1]), rng.choice([0, 0, 0.4])
    level_counts = rng.choice([2, 3, 5, 9, 40, 120 if kind.size == 1 else 300], rng.integers(1, 3))
    inputs = tuple(
        Column(f"x{at}", tuple(f"v{v}" for v in range(rng.choice(level_counts))))
        if rng.random() < nominal_share
        else Column(f"x{at}", whole=not kind.is_float, optional=bool(rng.random() < optional_share))
        for at in range(width)
    )
    classes = int(rng.choice([2, 3, 5, 11, 26, 300], p=[0.3, 0.25, 0.2, 0.13, 0.1, 0.02]))
    classes = min(classes, 26) if style == "signed" else classes  # every leaf holds a number for each
    outputs = 1 if style == "regression" else classes
    target = Column("y") if style == "regression" else Column("y", tuple(f"c{c}" for c in range(classes)))

    pool = np.stack([random_values(rng, kind, 24) for _ in inputs], axis=1)
    plain = [at for at, column in enumerate(inputs) if not (column.is_nominal or column.optional)]
    wanted = (rng.random() < 0.3 if sums is None else sums) and plain and kind.name != "int32"
    made = tuple(_random_sum(rng, plain, kind) for _ in range(rng.integers(1, 6) if wanted else 0))
    pool = np.column_stack([pool, *(sum_values(terms, pool, kind) for terms in made)])
    first = width if made and rng.random() < 0.4 else 0  # some models test nothing but sums

    size = int(rng.choice([3, 15, 255, 5000, 10**6]))
    leaves = leaves or int(rng.choice([2, 5, 12, 40, 150], p=[0.15, 0.3, 0.3, 0.2, 0.05]))
    count = 1 if style == "single" else trees or int(rng.choice([1, 2, 3, 6, 17] + [270] * (leaves == 2)))
    forest = []
    for at in range(count):
        tree, scores = TreeBuilder(), _leaf_maker(rng, style, outputs, size, at)
        open_leaves = [(tree.add(scores(), 1000), 1000.0)]
        for _ in range(rng.integers(leaves // 2, leaves + 1) - 1):
            node, rows = open_leaves.pop(rng.integers(len(open_leaves)))
            share = rng.random()
            open_leaves += [(tree.add(scores(), part), part) for part in (rows * share, rows * (1 - share))]
            feature = int(rng.integers(first, pool.shape[1]))
            levels = inputs[feature].levels if feature < width else None
            tree.split(
                node,
                feature,
                open_leaves[-2][0],
                open_leaves[-1][0],
                threshold=0 if levels else rng.choice(pool[:, feature]),
                levels=levels
                and rng.choice(len(levels), rng.choice([1, rng.integers(len(levels) + 1)]), False),
                missing_left=bool(rng.integers(2)),
            )
        forest.append(tree.build())
    biased = style in ("per-class", "signed", "regression", "leaf-weighted") and rng.random() < 0.7
    bias = tuple(rng.integers(-size, size, outputs).tolist()) if biased else (0,) * outputs
    derived = tuple(map(WeightedSum, made))
    return Model(name, str(style), Schema(inputs, target), kind, tuple(forest), bias, derived=derived)


def _random_sum(rng, columns, kind):
    exponents = range(-4, 12) if kind.is_float else range(rng.choice([1, 5]))
    return tuple(
        Term(int(rng.choice(columns)), int(rng.choice([1, -1])), int(rng.choice(exponents)))
        for _ in range(rng.choice([1, 2, 2, 3, MAX_TERMS]))
    )


def _leaf_maker(rng, style, outputs, size, at):
    tree_weight = 1 if style == "hard" else rng.integers(1, size + 1)

    def scores():
        if style in ("single", "soft"):
            return rng.integers(size + 1, size=outputs) * (rng.random(outputs) < 3 / outputs)
        if style in ("signed", "regression"):
            return rng.integers(-size, size + 1, outputs)
        result = np.zeros(outputs, int)
        if style == "per-class":
            result[at % outputs] = rng.integers(-size, size + 1)
        else:
            result[rng.integers(outputs)] = (
                rng.integers(size + 1) if style == "leaf-weighted" else tree_weight
            )
        return result

    return scores


def random_rows(model, seed, count=100):
    """Rows of the model's input type, as the board takes them, most of them on or beside a threshold."""
    rng, kind = np.random.default_rng(seed), model.input_type
    features = np.concatenate([tree.feature for tree in model.trees] or [[]])
    thresholds = np.concatenate([tree.threshold for tree in model.trees] or [[]])
    rows = np.empty((count, len(model.schema.inputs)), kind.dtype)
    for at, column in enumerate(model.schema.inputs):
        values = random_values(rng, kind, count)
        if column.is_nominal:
            near = rng.integers(len(column.levels) + 1, size=count)
        elif (features == at).any():
            near, step = rng.choice(thresholds[features == at], count), rng.integers(-1, 2, count)
            if kind.is_float:
                with np.errstate(over="ignore"):
                    beside = np.nextafter(near.astype("f4"), np.copysign(np.inf, step).astype("f4"))
                near = np.where(step, beside, near)
            else:
                near = (near + step).clip(kind.low, kind.high)
        else:
            near = values
        values = np.where(rng.random(count) < 0.8, near, values)
        rows[:, at] = np.where(rng.random(count) < 0.05, kind.missing, values)
    if kind.is_float:  # NaN has many spellings
        spellings = np.array([0x7FC00000, 0xFFC00000, 0x7F800001, 0xFF800001, 0x7FFFFFFF, 0xFFFFFFFF], "<u4")
        gaps = np.isnan(rows)
        rows.view("<u4")[gaps] = rng.choice(spellings, gaps.sum())
    return rows
