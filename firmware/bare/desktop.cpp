// Runs a sketch on this computer. Its serial port is the pty whose master end is standard output.
#include <time.h>
#include <unistd.h>

#include <string>

#include "Arduino.h"

Stream Serial;
static std::string input, output;

int Stream::read() {
  if (input.empty()) {
    flush();
    char bytes[256];
    ssize_t count = ::read(STDOUT_FILENO, bytes, sizeof bytes);
    if (count <= 0) {  // nobody has the port open
      usleep(5000);
      return -1;
    }
    input.assign(bytes, count);
  }
  uint8_t next = input[0];
  input.erase(0, 1);
  return next;
}

void Stream::write(uint8_t next) { output += next; }

void Stream::flush() {
  while (!output.empty()) {
    ssize_t count = ::write(STDOUT_FILENO, output.data(), output.size());
    output.erase(0, count > 0 ? count : output.size());
  }
}

uint32_t micros() { return clock(); }

int main() {
  for (setup();;) loop();
}
