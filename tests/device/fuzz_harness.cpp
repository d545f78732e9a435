// A libFuzzer target: whatever arrives, the harness stays within its memory and then still answers rightly.
#include <assert.h>

#include <string>
#include <vector>

#include "treegen_harness.h"

using std::string;

Stream Serial;
static string input, output;
static size_t taken;

int Stream::read() { return taken < input.size() ? (uint8_t)input[taken++] : -1; }
void Stream::write(uint8_t next) { output += next; }
void Stream::flush() {}
uint32_t micros() { return 0; }

static std::vector<uint8_t> narrow(3), wide(150);
static int32_t sum_narrow() { return narrow[0] + narrow[1] + narrow[2]; }
static int32_t last_wide() { return -wide[149]; }

static string framed(string message) {
  uint32_t crc = 0xffffffff;
  for (uint8_t next : message) {
    crc ^= next;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  for (int shift = 0; shift < 32; shift += 8) message += ~crc >> shift;
  string frame;
  for (char next : message) frame += next == '\x9e' || next == '\x9d' ? string{'\x9d', char(next ^ 0x20)} : string{next};
  return frame + '\x9e';
}

static string exchange(treegen::Harness &harness, const string &bytes) {
  input = bytes, output = "", taken = 0;
  while (taken < input.size()) harness.poll();
  return output;
}

static string hello(const char *job, char task, char repeats = 0) {
  return framed(string("H") + job + string{0, 0, repeats, 0, task});
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const treegen::Task tasks[] = {{narrow.data(), 3, sum_narrow, 1}, {wide.data(), 150, last_wide, 4}};
  treegen::Harness harness(Serial, 0x9e9d9e9d, tasks);

  // The input is pieces: how to send it, a length, bytes. Most get a true CRC, or none would pass.
  uint16_t position = 0;
  for (size_t at = 0; at + 2 <= size;) {
    uint8_t how = data[at], length = data[at + 1];
    string piece((const char *)data + at + 2, std::min<size_t>(length, size - at - 2));
    at += 2 + piece.size();
    if (how % 4 == 0) exchange(harness, piece);
    if (how % 4 == 1 && (piece.size() != 10 || piece[8] == 0)) exchange(harness, framed(piece));  // few repeats
    if (how % 4 == 2) exchange(harness, hello("fuzz", how >> 2 & 3, how >> 6)), position = 0;
    if (how % 4 == 3) {
      string reply = exchange(harness, framed(string{'D', char(position), char(position >> 8)} + piece));
      if (reply[0] == 'd') position += piece.size();
    }
  }

  exchange(harness, '\x9e' + hello("else", 1) + hello("real", 0));
  string reply = exchange(harness, framed(string{'D', 0, 0, 1, 2, 3, 10, 20, 30, 7}));
  assert(reply == framed(string{'d', 7, 0, 6, 60}));
  return 0;
}
