"""`--window auto`: the shortest window that is about as good as any."""

from __future__ import annotations

import numpy as np

from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.errors import DoesNotFit, InputError
from treegen.learn.options import Options
from treegen.learn.windows.choice import choose_features
from treegen.learn.windows.discriminant import solve_ridge, standardized
from treegen.learn.windows.pool import Pool, make_pool
from treegen.learn.windows.pricing import paced
from treegen.model.tasks import task_of
from treegen.progress import log
from treegen.signals.planning import plan_window
from treegen.signals.windows import MAX_BYTE_SIZE, MAX_SIZE

LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024)
COVERED = 0.8  # of each class's samples must be in runs that fill a window
LEAST_WINDOWS = 4  # side by side, of each class
AS_GOOD = 1.1  # times the least error,
SLACK = 0.004  # and this much more
UNLABELLED_LENGTH = 128
RIDGE = 0.5  # for each feature


def choose_length(samples: Table, stride: int | None, options: Options) -> int:
    """Compare lengths by the error, on unseen folds, of a linear model over the whole pool."""
    lengths = _possible_lengths(samples)
    if (options.input_type or "").endswith("int8"):
        lengths = [size for size in lengths if size <= MAX_BYTE_SIZE] or [MAX_BYTE_SIZE]
    if not task_of(samples.schema).is_supervised:  # there are no labels to judge by
        lengths = [size for size in lengths if size <= UNLABELLED_LENGTH][-1:] or lengths[:1]
    errors = {}
    refusal = None
    for size in lengths:
        frame = plan_window(samples, size, stride or size // 2, options.input_type)
        pool = make_pool(frame.checked(samples, "The table"), frame, options)
        try:
            choose_features(pool, paced(options, frame, samples.schema.rate))
        except DoesNotFit as error:
            refusal = error
            continue
        errors[size] = _error(pool)
        if errors[size] <= SLACK:
            break
    if refusal and not errors:
        raise refusal
    size = min(size for size, error in errors.items() if error <= AS_GOOD * min(errors.values()) + SLACK)
    log.info("Chose a window of %s samples, having tried %s.", size, ", ".join(map(str, errors)))
    return size


def _possible_lengths(samples: Table) -> list[int]:
    """The usual lengths that every class can fill, and the longest that it can, as suits a gesture."""
    found = runs(samples)
    sizes = found[:, 1] - found[:, 0]
    labels = samples.y[found[:, 0]] if samples.schema.classes else np.zeros(len(found), int)
    longest = MAX_SIZE
    for label in np.unique(labels):
        own = np.sort(sizes[labels == label])[::-1]
        covering = own[np.searchsorted(np.cumsum(own), COVERED * own.sum())]
        longest = min(longest, int(covering), int(own.sum()) // LEAST_WINDOWS)
    if not len(found) or longest < 2:
        raise InputError(
            "The label changes too often for any window, so these rows do not look like samples in time "
            "order. Leave out --window, or give longer recordings."
        )
    lengths = [size for size in LENGTHS if size < 0.8 * longest]
    return lengths if longest > LENGTHS[-1] * 1.25 else [*lengths, longest]


def _error(pool: Pool) -> float:
    """The share of wrong answers or, for numbers, of the variance left."""
    z = standardized(pool.rows.x)
    targets = pool.targets()
    errors = []
    for train, test in pool.folds:
        middle = targets[train].mean(axis=0)
        centre = z[train].mean(axis=0)
        centred = z[train] - centre
        weights = solve_ridge(centred, centred.T @ (targets[train] - middle), RIDGE * z.shape[1])
        answers = (z[test] - centre) @ weights + middle
        if pool.rows.schema.classes:
            errors.append(answers.argmax(axis=1) != pool.rows.y[test])
        else:
            errors.append((answers - targets[test])[:, 0] ** 2 / (targets.var() or 1))
    return float(np.concatenate(errors).mean()) if errors else 1.0
