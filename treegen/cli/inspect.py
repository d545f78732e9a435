"""treegen inspect"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import FILE
from treegen.cli.options.data import data_options, take_data_options
from treegen.cli.options.learning import flag, window_length
from treegen.progress import log
from treegen.words import columns, counted, listed, plain

if TYPE_CHECKING:
    from treegen.data.read.tables import ReadResult
    from treegen.data.table import Table

MOST_CLASSES = 40


@click.command("inspect")
@click.argument("data", nargs=-1, required=True)
@data_options
@click.option("--window", metavar="N|auto", callback=window_length, help="Also show each class's signals.")
@click.option("-o", "--output", type=FILE, help="Draw the signals to a .png, .svg or .pdf file.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    data: tuple[str, ...], window: int | str | None, output: Path | None, as_json: bool, **options: Any
) -> None:
    """Show how a table is read: its columns, classes and contradictions."""
    from treegen.data.read.tables import read_source

    result = read_source(data, **take_data_options(options))
    facts = _facts(result)
    lines = _report(facts)
    if window is not None or output:
        lines += ["", _show_signals(result.table, "auto" if window is None else window, output)]
    click.echo(json.dumps(facts) if as_json else "\n".join(lines))


def _show_signals(table: Table, window: int | str, output: Path | None) -> str:
    from treegen.learn.windows import check_window
    from treegen.views.pictures.canvas import house_style
    from treegen.views.pictures.signal_picture import draw_signals
    from treegen.views.signals import signals_of_table, signals_text

    check_window(window, None, flag)
    signals = signals_of_table(table, window)
    if output:
        with house_style():
            draw_signals(signals).save(output)
        log.info("Wrote %s.", output)
    return signals_text(signals)


def _facts(result: ReadResult) -> dict[str, Any]:
    import numpy as np

    from treegen.data.survey import contradictions

    table = result.table
    schema = table.schema
    described = []
    for column, values in zip((*schema.inputs, schema.target), (*table.x.T, table.y)):
        gaps = np.isnan(values)
        about: dict[str, Any] = {"name": column.name, "missing": int(gaps.sum())}
        if column.levels is None:
            about |= {"kind": "whole" if column.whole else "real", "low": column.low, "high": column.high}
        else:
            counts = np.bincount(values[~gaps].astype(int), minlength=len(column.levels))
            about |= {"kind": "nominal", "levels": column.levels, "counts": counts.tolist()}
        described.append(about)
    found = contradictions(table)
    examples = [[_example(result, row) for row in rows[:4]] for rows in found.examples]
    return {
        "rows": len(table),
        "inputs": described[:-1],
        "target": described[-1],
        "dropped": result.dropped,
        "unlabelled": result.sheet.rows - len(table),
        "rate": schema.rate,
        "recordings": 1 if table.recordings is None else len(np.unique(table.recordings)),
        "files": result.file_labels,
        "contradictions": vars(found) | {"examples": examples},
    }


def _example(result: ReadResult, row: int) -> dict[str, Any]:
    value = result.table.y[row].item()
    classes = result.table.schema.classes
    file, line = result.sheet.place(result.rows[row])
    place = {"line": line} if result.sheet.file_of is None else {"file": file, "line": line}
    return place | {"target": classes[value] if classes else value}


def _place(example: dict[str, Any]) -> str:
    line = f"line {example['line']} ({example['target']!r})"
    return f"{plain(example['file'])} {line}" if "file" in example else line


def _report(facts: dict[str, Any]) -> list[str]:
    target = facts["target"]
    rows = facts["rows"]
    found = facts["contradictions"]
    goal = counted(len(target["levels"]), "class", "classes") if "levels" in target else "regression"
    lines = [f"{counted(rows, 'row')}, {counted(len(facts['inputs']), 'input')}, {goal}", ""]
    if facts["recordings"] > 1:
        lines[0] += f", {facts['recordings']:,} recordings"
    if facts["rate"]:
        lines[0] += f", {facts['rate']:g} Hz"
    lines += _aligned(
        [("Column", "Kind", "Missing", "Range or levels")]
        + [(c["name"], c["kind"], f"{c['missing']:,}", _values(c)) for c in facts["inputs"]]
        + [(target["name"], "target", f"{facts['unlabelled']:,}", _values(target))]
        + [(name, "left out", "", reason) for name, reason in facts["dropped"].items()],
        "<<><",
    )
    if "levels" in target:
        classes = [(str(c), f"{n:,}", f"{n / rows:.1%}") for c, n in zip(target["levels"], target["counts"])]
        lines += ["", *_aligned([("Class", "Rows", "Share"), *classes[:MOST_CLASSES]], "<>>")]
        if len(classes) > MOST_CLASSES:
            lines.append(f"and {len(classes) - MOST_CLASSES:,} more, which --json lists")
    if not found["groups"]:
        return [*lines, "", "No rows contradict each other."]
    lines += [
        "",
        f"{found['rows']:,} rows, in {counted(found['groups'], 'group')}, "
        "have the same inputs and different targets.",
    ]
    if "levels" in target:
        lines[-1] += (
            f" No model can be right on more than {rows - found['unavoidable']:,} of the {rows:,} rows."
        )
    return lines + ["  " + ", ".join(map(_place, group)) for group in found["examples"]]


def _values(column: dict[str, Any]) -> str:
    if "levels" in column:
        return listed(column["levels"])
    return "" if column["low"] is None else f"{column['low']:.10g} to {column['high']:.10g}"


def _aligned(rows: list[tuple[str, ...]], align: str) -> list[str]:
    return columns([list(map(plain, row)) for row in rows], align, indent="")
