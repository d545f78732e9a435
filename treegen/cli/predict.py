"""treegen predict"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from treegen.cli.data_options import spelling_options, take_data_options
from treegen.cli.options import model_argument
from treegen.cli.row_options import print_answers, read_all_rows


@click.command("predict")
@model_argument
@click.argument("data")
@spelling_options
def command(model_path: Path, data: str, **options: Any) -> None:
    """Print the model's answer for each row of DATA, one a line.

    Columns are matched by name. DATA can be - for standard input. A model with a window takes samples, and
    answers once for each window.
    """
    from treegen.model.file import load

    model = load(model_path)
    x = read_all_rows(model, data, take_data_options(options))
    print_answers(model, model.answers(x))
