"""treegen membrane"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import FILE, PATH
from treegen.cli.options.data import READING, data_options, read_data, take_data_options
from treegen.cli.options.rows import ROW_HELP, print_answers, read_all_rows, read_row
from treegen.errors import InputError
from treegen.files import write_atomically
from treegen.progress import log

if TYPE_CHECKING:
    from treegen.membrane.system import Configuration

PICTURES = (".png", ".svg", ".pdf")
LEARNING = ("score", "ntree", "mtry", "seed", "name", "holdout", "trace")


@click.command("membrane")
@click.argument("source", metavar="MODEL.json|DATA", type=PATH)
@click.option(
    "-o",
    "--output",
    type=FILE,
    help="Write P-Lingua (.pli), a picture (.png, .svg, .pdf) or a learned model (.json).",
)
@click.option("--predict", metavar="DATA", help="Run the system on each row, and print its answers.")
@click.option("--row", help=f"Trace this row, or put it in the skin of the output. {ROW_HELP}")
@click.option("--data", metavar="DATA", type=FILE, help="A table to take --row from.")
@click.option("--step", type=click.IntRange(0), help="The step to draw.  [default: 0; in learning, the last]")
@click.option(
    "--learn", type=click.Choice(["functional", "entropic"]), help="Grow a tree from DATA, in this manner."
)
@click.option("--score", metavar="gain|gain-ratio|gini", help="The functional manner's.  [default: gain]")
@click.option("--ntree", type=click.IntRange(1), help="Grow a forest of this many cells.")
@click.option("--mtry", type=click.IntRange(1), help="Attributes to try at each split.")
@click.option("--holdout", type=float, help="The share of rows kept out of learning.  [default: 0.2]")
@click.option("--seed", type=click.IntRange(0), help="[default: 0]")
@click.option("--name", help="The learned model's name.  [default: from DATA]")
@click.option("--trace", is_flag=True, default=None, help="Print each step of learning.")
@data_options
def command(source: Path, output: Path | None, step: int | None, **values: Any) -> None:
    """Turn a tree or forest into a P system, run it, or learn inside one.

    With no options, print its membranes and rules.
    """
    endings = (*PICTURES, ".json" if values["learn"] else ".pli")
    if output and output.suffix.lower() not in endings:
        raise InputError(f"Cannot write {output}. End the name with {', '.join(endings)}.")
    if output and any(
        path and output.resolve() == Path(path).resolve()
        for path in (source, values["predict"], values["data"])
    ):
        raise InputError(f"{output} is one of the inputs. Give -o another name.")
    if step is not None and not (output and output.suffix.lower() in PICTURES):
        raise InputError("--step says which step to draw. Give -o a .png, .svg or .pdf file too.")
    others = ("predict", "row", "data") if values["learn"] else LEARNING
    if stray := [name for name in others if values[name] is not None]:
        raise InputError(f"--{stray[0]} {'does not go with' if values['learn'] else 'needs'} --learn.")
    (_learn if values["learn"] else _translate)(source, output, step, values)
    if output:
        log.info("Wrote %s.", output)


def _translate(source: Path, output: Path | None, step: int | None, values: dict[str, Any]) -> None:
    from treegen.membrane import to_plingua, translate
    from treegen.membrane.system import Configuration
    from treegen.model.file import load
    from treegen.views.membranes import system_text, trace_text

    model = load(source)
    classifier = translate(model)
    x = None
    if values["row"] is not None or values["data"]:
        x = read_row(model, [values["row"] or "1"], values["data"])
    elif step:
        raise InputError("The system has no steps without a row. Give --row.")
    if values["predict"]:
        read_options = {name: value for name, value in take_data_options(values).items() if name in READING}
        print_answers(model, classifier.answers(read_all_rows(model, values["predict"], read_options)))
    elif not output:
        click.echo(system_text(classifier.system) if x is None else trace_text(classifier.run(x)))
    if output and output.suffix.lower() == ".pli":
        write_atomically(output, to_plingua(classifier, x))
    elif output:
        run = [Configuration(0, classifier.system.parents, {})] if x is None else list(classifier.run(x))
        _draw(run, step or 0, output, model.name)


def _learn(source: Path, output: Path | None, step: int | None, values: dict[str, Any]) -> None:
    from treegen.data.input_types import choose_input_type
    from treegen.data.splits.holdout import hold_out
    from treegen.membrane import learn
    from treegen.model.file import check_replaceable
    from treegen.model.model import name_from
    from treegen.views.membranes import trace_text
    from treegen.views.text.summary import model_summary

    table = read_data(str(source), values)
    seed = values["seed"] or 0
    run = list["Configuration"]()
    rows, held = hold_out(table, 0.2 if values["holdout"] is None else values["holdout"], None, seed)
    drawing = output is not None and output.suffix.lower() in PICTURES
    model = learn(
        rows,
        values["learn"],
        values["score"],
        ntree=values["ntree"],
        mtry=values["mtry"],
        seed=seed,
        name=values["name"] or name_from(source.stem),
        input_type=choose_input_type(table).name,
        watch=run.append if drawing or values["trace"] else None,
    )
    model = replace(model, holdout=held or None)
    if output and drawing:
        _draw(run, len(run) - 1 if step is None else step, output, model.name)
    elif output:
        check_replaceable(output)
        model.save(output)
    parts = [trace_text(run)] if values["trace"] else []
    click.echo("\n\n".join([*parts, model_summary(model) if output else str(model)]))


def _draw(run: list[Configuration], step: int, output: Path, title: str) -> None:
    from treegen.views.membrane_picture import plot_membranes

    if step >= len(run):
        raise InputError(f"There is no step {step}: the system halts at step {len(run) - 1}.")
    plot_membranes(run[step], output, title)
