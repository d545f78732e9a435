"""Logs whose lines name their cells, JSON lines, and Edge Impulse's JSON."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.data.read.columns.numbers import number_cells
from treegen.data.read.columns.timing import stated_rate
from treegen.data.read.damage import without_damage
from treegen.data.read.formats.lines import NUMBER, UNIT, Assembler, Record, parse_line, split_cells
from treegen.data.read.formats.text import NoData, Text
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names
from treegen.data.size_limits import check_size
from treegen.errors import InputError
from treegen.words import listed

HEAD_BYTES = 20_000
NAMED_NUMBER = re.compile(rb"""(?:[^\d\s:=<>!]\d? *[:=]|[a-z] \d+ ?(?:: |=))[\s(\[]*[-+]?\.?\d|\{ *["']""")
NAMED_WORD = re.compile(r"\s*(\w[\w ]{0,40}?) ?[:=] *(\w[\w -]*)")


def is_named_log(text: Text) -> bool:
    """Tell whether most lines with numbers name them, and are not the rows under a header."""
    head = text.data[:HEAD_BYTES]
    if not (b":" in head or b"=" in head):
        return False
    lines = [line for line in head.split(b"\n")[:100] if line.strip()]
    later = [line for line in lines[len(lines) // 2 :] if re.search(rb"\d", line)][-12:]
    records = [parse_line(line.decode(errors="ignore")) for line in later if NAMED_NUMBER.search(line)]
    named = [
        r for r in records if r and any(name and NUMBER.fullmatch(v) for name, v in zip(r.names, r.values))
    ]
    if 2 * len(named) <= len(later):
        return False
    first = lines[0].decode(errors="ignore")
    has_header = parse_line(first) is None and 1 < len(split_cells(first)) == len(named[0].names)
    return not has_header or all(named[0].names[:-1])


def log_sheet(text: Text, options: ReadOptions) -> Sheet:
    check_size(text.source, text.line_count, 1)
    lines = text.data.decode().split("\n")
    records = list(map(parse_line, lines))
    is_json = 2 * sum(line.lstrip().startswith("{") for line in lines) > sum(map(bool, records))
    if is_json:
        records = [record if line.lstrip()[:1] == "{" else None for line, record in zip(lines, records)]
    else:
        _add_named_words(lines, records)
    rows, used = _assembled(text.source, records, is_json)
    names, columns = _columns(text.source, rows)
    if is_json and len(rows) < 2 and (not rows or any("." in name for name in names)):
        raise _other_json(text.source)
    if not rows:
        raise InputError(f"{text.source} has no whole row. Each line must name the same cells, in one order.")
    unused = {at: line for at, line in enumerate(lines) if at not in used and line.strip()}
    numeric = {at for at, texts in enumerate(columns) if _is_numeric(texts)}
    sheet = Sheet(
        text.source,
        distinct_names(names),
        [number_cells(texts) if at in numeric else Cells.of(texts) for at, texts in enumerate(columns)],
        len(rows),
        np.array(list(rows)) + 1,
        missing=("", "?", *options.missing_as),
        rate=stated_rate(text.source, list(unused.values())),
        is_ordered=not is_json,
    )
    first = next(iter(rows))  # the lines before it are a boot log
    # A line that is all rule, such as -----, only parts the rows.
    damaged = [
        (at + 1, list(record.values) if (record := records[at]) and at > first else [])
        for at, line in unused.items()
        if re.match(r"[^#]*\w", line)
    ]
    return without_damage(sheet, numeric, damaged, options.skip_bad_lines)


def _add_named_words(lines: list[str], records: list[Record | None]) -> None:
    """A line such as `Label: walk` is no message if it comes with every row, and its word varies."""
    by_name: dict[str, dict[int, str]] = {}
    for at, line in enumerate(lines):
        if not records[at] and (match := NAMED_WORD.fullmatch(line)):
            by_name.setdefault(match[1], {})[at] = match[2].strip()
    shapes = Counter(record.names for record in records if record) if by_name else Counter()
    for name, words in by_name.items():
        if len(words) > 0.9 * max(shapes.values(), default=0) and len(set(words.values())) > 1:
            for at, word in words.items():
                records[at] = Record((name,), (word,), ("",))


def _is_numeric(texts: Sequence[str]) -> bool:
    sample = list(filter(None, texts))[:100]
    return 2 * sum(NUMBER.fullmatch(text) is not None for text in sample) > len(sample)


def _assembled(
    source: str, records: list[Record | None], is_json: bool
) -> tuple[dict[int, Record], set[int]]:
    """Return the rows by their first line, and all the lines that they are made of."""
    if not any(records):
        return {}, set()
    assembler = Assembler(records, is_json)
    check_size(source, len(records) // len(assembler.shapes), len(assembler.names))
    rows: dict[int, Record] = {}
    seen: list[int] = []
    used: set[int] = set()
    for at, record in enumerate(records):
        if record:
            seen.append(at)
            if row := assembler.add(record):
                rows[seen[-len(assembler.shapes)]] = row
                used.update(seen[-len(assembler.shapes) :])
    return rows, used


def _columns(source: str, rows: dict[int, Record]) -> tuple[list[str], list[Sequence[str]]]:
    """A suffix that never changes is a unit. One that does is a label if it ends the line."""
    names = list(next(iter(rows.values())).names) if rows else []
    columns: list[Sequence[str]] = list(zip(*(row.values for row in rows.values())))
    for at, suffixes in enumerate(zip(*(row.suffixes for row in rows.values()))):
        kinds = sorted(set(filter(None, suffixes)))
        kinds = [
            kind for kind in kinds if not any(kind != other and other.startswith(kind) for other in kinds)
        ]
        units = list(filter(UNIT.fullmatch, kinds))
        if len(kinds) > 1 and at == len(names) - 1 and len(units) < len(kinds):
            return [*names, ""], [*columns, suffixes]
        if len(units) > 1:
            raise InputError(
                f"{source}, line {list(rows)[suffixes.index(units[1])] + 1}: {listed([names[at]])} is "
                f"given in more than one unit ({listed(units)}). Log it in one."
            )
    return names, columns


def json_sheet(text: Text, options: ReadOptions) -> Sheet:
    try:
        document = json.loads(text.data)
    except (ValueError, RecursionError):
        lines = [line for line in text.data.split(b"\n", 20)[:20] if line.strip()]
        if 2 * sum(line.startswith(b"{") and line.rstrip(b", ").endswith(b"}") for line in lines) > len(
            lines
        ):
            return log_sheet(text, options)
        document = None
    if isinstance(document, dict):
        if "payload" in document:
            return _edge_impulse_sheet(text.source, document["payload"], options)
        if str(document.get("format")).startswith("treegen"):
            raise NoData(f"{text.source} is a model file. Check the order of the arguments.")
        is_flat = not any(isinstance(value, dict | list) for value in document.values())
        if document and is_flat and b"\n" not in text.data.strip():
            return log_sheet(text, options)
    raise _other_json(text.source)


def _other_json(source: str) -> NoData:
    return NoData(
        f"{source} is JSON, but neither one whole object on each line nor a recording from Edge "
        "Impulse. Save it as JSON lines or CSV."
    )


def _edge_impulse_sheet(source: str, payload: Any, options: ReadOptions) -> Sheet:
    """Read Edge Impulse's format, where `values` has a number for each of `sensors`, every `interval_ms`."""
    try:
        names = [sensor["name"] for sensor in payload["sensors"]]
        values = np.array(payload["values"], "f8").reshape(len(payload["values"]), len(names))
        interval = float(payload["interval_ms"])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{source} is JSON with a payload, but not as Edge Impulse writes it: with interval_ms, "
            "sensors, and in values a number for each sensor. Export it again, or save it as CSV."
        ) from None
    check_size(source, *values.shape)
    return Sheet(
        source,
        distinct_names(names),
        [Cells(column) for column in values.T],
        len(values),
        missing=options.missing_as,
        rate=1000 / interval if 1e-9 < interval < math.inf and len(values) > 1 else None,
        has_labels=False,
    )
