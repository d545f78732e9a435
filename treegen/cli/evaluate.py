"""treegen evaluate"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import PATH
from treegen.cli.options.data import data_options, read_data
from treegen.cli.options.learning import flag, learner_options, learner_values, window_options
from treegen.cli.options.learning_command import LearningCommand
from treegen.errors import InputError
from treegen.learn.learners import LEARNERS
from treegen.progress import quietly

if TYPE_CHECKING:
    from treegen.data.table import Table


@click.command("evaluate", cls=LearningCommand)
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--model", "models", metavar="A,B", multiple=True, help=f"Any of {', '.join(LEARNERS)}.")
@click.option("--folds", metavar="N", type=int, help="Cross-validate in N folds.  [default: 10]")
@click.option(
    "--holdout", metavar="FRACTION", type=float, help="Test on random splits of this share instead."
)
@click.option("--repeats", metavar="N", type=int, help="How many times.  [default: 1; 10 with --holdout]")
@click.option("--csv", "as_csv", is_flag=True, help="Print the results as CSV.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print them as one JSON object, with each split's score."
)
@click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
@window_options
@learner_options
@data_options
def command(
    data: tuple[Path, ...], models: tuple[str, ...], as_csv: bool, as_json: bool, **values: Any
) -> None:
    """Compare learners on tables: accuracy and its spread, beside flash and cycles."""
    from treegen.experiments import evaluate
    from treegen.experiments.formats import results_csv, results_text

    if values["data_task"] == "anomaly":
        raise InputError(
            "evaluate compares classifiers and regressors. `treegen train` judges an anomaly detector."
        )
    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    results = evaluate(
        _tables(data, values),
        [kind.strip() for kinds in models for kind in kinds.split(",")] or None,
        spell=flag,
        **{name: values[name] for name in ("folds", "repeats", "holdout", "scheduler", "window", "stride")},
        **learner_values(values),
    )
    if as_json:
        click.echo(json.dumps({"results": [vars(result) for result in results]}))
    else:
        click.echo(results_csv(results) if as_csv else results_text(results))
    if failures := [f"{one.model} on {one.table!r}: {one.error}" for one in results if one.error]:
        raise InputError("\n".join(failures))


def _tables(data: tuple[Path, ...], values: dict[str, Any]) -> dict[str, Table]:
    """Read each argument as a table of its own, unless they make sense only together."""
    if len(data) > 1 and _belong_together(data, values):
        return {data[0].absolute().parent.name: read_data([str(path) for path in data], {**values})}
    stems_differ = len({path.stem for path in data}) == len(data)
    return {(stems_differ and path.stem) or str(path): read_data(str(path), {**values}) for path in data}


def _belong_together(data: tuple[Path, ...], values: dict[str, Any]) -> bool:
    """Files belong together if they can be joined, and one of them alone has no classes to tell apart."""

    def read(paths: Sequence[Path]) -> Table | None:
        try:
            with quietly():
                return read_data([str(path) for path in paths], {**values})
        except InputError:
            return None

    def stands_alone(part: Table | None, whole: Table) -> bool:
        return bool(part and part.schema.target.name == whole.schema.target.name and len(set(part.y)) > 1)

    whole = read(data)
    if whole is None or whole.group:
        return whole is not None
    return not all(stands_alone(read([path]), whole) for path in data)
