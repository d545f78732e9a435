/* An MPU-6050 on the TWI bus, after its register map (InvenSense RM-MPU-6000A-00, revision 4.2).
 *
 * It plays rows of seven int16: ax, ay, az at 4 g, gx, gy, gz at 2,000 degrees a second, and a flag. A row lasts
 * until one of its registers is read a second time, so a sketch sees every row at any rate. For a flagged row
 * the chip loses power for half a second. The FIFO, the filter, the auxiliary bus and the INT pin are left out.
 */
#include <simavr/avr_twi.h>

enum {
  MPU_ADDRESS = 0x68, SMPLRT_DIV = 0x19, CONFIG = 0x1A, GYRO_CONFIG = 0x1B, ACCEL_CONFIG = 0x1C, INT_ENABLE = 0x38,
  INT_STATUS = 0x3A, ACCEL_XOUT_H = 0x3B, TEMP_OUT_H = 0x41, GYRO_XOUT_H = 0x43, GYRO_ZOUT_L = 0x48,
  PWR_MGMT_1 = 0x6B, WHO_AM_I = 0x75, DEVICE_RESET = 0x80, SLEEP = 0x40, ROOM_TEMPERATURE = -3920
};

static struct {
  avr_t *avr;
  FILE *file;
  int16_t row[7], next[7];
  uint8_t registers[128], pointer, selected, has_pointer;
  unsigned unread; /* a bit for each data register */
  avr_cycle_count_t status_read, dark_until;
} mpu;

static void mpu_power_on(void) {
  memset(mpu.registers, 0, sizeof mpu.registers);
  mpu.registers[PWR_MGMT_1] = SLEEP;
  mpu.registers[WHO_AM_I] = MPU_ADDRESS;
}

static void mpu_advance(void) {
  memcpy(mpu.row, mpu.next, sizeof mpu.row);
  if (fread(mpu.next, sizeof mpu.next, 1, mpu.file)) return;
  rewind(mpu.file); /* past the end: play it again */
  if (!fread(mpu.next, sizeof mpu.next, 1, mpu.file)) mpu.next[6] = 1;
}

static void mpu_reset(void) {
  rewind(mpu.file);
  mpu_advance();
  mpu_power_on();
  mpu.unread = mpu.selected = mpu.status_read = mpu.dark_until = 0;
}

static void mpu_store(int at, long value) {
  value = value > 32767 ? 32767 : value < -32768 ? -32768 : value;
  mpu.registers[at] = (uint16_t)value >> 8;
  mpu.registers[at + 1] = value;
}

static void mpu_sample(void) {
  mpu_advance();
  int accel_range = mpu.registers[ACCEL_CONFIG] >> 3 & 3, gyro_range = mpu.registers[GYRO_CONFIG] >> 3 & 3;
  for (int axis = 0; axis < 3; axis++) {
    mpu_store(ACCEL_XOUT_H + 2 * axis, mpu.row[axis] * 2L / (1 << accel_range));
    mpu_store(GYRO_XOUT_H + 2 * axis, mpu.row[3 + axis] * 8L / (1 << gyro_range));
  }
  mpu_store(TEMP_OUT_H, ROOM_TEMPERATURE);
  mpu.unread = ~0u;
}

static uint8_t mpu_read(uint8_t at) {
  if (mpu.registers[PWR_MGMT_1] & SLEEP) return mpu.registers[at];
  if (at == INT_STATUS) { /* DATA_RDY_INT: a sample was taken since this was last read */
    int filter = mpu.registers[CONFIG] & 7;
    avr_cycle_count_t period = mpu.avr->frequency / (filter % 7 ? 1000 : 8000) * (1 + mpu.registers[SMPLRT_DIV]);
    int is_new = mpu.avr->cycle / period > mpu.status_read / period;
    mpu.status_read = mpu.avr->cycle;
    return is_new & mpu.registers[INT_ENABLE];
  }
  if (at >= ACCEL_XOUT_H && at <= GYRO_ZOUT_L) {
    if (!(mpu.unread >> (at - ACCEL_XOUT_H) & 1)) mpu_sample();
    mpu.unread &= ~(1u << (at - ACCEL_XOUT_H));
  }
  return mpu.registers[at];
}

static void mpu_write(uint8_t at, uint8_t value) {
  if (at == PWR_MGMT_1 && value & DEVICE_RESET) mpu_power_on();
  else if (at != WHO_AM_I && (at < INT_STATUS || at > GYRO_ZOUT_L)) mpu.registers[at] = value;
}

static int mpu_has_power(void) {
  if (mpu.avr->cycle < mpu.dark_until) return 0;
  if (!mpu.next[6]) return 1;
  mpu_advance();
  mpu_power_on();
  mpu.unread = 0;
  mpu.dark_until = mpu.avr->cycle + mpu.avr->frequency / 2;
  return 0;
}

static void mpu_on_bus(avr_irq_t *irq, uint32_t value, void *reply) {
  avr_twi_msg_irq_t message = {.u.v = value};
  uint8_t kind = message.u.twi.msg, address = message.u.twi.addr;
  if (kind & TWI_COND_STOP) mpu.selected = 0;
  if (kind & TWI_COND_START) {
    mpu.selected = address >> 1 == MPU_ADDRESS && mpu_has_power();
    mpu.has_pointer = 0;
  }
  if (!mpu.selected) return;
  if (kind & TWI_COND_WRITE) {
    if (mpu.has_pointer) mpu_write(mpu.pointer++ & 127, message.u.twi.data);
    else mpu.pointer = message.u.twi.data;
    mpu.has_pointer = 1;
  }
  if (kind & (TWI_COND_START | TWI_COND_WRITE)) avr_raise_irq(reply, avr_twi_irq_msg(TWI_COND_ACK, address, 1));
  if (kind & TWI_COND_READ)
    avr_raise_irq(reply, avr_twi_irq_msg(TWI_COND_READ, address, mpu_read(mpu.pointer++ & 127)));
}

static void mpu_connect(avr_t *avr) {
  mpu.avr = avr;
  avr_irq_t *bus = avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), 0);
  avr_irq_register_notify(bus + TWI_IRQ_OUTPUT, mpu_on_bus, bus + TWI_IRQ_INPUT);
}
