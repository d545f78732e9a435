"""The portable code on 32-bit chips: run under QEMU, or compiled where there is no simulator."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from tests.codegen.campaign import WARNINGS, case_for, check_on_host, check_output, random_cases
from tests.codegen.test_prototypes import case as prototype_case
from tests.codegen.test_soft_votes import soft_forest
from tests.codegen.test_stages import case_of as stage_case
from tests.codegen.test_stages import with_trigger
from tests.codegen.window_campaign import push_case
from tests.random_models import STYLES, random_model
from tests.random_networks import random_network
from treegen import from_sklearn
from treegen.boards import BOARDS
from treegen.codegen import MODES
from treegen.codegen.backends.c import function
from treegen.codegen.header.assemble import render_header
from treegen.device.simulate.cores import measure

CORTEX_M3 = {
    "compile": "arm-none-eabi-gcc -mthumb -mcpu=cortex-m3 -Wl,-Ttext=0x100,--section-start=.vectors=0",
    "run": "qemu-system-arm -M lm3s6965evb -semihosting",
    "uart": "0x4000c000",
    "start": """
        __attribute__((used, section(".vectors")))
        void (*const vectors[])(void) = {(void (*)(void))0x20010000, run};
        static void stop(void) { __asm__ volatile("movs r0, #0x18; ldr r1, =0x20026; bkpt 0xab"); }""",
}
RV32 = {
    "compile": "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -mno-relax -Wl,-Ttext=0x80010000"
    ",--section-start=.vectors=0x80000000",
    "run": "qemu-system-riscv32 -M virt -bios none",
    "uart": "0x10000000",
    "start": """
        __asm__(".pushsection .vectors, \\"ax\\"; li sp, 0x80800000; call run; .popsection");
        static void stop(void) { *(volatile uint32_t *)0x100000 = 0x5555; }""",
}
MEMSET = """void *memset(void *to, int byte, unsigned count) {
  while (count--) ((volatile char *)to)[count] = (char)byte;
  return to;
}
"""
OTHER_COMPILER = """#include <math.h>
#include <stdint.h>
#undef __GNUC__
#pragma GCC poison __attribute__ __asm__ __builtin_memcpy __builtin_nanf __builtin_inff
"""


@pytest.fixture(scope="module")
def cases():
    return random_cases(range(100, 118), BOARDS["zeroUSB"])


@pytest.mark.parametrize("chip", [CORTEX_M3, RV32], ids=["cortex-m3", "rv32"])
def test_runs_under_qemu(chip, cases, tmp_path):
    calls = [call for case in cases for call in case._replace(rows=case.rows[:12]).jobs()]
    text = "".join(case.header.text for case in cases) + f"void run(void);{chip['start']}\n{MEMSET}"
    body = ""
    for at, (job, _) in enumerate(calls):
        data = ",".join(map(str, job.rows.tobytes()))
        text += (
            f"static const union {{ uint8_t bytes[{job.rows.nbytes}]; {job.ctype} cells[{job.rows.size}]; }}"
        )
        text += f" rows{at} = {{{{{data}}}}};\n"
        body += f"""for (int i = 0; i < {len(job.rows)}; i++) {{
            const {job.ctype} *x = rows{at}.cells + i * {job.rows.shape[1]};
            int32_t out[{job.results}];
            {job.statement};
            for (unsigned k = 0; k < sizeof out; k++)
                *(volatile uint8_t *){chip["uart"]} = ((uint8_t *)out)[k]; }}\n"""
    source, elf, output = tmp_path / "main.c", tmp_path / "main.elf", tmp_path / "output"
    source.write_text(f"{text}void run(void) {{\n{body}stop(); }}\n", encoding="utf-8")
    flags = ["-Os", "-std=c99", "-ffreestanding", "-nostdlib", "-Wl,-erun", *WARNINGS]
    subprocess.run([*chip["compile"].split(), *flags, source, "-lgcc", "-o", elf], check=True)
    console = ["-display", "none", "-monitor", "none", "-nic", "none", "-serial", f"file:{output}"]
    subprocess.run([*chip["run"].split(), *console, "-kernel", elf], check=True, timeout=120)
    check_output(calls, output.read_bytes())


@pytest.mark.parametrize(
    "compiler",
    ["arm-none-eabi-g++ -mthumb -mcpu=cortex-m0 -std=c++11", "xtensa-lx106-elf-gcc -DESP8266 -std=c99"],
)
def test_compiles_without_warnings(compiler, cases, tmp_path):
    (tmp_path / "pgmspace.h").write_text(
        '#define PROGMEM __attribute__((section(".irom.text")))\nunsigned char pgm_read_byte(const void *);\n'
        "unsigned pgm_read_dword(const void *);\n"
    )
    calls = [job for case in cases[:6] for job, _ in case.jobs()]
    uses = "".join(
        f"void f{at}({job.ctype} *x, int32_t *out) {{ {job.statement}; }}\n" for at, job in enumerate(calls)
    )
    source = tmp_path / "main.c"
    source.write_text("".join(case.header.text for case in cases[:6]) + uses, encoding="utf-8")
    flags = ["-Os", "-ffreestanding", f"-I{tmp_path}", *WARNINGS]
    built = subprocess.run(
        [*compiler.split(), *flags, "-c", source, "-o", tmp_path / "main.o"], capture_output=True
    )
    assert (built.returncode, built.stderr) == (0, b"")


def test_without_gnu_extensions_a_header_is_standard_c():
    board = BOARDS["pico"]
    cases = [
        case_for(random_model(at, f"t{at}", input_type="float", trees=2, leaves=9), board, mode)
        for at, mode in enumerate(MODES)
    ]
    cases += [
        case_for(random_network(at, f"n{at}"), board, mode) for at, mode in enumerate(["size", "readable"])
    ]
    cases += [push_case(200, board, style="running blend")]
    cases += [prototype_case(1, "float", "pico"), stage_case(with_trigger, 2)[0]]
    first = cases[0].header
    cases[0] = cases[0]._replace(header=replace(first, text=OTHER_COMPILER + first.text))
    check_on_host(cases, ("gcc", "-std=c99", "-pedantic"))


@pytest.mark.parametrize("digits", [0, 1, 3])
def test_a_forest_on_decimal_readings_is_smaller_and_exact(digits, tmp_path):
    rng = np.random.default_rng(digits)
    x = (rng.normal(0, 2000, (400, 5)) * [1, 1, 0.1, 0.01, 3]).round() / 10**digits
    forest = RandomForestClassifier(7, max_leaf_nodes=50, random_state=0).fit(x, rng.integers(0, 3, len(x)))
    model = from_sklearn(forest, name="m", input_type="float", vote="hard")
    board = BOARDS["pico"]
    case = case_for(model, board, "size", rows=1500)
    check_on_host([case])
    (tmp_path / "m.h").write_text(case.header.text, encoding="utf-8")
    measured = measure(board.core, tmp_path / "m.h", "m_predict", case.rows[:30])
    assert np.array_equal(measured.answers, next(case.jobs())[1][:30, 0])
    assert measured.flash <= case.header.flash < 5 * 7 * 50
    assert 1.3 * measured.instructions.max() <= case.header.cycles


@pytest.mark.parametrize(("at", "style"), list(enumerate([*STYLES, "network", "counts", "network"])))
def test_flash_cycles_and_stack_are_never_under(at, style, tmp_path):
    board = BOARDS[("pico", "nano33ble", "esp32-c3-devkitm-1")[at % 3]]
    if style in STYLES:
        model = random_model(200 + at, style=style, trees=5, leaves=30)
    else:
        model = random_network(200 + at) if style == "network" else replace(soft_forest(at, 10**8), name="m")
    case = case_for(model, board, ("size", "speed", "budget", "balanced")[at % 4], at, rows=30)
    (tmp_path / "m.h").write_text(case.header.text, encoding="utf-8")
    measured = measure(board.core, tmp_path / "m.h", "m_predict", case.rows)
    assert np.array_equal(measured.answers, next(case.jobs())[1].ravel())
    assert measured.flash <= case.header.flash
    assert 1.3 * measured.instructions.max() <= case.header.cycles
    assert measured.ram <= case.header.stack


def test_a_cycle_limit_holds_on_a_cortex_m():
    model = random_model(5, input_type="int16", style="hard", trees=10, leaves=50, width=12, sums=False)
    board = BOARDS["pico"]
    fastest, least = (render_header(model, board, mode) for mode in ("speed", "size"))
    header = render_header(replace(model, max_cycles=fastest.cycles * 3), board)
    assert header.cycles <= fastest.cycles * 3 < least.cycles


def test_trees_too_many_for_one_function(monkeypatch):
    monkeypatch.setattr(function, "MOST_IN_ONE_FUNCTION", 10)
    models = [random_model(at, f"m{at}", style=style, trees=4, leaves=20) for at, style in enumerate(STYLES)]
    modes = ["speed", "budget"] * len(models)
    check_on_host([case_for(model, BOARDS["pico"], mode, 4) for model, mode in zip(models, modes)])
