// The board's half of `treegen validate`: takes rows from the serial port and sends back answers.
// Written by treegen. It is yours, with no conditions.
#ifndef TREEGEN_HARNESS_H
#define TREEGEN_HARNESS_H

#include <Arduino.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVR__
extern char __data_load_end, __data_start, __heap_start;  // from the linker
#endif

namespace treegen {

// Something that the host can ask for: fill `record`, call `run`, send back its low bytes.
struct Task {
  void *record;
  uint16_t record_size;
  int32_t (*run)();
  uint8_t result_size;
};

class Harness {
 public:
  template <uint8_t count>
  constexpr Harness(Stream &port, uint32_t model, const Task (&tasks)[count])
      : port_(port), model_(model), tasks_(tasks), task_count_(count) {}

  // Call this from loop(). It returns after each frame, so a watchdog stays fed.
  void poll() {
    for (int next; (next = port_.read()) >= 0;) {
      if (next == kEnd) return end_frame();
      if (next != kEscape && length_ <= sizeof frame_) {
        if (length_ < sizeof frame_) frame_[length_] = escaped_ ? next ^ kFlip : next;
        length_++;  // stops one past the end, which marks a frame as too long
      }
      escaped_ = next == kEscape;
    }
  }

 private:
  // A frame is a kind, a body and their CRC-32, then kEnd. Numbers are little-endian.
  enum : uint8_t { kEnd = 0x9e, kEscape = 0x9d, kFlip = 0x20, kVersion = 1, kCrcSize = 4 };
  enum : uint8_t { kHello = 'H', kReady = 'h', kData = 'D', kResults = 'd', kRefused = 'x' };
#ifdef SERIAL_RX_BUFFER_SIZE
  enum : uint16_t { kReceiveBuffer = SERIAL_RX_BUFFER_SIZE - 1 };
#else
  enum : uint16_t { kReceiveBuffer = 63 };
#endif

  struct __attribute__((packed)) Hello {
    uint32_t job;      // random: tells this stream of records from any other
    uint16_t start;    // where the first unanswered record starts in the stream
    uint16_t repeats;  // 0 asks for answers; more asks for the time of that many calls
    uint8_t task;
  };

  void end_frame() {
    uint8_t length = length_;
    length_ = 0;
    escaped_ = false;
    if (length == 0) return;
    uint8_t size = is_whole(length) ? length - kCrcSize : 0;
    if (size == 1 + sizeof(Hello) && frame_[0] == kHello) {
      greet();
    } else if (size > 3 && frame_[0] == kData && task_ && memcmp(frame_ + 1, &position_, 2) == 0) {
      take(frame_ + 3, size - 3);
    } else {
      begin_reply(kRefused);
    }
    send(~crc_, kCrcSize);
    port_.write((uint8_t)kEnd);
  }

  bool is_whole(uint8_t length) {
    if (length <= kCrcSize || length > sizeof frame_) return false;
    crc_ = 0xffffffff;
    for (uint8_t at = 0; at < length; at++) add_to_crc(frame_[at]);
    return crc_ == 0xdebb20e3;  // what any message leaves when its own CRC follows it
  }

  void greet() {
    Hello hello;
    memcpy(&hello, frame_ + 1, sizeof hello);
    const Task *task = hello.task < task_count_ ? tasks_ + hello.task : nullptr;
    // Part of a record is kept if it is the one wanted, so a wide row survives a noisy line.
    if (task != task_ || hello.job != job_ || (uint16_t)(position_ - filled_) != hello.start) {
      position_ = hello.start;
      filled_ = 0;
    }
    task_ = task;
    job_ = hello.job;
    repeats_ = hello.repeats;

    port_.write((uint8_t)kEnd);  // parts the reply from a boot log
    begin_reply(kReady);
    send(kVersion, 1);
    send(model_, 4);
    send(job_, 4);
    send(hello.start, 2);
    send(filled_, 2);
    send(task ? task->record_size : 0, 2);
    send(task ? task->result_size : 0, 1);
    send(kReceiveBuffer, 2);
#ifdef __AVR__
    send(pgm_get_far_address(__data_load_end), 4);
    send(&__heap_start - &__data_start, 2);
#else
    send(0, 6);  // the sketch's flash and RAM are not known here
#endif
  }

  void take(const uint8_t *bytes, uint8_t count) {
    position_ += count;
    begin_reply(kResults);
    send(position_, 2);
    while (count--) {
      static_cast<uint8_t *>(task_->record)[filled_++] = *bytes++;
      if (filled_ < task_->record_size) continue;
      filled_ = 0;
      if (repeats_) {
        port_.flush();  // its interrupts would be timed too
        uint32_t overhead = time_calls(nothing);
        send(time_calls(task_->run) - overhead, 4);
      } else {
        send(task_->run(), task_->result_size);
      }
    }
  }

  static int32_t nothing() { return 0; }

  // The pointer is volatile so that the compiler makes every call.
  __attribute__((noinline)) uint32_t time_calls(int32_t (*volatile run)()) {
    uint32_t start = micros();
    for (uint16_t left = repeats_; left; left--) run();
    return micros() - start;
  }

  void begin_reply(uint8_t kind) {
    crc_ = 0xffffffff;
    send(kind, 1);
  }

  __attribute__((noinline)) void send(uint32_t value, uint8_t size) {
    for (; size; size--, value >>= 8) {
      uint8_t next = value;
      add_to_crc(next);
      if (next == kEnd || next == kEscape) {
        port_.write((uint8_t)kEscape);
        next ^= kFlip;
      }
      port_.write(next);
    }
  }

  void add_to_crc(uint8_t next) {
    uint32_t crc = crc_ ^ next;
    for (uint8_t bit = 8; bit; bit--) {
      uint8_t low = crc;
      crc >>= 1;
      if (low & 1) crc ^= 0xedb88320;
    }
    crc_ = crc;
  }

  Stream &port_;
  const uint32_t model_;
  const Task *const tasks_;
  const uint8_t task_count_;
  const Task *task_ = nullptr;  // none after a reset, until the host says hello
  uint32_t job_ = 0, crc_ = 0;
  uint16_t position_ = 0, filled_ = 0, repeats_ = 0;
  uint8_t length_ = 0;
  bool escaped_ = false;
  uint8_t frame_[62] = {};
};

}  // namespace treegen

#endif
