import subprocess
from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import WARNINGS, check_on_host
from tests.codegen.window_campaign import ROOMY, check_costs, check_on_avr, push_case
from tests.made_samples import motion_frame
from tests.meters import cortex
from tests.meters.avr import ARDUINO_FLAGS
from treegen import read_table, train
from treegen.boards import BOARDS
from treegen.codegen.fit import smallest
from treegen.codegen.header.assemble import render_header
from treegen.codegen.push import plan_push
from treegen.device.simulate import cores
from treegen.model.file import dumps, fingerprint, loads
from treegen.signals.features import KINDS

ZERO = replace(BOARDS["zeroUSB"], ram=None)
# Every type of sample, windows either side of 256, and strides either side of the window.
SEEDS = [1, 2, 4, 5, 14, 15, 19, 21, 22, 28]


def test_portable_code_equals_the_host():
    cases = [push_case(seed, ZERO, ("size", "readable")[seed % 2]) for seed in SEEDS]
    assert len({case.model.window.sample_type for case in cases}) == 5
    check_on_host(cases)


@pytest.mark.parametrize("seed", SEEDS)
def test_assembly_equals_the_host_and_keeps_to_its_stated_costs(seed):
    mcu, board = list(ROOMY.items())[seed % 2]
    check_on_avr(case := push_case(seed, board), mcu)
    check_costs(case, mcu)


# Between them these have every kind of feature in each way of running, and every type of sample.
POOL_CASES = [(1, "kept"), (11, "kept"), (7, "running"), (14, "running blend"), (8, "spread blend")]


def test_every_kind_of_feature_equals_the_host_and_keeps_to_its_stated_costs():
    cases = [push_case(seed, ROOMY["atmega644p"], "speed", style) for seed, style in POOL_CASES]
    kinds = {kind for case in cases for kind in plan_push(case.model, ZERO).needs.kinds}
    assert kinds == set(KINDS.values())
    check_on_host(cases)
    for case in cases:
        assert fingerprint(loads(dumps(case.model))) == fingerprint(case.model)
        check_on_avr(case, "atmega644p")
        check_costs(case, "atmega644p")


@pytest.mark.parametrize(("board", "seed"), [("pico", 8), ("nano33ble", 13), ("esp32-c3-devkitm-1", 13)])
def test_32_bit_cores_keep_to_the_stated_costs(board, seed, tmp_path):
    case = push_case(seed, replace(BOARDS[board], ram=None), "speed", "kept blend")
    (path := tmp_path / "m.h").write_text(case.header.text)
    found = cores.measure(BOARDS[board].core, path, f"m{seed}_push", case.rows[: case.model.window.size])
    assert found.flash <= case.header.flash and found.instructions.max() <= case.header.cycles


@pytest.mark.parametrize(
    ("flags", "compiler"),
    [
        (["-O0"], "avr-gcc"),
        ([*ARDUINO_FLAGS, "-DINTERRUPTS"], "avr-g++"),
        (["-Os", "-Dm3_PORTABLE"], "avr-g++"),
    ],
)
def test_other_builds_on_avr(flags, compiler):
    check_on_avr(push_case(3, ROOMY["atmega644p"]), "atmega644p", flags, compiler)


def test_a_blend_keeps_to_its_stated_flash_where_tables_are_read_far():
    check_costs(push_case(2105, ROOMY["atmega2560"], "balanced", "spread blend"), "atmega2560")


def test_a_chip_with_no_multiplier_or_long_jump():
    check_on_avr(case := push_case(20, BOARDS["attiny85"]), "attiny85")
    check_costs(case, "attiny85")


@pytest.mark.parametrize("seed", [3, 12, 18, 25])
def test_cortex_m0_is_right_and_within_the_estimate(seed):
    case = push_case(seed, ZERO)
    job, expected = next(case.jobs())
    flash, answers, _ = cortex.measure(
        case.header.text, f"m{seed}_push(x)", job.ctype, case.rows[:40], "cortex-m0", ["-Wl,-Tbss=0x20001000"]
    )
    assert np.array_equal(answers, expected[:40, 0]) and flash <= smallest(case.model, ZERO).flash


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_files_share_one_window_and_know_the_training_range(compiler, tmp_path):
    model = train(read_table(motion_frame()[["A0", "label"]]), name="m", window=32)
    (tmp_path / "m.h").write_text(render_header(model, BOARDS["uno"]).text)
    low, high = int(model.window.channels[0].low), int(model.window.channels[0].high)
    (tmp_path / "a.cpp").write_text('#include "m.h"\nint push(m_sample_t value) { return m_push(&value); }\n')
    (tmp_path / "b.cpp").write_text(
        f"""#include <assert.h>
        #include "m.h"
        int push(m_sample_t value);
        int main() {{
          const m_sample_t ends[] = {{{low - 1}, {low}, {high}, {high + 1}}};
          for (int at = 0; at < 4; at++) assert(m_sample_in_range(ends + at) == (at == 1 || at == 2));
          for (int at = 0; at < 20; at++) push(30000);
          m_reset();
          for (int at = 0; at < 31; at++) assert(push(at % 2 * 30000) == m_WAITING);
          assert(m_push(ends) != m_WAITING && !m_in_range(m_features()));
        }}"""
    )
    subprocess.run([compiler, *WARNINGS, "a.cpp", "b.cpp", "-o", "main"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "main"], check=True)
