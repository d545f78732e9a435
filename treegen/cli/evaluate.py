"""treegen evaluate"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from treegen.cli.data_options import data_options, read_data
from treegen.cli.options import PATH
from treegen.cli.train_options import flag, learner_options, learner_values, window_options
from treegen.errors import InputError
from treegen.learn.learners import LEARNERS


@click.command("evaluate")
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

    if as_csv and as_json:
        raise InputError("Give --csv or --json, not both.")
    stems_differ = len({path.stem for path in data}) == len(data)
    results = evaluate(
        {path.stem if stems_differ else str(path): read_data(str(path), {**values}) for path in data},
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
