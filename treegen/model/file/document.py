"""The fields of a model file, and what must hold between them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from treegen.data.input_types import INPUT_TYPES, InputType
from treegen.data.size_limits import MAX_CLASSES, MAX_COLUMNS, MAX_LEVELS
from treegen.data.splits.stretches import capped, runs
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError
from treegen.model.file.trees import pack_rules, pack_tree, unpack_rules, unpack_tree
from treegen.model.file.values import INT32_MAX, INT32_MIN, Damaged, Record, is_text, pack_numbers
from treegen.model.file.windows import pack_window, unpack_window
from treegen.model.model import Model, SearchPoint, check_name
from treegen.model.rule_trees import rule_trees
from treegen.model.sums import MAX_FLOAT_EXPONENT, MAX_INTEGER_EXPONENT, MAX_TERMS, Sum, Term
from treegen.signals.windows import Window

MAX_HOLDOUT_CELLS = 500_000

# Fields of Model that are written as they are and left out when None, each with its checked reader.
PLAIN: dict[str, Callable[[Record, str], Any]] = {
    "scale": Record.number,
    "link": lambda record, key: record.choice(key, ("share", "softmax")),
    "tolerance": Record.number,
    "board": lambda record, key: record.text(key, r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"),
    "flash": Record.integer,
    "max_cycles": Record.integer,
}


def pack_model(model: Model) -> dict[str, Any]:
    schema, window = model.schema, model.window
    fields = {
        "name": model.name,
        "kind": model.kind,
        "input_type": model.input_type.name,
        **{key: getattr(model, key) for key in PLAIN},
        "inputs": [_pack_column(column) for column in schema.inputs],
        "target": _pack_column(schema.target),
        "window": window and pack_window(window) | {"channels": list(map(_pack_column, window.channels))},
        "bias": model.bias,
        "sums": [dict(zip(Term._fields, zip(*terms))) for terms in model.sums] or None,
        "search": [asdict(p) | {"error": pack_numbers([p.error])[0]} for p in model.search] or None,
        "rules": pack_rules(model.rules) if model.rules else None,
        "trees": None if model.rules else [pack_tree(t, schema, model.input_type) for t in model.trees],
        "holdout": _pack_holdout(model),
    }
    return {key: value for key, value in fields.items() if value is not None}


def unpack_model(record: Record) -> Model:
    name, kind = record.text("name"), record.text("kind", r"[\w ,.()+-]+")
    try:
        check_name(name)
    except InputError:
        raise Damaged("name must be a letter and then letters, digits and underscores") from None
    input_type = INPUT_TYPES[record.choice("input_type", INPUT_TYPES)]
    schema = _unpack_schema(record, input_type)
    bias = record.integers("bias", INT32_MIN, INT32_MAX, len(schema.classes) or 1)
    sums = tuple(_unpack_sum(item, schema, input_type) for item in record.records("sums"))
    level_counts = np.array(
        [-1 if c.levels is None else len(c.levels) for c in schema.inputs] + [-1] * len(sums)
    )
    if "rules" in record:
        rules = unpack_rules(record.record("rules"), schema, level_counts)
        bounds = (bound for rule in rules for c in rule.conditions for bound in (c.low, c.high))
        record.require(input_type.is_float or -math.inf not in bounds, "rules", "have no bound of -inf")
        trees = rule_trees(schema, rules)
    else:
        record.require("trees" in record, "trees", "be present")
        rules = ()
        trees = tuple(unpack_tree(item, schema, input_type, level_counts) for item in record.records("trees"))
    holdout = held_samples = None
    if "holdout" in record and schema.window:
        held_samples = _unpack_samples(record.record("holdout"), schema.window, schema.target)
        holdout = schema.window.table(schema, held_samples)
    elif "holdout" in record:
        holdout = _unpack_rows(record.record("holdout"), schema)
    model = Model(
        *(name, kind, schema, input_type, trees, tuple(bias.tolist())),
        sums=sums,
        rules=rules,
        search=tuple(map(_unpack_point, record.records("search"))),
        holdout=holdout,
        held_samples=held_samples,
        **{key: read(record, key) for key, read in PLAIN.items() if key in record},
    )
    record.require(0 < model.scale < math.inf, "scale", "be above zero")
    record.require(0 <= model.tolerance < math.inf, "tolerance", "be zero or more")
    record.require(_totals_fit(model), "scores", "add up to totals that fit 32 bits")
    record.finish()
    return model


def _totals_fit(model: Model) -> bool:
    least, most = np.array([model.bias, model.bias], "i8")
    for tree in model.trees:
        scores = tree.scores[tree.leaves]
        least += scores.min(axis=0)
        most += scores.max(axis=0)
    return least.min() >= INT32_MIN and most.max() <= INT32_MAX


def _pack_column(column: Column) -> dict[str, Any]:
    fields = {key: value for key, value in vars(column).items() if value is not None and value is not False}
    return fields | {key: pack_numbers([fields[key]])[0] for key in ("low", "high") if key in fields}


def _unpack_schema(record: Record, input_type: InputType) -> Schema:
    items = record.records("inputs")
    record.require(0 < len(items) <= MAX_COLUMNS, "inputs", f"have 1 to {MAX_COLUMNS:,} items")
    most_levels = int(min(MAX_LEVELS, input_type.high + 1))
    inputs = tuple(_unpack_column(item, most_levels) for item in items)
    record.require(len({column.name for column in inputs}) == len(inputs), "inputs", "have distinct names")
    ends = {abs(end) for column in inputs for end in (column.low, column.high) if end is not None}
    record.require(input_type.is_float or math.inf not in ends, "inputs", "have finite ranges")
    target = _unpack_column(record.record("target"), MAX_CLASSES)
    record.require(target.levels != (), "target", "have a class")
    if "window" not in record:
        return Schema(inputs, target)
    item = record.record("window")
    window = unpack_window(item, tuple(_unpack_column(c, 0) for c in item.records("channels")), input_type)
    plain = tuple(replace(column, low=None, high=None) for column in inputs)
    record.require(plain == window.schema(target).inputs, "inputs", "be the features of the window")
    return Schema(inputs, target, window)


def _unpack_column(record: Record, most_levels: int) -> Column:
    levels = tuple(record.items("levels")) if "levels" in record else None
    if levels:
        record.require(len(levels) <= most_levels, "levels", f"have at most {most_levels:,} items")
        record.require(all(map(_is_label, levels)), "levels", "be short texts, numbers, true or false")
        record.require(len(set(levels)) == len(levels), "levels", "be distinct")
    low, high = (record.number(key) if key in record else None for key in ("low", "high"))
    record.require(low is None or high is None or low <= high, "low", "be at most high")
    column = Column(record.text("name"), levels, record.flag("whole"), record.flag("optional"), low, high)
    record.finish()
    return column


def _is_label(value: Any) -> bool:
    return is_text(value) or (type(value) in (int, float, bool) and abs(value) < 1e308)


def _unpack_sum(record: Record, schema: Schema, input_type: InputType) -> Sum:
    columns = record.integers("column", 0, len(schema.inputs) - 1).tolist()
    record.require(0 < len(columns) <= MAX_TERMS, "column", f"have 1 to {MAX_TERMS} items")
    plain = not any(schema.inputs[at].is_nominal or schema.inputs[at].optional for at in columns)
    record.require(plain and input_type.name != "int32", "column", "be numeric, never missing, and not int32")
    signs = record.integers("sign", -1, 1, len(columns)).tolist()
    record.require(all(signs), "sign", "be 1 or -1")
    low, high = (
        (-MAX_FLOAT_EXPONENT, MAX_FLOAT_EXPONENT) if input_type.is_float else (0, MAX_INTEGER_EXPONENT)
    )
    exponents = record.integers("exponent", low, high, len(columns)).tolist()
    record.finish()
    return tuple(map(Term, columns, signs, exponents))


def _unpack_point(record: Record) -> SearchPoint:
    title, flash, cycles = record.text("title"), record.integer("flash"), record.integer("cycles")
    point = SearchPoint(title, flash, cycles, record.number("error", missing=True), record.flag("chosen"))
    record.finish()
    return point


def _pack_holdout(model: Model) -> dict[str, Any] | None:
    """Past the cap, evenly spaced rows stand for the rest."""
    if (table := model.held_samples if model.window else model.holdout) is None:
        return None
    count = min(len(table), MAX_HOLDOUT_CELLS // (table.x.shape[1] + 1))
    if not model.window:
        return _pack_rows(table.take(np.arange(count) * len(table) // max(count, 1)))
    kept = capped(table, model.window.size, count)
    return _pack_rows(kept) | {"runs": np.diff(runs(kept)).ravel().tolist()}


def _pack_rows(table: Table) -> dict[str, Any]:
    """Column by column."""
    return {"x": [cell for column in table.x.T for cell in pack_numbers(column)], "y": pack_numbers(table.y)}


def _unpack_samples(record: Record, window: Window, target: Column) -> Table:
    lengths = record.integers("runs", 1, INT32_MAX)
    samples = _unpack_rows(record, Schema(window.channels, target))
    record.require(lengths.sum() == len(samples), "runs", "add up to the number of samples")
    ticks = np.arange(len(samples)) + np.repeat(np.arange(len(lengths)), lengths)
    try:
        return window.checked(replace(samples, ticks=ticks), "holdout")
    except InputError:
        raise Damaged("holdout must hold samples that fit their type and fill a window") from None


def _unpack_rows(record: Record, schema: Schema) -> Table:
    if schema.is_regression:
        y = record.numbers("y")
        record.require(np.isfinite(y).all(), "y", "be finite")
    else:
        y = record.integers("y", -1, len(schema.classes) - 1).astype("i4")
    columns = record.numbers("x", len(y) * len(schema.inputs), missing=True).reshape(len(schema.inputs), -1)
    for column, cells in zip(schema.inputs, columns):
        if column.levels is not None:
            known = np.isin(cells[~np.isnan(cells)], np.arange(len(column.levels)))
            record.require(known.all(), "x", "hold level codes for nominal inputs")
    record.finish()
    return Table(schema, np.ascontiguousarray(columns.T), y)
