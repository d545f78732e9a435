"""Headers on an AVR with more than 64 KB of flash, beside other data and other models."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import WARNINGS, case_for
from tests.codegen.test_prototypes import case as prototype_case
from tests.codegen.window_campaign import push_case
from tests.meters.avr import ARDUINO_FLAGS, Job, run_jobs
from tests.random_models import random_model
from tests.random_networks import random_network
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header

# The sketch's own data comes both before and after the header, since linkers differ in their order.
OWN_DATA = "#include <avr/pgmspace.h>\n" + "".join(
    f'__attribute__((used, section(".progmem.data"))) const char ownN{at}[18000] = {{1}};\n'
    for at in range(2)
)


@pytest.fixture(scope="module")
def large():
    """Four models that each take over 16 KB, and that differ so that the linker cannot merge them."""
    model = random_model(
        1, input_type="int32", style="regression", trees=38, leaves=160, width=100, sums=False
    )
    return [replace(model, name=f"m{at}", trees=model.trees[at:]) for at in range(4)]


@pytest.mark.parametrize("board", ["uno", "megaatmega2560"])
def test_labels_and_answers_are_right_beside_70_kb_of_the_sketchs_own(board):
    model = random_model(5, input_type="int16", style="hard", trees=5, leaves=60, width=5)
    case = case_for(model, BOARDS[board], "size", rows=10)
    calls = list(case.jobs())
    label = Job("m_label(1, (char *)out)", "int16_t", case.rows[:1])
    source = OWN_DATA.replace("N", "A") + case.header.text + OWN_DATA.replace("N", "B")
    flags = ["-Os", *WARNINGS]  # these keep data that nothing reads
    build = run_jobs(source, [label, *(job for job, _ in calls)], "atmega2560", flags)
    assert build.flash > 72_000
    assert build.runs[0].results.tobytes().startswith(b"c1\0")
    for (_, expected), run in zip(calls, build.runs[1:]):
        assert np.array_equal(run.results, expected)


@pytest.mark.parametrize("board", ["uno", "megaatmega2560"])
def test_other_kinds_of_model_share_a_sketch_with_70_kb_of_its_own(board):
    board = BOARDS[board]
    cases = [
        case_for(random_network(2, "network"), board, None, rows=6),
        prototype_case(1, "int16", board.id, nearest=True),
        prototype_case(2, "float", board.id),
        push_case(6, board, style="running blend"),
    ]
    calls = [call for case in cases for call in case.jobs()]
    headers = "".join(case.header.text for case in cases)
    source = OWN_DATA.replace("N", "A") + headers + OWN_DATA.replace("N", "B")
    build = run_jobs(source, [job for job, _ in calls], "atmega2560", ["-Os", *WARNINGS])
    assert build.flash > 72_000
    for (job, expected), run in zip(calls, build.runs):
        assert np.array_equal(run.results, expected), job.statement


@pytest.mark.parametrize("mcu", ["atmega2560", "atmega1284p"])
def test_four_large_uno_headers_share_a_sketch_and_leave_it_the_low_flash(mcu, large):
    cases = [case_for(model, BOARDS["uno"], "size", rows=2) for model in large]
    calls = [call for case in cases for call in case.jobs()]
    pins = "const uint8_t pins[] PROGMEM = {7, 8};\n"
    read_pins = Job("out[0] = pgm_read_byte(pins + (x[0] == x[0]))", "int32_t", cases[0].rows[:1])
    source = "".join(case.header.text for case in cases) + pins
    build = run_jobs(source, [read_pins, *(job for job, _ in calls)], mcu)
    assert build.flash > 2**16
    assert build.runs[0].results.tolist() == [[8]]
    for (_, expected), run in zip(calls, build.runs[1:]):
        assert np.array_equal(run.results, expected)


def test_large_uno_headers_in_two_source_files_do_not_build_for_a_128_kb_chip(large, tmp_path):
    for name, model in zip("ab", large):
        header = render_header(replace(model, name=name), BOARDS["uno"], "size").text
        (tmp_path / f"{name}.cpp").write_text(f"{header}long {name}(long *x) {{ return {name}_predict(x); }}")
    (tmp_path / "main.cpp").write_text(
        "long a(long *), b(long *), x[100]; int main() { return a(x) + b(x); }"
    )
    command = ["avr-g++", "-mmcu=atmega1284p", *ARDUINO_FLAGS, "a.cpp", "b.cpp", "main.cpp"]
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert built.returncode and "generating_again_with_board_set_to_this_chip" in built.stderr
