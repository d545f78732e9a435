// As much of Arduino.h as the validation sketch needs to run on a desktop computer.
#ifndef TREEGEN_DESKTOP_ARDUINO_H
#define TREEGEN_DESKTOP_ARDUINO_H

#include <stdint.h>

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
