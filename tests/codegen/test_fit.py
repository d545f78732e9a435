"""Sizes are known beforehand, and limits are kept."""

from dataclasses import replace

import pytest

from tests.codegen.campaign import case_for
from tests.meters.avr import measure
from tests.random_models import STYLES, random_model
from treegen.boards import BOARDS, find_board
from treegen.codegen import fit
from treegen.codegen.fit import cheapest, smallest
from treegen.codegen.header.assemble import price_header, render_header
from treegen.errors import DoesNotFit, InputError

UNO = BOARDS["uno"]


@pytest.fixture(scope="module")
def forest():
    return random_model(5, input_type="int16", style="hard", trees=10, leaves=50, width=12, sums=False)


@pytest.mark.parametrize(("at", "style"), list(enumerate(STYLES)))
def test_predicted_flash_is_never_under_and_no_ram_is_static(at, style):
    board = BOARDS[("uno", "megaatmega2560")[at % 2]]
    model = random_model(at, style=style, trees=5, leaves=30, width=9)
    case = case_for(model, board, ("speed", "balanced", "size")[at % 3], rows=20)
    answer = "int32_t" if style == "regression" else "uint8_t"
    build = measure(
        case.header.text, "m_predict(x)", model.input_type.ctype, case.rows, board.mcu, answer=answer
    )
    assert 0 <= case.header.flash - build.flash <= 32
    assert build.static_ram == 0
    assert build.runs[0].stack.max() <= min(case.header.stack, 48 + 4 * len(model.bias))
    assert build.runs[0].cycles.max() <= case.header.cycles


def test_modes_trade_flash_for_cycles(forest):
    fast, middle, small = (render_header(forest, UNO, mode) for mode in ("speed", "balanced", "size"))
    assert fast.flash > middle.flash > small.flash == smallest(forest, UNO).flash
    assert fast.cycles < middle.cycles < small.cycles


def test_a_budget_is_used_but_not_passed(forest):
    budget = smallest(forest, UNO).flash + 900
    assert budget - 60 < render_header(replace(forest, flash=budget), UNO).flash <= budget


def test_a_cycle_limit_is_kept_with_the_flash_that_was_promised(forest):
    limit = render_header(forest, UNO, "speed").cycles * 3
    cost = cheapest(forest, UNO, limit)
    header = render_header(replace(forest, flash=cost.flash, max_cycles=limit), UNO)
    assert header.flash <= cost.flash and header.cycles <= limit
    assert cheapest(forest, UNO, 10) is None


def test_cycles_are_not_promised_on_an_unknown_core(forest):
    with pytest.raises(InputError, match="--max-cycles"):
        cheapest(forest, find_board("some_new_board"), 1000)


def test_the_default_shrinks_to_fit_the_board_and_a_named_mode_says_what_would(forest):
    least = smallest(forest, UNO).flash
    board = replace(UNO, sketch_flash=UNO.flash - least - 20)
    assert render_header(forest, board).flash <= least + 20
    with pytest.raises(DoesNotFit, match=f"Leave out --optimize speed.* {least:,} bytes"):
        render_header(forest, board, "speed")


def test_a_model_too_big_is_refused_with_both_numbers(forest):
    with pytest.raises(
        DoesNotFit, match=f"needs {smallest(forest, UNO).flash:,} bytes.* has 300 .*--flash 300"
    ):
        render_header(forest, replace(UNO, sketch_flash=UNO.flash - 300))


def test_a_row_too_wide_for_ram_is_refused():
    with pytest.raises(DoesNotFit, match="RAM"):
        render_header(random_model(0, input_type="float", width=500, trees=1, leaves=3), UNO)


def test_a_header_reuses_the_layouts_that_were_priced(forest, monkeypatch):
    price = price_header(forest, UNO)
    lay_out = fit.lay_out
    laid_out = []
    monkeypatch.setattr(fit, "lay_out", lambda *given, unit: laid_out.append(given) or lay_out(*given, unit))
    header = render_header(replace(forest, name="other"), UNO)
    assert (header.flash, header.cycles) == (price.flash, price.cycles)
    assert [leaves.program.result for leaves, _ in laid_out] == ["scores"]
