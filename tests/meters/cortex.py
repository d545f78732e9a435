"""Bytes and instructions of a classifier on a simulated Cortex-M."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import unicorn
from unicorn import arm_const

RAM, RAM_SIZE, RETURN = 0x2000_0000, 0x1_0000, 0x10_0000
FLAGS = ["-mthumb", "-Os", "-ffunction-sections", "-fdata-sections", "-nostartfiles", "-w"]
SCRIPT = "ENTRY(classify) SECTIONS { .text 0 : { *(.text.classify) *(.text*) *(.rodata*) *(.data*) } }"


def measure(source, call, ctype, rows, cpu="cortex-m3", flags=()):
    """The flash with any library routines pulled in, and each row's answer and instruction count."""
    with tempfile.TemporaryDirectory() as folder:
        main, script, elf, image = (Path(folder, name) for name in ("main.cpp", "link.ld", "elf", "bin"))
        main.write_text(f'{source}\nextern "C" int classify({ctype} *x) {{ return {call}; }}\n')
        script.write_text(SCRIPT)
        link = ["-T", script, "-Wl,--gc-sections,--no-warn-rwx-segments"]
        compiler = ["arm-none-eabi-gcc", f"-mcpu={cpu}", "-fno-exceptions", *FLAGS, *flags]
        subprocess.run([*compiler, *link, main, "-o", elf], check=True)
        subprocess.run(["arm-none-eabi-objcopy", "-O", "binary", elf, image], check=True)
        code = image.read_bytes()

    chip = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    chip.mem_map(0, 2 * RETURN)
    chip.mem_map(RAM, RAM_SIZE)
    chip.mem_write(0, code)
    answers, counts = [], []

    def count(*_):
        counts[-1] += 1

    chip.hook_add(unicorn.UC_HOOK_CODE, count)
    for row in rows:
        counts.append(0)
        chip.mem_write(RAM, row.tobytes())
        chip.reg_write(arm_const.UC_ARM_REG_R0, RAM)
        chip.reg_write(arm_const.UC_ARM_REG_SP, RAM + RAM_SIZE)
        chip.reg_write(arm_const.UC_ARM_REG_LR, RETURN + 1)
        chip.emu_start(1, RETURN)
        answers.append(chip.reg_read(arm_const.UC_ARM_REG_R0))
    return len(code), np.array(answers, "u4").view("i4"), np.array(counts)
