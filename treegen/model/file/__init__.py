"""The model file: strict JSON with a version. Loading runs nothing and checks everything."""

from __future__ import annotations

import hashlib
import json
import os
from typing import Any, NoReturn

import numpy as np

from treegen.errors import InputError
from treegen.files import write_atomically
from treegen.model.file.document import pack_model, unpack_model
from treegen.model.file.values import Damaged, Record
from treegen.model.model import Model

FORMAT = "treegen model"
VERSION = 1
MAX_BYTES = 200_000_000
MAX_BRACKETS = 4_000_000  # a list or a string costs some twenty times its text in memory


def dumps(model: Model) -> str:
    """The file's text, a field a line. The same model always gives the same bytes."""
    fields = {"format": FORMAT, "version": VERSION, **pack_model(model)}
    return "{\n" + ",\n".join(f'"{key}":{_json(value)}' for key, value in fields.items()) + "\n}\n"


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes nothing that `load` would refuse."""
    data = dumps(model).encode()
    _check_size(data, "The model")
    try:
        unpack_model(Record({k: v for k, v in json.loads(data).items() if k not in ("format", "version")}))
    except Damaged as error:
        raise InputError(f"The model cannot be saved: {error}.") from None
    write_atomically(path, data)


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """A slip after -o must not cost the user a table, or another library's model."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if (start := file.read(200)) and FORMAT.encode() not in start:
                raise InputError(
                    f"{os.fspath(path)} is not a treegen model, and saving would replace your own file. "
                    "Give -o another name, or delete it first."
                )


def load(path: str | os.PathLike[str]) -> Model:
    try:
        with open(path, "rb") as file:
            _check_size(b"", os.fspath(path), os.fstat(file.fileno()).st_size)
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the model file {os.fspath(path)}: {error.strerror}.") from None
    return loads(data, os.fspath(path))


def loads(text: str | bytes, source: str = "The text") -> Model:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    _check_size(data, source)
    foreign = InputError(
        f"{source} is not a treegen model file. Make one with `treegen train` or `treegen import`."
    )
    try:
        fields = json.loads(data, parse_constant=_no_constant)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in data[:200]:
            raise foreign from None
        raise _damaged(source, f"it is cut short or is not JSON ({error})") from None
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise foreign
    try:
        record = Record(fields)
        if (version := record.integer("version", 1)) > VERSION:
            raise InputError(
                f"{source} is a version {version} model file, and this treegen reads up to version "
                f"{VERSION}. Upgrade treegen."
            )
        return unpack_model(record)
    except Damaged as error:
        raise _damaged(source, str(error)) from None


def fingerprint(model: Model) -> int:
    """32 bits that follow what the model answers, and not its name, statistics or held-out rows."""
    schema, is_float = model.schema, model.input_type.is_float
    inputs = [(c.name, c.levels, c.optional and not (c.is_nominal or is_float)) for c in schema.inputs]
    outputs = float(model.scale) if schema.is_regression else schema.classes
    digest = hashlib.sha256(_json([model.input_type.name, inputs, outputs, model.bias, model.sums]).encode())
    if window := model.window:
        digest.update(_json([window.size, window.stride, window.sample_type.name, window.exponents]).encode())
    for tree in model.trees:
        splits = tree.splits
        thresholds = tree.threshold + 0.0  # makes -0.0 zero
        thresholds[list(tree.levels)] = 0
        digest.update(_json([len(tree), sorted((n, sorted(s)) for n, s in tree.levels.items())]).encode())
        digest.update(thresholds[splits].astype("<f8").tobytes())
        tests = (tree.feature, tree.left[splits], tree.right[splits], tree.missing_left[splits])
        for part in (*tests, tree.scores[tree.leaves]):
            digest.update(part.astype("<i4").tobytes())
    return int.from_bytes(digest.digest()[:4], "little")


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.generic.item)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _check_size(data: bytes, source: str, size: int = 0) -> None:
    if max(size, len(data)) > MAX_BYTES or sum(map(data.count, b'[{"')) > MAX_BRACKETS:
        raise InputError(
            f"{source} is past the limit for a model file: {MAX_BYTES // 10**6} MB, with {MAX_BRACKETS:,} "
            "brackets and quotes. Make a model with fewer or smaller trees."
        )


def _damaged(source: str, fault: str) -> InputError:
    return InputError(f"{source} is damaged: {fault}. Restore it, or train the model again.")
