"""From time-ordered samples to a model: a pool of features, the few that pay, and then the learner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from treegen.data.input_types import InputType
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Schema, Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, check_whole
from treegen.learn.learners import LEARNERS
from treegen.learn.options import Options
from treegen.model.model import Model
from treegen.model.tasks import task_of
from treegen.progress import log
from treegen.signals.planning import plan_window
from treegen.signals.windows import MAX_SIZE, without_gaps
from treegen.words import counted, listed

AUTO = "auto"


def check_window(size: int | str | None, stride: int | None, spell: Spell, features: object = None) -> None:
    if size is None and features is not None:
        raise InputError(f"{spell('features')} are those of a window. Give {spell('window')} too.")
    if size is None and stride is not None:
        raise InputError(f"{spell('stride')} is the step between windows. Give {spell('window')} too.")
    if size not in (None, AUTO):
        check_whole(spell("window"), size, 2, MAX_SIZE)
    if stride is not None:
        check_whole(spell("stride"), stride, 1, MAX_SIZE)


def usable_samples(
    table: Table, size: int | str, stride: int | None, options: Options
) -> tuple[Table, tuple[int, int], InputType]:
    """Return the samples that have every reading, the window's size and stride, and the samples' type."""
    samples = without_gaps(table)
    if gaps := len(table) - len(samples):
        log.warning("Left out %s with a missing reading. No window spans one.", counted(gaps, "sample"))
    if size == AUTO:
        from treegen.learn.windows.length import choose_length

        size = choose_length(samples, stride, options)
    window = plan_window(samples, int(size), int(stride or int(size) // 2), options.input_type)
    return window.checked(samples, "The table"), (window.size, window.stride), window.sample_type


def learn_from_samples(
    samples: Table, shape: tuple[int, int], kind: str, options: Options, checked: Callable[[Schema], Options]
) -> tuple[Model, Table, Options]:
    """Return the model, the windows that it learned from, and the options that the learner was given.

    `checked` gives the options once the columns are known.
    """
    from treegen.learn.windows.blending import blend_pool, learn_blend
    from treegen.learn.windows.choice import choose_features
    from treegen.learn.windows.pool import make_pool
    from treegen.learn.windows.pricing import limits_for, paced
    from treegen.learn.windows.trimming import without_unused
    from treegen.learn.windows.watching import watched_features, with_watched

    frame = plan_window(samples, *shape, options.input_type)
    samples = frame.checked(samples, "What is not held out")
    ends = frame.starts(samples) + frame.size - 1
    log.info("That makes %s to learn from.", counted(len(ends), "window"))
    absent = [label for code, label in enumerate(samples.schema.classes) if code not in samples.y[ends]]
    is_supervised = task_of(samples.schema).is_supervised
    if absent and is_supervised:
        log.warning("No window to learn from has the class %s, so it is never the answer.", listed(absent))

    rate = samples.schema.rate
    if (cycles := paced(options, frame, rate).max_cycles) != options.max_cycles:
        log.info(
            f"To keep up with {rate:g} Hz, a push may take {cycles:,} cycles. --max-cycles overrides that."
        )
        options = replace(options, max_cycles=cycles)
    limits = limits_for(options)
    is_search = kind == "auto" and len(samples.schema.classes) > 1 and not options.unknown

    def for_learner(schema: Schema, feature_type: InputType) -> Options:
        return replace(checked(schema), input_type=feature_type.name, max_cycles=options.max_cycles)

    if pool := blend_pool(samples, frame, options) if is_search else None:
        chosen = for_learner(pool.rows.schema, pool.window.feature_type)
        if blended := learn_blend(pool, samples, chosen):
            return *blended, chosen
    if not pool or pool.pushes > 1:
        pool = make_pool(samples, frame, options, is_large=is_search)
    if not is_supervised:
        window = watched_features(pool, options)
    else:
        window = choose_features(pool, options, least=options.mtry or 1)
    if options.unknown:
        window = with_watched(window, pool, options)
    rows = with_ranges(window.table(window.schema(samples.schema), samples))
    chosen = for_learner(rows.schema, window.feature_type)
    return *without_unused(LEARNERS[kind].learn(rows, chosen), rows, limits), chosen
