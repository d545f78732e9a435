// As much of Arduino.h as treegen's own sketches need to run without an Arduino core.
#ifndef TREEGEN_BARE_ARDUINO_H
#define TREEGEN_BARE_ARDUINO_H

#include <stdint.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#endif

#define SERIAL_RX_BUFFER_SIZE 256

struct Stream {
  void begin(uint32_t) {}
  int read();
  void write(uint8_t next);
  void flush();
};

extern Stream Serial;
#define SerialUSB Serial

uint32_t micros();
void setup();
void loop();

#endif
