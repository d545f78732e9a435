"""Generated code equals the host's predictor."""

from dataclasses import replace

import pytest

from tests.codegen.campaign import (
    ROOMY,
    case_for,
    check_in_batches,
    check_on_avr,
    check_on_host,
    random_cases,
)
from tests.meters.avr import ARDUINO_FLAGS
from tests.random_models import STYLES, random_model
from treegen.boards import BOARDS
from treegen.codegen import MODES
from treegen.data.input_types import INPUT_TYPES

UNO, MEGA = ROOMY["atmega644p"], ROOMY["atmega2560"]


def small_cases(board, count, first=0):
    return [
        case_for(
            random_model(seed, f"m{seed}", trees=3, leaves=12, width=5),
            board,
            (*MODES, "budget")[seed % 5],
            seed,
        )
        for seed in range(first, first + count)
    ]


@pytest.mark.parametrize(("mcu", "seeds"), [("atmega644p", range(42)), ("atmega2560", range(60, 90))])
def test_random_models(mcu, seeds):
    cases = random_cases(seeds, ROOMY[mcu])
    check_on_host(cases)
    check_in_batches(cases, mcu)


@pytest.mark.parametrize("input_type", INPUT_TYPES)
def test_every_style_of_leaf_in_code_and_in_tables(input_type):
    cases = [
        case_for(
            random_model(at, f"m{at}{mode}", input_type=input_type, style=style, trees=4, leaves=25),
            UNO,
            mode,
        )
        for at, style in enumerate(STYLES)
        for mode in ("speed", "size")
    ]
    check_in_batches(cases, "atmega644p")


@pytest.mark.parametrize("trees", [2, 31, 32, 255, 300])
def test_votes_are_counted_past_the_ends_of_nibbles_and_bytes(trees):
    model = random_model(1, input_type="uint8", style="hard", trees=trees, leaves=4, width=3)
    check_on_avr([case_for(replace(model, name=mode), UNO, mode) for mode in ("speed", "size")], "atmega644p")


@pytest.mark.parametrize(
    "flags",
    [["-O0", "-g"], ["-O2", "-mrelax"], [*ARDUINO_FLAGS, "-DINTERRUPTS"]],
    ids=["O0", "relaxed", "interrupts"],
)
def test_avr_code_holds_under_other_flags_and_beside_interrupts(flags):
    check_on_avr(small_cases(UNO, 15), "atmega1284p", flags)


def test_avr_code_is_also_c99():
    check_on_avr(small_cases(UNO, 5), "atmega644p", ["-Os", "-std=c99"], "avr-gcc")


def test_portable_code_reads_flash_on_an_unlisted_avr():
    check_on_avr(small_cases(BOARDS["pico"], 10), "atmega644p")


def test_a_header_for_the_mega_falls_back_on_a_smaller_chip():
    check_on_avr(small_cases(MEGA, 5), "atmega644p", ["-Os"])


def test_attiny_jumps_wrap_round_its_flash():
    model = random_model(2, input_type="int16", style="regression", trees=14, leaves=70, width=60, sums=False)
    case = case_for(model, BOARDS["attiny85"], "speed")
    assert case.header.flash > 4500
    check_on_avr([case], "attiny85")


def test_attiny_walks_tables():
    for case in small_cases(BOARDS["attiny85"], 4, first=2):
        check_on_avr([case], "attiny85")


def test_tables_and_code_beyond_64_kb():
    model = random_model(
        3, input_type="float", style="regression", trees=40, leaves=400, width=200, sums=False
    )
    case = case_for(replace(model, flash=190_000), MEGA, None)
    assert case.header.flash > 2**17
    check_on_avr([case], "atmega2560")


def test_cpp11_on_the_host_with_clang():
    check_on_host(small_cases(UNO, 15), ("clang++", "-xc++", "-std=c++11", "-O1"))
