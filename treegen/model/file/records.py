"""Any dataclass as a checked JSON object, so that a model's new field needs no code here.

msgspec refuses unknown fields, leaves out defaults and tells the members of a union apart only for its own
structs. So each dataclass is mirrored by a struct, made from its annotations.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import math
import operator
import types
import typing
from collections.abc import Container
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from treegen.data.input_types import INPUT_TYPES, InputType
from treegen.data.size_limits import MAX_TEXT
from treegen.model.file.arrays import Count, Numbers, Record, numbers, pack_numbers, require
from treegen.signals.events.trigger import Trigger
from treegen.signals.windows import Window

Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
InputTypeName = enum.Enum("InputTypeName", {name: name for name in INPUT_TYPES})  # type: ignore[misc]


class Array(Record):
    type: Literal["int", "float"]
    shape: Annotated[list[Count], msgspec.Meta(max_length=4)]
    values: Numbers


STORED_AS: dict[Any, Any] = {str: Text, InputType: InputTypeName, np.ndarray: Array}
LATE_NAMES = {"Windowing": Window, "Triggering": Trigger}  # the classes behind protocols in annotations


def record_fields(source: type, skipped: Container[str] = ()) -> list[tuple[Any, ...]]:
    """Return a dataclass's fields as `msgspec.defstruct` takes them."""
    hints = typing.get_type_hints(source, localns=LATE_NAMES, include_extras=True)
    found = []
    for field in dataclasses.fields(source):
        if field.name in skipped:
            continue
        entry: tuple[Any, ...] = (field.name, record_type(hints[field.name]))
        if field.default is not dataclasses.MISSING:
            entry += (to_record(field.default),)
        found.append(entry)
    return found


def record_type(hint: Any) -> Any:
    """Return the type that stands in the file for the annotation `hint`."""
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin is Annotated:
        return Annotated[record_type(arguments[0]), arguments[1]]
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, map(record_type, arguments))
    if origin is tuple:
        return types.GenericAlias(tuple, tuple(map(record_type, arguments)))
    if hint in STORED_AS:
        return STORED_AS[hint]
    return _mirror(hint) if hasattr(hint, "__dataclass_fields__") else hint


def to_record(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, InputType):
        return InputTypeName(value.name)
    if isinstance(value, np.ndarray):
        kind: Any = "float" if value.dtype.kind == "f" else "int"
        return Array(type=kind, shape=list(value.shape), values=pack_numbers(value.ravel()))
    if hasattr(value, "__dataclass_fields__"):
        mirror = _mirror(value.__class__)
        return mirror(**{name: to_record(getattr(value, name)) for name in mirror.__struct_fields__})
    if isinstance(value, tuple | list):
        return tuple(map(to_record, value))
    if isinstance(value, dict):
        return {key: to_record(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def from_record(value: Any) -> Any:
    if isinstance(value, InputTypeName):
        return INPUT_TYPES[value.name]
    if isinstance(value, Array):
        return _unpack_array(value)
    if type(value) in _SOURCES:
        fields = msgspec.structs.asdict(value)
        return _SOURCES[type(value)](**{name: from_record(item) for name, item in fields.items()})
    return tuple(map(from_record, value)) if type(value) is tuple else value


_SOURCES: dict[type, type] = {}  # the dataclass of each mirror


@functools.cache
def _mirror(source: Any) -> Any:
    """A class variable `kind` is written too, and says which member of a union this is."""
    tag = (
        None
        if "kind" in {field.name for field in dataclasses.fields(source)}
        else getattr(source, "kind", None)
    )
    mirror = msgspec.defstruct(
        source.__name__,
        record_fields(source),
        bases=(Record,),
        kw_only=True,
        tag=tag,
        tag_field="kind" if tag else None,
    )
    _SOURCES[mirror] = source
    return mirror


def _unpack_array(array: Array) -> np.ndarray:
    values = numbers("values", array.values, math.prod(array.shape), missing=array.type == "float")
    if array.type == "int":
        require(((np.abs(values) < 2**53) & (values == np.rint(values))).all(), "values", "be whole numbers")
        values = values.astype("i8")
    return values.reshape(array.shape)
