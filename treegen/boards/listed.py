"""The boards that treegen knows, by PlatformIO ID. Adding one is one entry here.

Limits are from PlatformIO's board files, less any bootloader, and on an ESP from the default partitions. Pins
are from the cores' variant files. What a sketch needs beside the model is a generous guess, except on AVR.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from treegen.boards import cores
from treegen.boards.board import Board, Wiring

MHZ = 1_000_000
SEEED = "https://github.com/Seeed-Studio/platform-seeedboards.git"
COMMUNITY_PICO = "https://github.com/maxgerhardt/platform-raspberrypi.git"
COMMUNITY_ESP32 = "https://github.com/pioarduino/platform-espressif32.git"
ESP_USB = "-DARDUINO_USB_MODE=1 -DARDUINO_USB_CDC_ON_BOOT=1"


def _chip(platform: str, mcu: str, core: cores.Core, mhz: int, flash: int, ram: int, sketch: int) -> Board:
    return Board("", "", platform, mcu, flash, ram, sketch, core=core, hertz=mhz * MHZ)


def _board(chip: Board, board_id: str, title: str, pins: int | None, **changes: Any) -> Board:
    return replace(chip, id=board_id, title=title, analog_pins=pins, **changes)


# fmt: off
ATMEGA328P = _chip("atmelavr", "atmega328p", cores.AVR, 16, 32256, 2048, 3500)
ATMEGA32U4 = _chip("atmelavr", "atmega32u4", cores.AVR, 16, 28672, 2560, 6000)
ATMEGA2560 = _chip("atmelavr", "atmega2560", cores.AVR, 16, 253952, 8192, 4000)
ATTINY85 = _chip("atmelavr", "attiny85", cores.AVR, 8, 8192, 512, 512)
ATMEGA4809 = _chip("atmelmegaavr", "atmega4809", cores.AVR_XT, 16, 48640, 6144, 5000)
SAMD21 = _chip("atmelsam", "samd21g18a", cores.CORTEX_M0PLUS, 48, 253952, 32768, 24_000)
RP2040 = _chip("raspberrypi", "rp2040", cores.CORTEX_M0PLUS, 133, 2097152, 270336, 100_000)
RP2350 = _chip("raspberrypi", "rp2350", cores.CORTEX_M33, 150, 4190208, 524288, 100_000)
STM32F103 = _chip("ststm32", "stm32f103c8t6", cores.CORTEX_M3, 72, 65536, 20480, 32_000)
STM32F401 = _chip("ststm32", "stm32f401ret6", cores.CORTEX_M4F, 84, 524288, 98304, 24_000)
RA4M1 = _chip("renesas-ra", "ra4m1", cores.CORTEX_M4F, 48, 262144, 32768, 76_000)  # with its bootloader
NRF52840 = _chip("nordicnrf52", "nrf52840", cores.CORTEX_M4F, 64, 983040, 262144, 100_000)
IMXRT1062 = _chip("teensy", "imxrt1062", cores.CORTEX_M7, 600, 2031616, 524288, 40_000)
ESP8266 = _chip("espressif8266", "esp8266", cores.XTENSA_LX106, 80, 1044464, 81920, 280_000)
ESP32 = _chip("espressif32", "esp32", cores.XTENSA_LX6, 240, 1310720, 327680, 300_000)
ESP32_S3 = _chip("espressif32", "esp32s3", cores.XTENSA_LX7, 240, 3342336, 327680, 300_000)
ESP32_C3 = _chip("espressif32", "esp32c3", cores.RV32, 160, 1310720, 327680, 300_000)
ESP32_C6 = _chip("espressif32", "esp32c6", cores.RV32, 160, 1310720, 327680, 300_000)

XIAO_NRF52840 = replace(NRF52840, platform=SEEED, flash=811008, ram=237568)
FEATHER_NRF52840 = replace(NRF52840, flash=815104, ram=248832)
# Teensy's default loader reads the firmware after the build has ended, when its folder is gone.
TEENSY = replace(IMXRT1062, uploader="teensy-cli", settings=("upload_protocol = teensy-cli",))
PICO = replace(RP2040, uploader="picotool")
PICO_2 = replace(RP2350, uploader="picotool")
PICO_BY_PHILHOWER = replace(PICO, flash=2093056, ram=262144)  # that core keeps 4 KB as EEPROM

LISTED = (
    _board(ATMEGA328P, "uno", "Arduino Uno", 6, wiring=Wiring("UNO", "standard", "arduino", 115200)),
    _board(ATMEGA328P, "uno_mini", "Arduino Uno Mini", 6,
           wiring=Wiring("UNO", "standard", "arduino", 115200)),
    _board(ATMEGA328P, "nanoatmega328", "Arduino Nano (old)", 8, flash=30720,
           wiring=Wiring("NANO", "eightanaloginputs", "arduino", 57600)),
    _board(ATMEGA328P, "nanoatmega328new", "Arduino Nano", 8, flash=30720,
           wiring=Wiring("NANO", "eightanaloginputs", "arduino", 115200)),
    _board(ATMEGA32U4, "leonardo", "Arduino Leonardo", 12,
           wiring=Wiring("LEONARDO", "leonardo", "avr109", 57600, 0x8036)),
    _board(ATMEGA32U4, "micro", "Arduino Micro", 12,
           wiring=Wiring("MICRO", "micro", "avr109", 57600, 0x8037)),
    _board(ATMEGA2560, "megaatmega2560", "Arduino Mega", 16,
           wiring=Wiring("MEGA2560", "mega", "wiring", 115200)),
    _board(ATTINY85, "attiny85", "ATtiny85", None, has_serial=False),
    _board(ATMEGA4809, "nano_every", "Arduino Nano Every", 8),

    _board(SAMD21, "zeroUSB", "Arduino Zero", 6),
    _board(SAMD21, "mkrzero", "Arduino MKR Zero", 7),
    _board(SAMD21, "nano_33_iot", "Arduino Nano 33 IoT", 8),
    _board(SAMD21, "seeed_xiao", "XIAO SAMD21", 11, sketch_flash=40_000),
    _board(PICO, "pico", "Raspberry Pi Pico", 4),
    _board(PICO, "nanorp2040connect", "Arduino Nano RP2040 Connect", 4),  # A4 to A7 are the radio's
    _board(PICO_BY_PHILHOWER, "seeed-xiao-rp2040", "XIAO RP2040", 4, platform=SEEED),
    _board(PICO_BY_PHILHOWER, "rpipicow", "Raspberry Pi Pico W", 4, sketch_flash=350_000,
           platform=None, other_platform=COMMUNITY_PICO),
    _board(PICO_2, "rpipico2", "Raspberry Pi Pico 2", 4, platform=None, other_platform=COMMUNITY_PICO),
    _board(PICO_2, "seeed-xiao-rp2350", "XIAO RP2350", 4, platform=SEEED, flash=2093056),

    _board(STM32F103, "bluepill_f103c8", "Blue Pill", 10, uploader="stlink",
           settings=("build_flags = -DPIO_FRAMEWORK_ARDUINO_ENABLE_CDC  ; Serial is the USB socket",)),
    _board(STM32F401, "nucleo_f401re", "Nucleo F401RE", 16, uploader="stlink"),
    _board(RA4M1, "uno_r4_minima", "Arduino Uno R4 Minima", 6, uploader="dfu"),
    _board(RA4M1, "uno_r4_wifi", "Arduino Uno R4 WiFi", 6),
    _board(RA4M1, "seeed-xiao-ra4m1", "XIAO RA4M1", None, platform=SEEED, uploader="dfu"),
    _board(NRF52840, "nano33ble", "Arduino Nano 33 BLE", 8),
    _board(XIAO_NRF52840, "seeed-xiao-afruitnrf52-nrf52840", "XIAO nRF52840", 6),
    _board(XIAO_NRF52840, "seeed-xiao-afruitnrf52-nrf52840-sense", "XIAO nRF52840 Sense", 6),
    _board(FEATHER_NRF52840, "adafruit_feather_nrf52840", "Feather nRF52840 Express", 8),
    _board(FEATHER_NRF52840, "adafruit_feather_nrf52840_sense", "Feather nRF52840 Sense", 8),
    _board(TEENSY, "teensy40", "Teensy 4.0", 14),
    _board(TEENSY, "teensy41", "Teensy 4.1", 18, flash=8126464),

    _board(ESP8266, "nodemcuv2", "NodeMCU 1.0", 1),
    _board(ESP8266, "d1_mini", "WeMos D1 mini", 1),
    _board(ESP32, "esp32dev", "ESP32 Dev Module", 20, absent_pins=(1, 2, 8, 9)),
    # Its programming board holds the chip in reset, or in the bootloader, while either line is raised.
    _board(ESP32, "esp32cam", "ESP32-CAM", 20, absent_pins=(1, 2, 8, 9), flash=3145728, raises_lines=False),
    _board(ESP32_S3, "esp32-s3-devkitc-1", "ESP32-S3-DevKitC-1", 20, usb_flags=ESP_USB),
    _board(ESP32_S3, "arduino_nano_esp32", "Arduino Nano ESP32", 8, flash=3145728, uploader="dfu"),
    _board(ESP32_S3, "seeed_xiao_esp32s3", "XIAO ESP32S3", 11, absent_pins=(6, 7)),
    _board(ESP32_C3, "esp32-c3-devkitm-1", "ESP32-C3-DevKitM-1", 6, usb_flags=ESP_USB),
    _board(ESP32_C3, "esp32-c3-devkitc-02", "ESP32-C3-DevKitC-02", 6, usb_flags=ESP_USB),
    _board(ESP32_C3, "seeed_xiao_esp32c3", "XIAO ESP32C3", 4),
    _board(ESP32_C6, "seeed-xiao-esp32-c6", "XIAO ESP32C6", None, platform=SEEED),
    _board(ESP32_C6, "esp32-c6-devkitc-1", "ESP32-C6-DevKitC-1", None, usb_flags=ESP_USB,
           platform=None, other_platform=COMMUNITY_ESP32),
)
# fmt: on
