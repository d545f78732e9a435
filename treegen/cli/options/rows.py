"""How commands are given rows to ask a model about, and how they print its answers."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from treegen.model.model import Model

ROW_HELP = "Values in column order (sunny,hot), pairs (outlook=sunny,wind=weak), or a row number in --data."


def read_all_rows(model: Model, data: str | Sequence[str], read_options: dict[str, Any]) -> np.ndarray:
    """The coded rows of a file, which must fit the board's type."""
    from treegen.data.input_types import check_fit
    from treegen.data.read.rows import read_rows

    x = read_rows(model.schema, data, **read_options)
    check_fit(model.schema, x, model.input_type)
    return x


def print_answers(model: Model, answers: np.ndarray) -> None:
    """One label or value a line, and nothing else."""
    click.echo("".join(f"{text}\n" for text in model.task.texts(model, answers)), nl=False)


def read_row(model: Model, words: Sequence[str], data: Path | None = None) -> np.ndarray:
    """The coded row that was typed, or the one in `data` with that number. Inputs left out are missing."""
    from treegen.data.input_types import check_fit
    from treegen.data.read.rows import read_rows
    from treegen.views.plot import one_row

    if data:
        x = read_rows(model.schema, data)
        place = " ".join(words) or "1"
        if not (place.isdecimal() and len(place) < 20 and 1 <= int(place) <= len(x)):
            raise InputError(f"{data} has no row {place!r}. Give a number from 1 to {len(x)}.")
        check_fit(model.schema, x[: int(place)], model.input_type)
        return x[int(place) - 1]
    names = model.schema.names
    cells = (
        list(words)
        if len(words) > 1
        else next(csv.reader(" ".join(words).splitlines()[:1], skipinitialspace=True), [])
    )
    if (
        cells
        and all("=" in cell for cell in cells)
        and (len(cells) != len(names) or _pair(cells[0], names)[0] in names)
    ):
        return one_row(model, dict(_pair(cell, names) for cell in cells))
    if len(cells) != len(names):
        raise InputError(
            f"The row needs a value for each of the {len(names)} inputs, and has {len(cells)}. Give them in "
            f"the order {names}, or as name=value pairs, or give a row number and --data."
        )
    return one_row(model, dict(zip(names, cells)))


def _pair(cell: str, names: Sequence[str]) -> tuple[str, str]:
    """Names and values may hold `=` themselves."""
    name = max((name for name in names if cell.startswith(f"{name}=")), key=len, default=cell.split("=")[0])
    return name, cell[len(name) + 1 :]
