// Runs a sketch on a simulated ATmega, with its first serial port at the fastest rate and no clock.
#include <avr/interrupt.h>

#include "Arduino.h"

#ifndef USART0_RX_vect
#define USART0_RX_vect USART_RX_vect
#endif

Stream Serial;
static volatile uint8_t ring[SERIAL_RX_BUFFER_SIZE], head, tail;

ISR(USART0_RX_vect) { ring[head++] = UDR0; }

int Stream::read() { return head == tail ? -1 : ring[tail++]; }

void Stream::write(uint8_t next) {
  loop_until_bit_is_set(UCSR0A, UDRE0);
  UDR0 = next;
}

void Stream::flush() {}

uint32_t micros() { return 0; }

int main() {
  UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
  sei();
  for (setup();;) loop();
}
