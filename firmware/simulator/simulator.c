/* An AVR board on libsimavr. Its serial port is the pty whose master end is standard output.
 *
 * usage: simulator -m MCU -f HERTZ [-r] [-a ANALOG] [-i MOTION] [-b BOOTLOADER.hex] [PROGRAM.hex]
 *   -r  keep to real time and the real baud rate; otherwise only a board whose port is quiet waits
 *   -a  rows of 16 uint16 readings, 0 to 1023: each conversion takes its channel's next one
 *   -i  rows for an MPU-6050 to play: see mpu6050.h
 *
 * The board runs while the port is open, and opening the port resets it, as DTR does on an Uno.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_hex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "mpu6050.h"

enum { SLICES_PER_SECOND = 4000, QUIET_SLICES = 40, BUSY_SLICES = 8000, FAST_CYCLES_PER_BYTE = 200 };
enum { CHANNELS = 16, SUPPLY_MILLIVOLTS = 5000 };

static avr_t *avr;
static avr_uart_t *uart;
static int realtime, port, uart_full, quiet_slices;
/* A board that has been sent something and has not replied is busy, not quiet, for so many more slices.
 * A bootloader gets none, since its watchdog would run out while the host is still talking. */
static int busy_slices, most_busy_slices;
static uint8_t output[256];
static size_t output_size;
static FILE *analog;
static long analog_row[CHANNELS];

static void fail(const char *what, const char *detail) {
  fprintf(stderr, "%s %s\n", what, detail);
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Returns the address of the first byte. */
static uint32_t load(const char *path) {
  ihex_chunk_p chunks = NULL;
  int count = read_ihex_chunks(path, &chunks);
  if (count <= 0) fail("cannot read", path);
  for (int at = 0; at < count; at++)
    if (chunks[at].baseaddr + chunks[at].size <= avr->flashend + 1)
      memcpy(avr->flash + chunks[at].baseaddr, chunks[at].data, chunks[at].size);
  return chunks[0].baseaddr;
}

static void on_output(avr_irq_t *irq, uint32_t value, void *unused) {
  if (output_size < sizeof output) output[output_size++] = value;
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *is_xoff) { uart_full = is_xoff && value; }

static void on_conversion(avr_irq_t *irq, uint32_t value, void *unused) {
  union { uint32_t value; avr_adc_mux_t mux; } request = {value};
  unsigned channel = request.mux.src;
  uint16_t row[CHANNELS];
  if (request.mux.kind != ADC_MUX_SINGLE || channel >= CHANNELS) return;
  fseek(analog, analog_row[channel]++ * sizeof row, SEEK_SET);
  if (!fread(row, sizeof row, 1, analog)) { /* past the end: play it again */
    analog_row[channel] = 1;
    rewind(analog);
    if (!fread(row, sizeof row, 1, analog)) fail("there are no", "analog readings");
  }
  uint32_t millivolts = (row[channel] * SUPPLY_MILLIVOLTS + 1022) / 1023;
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + channel), millivolts);
}

static void no_sleep(avr_t *avr, avr_cycle_count_t cycles) {}

static void connect_uart(void) {
  uint32_t flags = 0; /* no echo to the console, no sleeping in polling loops */
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
  for (avr_io_t *io = avr->io_port; io; io = io->next)
    if (io->irq_ioctl_get == AVR_IOCTL_UART_GETIRQ('0')) uart = (avr_uart_t *)io;
  avr_irq_register_notify(uart->io.irq + UART_IRQ_OUTPUT, on_output, NULL);
  avr_irq_register_notify(uart->io.irq + UART_IRQ_OUT_XON, on_flow, NULL);
  avr_irq_register_notify(uart->io.irq + UART_IRQ_OUT_XOFF, on_flow, uart);
}

static void reset(void) {
  avr_reset(avr);
  avr_regbit_set(avr, avr->reset_flags.extrf); /* a bootloader listens only after this kind */
  avr->run_cycle_limit = 1000; /* run on until a timer is due, which is faster than looking after each step */
  memset(analog_row, 0, sizeof analog_row);
  if (mpu.file) mpu_reset();
  uart_full = quiet_slices = output_size = 0;
}

static void run_slice(void) {
  /* simavr counts a parity bit that is not there. A byte is ten bits. */
  uint32_t divider = (avr_regbit_get(avr, uart->ubrrh) << 8 | avr_regbit_get(avr, uart->ubrrl)) + 1;
  uint32_t real_cycles = 10 * divider * (avr_regbit_get(avr, uart->u2x) ? 8 : 16);
  uart->cycles_per_byte = realtime ? real_cycles : FAST_CYCLES_PER_BYTE;
  for (avr_cycle_count_t end = avr->cycle + avr->frequency / SLICES_PER_SECOND; avr->cycle < end;) {
    int state = avr_run(avr);
    if (state == cpu_Crashed || state == cpu_Done) fail("the sketch", "crashed");
  }
}

/* Moves bytes both ways. Returns 0 when nobody has the port open. */
static int exchange(void) {
  busy_slices = output_size || !busy_slices ? 0 : busy_slices - 1;
  quiet_slices = busy_slices || output_size || uart->input.read != uart->input.write ? 0 : quiet_slices + 1;
  for (size_t sent = 0; sent < output_size;) {
    struct pollfd room = {port, POLLOUT, 0};
    if (poll(&room, 1, -1) > 0 && room.revents & POLLHUP) return 0;
    ssize_t count = write(port, output + sent, output_size - sent);
    if (count > 0) sent += count;
  }
  output_size = 0;
  for (uint8_t next; !uart_full;) {
    if (read(port, &next, 1) != 1) return errno == EAGAIN;
    avr_raise_irq(uart->io.irq + UART_IRQ_INPUT, next);
    busy_slices = most_busy_slices;
  }
  return 1;
}

static void wait_until_opened(void) {
  uint8_t lost[256];
  do usleep(5000);
  while (read(port, lost, sizeof lost) >= 0 || errno != EAGAIN);
}

int main(int argc, char **argv) {
  const char *mcu = "", *bootloader = NULL;
  int frequency = 0;
  for (int option; (option = getopt(argc, argv, "m:f:ra:i:b:")) != -1;) {
    if (option == 'm') mcu = optarg;
    if (option == 'f') frequency = atoi(optarg);
    if (option == 'r') realtime = 1;
    if (option == 'b') bootloader = optarg;
    if (option == 'a' && !(analog = fopen(optarg, "rb"))) fail("cannot read", optarg);
    if (option == 'i' && !(mpu.file = fopen(optarg, "rb"))) fail("cannot read", optarg);
  }
  port = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO); /* simavr prints there */
  fcntl(port, F_SETFL, O_NONBLOCK);

  if (!(avr = avr_make_mcu_by_name(mcu))) fail("simavr has no", mcu);
  avr_init(avr);
  avr->frequency = frequency;
  avr->vcc = avr->avcc = avr->aref = SUPPLY_MILLIVOLTS;
  avr->sleep = no_sleep;
  avr->codeend = avr->flashend;
  if (optind < argc) load(argv[optind]);
  if (bootloader) avr->reset_pc = load(bootloader);
  else most_busy_slices = BUSY_SLICES;
  connect_uart();
  if (mpu.file) mpu_connect(avr);
  if (analog)
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, NULL);

  for (;;) {
    wait_until_opened();
    reset();
    for (double due = now(); exchange();) {
      avr_cycle_count_t before = avr->cycle;
      run_slice();
      double time = now();
      /* A real board does not pause when the computer is busy, so in real time short delays are made up. */
      int keep_pace = realtime ? due > time - 0.1 : quiet_slices > QUIET_SLICES && due > time - 0.002;
      if (!keep_pace) due = time - 0.001;
      due += (double)(avr->cycle - before) / avr->frequency;
      if (due > time) usleep((due - time) * 1e6);
    }
  }
}
