"""The budget search's first choice for windows: blends of several sizes, compared on folds."""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Table
from treegen.errors import DoesNotFit, InputError
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import row_weights
from treegen.learn.options import Options
from treegen.learn.search.trials import judge_classes
from treegen.learn.trees.tree import learn_tree
from treegen.learn.windows.blend_fit import BlendFitter, pool_rows
from treegen.learn.windows.choice import forward, pricers, ranks
from treegen.learn.windows.pool import Pool, make_pool
from treegen.learn.windows.pricing import Pricer, limits_for
from treegen.model import predictor
from treegen.model.model import Model, SearchPoint
from treegen.progress import log, progress_bar, quietly
from treegen.signals.windows import Window
from treegen.words import counted

LEAST_FLASH = 2400
MOST_FLASH = 16_000  # more buys no more terms
BYTES_A_TERM = 32  # these two are rough, for judging how many pushes a blend needs
CYCLES_A_SAMPLE = 130
SPREAD_SHARE = 0.125  # of a window's samples, at most, arrive too late for a blend that is spread
SIZES = (1, 0.7, 0.5)  # of the flash
SURE_ROWS = 100  # with fewer, a perfect score on the folds could be luck
EASY_ERROR = 0.002
ENOUGH_TESTS = 1200  # windows; no more folds are run once they have tested this many
AS_GOOD = 1.0  # standard errors by which a smaller model must beat a larger one, unless both are perfect
USUAL_SHARPNESS = 0.25
TRYING = 0.5  # the share of --time for the folds


@dataclass(frozen=True, eq=False)
class Trial:
    pricer: Pricer
    limits: Limits
    model: Model  # from the first fold
    error: float
    losses: np.ndarray
    sharpness: float


def blend_pool(samples: Table, frame: Window, options: Options) -> Pool | None:
    """Return the pool for a blend, or None if there is too little flash for one."""
    limits = limits_for(options)
    if (limits.flash or MOST_FLASH) < LEAST_FLASH or options.features == "basic":
        return None
    pushes = 1
    most = 1 if samples.schema.trigger else max(1, min(frame.stride, int(SPREAD_SHARE * frame.size)))
    if limits.cycles:
        work = (limits.flash or MOST_FLASH) / BYTES_A_TERM * CYCLES_A_SAMPLE * frame.size
        pushes = min(math.ceil(work / limits.cycles), most)
    elif frame.stride < frame.size:  # the next window sees the samples that this one misses
        pushes = most
    return make_pool(samples, frame, options, is_large=True, pushes=pushes)


def learn_blend(pool: Pool, samples: Table, options: Options) -> tuple[Model, Table] | None:
    """Return the model and its windows, unless there is no room for one or a plain tree does as well."""
    kept, running = pricers(pool, options)
    limits = kept.limits.within(MOST_FLASH)
    deadline = time.time() + TRYING * (options.time or np.inf)
    if _is_easy(pool, kept, options):
        return None
    is_roomy = (
        not limits.cycles
        and kept.price(range(len(pool.features))[:: len(pool.features) // 40 + 1]).ram < kept.allowed.ram
    )
    budgets = [limits.within(round(share * (limits.flash or 0))) for share in SIZES]
    trials: list[Trial] = []
    with progress_bar("Searching", 1) as show:
        try:
            for pricer in (kept,) if is_roomy else (kept, running):
                trials += _try_sizes(pool, pricer, budgets, options, deadline)
                show(0.4 + 0.4 * pricer.window.running)
        except KeyboardInterrupt:
            log.warning("Interrupted. Keeping the best model so far.")
        trials.sort(key=lambda trial: _flash(trial.model, trial.limits))
        if options.pick and options.pick > max(1, len(trials)):
            raise InputError(
                f"There is no point {options.pick} in this search. Choose --pick from 1 to {len(trials)}."
            )
        chosen = (trials[options.pick - 1] if options.pick else _favourite(trials)) if trials else None
        model = _ship(
            pool, [chosen.pricer] if chosen else [kept, running], chosen.limits if chosen else limits, options
        )
    if not (model and model.window):
        return None
    points = tuple(
        _listed(trial, model if trial is chosen else trial.model, trial is chosen) for trial in trials
    )
    rows = with_ranges(model.window.table(model.schema, samples))
    scale = chosen.sharpness if chosen else USUAL_SHARPNESS
    return replace(model, schema=rows.schema, scale=scale, search=points), rows


def _is_easy(pool: Pool, pricer: Pricer, options: Options) -> bool:
    """Whether a tree on a few features, chosen anew for each fold, is all but perfect."""
    wrong = 0
    for train, test in pool.folds if len(pool.rows) >= SURE_ROWS else ():
        values = ranks(pool.rows.x[train])
        inputs = forward(pool, values, pool.targets(train), [], pricer, most=8).inputs or [0]
        schema = replace(
            pool.rows.schema, inputs=tuple(pool.rows.schema.inputs[at] for at in inputs), window=None
        )
        table = replace(pool.rows, schema=schema, x=pool.rows.x[:, inputs].astype("f8"))
        with quietly():
            tree = learn_tree(table.take(train), Options(input_type=options.input_type, board=None))
        wrong += int((tree.answers(table.x[test]) != table.y[test]).sum())
        if wrong > EASY_ERROR * len(pool.rows):
            return False
    return len(pool.rows) >= SURE_ROWS and bool(pool.folds)


def _try_sizes(
    pool: Pool, pricer: Pricer, budgets: list[Limits], options: Options, deadline: float
) -> list[Trial]:
    """Learn at each budget on each fold. Features are chosen within the fold, so the errors are honest."""
    models: dict[Limits, list[Model]] = {limits: [] for limits in budgets}
    tests: list[np.ndarray] = []
    for train, test in pool.folds:
        if sum(map(len, tests)) >= ENOUGH_TESTS or time.time() > deadline or not models:
            break
        tests.append(test)
        fitter = BlendFitter(pool, train, pricer, options)
        for limits in list(models):
            try:
                models[limits].append(fitter.fit(limits))
            except DoesNotFit:
                del models[limits]
    trials: list[Trial] = []
    for limits, fitted in models.items() if tests else ():
        if trials and _flash(fitted[0], limits) == _flash(trials[-1].model, limits):
            continue
        totals = [
            predictor.totals(m, pool_rows(pool, m.window, test).x)
            for m, test in zip(fitted, tests)
            if m.window
        ]
        tested = np.concatenate(tests)
        weights = row_weights(pool.rows, options)[tested]
        scores = judge_classes(np.concatenate(totals) * USUAL_SHARPNESS, pool.rows.y[tested], weights)
        trials.append(Trial(pricer, limits, fitted[0], scores[0], scores[1], scores[2] * USUAL_SHARPNESS))
    return trials


def _favourite(trials: list[Trial]) -> Trial:
    """More terms nearly always help on new data, so a smaller model has to prove itself."""
    best = trials[-1]
    for trial in reversed(trials[:-1]):
        count = min(len(trial.losses), len(best.losses))
        extra = trial.losses[:count] - best.losses[:count]
        is_perfect = trial.error == 0 and count >= SURE_ROWS
        other_way = trial.pricer is not best.pricer and extra.mean() < 0
        if is_perfect or other_way or extra.mean() < -AS_GOOD * 2 * extra.std() / count**0.5:
            best = trial
    return best


def _ship(pool: Pool, ways: list[Pricer], limits: Limits, options: Options) -> Model | None:
    for pricer in ways:
        with contextlib.suppress(DoesNotFit):
            return BlendFitter(pool, np.arange(len(pool.rows)), pricer, options).fit(limits)
    return None


def _flash(model: Model, limits: Limits) -> int:
    cost = limits.cost(model)
    return cost.flash if cost else 0


def _listed(trial: Trial, model: Model, is_chosen: bool) -> SearchPoint:
    cost = trial.limits.cost(model)
    assert cost and model.window and model.window.blend
    title = f"{model.size_text}, {counted(len(model.window.blend.terms), 'feature')}"
    return SearchPoint(title, cost.flash, cost.cycles, trial.error, is_chosen)
