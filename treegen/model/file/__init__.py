"""The model file: strict JSON with a version. Loading runs nothing and checks everything."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec

from treegen.errors import InputError
from treegen.files import PrivateText, write_together
from treegen.model.file.arrays import Damaged, require
from treegen.model.file.document import pack_model, unpack_model
from treegen.model.file.hashing import fingerprint
from treegen.model.file.migration import from_version_1
from treegen.model.file.rows import pack_rows, with_rows
from treegen.model.model import Model
from treegen.progress import log

__all__ = ["check_replaceable", "dumps", "fingerprint", "load", "loads", "model_files", "rows_path", "save"]

FORMAT = "treegen model"
ROWS_FORMAT = "treegen held-out rows"
VERSION = 2
MAX_BYTES = 200_000_000
MAX_BRACKETS = 4_000_000  # a list or a string costs some twenty times its text in memory

FilePath = str | os.PathLike[str]


def rows_path(path: FilePath) -> Path:
    """Return where the held-out rows of the model file at `path` are kept."""
    return Path(f"{os.fspath(path)}.rows")


def dumps(model: Model) -> str:
    """Return the file's text, which holds no rows. The same model always gives the same bytes."""
    return _text(FORMAT, pack_model(model))


def model_files(model: Model) -> tuple[str, str | None]:
    """Return the text of the model's file and of its rows' file, which is None if it has no rows."""
    fields = pack_model(model)
    rows = pack_rows(model)
    rows_text = PrivateText(_text(ROWS_FORMAT, {"model": _digest(fields), **rows})) if rows else None
    return _text(FORMAT, fields), rows_text


def save(model: Model, path: FilePath) -> None:
    """Write the model, and its held-out rows beside it. Nothing is written that `load` would refuse."""
    _check_own(rows_path(path), ROWS_FORMAT)
    try:
        text, rows_text = model_files(model)
        data = text.encode()
        _check_size(data, "The model")
        _unpack(msgspec.json.decode(data))
    except (Damaged, InputError, msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(f"The model cannot be saved: {error}.") from None
    write_together({Path(path): data, rows_path(path): rows_text})


def check_replaceable(path: FilePath) -> None:
    """A slip after -o must not cost the user a table, or another library's model."""
    _check_own(path, FORMAT)
    _check_own(rows_path(path), ROWS_FORMAT)


def load(path: FilePath) -> Model:
    """Read a model, with its held-out rows if their file lies beside it."""
    try:
        data = _read(path)
    except OSError as error:
        raise InputError(f"Cannot read the model file {os.fspath(path)}: {error.strerror}.") from None
    model, fields = _parse(data, os.fspath(path))
    if fields["version"] == 1 or not rows_path(path).exists():
        return model
    try:
        return _with_saved_rows(model, fields, rows_path(path))
    except (Damaged, msgspec.MsgspecError, OSError, RecursionError, ValueError) as error:
        log.warning("The held-out rows in %s are not used: %s.", rows_path(path), error)
        return model


def loads(text: str | bytes, source: str = "The text") -> Model:
    return _parse(text.encode(errors="replace") if isinstance(text, str) else text, source)[0]


def _parse(data: bytes, source: str) -> tuple[Model, dict[str, Any]]:
    _check_size(data, source)
    if ROWS_FORMAT.encode() in data[:200]:
        raise InputError(f"{source} holds a model's held-out rows. Give the model file beside it.")
    foreign = InputError(
        f"{source} is not a treegen model file. Make one with `treegen train` or `treegen import`."
    )
    try:
        fields = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"))  # Notepad may add a byte order mark
    except (msgspec.MsgspecError, RecursionError, ValueError) as error:
        if FORMAT.encode() not in data[:200]:
            raise foreign from None
        raise _damaged(source, f"it is cut short or is not JSON ({error})") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise foreign
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(
            f"{source} is a version {version} model file, and this treegen reads up to version "
            f"{VERSION}. Upgrade treegen."
        )
    try:
        return _unpack(fields), fields
    except (Damaged, msgspec.ValidationError, InputError) as error:
        raise _damaged(source, str(error).rstrip(".")) from None


def _unpack(fields: dict[str, Any]) -> Model:
    require(fields.get("version") in (1, VERSION), "version", f"be from 1 to {VERSION}")
    body = _body(fields)
    rows = from_version_1(body) if fields["version"] == 1 else None
    model = unpack_model(body)
    return model if rows is None else with_rows(model, rows)


def _with_saved_rows(model: Model, fields: dict[str, Any], path: Path) -> Model:
    saved = msgspec.json.decode(_read(path), type=dict)
    rows = _body(saved)
    if saved.get("format") != ROWS_FORMAT or rows.pop("model", None) != _digest(_body(fields)):
        raise Damaged("they were saved with another model")
    return with_rows(model, rows)


def _body(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in ("format", "version")}


def _digest(fields: dict[str, Any]) -> str:
    """Rows name their model by this. Two models can answer alike, so the fingerprint would not do."""
    return hashlib.sha256(msgspec.json.encode(fields | {"name": None}, order="sorted")).hexdigest()


def _text(kind: str, fields: dict[str, Any]) -> str:
    """Write a field a line."""
    fields = {"format": kind, "version": VERSION, **fields}
    lines = [f'"{key}":{msgspec.json.encode(value).decode()}' for key, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _read(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        _check_size(b"", os.fspath(path), os.fstat(file.fileno()).st_size)
        return file.read(MAX_BYTES + 1)


def _check_own(path: FilePath, kind: str) -> None:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        start = file.read(200)
    if start and kind.encode() not in start:
        raise InputError(
            f"{os.fspath(path)} is not a {kind} file, and saving would replace your own file. "
            "Give -o another name, or delete it first."
        )


def _check_size(data: bytes, source: str, size: int = 0) -> None:
    if max(size, len(data)) > MAX_BYTES or sum(map(data.count, b'[{"')) > MAX_BRACKETS:
        raise InputError(
            f"{source} is past the limit for a model file: {MAX_BYTES // 10**6} MB, with {MAX_BRACKETS:,} "
            "brackets and quotes. Make a model with fewer or smaller trees."
        )


def _damaged(source: str, fault: str) -> InputError:
    return InputError(f"{source} is damaged: {fault}. Restore it, or train the model again.")
