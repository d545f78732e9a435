"""The options that `train`, `run` and `evaluate` share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import Decorator, together
from treegen.cli.options.data import data_options, read_data
from treegen.errors import InputError
from treegen.learn.learners import LEARNERS, learners_that_heed
from treegen.words import either

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.model.model import Model


def flag(option: str) -> str:
    """How the command line spells an option."""
    return ("--no-" if option in ("prune", "shorten") else "--") + option.replace("_", "-")


def _class_weight(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None or text == "balanced":
        return text
    try:
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")]
        return {label.strip(): float(weight) for label, weight in pairs}
    except ValueError:
        raise click.BadParameter("give 'balanced', or weights by class, as in fault=5,idle=0.5.") from None


def window_length(context: click.Context, parameter: click.Parameter, text: str | None) -> int | str | None:
    return text if text in (None, "auto") else click.INT(text, parameter, context)


def _option(name: str, metavar: str | None, text: str, **settings: Any) -> Decorator:
    """An option that is None unless given. Its help names the learners that heed it."""
    kinds = learners_that_heed(name)
    heeding = "" if len(kinds) == len(LEARNERS) else f"  ({', '.join(kinds)})"
    return click.option(flag(name), name, metavar=metavar, default=None, help=text + heeding, **settings)


learner_options = together(
    _option("board", "ID", "A PlatformIO board ID.  [default: uno]"),
    _option("flash", "BYTES", "The most flash that the model may take: 2048, 2k."),
    _option("max_cycles", "N", "The most cycles that a prediction may take.", type=int),
    _option("input_type", "TYPE", "uint8, int8, int16, int32 or float.  [default: one with room to spare]"),
    _option("seed", "N", "The same seed gives the same result.  [default: 0]", type=int),
    _option("jobs", "N", "How many cores to use.  [default: all]", type=int),
    _option("class_weight", "WEIGHTS", "balanced, or by class: fault=5,idle=0.5.", callback=_class_weight),
    _option(
        "unknown",
        "FRACTION",
        "Answer unknown for strange rows, and for this share of usual ones.",
        type=float,
    ),
    _option("time", "SECONDS", "Stop the search after this long, with the best so far.", type=float),
    _option("ntree", "N", "How many trees.", type=int),
    _option("mtry", "N", "How many inputs each split chooses from.", type=int),
    _option("max_depth", "N", "The most questions on the way to a leaf.", type=int),
    _option("max_leaves", "N", "The most leaves in a tree.", type=int),
    _option("min_leaf", "N", "The fewest rows in a leaf.", type=int),
    _option("prune", None, "Keep branches that look like noise.", flag_value=False),
    _option("vote", "hard|soft", "Count the trees' classes, or add their shares."),
    _option("learning_rate", "RATE", "How far each tree corrects the ones before.", type=float),
    _option("discretizer", "METHOD", "How numeric columns are cut; see treegen discretize."),
    _option("complete", "common|indiscernible", "How missing cells are filled."),
    _option("reducts", "KIND", "Which reducts the rules come from; see treegen reducts."),
    _option("alpha", "SHARE", "What a partial reduct may leave undiscerned.", type=float),
    _option("matrix", "KIND", "all, decision, generalized or both."),
    _option("missing", "KIND", "distinct, symmetric or nonsymmetric."),
    _option("shorten", None, "Keep every rule, whole.", flag_value=False),
    _option("beam", "N", "How many candidate rules to keep at each step.", type=int),
)

window_options = together(
    _option(
        "window",
        "N|auto",
        "The rows are samples in time order: learn from N in a row.",
        callback=window_length,
    ),
    _option(
        "features", "KINDS", "Window features: auto, basic, or a list such as energy,mean.  [default: auto]"
    ),
    _option("stride", "N", "Samples from one window to the next.  [default: half a window]", type=int),
)

train_options = together(
    _option(
        "model",
        "KIND",
        f"{either(LEARNERS)}.  [default: tree, or auto with a budget]",
        type=click.Choice(list(LEARNERS)),
    ),
    _option("name", "NAME", "Names the sketch and its functions.  [default: from the file's name]"),
    _option("holdout", "FRACTION", "The share of rows kept aside to judge it.  [default: 0.2]", type=float),
    _option("leave_out", "N", "Keep the last N rows aside instead.", type=int),
    _option(
        "false_alarms",
        "FRACTION",
        "The share of normal data that may raise the alarm.  [default: 0.01]",
        type=float,
    ),
    _option("normal", "LABEL", "With --task anomaly: the class to learn from.  [default: normal]"),
    _option("min_accuracy", "FRACTION", "Exit with 1 if the accuracy is lower.", type=click.FloatRange(0, 1)),
    window_options,
    _option("events", None, "Each recording is one gesture: answer once for each.", is_flag=True),
    _option("smooth", "N", "Steady a stream's answers over the last N.", type=int),
    learner_options,
    _option("pick", "N", "Take this numbered point of the search instead.", type=int),
    _option("scheduler", "ADDRESS", "Search on this Dask cluster."),
    data_options,
)


def learner_values(values: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's values that were given and are for the learner."""
    from dataclasses import fields

    from treegen.learn.options import Options

    return {field.name: values[field.name] for field in fields(Options) if values.get(field.name) is not None}


def train_from(data: Sequence[Path], values: dict[str, Any]) -> tuple[Model, Table]:
    """Read DATA and learn from it, as `train_options` ask."""
    from treegen.learn import train
    from treegen.learn.checks import check_options, choose_learner
    from treegen.learn.events import check_stream
    from treegen.learn.windows import check_window
    from treegen.model.model import name_from
    from treegen.progress import log
    from treegen.words import counted

    options = {"name": name_from(_title(data)), **learner_values(values)}
    task = values["data_task"]
    kind = choose_learner(values["model"], options, task, flag)
    check_options(kind, options, flag)  # before the wait for a large file
    shape = {name: values[name] for name in ("window", "stride", "events", "smooth")}
    check_stream(values["events"], values["smooth"], values["stride"], flag)
    check_window(values["window"], values["stride"], flag)
    split = {way: values[way] for way in ("holdout", "leave_out") if values[way] is not None}
    if len(split) > 1:
        raise InputError("Give --holdout or --leave-out, not both.")
    if values["min_accuracy"] is not None and 0 in split.values():
        raise InputError("--min-accuracy needs held-out rows to measure the accuracy on.")
    table = read_data([str(path) for path in data], values)
    size = f"{counted(len(table), 'row')} of {counted(table.x.shape[1], 'input')}"
    aim = "what is normal" if task == "anomaly" else repr(table.schema.target.name)
    log.info("Learning %s from %s (--model %s).", aim, size, kind)
    scheduler = values["scheduler"]
    model = train(
        table,
        values["model"],
        task=task,
        normal=values["normal"],
        scheduler=scheduler,
        spell=flag,
        **split,
        **shape,
        **options,
    )
    return model, table


def _title(data: Sequence[Path]) -> str:
    """Name the data after its one file or folder, or after the folder of its first file."""
    first = data[0].absolute()
    return (first.resolve() if first.is_dir() else first if len(data) == 1 else first.parent).stem


def meets_min_accuracy(model: Model, least: float | None) -> bool:
    """Check --min-accuracy, and say so if it is missed. An accuracy that was not measured misses it."""
    from treegen.progress import log
    from treegen.words import percent

    if least is None:
        return True
    if model.task.measure != "accuracy":
        raise InputError(f"A model for {model.task.name} has no accuracy. Drop --min-accuracy.")
    if model.evaluation and model.evaluation.score >= least:
        return True
    found = percent(model.evaluation.score) if model.evaluation else "not measured"
    log.warning("--min-accuracy asks for %s, and the accuracy is %s.", percent(least), found)
    return False
