"""Push samples through random windowed models, and compare every feature and answer with the host's.

For a long run:  python -m tests.codegen.window_campaign FIRST_SEED LAST_SEED
"""

import sys
from dataclasses import replace

import numpy as np

from tests.codegen.campaign import WARNINGS, Case, check_on_host
from tests.made_samples import STYLES, random_samples, random_window_model
from tests.meters.avr import ARDUINO_FLAGS, Job, measure, run_jobs
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.codegen.push import window_ram
from treegen.codegen.push.needs import Needs

# Chips with the instructions of these boards, and room for large windows.
ROOMY = {
    "atmega644p": replace(BOARDS["uno"], flash=65536, ram=None),
    "atmega2560": replace(BOARDS["megaatmega2560"], ram=None),
}


class PushCase(Case):
    def jobs(self):
        model, name, window = self.model, self.model.name, self.model.window
        starts = np.arange(0, len(self.rows) - window.size + 1, window.stride)
        with np.errstate(invalid="ignore"):  # some of the NaNs signal
            x = window.features(self.rows.astype("f8"), starts)
        needs = Needs.of(window, model.used_inputs)
        used = np.isin(np.arange(x.shape[1]), list(needs.shown))
        used[len(window.inputs) :] = needs.blend is not None
        latest = np.searchsorted(starts + window.size - 1, np.arange(len(self.rows)), "right")
        results = np.full(len(self.rows), -1 if model.schema.classes else -(2**31))
        results[starts + window.size - 1] = model.answers(x)
        statement = (
            f"out[0] = {name}_push(x); "
            f"for (int at = 0; at < {name}_INPUTS; at++) out[1 + at] = {name}_features()[at]"
        )
        job = Job(statement, window.sample_type.ctype, self.rows, 1 + x.shape[1])
        yield job, np.c_[results, np.r_[0 * x[:1], x * used][latest]]


def push_case(seed, board, mode="size", style="basic"):
    model = random_window_model(seed, f"m{seed}", style)
    return PushCase(model, render_header(model, board, mode), random_samples(model.window, seed))


def check_on_avr(case, mcu, flags=ARDUINO_FLAGS, compiler="avr-g++"):
    ((job, expected),) = case.jobs()
    (run,) = run_jobs(case.header.text, [job], mcu, [*flags, *WARNINGS], compiler).runs
    assert (run.results == expected).all(), case.model.window


def check_costs(case, mcu):
    """Return the real flash, worst cycles, RAM and stack as shares of those stated."""
    model, header = case.model, case.header
    answer = "int16_t" if model.schema.classes else "int32_t"
    built = measure(
        header.text, f"{model.name}_push(x)", model.window.sample_type.ctype, case.rows, mcu, answer=answer
    )
    run = built.runs[0]
    real = np.array([built.flash, run.cycles.max(), built.static_ram, run.stack.max()])
    stated = np.array([header.flash, header.cycles, window_ram(model), header.stack])
    assert (real <= stated).all(), (real, stated)
    if Needs.of(model.window, model.used_inputs).is_basic:  # the assembly's size is known
        assert header.flash <= built.flash + max(32, 0.02 * built.flash)
    return real / stated


def main(first, last):
    shares = {style: [] for style in STYLES}
    for seed in range(first, last):
        mcu, board = list(ROOMY.items())[seed // len(STYLES) % 2]  # so that each style meets both chips
        style = STYLES[seed % len(STYLES)]
        case = push_case(seed, board, ("size", "speed", "balanced")[seed % 3], style)
        check_on_host([case])
        check_on_avr(case, mcu)
        shares[style].append(check_costs(case, mcu))
    print(f"Seeds {first} to {last - 1} agree. As shares of what is stated:")
    for style, found in shares.items():
        ends = zip(("flash", "cycles", "RAM", "stack"), np.min(found, axis=0), np.max(found, axis=0))
        print(f"{style}:", ", ".join(f"{name} {low:.0%} to {high:.0%}" for name, low, high in ends))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
