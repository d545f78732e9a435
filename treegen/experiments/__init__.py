"""Comparing learners on tables, by cross-validation or repeated random splits."""

from __future__ import annotations

import contextlib
import logging
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from treegen.boards import find_board
from treegen.codegen.fit import smallest
from treegen.codegen.header.assemble import render_header
from treegen.data.input_types import choose_input_type
from treegen.data.splits.holdout import both_sides
from treegen.data.splits.units import find_units
from treegen.data.table import Table
from treegen.errors import DoesNotFit, InputError
from treegen.experiments.splits import Splits
from treegen.learn import train
from treegen.learn.checks import Spell, check_against, check_options, choose_learner
from treegen.learn.learners import learners_that_heed
from treegen.learn.search.cluster import on_cluster
from treegen.learn.windows import check_window
from treegen.model.model import Model
from treegen.model.quality import assess
from treegen.model.tasks import task_of
from treegen.progress import log, progress_bar
from treegen.signals.windows import plan_window, without_gaps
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


class _Trial(NamedTuple):
    score: float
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
    window: int | None = None,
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
    if check_window(window, stride, spell):
        tables = {name: without_gaps(table) for name, table in tables.items()}
    units = {name: find_units(table, window) for name, table in tables.items()}
    cuts = {name: splits.cut(name, units[name]) for name in tables}
    for table in tables.values():
        schema = (
            plan_window(table, window, 1, common.input_type).schema(table.schema.target)
            if window
            else table.schema
        )
        for kind, given in plans.items():
            check_against(schema, kind, given, spell)

    def tasks() -> Iterator[Any]:
        for name, table in tables.items():
            shared = {"input_type": choose_input_type(table, common.input_type).name, "jobs": 1}
            for kind, given in plans.items():
                for split in cuts[name]:
                    rows, held = both_sides(table, split)
                    yield delayed(_try)(
                        rows, held, kind, {**given, **shared, "window": window, "stride": stride}
                    )

    log.info("Evaluating by %s.", splits)
    for name in tables:
        log.info("%r makes %s, of %s.", name, counted(len(cuts[name]), "split"), units[name].description)
    cells = [(name, kind) for name in tables for kind in plans]
    trials: list[_Trial | str] = []
    with on_cluster(scheduler), progress_bar("Evaluating", sum(len(cuts[name]) for name, _ in cells)) as show:
        for trial in Parallel(common.jobs, batch_size=1, max_nbytes=None, return_as="generator")(tasks()):
            trials.append(trial)
            show(len(trials))
    remaining = iter(trials)
    return [_summary(name, kind, tables[name], [next(remaining) for _ in cuts[name]]) for name, kind in cells]


def _share_options(
    kinds: Sequence[str], options: Mapping[str, Any], spell: Spell
) -> dict[str, dict[str, Any]]:
    """Each learner's part of the options. One that none of them heeds is refused."""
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


def _try(rows: Table, held: Table, kind: str, options: Mapping[str, Any]) -> _Trial | str:
    """One split's figures, or why there are none. The learner never sees `held`."""
    try:
        with _quietly():
            model = train(rows, kind, holdout=0, **options)
    except InputError as error:
        return str(error)
    quality = assess(model, model.window.table(model.schema, held) if model.window else held)
    return _Trial(quality.score, *_cost(model, options.get("board")))


def _cost(model: Model, board_id: str | None) -> tuple[int | None, int | None, bool]:
    """Flash and cycles as `generate` would lay the model out, and whether it fits."""
    board = find_board(board_id)
    try:
        header = render_header(model, board)
    except DoesNotFit:
        return (*smallest(model, board), False)
    return header.flash, header.cycles, True


def _summary(name: str, kind: str, table: Table, outcomes: Sequence[_Trial | str]) -> Result:
    measure = task_of(table.schema).measure
    if errors := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return Result(name, kind, measure, error=errors[0])
    scores, flash, cycles, fits = zip(*outcomes)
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
    )


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """A learner's notes and progress bars would repeat for every split."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
