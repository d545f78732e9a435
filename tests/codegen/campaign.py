"""Compile random models in every layout and compare them with the host, many models to a program.

For a long run:  python -m tests.codegen.campaign FIRST_SEED LAST_SEED
"""

import itertools
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.meters.avr import ARDUINO_FLAGS, Job, run_jobs
from tests.random_models import random_model, random_rows
from treegen.boards import BOARDS
from treegen.codegen import MODES
from treegen.codegen.fit import Planner
from treegen.codegen.header.assemble import Header, render_header
from treegen.model import predictor
from treegen.model.model import Model

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# Chips with the instructions of these boards, and room for many models.
ROOMY = {
    "atmega644p": replace(BOARDS["uno"], flash=65536, ram=4096),
    "atmega2560": BOARDS["megaatmega2560"],
}


class Case(NamedTuple):
    model: Model
    header: Header
    rows: np.ndarray
    mode: str | None = None  # what `--optimize` was; None leaves it to the model's budget

    def for_board(self, board):
        """The same layout for another board. A budget grows by what far addresses add."""
        model = replace(self.model, flash=self.model.flash and round(1.1 * self.model.flash))
        return self._replace(model=model, header=render_header(model, board, self.mode))

    def jobs(self):
        """Each call to make, with the results that the host expects."""
        model, name, ctype = self.model, self.model.name, self.model.input_type.ctype
        with np.errstate(invalid="ignore"):  # some of the NaNs signal
            x = self.rows.astype("f8")
        yield Job(f"out[0] = {name}_predict(x)", ctype, self.rows), model.answers(x)[:, None]
        if model.schema.classes:
            yield Job(f"{name}_scores(x, out)", ctype, self.rows, len(model.bias)), predictor.totals(model, x)


def case_for(model, board, mode, seed=0, rows=60):
    """The mode "budget" is a random place between the smallest and the fastest."""
    if mode == "budget":
        planner = Planner(model, board)
        least, most = planner.smallest().flash, planner.fastest().flash
        model = replace(model, flash=least + int((most - least) * np.random.default_rng(seed).random() ** 2))
    mode = None if mode == "budget" else mode
    return Case(model, render_header(model, board, mode), random_rows(model, seed, rows), mode)


def random_cases(seeds, board, modes=(*MODES, "budget", "size")):
    """A model in the readable layout is kept small, or it might not fit a chip."""
    cases = []
    for seed, mode in zip(seeds, itertools.cycle(modes)):
        size = {"trees": 1 + seed % 4, "leaves": 2 + seed % 23} if mode == "readable" else {}
        cases.append(case_for(random_model(seed, f"m{seed}", **size), board, mode, seed))
    return cases


def check_on_avr(cases, mcu, flags=ARDUINO_FLAGS, compiler="avr-g++"):
    """Assembly is also held to the cycles and stack that it states, unless interrupts add to them."""
    calls = [(case, at, *call) for case in cases for at, call in enumerate(case.jobs())]
    source = "".join(case.header.text for case in cases)
    build = run_jobs(source, [job for _, _, job, _ in calls], mcu, [*flags, *WARNINGS], compiler)
    for (case, at, job, expected), run in zip(calls, build.runs):
        _compare(job, run.results, expected)
        if (
            case.header.cycles
            and "__AVR_HAVE_SPH__" in case.header.text
            and at == 0
            and flags is ARDUINO_FLAGS
        ):
            assert run.cycles.max() <= case.header.cycles + 22, job.statement  # the job's own call and store
            assert run.stack.max() <= case.header.stack + 3, job.statement


def check_on_host(cases, command=("gcc", "-std=c99", "-pedantic", *SANITIZED)):
    calls = [call for case in cases for call in case.jobs()]
    text = "#include <stdio.h>\n" + "".join(case.header.text for case in cases) + "int main(void) {\n"
    for job, _ in calls:
        text += (
            f"  for (int i = 0; i < {len(job.rows)}; i++) {{ {job.ctype} x[{job.rows.shape[1]}]; "
            f"int32_t out[{job.results}]; if (!fread(x, sizeof x, 1, stdin)) return 1; {job.statement}; "
            "fwrite(out, sizeof out, 1, stdout); }\n"
        )
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "main.c"), Path(folder, "main")
        source.write_text(text + "}\n", encoding="utf-8")
        subprocess.run([*command, *WARNINGS, source, "-o", program], check=True)
        rows = b"".join(job.rows.tobytes() for job, _ in calls)
        check_output(calls, subprocess.run([program], input=rows, stdout=subprocess.PIPE, check=True).stdout)


def check_output(calls, output):
    numbers = np.frombuffer(output, "<i4")
    for job, expected in calls:
        results, numbers = np.split(numbers, [expected.size])
        _compare(job, results.reshape(expected.shape), expected)


def _compare(job, results, expected):
    wrong = np.flatnonzero((results != expected).any(axis=1))
    assert not len(wrong), (
        f"{job.statement}: {len(wrong)} wrong, first {results[wrong[0]]} for {expected[wrong[0]]}"
    )


def check_in_batches(cases, mcu):
    """As many models to a program as fit the chip."""
    try:
        check_on_avr(cases, mcu)
    except RuntimeError as error:
        if "will not fit" not in str(error):
            raise
        if len(cases) == 1 and mcu != "atmega2560":  # with its scores, one model can pass 64 KB
            return check_on_avr([cases[0].for_board(ROOMY["atmega2560"])], "atmega2560")
        if len(cases) == 1:
            raise
        check_in_batches(cases[::2], mcu)
        check_in_batches(cases[1::2], mcu)


def main(first, last):
    for start in range(first, last, 50):
        mcu, board = list(ROOMY.items())[start // 50 % 2]
        cases = random_cases(range(start, min(last, start + 50)), board, (*MODES, "budget", "size", "budget"))
        check_on_host(cases, ("gcc", "-std=c99", "-O0", *SANITIZED[1:]))
        wide_cases = random_cases(
            range(start, min(last, start + 50)), BOARDS["pico"], ("budget", "speed", "size")
        )
        check_on_host(wide_cases, ("gcc", "-std=c99", "-O0", *SANITIZED[1:]))
        for at in range(0, len(cases), 10):
            check_in_batches(cases[at : at + 10], mcu)
        print(f"seeds {first} to {min(last, start + 50) - 1} agree", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
