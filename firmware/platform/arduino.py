"""Builds the system's Arduino AVR core, with the flags that the Arduino IDE uses."""

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
board = env.BoardConfig()
root = board.get("build.arduino_root")
machine = ["-mmcu=$BOARD_MCU", "-Os", "-flto"]
env.Append(
    ASPPFLAGS=["-x", "assembler-with-cpp", *machine],
    CCFLAGS=[*machine, "-Wall", "-ffunction-sections", "-fdata-sections"],
    CFLAGS=["-std=gnu11", "-fno-fat-lto-objects"],
    CXXFLAGS=["-std=gnu++11", "-fpermissive", "-fno-exceptions", "-fno-threadsafe-statics"],
    LINKFLAGS=[*machine, "-fuse-linker-plugin", "-Wl,--gc-sections"],
    CPPDEFINES=[
        ("F_CPU", "$BOARD_F_CPU"),
        ("ARDUINO", 10808),
        "ARDUINO_ARCH_AVR",
        ("DECIMAL_DIG", "__DECIMAL_DIG__"),  # Debian's core uses it, and avr-gcc 5 has it only in C
    ],
    CPPPATH=[f"{root}/cores/arduino", f"{root}/variants/{board.get('build.variant')}"],
    LIBSOURCE_DIRS=[f"{root}/libraries"],
    LIBS=["m"],
)
env.Prepend(LIBS=[env.BuildLibrary("$BUILD_DIR/core", f"{root}/cores/arduino")])
