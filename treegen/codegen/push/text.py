"""The C of `NAME_push`: a function for each kind of feature in use, and the calls to them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import fields

from treegen.codegen.backends.c.c_text import byte_rows, integer
from treegen.codegen.push.blend_table import blend_table, hidden_kinds
from treegen.codegen.push.needs import Needs
from treegen.codegen.render import render
from treegen.signals.blend import BYTE, FRACTION, FURTHEST
from treegen.signals.features import Feature
from treegen.signals.features.base import CHANNEL_FIELDS
from treegen.signals.windows import Window

STATE_TYPES = {"total": "NAME_total_t_", "number": "NAME_number_t_", "count": "int16_t"}


def helpers_of(kind: type[Feature]) -> set[str]:
    """The functions of header/push/feature_helpers.h.j2 that a kind calls."""
    return set(re.findall(r"NAME_([a-z]+)_\(", kind.c_add + kind.c_end))


def number_text(window: Window, name: str, channel: int, sample: str = "sample") -> str:
    """The C that turns a channel's reading into the whole number that features see."""
    if window.sample_type == window.number_type:
        return f"{sample}[{channel}]"
    return f"{name}_scaled_({sample}[{channel}], {window.exponents[channel]})"


def window_text(
    needs: Needs, name: str, tag: str, titles: Sequence[str], assembly: list[list[str]] | None, has_jmp: bool
) -> str:
    window = needs.window
    bits = 8 * window.feature_type.size
    total_bits = 64 if window.is_wide else 32
    stores = []
    for channel, length in needs.lengths.items():
        place = needs.offset(channel) + (length - 1 if window.running else 0)
        stores.append({"place": place, "number": number_text(window, name, channel)})
    return render(
        "header/push/window.h.j2",
        name=name,
        tag=tag,
        window=window,
        needs=needs,
        total=f"int{total_bits}_t",
        bits=bits,
        quotient_bits=total_bits // 2,
        highest=integer(int(window.feature_type.high)),
        widest_shift=32 - bits,
        helpers={helper for kind in needs.kinds for helper in helpers_of(kind)},
        kinds=[_kind(kind, name) for kind in needs.kinds],
        calls=[_call(needs, at, feature, titles[at]) for at, feature in needs.shown.items()],
        stores=stores,
        moved=needs.kept - (1 if window.running else window.stride),
        blend=needs.blend and _blend(needs),
        statements=assembly,
        has_jmp=has_jmp,
    )


def _own_fields(kind: type[Feature]) -> list[str]:
    return [field.name for field in fields(kind)[2:]]


def _seen_by(code: str, kind: type[Feature]) -> list[str]:
    """The fields that a piece of a kind's C needs."""
    return [name for name in _own_fields(kind) if re.search(rf"\b{CHANNEL_FIELDS.get(name, name)}\b", code)]


def _declared(field: str, name: str) -> str:
    if field in CHANNEL_FIELDS:
        return f"const {name}_number_t_ *{CHANNEL_FIELDS[field]}"
    return f"{name}_input_t {field}" if field == "level" else f"int {field}"


def _kind(kind: type[Feature], name: str) -> dict[str, object]:
    def named(code: str) -> str:
        return code.replace("NAME_", f"{name}_")

    own = _own_fields(kind)
    return {
        "kind": kind.kind,
        "state": [named(f"{STATE_TYPES[type_name]} ") + total for total, type_name in kind.state],
        "zeros": ", ".join("0" for _ in kind.state),
        "parameters": [_declared(field, name) for field in own],
        "add_parameters": [_declared(field, name) for field in _seen_by(kind.c_add, kind)],
        "end_parameters": [_declared(field, name) for field in _seen_by(kind.c_end, kind)],
        "pointers": [CHANNEL_FIELDS[field] for field in own if field in CHANNEL_FIELDS],
        "add": named(kind.c_add),
        "end": named(kind.c_end),
        "needs_mean": kind.needs_mean,
    }


def _call(needs: Needs, at: int, feature: Feature, title: str) -> dict[str, object]:
    def argument(field: str) -> str:
        value = feature.arguments[field]
        if field not in CHANNEL_FIELDS:
            return integer(value)
        place = needs.offset(value) + (needs.lengths[value] - 1 if needs.window.running else feature.first)
        return f"samples + {place}" if place else "samples"

    kind = type(feature)
    bounds = [f"at >= {feature.first}"] if feature.first else []
    if feature.last < needs.window.size:
        bounds.append(f"at < {feature.last}")
    return {
        "at": at,
        "title": title,
        "kind": feature.kind,
        "count": feature.count,
        "arguments": [argument(field) for field in feature.arguments],
        "add_arguments": [argument(field) for field in _seen_by(kind.c_add, kind)],
        "end_arguments": [argument(field) for field in _seen_by(kind.c_end, kind)],
        "when": " && ".join(bounds),
        "since": f"at - {feature.first}" if feature.first else "at",
    }


def _blend(needs: Needs) -> dict[str, object]:
    assert needs.blend
    table = blend_table(needs)
    kinds = []
    for kind, number in hidden_kinds(needs).items():
        arguments = [
            f"samples + n[{at}] * {needs.window.size}" if field in CHANNEL_FIELDS else f"n[{at}]"
            for at, field in enumerate(_own_fields(kind), 2)
        ]
        kinds.append({"number": number, "kind": kind.kind, "arguments": arguments})
    return {
        "rows": list(byte_rows(table.data)),
        "end": table.edges[-1],
        "pushes": needs.blend.pushes,
        "kinds": kinds,
        "numbers": max((2 + len(feature.arguments) for feature in needs.hidden), default=1),
        "terms": len(needs.blend.terms),
        "classes": len(needs.blend.bias),
        "first": len(needs.window.inputs),
        "shift": needs.blend.shift,
        "fraction": FRACTION,
        "byte": BYTE,
        "furthest": FURTHEST,
    }
