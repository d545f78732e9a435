"""A PlatformIO build script that uses the system's avr-gcc and avrdude."""

from platformio.device.list.util import list_serial_ports
from SCons.Script import AlwaysBuild, Default, DefaultEnvironment

env = DefaultEnvironment()
board = env.BoardConfig()
env.Replace(
    AR="avr-gcc-ar",
    AS="avr-as",
    CC="avr-gcc",
    CXX="avr-g++",
    RANLIB="avr-gcc-ranlib",
    SIZETOOL="avr-size",
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
    UPLOADERFLAGS=["-p", "$BOARD_MCU", "-c", "$UPLOAD_PROTOCOL", "-b", "$UPLOAD_SPEED", "-D"],
    UPLOADCMD='avrdude $UPLOADERFLAGS -P "$UPLOAD_PORT" -U flash:w:$SOURCES:i',
)


def find_bootloader(target, source, env):
    env.AutodetectUploadPort()
    if board.get("upload.use_1200bps_touch", False):
        before = list_serial_ports()
        env.TouchSerialPort("$UPLOAD_PORT", 1200)
        env.Replace(UPLOAD_PORT=env.WaitForNewSerialPort(before))


program = env.BuildProgram()
image = env.Command("$BUILD_DIR/firmware.hex", program, "avr-objcopy -O ihex -R .eeprom $SOURCE $TARGET")
upload = [env.VerboseAction(find_bootloader, "Looking for the port"), "$UPLOADCMD"]
AlwaysBuild(env.Alias("upload", image, upload))
Default(image)
