"""Compile classifiers with the Arduino core's flags, and run them on a simulated AVR."""

import functools
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

ARDUINO_FLAGS = ["-Os", "-flto", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
PRELUDE = r"""
#include <avr/interrupt.h>
#include <stdint.h>
static void trade(void *bytes, uint16_t count, uint8_t out) {
  register void *where __asm__("r24") = bytes;
  register uint16_t size __asm__("r22") = count;
  if (out) __asm__ volatile("mov r3, r3" :: "r"(where), "r"(size) : "memory");
  else __asm__ volatile("mov r2, r2" :: "r"(where), "r"(size) : "memory");
}
#ifdef __AVR_HAVE_JMP_CALL__
#define CALL "call "
#else
#define CALL "rcall "
#endif
#define TIMED(f) __asm__ volatile("mov r4, r4\n" CALL "%x0\n mov r5, r5" :: "i"(f) : "memory", \
  "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r30", "r31")
#ifdef INTERRUPTS /* often, and over whatever lies just below the stack pointer */
ISR(TIMER0_COMPA_vect) { volatile uint8_t litter[4] = {85, 85, 85, 85}; (void)litter; }
#define START() OCR0A = 126, TCCR0A = _BV(WGM01), TCCR0B = _BV(CS00), TIMSK0 = _BV(OCIE0A); sei()
#else
#define START()
#endif
"""


class Job(NamedTuple):
    """`statement` reads the row `x`, of `ctype`, and fills `results` entries of `int32_t out[]`."""

    statement: str
    ctype: str
    rows: np.ndarray
    results: int = 1


class Run(NamedTuple):
    results: np.ndarray
    cycles: np.ndarray
    stack: np.ndarray


class Build(NamedTuple):
    flash: int
    static_ram: int
    runs: list


@functools.cache
def _runner():
    folder = tempfile.TemporaryDirectory()
    source, binary = Path(__file__).with_name("avr_runner.c"), Path(folder.name, "runner")
    subprocess.run(["gcc", "-O2", source, "-o", binary, "-lsimavr", "-lelf"], check=True)
    return binary, folder


def run_jobs(source, jobs, mcu="atmega328p", flags=ARDUINO_FLAGS, compiler="avr-g++"):
    """Put all the jobs in one program, and run each on its rows."""
    text = PRELUDE + source + f"\nstatic int32_t row[{max(job.rows[0].nbytes for job in jobs) // 4 + 1}];"
    text += f"\nstatic int32_t out[{max(job.results for job in jobs)}];\n"
    main = ""
    for at, job in enumerate(jobs):
        text += (
            f"__attribute__((noinline, noclone)) static void job{at}(void) {{\n"
            f"  {job.ctype} *x = ({job.ctype} *)(void *)row;\n"
            f'  __asm__ volatile("" : "+r"(x));\n  {job.statement};\n}}\n'
        )
        main += (
            f"  for (uint16_t i = 0; i < {len(job.rows)}; i++) {{ trade(row, {job.rows[0].nbytes}, 0); "
            f"TIMED(job{at}); trade(out, {4 * job.results}, 1); }}\n"
        )
    text += f"int main(void) {{\n  START();\n{main}  trade(row, 1, 0);\n}}\n"
    with tempfile.TemporaryDirectory() as folder:
        program, elf = Path(folder, "main.c"), Path(folder, "main.elf")
        program.write_text(text, encoding="utf-8")
        _check([compiler, f"-mmcu={mcu}", *flags, program, "-o", elf])
        code, data, zeroed = map(int, _check(["avr-size", elf]).splitlines()[1].split()[:3])
        output = _check([_runner()[0], mcu, elf], b"".join(job.rows.tobytes() for job in jobs))
    numbers, runs = np.frombuffer(output, "<i4"), []
    for job in jobs:
        table, numbers = np.split(numbers, [len(job.rows) * (2 + job.results)])
        table = table.reshape(len(job.rows), -1)
        runs.append(Run(table[:, 2:], table[:, 0], table[:, 1]))
    return Build(code + data, data + zeroed, runs)


def measure(source, call, ctype, rows, mcu="atmega328p", flags=ARDUINO_FLAGS, answer="uint8_t"):
    """One classifier's cost, net of the same program with none."""
    full, empty = (
        run_jobs(text, [Job(f"*({answer} *)(void *)out = {expression}", ctype, rows)], mcu, flags)
        for text, expression in ((source, call), ("", "1"))
    )
    run, idle = full.runs[0], empty.runs[0]
    net = Run(run.results[:, 0], run.cycles - idle.cycles, run.stack - idle.stack)
    return Build(full.flash - empty.flash, full.static_ram - empty.static_ram, [net])


def _check(command, given=None):
    done = subprocess.run(command, input=given, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr.decode()[-3000:]}")
    return done.stdout
