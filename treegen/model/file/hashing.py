"""The fingerprint by which a header, a board and a model file are known to hold the same model."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import msgspec
import numpy as np

from treegen.model.file.records import to_record
from treegen.model.model import Model
from treegen.signals.windows import basic_features


def fingerprint(model: Model) -> int:
    """Return 32 bits that follow what the model answers, and not its name, statistics or held-out rows.

    Flashed boards report this number, so a model that could be saved as version 1 must keep it.
    """
    schema = model.schema
    is_float = model.input_type.is_float
    inputs = [(c.name, c.levels, c.optional and not (c.is_nominal or is_float)) for c in schema.inputs]
    outputs = schema.classes or float(model.scale)
    digest = hashlib.sha256(_json([model.input_type.name, inputs, outputs, model.bias, model.sums]))
    if len(model.derived) > len(model.sums):
        digest.update(_json(msgspec.to_builtins(to_record(model.derived))))
    if window := model.window:
        digest.update(_json([window.size, window.stride, window.sample_type.name, window.exponents]))
        if window.blend or window.inputs != basic_features(window.size, len(window.channels)):
            digest.update(_json(msgspec.to_builtins(to_record((window.inputs, window.blend)))))
        if window.running:
            digest.update(b"running")
    if schema.trigger or schema.smooth:
        digest.update(_json([model.trigger and vars(model.trigger), schema.smooth]))
    if network := model.network:
        digest.update(_json([network.inputs, network.stages, network.shift]))
    for tree in model.trees:
        splits = tree.splits
        thresholds = tree.threshold + 0.0  # makes -0.0 zero
        thresholds[list(tree.levels)] = 0
        digest.update(_json([len(tree), sorted((n, sorted(s)) for n, s in tree.levels.items())]))
        digest.update(thresholds[splits].astype("<f8").tobytes())
        tests = (tree.feature, tree.left[splits], tree.right[splits], tree.missing_left[splits])
        for part in (*tests, tree.scores[tree.leaves]):
            digest.update(part.astype("<i4").tobytes())
    return int.from_bytes(digest.digest()[:4], "little")


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.generic.item).encode()
