"""treegen predict"""

from __future__ import annotations

from typing import Any

import click

from treegen.cli.data_options import spelling_options, take_data_options


@click.command("predict")
@click.argument("model_file", metavar="MODEL.json")
@click.argument("data")
@spelling_options
def command(model_file: str, data: str, **options: Any) -> None:
    """Print the model's answer for each row of DATA, one a line.

    Columns are matched by name. DATA can be - for standard input. A model with a window takes samples, and
    answers once for each window.
    """
    from treegen.data.input_types import check_fit
    from treegen.data.rows import read_rows
    from treegen.model.file import load
    from treegen.words import plain

    model = load(model_file)
    x = read_rows(model.schema, data, **take_data_options(options))
    check_fit(model.schema, x, model.input_type)
    answers = model.answers(x)
    if model.schema.is_regression:
        lines = [f"{value:.10g}\n" for value in model.labels(answers).tolist()]
    else:
        labels = [f"{plain(label)}\n" for label in model.schema.classes]
        lines = [labels[answer] for answer in answers.tolist()]
    click.echo("".join(lines), nl=False)
