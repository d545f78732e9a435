"""A P system, and its steps, as text."""

from __future__ import annotations

from collections.abc import Iterable

from treegen.membrane.system import Configuration, System, nested
from treegen.words import columns, counted, listing, plain

OBJECTS_SHOWN = 40  # of one region


def system_text(system: System) -> str:
    """The membranes, each with its rules."""
    rules: dict[str, list[str]] = {label: [] for label in system.parents}
    for rule in system.rules:
        rules[rule.region].append(plain(rule))
    lines = [f"{counted(len(system.parents), 'membrane')}, {counted(len(system.rules), 'rule')}"]
    for label, depth in nested(system.parents):
        lines += ["│   " * depth + plain(label), *("│   " * (depth + 1) + rule for rule in rules[label])]
    return "\n".join(lines)


def trace_text(configurations: Iterable[Configuration]) -> str:
    """A line for each step and each region that holds objects."""
    rows = [["step", "region", "objects"]]
    for now in configurations:
        for at, region in enumerate(now.objects):
            rows.append(["" if at else str(now.step), plain(region), contents(now, region)])
    return "\n".join(columns(rows, "><<", ""))


def contents(now: Configuration, region: str) -> str:
    return plain(listing(now.contents(region), OBJECTS_SHOWN, " "))
