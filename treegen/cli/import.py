"""treegen import"""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import Any

import click

from treegen.cli.options import PATH, comma_list, model_output
from treegen.cli.options.data import reading_options, take_data_options


@click.command("import")
@click.argument("file", type=PATH)
@model_output
@click.option("--name", help="Names the sketch and its functions.  [default: the file's]")
@click.option("--input-type", metavar="TYPE", help="uint8, int8, int16, int32 or float.  [default: float]")
@click.option(
    "--classes",
    metavar="A,B,C",
    callback=comma_list,
    help="Labels for classes 0, 1, 2, ...; `fit` sorts them.",
)
@click.option("--data", type=PATH, help="Rows to check on, and to validate with later.")
@click.option("--target", metavar="COLUMN", help="The true answers in --data.  [default: the spare column]")
@click.option(
    "--missing-value", type=float, help="What XGBoost took as missing: 0 for a sparse matrix, or nan."
)
@reading_options
def command(
    file: Path,
    output: Path,
    name: str | None,
    input_type: str | None,
    classes: list[str] | None,
    data: Path | None,
    target: str | None,
    missing_value: float | None,
    **options: Any,
) -> None:
    """Convert a model that LightGBM or XGBoost saved."""
    from treegen.interop.importers import from_file
    from treegen.model.file import check_replaceable
    from treegen.views.text.summary import closing, model_summary

    check_replaceable(output)
    with contextlib.redirect_stdout(sys.stderr):  # both libraries print their messages
        model = from_file(
            file,
            name,
            input_type,
            data=data,
            labels=target,
            classes=classes,
            missing_value=missing_value,
            **take_data_options(options),
        )
    model.save(output)
    click.echo(model_summary(model))
    steps = [(["treegen", "generate", str(output), "-o", f"{model.name}_project"], "make the sketch")]
    click.echo(closing([(output, "the model")], steps), err=True)
