"""treegen inspect"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.data_options import data_options, take_data_options
from treegen.words import columns, counted, listed, plain

if TYPE_CHECKING:
    from treegen.data.read.tables import Understood

MOST_CLASSES = 40


@click.command("inspect")
@click.argument("data")
@data_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(data: str, as_json: bool, **options: Any) -> None:
    """Show how a table is understood: its columns, classes and contradictions."""
    from treegen.data.read.tables import understand

    facts = _facts(understand(data, **take_data_options(options)))
    click.echo(json.dumps(facts) if as_json else "\n".join(_report(facts)))


def _facts(understood: Understood) -> dict[str, Any]:
    import numpy as np

    from treegen.data.survey import contradictions

    table, schema = understood.table, understood.table.schema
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
    examples = [
        [{"line": understood.line_of(row), "target": _target(understood, row)} for row in rows[:4]]
        for rows in found.examples
    ]
    return {
        "rows": len(table),
        "inputs": described[:-1],
        "target": described[-1],
        "dropped": understood.dropped,
        "unlabelled": understood.unlabelled,
        "contradictions": vars(found) | {"examples": examples},
    }


def _target(understood: Understood, row: int) -> Any:
    value, classes = understood.table.y[row].item(), understood.table.schema.classes
    return classes[value] if classes else value


def _report(facts: dict[str, Any]) -> list[str]:
    target, rows, found = facts["target"], facts["rows"], facts["contradictions"]
    goal = counted(len(target["levels"]), "class", "classes") if "levels" in target else "regression"
    lines = [f"{counted(rows, 'row')}, {counted(len(facts['inputs']), 'input')}, {goal}", ""]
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
    return lines + [
        "  " + ", ".join(f"line {r['line']} ({r['target']!r})" for r in group) for group in found["examples"]
    ]


def _values(column: dict[str, Any]) -> str:
    if "levels" in column:
        return listed(column["levels"])
    return "" if column["low"] is None else f"{column['low']:.10g} to {column['high']:.10g}"


def _aligned(rows: list[tuple[str, ...]], align: str) -> list[str]:
    return columns([list(map(plain, row)) for row in rows], align, indent="")
