"""Comparing learners on tables, by cross-validation or repeated random splits."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from treegen.boards import find_board
from treegen.codegen.fit import smallest
from treegen.codegen.header.assemble import render_header
from treegen.data.splits.holdout import both_sides
from treegen.data.splits.units import Units, find_units
from treegen.data.table import Table
from treegen.errors import DoesNotFit, InputError
from treegen.experiments.splits import Splits
from treegen.learn.checks import Spell, check_classes, check_options, choose_learner
from treegen.learn.learners import learners_that_heed
from treegen.learn.search.cluster import on_cluster
from treegen.learn.trainer import Trainer, rows_for
from treegen.model.model import Model
from treegen.model.quality import evaluate_on
from treegen.model.tasks import task_of
from treegen.progress import log, progress_bar, quietly
from treegen.words import counted


@dataclass(frozen=True)
class Result:
    """One learner on one table, over all splits."""

    table: str
    model: str
    measure: str  # "accuracy", or "rmse" for regression
    mean: float | None = None
    spread: float | None = None  # the standard deviation between splits
    flash: int | None = None  # mean bytes; known on AVR boards
    cycles: int | None = None  # mean of the worst cases
    fits: bool | None = None  # every split's model fits the board
    scores: tuple[float, ...] = ()  # by split
    error: str | None = None  # why there are no scores
    baseline: float | None = None  # the mean score of the best constant answer
    tested_on: str | None = None  # what the splits kept together


class _Trial(NamedTuple):
    score: float
    baseline: float
    flash: int | None
    cycles: int | None
    fits: bool


def evaluate(
    tables: Table | Mapping[str, Table],
    models: str | Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    scheduler: str | None = None,
    spell: Spell = str,
    *,
    window: int | str | None = None,
    stride: int | None = None,
    **options: Any,
) -> list[Result]:
    """Score each learner on each table, on the same seeded splits.

    By default that is 10-fold cross-validation, done `repeats` times. `holdout` asks instead for `repeats`
    random splits that each test on that share of the rows. An option goes to the learners that heed it.
    Rows that are alike stay on one side of each split, as in `train`.
    """
    tables = {"table": tables} if isinstance(tables, Table) else tables
    named: Sequence[str | None] = [models] if models is None or isinstance(models, str) else models
    plans = _share_options([choose_learner(kind, options) for kind in named], options, spell)
    common = check_options(next(iter(plans)), next(iter(plans.values())), spell)
    splits = Splits.of(folds, repeats, holdout, common.seed, spell)
    trainers = {}
    units = {}
    for name, table in tables.items():
        check_classes(table, spell)
        for kind, given in plans.items():
            one_core = {**given, "jobs": 1}
            trainers[name, kind], usable = Trainer.for_table(table, kind, one_core, window, stride, spell)
        units[name] = find_units(usable, trainers[name, kind].window)
    cuts = {name: splits.cut(name, units[name]) for name in tables}

    def tasks() -> Iterator[Any]:
        for (name, _), trainer in trainers.items():
            for split in cuts[name]:
                yield delayed(_try)(trainer, *both_sides(units[name].table, split))

    log.info("Evaluating by %s.", splits)
    for name in tables:
        log.info("%r makes %s, of %s.", name, counted(len(cuts[name]), "split"), units[name].description)
    trials: list[_Trial | str] = []
    with (
        on_cluster(scheduler),
        progress_bar("Evaluating", sum(len(cuts[name]) for name, _ in trainers)) as show,
    ):
        for trial in Parallel(common.jobs, batch_size=1, max_nbytes=None, return_as="generator")(tasks()):
            trials.append(trial)
            show(len(trials))
    remaining = iter(trials)
    return [
        _summary(name, kind, units[name], [next(remaining) for _ in cuts[name]]) for name, kind in trainers
    ]


def _share_options(
    kinds: Sequence[str], options: Mapping[str, Any], spell: Spell
) -> dict[str, dict[str, Any]]:
    """Return each learner's part of the options. One that none of them heeds is refused."""
    if not kinds:
        raise InputError("Name at least one learner.")
    unheeded = {name for name in options if not set(kinds) & set(learners_that_heed(name))}
    plans = {
        kind: {
            name: value
            for name, value in options.items()
            if name in unheeded or kind in learners_that_heed(name)
        }
        for kind in kinds
    }
    for kind, given in plans.items():
        check_options(kind, given, spell)
    return plans


def _try(trainer: Trainer, rows: Table, held: Table) -> _Trial | str:
    """Return one split's figures, or why there are none. The learner never sees `held`."""
    try:
        with quietly():
            model = trainer.fit(rows).model
    except InputError as error:
        return str(error)
    evaluation = evaluate_on(model, rows_for(model, held), "held-out")
    return _Trial(evaluation.score, evaluation.baseline, *_cost(model, trainer.given.get("board")))


def _cost(model: Model, board_id: str | None) -> tuple[int | None, int | None, bool]:
    """Return flash and cycles as `generate` would lay the model out, and whether it fits."""
    board = find_board(board_id)
    try:
        header = render_header(model, board)
    except DoesNotFit:
        return (*smallest(model, board), False)
    return header.flash, header.cycles, True


def _summary(name: str, kind: str, units: Units, outcomes: Sequence[_Trial | str]) -> Result:
    measure = task_of(units.table.schema).measure
    if errors := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return Result(name, kind, measure, error=errors[0])
    scores, baselines, flash, cycles, fits = zip(*outcomes)
    return Result(
        name,
        kind,
        measure,
        statistics.fmean(scores),
        statistics.stdev(scores) if len(scores) > 1 else None,
        None if None in flash else round(statistics.fmean(flash)),
        None if None in cycles else round(statistics.fmean(cycles)),
        all(fits),
        scores,
        baseline=statistics.fmean(baselines),
        tested_on=units.description,
    )
