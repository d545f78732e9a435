"""A module's `push`. Each kind of feature is printed from its reference, which is plain integer Python."""

from __future__ import annotations

import ast
import inspect
import struct
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from treegen.codegen.render import render
from treegen.model.model import Model
from treegen.signals import blend
from treegen.signals.events import trigger
from treegen.signals.features import Feature
from treegen.signals.windows import Window


def stream_code(model: Model) -> str:
    """Return `push`, `smooth` and `reset`, as far as the model has them."""
    window = model.window
    if not (window or model.schema.smooth):
        return ""
    public = render(
        "micropython/stream.py.j2",
        window=window,
        smooth=model.schema.smooth,
        are_classes=model.task.answer == "class",
        trigger=model.trigger,
        watched=tuple(tuple(map(int, watch)) for watch in model.trigger.watched) if model.trigger else (),
        limit=trigger.LIMIT,
        unit=trigger.UNIT,
        pace=trigger.PACE,
    )
    return _window_code(model, window) + public if window else public


def _window_code(model: Model, window: Window) -> str:
    shown, _ = window.features_behind(model.used_inputs)
    uses_blend = window.blend and max(model.used_inputs, default=-1) >= len(window.inputs)
    terms = window.blend.terms if window.blend and uses_blend else ()
    features = [*shown.values(), *(term.feature for term in terms)]
    kinds: list[type[Feature]] = list(dict.fromkeys(type(feature) for feature in features))
    layouts = [_layout([_fields(feature) for feature in features if type(feature) is kind]) for kind in kinds]
    term_fields = [(term.centre, term.shift, *term.weights) for term in terms]
    term_layout = _layout(term_fields)

    def record(feature: Feature) -> bytes:
        at = kinds.index(type(feature))
        return bytes([at]) + struct.pack(layouts[at], *_fields(feature))

    table = b"".join(map(record, shown.values()))
    table += b"".join(
        record(term.feature) + struct.pack(term_layout, *own) for term, own in zip(terms, term_fields)
    )
    functions = (text for kind in kinds for text in _sources(kind.reference, f"_{kind.kind}"))
    return render(
        "micropython/window.py.j2",
        window=window,
        functions=list(dict.fromkeys(functions)),
        kinds=[(f"_{kind.kind}", layout) for kind, layout in zip(kinds, layouts)],
        table=table,
        places=list(shown),
        channels=window.channels_behind(model.used_inputs),
        is_scaled=window.sample_type != window.number_type,
        start=[bias << window.blend.shift for bias in window.blend.bias] if window.blend and terms else None,
        term_layout=term_layout,
        blend=blend,
    )


def _fields(feature: Feature) -> tuple[int, ...]:
    return (feature.first, feature.last, *feature.arguments.values())


def _layout(records: Sequence[tuple[int, ...]]) -> str:
    """Return the narrowest format for `struct` that holds every record."""
    codes = []
    for column in zip(*records):
        fitting = (
            code
            for code in "BbHhiq"
            if np.iinfo(code).min <= min(column) and max(column) <= np.iinfo(code).max
        )
        codes.append(next(fitting))
    return ">" + "".join(codes)


def _sources(function: Callable[..., Any], name: str) -> Iterator[str]:
    """Yield the helpers that a function calls, and then itself, without annotations or docstrings."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name = name
    definition.decorator_list = []
    definition.returns = None
    if ast.get_docstring(definition):
        del definition.body[0]
    for node in ast.walk(definition):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Name) and inspect.isfunction(helper := function.__globals__.get(node.id)):
            node.id = f"_{node.id}"
            yield from _sources(helper, node.id)
    yield ast.unparse(definition)
