// Runs a sketch on a simulated 32-bit core, which has no peripherals and no clock.
// The simulator calls entry() with the bytes that have arrived, and sends on those that it leaves.
#include "Arduino.h"

Stream Serial;
static const uint8_t *unread, *unread_end;
static uint8_t *written;

int Stream::read() { return unread == unread_end ? -1 : *unread++; }

void Stream::write(uint8_t next) { *written++ = next; }

void Stream::flush() {}

uint32_t micros() { return 0; }

extern "C" uint32_t entry(const uint8_t *input, uint32_t count, uint8_t *output) {
  static bool is_set_up;
  unread = input;
  unread_end = input + count;
  written = output;
  if (!is_set_up) setup();
  is_set_up = true;
  while (unread != unread_end) loop();
  return written - output;
}
