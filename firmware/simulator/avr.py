"""An Uno or Nano on yasimavr, for computers without libsimavr. It is a program of its own because yasimavr
is under the GPL.

usage: avr.py MCU HERTZ PROGRAM.hex
"""

import sys

from intelhex import IntelHex
from line import open_line
from yasimavr.device_library import load_device
from yasimavr.lib import core
from yasimavr.utils.uart import UART_IO

SLICES_PER_SECOND = 1000
QUIET_SLICES = 200  # after which the board waits between slices, and spares the computer


def main(mcu, hertz, program):
    line = open_line()
    device = load_device(mcu)
    device.set_option(core.Device.Option.InfiniteLoopDetect, False)
    loop = core.SimLoop(device)
    loop.set_fast_mode(True)
    block = core.Firmware.block_view_t()
    block.bytes = image = IntelHex(program).tobinstr(start=0)
    firmware = core.Firmware()
    firmware.frequency = int(hertz)
    firmware.add_block(core.Firmware.Area.Flash, block)
    device.load_firmware(firmware)
    del image  # the block only points to it
    uart = UART_IO(device, 0)

    quiet = 0
    while loop.state() != loop.State.Done:
        loop.run(firmware.frequency // SLICES_PER_SECOND)
        if sent := uart.read(uart.available()):
            line.write(sent)
        if arrived := line.read(1 / SLICES_PER_SECOND if quiet > QUIET_SLICES else 0):
            uart.write(arrived)
        quiet = 0 if sent or arrived else quiet + 1


if __name__ == "__main__":
    main(*sys.argv[1:])
