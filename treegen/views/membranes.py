"""A P system, and its steps, as text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from treegen.membrane.rules import CreateCell, CreateMembrane, Multiset, Rule, spell
from treegen.membrane.system import Configuration, System, nested
from treegen.words import columns, counted, folded, listing, plain, terminal_width

OBJECTS_SHOWN = 40  # of one region
ROWS_SHOWN = 20  # of one region, in a trace of learning
NARROWEST = 30  # characters that a column keeps, however narrow the terminal
LONGEST_RULE = 110  # characters; a longer rule is described instead


def system_text(system: System) -> str:
    """The membranes, each with its rules."""
    rules: dict[str, list[str]] = {label: [] for label in system.parents}
    for rule in system.rules:
        rules[rule.region].append(plain(rule))
    lines = [f"{counted(len(system.parents), 'membrane')}, {counted(len(system.rules), 'rule')}"]
    for label, depth in nested(system.parents):
        lines.append("│   " * depth + plain(label))
        margin = "│   " * (depth + 1)
        room = max(NARROWEST, terminal_width() - len(margin))
        lines += [margin + part for rule in rules[label] for part in folded(rule, room)]
    return "\n".join(lines)


def trace_text(configurations: Iterable[Configuration]) -> str:
    """Each step's regions that hold objects. In learning, the objects of each row of the table get a line."""
    steps = list(configurations)
    widest = max(len(plain(region)) for now in steps for region in ("region", *now.objects))
    room = max(NARROWEST, terminal_width() - len("step") - widest - 4)
    table = [["step", "region", "objects"]]
    for now in steps:
        step = str(now.step)
        for region, objects in now.objects.items():
            label = plain(region)
            for line in _object_lines(objects):
                for part in folded(line, room, indent="  "):
                    table.append([step, label, part])
                    step = label = ""
    return "\n".join(columns(table, "><<", ""))


def _object_lines(objects: Multiset) -> list[str]:
    by_row: dict[int, Multiset] = defaultdict(Counter)
    for symbol, copies in objects.items():
        by_row[symbol.row][symbol] = copies
    lines = [plain(listing(spell(by_row[row]), OBJECTS_SHOWN, " ")) for row in sorted(by_row)[:ROWS_SHOWN]]
    if len(by_row) > ROWS_SHOWN:
        lines.append(f"and those of {counted(len(by_row) - ROWS_SHOWN, 'more row')}")
    return lines


def fired_text(rule: Rule) -> str:
    """A rule in its notation or, if it lists too many objects to read, what it does in words."""
    if len(str(rule)) <= LONGEST_RULE or not isinstance(rule, CreateMembrane | CreateCell):
        return plain(rule)
    kind = "membrane" if isinstance(rule, CreateMembrane) else "cell"
    return plain(
        f"{rule.region} creates the {kind} {rule.target}, with {counted(rule.gives.total(), 'object')}"
    )


def contents(now: Configuration, region: str) -> str:
    return plain(listing(now.contents(region), OBJECTS_SHOWN, " "))
