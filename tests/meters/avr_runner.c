/* Runs a test program on a simulated AVR:  avr_runner MCU PROGRAM.elf < input > output
 *
 * The program talks to the runner through instructions that do nothing, so any chip will do:
 *   mov r2, r2   fill the r23:r22 bytes at r25:r24 from the input; the run ends when the input does
 *   mov r3, r3   append those bytes to the output
 *   mov r4, r4   a call starts
 *   mov r5, r5   it has returned: append its cycles and its deepest stack, as two uint32
 * A call that does not restore the registers that the calling convention protects fails the run.
 */
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOV_SELF(r) (0x2c00 | (r) << 4 | (r))
enum { STEP_LIMIT = 100000000 };

static unsigned pair(const avr_t *avr, int low) { return avr->data[low] | avr->data[low + 1] << 8; }

static int fail(const char *why) {
  fprintf(stderr, "%s\n", why);
  return 1;
}

int main(int argc, char **argv) {
  FILE *output = fdopen(dup(1), "wb");
  dup2(2, 1); /* libsimavr chats on stdout */
  static elf_firmware_t program;
  avr_t *avr = argc == 3 ? avr_make_mcu_by_name(argv[1]) : NULL;
  if (!avr || elf_read_firmware(argv[2], &program)) return fail("usage: avr_runner MCU PROGRAM.elf");
  avr_init(avr);
  avr_load_firmware(avr, &program);

  uint8_t before[32];
  unsigned top = 0, deepest = 0;
  avr_cycle_count_t start = 0;
  for (long steps = 0; steps < STEP_LIMIT; steps++) {
    const unsigned op = avr->flash[avr->pc] | avr->flash[avr->pc + 1] << 8, stack = pair(avr, R_SPL);
    uint8_t *bytes = avr->data + pair(avr, 24);
    if (op == MOV_SELF(2)) {
      if (!fread(bytes, pair(avr, 22), 1, stdin)) return fclose(output);
      steps = 0;
    } else if (op == MOV_SELF(3)) {
      fwrite(bytes, pair(avr, 22), 1, output);
    } else if (op == MOV_SELF(4)) {
      memcpy(before, avr->data, sizeof before);
      top = deepest = stack, start = avr->cycle;
    } else if (op == MOV_SELF(5)) {
      if (stack != top || memcmp(before + 1, avr->data + 1, 17) || memcmp(before + 28, avr->data + 28, 2))
        return fail("the call changed a protected register");
      const uint32_t cost[] = {avr->cycle - start - 1, top - deepest};
      fwrite(cost, sizeof cost, 1, output);
    } else if (((op & 0xfe0f) == 0x900f || op == 0x9508) && stack < deepest) {
      deepest = stack; /* read at pop and ret, when the pointer is never half written */
    }
    if (avr_run(avr) >= cpu_Done) return fail("the program crashed");
  }
  return fail("the program hung");
}
