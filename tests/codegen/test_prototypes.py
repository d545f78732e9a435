"""Distances, blame and relearning are the same in C as on the host, within their stated price."""

import numpy as np
import pytest

from tests.codegen.campaign import SANITIZED, WARNINGS, Case, check_on_host
from tests.meters.avr import ARDUINO_FLAGS, Job, measure, run_jobs
from tests.random_prototypes import random_prototype_model
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.model.file import dumps, loads
from treegen.model.prototypes.relearning import relearn

KINDS = ("uint8", "int8", "int16", "int32", "float")
LESSON = 21


class AlarmCase(Case):
    def jobs(self):
        """The rows come in order, so the first few are relearned from and the rest are judged by that."""
        yield from super().jobs()
        model = self.model
        name = model.name
        ctype = model.input_type.ctype
        distance = model.derived[0]
        x = self.rows.astype("f8")
        trained = np.c_[
            model.answers(x), distance.values(x, model.input_type), distance.blame(x, model.input_type)
        ]
        normal = relearn(distance, model.input_type, x[:LESSON])
        expected = np.c_[normal.answers(x), normal.scores(x), normal.blame(x)]
        expected[:LESSON] = trained[:LESSON]
        statement = (
            f"static {name}_normal_t normal; if (!normal.rows) {name}_relearn_start(&normal, {LESSON});"
            f"out[0] = {name}_predict_with(&normal, x); out[1] = {name}_score_with(&normal, x);"
            f"out[2] = {name}_blame_with(&normal, x); {name}_relearn(&normal, x)"
        )
        yield Job(statement, ctype, self.rows, 3), expected


def case(seed, kind, board="uno", mode=None, **options):
    model, rows = random_prototype_model(seed, kind, **options)
    model = loads(dumps(model))
    return (Case if options.get("nearest") else AlarmCase)(
        model, render_header(model, BOARDS[board], mode), rows
    )


def test_the_c_equals_the_host():
    cases = [case(seed, KINDS[seed % 5], plain=seed > 9, nearest=seed % 3 == 2) for seed in range(15)]
    cases.append(case(20, "int16", mode="readable"))
    check_on_host(cases, ("gcc", "-std=c99", "-pedantic", "-Wconversion", "-Wno-sign-conversion", *SANITIZED))


def test_an_avr_equals_the_host():
    cases = [case(seed, kind) for seed, kind in enumerate(("int8", "int32", "float"))]
    calls = [call for one in cases for call in one.jobs()]
    source = "".join(one.header.text for one in cases)
    build = run_jobs(source, [job for job, _ in calls], "atmega644p", [*ARDUINO_FLAGS, *WARNINGS])
    for (_, expected), run in zip(calls, build.runs):
        assert run.results.tolist() == expected.tolist()


@pytest.mark.parametrize(("board", "mcu"), [("uno", "atmega328p"), ("megaatmega2560", "atmega2560")])
@pytest.mark.parametrize(("kind", "plain"), [("int16", True), ("int32", False), ("float", False)])
def test_the_price_is_a_close_bound(board, mcu, kind, plain):
    model, header, rows, _ = case(1, kind, board, plain=plain)
    built = measure(header.text, "m1_predict(x)", model.input_type.ctype, rows, mcu)
    assert 0.7 * header.flash < built.flash <= header.flash
    assert built.runs[0].cycles.max() <= header.cycles and built.runs[0].stack.max() <= header.stack
