// Not every cross-compiler comes with a C library. string.cpp has what sketches and compilers call.
#include <stddef.h>

extern "C" {
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
int memcmp(const void *left, const void *right, size_t size);
}
