"""Choosing the few features that pay for their bytes, RAM and cycles.

This is forward selection by orthogonal least squares (Chen, Billings and Luo, 1989) on the features' ranks. A
candidate's gain is measured on folds that its weight was not fitted to, and is divided by what it costs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.codegen.push.stages import stage_for
from treegen.data.derived import Price
from treegen.data.splits.folds import Split
from treegen.learn.options import Options
from treegen.learn.windows.pool import Pool
from treegen.learn.windows.pricing import Pricer, is_within, limits_for
from treegen.signals.features import KINDS
from treegen.signals.features.basic import Basic
from treegen.signals.windows import Window

MOST_FEATURES = 24
LEAST_GAIN = 0.002  # of the targets' variance
RIDGE = 0.02  # keeps a candidate that nearly repeats the chosen ones from counting
SHORTLIST = 3  # of each kind, priced at each step
MOST_PRICED = 400  # when none of the shortlist fits
COST_WEIGHT = 3  # a feature that takes a whole budget must gain this much more than a free one
AMPLE_FLASH = 5000  # bytes count as a share of at most this, so that they are never free
FEATURES_SHARE = 0.6  # of the flash; the rest is for the learner
CYCLES_SHARE = 0.75
LEAST_LEFT = Price(flash=50, ram=0, cycles=60)  # for a few tests
NETWORK_RAM = 48
WORTH_RUNNING = 0.5  # features run as samples arrive if that shrinks the RAM to this share
RANKED = 32  # levels


@dataclass(frozen=True)
class Choice:
    inputs: list[int]
    gain: float  # the share of the targets' variance that they explain, on unseen folds
    was_cramped: bool  # RAM or time kept a better feature out


def choose_features(pool: Pool, options: Options, least: int = 1) -> Window:
    """Return the window whose inputs are the chosen features: `least` or more, if they fit."""
    kept, running = pricers(pool, options)
    values = ranks(pool.rows.x)
    choices = {}
    for pricer in (kept, running):
        choice = forward(pool, values, pool.targets(), pool.folds, pricer, least=least)
        choices[pricer.window.running] = choice
        if not choice.was_cramped:
            break
    is_running = max(choices, key=lambda key: (bool(choices[key].inputs), choices[key].gain))
    inputs = choices[is_running].inputs
    if not inputs:
        prices = [pricer.price([at]) for pricer in (kept, running) for at in usable(pricer)[:MOST_PRICED]]
        raise kept.refuse(
            min(prices, key=lambda price: max(np.divide(price, kept.allowed))), pool.rows.schema.rate
        )
    window = (running if is_running else kept).subset(inputs)
    if not is_running and _is_basic(window):
        return replace(window, feature_type=pool.frame.feature_type)
    if not is_running and set(inputs) <= set(usable(running)):
        price = running.price(inputs)
        if price.ram <= WORTH_RUNNING * kept.price(inputs).ram and is_within(price, _share(running)):
            return running.subset(inputs)
    return window


def pricers(pool: Pool, options: Options) -> tuple[Pricer, Pricer]:
    """Return the pricers of a kept window and of a running one."""
    window = replace(pool.window, stride=pool.frame.stride)
    outputs = max(1, len(pool.rows.schema.classes))
    limits = limits_for(options)
    kept = Pricer(window, limits, outputs, pool.rows.schema)
    return kept, replace(kept, window=replace(window, running=True))


def usable(pricer: Pricer) -> list[int]:
    window = pricer.window
    return [at for at, feature in enumerate(window.inputs) if not (window.running and feature.needs_mean)]


def ranks(x: np.ndarray) -> np.ndarray:
    """Each column as its quantiles, with a mean of 0 and a length of 1. That is all that a tree sees."""
    columns = np.ascontiguousarray(x.T)
    edges = np.sort(columns, axis=1)[:, np.arange(1, RANKED) * len(x) // RANKED]
    found = np.array(
        [np.searchsorted(e, c, "left") + np.searchsorted(e, c, "right") for e, c in zip(edges, columns)], "f4"
    ).T
    found -= found.mean(axis=0)
    return found / np.maximum(np.linalg.norm(found, axis=0), 1e-6)


def forward(
    pool: Pool,
    values: np.ndarray,
    targets: np.ndarray,
    folds: Sequence[Split],
    pricer: Pricer,
    among: Sequence[int] | None = None,
    least: int = 1,
    most: int = MOST_FEATURES,
) -> Choice:
    """Choose from the candidates `among`, whose columns are `values`. By default those are all."""
    places = np.arange(values.shape[1]) if among is None else np.array(among)
    is_open = np.isin(places, usable(pricer))
    kinds = np.array([list(KINDS).index(pool.features[at].kind) for at in places.tolist()])
    tests = [test for _, test in folds] if len(folds) > 1 else [np.arange(len(values))]
    parts = [values[test] for test in tests]
    residuals = [targets[test] for test in tests]
    variance = sum(float((residual**2).sum()) for residual in residuals) or 1.0
    chosen: list[int] = []
    total = 0.0
    was_cramped = False
    while len(chosen) < max(most, least) and is_open.any():
        gains = np.where(is_open, _gains(parts, residuals) / variance, -np.inf)
        if len(chosen) >= least and gains.max() < LEAST_GAIN:
            break
        worths, unfit, is_cramped = _worths(gains, kinds, places, chosen, pricer)
        is_open[unfit] = False
        was_cramped |= is_cramped
        best = max(worths, key=worths.__getitem__, default=None)
        if best is None or (len(chosen) >= least and worths[best] < LEAST_GAIN):
            break
        chosen.append(int(places[best]))
        is_open[best] = False
        total += float(gains[best])
        _take_out(best, parts, residuals)
    return Choice(chosen, total, was_cramped)


def _gains(parts: list[np.ndarray], residuals: list[np.ndarray]) -> np.ndarray:
    """The drop in each fold's squared error, with the weight that the other folds give, added up."""
    products = np.array([part.T @ residual for part, residual in zip(parts, residuals)])
    lengths = np.array([np.einsum("ij,ij->j", part, part) for part in parts])[..., None]
    own = int(len(parts) > 1)  # with no folds, the gain is that on the training rows
    weights = (products.sum(axis=0) - own * products) / (lengths.sum(axis=0) - own * lengths + RIDGE)
    return (2 * weights * products - weights**2 * lengths).sum(axis=(0, 2))


def _take_out(column: int, parts: list[np.ndarray], residuals: list[np.ndarray]) -> None:
    """Remove from the candidates and the targets all that this column explains."""
    directions = [part[:, column].copy() for part in parts]
    length = sum(float(direction @ direction) for direction in directions) + 1e-6
    for blocks in (parts, residuals):
        weights = sum(direction @ block for direction, block in zip(directions, blocks)) / length
        for direction, block in zip(directions, blocks):
            block -= np.outer(direction, weights)


def _worths(
    gains: np.ndarray, kinds: np.ndarray, places: np.ndarray, chosen: list[int], pricer: Pricer
) -> tuple[dict[int, float], list[int], bool]:
    """Return the worth of the best few that fit, those that do not, and whether RAM or time kept one out."""
    allowed = _share(pricer) if chosen else Price(*np.subtract(pricer.allowed, LEAST_LEFT))
    before = np.array(pricer.price(chosen) if chosen else (0, 0, 0))
    fitted = np.zeros(kinds.max() + 1, int)
    priced = np.zeros_like(fitted)
    worths: dict[int, float] = {}
    unfit = []
    is_cramped = False
    bar = -np.inf
    for at in np.argsort(-gains, kind="stable")[: np.isfinite(gains).sum()].tolist():
        if gains[at] <= bar:  # even a free feature could not win from here
            break
        if fitted[kinds[at]] >= SHORTLIST or priced[kinds[at]] >= MOST_PRICED // len(fitted):
            continue
        priced[kinds[at]] += 1
        price = pricer.price([*chosen, places[at]])
        if not is_within(price, allowed):
            unfit.append(at)
            is_cramped |= not worths and not is_within(price._replace(flash=0), allowed._replace(flash=0))
            continue
        fitted[kinds[at]] += 1
        shares = np.maximum(price - before, 0) / np.clip(allowed, 1, (AMPLE_FLASH, np.inf, np.inf))
        discount = pricer.window.inputs[places[at]].clarity / (1 + COST_WEIGHT * shares.max())
        worths[at] = gains[at] * discount if gains[at] > 0 else gains[at]
        bar = max(bar, worths[at])
    return worths, unfit, is_cramped


def _share(pricer: Pricer) -> Price:
    """What the features may take, so that the learner has room too. Both pay for a trigger or smoothing."""
    stage = stage_for(pricer.schema, pricer.window, 0, pricer.limits.board.core) if pricer.schema else None
    learners_part = (1 - FEATURES_SHARE) * stage.flash if stage else 0
    shares = np.multiply(pricer.allowed, (FEATURES_SHARE, 1, CYCLES_SHARE))
    return Price(*shares + np.array([learners_part, -NETWORK_RAM, 0]))


def _is_basic(window: Window) -> bool:
    return all(isinstance(feature, Basic) and feature.count == window.size for feature in window.inputs)
