"""A Cortex-M or RV32 core on unicorn. It is a program of its own because unicorn is under the GPL.

usage: core.py CORE PROGRAM.elf              serve a serial line through the program's entry point
       core.py CORE PROGRAM.elf ROWS SIZE    call the entry point on each row of SIZE bytes, and print as
                                             JSON each call's answer and instructions, and the most stack
"""

import json
import sys
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from line import open_line
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

FLASH, RETURN, FLASH_SIZE = 0x1000, 0x2000000, 0x2000000
RAM, INPUT, OUTPUT, STACK, TOP = 0x20000000, 0x20200000, 0x20300000, 0x20400000, 0x20500000
PAINT = b"\xa5"
CORTEX_MODELS = {
    "cortex-m0plus": arm.UC_CPU_ARM_CORTEX_M0,  # the same instructions, and no unaligned reads either
    "cortex-m3": arm.UC_CPU_ARM_CORTEX_M3,
    "cortex-m4f": arm.UC_CPU_ARM_CORTEX_M4,
    "cortex-m7": arm.UC_CPU_ARM_CORTEX_M7,
    "cortex-m33": arm.UC_CPU_ARM_CORTEX_M33,
}


class Core:
    def __init__(self, name, program):
        if name in CORTEX_MODELS:
            # UC_MODE_MCLASS would make it a Cortex-M33, whatever the model.
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, CORTEX_MODELS[name])
            self.arguments = arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2
            self.before_call = {arm.UC_ARM_REG_SP: TOP, arm.UC_ARM_REG_LR: RETURN | 1}
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self.arguments = riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_A2
            self.before_call = {riscv.UC_RISCV_REG_SP: TOP, riscv.UC_RISCV_REG_RA: RETURN}
        self.cpu.mem_map(FLASH, FLASH_SIZE, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self.cpu.mem_map(RAM, TOP - RAM, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        with open(program, "rb") as file:
            elf = ELFFile(file)
            self.entry = elf["e_entry"]
            for section in map(elf.get_section_by_name, (".text", ".data")):
                if section is not None:
                    self.cpu.mem_write(section["sh_addr"], section.data())

    def call(self, data):
        self.cpu.mem_write(INPUT, data)
        values = self.before_call | dict(zip(self.arguments, (INPUT, len(data), OUTPUT)))
        for register, value in values.items():
            self.cpu.reg_write(register, value)
        self.cpu.emu_start(self.entry, RETURN)
        return self.cpu.reg_read(self.arguments[0])


def serve(core):
    line = open_line()
    while True:
        if data := line.read(None):
            line.write(bytes(core.cpu.mem_read(OUTPUT, core.call(data))))


def measure(core, rows, size):
    counts = []
    answers = []

    def count(*_):
        counts[-1] += 1

    core.cpu.hook_add(unicorn.UC_HOOK_CODE, count)
    core.cpu.mem_write(STACK, PAINT * (TOP - STACK))
    for start in range(0, len(rows), size):
        counts.append(0)
        answers.append(core.call(rows[start : start + size]))
    touched = len(core.cpu.mem_read(STACK, TOP - STACK).lstrip(PAINT))
    print(json.dumps({"answers": answers, "instructions": counts, "stack": touched + -touched % 4}))


if __name__ == "__main__":
    name, program, *rest = sys.argv[1:]
    if rest:
        measure(Core(name, program), Path(rest[0]).read_bytes(), int(rest[1]))
    else:
        serve(Core(name, program))
