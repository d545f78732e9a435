"""The options that say how to read a table, for every command that takes one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import Decorator, together

if TYPE_CHECKING:
    from treegen.data.table import Table


# Each is a keyword of read_table. The command gets it as data_NAME, apart from its own options.
COLUMNS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "COLUMN", "help": "The column to predict.  [default: the last]"},
    "task": {
        "type": click.Choice(["classification", "regression", "anomaly"]),
        "help": "How to read the target. An anomaly detector needs none.",
    },
    "nominal": {"metavar": "all|COL,COL", "help": "Read these columns as levels."},
    "numeric": {"metavar": "all|COL,COL", "help": "Read these columns as numbers."},
    "columns": {"metavar": "COL,COL", "help": "Use only these inputs."},
    "drop": {"metavar": "COL,COL", "help": "Leave these columns out."},
    "keep": {
        "metavar": "all|COL,COL",
        "help": "Keep columns that look like row numbers, IDs or time stamps.",
    },
    "recording": {"metavar": "COLUMN", "help": "The column that tells recordings apart. It is no input."},
    "group": {
        "metavar": "COLUMN",
        "help": "The person or machine, held out whole: a column, or a part as in --label-from.",
    },
    "rate": {
        "type": click.FloatRange(0, min_open=True),
        "metavar": "HZ",
        "help": "Samples a second.  [default: from a time column or the file]",
    },
    "channels": {
        "type": click.IntRange(1),
        "metavar": "N",
        "help": "Each line holds a whole window, in which N channels take turns.",
    },
    "exact_labels": {"is_flag": True, "help": "Keep spellings such as Yes and yes apart."},
}
READING: dict[str, dict[str, Any]] = {
    "missing_as": {
        "multiple": True,
        "metavar": "TEXT",
        "help": "Read this as a missing cell. Can be repeated.",
    },
    "separator": {"metavar": "CHAR|tab|space", "help": "What separates the cells."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "encoding": {"metavar": "NAME", "help": "The text encoding, such as cp1250."},
    "header_line": {
        "type": click.IntRange(0),
        "metavar": "N",
        "help": "The line of column names; 0 for none.",
    },
    "header_file": {"metavar": "FILE", "help": "An Rseslib header for the data."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook.  [default: the first]"},
    "skip_bad_lines": {"is_flag": True, "help": "Leave out damaged lines, however many."},
    "label_from": {
        "type": click.Choice(["name", "full-name", "folder", "outer-folder", "first-word", "last-word"]),
        "metavar": "PART",
        "help": "What labels each file: name, full-name (with its number), first-word, last-word, folder or "
        "outer-folder.",
    },
}


def _options(described: dict[str, dict[str, Any]]) -> Decorator:
    flags = {name: f"--{name.replace('_', '-')}" for name in described}
    return together(*(click.option(flags[name], f"data_{name}", **described[name]) for name in described))


data_options = _options(COLUMNS | READING)  # for a table to learn from: see `read_data`
reading_options = _options(READING)  # for rows whose columns a model has fixed: see `take_data_options`


def take_data_options(options: dict[str, Any]) -> dict[str, Any]:
    """Removes these options from a command's keywords, and returns them as the readers take them."""
    return {name: options.pop(f"data_{name}") for name in COLUMNS | READING if f"data_{name}" in options}


def read_data(path: str | Sequence[str], options: dict[str, Any]) -> Table:
    """Reads the table, and removes the data options from the command's keywords."""
    from treegen.data.read.tables import read_table

    window = options.get("window")
    return read_table(path, window=window if isinstance(window, int) else None, **take_data_options(options))
