"""treegen discretize: cut numeric columns into intervals."""

from __future__ import annotations

import csv
import io
import json
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options.data import data_options, read_data
from treegen.errors import InputError
from treegen.progress import log

if TYPE_CHECKING:
    from treegen.data.table import Table

SETTINGS = {
    "intervals": ("equal-width", "equal-frequency"),
    "min_frequency": ("1r",),
    "confidence": ("chimerge",),
    "min_intervals": ("chimerge",),
}


@click.command()
@click.argument("data")
@click.option(
    "--method",
    metavar="METHOD",
    help="equal-width, equal-frequency, 1r, entropy-static, entropy-dynamic, chimerge, "
    "discernibility-global or discernibility-local.  [default: the last]",
)
@click.option("--intervals", type=int, help="For equal width and frequency.  [default: 5]")
@click.option("--min-frequency", type=int, help="For 1r: rows of one class in an interval.  [default: 6]")
@click.option("--confidence", type=float, help="For chimerge.  [default: 0.9]")
@click.option("--min-intervals", type=int, help="For chimerge.  [default: 3]")
@click.option("--complete", metavar="common|indiscernible", help="Fill missing cells first.")
@click.option("--json", "as_json", is_flag=True, help="Print the cuts as one JSON object.")
@click.option("--table", "as_table", is_flag=True, help="Print the table as CSV, with intervals for numbers.")
@data_options
def command(
    data: str, method: str | None, complete: str | None, as_json: bool, as_table: bool, **options: Any
) -> None:
    """Print where a discretizer cuts each numeric column. A value equal to a cut is in the interval above."""
    from treegen.data.complete import learn_completion
    from treegen.data.discretize import apply_cuts, as_thresholds, cut_points, cut_texts
    from treegen.words import folded, plain, terminal_width

    if as_json and as_table:
        raise InputError("Choose one of --json and --table.")
    settings = {name: options[name] for name in SETTINGS if options[name] is not None}
    for name in settings:
        if method not in SETTINGS[name]:
            raise InputError(f"--{name.replace('_', '-')} needs --method {' or '.join(SETTINGS[name])}.")
    table = read_data(data, options)
    if complete:
        table = learn_completion(table, complete).apply(table)
    points = cut_points(table, method, **settings)
    names = table.schema.names
    if not points:
        log.info("The table has no numeric input to cut.")
    if as_table:
        click.echo(_as_csv(apply_cuts(table, as_thresholds(table, points))), nl=False)
    elif as_json:
        click.echo(json.dumps({names[at]: cuts.tolist() for at, cuts in points.items()}))
    else:
        for at, cuts in points.items():
            line = f"{plain(names[at])}: {', '.join(cut_texts(cuts)) or 'no cut'}"
            click.echo("\n".join(folded(line, terminal_width())))


def _as_csv(table: Table) -> str:
    from treegen.words import inert, plain

    columns = []
    for column, values in zip((*table.schema.inputs, table.schema.target), (*table.x.T, table.y)):
        labels = [inert(plain(level)) if isinstance(level, str) else level for level in column.levels or ()]
        cells = [
            "?" if value != value else labels[int(value)] if labels else value for value in values.tolist()
        ]
        columns.append([inert(plain(column.name)), *cells])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns))
    return text.getvalue()
