"""Generated networks give the host's answers and totals, in the bytes, cycles and stack that they state."""

import pytest

from tests.codegen.campaign import ROOMY, Case, check_on_avr, check_on_host
from tests.meters.avr import measure
from tests.random_networks import random_network, rows_for
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.errors import DoesNotFit


def cases(seeds, board):
    models = [random_network(seed, f"m{seed}") for seed in seeds]
    return [Case(model, render_header(model, board), rows_for(model, 0)) for model in models]


@pytest.mark.parametrize(("mcu", "seeds"), [("atmega644p", range(20)), ("atmega2560", range(20, 30))])
def test_avr_equals_the_host(mcu, seeds):
    check_on_avr(cases(seeds, ROOMY[mcu]), mcu)


def test_portable_code_equals_the_host():
    check_on_host(cases(range(30), BOARDS["pico"]), ("gcc", "-std=c99", "-pedantic", "-fsanitize=undefined"))


def test_portable_code_runs_where_int_has_16_bits():
    check_on_avr(cases(range(30, 40), BOARDS["pico"]), "atmega644p")


def test_flash_is_never_understated():
    for case in cases(range(2, 5), BOARDS["uno"]):
        call = f"{case.model.name}_predict(x)"
        flash = measure(case.header.text, call, case.model.input_type.ctype, case.rows[:1])[0]
        assert case.header.flash - 16 <= flash <= case.header.flash


def test_what_cannot_be_done_is_refused():
    with pytest.raises(DoesNotFit, match="no multiplier"):
        render_header(random_network(0), BOARDS["attiny85"])
