"""A trigger and smoothing, compiled and run, against the host and against their stated costs."""

from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import Case, check_on_host
from tests.codegen.window_campaign import ROOMY, check_on_avr
from tests.made_samples import STYLES, random_samples, random_window_model
from tests.meters.avr import Job, measure
from tests.random_models import random_model, random_rows
from treegen.codegen.header.assemble import render_header
from treegen.codegen.push import window_ram
from treegen.model.file import dumps, fingerprint, loads
from treegen.model.streams import pushed
from treegen.signals.events.probes import probe_stream
from treegen.signals.events.trigger import Trigger, Watch


class StreamCase(Case):
    @property
    def call(self):
        name = self.model.name
        return f"{name}_push(x)" if self.model.window else f"{name}_smooth({name}_predict(x))"

    @property
    def ctype(self):
        return (self.model.window.sample_type if self.model.window else self.model.input_type).ctype

    def jobs(self):
        model = self.model
        with np.errstate(invalid="ignore"):  # some of the NaNs signal
            x = self.rows.astype("f8")
        if model.window:
            results = np.full(len(x), -(2**31) if model.task.answer == "number" else -1)
            places, answers = pushed(model, x)
            results[places] = answers
        else:
            results = model.steadied(model.answers(x), np.arange(len(x)) == 0)
        yield Job(f"out[0] = {self.call}", self.ctype, self.rows), results[:, None]


def with_trigger(seed):
    rng = np.random.default_rng(seed)
    model = random_window_model(seed, f"m{seed}", STYLES[seed % len(STYLES)])
    window = replace(model.window, stride=model.window.size)
    kind = window.sample_type
    exponents = [-90, 0, 12, 90] if kind.is_float else [0, -1, -9] if kind.size == 4 else [0]
    starts = rng.integers(40, 300 if kind.size == 1 else 90_000, len(window.channels)).tolist()
    watched = tuple(
        Watch(at, int(rng.choice(exponents)), start, start // 2) for at, start in enumerate(starts)
    )
    fast = int(rng.integers(3))
    gap = int(rng.integers(2, 12))
    lead = int(rng.integers(1, min(8, window.size)))
    trigger = Trigger(
        watched, fast, fast + int(rng.integers(1, 3)), lead, gap, gap // 2, 1 + window.size // 20
    )
    model = replace(model, schema=replace(model.schema, window=window, trigger=trigger))
    stream = probe_stream(trigger, window, seed).astype(kind.dtype)
    return model, np.concatenate([stream, random_samples(window, seed)])


def with_smoothing(seed):
    if seed % 3:
        model = random_model(
            seed, f"m{seed}", style=("hard", "regression")[seed % 2], width=4, leaves=9, trees=2
        )
        rows = random_rows(model, seed, 90)
    else:
        model = random_window_model(seed, f"m{seed}")
        rows = np.tile(random_samples(model.window, seed), (2, 1))
    return replace(model, schema=replace(model.schema, smooth=[2, 3, 8, 64][seed % 4])), rows


def case_of(make, seed):
    model, rows = make(seed)
    mcu, board = list(ROOMY.items())[seed % 2]
    return StreamCase(model, render_header(model, board, "size"), rows), mcu


def costs(case, mcu):
    """The real and the stated flash, cycles, RAM and stack."""
    is_number = case.model.task.answer == "number"
    built = measure(
        case.header.text, case.call, case.ctype, case.rows, mcu, answer="int32_t" if is_number else "int16_t"
    )
    real = [built.flash, built.runs[0].cycles.max(), built.static_ram, built.runs[0].stack.max()]
    return np.array(real), np.array(
        [case.header.flash, case.header.cycles, window_ram(case.model), case.header.stack]
    )


@pytest.mark.parametrize("make", [with_trigger, with_smoothing])
def test_portable_code_equals_the_host(make):
    cases = [case_of(make, seed)[0] for seed in range(10)]
    assert sum((next(case.jobs())[1] >= 0).sum() for case in cases) > 30
    check_on_host(cases)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", [with_trigger, with_smoothing])
def test_an_avr_equals_the_host_and_keeps_to_the_stated_costs(make, seed):
    case, mcu = case_of(make, seed)
    check_on_avr(case, mcu)
    real, stated = costs(case, mcu)
    assert (real <= stated).all(), (real, stated)


@pytest.mark.parametrize("make", [with_trigger, with_smoothing])
def test_the_model_file_keeps_the_stage(make):
    model, _ = make(0)
    loaded = loads(dumps(model))
    assert (loaded.trigger, loaded.schema.smooth) == (model.trigger, model.schema.smooth)
    plain = replace(model, schema=replace(model.schema, trigger=None, smooth=None))
    assert fingerprint(loaded) == fingerprint(model) != fingerprint(plain)
