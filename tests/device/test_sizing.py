"""On a 32-bit board the stated flash is the compiler's, and a budget holds even if the estimate is wrong."""

from dataclasses import replace

import pytest

from tests.made_samples import STYLES, random_window_model
from tests.random_models import random_model
from tests.random_prototypes import random_prototype_model
from treegen.boards import BOARDS
from treegen.codegen.backends.c import back_end
from treegen.codegen.header.assemble import render_header
from treegen.device import sizing
from treegen.device.simulate.cores import measure


@pytest.fixture(scope="module")
def forest():
    return random_model(5, input_type="int16", style="hard", trees=5, leaves=40, width=12, sums=False)


@pytest.mark.parametrize("board", ["pico", "nodemcuv2"])
def test_the_stated_flash_is_the_compiled_one(board, forest, tmp_path):
    header = sizing.sized_header(forest, BOARDS[board], "speed")
    (tmp_path / "m.h").write_text(header.text, encoding="utf-8")
    compiled = measure(BOARDS[board].core, tmp_path / "m.h", "m_predict").flash
    assert compiled <= header.flash <= compiled + 4
    assert header.text == render_header(forest, BOARDS[board], "speed").text  # as without a compiler


def test_a_budget_holds_when_the_estimate_is_too_low(forest, monkeypatch):
    budget = sizing.sized_header(forest, BOARDS["pico"], "speed").flash - 100
    true_price = back_end.code_bytes
    monkeypatch.setattr(back_end, "code_bytes", lambda *what: int(0.8 * true_price(*what)))
    assert sizing.sized_header(replace(forest, flash=budget), BOARDS["pico"]).flash <= budget


def test_without_a_compiler_the_estimate_stands(forest, monkeypatch):
    monkeypatch.setattr(sizing.cores, "find_compiler", lambda core: None)
    assert sizing.sized_header(forest, BOARDS["pico"]) == render_header(forest, BOARDS["pico"])


@pytest.mark.parametrize(("at", "style"), list(enumerate([*STYLES[1:], "prototypes"])))
def test_the_estimate_of_windows_and_prototypes_is_a_close_bound(at, style):
    board = BOARDS[("pico", "nano33ble", "esp32-c3-devkitm-1")[at % 3]]
    is_window = style in STYLES
    model = (
        random_window_model(500 + at, style=style) if is_window else random_prototype_model(500, "float")[0]
    )
    compiled = sizing.sized_header(model, board, "size").flash
    assert compiled <= render_header(model, board, "size").flash < 1.35 * compiled
