// The bytes are volatile, or the compiler would turn these loops into calls of themselves.
#include "string.h"

typedef volatile unsigned char Byte;

void *memcpy(void *to, const void *from, size_t size) {
  while (size--) ((Byte *)to)[size] = ((const Byte *)from)[size];
  return to;
}

void *memset(void *to, int value, size_t size) {
  while (size--) ((Byte *)to)[size] = value;
  return to;
}

int memcmp(const void *left, const void *right, size_t size) {
  for (size_t at = 0; at < size; at++) {
    if (int difference = ((const Byte *)left)[at] - ((const Byte *)right)[at]) return difference;
  }
  return 0;
}
