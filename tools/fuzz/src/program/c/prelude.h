// What every random C program may use.

#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static const int taps[8] = {3, 0, 7, 1, 1, 6, 2, 5};

static jmp_buf after_failure;
__attribute__((noinline, noreturn)) static void fail(void) { longjmp(after_failure, 1); }

#define BITS(type, integer)                                                                                  \
  static inline integer bits_##type(type number) {                                                           \
    integer bits;                                                                                            \
    number = number == number ? number : (type)0.3;                                                          \
    __builtin_memcpy(&bits, &number, sizeof bits);                                                           \
    return bits;                                                                                             \
  }
BITS(float, int32_t)
BITS(double, int64_t)

#define STORES(type)                                                                                         \
  typedef type four_##type __attribute__((vector_size(4 * sizeof(type)), aligned(1), may_alias));            \
  __attribute__((noinline)) static void store_##type(type *cell, type value) {                               \
    *(volatile type *)cell = value;                                                                          \
  }
STORES(float)
STORES(double)
STORES(int8_t)
STORES(int16_t)
STORES(int32_t)
STORES(int64_t)
